"""Runs one planned round through the robots' own agents, so that each move is checked, journalled and guarded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from py_trees.behaviour import Behaviour

from agents.dispatch.workcells.claims import Claim
from agents.dispatch.workcells.drafting import guards_of
from agents.execution.robot_agent import RobotAgent
from agents.execution.run import Run
from agents.safety.envelope import MAKE_WAY, WorkcellEnvelope
from agents.safety.gate import Authorisation
from agents.safety.proposal import SLACK_FACTOR, SLACK_S
from robots.core.action import Action, Command, Unfit
from robots.core.message import Message, msg
from robots.core.workspace import RoundPlan, Setback
from robots.site.robot import Forecast, Scene, Skill, Step
from robots.skills.check import check_action, check_skill
from robots.skills.trees import InTime, Send, guards

CALLED_OFF = msg("Another robot did not keep to the round, so its plan no longer holds.")


@dataclass(frozen=True)
class WorkcellOrder:
    """A work cell's job, with the yes under which it runs this time."""

    job: int
    title: Message
    envelope: WorkcellEnvelope
    authorisation: Authorisation
    permits: Mapping[str, int]


def checked(action: Action, scene: Scene) -> Step:
    """Check one move, or raise `Unfit`. A move that needs no doing is unfit too: the others' motions count on it."""
    if action.skill == MAKE_WAY:
        stays = Forecast((), scene.state, 0.0)
        skill = Skill(
            MAKE_WAY, "", (), lambda args: msg("make way"), lambda *given: stays, needs=guards_of(scene.robot)
        )
        step = check_skill(skill, action, scene)
    else:
        step = check_action(action, scene)
    if isinstance(step, Message):
        raise Unfit(step)
    if step.forecast.warnings:
        raise Unfit(*step.forecast.warnings)
    return step


def refusals(actions: Sequence[Action], agents: Mapping[str, RobotAgent]) -> tuple[Setback, ...]:
    """Check each action against its robot's present state, and return a setback for each that fails."""
    found = []
    for action in actions:
        try:
            checked(action, agents[action.robot].scene())
        except Unfit as unfit:
            found.append(Setback((action.robot,), unfit.reasons[0]))
    return tuple(found)


@dataclass(frozen=True)
class RoundPart:
    """One robot's `JointPlan` for a round. It sends that robot's share, and not the skill's own commands."""

    agent: RobotAgent
    command: Command
    duration_s: float

    def check(self, action: Action, scene: Scene) -> Step:
        step = checked(action, scene)
        return replace(step, forecast=replace(step.forecast, commands=(self.command,), duration_s=self.duration_s))

    def body(self, step: Step) -> list[Behaviour]:
        in_time = InTime(self.duration_s * SLACK_FACTOR + SLACK_S, self.agent)
        return [*guards(step, self.agent), in_time, Send(self.command, self.agent)]


class Round:
    """The moves that a work cell's robots make together, by one joint plan."""

    def __init__(
        self, order: WorkcellOrder, claims: Sequence[Claim], plan: RoundPlan, agents: Mapping[str, RobotAgent]
    ) -> None:
        """Give each robot its move. If this raises `Unfit`, no robot has been given anything."""
        self.claims, self._agents = claims, agents
        moves = {robot: move for claim in claims for robot, move in claim.moves.items()}
        self.runs: dict[str, Run] = {}
        for robot, command in plan.commands.items():
            part = RoundPart(agents[robot], command, plan.duration_s)
            action = moves[robot].by(robot) if robot in moves else Action(robot, MAKE_WAY)
            steps = (part.check(action, agents[robot].scene()),)
            self.runs[robot] = Run(order.job, robot, steps, order.authorisation, order.permits[robot], guide=part)
        for robot, run in self.runs.items():
            agents[robot].start(run)

    @property
    def over(self) -> bool:
        """Whether every robot has finished its move, or one has fallen out of the round."""
        progress = {run.progress for run in self.runs.values()}
        return "running" not in progress or not progress <= {"running", "succeeded"}

    def call_off(self, reason: Message = CALLED_OFF) -> None:
        """Cancel the round, and halt the robots that still move."""
        for robot, run in self.runs.items():
            if self._agents[robot].run is run:
                self._agents[robot].end_run("cancelled", reason)
