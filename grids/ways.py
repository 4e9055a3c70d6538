"""The steps that robots may take on a floor, and how fast. This is the grid's; `grids.lane_map` has a layout's."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from grids.frame import Frame, Position, between, nearest_cell
from grids.grid import Cell, Grid
from grids.route import SIDES, RouteRequest
from grids.search.search_grid import SearchGrid, direct_path

AGAINST_COSINE = -0.5
"""A step goes against a one-way stretch if it is within 60° of the opposite direction. Others cross the stretch."""


class Ways:
    """Robots step from point to point. On a grid the points are its cells, and a step leads to one of four."""

    spacing = 1.0
    """The length of a step at most, in cells."""

    def __init__(self, frame: Frame, one_way: Mapping[Cell, Cell], limits_m_s: Mapping[Cell, float]) -> None:
        self.frame, self.one_way, self.limits_m_s = frame, one_way, limits_m_s

    @property
    def is_plain(self) -> bool:
        """Whether every step between free cells is allowed, and takes as long as any other."""
        return not (self.one_way or self.limits_m_s)

    @property
    def has_limits(self) -> bool:
        return bool(self.limits_m_s)

    @cached_property
    def barred(self) -> frozenset[tuple[Cell, Cell]]:
        """The steps between cells that go against a one-way stretch."""
        beside = ((c, (c[0] + down, c[1] + right)) for c in self.one_way for down, right in SIDES.values())
        return frozenset(step for pair in beside for step in (pair, pair[::-1]) if self.is_against(*step))

    def is_against(self, here: Position, there: Position) -> bool:
        """Tell whether a short step goes against a one-way stretch that it touches."""
        down, right = there[0] - here[0], there[1] - here[1]
        directions = filter(None, map(self.one_way.get, cells_touched(here, there))) if self.one_way else ()
        least = AGAINST_COSINE * math.hypot(down, right)
        return any(down * own[0] + right * own[1] < least * math.hypot(*own) for own in directions)

    def leads(self, here: Position, there: Position) -> bool:
        """Tell whether a robot may go from one point to another in one step, obstacles aside."""
        return abs(here[0] - there[0]) + abs(here[1] - there[1]) == 1 and not self.is_against(here, there)

    def limit_m_s(self, here: Position, there: Position) -> float:
        """Return the speed limit of a step, which may be infinite."""
        limits = self.limits_m_s
        return min(limits.get(cell, math.inf) for cell in cells_touched(here, there)) if limits else math.inf

    def lowest_limit_m_s(self, path: Sequence[Position]) -> float:
        return min(self.limit_m_s(*step) for step in pairwise((path[0], *path)))

    def drive_s(self, path: Sequence[Position], speed_m_s: float) -> float:
        """Return the time along a path at this speed or the limit, without the turns."""
        cell_m = self.frame.cell_m
        if self.is_plain:
            return (len(path) - 1) * cell_m / speed_m_s
        return sum(math.dist(*step) * cell_m / min(speed_m_s, self.limit_m_s(*step)) for step in pairwise(path))

    def cells_entered(self, path: Sequence[Position]) -> Iterable[Cell]:
        """List the cells that must be open for a path. A robot may always leave the one that it stands on."""
        return map(nearest_cell, path[1:])

    def open_way(self, grid: Grid, start: Position, goal: Position, heading_deg: float = 0.0) -> tuple[Position, ...]:
        """Find the best path over this grid's free cells, or nothing."""
        first, last = nearest_cell(start), nearest_cell(goal)
        if not (self.one_way and grid.holds(first) and grid.is_free(last)):
            return direct_path(grid, first, last)
        floor = SearchGrid.of(grid, RouteRequest(first, (last,), barred=self.barred))
        return tuple(map(floor.cell, floor.way(floor.number(first), floor.number(last)) or ()))


def cells_touched(here: Position, there: Position) -> tuple[Cell, ...]:
    """List the cells under a step that is no longer than a cell, in order."""
    first, last = nearest_cell(here), nearest_cell(there)
    if first[0] == last[0] or first[1] == last[1]:
        return first, last
    down, right = (((first[k] + last[k]) / 2 - here[k]) / (there[k] - here[k]) for k in (0, 1))
    return first, nearest_cell(between(here, there, (down + right) / 2)), last


def cells_of(path: Iterable[Position]) -> tuple[Cell, ...]:
    """List the cells of a path's points, each once for each visit."""
    cells = [nearest_cell(point) for point in path]
    return (*cells[:1], *(there for here, there in pairwise(cells) if here != there))


def off_step(position: Position, here: Position, there: Position) -> float:
    """Measure the distance from a position to the straight way between two points."""
    down, right = there[0] - here[0], there[1] - here[1]
    share = ((position[0] - here[0]) * down + (position[1] - here[1]) * right) / (down * down + right * right or 1.0)
    return math.dist(position, between(here, there, min(1.0, max(0.0, share))))


def points_towards(start: Position, end: Position, spacing: float) -> list[Position]:
    """List points no further apart than this on a straight way, with its start and without its end."""
    count = max(1, math.ceil(math.dist(start, end) / spacing - 1e-9))
    return [between(start, end, k / count) for k in range(count)]
