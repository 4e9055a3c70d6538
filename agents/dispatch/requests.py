"""Checks the jobs that a script or another system asks for, and makes them jobs that wait for a yes."""

import json
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from agents.dispatch.commands import JobSkill
from agents.dispatch.schedules import counted_from_s, due_at, local_text
from agents.jobs import Job, JobPriority, JobStep, Source
from agents.safety.envelope import JobTerms, Schedule
from robots.core.action import Args, Unfit
from robots.core.message import Message, msg
from robots.core.text import did_you_mean, redact_all
from robots.site.model import Site
from robots.site.robot import Robot, Skill
from robots.skills.arguments import PlaceName, Words
from robots.skills.check import checked_arguments, missing_detail

LEAST_EVERY_S = 10.0
LATEST_S = 366 * 86_400.0
NEEDS_ITS_PERSON = ("stop", "set_mode", "track_person")


@dataclass(frozen=True)
class JobRequest:
    """One line of a jobs file."""

    skill: str
    args: Args = field(default_factory=dict)
    robot: str | None = None
    zone: str | None = None
    ref: str | None = None
    priority: JobPriority = "normal"
    in_s: float | None = None
    at: str | None = None
    every_s: float | None = None


class BadJobRequest(Exception):
    """A request cannot be a job on this site. `index` is its place among those that came together."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index, self.cause = index, cause


class JobMaker:
    """Makes jobs for one site. It keeps nothing but answers that it has worked out, so any thread may call it."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._able: dict[tuple[str, str, str], tuple[str, ...]] = {}

    def job(self, request: JobRequest, source: Source, by: str, now_s: float) -> Job:
        """Make a job with no number yet. Raises `Unfit` with the cause."""
        site, due_s = self._site, _due_s(request, now_s, self._site.timezone)
        zones = [self._zone(request.zone)] if request.zone else list(site.zones)
        job = self._workcell_job(request, zones, source) or self._robot_job(request, zones, source)
        due_text = local_text(due_s, now_s, site.timezone) if due_s > now_s or request.every_s else ""
        job = replace(job, due_s=due_s, due_text=due_text, every_s=request.every_s, changed_s=now_s)
        job = replace(job, first_due_s=_first_due_s(request, now_s, site.timezone))
        return replace(job, priority=request.priority, ref=request.ref, by=by, sent_by=by, language=site.language)

    def check_possible(self, job: Job) -> None:
        """Raise `Unfit` for a job that plainly can never be done, or be found again by its `ref`."""
        if redact_all(job.ref) != job.ref:
            raise Unfit(msg("That `ref` looks like a secret, so the journal would not keep it."))
        if not job.in_workcell:
            robot, (step,) = self._site.robots[job.robots[0]], job.steps
            robot.skills[step.skill].check_possible(robot, step.args)

    def skills(self, source: Source) -> list[JobSkill]:
        """List what the jobs from a source may ask for, zone by zone."""
        site, found = self._site, []
        for zone in site.zones.values():
            everyone = tuple(site.robots_in(zone.name))
            own = {s.name: (s, site.robots[n]) for n in reversed(everyone) for s in _for_jobs(site.robots[n])}
            offers = [(n, s.summary, self._robots(zone.name, n, source), s.schema(r)) for n, (s, r) in own.items()]
            tasks = zone.layout.jobs if zone.layout else ()
            offers += [(task.name, str(task.title), everyone, {"type": "object", "maxProperties": 0}) for task in tasks]
            for name, summary, robots, schema in offers:
                approved = any(approval.covers(source, robots, name) for approval in site.approvals)
                found.append(JobSkill(name, summary, zone.name, robots, schema, approved))
        return found

    def _workcell_job(self, request: JobRequest, zones: list[str], source: Source) -> Job | None:
        for zone in (self._site.zones[name] for name in zones if not (request.args or request.robot)):
            for job in zone.layout.jobs if zone.layout else ():
                if job.name.casefold() == request.skill.strip().casefold():
                    robots = tuple(self._site.robots_in(zone.name))
                    return Job(0, job.title, zone.name, (JobStep(job.name),), robots, source, 0.0, in_workcell=True)
        return None

    def _robot_job(self, request: JobRequest, zones: list[str], source: Source) -> Job:
        robot, skill, args = self._checked(request, zones)
        robots = (robot.id,) if request.robot else self._robots(robot.zone.name, skill.name, source)
        is_absolute = skill.mission and not skill.relative(args)
        if len(robots) > 1 and not is_absolute:
            raise Unfit(msg("`{skill}` needs a `robot`.", skill=skill.name))
        job = Job(0, skill.describe(args), robot.zone.name, (JobStep(skill.name, args),), robots, source, 0.0)
        return replace(job, resumable=is_absolute or not skill.moves, edition=skill.edition)

    def _checked(self, request: JobRequest, zones: list[str]) -> tuple[Robot, Skill, Args]:
        """Find the one zone in which the request makes sense, and return a robot of it with the checked arguments."""
        site, name = self._site, request.skill.strip().casefold()
        named = [site.robots[self._robot(request.robot)]] if request.robot else list(site.robots.values())
        robots = [robot for robot in named if robot.zone.name in zones]
        offered = {skill.name for robot in robots for skill in _for_jobs(robot)}
        if name not in offered:
            hint = did_you_mean(name[:40], offered)
            raise Unfit(msg("`{skill}` is no skill for a job here. {hint}", skill=name[:40], hint=hint))
        found, first_fault = [], None
        for robot in {robot.zone.name: robot for robot in reversed(robots) if name in robot.skills}.values():
            skill = robot.skills[name]
            try:
                args = checked_arguments(skill, _typed(request.args, skill, robot), robot)
                if lacking := missing_detail(skill, args):
                    raise Unfit(msg("`{skill}` needs the argument `{name}`.", skill=name, name=lacking.argument))
            except Unfit as unfit:
                first_fault = unfit
                continue
            defaults = {a.name: a.default(robot) for a in skill.arguments if a.default and a.name not in args}
            found.append((robot, skill, {**args, **defaults}))
        if len(found) > 1:
            zones = sorted(robot.zone.name for robot, _, _ in found)
            raise Unfit(msg("That fits several zones: {zones}. Give `zone` or `robot`.", zones=zones))
        if first_fault and not found:
            raise first_fault
        return found[0]

    def _robots(self, zone: str, skill: str, source: str) -> tuple[str, ...]:
        """List a zone's robots that have a skill: those of the widest standing approval for it, if there is one."""
        if (key := (zone, skill, source)) not in self._able:
            able = [name for name in self._site.robots_in(zone) if skill in self._site.robots[name].skills]
            covered = ([n for n in able if approval.covers(source, [n], skill)] for approval in self._site.approvals)
            widest: list[str] = max(covered, key=len, default=[])
            self._able[key] = tuple(widest or able)
        return self._able[key]

    def _robot(self, name: str) -> str:
        for robot in self._site.robots.values():
            if _folded(name) in map(_folded, (robot.id, *robot.aliases)):
                return robot.id
        raise Unfit(_unknown(msg("There is no robot “{name}”.", name=name[:40]), name, self._site.robots))

    def _zone(self, name: str) -> str:
        for zone in self._site.zones.values():
            if _folded(name) in map(_folded, (zone.name, *zone.aliases)):
                return zone.name
        raise Unfit(_unknown(msg("There is no zone “{name}”.", name=name[:40]), name, self._site.zones))


def schedule_of(terms: JobTerms, now_s: float, timezone: tzinfo | None) -> Schedule | None:
    """Work out when an order with these terms is due. Raises `Unfit`."""
    if not terms.is_timed:
        return None
    due_s = _due_s(terms, now_s, timezone)
    return Schedule(due_s, local_text(due_s, now_s, timezone), terms.every_s, _first_due_s(terms, now_s, timezone))


def _for_jobs(robot: Robot) -> list[Skill]:
    return [s for s in robot.skills.values() if not (s.by_person or s.resumes or s.name in NEEDS_ITS_PERSON)]


def _first_due_s(request: JobRequest | JobTerms, now_s: float, timezone: tzinfo | None) -> float | None:
    return counted_from_s(request.at, request.every_s, now_s, timezone) if request.at and request.every_s else None


def _due_s(request: JobRequest | JobTerms, now_s: float, timezone: tzinfo | None) -> float:
    if request.at is not None and request.in_s is not None:
        raise Unfit(msg("Give only one of: {names}.", names=["at", "in_s"]))
    if request.every_s is not None and not LEAST_EVERY_S <= request.every_s <= LATEST_S:
        raise Unfit(msg("`every_s` must be from {least:g} s to a year.", least=LEAST_EVERY_S))
    try:
        due_s = due_at(request.at, now_s, timezone) if request.at else now_s + (request.in_s or 0.0)
    except (ValueError, OverflowError, OSError):
        raise Unfit(msg("`at` must be a time such as 14:00, or an ISO date and time.")) from None
    if not abs(due_s - now_s) <= LATEST_S or (request.in_s or 0.0) < 0:
        raise Unfit(msg("A job starts between now and a year from now."))
    return due_s


def _unknown(line: Message, name: str, known: Iterable[str]) -> Message:
    return msg("{why} {what}", why=line, what=did_you_mean(name[:40], known))


def _folded(name: str) -> str:
    """Leave out of a name what nobody sees: its case, its kind of space and how its accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _typed(args: Args, skill: Skill, robot: Robot) -> Args:
    """Read as JSON each text that stands for a number, a flag or a list, since every cell of a CSV file is text."""
    typed, declared = dict(args), {argument.name: argument for argument in skill.arguments}
    for name, value in args.items():
        if isinstance(declared.get(name), PlaceName) and isinstance(value, str) and value not in robot.zone.places:
            typed[name] = next((place for place in robot.zone.places if _folded(place) == _folded(value)), value)
        if name in declared and isinstance(value, str) and not isinstance(declared[name], PlaceName | Words):
            with suppress(ValueError, RecursionError):
                typed[name] = json.loads(value.lower() if value.isalpha() else value)
    return typed
