"""A route graph: the nodes, one-way edges and stations of a site's own layout, in the metres of its map."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from grids.frame import Point


@dataclass(frozen=True)
class GraphNode:
    """A point at which a vehicle may stand, under the id that its file gives it."""

    id: str
    point: Point
    heading_deg: float | None = None
    """The way that a vehicle must face there, anticlockwise from x, if the file says."""
    map_id: str | None = None


@dataclass(frozen=True)
class GraphEdge:
    """A way from one node to another. A lane that runs both ways is two edges."""

    id: str
    start: str
    end: str
    max_speed_m_s: float = math.inf
    via: tuple[Point, ...] = ()
    """Points along it, between its ends, if it is not straight."""


@dataclass(frozen=True)
class GraphStop:
    """A named node that becomes a place."""

    name: str
    node: str
    use: Literal["place", "charger", "parking"] = "place"


@dataclass(frozen=True)
class RouteGraph:
    """One floor of a layout file."""

    nodes: Mapping[str, GraphNode]
    edges: tuple[GraphEdge, ...]
    stops: tuple[GraphStop, ...] = ()
    walls: tuple[tuple[Point, Point], ...] = ()
    """For the picture only, where the file draws them."""
    unused: tuple[str, ...] = ()
    """What the file holds and Watchfloor does not use, a phrase each, such as `2 lifts`."""
