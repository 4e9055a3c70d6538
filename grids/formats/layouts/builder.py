"""Collects what a reader finds into a `RouteGraph`, with the checks and the tally of unused things that all share."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from backends.errors import InputError
from grids.formats.layouts.entries import Entry
from grids.frame import Point
from grids.route_graph import GraphEdge, GraphNode, GraphStop, RouteGraph, StopUse

MAX_NODES = 100_000
MAX_EDGES = 400_000
MAX_SPAN_M = 20_000
_NAMES_SHOWN = 4


class GraphBuilder:
    """One floor of a layout, while it is being read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.nodes: dict[str, GraphNode] = {}
        self.walls: list[tuple[Point, Point]] = []
        self._edges: dict[tuple[str, str], GraphEdge] = {}
        self._stops: list[GraphStop] = []
        self._unused: dict[tuple[str, str], list[str]] = {}
        self._level: str | None = None
        self._levels: tuple[str, ...] = ()

    def choose_level(self, sizes: Mapping[str, int], wanted: str | None) -> str:
        """Pick the level that was asked for, or else the largest, and name the others as unused.

        A level is `FLOOR` or `FLOOR/FLEET`. Asking for the floor alone gives the largest of its fleets.
        """
        names = list(sizes)
        if wanted is not None:
            folded = wanted.casefold()
            names = (
                [name for name in sizes if name == wanted]
                or [name for name in sizes if name.casefold() == folded]
                or [name for name in sizes if name.casefold().startswith(f"{folded}/")]
            )
        if not sizes:
            raise InputError(self.path, "", "the layout has no nodes that lanes join", "Draw the robots' lanes first.")
        if not names:
            raise InputError(self.path, "level", f"there is no level “{wanted}”", f"Choose from: {_listed(sizes, 20)}.")
        self._level, self._levels = max(names, key=sizes.__getitem__), tuple(sizes)
        for name in sizes:
            if name != self._level:
                self.skip("other level", name=name)
        return self._level

    def add_node(self, source: Entry, node: GraphNode) -> None:
        if node.id in self.nodes:
            raise source.error("", f"there are two nodes “{node.id[:40]}”", "Give each an id of its own.")
        if len(self.nodes) >= MAX_NODES:
            raise source.error("", f"the floor has more than the limit of {MAX_NODES:,} nodes")
        self.nodes[node.id] = node

    def node(self, source: Entry, key: str) -> GraphNode:
        """Return the node that a key of an entry names."""
        if (node := self.nodes.get(name := source.text(key))) is None:
            raise source.error(key, f"there is no node “{name[:40]}”")
        return node

    def add_edge(self, edge: GraphEdge) -> None:
        """Add an edge. Of two between the same nodes the first stays, with the lower of their speed limits."""
        if len(self._edges) >= MAX_EDGES:
            raise InputError(self.path, "", f"the floor has more than the limit of {MAX_EDGES:,} edges")
        if edge.start == edge.end:
            self.skip("edge", "from a node to itself", edge.id)
        elif first := self._edges.get((edge.start, edge.end)):
            self.skip("edge", "beside another between the same nodes", edge.id)
            self._edges[edge.start, edge.end] = replace(
                first,
                max_speed_m_s=min(first.max_speed_m_s, edge.max_speed_m_s),
                max_speed_share=min(first.max_speed_share, edge.max_speed_share),
            )
        else:
            self._edges[edge.start, edge.end] = edge

    def add_stop(self, name: str, nodes: Iterable[str], use: StopUse = "place") -> None:
        """Add a station. One that is served from several nodes gives a stop at each."""
        self._stops += (GraphStop(" ".join(name.split()) or node, node, use) for node in dict.fromkeys(nodes))

    def skip(self, noun: str, rest: str = "", name: str = "", count: int = 1) -> None:
        """Count something that is not used. The noun takes an `s` for more than one, and `rest` follows it."""
        if count:
            self._unused.setdefault((noun, rest), []).extend([name] * count)

    def build(self) -> RouteGraph:
        if not self.nodes:
            raise InputError(self.path, "", "the layout has no nodes")
        graph = RouteGraph(
            self.nodes,
            tuple(self._edges.values()),
            tuple(_named_apart(self._stops)),
            tuple(self.walls),
            tuple(unused_phrase(noun, rest, names) for (noun, rest), names in self._unused.items()),
            self._level,
            self._levels,
        )
        if not (span_m := math.dist(*graph.bounds())) <= MAX_SPAN_M:
            cause = f"the layout is {span_m / 1000:,.0f} km across, and the limit is {MAX_SPAN_M // 1000} km"
            raise InputError(self.path, "", cause, "Check the unit of its positions.")
        return graph


def _named_apart(stops: list[GraphStop]) -> Iterable[GraphStop]:
    """Number the second and later stops of one name, since a name must mean one place."""
    taken, seen = {stop.name.casefold() for stop in stops}, Counter[str]()
    for stop in stops:
        key, name = stop.name.casefold(), stop.name
        seen[key] += 1
        while seen[key] > 1 and (name := f"{stop.name} {seen[key]}").casefold() in taken:
            seen[key] += 1
        taken.add(name.casefold())
        yield replace(stop, name=name)


def unused_phrase(noun: str, rest: str, names: list[str]) -> str:
    """Count some unused things, and name the first few, as in `2 lifts (north, south)`."""
    listed = _listed(filter(None, names), _NAMES_SHOWN)
    return " ".join(filter(None, (f"{len(names):,} {noun}{'s' * (len(names) > 1)}", rest, listed and f"({listed})")))


def _listed(names: Iterable[str], most: int) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join([name[:60] for name in distinct[:most]] + ["…"] * (len(distinct) > most))
