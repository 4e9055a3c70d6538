"""The request that a route search takes, and its two answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grids.grid import Cell

Side = Literal["top", "right", "bottom", "left"]
"""A side of the map as it is drawn, whichever way the robot faces."""
SIDES: Mapping[Side, Cell] = {"top": (-1, 0), "right": (0, 1), "bottom": (1, 0), "left": (0, -1)}
"""The step towards each side."""

OutOfTime = Callable[[], bool]


@dataclass(frozen=True)
class SideEntry:
    """A rule that a cell may be entered only from its neighbour on one side."""

    cell: Cell
    side: Side


@dataclass(frozen=True)
class RouteRequest:
    """The start, the stops and the rules of a wanted route."""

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
    """A side to keep to. It is a preference: travel along that side is done as near to it as pays."""
    barred: frozenset[tuple[Cell, Cell]] = frozenset()
    """Steps, each from a cell to its neighbour, that go against a one-way stretch."""


class Route(NamedTuple):
    """A route that was found. It is a named tuple, since making a dataclass would take a tenth of a small search."""

    path: tuple[Cell, ...]
    """Every cell, the start included."""
    optimal: bool = True
    """Whether it is proven that no route that meets the request has fewer steps."""

    @property
    def steps(self) -> int:
        return len(self.path) - 1


@dataclass(frozen=True)
class NoRoute:
    """The reason why no route was found. Every reason but `out_of_time` is a proof that there is none."""

    why: Literal["off_map", "obstacle", "avoided", "cut_off", "entry", "order", "revisit", "out_of_time"]
    cell: Cell | None = None
    """The cell at fault, where there is one."""
