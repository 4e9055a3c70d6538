"""Reads the route graphs of Nav2's route server, which are GeoJSON: a point for a node, and a line for an edge."""

import math

from grids.formats.layouts.builder import GraphBuilder
from grids.formats.layouts.entries import LARGEST_NUMBER, Entry, to_number
from grids.formats.layouts.splines import between_ends
from grids.frame import Point
from grids.route_graph import GraphEdge, GraphNode, RouteGraph, use_by_name


def read_nav2(root: Entry, level: str | None) -> RouteGraph:
    graph = GraphBuilder(root.path)
    if level is not None:
        raise root.error("level", "a Nav2 route graph has only one", "Leave the level out.")
    lines = []
    for feature in root.entries("features"):
        geometry, properties = feature.entry("geometry"), feature.entry("properties")
        shape = geometry.text("type", "empty")
        if "startid" in properties or "endid" in properties:
            lines.append((geometry, properties))
        elif shape.lower() == "point":
            _add_node(graph, geometry, properties)
        elif shape.lower().endswith("linestring"):
            raise properties.error("startid", "it is missing", "Give each edge of a route graph `startid` and `endid`.")
        else:
            graph.skip("shape", "other than a node or an edge", shape)
    for geometry, properties in lines:
        _add_edge(graph, geometry, properties)
    return graph.build()


def _add_node(graph: GraphBuilder, geometry: Entry, properties: Entry) -> None:
    node = GraphNode(properties.text("id"), _point(geometry, geometry.get("coordinates")))
    if (frame := properties.text("frame", "map")).lstrip("/").lower() != "map":
        graph.skip("node frame", "taken to be the map's", frame)
    graph.add_node(properties, node)
    metadata = properties.entry("metadata")
    name, kind = properties.text("name", "") or metadata.text("name", ""), metadata.text("class", "")
    use = use_by_name(f"{kind} {name}")
    if name or use != "place":
        graph.add_stop(name or f"{kind} {node.id}", [node.id], use)
    _skip_rest(graph, properties, ("name", "class") if use != "place" else ("name",))


def _add_edge(graph: GraphBuilder, geometry: Entry, properties: Entry) -> None:
    start, end, metadata = (
        graph.node(properties, "startid"),
        graph.node(properties, "endid"),
        properties.entry("metadata"),
    )
    name, line = properties.text("id"), geometry.items("coordinates")
    if geometry.text("type", "").lower() == "multilinestring":
        line = [point for part in line if isinstance(part, list) for point in part]
    via = between_ends([_point(geometry, point) for point in line], start.point, end.point) if len(line) > 2 else ()
    if via is None:
        graph.skip("curve", "not ending at the edge's nodes", name)
    # To Nav2, a limit of 0 is no limit.
    speed_m_s, percent = metadata.number("abs_speed_limit", 0, least=0), metadata.number("speed_limit", 0, least=0)
    graph.add_edge(GraphEdge(name, start.id, end.id, speed_m_s or math.inf, via or (), min(percent or 100, 100) / 100))
    graph.skip("edge cost", count=bool(properties.get("cost")))
    _skip_rest(graph, properties, ("abs_speed_limit", "speed_limit"))


def _skip_rest(graph: GraphBuilder, properties: Entry, used: tuple[str, ...]) -> None:
    for key in properties.entry("metadata").values:
        if key.lower() not in used:
            graph.skip("metadata value", name=key)
    if isinstance(operations := properties.get("operations"), dict | list):
        for operation in operations:
            graph.skip("operation", name=operation if isinstance(operation, str) else "")


def _point(geometry: Entry, coordinates: object) -> Point:
    numbers = [to_number(value) for value in coordinates[:2]] if isinstance(coordinates, list) else []
    if len(numbers) != 2 or not all(abs(number) <= LARGEST_NUMBER for number in numbers):
        raise geometry.error("coordinates", "a point must be [x, y] in metres")
    return numbers[0], numbers[1]
