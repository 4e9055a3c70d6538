"""Runs the jobs of work cells, one at a time in each, and books how each ends."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from agents import jobs
from agents.dispatch.goals import GoalProgress
from agents.dispatch.message_log import DISPATCHER, MessageLog
from agents.dispatch.pool import Pool
from agents.dispatch.starter import JobStarter
from agents.dispatch.workcells.drafting import share_workcell_tasks
from agents.dispatch.workcells.round import WorkcellOrder
from agents.dispatch.workcells.run import LEFT_OUT, OUT_OF_TIME, WorkcellRun
from agents.execution.fleet import Fleet
from agents.execution.observer import Tell
from agents.execution.robot_agent import STOPPED
from agents.jobs import PRIORITIES, Job, JobState
from agents.safety.envelope import Envelope, Goal, WorkcellEnvelope
from agents.safety.proposal import Snapshot
from agents.trace import Tracer
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.skills.check import Refusal


class WorkcellJobs:
    """Starts each work cell's next job, and books its end. Only the station's loop calls it."""

    def __init__(
        self,
        fleet: Fleet,
        starter: JobStarter,
        pool: Pool,
        clock: Clock,
        calendar: Clock,
        trace: Tracer,
        tell: Tell,
        ask_for_more_time: Callable[[Job], None],
    ) -> None:
        self._fleet, self._runner, self._starter, self._pool = fleet, fleet.runner, starter, pool
        self._clock, self._calendar, self._trace, self._tell = clock, calendar, trace, tell
        self._ask_for_more_time = ask_for_more_time
        self._zones = {agent.robot.zone.name for agent in fleet.agents.values() if agent.robot.zone.layout}
        self.runs: dict[str, WorkcellRun] = {}
        self.last: dict[str, WorkcellRun] = {}
        """By zone, the run that is under way or else the one before."""

    def tick(self) -> None:
        self.start_waiting()
        for zone, run in list(self.runs.items()):
            if any(self._fleet.agents[robot].excused for robot in run.envelope.robots):
                continue
            try:
                run.tick(self._clock.now())
            except Exception as error:
                # Robots must not go on by a plan that nobody keeps any more.
                run.end("failed", msg("The dispatcher broke: {error}", error=repr(error)))
                raise
            finally:
                if run.outcome and self.runs.pop(zone, None):
                    self._book(run)

    def start_waiting(self) -> None:
        for zone in self._zones - self.runs.keys():
            self._start_next(zone)

    def job_changed(self, job: Job) -> None:
        """End the run of a job that has been suspended or cancelled."""
        if (run := self.runs.get(job.zone)) and run.order.job == job.id and job.state is not JobState.RUNNING:
            del self.runs[job.zone]
            run.end("cancelled", job.reason)
            self._tell_what_is_left(run, job)

    def with_tasks(self, goal: GoalProgress, job: Job) -> GoalProgress:
        """Put a work cell's own tasks and moves in the place of its one job."""
        if (run := self.last.get(goal.zone)) is None or run.order.job != job.id:
            return goal
        return replace(goal, done=run.board.done, total=len(run.board.facts), crew=run.moves())

    def _start_next(self, zone: str) -> None:
        job = min(self._waiting(zone), key=lambda job: (-PRIORITIES.index(job.priority), job.id), default=None)
        if job is None:
            return
        granted = self._runner.authorisations[job.id]
        proposal, fleet = granted.authorisation.proposal, self._fleet.snapshot(self._robots(zone))
        envelope = proposal.envelope if granted.at_once else self._drafted_again(job, fleet)
        if isinstance(envelope, WorkcellEnvelope):
            self._runner.start_together(job)
            permits = proposal.permits if granted.at_once else fleet.permits
            order = WorkcellOrder(job.id, job.title, envelope, granted.authorisation, permits)
            messages, tell = MessageLog(self._trace, self._clock, job.id), partial(self._notice, job.language)
            tasks, by = len(envelope.checked_tasks), granted.authorisation.by
            messages.show("Gate", DISPATCHER, f"Job {job.id}, {tasks} tasks (authorised by {by})")
            self.runs[zone] = self.last[zone] = WorkcellRun(order, self._fleet, self._pool, messages, tell)

    def _drafted_again(self, job: Job, fleet: Snapshot) -> Envelope | None:
        """Share a job's tasks out as things lie now. If it has none left, or cannot be done, book that."""
        robots = tuple(robot for robot in job.robots if not self._fleet.agents[robot].why_unavailable())
        if not robots or any(workload.task for workload in fleet.workloads.values()):
            return None
        goal = Goal(job.title, job.zone, (), robots, job.steps[0].skill)
        match share_workcell_tasks(goal, fleet.scenes, fleet.workloads):
            case Refusal(reasons):
                self._runner.suspend(job, "fault", msg("{reasons}", reasons=list(reasons)))
            case Message():
                self._runner.put(jobs.step_done(job, self._calendar.now()))
            case shared:
                return shared.envelope
        return None

    def _waiting(self, zone: str) -> Iterator[Job]:
        pooled = self._fleet.board.pooled[zone].values()
        return (job for job in pooled if job.in_workcell and not self._starter.why_not_due(job))

    def _robots(self, zone: str) -> list[str]:
        return [name for name, agent in self._fleet.agents.items() if agent.robot.zone.name == zone]

    def _book(self, run: WorkcellRun) -> None:
        job, reason = self._fleet.board.open[run.order.job], run.reason or STOPPED
        if run.outcome == "succeeded":
            self._runner.put(jobs.step_done(job, self._calendar.now()))
        elif reason == LEFT_OUT:
            self._runner.fail(job, reason)
        else:
            self._runner.suspend(job, "fault" if run.outcome == "failed" else "stop", reason)
        self._tell_what_is_left(run, job)
        if reason == OUT_OF_TIME:
            self._ask_for_more_time(self._fleet.board.open[job.id])

    def _tell_what_is_left(self, run: WorkcellRun, job: Job) -> None:
        self._pool.close_goal(run.board.number)
        for line in run.left_over() if run.outcome != "succeeded" else ():
            self._notice(job.language, line)

    def _notice(self, language: str, line: Message) -> None:
        self._tell("notice", line, language)
