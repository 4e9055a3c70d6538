"""Works out a first zone and its twins from a map or a layout, and writes them as the tables of a site file."""

import json
import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from backends.errors import InputError
from grids.formats.cell_size import ENOUGH_SHARE, CellChoice, choose_cell_size, largest_area, spread
from grids.formats.layout_grid import edges_through_obstacles, with_layout
from grids.formats.layouts.builder import unused_phrase
from grids.formats.load import fitted, load_layout, load_map
from grids.formats.masks import with_keepout
from grids.formats.model import Map
from grids.frame import Point
from grids.grid import Cell
from grids.route_graph import RouteGraph
from robots.loader.places import layout_places
from robots.site.settings import Limits
from robots.site.zone import USUAL_RADIUS_M

USUAL_TWINS = 3
EXAMPLE_PLACES = 4
NODES_A_TWIN, FLOOR_A_TWIN_M2 = 6, 8.0
GAP_M = 0.6
"""Between two twins at their starts."""
OPEN_M = 1.0
CROSSINGS_A_CHARGE = 10
CHARGER = "charger"
_USES = {"place": "stations", "charger": "chargers", "parking": "parking places"}


@dataclass(frozen=True)
class ZoneRequest:
    """The flags of `init --map`."""

    map: Path
    layout: Path | None = None
    level: str | None = None
    keepout_mask: Path | None = None
    speed_mask: Path | None = None
    cell_m: float | None = None
    radius_m: float = USUAL_RADIUS_M
    robots: int | None = None


@dataclass(frozen=True)
class FirstZone:
    """The text for the site file, and what to tell of it."""

    name: str
    zone_tables: str
    robot_tables: str
    summary: str
    notes: tuple[str, ...]
    unused: tuple[str, ...]


@dataclass(frozen=True)
class _Spot:
    point: Point
    node: str | None = None

    @property
    def toml(self) -> str:
        if self.node is not None:
            return f"{{ node = {quoted(self.node)} }}"
        return f"{{ x_m = {round(self.point[0], 3) + 0.0}, y_m = {round(self.point[1], 3) + 0.0} }}"


@dataclass(frozen=True)
class _Floor:
    """Where things can stand, each list with the best first."""

    spare: list[_Spot]
    stations: list[_Spot]
    chargers: list[_Spot]
    parking: list[_Spot]
    names: set[str]


@dataclass(frozen=True)
class _Plan:
    """Where the twins and the example places go."""

    starts: list[_Spot]
    places: dict[str, _Spot]


def quoted(text: str) -> str:
    """Write text as a TOML string, whose escapes are those of JSON."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def first_zone(request: ZoneRequest, site: Path) -> FirstZone:
    """Raises `InputError`."""
    floor, choice, notes = _fitted(request)
    graph, frame = floor.graph, floor.frame
    if graph:
        notes += _unreached(graph, circuit := graph.circuit(), request)
        plan = _on_layout(graph, circuit, request)
    else:
        plan = _on_grid(floor, request)
    if plan.places:
        notes.append(f"These places are only examples, to move or rename: {', '.join(plan.places)}.")
    name = re.sub(r"[\W_]+", "-", request.map.name.partition(".")[0]).strip("-").lower()[:40]
    name = "floor" if name in ("", "map") else name  # ROS saves every map as `map`, unless it is told otherwise.
    width_m, height_m = floor.grid.cols * frame.cell_m, floor.grid.rows * frame.cell_m
    lanes = (
        f", {len(graph.nodes):,} nodes, {len(graph.edges):,} edges and {len(graph.stops):,} stations" if graph else ""
    )
    twins = f"{len(plan.starts)} simulated robot{'s' * (len(plan.starts) > 1)}"
    summary = f"{width_m:.0f} by {height_m:.0f} m in cells of {choice.cell_m:g} m{lanes}, with {twins}"
    unused = (*(graph.unused if graph else ()), *floor.unused)
    range_m = math.ceil(CROSSINGS_A_CHARGE * (width_m + height_m) / 1000) * 1000
    zone = "\n".join(_zone_lines(request, site, name, floor, plan, unused))
    robots = "\n".join(_robot_lines(name, plan.starts, range_m))
    return FirstZone(name, zone, robots, summary, tuple(notes), unused)


def _fitted(request: ZoneRequest) -> tuple[Map, CellChoice, list[str]]:
    """Load the zone's floor as the site's loader will."""
    saved = load_map(request.map, None if request.layout else request.level)
    if request.layout and saved.graph:
        raise InputError(request.map, "", "is a layout already, so --layout cannot go over it", "Give a ROS map.")
    graph, notes = load_layout(request.layout, request.level) if request.layout else None, []
    try:
        choice = CellChoice(request.cell_m) if request.cell_m else choose_cell_size(saved, request.radius_m, graph)
        floor = fitted(saved, choice.cell_m, request.radius_m)
    except ValueError as error:
        raise InputError(request.map, "", str(error), "Check --cell-m and --radius-m.") from None
    if saved.cell_m is None and not request.cell_m:
        notes.append(
            f"The map has no scale, so a cell is taken to be {choice.cell_m:g} m. Change `cell_m` if it is not."
        )
    if choice.reached_share < ENOUGH_SHARE:
        lost = f"About {1 - choice.reached_share:.0%} of the floor is cut off, or reached only by a detour"
        notes.append(
            f"{lost}, behind gaps that barely fit a robot. A smaller `cell_m` may open them, and plans slower."
        )
    if graph:
        try:
            floor = with_layout(floor, graph)
        except ValueError as error:
            raise InputError(request.layout, "", str(error), "Give the map that it was drawn on.") from None
        if crossing := edges_through_obstacles(saved, graph):
            notes.append(
                f"Check that the layout was drawn on this map: {unused_phrase('edge', 'over obstacles', crossing)}."
            )
    return with_keepout(floor, request.keepout_mask) if request.keepout_mask else floor, choice, notes


def _on_grid(floor: Map, request: ZoneRequest) -> _Plan:
    area, frame, named = largest_area(floor.grid), floor.frame, set(floor.checkpoints.values())
    count = request.robots or max(1, min(USUAL_TWINS, int(len(area) * frame.cell_m**2 / FLOOR_A_TWIN_M2)))
    cells = _in_the_open([cell for cell in area if cell not in named] or area, floor, count + EXAMPLE_PLACES + 1)
    spare = [_Spot(frame.to_metres(cell)) for cell in _from_outside_in(cells, count)]
    stations = [_Spot(frame.to_metres(cell)) for cell in sorted(named.intersection(area))]
    return _plan(_Floor(spare, stations, [], [], set(floor.checkpoints)), count, request)


def _in_the_open(cells: list[Cell], floor: Map, needed: int) -> list[Cell]:
    """Keep the cells that have room around them, so that a robot which stands there blocks no aisle."""
    grid, cell_m, kept = floor.grid, floor.frame.cell_m, cells
    clear: Any = np.frombuffer(grid.blocked, np.uint8).reshape(grid.rows, -1) == 0
    rows, cols = np.array(cells).T
    for _ in range(max(1, round(OPEN_M / cell_m))):
        clear = np.lib.stride_tricks.sliding_window_view(np.pad(clear, 1), (3, 3)).all(axis=(2, 3))
        if np.count_nonzero(inside := clear[rows, cols]) * cell_m**2 < needed * FLOOR_A_TWIN_M2 / 2:
            break
        kept = [cells[index] for index in np.flatnonzero(inside)]
    return kept


def _on_layout(graph: RouteGraph, circuit: set[str], request: ZoneRequest) -> _Plan:
    stops = [stop for stop in graph.stops if stop.node in circuit]
    count = request.robots or max(1, min(USUAL_TWINS, len(circuit) // NODES_A_TWIN))
    free = circuit - {stop.node for stop in stops}
    neighbours = Counter(end for pair in {frozenset((edge.start, edge.end)) for edge in graph.edges} for end in pair)
    spare = []
    # A vehicle at the end of a spur is in nobody's way.
    for is_spur in (True, False):
        nodes = (node for node in graph.nodes.values() if node.id in free and (neighbours[node.id] == 1) == is_spur)
        by_centimetre = {(round(node.point[0] * 100), round(node.point[1] * 100)): node for node in nodes}
        picked = (by_centimetre[key] for key in _from_outside_in(list(by_centimetre), count))
        spare += [_Spot(node.point, node.id) for node in picked]
    stations, chargers, parking = (
        [_Spot(graph.nodes[stop.node].point, stop.node) for stop in stops if stop.use == use] for use in _USES
    )
    return _plan(_Floor(spare, stations, chargers, parking, {stop.name for stop in graph.stops}), count, request)


def _from_outside_in(cells: list[Cell], twins: int) -> list[Cell]:
    """Spread enough spots, and put the middle one last, since what stands there is in everybody's way."""
    picked = spread(cells, 2 * twins + EXAMPLE_PLACES + 2) if cells else []
    return picked[1:] + picked[:1]


def _plan(floor: _Floor, count: int, request: ZoneRequest) -> _Plan:
    """Hand out the spare spots: to example places and a charger if the file has none, and then to the twins."""
    taken, spare = {name.casefold() for name in floor.names}, iter(floor.spare)
    labels = [f"Bay {number}" for number in range(1, EXAMPLE_PLACES + 1) if len(set(floor.stations)) < 2]
    # On a small layout, the charger comes before the third and fourth bay.
    labels[2:2] = [CHARGER] * (not floor.chargers)
    places = dict(zip((label for label in labels if label.casefold() not in taken), spare, strict=False))
    starts: list[_Spot] = []
    apart_m = 2 * request.radius_m + GAP_M
    for spot in (*floor.parking, *floor.chargers, *spare, *floor.stations, *reversed(places.values())):
        if len(starts) < count and all(math.dist(spot.point, other.point) >= apart_m for other in starts):
            starts.append(spot)
    if request.robots and len(starts) < count:
        raise InputError(request.map, "--robots", f"there is room for only {len(starts)} to stand apart")
    return _Plan(starts, dict(sorted(places.items())))


def _unreached(graph: RouteGraph, circuit: set[str], request: ZoneRequest) -> Iterator[str]:
    """Tell what lies outside the part of a layout that can be worked. Raises `InputError` if there is no such part."""
    if len(circuit) < 2:
        remedy = "Add the edges that lead back" + ", or choose another --level" * (len(graph.levels) > 1) + "."
        raise InputError(request.layout or request.map, "", "no vehicle can drive a round trip on this layout", remedy)
    nodes, stations = (
        [name for name in graph.nodes if name not in circuit],
        [stop.name for stop in graph.stops if stop.node not in circuit],
    )
    for noun, names in (("node", nodes), ("station", stations)):
        if names:
            yield f"No round trip reaches {unused_phrase(noun, '', names)}."


def _zone_lines(
    request: ZoneRequest, site: Path, name: str, floor: Map, plan: _Plan, unused: tuple[str, ...]
) -> Iterator[str]:
    graph = floor.graph
    yield "# Positions are metres in the map's own frame. The console's map pane adds and moves places by pointing."
    yield f"[zones.{_key(name)}]"
    files = {"map": request.map, "layout": request.layout, "keepout_mask": request.keepout_mask}
    yield from (f"{key} = {_path(path, site)}" for key, path in files.items() if path)
    if request.speed_mask:
        yield f"speed_mask = {_path(request.speed_mask, site)}"
        yield "# These must match the parameters of Nav2's filter info server."
        yield 'speed_mask_type = "percent" # or "absolute"\nspeed_mask_base = 100.0\nspeed_mask_multiplier = -1.0'
    if graph and graph.level and len(graph.levels) > 1:
        yield f"level = {quoted(graph.level)}"
    yield f"cell_m = {floor.frame.cell_m} # smaller cells fit narrower aisles, and larger ones plan faster"
    yield f"robot_radius_m = {request.radius_m} # of the largest robot"
    if CHARGER in plan.places:
        yield f"charger = {quoted(CHARGER)} # or a list of places"
    places, uses = layout_places(graph, floor.frame) if graph else ({}, {})
    for use, title in _USES.items():
        if stops := [place for place in places if uses.get(place, "place") == use]:
            yield from _comment(
                f"From the layout come these {title}: {', '.join(stops[:40])}{', …' * (len(stops) > 40)}."
            )
    if unused:
        yield from _comment(f"Not used: {'; '.join(unused)}.")
    yield f"\n[zones.{_key(name)}.places]"
    if plan.places:
        yield f"# {', '.join(plan.places)}: these began as examples. Move them before a real robot is sent to one."
    yield from (f"{_key(label)} = {spot.toml}" for label, spot in plan.places.items())


def _robot_lines(zone: str, starts: list[_Spot], range_m: int) -> Iterator[str]:
    for number, start in enumerate(starts, 1):
        yield (
            "\n" * (number > 1)
            + f'[robots.runner-{number}]\nkind = "delivery"\nzone = {quoted(zone)}\nstart = {start.toml}'
        )
        yield 'driver = "sim"' + " # a simulated twin; or ros, vda5050, tello or spot, with an `address`" * (
            number == 1
        )
        if range_m > Limits().range_m:
            yield f"limits = {{ range_m = {range_m} }} # on a full battery"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9-]+", name) else quoted(name)


def _path(path: Path, site: Path) -> str:
    """Name a file from the site file's folder if it is in there, so that the two can be moved together."""
    path = path.absolute()
    return quoted(str(path.relative_to(site.parent) if path.is_relative_to(site.parent) else path))


def _comment(text: str) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(printable, 120, initial_indent="# ", subsequent_indent="# ")
