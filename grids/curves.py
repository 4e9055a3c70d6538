"""The curve that a steered vehicle drives, and its verifier, which shares no code with the search."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from grids.frame import shortest_turn_deg
from grids.grid import Cell, Grid

HALF_WIDTH_CELLS = 0.45
LONGEST_GAP_CELLS = 1.01
_SLIP_CELLS = 0.025
_PROBE_CELLS = 0.1


class Waypose(NamedTuple):
    """A pose on a curve, in cells."""

    row: float
    col: float
    heading_deg: float
    backwards: bool = False
    """Whether the pose is reached in reverse."""

    @property
    def point(self) -> tuple[float, float]:
        return self.row, self.col


def curve_fault(
    grid: Grid, curve: Sequence[Waypose], radius_cells: float
) -> Literal["gap", "sideways", "tight", "collision"] | None:
    """Return the first reason why a vehicle with this turning radius cannot drive a curve, or None."""
    for here, there in pairwise(curve):
        gap = math.dist(here.point, there.point)
        turn_deg = shortest_turn_deg(there.heading_deg - here.heading_deg)
        if gap > LONGEST_GAP_CELLS:
            return "gap"
        # On a circle, a chord of this length belongs to this turn.
        if 2 * radius_cells * math.sin(math.radians(abs(turn_deg)) / 2) > gap * 1.01 + 1e-4:
            return "tight"
        course_deg = math.degrees(math.atan2(here.row - there.row, there.col - here.col)) + 180 * there.backwards
        if gap * math.radians(abs(shortest_turn_deg(course_deg - here.heading_deg - turn_deg / 2))) > _SLIP_CELLS:
            return "sideways"
        if not all(map(grid.is_free, _under(here, there, turn_deg))):
            return "collision"
    return None


def _under(here: Waypose, there: Waypose, turn_deg: float) -> set[Cell]:
    """Return the cells that the vehicle's width sweeps between two poses."""
    probes, cells = math.ceil(math.dist(here.point, there.point) / _PROBE_CELLS), set()
    for probe in range(1, probes + 1):
        share = probe / probes
        row, col = here.row + (there.row - here.row) * share, here.col + (there.col - here.col) * share
        heading = math.radians(here.heading_deg + turn_deg * share)
        for side in (-HALF_WIDTH_CELLS, 0.0, HALF_WIDTH_CELLS):
            cells.add((round(row + side * math.cos(heading)), round(col + side * math.sin(heading))))
    return cells
