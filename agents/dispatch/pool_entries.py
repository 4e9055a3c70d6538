"""What the message pool holds, and the handle through which a robot's agent reads it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from grids.grid import Cell

TaskStatus = Literal["waiting", "assigned", "running", "done", "stranded", "dropped"]


@dataclass(frozen=True)
class RobotFact:
    robot: str
    zone: str
    skills: tuple[str, ...]
    cell: Cell | None
    battery: float | None
    lasts_minutes: int
    """How long it can work before it has to charge."""
    status: str
    job: int | None


@dataclass(frozen=True)
class WorkerFact:
    """Of a robot that stays where it is, in a workspace."""

    robot: str
    zone: str
    skills: tuple[str, ...]
    status: str


@dataclass(frozen=True)
class GoalFact:
    goal: int
    title: str
    zone: str
    tasks: tuple[int, ...]
    status: str


@dataclass(frozen=True)
class TaskFact:
    goal: int
    number: int
    title: str
    status: TaskStatus
    robot: str | None


@dataclass(frozen=True)
class WorkcellTaskFact(TaskFact):
    """A task of a work cell, with the robots and spots that are agreed for it."""

    key: str
    way: tuple[str, ...] = ()
    """The robots that are still to have it, in turn."""
    spots: tuple[str, ...] = ()
    """Those that are kept free for its handovers."""


@dataclass(frozen=True)
class ObstacleFact:
    zone: str
    cell: Cell


Fact = RobotFact | WorkerFact | GoalFact | TaskFact | ObstacleFact
Key = tuple[str, str]


def key_of(fact: Fact) -> Key:
    match fact:
        case RobotFact() | WorkerFact():
            return "robots", fact.robot
        case GoalFact():
            return "tasks", f"goal {fact.goal}"
        case TaskFact():
            return "tasks", f"task {fact.goal}.{fact.number + 1}"
        case ObstacleFact():
            return "environment", f"{fact.zone} ({fact.cell[0]},{fact.cell[1]})"


class PoolReader:
    """It has no way to write, and every fact is frozen."""

    def __init__(self, facts: Callable[[], Mapping[Key, Fact]]) -> None:
        self._facts = facts

    def tasks(self, goal: int, status: TaskStatus | None = None) -> list[TaskFact]:
        tasks = (fact for fact in self._facts().values() if isinstance(fact, TaskFact) and fact.goal == goal)
        return [task for task in tasks if status in (None, task.status)]
