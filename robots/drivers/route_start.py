"""How a robot joins a route. Traffic holds the route's cells for it, and none beside them."""

from collections.abc import Sequence

from grids.frame import Position
from robots.site.zone import Zone

LEAST_ASIDE_M = 0.1


def is_at_start(position: Position, path: Sequence[Sequence[int]]) -> bool:
    """Tell whether a robot stands on a route's first cell, or between that and its neighbours."""
    return all(abs(at - first) < 1 for at, first in zip(position, path[0], strict=True))


def is_aside(position: Position, path: Sequence[Sequence[int]], zone: Zone) -> bool:
    """Tell whether a robot must first go to the centre of the first cell, or it would drive beside its route."""
    second = path[min(1, len(path) - 1)]
    across = (abs(at - first) for at, first, then in zip(position, path[0], second, strict=True) if first == then)
    return max(across, default=0.0) * zone.cell_m > max(LEAST_ASIDE_M, zone.clearance_m / 2)
