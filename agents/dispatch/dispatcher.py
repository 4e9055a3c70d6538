"""The dispatcher. It is always on, and each of its passes is a short list of phases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from agents import jobs
from agents.dispatch.batteries import Batteries
from agents.dispatch.bidding import Bidding
from agents.dispatch.explanations import why_open
from agents.dispatch.follow_up import MOST_ON_A_CARD, FollowUps
from agents.dispatch.goals import GoalProgress, closing_line, progress_of
from agents.dispatch.intake import JobIntake
from agents.dispatch.message_log import MessageLog
from agents.dispatch.pool import Pool
from agents.dispatch.reports import Reports
from agents.dispatch.requests import BadJobRequest, JobMaker, JobRequest
from agents.dispatch.schedules import local_text, next_due_s
from agents.dispatch.starter import STARTS_A_TICK, JobStarter
from agents.dispatch.upkeep import Upkeep, emptiest_first
from agents.dispatch.workcells.jobs import WorkcellJobs
from agents.execution.fleet import RESTARTED, Fleet
from agents.execution.job_board import MOST_OPEN
from agents.execution.job_runner import JobAuthorisation
from agents.execution.observer import Tell
from agents.execution.robot_agent import RobotAgent
from agents.execution.run import Work
from agents.jobs import Job, JobState, Source
from agents.journal_writer import STATION, UNWRITABLE, JournalWriter
from agents.safety.proposal import Intent
from agents.safety.proposals import Proposals
from agents.trace import Tracer
from agents.traffic.controller import Traffic
from agents.worker import RevocableWorker, Worker
from robots.core.action import Unfit
from robots.core.clock import CalendarClock, Clock
from robots.core.message import Message
from robots.site.model import Site

REVIEW_S = 1.0
"""How often everything is looked at again. A robot that ends a job is seen to at once."""


@dataclass(frozen=True)
class DispatcherParts:
    """What the dispatcher needs from its station."""

    site: Site
    fleet: Fleet
    traffic: Traffic
    intake: JobIntake
    starter: JobStarter
    batteries: Batteries
    proposals: Proposals[Work]
    pool: Pool
    journal_writer: JournalWriter
    worker: Worker
    clock: Clock
    trace: Tracer
    tell: Tell
    has_upkeep: bool = True
    """Whether it charges and parks robots, and follows up suspended jobs, unasked."""


class Dispatcher:
    """Decides which job runs when, and on which robot. Only the station's loop calls it."""

    def __init__(self, parts: DispatcherParts) -> None:
        self._parts, self._fleet, self._board, self._starter = parts, parts.fleet, parts.fleet.board, parts.starter
        fleet, starter, batteries = parts.fleet, parts.starter, parts.batteries
        self._calendar, self._messages = CalendarClock(parts.clock), MessageLog(parts.trace, parts.clock)
        self.bidding: dict[str, Bidding] = {}
        self._upkeep: dict[str, Upkeep] = {}
        self._zone_worker = RevocableWorker(parts.worker)
        self._follow_traffic()
        self.follow_ups = FollowUps(fleet, parts.proposals, self._calendar, parts.tell)
        clocks = (parts.clock, self._calendar)
        self.workcells = WorkcellJobs(fleet, starter, parts.pool, *clocks, parts.trace, parts.tell, self._ask_for_time)
        self.pool, self._reports, self.maker = parts.pool, Reports(fleet, parts.pool, batteries), JobMaker(parts.site)
        self.batteries = batteries
        self.goals: tuple[GoalProgress, ...] = ()
        """The goals that have an open job, and the last of each zone. Any thread may read this."""
        self._changed_goals: set[int] = set(self._board.goals)
        self._changed_robots: set[str] = set()
        self._changed_zones: set[str] = set()
        self._review_s = -REVIEW_S

    def tick(self) -> None:
        """Make one pass."""
        is_review = self._fleet.running_s - self._review_s >= REVIEW_S - 1e-4
        with self._parts.journal_writer.gathering():
            if is_review:
                self._review_s = self._fleet.running_s
                self._review()
            if self._fleet.ready:
                self._start_own_jobs()
                self._assign_pooled_jobs(is_review=is_review)
                self.workcells.tick()
            self._parts.intake.sweep()
        self.follow_goals(every_one=is_review)

    def take_up(self, site: Site) -> None:
        """Follow a changed site, which the fleet and the traffic have already."""
        self._parts, self.maker = replace(self._parts, site=site), JobMaker(site)
        self._zone_worker.revoke()
        self._zone_worker = RevocableWorker(self._parts.worker)
        self._follow_traffic()
        self._reports.follow_fleet()
        self._starter.forget_objections()
        self._review_s = -REVIEW_S

    def submit(self, requests: Sequence[JobRequest], source: Source, by: str) -> list[Job]:
        """Take jobs from a script or another system, all of them or none. Raises `BadJobRequest`.

        A job that a standing approval covers waits for a robot, and any other for a yes. One whose `ref` is known
        already is not made again. All are on disk on return.
        """
        return self.admit(self.checked(requests, source, by), source, by)

    def admit(self, drafts: Sequence[Job], source: Source, by: str) -> list[Job]:
        """Do as `submit`, with jobs that have been checked against the present site."""
        if not self._parts.journal_writer.commit():
            raise BadJobRequest(0, str(UNWRITABLE))
        with self._parts.journal_writer.gathering():
            made = self._put_on_board(drafts, by)
            new = sorted((job for job in made if job.state is JobState.PROPOSED and job.source == source), key=_terms)
            for _, same in groupby(new, _terms):
                numbers = list(dict.fromkeys(job.id for job in same))
                for first in range(0, len(numbers), MOST_ON_A_CARD):
                    batch = tuple(numbers[first : first + MOST_ON_A_CARD])
                    self._parts.proposals.unattended(Intent(source, by, f"jobs from the {source}", jobs=batch))
        return [self._board.open.get(job.id, job) for job in made]

    def checked(self, requests: Sequence[JobRequest], source: Source, by: str, *, strict: bool = False) -> list[Job]:
        """Make each request a job with no number, on any thread and with no effect. Raises `BadJobRequest`.

        With `strict`, it does so also for a job that plainly can never be done.
        """
        board, maker, now_s, drafts = self._board, self.maker, self._calendar.now(), []
        for index, request in enumerate(requests):
            try:
                drafts.append(maker.job(request, source, by, now_s))
                if strict:
                    maker.check_possible(drafts[-1])
            except Unfit as unfit:
                raise BadJobRequest(index, " ".join(map(str, unfit.reasons))) from None
        if len(board.open) + sum(job.ref not in board.refs for job in drafts) > MOST_OPEN:
            raise BadJobRequest(len(drafts) - 1, f"A station holds at most {MOST_OPEN:,} open jobs.")
        return drafts

    def _put_on_board(self, drafts: Sequence[Job], by: str) -> list[Job]:
        """Make each draft a job that waits for a yes, or find the job that it is."""
        board, made = self._board, []
        known = board.find_all({board.refs[job.ref] for job in drafts if job.ref and job.ref in board.refs})
        for job in drafts:
            if (earlier := known.get(board.refs.get(job.ref or "", 0))) is None:
                earlier = replace(job, id=board.next_number())
                self._fleet.runner.put(known.setdefault(earlier.id, earlier), by)
            made.append(earlier)
        return made

    def work_started(self) -> None:
        """Take note of jobs that have just been confirmed."""
        self.workcells.start_waiting()
        self.follow_goals()

    def job_changed(self, job: Job, before: Job | None) -> None:
        """Take note of a job that is new, or has come into another state."""
        self._changed_robots.update(filter(None, (job.owner, before.owner if before else None)))
        self._changed_robots.update(self._board.open[n].owner or "" for n in self._board.followers.get(job.id, ()))
        self._changed_zones.add(job.zone)
        self._changed_goals.update([job.goal] if job.goal else [])
        self.workcells.job_changed(job)
        self.follow_ups.job_changed(job, before)
        if job.zone in self._upkeep:
            self._upkeep[job.zone].job_changed(job)
        if job.is_open:
            return
        if job.zone in self.bidding:
            self.bidding[job.zone].job_ended(job)
        if job.robot and job.drain_percent_s is not None:
            self.batteries.learn(job.robot, job.drain_percent_s)
        granted = self._fleet.runner.authorisations.get(job.id)
        if job.every_s and (job.state is JobState.DONE or (job.state is JobState.FAILED and granted)):
            self._repeat(job, granted)

    def follow_goals(self, *, every_one: bool = False) -> None:
        """Bring `goals` up to date, and tell of each that has ended."""
        if not (self._changed_goals or (every_one and self.goals)):
            return
        known, now_s = {goal.number: goal for goal in self.goals}, self._calendar.now()
        for number, own in list(self._board.goals.items()):
            before, first = known.get(number), next(iter(own.values()))
            if number not in self._changed_goals and not (every_one and before and before.is_under_way):
                continue
            goal = known[number] = progress_of(number, own.values(), self._fleet, now_s)
            if first.in_workcell:
                goal = known[number] = self.workcells.with_tasks(goal, first)
            elif number in self._changed_goals:
                self._reports.goal_changed(goal, own.values())
            if before and before.is_under_way and not goal.is_under_way:
                self._parts.tell(*closing_line(goal), first.language)
            if not (goal.is_under_way or goal.suspended):
                del self._board.goals[number]
        last = {goal.zone: goal.number for goal in known.values()}
        self.goals = tuple(g for g in known.values() if g.number in self._board.goals or g.number == last[g.zone])
        self._changed_goals.clear()

    def why_open(self, job: Job) -> Message | None:
        """Say what holds a job up, or return None if nothing does."""
        return why_open(job, self._fleet, self._starter, self.bidding.get(job.zone))

    def foresight(self, *, with_waiting: bool = True) -> Callable[[], dict[int, float]]:
        """Return a function, for any thread, that foresees in how many seconds each job will be done."""
        zones = [bidding.foresight(with_waiting=with_waiting) for bidding in self.bidding.values()]
        return lambda: {job: end_s for foresee in zones for job, end_s in foresee().items()}

    def _follow_traffic(self) -> None:
        """Give each zone its bidding and its upkeep, which keep what they work out from the zone."""
        parts, worker, earlier = self._parts, self._zone_worker, self._upkeep
        self.bidding, self._upkeep = {}, {}
        for zone, traffic in parts.traffic.zones.items():
            shared = (parts.fleet, traffic, parts.starter, parts.batteries)
            self.bidding[zone] = Bidding(*shared, self._messages, worker, self._calendar)
            self._upkeep[zone] = Upkeep(*shared, parts.proposals, worker)
            if zone in earlier:
                self._upkeep[zone].take_over(earlier[zone])

    def _review(self) -> None:
        cards = [p for p in self._parts.proposals.open.values() if p.steps and not p.envelope]
        self._starter.spoken_for = {r for card in cards if card.intent.source != "parking" for r in card.permits}
        self._changed_robots.update(robot for robot, own in self._board.owned.items() if own)
        for zone, upkeep in self._upkeep.items():
            upkeep.note_chargers()
            self.bidding[zone].review()
        self._leave_out_missed_runs()
        if self._parts.has_upkeep:
            self.follow_ups.tick()
        self._reports.tick()

    def _start_own_jobs(self) -> None:
        agents, starts = self._fleet.agents, 0
        for robot in sorted(self._changed_robots):
            self._changed_robots.discard(robot)
            if agent := agents.get(robot):
                before = agent.run
                if not self._charges_first(agent):
                    self._starter.start_own(agent)
                if (starts := starts + (agent.run is not before)) >= STARTS_A_TICK:
                    return

    def _charges_first(self, agent: RobotAgent) -> bool:
        upkeep = self._upkeep.get(agent.robot.zone.name) if self._parts.has_upkeep and not agent.run else None
        job = self._starter.next_own(agent.robot.id) if upkeep else None
        return upkeep is not None and job is not None and job.is_standing_work and upkeep.sends_to_charge(agent)

    def _assign_pooled_jobs(self, *, is_review: bool) -> None:
        for zone, bidding in self.bidding.items():
            upkeep = self._upkeep[zone] if self._parts.has_upkeep else None
            if (is_review or zone in self._changed_zones) and not bidding.is_assigning:
                self._changed_zones.discard(zone)
                free = [agent for agent in bidding.agents if self._starter.is_free(agent)]
                sent = [agent for agent in emptiest_first(free) if upkeep and upkeep.sends_to_charge(agent)]
                if free := [agent for agent in free if agent not in sent]:
                    bidding.offer(free, with_swaps=is_review)
            if is_review and upkeep:
                upkeep.tick(has_work=bidding.has_work)

    def _repeat(self, job: Job, granted: JobAuthorisation | None) -> None:
        """Make a job's next run. It has no yes if the last was found to be done only after a restart."""
        now_s = self._calendar.now()
        following = jobs.next_run(job, self._board.next_number(), *self._next_due(job), now_s)
        if granted:
            self._fleet.runner.authorisations[following.id] = JobAuthorisation(granted.authorisation)
        self._fleet.runner.put(following if granted else jobs.suspended(following, "restart", RESTARTED, now_s))

    def _leave_out_missed_runs(self) -> None:
        """Put a stopped run off to its next time once that is the nearer, so that two never come close together."""
        now_s, agents = self._calendar.now(), self._fleet.agents
        for job in [job for job in self._board.open.values() if job.every_s and not job.is_bound]:
            is_held = job.zone in self._fleet.paused or (job.owner in agents and agents[job.owner].link.held)
            is_stopped = job.cause in ("stop", "restart") or (job.state is JobState.WAITING and is_held)
            if is_stopped and now_s - job.due_s > (job.every_s or 0.0) / 2:
                due_s, due_text = self._next_due(job)
                times = {"due_s": due_s, "due_text": due_text, "first_due_s": job.first_due_s or job.due_s}
                self._fleet.runner.put(jobs.amended(job, robot=None, started_s=None, **times))

    def _next_due(self, job: Job) -> tuple[float, str]:
        assert job.every_s is not None
        now_s, zone = self._calendar.now(), self._parts.site.timezone
        due_s = next_due_s(job.first_due_s or job.due_s, job.every_s, max(now_s, job.due_s), zone)
        return due_s, local_text(due_s, now_s, zone)

    def _ask_for_time(self, job: Job) -> None:
        intent = Intent("detour", STATION, str(job.reason), jobs=(job.id,), finding="the rest of a goal")
        self._parts.proposals.ask(replace(intent, language=job.language))


def _terms(job: Job) -> tuple[str, str, int, str]:
    """Key the jobs that one standing approval covers either all or none of."""
    return job.zone, job.steps[0].skill, len(job.robots), job.robots[0]
