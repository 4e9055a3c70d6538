"""A goal is work that names no robot. Its envelope is what a yes to it allows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from grids.grid import Cell
from robots.action import Action, Args
from robots.message import Message

MAX_TASKS = 500
MAKE_WAY = "make_way"


@dataclass(frozen=True)
class Task:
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
    tasks: tuple[Task, ...]
    robots: tuple[str, ...] = ()
    """Only these may take part; any of the zone's, if empty."""
    job: str = ""
    """Of the zone's workspace. Its tasks are then whatever the workspace still lacks."""


@dataclass(frozen=True)
class Aftermath:
    """Of a goal that has ended early."""

    lines: tuple[Message, ...]
    left: Goal | None
    """For "finish the goal"."""
    offered: Goal | None
    """What comes unasked as a new card."""


@dataclass(frozen=True)
class Chore:
    """A task that has passed its checks, with what it takes whoever does it."""

    task: Task
    title: Message
    stops: tuple[Cell, ...]
    handling_s: float


@dataclass(frozen=True)
class Envelope:
    """Inside it the Manager reroutes and reassigns with no new yes."""

    zone: str
    robots: tuple[str, ...]
    chores: tuple[Chore, ...]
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
