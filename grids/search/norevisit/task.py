"""What the methods of this package are asked, and what they answer."""

from collections.abc import Mapping
from dataclasses import dataclass

from grids.search.search_grid import SearchGrid, Way


@dataclass(frozen=True)
class NoRevisitTask:
    floor: SearchGrid
    points: tuple[int, ...]
    """The start and then the stops, all different."""
    ends: frozenset[int] | None = None
    """The stops at which a route in any order may end; None for a fixed order."""


@dataclass(frozen=True)
class NoRevisitOutcome:
    way: Way | None
    """The best that is known."""
    settled: bool
    """The way is the cheapest there is, or there is none."""


def walked(following: Mapping[int, int], start: int) -> Way:
    way = [start]
    while way[-1] in following:
        way.append(following[way[-1]])
    return way
