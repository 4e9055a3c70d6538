"""What a route search is asked, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grids.grid import Cell

Side = Literal["top", "right", "bottom", "left"]
"""Of the map as it is drawn, whichever way the robot faces."""
SIDES: Mapping[Side, Cell] = {"top": (-1, 0), "right": (0, 1), "bottom": (1, 0), "left": (0, -1)}
"""The step towards each side."""

OutOfTime = Callable[[], bool]


@dataclass(frozen=True)
class SideEntry:
    """The cell is only ever entered from its neighbour on that side."""

    cell: Cell
    side: Side


@dataclass(frozen=True)
class RouteRequest:
    start: Cell
    visit: tuple[Cell, ...]
    ordered: bool = False
    no_revisit: bool = False
    avoid: frozenset[Cell] = frozenset()
    pass_early: bool = False
    """In an ordered route, whether a stop may be crossed before its turn."""
    via: tuple[Cell, ...] = ()
    """Waypoints, passed wherever that costs least. In an ordered route they keep their own order."""
    entries: tuple[SideEntry, ...] = ()
    keep_to: Side | None = None
    """A preference, not a rule: travel along this side is done as near to it as pays."""


class Route(NamedTuple):
    """A named tuple rather than a dataclass, whose making would take a tenth of a search on a small map."""

    path: tuple[Cell, ...]
    """Every cell, the start included."""
    optimal: bool = True
    """It is proven that no route that meets the request has fewer steps."""

    @property
    def steps(self) -> int:
        return len(self.path) - 1


@dataclass(frozen=True)
class NoRoute:
    """Every reason but `out_of_time` is a proof that there is none."""

    why: Literal["off_map", "obstacle", "avoided", "cut_off", "entry", "order", "revisit", "out_of_time"]
    cell: Cell | None = None
    """The cell at fault, where there is one."""
