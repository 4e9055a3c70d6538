"""A goal is work that names no robot. Its envelope is what a yes to it allows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from grids.grid import Cell
from robots.core.action import Action, Args
from robots.core.message import Message
from robots.core.workspace import WorkTask

Way = tuple[str, ...]
"""The robots that have a task in turn. Each hands its item over to the next, and the last one finishes it."""


MAX_TASKS = 500
MAKE_WAY = "make_way"


@dataclass(frozen=True)
class GoalTask:
    """One skill, for whichever robot has it."""

    skill: str
    args: Args = field(default_factory=dict)
    begun_by: str | None = None
    """Only this robot may do it, before any other task: it has the load, or was stopped while taking it."""

    def by(self, robot: str) -> Action:
        return Action(robot, self.skill, self.args)


@dataclass(frozen=True)
class Goal:
    title: Message
    zone: str
    tasks: tuple[GoalTask, ...]
    robots: tuple[str, ...] = ()
    """Only these may take part; any of the zone's, if empty."""
    job: str = ""
    """Of the zone's workspace. Its tasks are then whatever the workspace still lacks."""


@dataclass(frozen=True)
class GoalRemainder:
    """Of a goal that has ended early."""

    lines: tuple[Message, ...]
    left: Goal | None
    """For "finish the goal"."""
    offered: Goal | None
    """What comes unasked as a new card."""


@dataclass(frozen=True)
class CheckedTask:
    """A task that has passed its checks, with what it takes whoever does it."""

    task: GoalTask
    title: Message
    stops: tuple[Cell, ...]
    handling_s: float


@dataclass(frozen=True)
class Envelope:
    """Inside it the Manager reroutes and reassigns with no new yes."""

    zone: str
    robots: tuple[str, ...]
    chores: tuple[CheckedTask, ...]
    assignment: Mapping[str, tuple[int, ...]]
    """Who is to do which chores, in order, if nothing goes wrong."""
    expected_s: float
    most_s: float

    def covers(self, action: Action) -> bool:
        tasks = (chore.task for chore in self.chores if chore.task.begun_by in (None, action.robot))
        listed = any(task.by(action.robot) == action for task in tasks)
        return action.robot in self.robots and (listed or action.skill == MAKE_WAY)

    def holds(self, now: "Envelope") -> bool:
        """Whether a yes to this is a yes to the same goal, planned again."""
        same = [chore.task for chore in now.chores] == [chore.task for chore in self.chores]
        return same and now.robots == self.robots and now.expected_s <= self.most_s


@dataclass(frozen=True)
class Teamwork:
    """What can be switched off, to measure what it is worth."""

    pool: bool = True
    messages: bool = True
    allocation: bool = True


@dataclass(frozen=True)
class WorkcellEnvelope(Envelope):
    """Its moves are not listed: they follow, round by round, from what the job still lacks."""

    job: str
    tasks: tuple[WorkTask, ...]
    ways: Mapping[str, Way]
    """By task, if nothing goes wrong. One that no robot can do has none."""

    @property
    def left_out(self) -> frozenset[str]:
        """The card said so, and the yes does not cover them."""
        return frozenset(task.key for task in self.tasks if task.key not in self.ways)

    def covers(self, action: Action) -> bool:
        return action.robot in self.robots

    def holds(self, now: Envelope) -> bool:
        same = isinstance(now, WorkcellEnvelope) and (now.job, now.ways.keys()) == (self.job, self.ways.keys())
        return same and now.robots == self.robots and now.expected_s <= self.most_s
