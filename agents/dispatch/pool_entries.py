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
    cell: Cell
    battery: float | None
    range_m: float
    status: str
    at_s: float
    plan: tuple[int, int]
    """The goal, and the traffic plan of it, that `step` counts along."""
    step: int
    free_at: Cell
    free_in_s: float
    """Where and when it will have done all the work that it has."""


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
    seen_by: str | None
    """None for a keep-out that no robot of a goal reported."""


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

    def robot(self, name: str) -> RobotFact | None:
        fact = self._facts().get(("robots", name))
        return fact if isinstance(fact, RobotFact) else None

    def obstacles(self, zone: str) -> frozenset[Cell]:
        return frozenset(f.cell for f in self._facts().values() if isinstance(f, ObstacleFact) and f.zone == zone)

    def tasks(self, goal: int, status: TaskStatus | None = None) -> list[TaskFact]:
        tasks = (fact for fact in self._facts().values() if isinstance(fact, TaskFact) and fact.goal == goal)
        return [task for task in tasks if status in (None, task.status)]

    def goal(self, number: int) -> GoalFact | None:
        fact = self._facts().get(("tasks", f"goal {number}"))
        return fact if isinstance(fact, GoalFact) else None
