"""What the traffic planner is asked, and what it answers."""

from dataclasses import dataclass
from typing import Literal

from grids.grid import Cell

Path = tuple[Cell, ...]
"""One cell a time step, from the start until the robot stands for good."""


@dataclass(frozen=True)
class Journey:
    start: Cell
    goal: Cell | None = None
    """With none the robot is idle: it stays where it is unless it is in the way."""


@dataclass(frozen=True)
class TrafficPlan:
    paths: tuple[Path, ...]
    """In the order of the trips."""
    sum_of_costs: int
    """The arrival times of the robots that have a goal, added up."""
    lower_bound: int
    """The sum of their shortest paths, which no plan can beat."""
    moved_aside: tuple[int, ...] = ()
    """The idle robots that have to move, by their trip's index."""

    @property
    def makespan(self) -> int:
        return max(map(len, self.paths), default=1) - 1


@dataclass(frozen=True)
class NoPlan:
    why: Literal[
        "start_blocked", "goal_blocked", "same_start", "same_goal", "cut_off", "deadlock", "too_large", "out_of_time"
    ]
    robots: tuple[int, ...] = ()
    """The trips at fault, by index."""
    cell: Cell | None = None

    @property
    def impossible(self) -> bool:
        """It is proven that there is no plan."""
        return self.why not in ("too_large", "out_of_time")
