"""Reads the plant models of openTCS, from model version 0.0.2 to 7. Lengths there are in millimetres."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from backends.errors import InputError
from grids.formats.layouts.builder import GraphBuilder
from grids.formats.layouts.entries import Entry, to_number
from grids.formats.layouts.splines import bezier
from grids.frame import Point, shortest_turn_deg
from grids.route_graph import GraphEdge, GraphNode, RouteGraph, StopUse, use_by_name

MM = 1000
DRAWN_IN_PLACE_M = 0.1
_UNUSED_ELEMENTS = {"block": "block", "vehicle": "vehicle", "staticroute": "static route", "group": "group"}
_UNUSED_INSIDE = {"peripheraloperation": "peripheral operation", "vehicleenvelope": "vehicle envelope"}


class _Tag(Entry):
    """An element, whose attributes are read as an entry's keys."""

    def __init__(self, path: Path, element: Element, inside: str = "") -> None:
        self.element, self.kind = element, element.tag.rpartition("}")[2].lower()
        super().__init__(path, inside, element.attrib)
        self.place = f"{inside} {self.kind}" if inside else f"{self.kind} “{self.text('name', '')[:40]}”"

    def children(self, kind: str) -> list["_Tag"]:
        found = (child for child in self.element if child.tag.rpartition("}")[2].lower() == kind)
        return [_Tag(self.path, child, "" if self.kind == "model" else self.place) for child in found]

    def properties(self) -> Entry:
        values = {each.text("name", ""): each.get("value") for each in self.children("property")}
        return Entry(self.path, self.place, values)

    def point(self) -> Point:
        x_key, y_key = ("xPosition", "yPosition") if "xPosition" in self else ("positionX", "positionY")
        return self.number(x_key) / MM, self.number(y_key) / MM


def read_opentcs(path: Path, text: str, level: str | None) -> RouteGraph:
    model, graph = _parse(path, text), GraphBuilder(path)
    if level is not None:
        raise InputError(path, "level", "an openTCS plant model has only one", "Leave the level out.")
    drawing, points = _Drawing(model), model.children("point")
    for point in points:
        _add_point(graph, point, drawing)
    for way in model.children("path"):
        _add_path(graph, way, drawing)
    uses = {kind.text("name"): _use(kind) for kind in model.children("locationtype")}
    for location in model.children("location"):
        name, nodes = location.text("name"), [graph.node(link, "point").id for link in location.children("link")]
        if location.flag("locked") or not nodes:
            graph.skip("locked location" if nodes else "location", "" if nodes else "linked to no point", name)
        else:
            graph.add_stop(name, nodes, uses.get(location.text("type", ""), "place"))
    for point in points:
        if point.text("type", "").upper() == "PARK_POSITION":
            graph.add_stop(point.text("name"), [point.text("name")], "parking")
    for kind, noun in _UNUSED_ELEMENTS.items():
        for each in model.children(kind):
            graph.skip(noun, name=each.text("name", ""))
    return graph.build()


def _parse(path: Path, text: str) -> _Tag:
    if "<!ENTITY" in text:
        raise InputError(path, "", "declares XML entities, which a plant model has no use for", "Save it from openTCS.")
    try:
        model = _Tag(path, fromstring(text.lstrip()))
    except ParseError as error:
        line = error.position[0] + text[: len(text) - len(text.lstrip())].count("\n")
        raise InputError(path, f"line {line}", f"is not XML ({str(error).partition(':')[0]})") from None
    if model.kind != "model":
        raise InputError(
            path, "", f"is XML that begins with <{model.kind[:40]}>, and an openTCS plant model has <model>"
        )
    return model


class _Drawing:
    """How the model editor draws the plant, which is the only place where a path's shape is kept."""

    def __init__(self, model: _Tag) -> None:
        layouts = model.children("visuallayout")
        self._scale = (layouts[0].number("scaleX", 50), layouts[0].number("scaleY", 50)) if layouts else (50, 50)
        elements = layouts[0].children("modellayoutelement") if layouts else []
        self._old = {each.text("visualizedObjectName", ""): each.properties() for each in elements}
        """Model version 0.0.2 keeps the drawing apart from the points and paths."""
        self.moved: set[str] = set()
        """The points that are drawn elsewhere than they are."""

    def position(self, point: _Tag) -> Point | None:
        if (old := self._old.get(point.text("name"))) and "POSITION_X" in old:
            return old.number("POSITION_X") / MM, old.number("POSITION_Y") / MM
        return next(
            (each.point() for each in point.children("pointlayout") if "xPosition" in each or "positionX" in each), None
        )

    def curve(self, way: _Tag, start: Point, end: Point) -> tuple[Point, ...]:
        shape, pixels = "", []
        if old := self._old.get(way.text("name")):
            shape = old.text("CONN_TYPE", "")
            pairs = (pair.partition(",") for pair in old.text("CONTROL_POINTS", "").split(";") if pair)
            controls = (Entry(way.path, f"{way.place} CONTROL_POINTS", {"x": x, "y": y}) for x, _, y in pairs)
            pixels = [(control.number("x"), control.number("y")) for control in controls]
        for layout in way.children("pathlayout"):
            shape = layout.text("connectionType", "")
            pixels = [(control.number("x"), control.number("y")) for control in layout.children("controlpoint")]
        line = [start, *((x * self._scale[0] / MM, -y * self._scale[1] / MM) for x, y in pixels), end]
        match shape.upper(), len(pixels):
            case "POLYPATH", _:
                return tuple(line[1:-1])
            case "BEZIER" | "BEZIER_3", 1 | 2:
                return tuple(bezier(line)[1:-1])
            case "BEZIER_3", 5:
                return tuple(bezier(line[:4])[1:] + bezier(line[3:])[1:-1])
        return ()


def _add_point(graph: GraphBuilder, point: _Tag, drawing: _Drawing) -> None:
    name, position, drawn = point.text("name"), point.point(), drawing.position(point)
    if drawn is not None and math.dist(position, drawn) > DRAWN_IN_PLACE_M:
        if position == (0, 0):
            graph.skip("position", "of 0, 0, replaced by where the point is drawn", name)
            position = drawn
        else:
            drawing.moved.add(name)
    angle = to_number(point.get("vehicleOrientationAngle"))
    heading_deg = shortest_turn_deg(angle) if math.isfinite(angle) else None
    graph.add_node(point, GraphNode(name, position, heading_deg, point.properties().text("vda5050:mapId", "") or None))
    if point.text("type", "").upper() == "REPORT_POSITION":
        graph.skip("report point", "taken as one where a vehicle may halt", name)
    _skip_inside(graph, point)


def _add_path(graph: GraphBuilder, way: _Tag, drawing: _Drawing) -> None:
    name, start, end = way.text("name"), graph.node(way, "sourcePoint"), graph.node(way, "destinationPoint")
    forwards, backwards = way.number("maxVelocity", least=0) / MM, abs(way.number("maxReverseVelocity", 0)) / MM
    if way.flag("locked") or not (forwards or backwards):
        graph.skip("path", "locked or with no speed either way", name)
        return
    via = drawing.curve(way, start.point, end.point)
    if via and (start.id in drawing.moved or end.id in drawing.moved):
        graph.skip("curve", "between points that are drawn away from their positions", name)
        via = ()
    if forwards:
        graph.add_edge(GraphEdge(name, start.id, end.id, forwards, via))
    if backwards:
        graph.add_edge(GraphEdge(name, end.id, start.id, backwards, via[::-1]))
    _skip_inside(graph, way)


def _skip_inside(graph: GraphBuilder, element: _Tag) -> None:
    for kind, noun in _UNUSED_INSIDE.items():
        graph.skip(noun, count=len(element.children(kind)))
    for key in element.properties().values:
        if key != "vda5050:mapId":
            graph.skip("property value", "of points and paths", key)


def _use(kind: _Tag) -> StopUse:
    """Tell what a location type is for, by the operations that it allows."""
    uses = {use_by_name(operation.text("name", "")) for operation in kind.children("allowedoperation")}
    return "charger" if "charger" in uses else use_by_name(kind.text("name"))
