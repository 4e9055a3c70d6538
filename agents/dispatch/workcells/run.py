"""Runs a work cell's goal from its yes to its end: survey, claims, a joint plan, a round, and again."""

from collections.abc import Callable, Generator, Sequence

from agents.dispatch.message_log import DISPATCHER, MessageLog
from agents.dispatch.pool import Pool
from agents.dispatch.pool_entries import WorkerFact
from agents.dispatch.workcells.board import WorkcellBoard
from agents.dispatch.workcells.claims import Claim
from agents.dispatch.workcells.drafting import cannot_take_part, newest_survey
from agents.dispatch.workcells.round import Round, WorkcellOrder, refusals
from agents.dispatch.workcells.round_allocator import RoundAllocator, Team
from agents.execution.fleet import Fleet
from agents.execution.robot_agent import SETTLE_S, STOPPED
from agents.execution.run import Progress
from agents.journal_writer import UNWRITABLE
from robots.core.action import Unfit
from robots.core.message import Message, msg
from robots.core.workspace import RoundPlan, Setback, Survey

MOST_LISTED = 5
OTHER_ORDER = msg("It was given another order.")
NO_ROBOT = msg("No robot of the goal can do the rest.")
OUT_OF_TIME = msg("The time that was confirmed is up.")
SLICES_A_TICK = 8
PATIENCE_ROUNDS = 30
"""The goal is given up after this many rounds with no task done."""
TOUCHED = msg("Robots have touched each other. Look at them before they go on.")
NO_PLAN = msg("No new plan has helped.")
LEFT_OUT = msg("The rest was left out on the card.")


class WorkcellRun:
    """One confirmed goal of a work cell. The dispatcher ticks it on the station's loop."""

    def __init__(
        self,
        order: WorkcellOrder,
        fleet: Fleet,
        pool: Pool,
        messages: MessageLog,
        tell: Callable[[Message], None],
    ) -> None:
        self.order, self.messages, self._pool, self._tell = order, messages, pool, tell
        self.envelope = envelope = order.envelope
        self._agents = {name: agent for name, agent in fleet.agents.items() if agent.robot.zone.name == envelope.zone}
        self._crew = {name: self._agents[name].robot for name in envelope.robots}
        number = pool.next_goal(order.authorisation.proposal.id)
        self.board = WorkcellBoard(number, str(order.title), envelope.zone, pool)
        self.board.update(envelope.tasks)
        survey = self._survey()
        assert survey is not None
        self._contacts = survey.contacts
        self._allocator = RoundAllocator(Team(envelope, self.board, messages, self._crew), survey)
        self._allocator.begin()
        self.outcome: Progress | None = None
        self.reason: Message | None = None
        """Why the goal ended early."""
        self.plans = 0
        self._round: Round | None = None
        self._planning: Generator[None] | None = None
        self._most_done = self._idle_rounds = 0
        self.began_s = self._ready_s = self._agents[envelope.robots[0]].scene().now_s

    def tick(self, now_s: float) -> None:
        left = self._drop_unfit_robots()
        closed = self._round is not None and (left or self._round.over)
        if self._round and closed:
            self._close_round(self._round, blameless=left)
            self._ready_s = now_s
        survey = self._survey()
        if self.reason == UNWRITABLE:
            self.end("failed", UNWRITABLE)
        elif not self._crew or survey is None:
            self.end("cancelled" if self.reason in (STOPPED, OTHER_ORDER) else "failed", self.reason or NO_ROBOT)
        elif survey.contacts > self._contacts:
            self._give_up(TOUCHED)
        elif now_s - self.began_s > self.envelope.most_s:
            self.end("failed", OUT_OF_TIME)
        elif self._round is None and not closed:  # a survey sent in a round's last tick may not show all of it
            self._between_rounds(survey, now_s, anew=left)

    def end(self, progress: Progress, reason: Message | None) -> None:
        self.outcome, self.reason, self._planning = progress, reason, None
        if self._round:
            self._round.call_off(reason or STOPPED)
            self._round = None
        if survey := self._survey():
            self.board.update(survey.tasks(self.envelope.job))
        self.board.close(progress, reason or STOPPED)
        self._report()

    def moves(self) -> dict[str, Message | None]:
        """Return the robots that still take part, and the move that each is making."""
        doing = {robot: run.steps[0].title for robot, run in self._round.runs.items()} if self._round else {}
        return {robot: doing.get(robot) for robot in self._crew}

    def left_over(self) -> list[Message]:
        """Describe what is left of a goal that has ended early."""
        left, chains = self.board.open, self._allocator.chains
        held = [msg("{item} with {robot}", item=t.item or t.title, robot=t.holder) for t in left if t.holder]
        lines = [msg("Still in hand: {items}.", items=sorted(held, key=lambda m: str(m.values["robot"])))] * bool(held)
        if self.outcome == "failed" and self.reason != LEFT_OUT:
            stuck = list(chains.undoable(left).values())[:MOST_LISTED]
            lines += [msg("Not done: {task}. {reason}", task=task.title, reason=why) for task, why in stuck]
        return lines

    def _survey(self) -> Survey | None:
        return newest_survey(agent.link.state() for agent in self._agents.values())

    def _drop_unfit_robots(self) -> bool:
        """Drop the robots that cannot go on, and return whether there were any. None rejoins without a new yes."""
        before, permits = len(self._crew), self.order.permits
        for name in list(self._crew):
            agent = self._agents[name]
            foreign = agent.run is not None and agent.run.job != self.order.job
            reason = STOPPED if agent.link.stops != permits[name] else OTHER_ORDER if foreign else None
            if reason := reason or cannot_take_part(agent.scene()):
                del self._crew[name]
                self.reason = reason
                self.messages.show(name, DISPATCHER, f"I leave the goal. {reason}")
                if reason != STOPPED:
                    self._tell(msg("{robot} leaves the goal. {reason}", robot=name, reason=reason))
        return len(self._crew) < before

    def _close_round(self, round_: Round, *, blameless: bool) -> None:
        """Halt the round and record each move's result. No robot goes on along a joint plan that one has left."""
        round_.call_off()
        self._round = None
        for claim in round_.claims:
            runs = [round_.runs[robot] for robot in claim.moves]
            if all(run.progress == "succeeded" for run in runs):
                self._allocator.succeeded(claim)
            for run in runs:
                self.messages.note(f"{run.robot}: {run.steps[0].title}: {run.progress}")
                if run.progress == "failed" and run.reason and not blameless:
                    self._allocator.failed(claim, run.robot, run.reason)
        if any(run.reason == UNWRITABLE for run in round_.runs.values()):
            self.reason = UNWRITABLE
        well = sum(round_.runs[claim.robot].progress == "succeeded" for claim in round_.claims)
        self.messages.end_round(f"{well} of {len(round_.claims)} moves made")

    def _between_rounds(self, survey: Survey, now_s: float, *, anew: bool) -> None:
        if moving := self._robot_not_at_rest():
            self._planning = None
            if now_s - self._ready_s > SETTLE_S:
                self.end("failed", msg("{robot} is not known to be at rest.", robot=moving))
            return
        self._ready_s = now_s
        if anew or self._planning is None:
            self._planning = self._prepare(survey)
        planning = self._planning
        if not all(next(planning, True) is None for _ in range(SLICES_A_TICK)):
            self._planning = None

    def _robot_not_at_rest(self) -> str | None:
        """Return a robot of the work cell that is not at rest, in the goal or not.

        A silent one counts as it last was.
        """
        for name, agent in self._agents.items():
            scene = agent.scene()
            if scene.state.busy or scene.state.moving or agent.run or (agent.link.halting and scene.fresh):
                return name
        return None

    def _prepare(self, survey: Survey) -> Generator[None]:
        """Plan the next round in slices. It ends with a round under way, the goal ended, or nothing plannable."""
        allocator, job = self._allocator, self.envelope.job
        self.board.update(survey.tasks(job))
        if not self.board.open:
            unmet = survey.unmet(job)
            return self._give_up(msg("{reasons}", reasons=list(unmet))) if unmet else self.end("succeeded", None)
        self._idle_rounds = 0 if self.board.done > self._most_done else self._idle_rounds + 1
        self._most_done = max(self._most_done, self.board.done)
        allocator.open_round(survey)
        self._report()
        if self._idle_rounds > PATIENCE_ROUNDS:
            return self._give_up(NO_PLAN)
        while claims := allocator.claims():
            moves = {robot: move for claim in claims for robot, move in claim.moves.items()}
            outcome: RoundPlan | tuple[Setback, ...] = refusals([m.by(r) for r, m in moves.items()], self._agents)
            if not outcome:
                self.plans += 1
                outcome = yield from survey.plan(moves, frozenset(self._agents.keys() - self._crew.keys()), self.plans)
            if isinstance(outcome, RoundPlan):
                return self._send(claims, outcome)
            allocator.set_back(claims, outcome)
            yield
        if all(task.key in self.envelope.left_out for task in self.board.open):
            self.end("failed", LEFT_OUT)
        elif not allocator.tries_again():
            stopped_short = len(self._crew) < len(self.envelope.robots) and not allocator.failures
            self.end("failed", NO_ROBOT) if stopped_short else self._give_up(
                NO_PLAN if allocator.failures else NO_ROBOT
            )

    def _send(self, claims: Sequence[Claim], plan: RoundPlan) -> None:
        moving = {robot for claim in claims for robot in claim.moves}
        if not moving <= plan.commands.keys() <= self._crew.keys():
            return self.end("failed", msg("The plan of a round was not for the robots that it was asked for."))
        try:
            self._round = Round(self.order, claims, plan, self._agents)
        except Unfit as unfit:
            self.messages.show(DISPATCHER, "robots", f"The round is planned anew. {unfit.reasons[0]}")
        else:
            self._allocator.agreed(claims)

    def _give_up(self, reason: Message) -> None:
        """End the goal as failed, with an alert on the robot that failed last."""
        failures = [(robot, why[-1]) for (robot, *_), why in self._allocator.failures.items() if robot in self._crew]
        robot, why = failures[-1] if failures and reason == NO_PLAN else (next(iter(self._crew)), "")
        self._agents[robot].gave_up = f"gave up the goal. {reason} {why}".strip()
        self.end("failed", reason)

    def _report(self) -> None:
        holding = {task.holder: task.item for task in self.board.open}
        for name in self.envelope.robots:
            robot = self._agents[name].robot
            skills = tuple(skill.name for skill in robot.skills.values() if skill.moves and not skill.by_person)
            status = "out" if name not in self._crew else f"has {holding[name]}" if name in holding else "free"
            self._pool.put(WorkerFact(name, robot.zone.name, skills, status), name)
        if restored := self._pool.commit():
            self.messages.show(DISPATCHER, "pool", f"It differed from its snapshot. Restored: {', '.join(restored)}.")
