"""The straight legs of a route."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise

from grids.frame import Position, heading_between
from grids.grid import Cell

Leg = tuple[Cell, Cell]


def legs(path: Sequence[Sequence[int]]) -> list[Leg]:
    steps = [(start, end) for start, end in pairwise((row, col) for row, col in path) if start != end]
    runs = [list(run) for _, run in groupby(steps, lambda step: heading_between(*step))]
    return [(run[0][0], run[-1][1]) for run in runs]


def cells_outside(position: Position, leg: Leg) -> float:
    """How far the position lies outside the leg's cells."""
    gaps = (max(0.0, min(ends) - 0.5 - at, at - max(ends) - 0.5) for at, *ends in zip(position, *leg, strict=True))
    return math.hypot(*gaps)
