"""The jobs of a station. Every change goes to the journal, from which the next start reads them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import MISSING, fields
from itertools import count
from typing import Any

from agents.jobs import Job, JobState, JobStep, Load
from agents.journal_writer import STATION, JournalWriter
from memory.jobs import JobRecord, JobRecords
from robots.core.message import Message, msg
from robots.site.model import Site

MOST_OPEN = 20_000
KEPT_ENDED = 1000
_DEFAULTS = {own.name: own.default for own in fields(Job) if own.default is not MISSING}
_TEXTS = ("title", "goal_title", "reason")


class JobBoard:
    """Holds the open jobs, by robot and by zone. Only the station's loop changes it."""

    def __init__(self, site: Site, records: JobRecords, journal_writer: JournalWriter) -> None:
        self.records, self._journal_writer = records, journal_writer
        self.take_up(site)
        self._numbers = count(journal_writer.journal.last_number("job") + 1)
        self.open: dict[int, Job] = {}
        self.pooled: dict[str, dict[int, Job]] = defaultdict(dict)
        """By zone: the waiting jobs that have no robot yet."""
        self.owned: dict[str, dict[int, Job]] = defaultdict(dict)
        """By robot: the open jobs that it has in hand, or that name it."""
        self.goals: dict[int, dict[int, Job]] = defaultdict(dict)
        """By goal: all its jobs, also those that have ended."""
        self.followers: dict[int, set[int]] = {}
        """By job: the open jobs that wait for it to be done."""
        self._ended: dict[int, Job] = {}
        """The jobs that ended last. Finding one in the store takes longer than the loop should wait."""
        self.refs = records.refs()
        self.version = 0
        for record in records.open():
            self._index(job_from(record, site))

    def take_up(self, site: Site) -> None:
        self._site, self._robots = site, {zone: tuple(site.robots_in(zone)) for zone in site.zones}

    def next_number(self) -> int:
        return next(self._numbers)

    def put(self, job: Job, who: str = STATION) -> None:
        """Take in a new job, or a job's change. It is on disk with the journal's next commit."""
        self._index(job)
        load = f", load {job.load}" if job.load else ""
        text = f"{job.title}: {job.state}{load}. {job.reason or ''}".strip()
        self._journal_writer.add_soon("job", who, text, job.owner, job.id, self._record(job))

    def find_all(self, numbers: Collection[int]) -> dict[int, Job]:
        """Find these jobs, whether they are open or only on record. Any thread may call this."""
        held = {number: job for number in numbers if (job := self.open.get(number) or self._ended.get(number))}
        stored = self.records.numbered([number for number in numbers if number not in held])
        return {record["id"]: job_from(record, self._site) for record in stored} | held

    def keep_ended(self, job: Job) -> None:
        """Hold an ended job for a while, so that finding it needs no query."""
        self._ended[job.id] = job
        if len(self._ended) > KEPT_ENDED:
            del self._ended[next(iter(self._ended))]

    def every_job(self) -> Iterator[Job]:
        """Yield all jobs on record, by number. Any thread may call this."""
        last = 0
        while page := self.records.page(last, MOST_OPEN):
            yield from (job_from(record, self._site) for record in page)
            last = page[-1]["id"]

    def of(self, robots: Iterable[str]) -> list[Job]:
        """List the open jobs that these robots have in hand or that name them, by number."""
        return sorted((job for robot in robots for job in self.owned[robot].values()), key=lambda job: job.id)

    def in_hand(self, robot: str) -> Job | None:
        """Find the job that a robot has begun and could take up again; of several, the one that changed last."""
        begun = (job for job in self.owned[robot].values() if job.robot and (job.resumable or job.has_load))
        return max(begun, key=lambda job: (job.state is JobState.RUNNING, job.changed_s, job.id), default=None)

    def last_loads(self) -> dict[str, Job]:
        """Find, on record, the robots that were left with a load aboard, each with the job that it belongs to."""
        found = (job_from(record, self._site) for record in self.records.last_with_load())
        return {job.robot: job for job in found if job.robot and job.load in (Load.ABOARD, Load.LEAVING)}

    def _index(self, job: Job) -> None:
        if before := self.open.get(job.id):
            self.pooled[before.zone].pop(job.id, None)
            self.owned[before.owner or ""].pop(job.id, None)
            if before.after and (followers := self.followers.pop(before.after) - {job.id}):
                self.followers[before.after] = followers
        if job.after and job.is_open:
            self.followers.setdefault(job.after, set()).add(job.id)
        if not job.is_open:
            self.keep_ended(job)
            self.open.pop(job.id, None)
        else:
            self.open[job.id] = job
            if job.owner:
                self.owned[job.owner][job.id] = job
            elif job.state is JobState.WAITING:
                self.pooled[job.zone][job.id] = job
        if job.goal:
            self.goals[job.goal][job.id] = job
        if job.ref:
            self.refs[job.ref] = max(job.id, self.refs.get(job.ref, 0))
        self.version += 1

    def _record(self, job: Job) -> JobRecord:
        """Leave out what is usual. No robots means all of the zone's, since a fleet has hundreds."""
        record = {name: value for name, value in vars(job).items() if value != _DEFAULTS.get(name, MISSING)}
        record |= {name: str(record[name]) for name in _TEXTS if name in record}
        record |= {"state": job.state, "steps": [vars(step) for step in job.steps]}
        if len(job.robots) > 1 and job.robots == self._robots.get(job.zone):
            del record["robots"]
        return record


def job_from(record: JobRecord, site: Site) -> Job:
    """Make a job from its record. Its robots, zone or skills may have left the site file since."""
    values: dict[str, Any] = {name: value for name, value in record.items() if value is not None}
    values |= {name: Message(values[name]) for name in _TEXTS if name in values}
    steps = tuple(JobStep(**step) for step in record["steps"])
    robots = tuple(record.get("robots") or site.robots_in(record["zone"]))
    robot = site.robots.get(robots[0]) if robots else None
    values.setdefault("zone", robot.zone.name if robot else "")
    values.setdefault("title", msg("{skill}", skill=steps[0].skill.replace("_", " ")))
    if "title" not in record and robot and (skill := robot.skills.get(steps[0].skill)):
        values["title"] = skill.describe(steps[0].args) if skill.edition == record["edition"] else values["title"]
    values |= {"state": JobState(record["state"]), "load": Load(record.get("load", ""))}
    values |= {"steps": steps, "robots": robots, "warnings": tuple(record.get("warnings", ()))}
    return Job(**values)
