"""The task that the methods of this package take, and the outcome that they return."""

from collections.abc import Mapping
from dataclasses import dataclass

from grids.search.search_grid import SearchGrid, Way


@dataclass(frozen=True)
class NoRevisitTask:
    """The points that a route must visit without entering any cell twice."""

    floor: SearchGrid
    points: tuple[int, ...]
    """The start and then the stops, all different."""
    ends: frozenset[int] | None = None
    """The stops at which a route in any order may end; None for a fixed order."""


@dataclass(frozen=True)
class NoRevisitOutcome:
    """What a search has found."""

    way: Way | None
    """The best route that is known."""
    settled: bool
    """Whether it is proven that this route is the cheapest, or that there is none."""


def walked(following: Mapping[int, int], start: int) -> Way:
    """Follow a map from each cell to the next into a list of cells."""
    way = [start]
    while way[-1] in following:
        way.append(following[way[-1]])
    return way
