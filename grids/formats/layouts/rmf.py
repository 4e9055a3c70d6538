"""Reads Open-RMF's `building.yaml`, which its traffic editor saves, and the nav graphs that are generated from it."""

import cmath
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from grids.formats.layouts.builder import GraphBuilder
from grids.formats.layouts.entries import Entry
from grids.frame import Point
from grids.route_graph import GraphEdge, GraphNode, RouteGraph, StopUse

EARTH_RADIUS_M = 6_378_137
EARTH_ECCENTRICITY_SQUARED = 0.00669438
MOST_FIDUCIALS = 100
_UNUSED_LISTS = {
    "human_lanes": "pedestrian lane",
    "floors": "floor polygon",
    "holes": "floor hole",
    "models": "furniture model",
}
_UNUSED_PARAMETERS = {
    "dock_name": "docking manoeuvre",
    "pickup_dispenser": "dispenser",
    "dropoff_ingestor": "ingestor",
    "spawn_robot_name": "simulated robot",
    "mutex": "mutex group member",
    "orientation": "lane orientation",
    "orientation_constraint": "lane orientation",
    "is_passthrough_point": "pass-through mark",
    "is_holding_point": "holding point mark",
    "is_cleaning_zone": "cleaning zone",
    "door_name": "door crossing",
}


@dataclass(frozen=True)
class _Vertex:
    at: complex
    name: str
    parameters: Entry


def read_rmf(root: Entry, level: str | None) -> RouteGraph:
    graph, listed = GraphBuilder(root.path), root.entry("levels")
    floors = {name: Entry(root.path, f"levels.{name}", values) for name, values in listed.values.items()}
    levels: dict[str, tuple[Entry, list[Entry]]] = {}
    for name, floor in floors.items():
        by_graph: dict[str, list[Entry]] = {}
        for lane in _rows(floor, "lanes", "start", "end"):
            by_graph.setdefault(lane.text("graph_idx", "0"), []).append(lane)
        for index, lanes in sorted(by_graph.items()):
            levels[f"{name}/{index}" if len(by_graph) > 1 else name] = floor, lanes
        if not by_graph:
            graph.skip("level", "with no lanes", name)
    if level is not None and level not in levels and level.rpartition("/")[0] in levels:
        # A level's only graph has no index in its name, but may be asked for with it.
        floor_name, _, index = level.rpartition("/")
        level = floor_name if levels[floor_name][1][0].text("graph_idx", "0") == index else level
    floor, lanes = levels[graph.choose_level({name: len(lanes) for name, (_, lanes) in levels.items()}, level)]
    vertices = _vertices(floor)
    to_metres = _placement(graph, root, floors, floor, vertices)
    _add_lanes(graph, lanes, vertices, to_metres)
    for wall in _rows(floor, "walls", "start", "end"):
        start, end = (to_metres(vertices[index].at) for index in _ends(wall, vertices))
        graph.walls.append((start, end))
    for door in _rows(floor, "doors", "start", "end"):
        graph.skip("door", name=door.text("name", ""))
    for noun in ("door", "lift"):
        for name in root.entry(f"{noun}s").values:
            graph.skip(noun, name=name)
    for key, noun in _UNUSED_LISTS.items():
        graph.skip(noun, count=len(floor.items(key)))
    for name in floor.entry("layers").values:
        graph.skip("image layer", name=name)
    graph.skip("crowd simulation", count=root.entry("crowd_sim").flag("enable"))
    return graph.build()


def _rows(floor: Entry, key: str, *columns: str) -> list[Entry]:
    """Read a list of rows, each of some columns and then parameters. A building gives a parameter as [type, value]."""
    rows = []
    for index, row in enumerate(floor.items(key)):
        place = f"{floor.place}.{key}[{index}]"
        if not isinstance(row, list):
            raise Entry(floor.path, place, {}).error("", f"it must be a list that begins with {', '.join(columns[:2])}")
        cells, given = (row[:-1], row[-1]) if row and isinstance(row[-1], dict) else (row, {})
        values = {name: value[-1] if isinstance(value, list) and value else value for name, value in given.items()}
        rows.append(Entry(floor.path, place, values | dict(zip(columns, cells, strict=False))))
    return rows


def _vertices(floor: Entry) -> list[_Vertex]:
    rows = _rows(floor, "vertices", "x", "y", "z", "name")
    return [_Vertex(complex(row.number("x"), row.number("y")), row.text("name", "").strip(), row) for row in rows]


def _ends(row: Entry, vertices: list[_Vertex]) -> list[int]:
    ends = {key: row.number(key, least=0) for key in ("start", "end")}
    for key, index in ends.items():
        if index >= len(vertices) or index % 1:
            raise row.error(key, f"there is no vertex {index:g}, as the level has {len(vertices):,}, counted from 0")
    return [int(index) for index in ends.values()]


def _add_lanes(
    graph: GraphBuilder, lanes: list[Entry], vertices: list[_Vertex], to_metres: Callable[[complex], Point]
) -> None:
    ends = [_ends(lane, vertices) for lane in lanes]
    used = {index for pair in ends for index in pair}
    names, ids = Counter(vertices[index].name for index in used), {}
    for index, vertex in enumerate(vertices):
        if index not in used:
            graph.skip("named point", "on none of these lanes", vertex.name, count=bool(vertex.name))
            continue
        # RMF knows a vertex by its name where it has one, and else by its index.
        ids[index] = vertex.name if vertex.name and names[vertex.name] == 1 else str(index)
        if ids[index] != vertex.name and ids[index] in names:
            ids[index] = f"#{index}"
        graph.add_node(vertex.parameters, GraphNode(ids[index], to_metres(vertex.at)))
        use = _use(vertex.parameters)
        if vertex.name or use != "place":
            graph.add_stop(vertex.name or f"{use} {index}", [ids[index]], use)
        _skip_parameters(graph, vertex.parameters)
    for lane, pair in zip(lanes, ends, strict=True):
        speed_m_s = lane.number("speed_limit", 0, least=0) or math.inf
        both_ways = lane.flag("bidirectional") or lane.flag("is_bidirectional")
        for start, end in (pair, pair[::-1])[: 1 + both_ways]:
            graph.add_edge(GraphEdge(f"{ids[start]}-{ids[end]}", ids[start], ids[end], speed_m_s))
        _skip_parameters(graph, lane)


def _use(parameters: Entry) -> StopUse:
    return "charger" if parameters.flag("is_charger") else "parking" if parameters.flag("is_parking_spot") else "place"


def _skip_parameters(graph: GraphBuilder, row: Entry) -> None:
    for key, value in row.values.items():
        if (
            (noun := _UNUSED_PARAMETERS.get(key.lower()))
            and isinstance(value, str)
            and value.lower() not in ("", "false")
        ):
            graph.skip(noun, name="" if value.lower() == "true" else value)


def _placement(
    graph: GraphBuilder, root: Entry, floors: dict[str, Entry], floor: Entry, vertices: list[_Vertex]
) -> Callable[[complex], Point]:
    """Return what turns a level's coordinates into metres, in the frame that RMF's own nav graphs have."""
    # A nav graph's vertex has no height, and is in metres already.
    is_nav_graph = not any("z" in vertex.parameters for vertex in vertices)
    system = "cartesian_meters" if is_nav_graph else root.text("coordinate_system", "reference_image").lower()
    if system == "cartesian_meters":
        return lambda at: (at.real, at.imag)
    if system == "wgs84":
        graph.skip("map projection", "replaced by metres east and north of the level's first vertex")
        return _tangent_plane(vertices[0].at)
    if system != "reference_image":
        remedy = "Give a nav graph that was generated from this building."
        raise root.error("coordinate_system", f"“{system[:40]}” is not read", remedy)
    if (reference := floors.get(root.text("reference_level_name", "") or next(iter(floors)))) is None:
        raise root.error("reference_level_name", "there is no such level")
    if floor is not reference and (aligned := _alignment(reference, floor)) and (scale := _scale(reference)):
        factor, shift = (part * scale for part in aligned)
    elif scale := _scale(floor):
        factor, shift = scale, 0
    else:
        raise floor.error("measurements", "the level has no scale", "Add a measurement in the traffic editor.")
    # The rows of an image run downwards, and y upwards.
    return lambda at: ((at * factor + shift).real, -(at * factor + shift).imag)


def _scale(floor: Entry) -> float | None:
    """Return the metres in a pixel, as the mean of the level's measurements."""
    vertices, scales = _vertices(floor), []
    for measurement in _rows(floor, "measurements", "start", "end"):
        start, end = (vertices[index].at for index in _ends(measurement, vertices))
        if abs(end - start) < 1e-6 or not (distance_m := measurement.number("distance", least=0)):
            raise measurement.error("", "the measurement has no length", "Remove it.")
        scales.append(distance_m / abs(end - start))
    return fmean(scales) if scales else None


def _alignment(reference: Entry, floor: Entry) -> tuple[complex, complex] | None:
    """Return the factor and the shift that lay a level's pixels on the reference level's, by their shared fiducials."""
    theirs, ours = (
        {
            row.text("name", ""): complex(row.number("x"), row.number("y"))
            for row in _rows(level, "fiducials", "x", "y", "name")
        }
        for level in (reference, floor)
    )
    pairs = [(theirs[name], ours[name]) for name in theirs if name in ours][:MOST_FIDUCIALS]
    spans = [(b[0] - a[0], b[1] - a[1]) for a, b in combinations(pairs, 2)]
    if not (ratios := [own / other for other, own in spans if min(abs(own), abs(other)) > 1e-6]):
        return None
    factor = cmath.rect(1 / fmean(map(abs, ratios)), -cmath.phase(sum(ratio / abs(ratio) for ratio in ratios)))
    return factor, sum(other - own * factor for other, own in pairs) / len(pairs)


def _tangent_plane(origin: complex) -> Callable[[complex], Point]:
    """Return what turns a longitude and latitude into metres east and north of an origin."""
    latitude = math.radians(origin.imag)
    bulge = 1 - EARTH_ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    east_m = math.radians(EARTH_RADIUS_M) * math.cos(latitude) / math.sqrt(bulge)
    north_m = math.radians(EARTH_RADIUS_M) * (1 - EARTH_ECCENTRICITY_SQUARED) / bulge**1.5
    return lambda at: ((at - origin).real * east_m, (at - origin).imag * north_m)
