"""One zone's floor as its robots share it: its measures, and who holds which part."""

import math
from collections.abc import Iterable
from itertools import product

from agents.execution.keep_outs import KeepOuts
from agents.traffic.reservations import Position, Reservations
from grids.grid import Cell
from grids.search.search_grid import direct_path
from robots.site.zone import Zone

MOST_PLANNED_CELLS = 2**19
MOST_PLANNED_APART = 8.0
"""In cells. On a larger or a finer grid, robots take turns over whole routes."""


class Floor:
    """Holds a zone's reservations and its robots' positions. Only the station's loop uses it."""

    def __init__(self, zone: Zone, keep_outs: KeepOuts, ground_robots: int) -> None:
        self.zone, self._keep_outs = zone, keep_outs
        self.apart = (2 * zone.robot_radius_m + zone.clearance_m) / zone.cell_m
        """The least distance between two robots' cells, in cells."""
        self.tolerance = min(0.5, max(1e-4, zone.clearance_m / 2 / zone.cell_m))
        """How far from a cell's centre a robot still counts as on it, in cells."""
        self.reservations = Reservations(self.apart)
        fits = zone.grid.blocked.count(0) <= MOST_PLANNED_CELLS and self.apart <= MOST_PLANNED_APART
        self.is_planned = ground_robots > 1 and fits
        """Whether the lifelong planner chooses the routes here."""
        self.positions: dict[str, Position] = {}
        self.unlocated: dict[str, None] = {}
        """The robots that could be anywhere on it."""
        self.round_s = 0.0
        """How long it takes of late from one round of the planner to the next."""
        reach = range(-math.ceil(self.apart), math.ceil(self.apart) + 1)
        self._around = [step for step in product(reach, repeat=2) if math.hypot(*step) < self.apart - 1e-6]

    @property
    def keep_outs(self) -> frozenset[Cell]:
        return self._keep_outs.cells[self.zone.name]

    def blocker(self, robot: str, start: Position, cells: Iterable[Cell]) -> str | None:
        """Name a robot that keeps this one from driving over these cells, or return None if it may."""
        if self.unlocated and robot not in self.unlocated:
            return next(iter(self.unlocated))
        return self.reservations.blocker(robot, start, cells)

    def crowded_by(self, robot: str, towards: Position) -> str | None:
        """Name a robot that is too near this one already, and that a move within its own floor would bring nearer."""
        if (start := self.positions.get(robot)) is None:
            return None
        for cell in self.reservations.held(robot):
            for theirs, other in self.reservations.too_near(robot, cell):
                there = self.positions.get(other, theirs)
                if math.dist(there, towards) < min(self.apart, math.dist(there, start)) - 1e-6:
                    return other
        return None

    def surroundings(self, cells: Iterable[Cell]) -> set[Cell]:
        """List the cells that no robot can be on while others are on these."""
        return {(row + down, col + right) for row, col in cells for down, right in self._around}

    def open_route(self, start: Cell, goal: Cell, taken: Iterable[Cell] = ()) -> tuple[Cell, ...]:
        """Find the shortest route round the keep-outs and these cells, or nothing."""
        closed = self.keep_outs.union(taken) - {start}
        return direct_path(self.zone.grid.with_obstacles(closed), start, goal)
