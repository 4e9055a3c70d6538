"""The one place where jobs run. It starts a job on a robot, and books whatever then becomes of it."""

import math
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from agents import jobs
from agents.execution.job_board import JobBoard
from agents.execution.observer import FleetObserver
from agents.execution.robot_agent import STOPPED, RobotAgent
from agents.execution.run import Progress, Run, Work
from agents.jobs import Cause, Job, JobState, Load
from agents.journal_writer import STATION, UNWRITABLE, JournalWriter
from agents.safety.gate import Authorisation, Restate, restated, restated_steps
from robots.core.action import Action, Command
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.site.robot import FROM_STEP, Step

URGENCY = {"low": 0.5, "normal": 1.0, "high": 3.0}
LEAST_DRAIN_S = 10.0
"""A shorter run tells too little of how fast a battery drains."""
CANCELLED_BY = msg("{operator} cancelled it.")


@dataclass(frozen=True)
class JobAuthorisation:
    """The yes under which a job may run. It is not stored, so after a restart every job needs a new one."""

    authorisation: Authorisation
    work: Work | None = None
    shown: tuple[Step, ...] = ()
    """The steps as the card showed them, until the job has set off with them."""
    at_once: bool = False
    """It starts whatever else its robot is waiting for, as an order that a person has just given does."""


class JobRunner:
    """Starts and interrupts jobs, and books what their runs report. Only the station's loop calls it."""

    def __init__(
        self,
        board: JobBoard,
        agents: Mapping[str, RobotAgent],
        journal_writer: JournalWriter,
        calendar: Clock,
        observer: FleetObserver,
    ) -> None:
        self._board, self._agents, self._journal_writer = board, agents, journal_writer
        self._calendar, self._observer = calendar, observer
        self.authorisations: dict[int, JobAuthorisation] = {}
        self._interrupted: Run | None = None
        self._batteries: dict[Run, tuple[float, float]] = {}

    def put(self, job: Job, who: str = STATION) -> None:
        """Book a job's change, and all that follows from it."""
        before, granted = self._board.open.get(job.id), self.authorisations.get(job.id)
        with self._journal_writer.gathering():
            self._board.put(job, who)
            for robot in {job.owner, before and before.owner} & self._agents.keys():
                self._agents[str(robot)].in_hand = self._board.in_hand(str(robot))
            is_over = not job.is_open or job.state is JobState.SUSPENDED
            if granted and (work := granted.work):
                work.jobs[job.id] = job
                (work.unfinished.discard if is_over else work.unfinished.add)(job.id)
            if granted and is_over:
                self.authorisations[job.id] = JobAuthorisation(granted.authorisation)
            if before is None or before.state is not job.state:
                self._observer.job_changed(job, before)
                if is_over and job.id in self._board.followers:
                    self._settle_followers(job)
            if not job.is_open:
                self.authorisations.pop(job.id, None)

    def gathering(self) -> AbstractContextManager[None]:
        """Commit all changes that are made within this block together."""
        return self._journal_writer.gathering()

    def confirm(self, job: Job, granted: JobAuthorisation) -> None:
        """Have a job wait under this yes."""
        if (earlier := self.authorisations.get(job.id)) and earlier.work:
            earlier.work.unfinished.discard(job.id)
        self.authorisations[job.id] = granted
        by = granted.authorisation.by
        self.put(jobs.confirmed(job, by, self._calendar.now()), by)

    def withdraw_yes(self, job: Job) -> None:
        """Leave a suspended job with no yes under which it could go on."""
        self.authorisations.pop(job.id, None)

    def restate(self, restate: Restate) -> None:
        """Put every yes, and the steps of every run, in the terms of a changed site."""
        yeses = {own.authorisation.proposal.id: own.authorisation for own in self.authorisations.values()}
        yeses = {number: restated(yes, restate) for number, yes in yeses.items()}
        for job, granted in self.authorisations.items():
            yes = yeses[granted.authorisation.proposal.id]
            self.authorisations[job] = replace(granted, authorisation=yes, shown=restated_steps(granted.shown, restate))
            if granted.work:
                granted.work.authorisation = yes
        for run in (agent.run for agent in self._agents.values() if agent.run and not agent.run.guide):
            run.authorisation = yeses.get(run.authorisation.proposal.id, run.authorisation)
            run.steps = restated_steps(run.steps, restate)

    def start(self, job: Job, robot: str, steps: tuple[Step, ...], permit: int) -> None:
        """Begin a waiting job on a robot that has no run. Each step is checked once more when its turn comes."""
        agent, granted = self._agents[robot], self.authorisations[job.id]
        self.authorisations[job.id] = replace(granted, shown=(), at_once=False)
        self.put(jobs.started(job, robot, self._calendar.now()))
        urgency = 0.5 if job.source == "parking" else URGENCY[job.priority]
        agent.start(run := Run(job.id, robot, steps, granted.authorisation, permit, urgency))
        if (battery := agent.link.state().battery) is not None:
            self._batteries[run] = battery, self._calendar.now()

    def start_together(self, job: Job) -> None:
        """Begin a work cell's job. Its robots get their runs round by round."""
        self.authorisations[job.id] = replace(self.authorisations[job.id], at_once=False)
        self.put(jobs.started(job, None, self._calendar.now()))

    def interrupt(self, job: Job, reason: Message, then: Callable[[Job], Job], who: str = STATION) -> None:
        """Halt a job if it runs, and then change it, unless it turns out to be done."""
        with self._journal_writer.gathering():
            agent = self._agents.get(job.robot or "")
            if agent and agent.run and agent.run.job == job.id:
                self._interrupted = agent.run
                agent.end_run("cancelled", reason)
            if now := self._board.open.get(job.id):
                self.put(then(now), who)

    def cancel(self, job: Job, reason: Message, who: str = STATION) -> None:
        self.interrupt(job, reason, lambda now: jobs.cancelled(now, reason, self._calendar.now()), who)

    def fail(self, job: Job, reason: Message) -> None:
        self.interrupt(job, reason, lambda now: jobs.failed(now, reason, self._calendar.now()))

    def put_off(self, job: Job, reason: Message) -> None:
        self.interrupt(job, reason, lambda now: jobs.put_off(now, self._calendar.now()))

    def suspend(self, job: Job, cause: Cause, reason: Message, who: str = STATION) -> None:
        """Suspend a job, or cancel it if it could not be taken up."""
        self.interrupt(job, reason, lambda now: self._broken_off(now, "cancelled", cause, reason), who)

    def suspend_for_stop(self, robots: Collection[str], who: str) -> None:
        """Suspend the jobs that only these robots could do. One that is not due yet waits for their hold to end."""
        stopped, now_s = frozenset(robots), self._calendar.now()
        for job in list(self._board.open.values()):
            is_theirs = job.robot in stopped if job.robot else stopped.issuperset(job.robots)
            is_live = job.state in (JobState.WAITING, JobState.RUNNING) and job.is_due(now_s)
            if is_theirs and job.id in self._board.open and (is_live or job.cause in ("fault", "link")):
                self.suspend(self._board.open[job.id], "stop", STOPPED, who)

    def check_load(self, job: Job) -> None:
        """Learn from a robot at rest how a taking or a leaving ended whose result never came."""
        agent = self._agents.get(job.robot or "")
        if job.load not in (Load.TAKING, Load.LEAVING, Load.LEFT) or agent is None or agent.run:
            return
        state = agent.link.state()
        if job.load is Load.LEFT:
            self.put(jobs.step_done(job, self._calendar.now()))
        elif agent.scene().fresh and not (state.busy or agent.link.halting):
            if job.load is Load.TAKING and state.carrying:
                self.put(jobs.amended(job, load=Load.ABOARD))
            elif job.load is Load.LEAVING and not state.carrying:
                self.put(
                    jobs.amended(job, load=Load.NONE) if job.edition else jobs.step_done(job, self._calendar.now())
                )

    # What a robot's agent tells of its run. The runs of a work cell have a guide, and their job is booked as a whole.

    def step_dispatched(self, run: Run, step: Step) -> None:
        if (granted := self.authorisations.get(run.job)) and granted.work:
            granted.work.dispatched.append(step.action)
        self._observer.step_dispatched(step, in_mission=False)

    def step_done(self, run: Run) -> None:
        if job := self._job_of(run):
            if job.steps_done + 1 == len(job.steps):
                job = jobs.amended(job, drain_percent_s=self._drain_percent_s(run))
            self.put(jobs.step_done(job, self._calendar.now()))

    def bookmarked(self, run: Run, place: Action) -> None:
        if (job := self._job_of(run)) and job.bookmark != place.args[FROM_STEP]:
            self.put(jobs.amended(job, bookmark=place.args[FROM_STEP]))

    def handling(self, run: Run, command: Command) -> bool:
        if job := self._job_of(run):
            self.put(jobs.amended(job, load=Load.TAKING if command.load_change > 0 else Load.LEAVING))
        return self._journal_writer.commit()

    def handled(self, run: Run, command: Command) -> None:
        if job := self._job_of(run):
            step = self._agents[run.robot].step
            drops = sum(each.load_change < 0 for each in step.forecast.commands) if step and not job.edition else 0
            left = Load.LEFT if drops == 1 else Load.NONE
            self.put(jobs.amended(job, load=Load.ABOARD if command.load_change > 0 else left))

    def run_ended(self, run: Run) -> None:
        self._batteries.pop(run, None)
        if (job := self._job_of(run)) and job.load is Load.LEFT:
            self.put(jobs.step_done(job, self._calendar.now()))
        if (job := self._job_of(run)) and run.progress == "succeeded":
            self.put(jobs.put_off(job, self._calendar.now()))
        elif job and run is not self._interrupted:
            reason, is_heard = run.reason or STOPPED, self._agents[run.robot].scene().fresh
            cause: Cause = "stop" if reason == STOPPED else "fault" if is_heard else "link"
            if run.refused and is_heard and reason != UNWRITABLE and not job.is_bound:
                self.put(jobs.failed(job, reason, self._calendar.now()))
            else:
                self.put(self._broken_off(job, run.progress, cause, reason))
            self._cancel_what_cannot_wait(run.robot, reason)
        self._observer.run_ended(run)

    def _job_of(self, run: Run) -> Job | None:
        return None if run.guide else self._board.open.get(run.job)

    def _broken_off(self, job: Job, progress: Progress, cause: Cause, reason: Message) -> Job:
        if job.resumable or job.has_load:
            return jobs.suspended(job, cause, reason, self._calendar.now())
        return (jobs.failed if progress == "failed" else jobs.cancelled)(job, reason, self._calendar.now())

    def _cancel_what_cannot_wait(self, robot: str, reason: Message) -> None:
        """Cancel the queued jobs that counted on the robot's being where its last job should have left it."""
        for job in self._board.of([robot]):
            granted = self.authorisations.get(job.id)
            is_queued = job.state is JobState.WAITING and job.is_due(self._calendar.now())
            if is_queued and not (job.resumable or (granted and granted.at_once)) and job.id in self._board.open:
                self.cancel(job, reason)

    def _settle_followers(self, first: Job) -> None:
        reason = msg("The step before it, on {robot}, did not finish.", robot=first.owner)
        for number in list(self._board.followers[first.id]):
            job = self._board.open[number]
            # One that had been begun before it came to follow, as after a recovery's steps, outlives them.
            if first.state is JobState.DONE or (job.robot and job.state is JobState.SUSPENDED):
                self.put(jobs.amended(job, after=None))
            elif job.robot:
                cause: Cause = first.cause or ("stop" if first.reason == STOPPED else "fault")
                self.put(jobs.suspended(jobs.amended(job, after=None), cause, first.reason or reason, first.changed_s))
            elif not (first.is_open and job.resumable):
                self.cancel(job, reason)

    def _drain_percent_s(self, run: Run) -> float | None:
        state, now_s = self._agents[run.robot].link.state(), self._calendar.now()
        battery, began_s = self._batteries.get(run, (None, now_s))
        drives = any(len(step.forecast.path) > 1 for step in run.steps)
        # Jobs are weighed by their time with no traffic, so what waits and detours cost must count against that time.
        took_s = min(now_s - began_s, sum(step.forecast.duration_s or math.inf for step in run.steps))
        if battery is None or state.battery is None or state.charging or took_s < LEAST_DRAIN_S or not drives:
            return None
        return round(max(0.0, battery - state.battery) / took_s, 5)
