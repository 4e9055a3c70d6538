"""Checks a route that the operator gives leg by leg. It is followed as given, or refused with a repair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from grids.frame import Position, heading_between, shortest_turn_deg
from grids.grid import Cell, Grid
from grids.route import SIDES, OutOfTime, Route, RouteRequest, Side
from grids.search.planner import plan_route
from grids.verify import Violation, covered, verify_moves, verify_path

P = TypeVar("P", bound=Position)
MAX_NUDGE_CELLS = 8
"""How far a repair may move the end of a leg that cannot be stood on."""


@dataclass(frozen=True)
class Steps:
    """A leg of so many cells towards a side of the map."""

    towards: Side
    cells: int


Leg = Steps | Cell
"""One leg of the operator's route: `Steps`, or a straight line to a cell."""


@dataclass(frozen=True)
class RejectedRoute:
    """An operator's route that breaks a rule, with a repair if there is one."""

    attempted: tuple[Cell, ...]
    """The cells of the map that the legs cover, the start included."""
    violations: tuple[Violation, ...]
    """The rules that are broken. The `move` of each is the number of its leg."""
    repair: Route | None
    """A verified route that keeps to the legs where it can."""


def follow(
    grid: Grid, request: RouteRequest, legs: Sequence[Leg], out_of_time: OutOfTime = lambda: False
) -> Route | RejectedRoute:
    """Turn legs into a route, checked against the request's rules and its stops, which may be none."""
    targets = _targets(request.start, legs)
    path = [request.start]
    for here, there in zip((request.start, *targets), targets, strict=False):
        path += covered(grid, here, there)
    if violations := verify_moves(grid, request, targets):
        return RejectedRoute(tuple(path), violations, _repaired(grid, request, targets, out_of_time))
    return Route(tuple(path), optimal=False)


def corners(path: Sequence[P]) -> list[P]:
    """Return the ends of a path's straight legs."""
    bends = zip(path, path[1:], path[2:], strict=False)
    turns = [b for a, b, c in bends if abs(shortest_turn_deg(heading_between(a, b) - heading_between(b, c))) > 0.01]
    return [*turns, path[-1]]


def _targets(start: Cell, legs: Sequence[Leg]) -> list[Cell]:
    targets = [start]
    for leg in legs:
        if isinstance(leg, Steps):
            (row, col), (down, across) = targets[-1], SIDES[leg.towards]
            leg = (row + down * leg.cells, col + across * leg.cells)
        targets.append(leg)
    return targets[1:]


def _repaired(grid: Grid, request: RouteRequest, targets: Sequence[Cell], out_of_time: OutOfTime) -> Route | None:
    """Repair a route with detours for the faulty legs alone or, failing that, plan afresh to where they led."""
    usable = grid.with_obstacles(request.avoid)
    ends = tuple(filter(None, (_nearest_free(usable, target) for target in targets)))
    path = [request.start]
    for end in ends:
        path += _leg(grid, request, path, end, out_of_time)
    missed = tuple(stop for stop in request.visit if stop not in path)
    rest = plan_route(grid, replace(request, start=path[-1], visit=missed, via=()), out_of_time)
    mended = Route((*path, *rest.path[1:]), optimal=False) if isinstance(rest, Route) else None
    if mended and mended.steps and not verify_path(grid, request, mended.path):
        return mended
    afresh = plan_route(grid, replace(request, visit=request.visit or ends[-1:]), out_of_time)
    sound = isinstance(afresh, Route) and afresh.steps and not verify_path(grid, request, afresh.path)
    return afresh if sound and isinstance(afresh, Route) else None


def _leg(grid: Grid, request: RouteRequest, path: Sequence[Cell], end: Cell, out_of_time: OutOfTime) -> Sequence[Cell]:
    avoid = request.avoid.union(path if request.no_revisit else ())
    alone = RouteRequest(path[-1], (end,), avoid=avoid, entries=request.entries, barred=request.barred)
    if not verify_moves(grid, alone, [end]):
        return covered(grid, path[-1], end)
    detour = plan_route(grid, alone, out_of_time)
    return detour.path[1:] if isinstance(detour, Route) else ()


def _nearest_free(grid: Grid, cell: Cell) -> Cell | None:
    row, col = min(max(cell[0], 0), grid.rows - 1), min(max(cell[1], 0), grid.cols - 1)
    offsets = range(-MAX_NUDGE_CELLS, MAX_NUDGE_CELLS + 1)
    near = filter(grid.is_free, ((row + down, col + across) for down in offsets for across in offsets))
    return min(near, key=lambda other: abs(other[0] - row) + abs(other[1] - col), default=None)
