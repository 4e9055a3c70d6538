"""A route graph: the nodes, one-way edges and stations of a site's own layout, in the metres of its map."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from grids.frame import Point

StopUse = Literal["place", "charger", "parking"]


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
    """A way from one node to another. A lane that runs both ways is two edges, which may share an id."""

    id: str
    start: str
    end: str
    max_speed_m_s: float = math.inf
    via: tuple[Point, ...] = ()
    """Points along it, between its ends, if it is not straight."""
    max_speed_share: float = 1.0
    """A limit that the file gives as a share of the vehicle's top speed. See `RouteGraph.at_top_speed`."""


@dataclass(frozen=True)
class GraphStop:
    """A named node that becomes a place."""

    name: str
    node: str
    use: StopUse = "place"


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
    level: str | None = None
    """Which of the file's levels this is, in a format that has them."""
    levels: tuple[str, ...] = ()

    def line(self, edge: GraphEdge) -> tuple[Point, ...]:
        """Return the points of an edge, with both of its ends."""
        return self.nodes[edge.start].point, *edge.via, self.nodes[edge.end].point

    def bounds(self) -> tuple[Point, Point]:
        """Return the bottom left and top right corners of the nodes, curves and walls."""
        points = [node.point for node in self.nodes.values()]
        points += (point for line in (*self.walls, *(edge.via for edge in self.edges)) for point in line)
        xs, ys = zip(*points, strict=True)
        return (min(xs), min(ys)), (max(xs), max(ys))

    def circuit(self) -> set[str]:
        """Return the largest set of nodes among which a vehicle can drive from any to any other."""
        return largest_circuit(self.nodes, [(edge.start, edge.end) for edge in self.edges])

    def at_top_speed(self, top_speed_m_s: float) -> "RouteGraph":
        """Turn the limits that are shares of a vehicle's top speed into metres a second."""
        edges = (
            replace(edge, max_speed_m_s=min(edge.max_speed_m_s, edge.max_speed_share * top_speed_m_s))
            if edge.max_speed_share < 1
            else edge
            for edge in self.edges
        )
        return replace(self, edges=tuple(edges))


def use_by_name(words: str) -> StopUse:
    """Tell a charger or a parking place by its name, in a format that has no field for it."""
    if re.search(r"(?<!dis)charg", words, re.IGNORECASE):
        return "charger"
    return "parking" if re.search(r"(?<![a-z])park(ing)?(?![a-z])|parking", words, re.IGNORECASE) else "place"


def largest_circuit(nodes: Iterable[str], edges: Iterable[tuple[str, str]]) -> set[str]:
    """Return the largest strongly connected component."""
    import numpy as np
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    if not (numbers := {node: number for number, node in enumerate(nodes)}):
        return set()
    starts, ends = np.array([(numbers[start], numbers[end]) for start, end in edges], int).reshape(-1, 2).T
    links = csr_array((np.ones(len(starts)), (starts, ends)), shape=(len(numbers), len(numbers)))
    labels = connected_components(links, connection="strong")[1]
    largest = labels[np.bincount(labels)[labels].argmax()]
    return {node for node, label in zip(numbers, labels, strict=True) if label == largest}
