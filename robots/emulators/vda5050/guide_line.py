"""The lines on the floor of an emulated line-guided vehicle, which takes no order that would leave them."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from grids.frame import Point
from grids.route_graph import GraphEdge, RouteGraph

Json = Mapping[str, Any]
SAME_M, ON_NODE_M = 0.001, 0.02


class GuideLine:
    """A vehicle's own copy of the layout, and the edge that it is on while it is between nodes."""

    def __init__(self, graph: RouteGraph) -> None:
        self._graph, self._edges = graph, {(edge.id, edge.start, edge.end): edge for edge in graph.edges}
        self.edge: GraphEdge | None = None

    def objection(self, nodes: Sequence[Json], edges: Sequence[Json], map_id: str) -> str | None:
        """Say what in an order is not as the layout has it."""
        for node in nodes:
            if (own := self._graph.nodes.get(node["nodeId"])) is None:
                return f"the node {node['nodeId']} is not on the layout"
            place = node["nodePosition"]
            if math.dist(own.point, (place["x"], place["y"])) > SAME_M or place["mapId"] != (own.map_id or map_id):
                return f"the node {own.id} is elsewhere"
        for edge in edges:
            if (known := self._known(edge)) is None:
                return f"the edge {edge['edgeId']} does not lead from {edge['startNodeId']} to {edge['endNodeId']}"
            if edge.get("maxSpeed", 0.0) > known.max_speed_m_s:
                return f"the edge {known.id} is limited to {known.max_speed_m_s:g} m/s"
        return None

    def can_begin(self, first: Json, edges: Sequence[Json], at: Point) -> bool:
        """Tell whether a new order starts on the vehicle's node, or with the edge that it has stopped on."""
        away_m = math.dist(self._graph.nodes[first["nodeId"]].point, at)
        goes_on = self.edge is not None and self.edge in map(self._known, edges[:1])
        return away_m <= ON_NODE_M or (goes_on and away_m <= first["nodePosition"].get("allowedDeviationXY", 0.0))

    def enter(self, edge: Json, at: Point) -> list[Point]:
        """Return the points of an edge that lie ahead of the vehicle."""
        before, self.edge = self.edge, self._known(edge)
        assert self.edge is not None
        line = list(self._graph.line(self.edge))
        detours = [math.dist(a, at) + math.dist(at, b) - math.dist(a, b) for a, b in pairwise(line)]
        return line[1 + (detours.index(min(detours)) if before == self.edge else 0) :]

    def _known(self, edge: Json) -> GraphEdge | None:
        return self._edges.get((edge["edgeId"], edge["startNodeId"], edge["endNodeId"]))
