"""Reads the VDMA's Layout Interchange Format, versions 1 and 2, whose ids are those that VDA 5050 vehicles know."""

import math
from collections.abc import Iterator

from grids.formats.layouts.builder import GraphBuilder
from grids.formats.layouts.entries import Entry, to_number
from grids.formats.layouts.splines import between_ends, nurbs
from grids.frame import Point, shortest_turn_deg
from grids.route_graph import GraphEdge, GraphNode, RouteGraph, largest_circuit, use_by_name

MAX_LEVELS = 200
_RESTRICTIONS = (
    "loadRestriction",
    "maxHeight",
    "minHeight",
    "maxRotationSpeed",
    "maximumMobileRobotHeight",
    "minimumLoadHandlingDeviceHeight",
    "maximumRotationSpeed",
    "forbiddenActionTypes",
    "allowedDeviationXY",
    "corridor",
    "physicalLineGuidedProperty",
)


def read_lif(root: Entry, level: str | None) -> RouteGraph:
    graph = GraphBuilder(root.path)
    floors: dict[str, _Floor] = {}
    for layout in (each for origin in (root, *root.entries("origins")) for each in origin.entries("layouts")):
        if (name := layout.text("layoutId", str(len(floors) + 1))) in floors:
            raise layout.error("layoutId", f"there are two layouts “{name[:40]}”")
        floors[name] = _Floor(name, layout)
    if sum(len(floor.vehicle_types) or 1 for floor in floors.values()) > MAX_LEVELS:
        raise root.error("layouts", f"there are more than the limit of {MAX_LEVELS} layouts times vehicle types")
    levels = {name: (floor, kind, size) for floor in floors.values() for name, kind, size in floor.levels()}
    floor, vehicle_type, _ = levels[graph.choose_level({name: size for name, (*_, size) in levels.items()}, level)]
    known = {node.text("nodeId") for other in floors.values() for node, _ in other.nodes}
    if vehicle_type is None and len(floor.vehicle_types) > 1:
        for kind in floor.vehicle_types:
            graph.skip("vehicle type", "whose lanes are taken together, since none has a round trip of its own", kind)
    charging = set()
    for node, by_type in floor.nodes:
        if (properties := _for_type(by_type, vehicle_type)) is not None and _add_node(graph, node, properties):
            charging.add(node.text("nodeId"))
    for edge, by_type in floor.edges:
        if (properties := _for_type(by_type, vehicle_type)) is not None:
            _add_edge(graph, edge, properties, known)
    _add_stations(graph, floor.layout, charging, known)
    return graph.build()


class _Floor:
    """One layout of the file, with the properties of each node and edge by vehicle type."""

    def __init__(self, name: str, layout: Entry) -> None:
        self.name, self.layout = name, layout
        self.nodes = [(node, _by_type(node, "Node")) for node in layout.entries("nodes")]
        self.edges = [(edge, _by_type(edge, "Edge")) for edge in layout.entries("edges")]
        self.vehicle_types = list(dict.fromkeys(kind for _, by_type in self.nodes + self.edges for kind in by_type))

    def levels(self) -> Iterator[tuple[str, str | None, int]]:
        """Yield what can be chosen: its name, its vehicle type and how many nodes a round trip can reach."""
        sizes = {kind: self._size(kind) for kind in self.vehicle_types} if len(self.vehicle_types) > 1 else {}
        if any(size > 1 for size in sizes.values()):
            yield from ((f"{self.name}/{kind}", kind, size) for kind, size in sizes.items())
        elif self.nodes:
            yield self.name, None, self._size(None)

    def _size(self, vehicle_type: str | None) -> int:
        nodes = {node.text("nodeId") for node, by_type in self.nodes if _for_type(by_type, vehicle_type) is not None}
        allowed = (edge for edge, by_type in self.edges if _for_type(by_type, vehicle_type) is not None)
        ends = ((edge.text("startNodeId"), edge.text("endNodeId")) for edge in allowed)
        return len(largest_circuit(nodes, [pair for pair in ends if nodes.issuperset(pair)]))


def _by_type(element: Entry, noun: str) -> dict[str, Entry]:
    by_type = {each.text("vehicleTypeId", "any"): each for each in element.entries(f"vehicleType{noun}Properties")}
    for each in element.entries(f"mobileRobotType{noun}Properties"):
        names = [f"{kind.text('manufacturer')}.{kind.text('seriesName')}" for kind in each.entries("mobileRobotTypes")]
        by_type |= dict.fromkeys(names or [each.text("mobileRobotTypeId", "any")], each)
    return by_type


def _for_type(by_type: dict[str, Entry], vehicle_type: str | None) -> list[Entry] | None:
    """Return the properties that apply, or None if the element is only for other vehicle types."""
    if vehicle_type is None or not by_type:
        return list(by_type.values())
    return [by_type[vehicle_type]] if vehicle_type in by_type else None


def _add_node(graph: GraphBuilder, node: Entry, properties: list[Entry]) -> bool:
    """Add a node, and tell whether a vehicle can charge there."""
    name, position = node.text("nodeId"), node.entry("nodePosition")
    angles, heading_deg = {each.number("theta") for each in properties if "theta" in each}, None
    if any(abs(angle) > math.tau + 0.01 for angle in angles):
        graph.skip("node heading", "not in radians", name)
    elif len(angles) > 1:
        graph.skip("node heading", "differing by vehicle type", name)
    elif angles:
        heading_deg = shortest_turn_deg(math.degrees(angles.pop()))
    point = position.number("x"), position.number("y")
    graph.add_node(node, GraphNode(name, point, heading_deg, node.text("mapId", "") or None))
    return "startcharging" in map(str.lower, _skip_rest(graph, properties))


def _add_edge(graph: GraphBuilder, edge: Entry, properties: list[Entry], known: set[str]) -> None:
    name, ends = edge.text("edgeId"), {edge.text("startNodeId"), edge.text("endNodeId")}
    if ends <= known and not all(end in graph.nodes for end in ends):
        graph.skip("edge", "to a node of another level", name)
        return
    start, end = graph.node(edge, "startNodeId"), graph.node(edge, "endNodeId")
    limits = (each.number(key, math.inf, least=0) for each in properties for key in ("maxSpeed", "maximumSpeed"))
    speed_m_s = min(limits, default=math.inf)
    if speed_m_s == 0:
        graph.skip("speed limit", "of 0, taken as none", name)
    via: tuple[Point, ...] | None = ()
    if trajectory := next((each.entry("trajectory") for each in properties if each.get("trajectory")), None):
        via = _via(trajectory, start.point, end.point)
    if via is None:
        graph.skip("curve", "malformed or not ending at the edge's nodes", name)
    graph.add_edge(GraphEdge(name, start.id, end.id, speed_m_s or math.inf, via or ()))
    _skip_rest(graph, properties)
    for each in properties:
        orientations = [each.number("vehicleOrientation", 0), *map(to_number, each.items("mobileRobotOrientations"))]
        graph.skip("vehicle orientation", "other than forwards", count=0 not in orientations[len(orientations) > 1 :])
        turns = (each.text(f"rotationAt{end}NodeAllowed", "both").lower() for end in ("Start", "End"))
        graph.skip("turning restriction", count=sum(turn != "both" for turn in turns))


def _via(trajectory: Entry, start: Point, end: Point) -> tuple[Point, ...] | None:
    controls = trajectory.entries("controlPoints")
    points = [(control.number("x"), control.number("y")) for control in controls]
    weights = [control.number("weight", 1) for control in controls]
    knots = [to_number(knot) for knot in trajectory.items("knotVector")]
    try:
        return between_ends(nurbs(points, weights, knots, int(trajectory.number("degree", 1))), start, end)
    except ValueError:
        return None


def _skip_rest(graph: GraphBuilder, properties: list[Entry]) -> list[str]:
    """Name the restrictions and the actions of a node or an edge as unused, and return the actions' types."""
    kinds = []
    for each in properties:
        for key in _RESTRICTIONS:
            graph.skip("restriction", name=key, count=bool(each.get(key)))
        for key in ("actions", "requiredActions", "feasibleActions"):
            for action in each.entries(key):
                kinds.append(action.text("actionType", ""))
                required = key == "requiredActions" or action.text("requirementType", "").upper() == "REQUIRED"
                graph.skip("required action" if required else "action", name=kinds[-1])
    return kinds


def _add_stations(graph: GraphBuilder, layout: Entry, charging: set[str], known: set[str]) -> None:
    served = set()
    for station in layout.entries("stations"):
        name = station.text("stationName", "").strip() or station.text("stationId")
        listed = [
            Entry(station.path, station.place, {"interactionNodeIds": each})
            for each in station.items("interactionNodeIds")
        ]
        nodes = [each.text("interactionNodeIds") for each in listed]
        if missing := next((node for node in nodes if node not in known), None):
            raise station.error("interactionNodeIds", f"there is no node “{missing[:40]}”")
        if not (nodes := [node for node in nodes if node in graph.nodes]):
            graph.skip("station", "with no node on this level", name)
        for node in dict.fromkeys(nodes):
            graph.add_stop(
                name,
                [node],
                "charger" if node in charging else use_by_name(f"{name} {station.text('stationType', '')}"),
            )
        graph.skip("station height", name=name, count=bool(nodes and to_number(station.get("stationHeight")) > 0))
        served.update(nodes)
    for node in graph.nodes:
        if node in charging and node not in served:
            graph.add_stop(node, [node], "charger")
