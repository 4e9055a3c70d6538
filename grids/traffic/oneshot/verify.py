"""The check that every traffic plan passes. It shares no code with the search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from grids.grid import Cell, Grid
from grids.traffic.oneshot.journeys import Journey, Path


@dataclass(frozen=True)
class PlanFault:
    kind: Literal["no_path", "no_trip", "wrong_start", "wrong_goal", "obstacle", "jump", "shared_cell", "swap"]
    robots: tuple[int, ...]
    step: int = 0


def first_fault(grid: Grid, trips: Sequence[Journey], paths: Sequence[Path]) -> PlanFault | None:
    """A robot stands on the last cell of its path for ever after."""
    if len(paths) != len(trips):
        return PlanFault("no_path", (len(paths),)) if len(paths) < len(trips) else PlanFault("no_trip", (len(trips),))
    return next(_faults_alone(grid, trips, paths), None) or next(_meetings(paths), None)


def _faults_alone(grid: Grid, trips: Sequence[Journey], paths: Sequence[Path]) -> Iterator[PlanFault]:
    unfree = {cell for cell in set[Cell]().union(*paths) if not grid.is_free(cell)}
    for robot, (trip, path) in enumerate(zip(trips, paths, strict=True)):
        if not path:
            yield PlanFault("no_path", (robot,))
            continue
        if path[0] != trip.start:
            yield PlanFault("wrong_start", (robot,))
        if trip.goal not in (None, path[-1]):
            yield PlanFault("wrong_goal", (robot,), len(path) - 1)
        if crossed := unfree.intersection(path):
            yield PlanFault("obstacle", (robot,), min(map(path.index, crossed)))
        for step, ((row, col), (next_row, next_col)) in enumerate(pairwise(path), 1):
            if abs(next_row - row) + abs(next_col - col) > 1:
                yield PlanFault("jump", (robot,), step)


def _meetings(paths: Sequence[Path]) -> Iterator[PlanFault]:
    parked: dict[Cell, int] = {}
    before: dict[Cell, int] = {}
    under_way = dict(enumerate(paths))
    for step in range(max(map(len, paths), default=0)):
        now: dict[Cell, int] = {}
        for robot, path in list(under_way.items()):
            cell = path[step]
            if cell in now or cell in parked:
                yield PlanFault("shared_cell", ((parked | now)[cell], robot), step)
            other = before.get(cell, robot)
            if other != robot and now.get(path[step - 1]) == other:
                yield PlanFault("swap", (other, robot), step)
            now[cell] = robot
            if step == len(path) - 1:
                parked[cell] = robot
                del under_way[robot]
        before = now
