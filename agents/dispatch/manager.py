"""The Manager: it runs each confirmed goal inside its envelope, and asks anew for what lies beyond."""

from collections.abc import Callable
from functools import partial

from agents.dispatch.drafting import draft
from agents.dispatch.goals.estimates import Distances
from agents.dispatch.goals.member import Crew
from agents.dispatch.goals.run import GoalRun
from agents.dispatch.message_log import MANAGER, MessageLog
from agents.dispatch.pool import Pool
from agents.dispatch.workcells.run import WorkcellRun
from agents.execution.fleet import Fleet
from agents.execution.work import Work
from agents.journal_writer import STATION
from agents.safety.envelope import Envelope, Goal, Teamwork, WorkcellEnvelope
from agents.safety.proposal import Intent, Proposal
from agents.safety.proposals import Proposals
from agents.trace import Tracer
from agents.traffic.controller import Traffic
from agents.worker import Worker
from robots.core.clock import Clock
from robots.core.message import Message, msg

AnyRun = GoalRun | WorkcellRun
"""Of robots that drive, or of robots that share a workspace."""
Tell = Callable[[str, Message, str], None]
"""The kind of line, the line, and its language."""


class Manager:
    def __init__(
        self,
        fleet: Fleet,
        proposals: Proposals[Work],
        pool: Pool,
        worker: Worker,
        clock: Clock,
        trace: Tracer,
        tell: Tell,
    ) -> None:
        self._fleet, self._proposals, self.pool, self._worker = fleet, proposals, pool, worker
        self._clock, self._trace, self._tell = clock, trace, tell
        self.teamwork = Teamwork()
        self.runs: list[AnyRun] = []
        self.last: AnyRun | None = None
        self.ended: dict[str, AnyRun] = {}
        """By zone, until its next goal begins."""

    def tick(self) -> None:
        for run in list(self.runs) if self._fleet.ready else ():
            if any(self._fleet.agents[robot].excused for robot in run.envelope.robots):
                continue
            try:
                run.tick(self._clock.now())
            except Exception as error:
                # Robots must not go on by a plan that nobody keeps any more.
                self._end(run, msg("The Manager broke: {error}", error=repr(error)))
                raise
            if run.work.outcome:
                self._close(run)

    def cancel(self, reason: Message) -> None:
        for run in list(self.runs):
            self._end(run, reason)

    def _end(self, run: AnyRun, reason: Message) -> None:
        try:
            run.end("cancelled", reason)
        finally:
            run.work.outcome = "cancelled"
            self._close(run)

    def work_started(self, work: Work) -> None:
        proposal = work.authorisation.proposal
        if (envelope := proposal.envelope) is None:
            return
        messages = MessageLog(self._trace, self._clock)
        messages.show(
            "Gate",
            MANAGER,
            f"Goal {proposal.id}, {len(envelope.checked_tasks)} tasks (authorised by {work.authorisation.by})",
        )
        self.ended.pop(envelope.zone, None)
        # A second card for the same rest would have its tasks done twice, once this goal is over.
        for other in [p for p in self._proposals.open.values() if p.envelope and p.envelope.zone == envelope.zone]:
            self._proposals.withdraw(other.id, "another goal has begun in its zone")
        left, goal = self._fleet.unfinished_goals.pop(envelope.zone, None), proposal.intent.goal
        if left and goal and left.title != goal.title:
            line = msg("The tasks that were left of the last goal are given up: {goal}.", goal=left.title)
            self._tell("notice", line, proposal.intent.language)
        tell = partial(self._say, proposal.intent.language, "notice")
        if isinstance(envelope, WorkcellEnvelope):
            self.runs.append(WorkcellRun(work, self._fleet, self.pool, messages, tell))
        else:
            self.runs.append(GoalRun(work, self._crew(proposal.id, envelope, messages), self._fleet, self.pool, tell))

    def _crew(self, number: int, envelope: Envelope, messages: MessageLog) -> Crew:
        grid = self._fleet.agents[envelope.robots[0]].robot.zone.grid
        traffic = Traffic(grid, self._worker, partial(messages.show, MANAGER, "robots"))
        return Crew(number, envelope, self.teamwork, traffic, messages, self.pool.reader, Distances(grid))

    def _close(self, run: AnyRun) -> None:
        self.runs.remove(run)
        self.last = self.ended[run.envelope.zone] = run
        proposal, progress = run.work.authorisation.proposal, run.progress(self._clock.now())
        self.pool.close_goal(proposal.id)
        tell = partial(self._say, proposal.intent.language)
        counts = {"goal": progress.title, "done": progress.done, "total": progress.total}
        if run.work.outcome == "succeeded":
            tell("success", msg("The fleet has finished: {goal}. All {total} tasks are done.", **counts))
            return
        ended = msg(
            "The goal has ended with {done} of {total} tasks done: {goal}. {reason}", **counts, reason=run.reason
        )
        tell("failure" if run.work.outcome == "failed" else "notice", ended)
        remainder = run.remainder()
        for line in remainder.lines:
            tell("notice", line)
        if remainder.left:
            self._fleet.unfinished_goals[remainder.left.zone] = remainder.left
        if remainder.offered:
            self._propose(remainder.offered, run, proposal.intent)

    def _propose(self, rest: Goal, run: AnyRun, first: Intent) -> None:
        """More time, or a robot that was not in the envelope, needs a new yes."""
        intent = Intent(
            "detour", STATION, str(run.reason), goal=rest, finding="the rest of a goal", language=first.language
        )
        drafted = draft(intent, self._fleet.snapshot())
        if isinstance(drafted, Proposal) and not drafted.lifts:
            self._proposals.offer(drafted)

    def _say(self, language: str, kind: str, line: Message) -> None:
        self._tell(kind, line, language)
