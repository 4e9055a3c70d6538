"""Runs a work cell's goal from its yes to its end: survey, claims, a joint plan, a round, and again."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from agents.dispatch.goals.run import MOST_LISTED, NO_ROBOT, OTHER_ORDER, OUT_OF_TIME
from agents.dispatch.message_log import MANAGER, MessageLog
from agents.dispatch.pool import Pool
from agents.dispatch.pool_entries import WorkerFact
from agents.dispatch.progress import GoalProgress
from agents.dispatch.workcells.board import WorkcellBoard
from agents.dispatch.workcells.claims import Claim
from agents.dispatch.workcells.drafting import cannot_take_part, newest_survey
from agents.dispatch.workcells.round import Round, refusals
from agents.dispatch.workcells.round_allocator import RoundAllocator, Team
from agents.execution.fleet import Fleet
from agents.execution.robot_agent import SETTLE_S, STOPPED
from agents.execution.work import Progress, Work
from agents.journal_writer import UNWRITABLE
from agents.safety.envelope import GoalRemainder, GoalTask, WorkcellEnvelope
from robots.core.action import Unfit
from robots.core.message import Message, msg
from robots.core.workspace import RoundPlan, Setback, Survey

SLICES_A_TICK = 8
PATIENCE_ROUNDS = 30
"""The goal is given up after this many rounds with no task done."""
TOUCHED = msg("Robots have touched each other. Look at them before they go on.")
NO_PLAN = msg("No new plan has helped.")
LEFT_OUT = msg("The rest was left out on the card.")


class WorkcellRun:
    """One confirmed goal of a work cell. The Manager ticks it on the station's loop."""

    def __init__(
        self,
        work: Work,
        fleet: Fleet,
        pool: Pool,
        messages: MessageLog,
        tell: Callable[[Message], None],
    ) -> None:
        proposal = work.authorisation.proposal
        envelope, goal = proposal.envelope, proposal.intent.goal
        assert isinstance(envelope, WorkcellEnvelope) and goal is not None
        self.work, self.envelope, self.messages = work, envelope, messages
        self._goal, self._pool, self._tell = goal, pool, tell
        self._agents = {name: agent for name, agent in fleet.agents.items() if agent.robot.zone.name == goal.zone}
        self._crew = {name: self._agents[name].robot for name in envelope.robots}
        self.board = WorkcellBoard(proposal.id, str(goal.title), goal.zone, pool)
        self.board.update(envelope.tasks)
        survey = self._survey()
        assert survey is not None
        self._contacts = survey.contacts
        self._allocator = RoundAllocator(Team(envelope, self.board, messages, self._crew), survey)
        self._allocator.begin()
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
        self.reason, self._planning = reason, None
        if self._round:
            self._round.call_off(reason or STOPPED)
            self._round = None
        if survey := self._survey():
            self.board.update(survey.tasks(self.envelope.job))
        self.board.close(progress, reason or STOPPED)
        self._report()
        self.work.outcome = progress

    def progress(self, now_s: float) -> GoalProgress:
        """Return the goal's progress. Any thread may call it."""
        crew, round_ = self._crew.copy(), self._round
        doing = {robot: job.steps[0].title for robot, job in round_.jobs.items()} if round_ else {}
        return GoalProgress(
            zone=self.envelope.zone,
            title=self._goal.title,
            done=self.board.done,
            total=len(self.board.facts),
            elapsed_s=now_s - self.began_s,
            crew={robot: doing.get(robot) for robot in crew},
            waiting={},
            out=tuple(robot for robot in self.envelope.robots if robot not in crew),
            outcome=self.work.outcome,
            named=self._goal.robots,
        )

    def remainder(self) -> GoalRemainder:
        """Describe what is left of a goal that has ended early."""
        left, chains = self.board.open, self._allocator.chains
        held = [msg("{item} with {robot}", item=t.item or t.title, robot=t.holder) for t in left if t.holder]
        lines = [msg("Still in hand: {items}.", items=sorted(held, key=lambda m: str(m.values["robot"])))] * bool(held)
        if self.work.outcome == "failed" and self.reason != LEFT_OUT:
            stuck = list(chains.undoable(left).values())[:MOST_LISTED]
            lines += [msg("Not done: {task}. {reason}", task=task.title, reason=why) for task, why in stuck]
        lines += [msg("Say “finish the goal” to take it up again.")] * bool(left and self.reason == STOPPED)
        rest = replace(self._goal, tasks=tuple(GoalTask(self.envelope.job, {"task": task.key}) for task in left))
        if self.reason == NO_PLAN and len(self._crew) < len(self.envelope.robots):
            rest = replace(rest, robots=self.envelope.robots)  # one that dropped out may be what stands in the way
        return GoalRemainder(
            tuple(lines), rest if left else None, rest if left and self.reason == OUT_OF_TIME else None
        )

    def _survey(self) -> Survey | None:
        return newest_survey(agent.link.state() for agent in self._agents.values())

    def _drop_unfit_robots(self) -> bool:
        """Drop the robots that cannot go on, and return whether there were any. None rejoins without a new yes."""
        before, permits = len(self._crew), self.work.authorisation.proposal.permits
        for name in list(self._crew):
            agent = self._agents[name]
            foreign = any(job.work is not self.work for job in agent.jobs)
            reason = STOPPED if agent.link.stops != permits[name] else OTHER_ORDER if foreign else None
            if reason := reason or cannot_take_part(agent.scene()):
                del self._crew[name]
                self.reason = reason
                self.messages.say(name, MANAGER, f"I leave the goal. {reason}")
                if reason != STOPPED:
                    self._tell(msg("{robot} leaves the goal. {reason}", robot=name, reason=reason))
        return len(self._crew) < before

    def _close_round(self, round_: Round, *, blameless: bool) -> None:
        """Halt the round and record each move's result. No robot goes on along a joint plan that one has left."""
        round_.call_off()
        self._round = None
        for claim in round_.claims:
            jobs = [round_.jobs[robot] for robot in claim.moves]
            if all(job.progress == "succeeded" for job in jobs):
                self._allocator.succeeded(claim)
            for job in jobs:
                self.messages.note(f"{job.robot}: {job.steps[0].title}: {job.progress}")
                if job.progress == "failed" and job.reason and not blameless:
                    self._allocator.failed(claim, job.robot, job.reason)
        if any(job.reason == UNWRITABLE for job in round_.jobs.values()):
            self.reason = UNWRITABLE
        well = sum(round_.jobs[claim.robot].progress == "succeeded" for claim in round_.claims)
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
            if scene.state.busy or scene.state.moving or agent.jobs or (agent.link.halting and scene.fresh):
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
            self._round = Round(self.work, claims, plan, self._agents)
        except Unfit as unfit:
            self.messages.show(MANAGER, "robots", f"The round is planned anew. {unfit.reasons[0]}")
        else:
            self._allocator.agreed(claims)

    def _give_up(self, reason: Message) -> None:
        """End the goal as failed, with an alert on the robot that failed last."""
        failures = [(robot, why[-1]) for (robot, *_), why in self._allocator.failures.items() if robot in self._crew]
        robot, why = failures[-1] if failures and reason == NO_PLAN else (next(iter(self._crew)), "")
        self._agents[robot].jam = f"gave up the goal. {reason} {why}".strip()
        self.end("failed", reason)

    def _report(self) -> None:
        holding = {task.holder: task.item for task in self.board.open}
        for name in self.envelope.robots:
            robot = self._agents[name].robot
            skills = tuple(skill.name for skill in robot.skills.values() if skill.moves and not skill.by_person)
            status = "out" if name not in self._crew else f"has {holding[name]}" if name in holding else "free"
            self._pool.put(WorkerFact(name, robot.zone.name, skills, status), name)
        if restored := self._pool.commit():
            self.messages.show(MANAGER, "pool", f"It differed from its snapshot. Restored: {', '.join(restored)}.")
