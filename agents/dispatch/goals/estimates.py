"""What a chore would cost a robot, with no traffic in the way."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, Self

from agents.safety.envelope import CheckedTask
from grids.grid import Cell, Grid
from grids.search.search_grid import direct_path
from robots.site.robot import Robot

MAX_KEPT_DISTANCES = 200_000


class Distances:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._steps: dict[tuple[Cell, Cell], float] = {}

    def steps(self, start: Cell, end: Cell) -> float:
        """Infinite where there is no way. The start may be an obstacle, as a robot's own cell is to the others."""
        if start == end:
            return 0.0
        if (start, end) not in self._steps:
            if len(self._steps) > MAX_KEPT_DISTANCES:
                self._steps.clear()
            self._steps[start, end] = len(path) - 1 if (path := direct_path(self.grid, start, end)) else math.inf
        return self._steps[start, end]


class Outlook(NamedTuple):
    """A robot as it will be once its work is done. Not a dataclass, because an assignment makes one for every pair."""

    robot: str
    skills: frozenset[str]
    cell: Cell
    busy_s: float
    range_m: float
    full_range_m: float
    speed_m_s: float
    cell_m: float

    @classmethod
    def of(cls, robot: Robot, cell: Cell, battery: float | None, busy_s: float = 0.0) -> Self:
        limits = robot.limits
        range_m = limits.range_m * ((100.0 if battery is None else battery) - limits.critical_battery) / 100
        skills = frozenset(robot.skills)
        return cls(robot.id, skills, cell, busy_s, range_m, limits.range_m, limits.speed_m_s, robot.zone.cell_m)

    @property
    def possible(self) -> bool:
        return self.range_m >= 0 and self.busy_s < math.inf

    def by_way_of(self, stops: Iterable[Cell], handling_s: float, distances: Distances) -> Self:
        cells = (self.cell, *stops)
        meters = sum(distances.steps(*leg) for leg in pairwise(cells)) * self.cell_m
        busy_s = self.busy_s + meters / self.speed_m_s + handling_s
        return self._replace(cell=cells[-1], busy_s=busy_s, range_m=self.range_m - meters)

    def after(self, chores: Iterable[CheckedTask], distances: Distances) -> Self:
        outlook = self
        for chore in chores:
            handling_s = chore.handling_s if chore.task.skill in self.skills else math.inf
            outlook = outlook.by_way_of(chore.stops, handling_s, distances)
        return outlook
