"""Goals, which are work that names no robot, and the envelopes that say what a yes to one allows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from grids.grid import Cell
from robots.core.action import Action, Args
from robots.core.message import Message
from robots.core.workspace import WorkTask

HandoverChain = tuple[str, ...]
"""The robots that have a task in turn. Each hands its item over to the next, and the last one finishes it."""


MAX_TASKS = 500
MAKE_WAY = "make_way"


@dataclass(frozen=True)
class GoalTask:
    """One task of a goal: a skill with its arguments, for whichever robot has that skill."""

    skill: str
    args: Args = field(default_factory=dict)
    begun_by: str | None = None
    """Only this robot may do it, before any other task: it has the load, or was stopped while taking it."""

    def by(self, robot: str) -> Action:
        return Action(robot, self.skill, self.args)


@dataclass(frozen=True)
class Goal:
    """Several tasks in one zone, which are confirmed with one card."""

    title: Message
    zone: str
    tasks: tuple[GoalTask, ...]
    robots: tuple[str, ...] = ()
    """Only these may take part; any of the zone's, if empty."""
    job: str = ""
    """The name of a job in the zone's work cell. The tasks are then whatever that job still lacks."""


@dataclass(frozen=True)
class GoalRemainder:
    """What is left of a goal that has ended early."""

    lines: tuple[Message, ...]
    left: Goal | None
    """The goal that "finish the goal" takes up."""
    offered: Goal | None
    """The goal that is offered unasked, as a new card."""


@dataclass(frozen=True)
class CheckedTask:
    """A task that has passed its checks, with the stops and the handling time that it needs from any robot."""

    task: GoalTask
    title: Message
    stops: tuple[Cell, ...]
    handling_s: float


@dataclass(frozen=True)
class Envelope:
    """The limits of a confirmed goal. Inside them the Manager reroutes and reassigns with no new yes."""

    zone: str
    robots: tuple[str, ...]
    checked_tasks: tuple[CheckedTask, ...]
    assignment: Mapping[str, tuple[int, ...]]
    """By robot, the numbers of the tasks that it is to do, in order, if nothing goes wrong."""
    expected_s: float
    most_s: float

    def covers(self, action: Action) -> bool:
        """Decide whether the yes to the goal allows this action."""
        tasks = (checked.task for checked in self.checked_tasks if checked.task.begun_by in (None, action.robot))
        listed = any(task.by(action.robot) == action for task in tasks)
        return action.robot in self.robots and (listed or action.skill == MAKE_WAY)

    def holds(self, now: "Envelope") -> bool:
        """Decide whether a yes to this envelope is also a yes to `now`, the same goal planned again."""
        same = [checked.task for checked in now.checked_tasks] == [checked.task for checked in self.checked_tasks]
        return same and now.robots == self.robots and now.expected_s <= self.most_s


@dataclass(frozen=True)
class Teamwork:
    """The parts of the driving robots' goal runner that a benchmark can switch off."""

    pool: bool = True
    messages: bool = True
    allocation: bool = True


@dataclass(frozen=True)
class WorkcellEnvelope(Envelope):
    """The envelope of a work cell's goal. It lists no moves: each round's follow from what is still to do."""

    job: str
    tasks: tuple[WorkTask, ...]
    chains: Mapping[str, HandoverChain]
    """The chain of each task, by key, if nothing goes wrong. A task that no robot can do has none."""

    @property
    def left_out(self) -> frozenset[str]:
        """The keys of the tasks that the card left out, and that the yes therefore does not cover."""
        return frozenset(task.key for task in self.tasks if task.key not in self.chains)

    def covers(self, action: Action) -> bool:
        return action.robot in self.robots

    def holds(self, now: Envelope) -> bool:
        same = isinstance(now, WorkcellEnvelope) and (now.job, now.chains.keys()) == (self.job, self.chains.keys())
        return same and now.robots == self.robots and now.expected_s <= self.most_s
