"""The Manager: it runs each confirmed goal inside its envelope, and asks anew for what lies beyond."""

from collections.abc import Callable
from functools import partial

from agents.dialogue.proposal import Intent, Proposal, draft
from agents.dialogue.proposals import Proposals
from agents.fleet.fleet import Fleet
from agents.fleet.goals.estimates import Distances
from agents.fleet.goals.goal import Envelope, Goal, Teamwork
from agents.fleet.goals.member import Crew
from agents.fleet.goals.pool import Pool
from agents.fleet.goals.radio import MANAGER, Radio
from agents.fleet.goals.run import Run
from agents.fleet.goals.traffic import Traffic
from agents.fleet.jobs.council import Council
from agents.fleet.jobs.envelope import JobEnvelope
from agents.fleet.jobs.run import Convene, JobRun
from agents.fleet.work import Work
from agents.logbook import STATION
from agents.trace import Tracer
from agents.worker import Worker
from robots.clock import Clock
from robots.message import Message, msg

AnyRun = Run | JobRun
"""Of robots that drive, or of robots that share a workspace."""
Tell = Callable[[str, Message, str], None]
"""The kind of line, the line, and its language."""


class Manager:
    def __init__(
        self, fleet: Fleet, proposals: Proposals, pool: Pool, worker: Worker, clock: Clock, trace: Tracer, tell: Tell
    ) -> None:
        self._fleet, self._proposals, self.pool, self._worker = fleet, proposals, pool, worker
        self._clock, self._trace, self._tell = clock, trace, tell
        self.teamwork = Teamwork()
        self.convene: Convene = Council
        """How the robots of a workspace decide. It can be replaced, to measure what it is worth."""
        self.runs: list[AnyRun] = []
        self.last: AnyRun | None = None
        self.ended: dict[str, AnyRun] = {}
        """By zone, until its next goal begins."""
        fleet.on_started.append(self._start)
        fleet.on_cancel_all.append(self.cancel)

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

    def _start(self, work: Work) -> None:
        proposal = work.authorisation.proposal
        if (envelope := proposal.envelope) is None:
            return
        radio = Radio(self._trace, self._clock)
        radio.show(
            "Gate", MANAGER, f"Goal {proposal.id}, {len(envelope.chores)} tasks (authorised by {work.authorisation.by})"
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
        if isinstance(envelope, JobEnvelope):
            self.runs.append(JobRun(work, self._fleet, self.pool, radio, tell, self.teamwork, self.convene))
        else:
            self.runs.append(Run(work, self._crew(proposal.id, envelope, radio), self._fleet, self.pool, tell))

    def _crew(self, number: int, envelope: Envelope, radio: Radio) -> Crew:
        grid = self._fleet.agents[envelope.robots[0]].robot.zone.grid
        traffic = Traffic(grid, self._worker, partial(radio.show, MANAGER, "robots"))
        return Crew(number, envelope, self.teamwork, traffic, radio, self.pool.reader, Distances(grid))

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
        aftermath = run.aftermath()
        for line in aftermath.lines:
            tell("notice", line)
        if aftermath.left:
            self._fleet.unfinished_goals[aftermath.left.zone] = aftermath.left
        if aftermath.offered:
            self._propose(aftermath.offered, run, proposal.intent)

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
