"""How a robot joins a route. Traffic holds the route's cells for it, and none beside them."""

import math
from collections.abc import Sequence

from grids.frame import Position
from robots.site.zone import Zone

LEAST_ASIDE_M = 0.1


def is_at_start(position: Position, path: Sequence[Sequence[float]]) -> bool:
    """Tell whether a robot stands on a route's first cell, or between that and its neighbours."""
    return all(abs(at - first) < 1 for at, first in zip(position, path[0], strict=True))


def is_aside(position: Position, path: Sequence[Sequence[float]], zone: Zone) -> bool:
    """Tell whether a robot must first go to the centre of the first cell, or it would drive beside its route."""
    second = path[min(1, len(path) - 1)]
    (down, right), (rows, cols) = ((end[0] - path[0][0], end[1] - path[0][1]) for end in (second, position))
    length = math.hypot(down, right)
    across = abs(rows * right - cols * down) / length if length else max(abs(rows), abs(cols))
    return across * zone.cell_m > max(LEAST_ASIDE_M, zone.clearance_m / 2)
