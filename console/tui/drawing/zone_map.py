"""One frame of a zone's map: routes, places, people and robots, over its floor."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from console.protocol.events import FleetUpdate, RobotView, RouteView
from console.protocol.site_edits import ClosedAreaView
from console.protocol.zones import ZoneView
from console.tui.drawing.canvas import HEAVY, SLOW, WALL, Canvas
from console.tui.drawing.lines import CAUTION, PROPOSED, QUIET, STRONG, URGENT
from console.tui.drawing.robot_marks import RobotMarks, arrow
from console.tui.drawing.viewport import Spot
from grids.frame import Position
from grids.grid import Cell

PLACE, CHARGER, PARKING, PERSON, DESTINATION, PREVIEW, FAULT = "◇", "ϟ", "□", "☺", "◎", "●", "✗"
CLOSED, MASKED, NODE = "╱", "╲", "∘"
MOST_ROUTES, CHARACTERS_A_ROUTE = 6, 150
"""All routes are drawn for so many robots, or for up to twice as many if each has this much of the map.

Otherwise only those of the chosen robots and of a small crew are.
"""
CHARACTERS_A_LABEL, CHARACTERS_A_PLACE = 25, 12
"""With less of the map than this for each place in view, only those that matter are named, and are marked.

Each robot in view takes a label's share first.
"""
LONGEST_LABEL = 24
_PLANNED = f"{STRONG} {PROPOSED}"


@dataclass(frozen=True)
class MapContents:
    """What moves or changes on a zone's map."""

    robots: Sequence[RobotView] = ()
    live: bool = True
    chosen: Collection[str] = ()
    """The robots that the person has selected or points at."""
    crew: Collection[str] = ()
    waits: Mapping[str, str] = field(default_factory=dict)
    """Who waits for whom."""
    stock: Mapping[str, int] = field(default_factory=dict)
    people: Sequence[Cell] = ()
    closed: Sequence[ClosedAreaView] = ()
    keep_out: Sequence[Cell] = ()
    """The cells of all closed areas."""
    proposed: Sequence[RouteView] = ()
    preview_step: int = 0
    pointed_place: str | None = None
    at_s: float = 0.0


def contents_of(fleet: FleetUpdate, zone: str, proposed: Sequence[RouteView]) -> MapContents:
    """Pick out what is in one zone."""
    robots = [robot for robot in fleet.robots if robot.zone == zone]
    return MapContents(
        robots,
        crew={name for goal in fleet.goals if goal.zone == zone for name in goal.crew},
        waits={robot.id: robot.waits_for for robot in robots if robot.waits_for},
        stock=fleet.stock.get(zone, {}),
        people=fleet.people.get(zone, ()),
        closed=[area for area in fleet.closed_areas if area.zone == zone],
        keep_out=fleet.keep_out.get(zone, ()),
        proposed=[route for route in proposed if route.zone == zone],
        at_s=fleet.at_s,
    )


def draw_contents(canvas: Canvas, zone: ZoneView, contents: MapContents) -> None:
    """Draw everything that lies on the floor. Marks come first and labels last, each from the most important down."""
    view = canvas.view
    ends = _draw_routes(canvas, contents)
    _draw_stacks(canvas, zone, contents.stock)
    in_view = {name: spot for name, cell in zone.places.items() if view.holds(spot := canvas.spot_of(cell))}
    asked = {contents.pointed_place, *(robot.destination for robot in contents.robots if robot.id in contents.chosen)}
    wanted = {name for name in in_view if zone.places[name] in ends or name in asked}
    robots = RobotMarks(canvas, contents.robots, contents.waits, contents.chosen, live=contents.live)
    room = (canvas.ground.area - CHARACTERS_A_LABEL * robots.in_view) / max(1, len(in_view))
    for cell in ends:
        canvas.mark(canvas.spot_of(cell), DESTINATION, _PLANNED)
    for name, spot in sorted(in_view.items(), key=lambda place: place[0] in zone.chargers):  # A charger goes on top.
        if name in wanted or room >= CHARACTERS_A_LABEL:
            canvas.mark(spot, place_mark(zone, name), _PLANNED if zone.places[name] in ends else STRONG)
        elif room >= CHARACTERS_A_PLACE or name in zone.chargers:
            canvas.write(spot, place_mark(zone, name), QUIET)
    for cell in contents.people:
        canvas.mark(canvas.spot_of(cell), PERSON, CAUTION)
    for route in contents.proposed if contents.preview_step else ():
        cell = route.path[min(contents.preview_step, len(route.path) - 1)]
        canvas.mark(canvas.spot_of(cell), PREVIEW, _PLANNED)
    robots.draw()
    for cell in (cell for route in contents.proposed for cell in route.faults):
        canvas.mark(canvas.spot_of(cell), FAULT, URGENT)
    for name in sorted(wanted):
        _name_place(canvas, zone, name, in_view[name], contents.stock, STRONG)
    robots.explain_waits()
    for area in contents.closed:
        if area.reason and area.cells:
            lines, columns = view.covered(min(area.cells), max(area.cells))
            canvas.caption(lines, columns, _cut(area.reason), CAUTION)
    if room >= CHARACTERS_A_LABEL:
        ranked = sorted(in_view, key=lambda name: (name in zone.parking, name in zone.chargers, name))
        named = {in_view[name] for name in wanted}
        for name in (name for name in ranked if in_view[name] not in named):
            named.add(in_view[name])
            _name_place(canvas, zone, name, in_view[name], contents.stock, "" if zone.lanes else QUIET)


def place_mark(zone: ZoneView, name: str) -> str:
    if name in zone.chargers:
        return CHARGER
    return PARKING if name in zone.parking else name if len(name) == 1 and name.isascii() else PLACE


def arrowhead(step: Position) -> str:
    """Return the small arrow that is nearest to a step in rows and columns."""
    down, right = step
    return "◂▸"[right > 0] if abs(right) >= abs(down) else "▴▾"[down > 0]


def draw_key(canvas: Canvas, zone: ZoneView, contents: MapContents) -> None:
    """Draw a scale bar and the key to this map's marks, in the room that the map leaves below or beside it."""
    columns_m = canvas.view.scale / zone.cell_m
    lengths_m = (step * 10.0**power for power in range(-2, 5) for step in (1, 2, 5))
    length_m = next((length_m for length_m in lengths_m if length_m * columns_m >= 6), 1e5)
    bar = f"├{'─' * (round(length_m * columns_m) - 1)}┤ {length_m:g} m"
    plain_places = any(place_mark(zone, name) == PLACE for name in zone.places)
    entries = (
        (contents.keep_out, CLOSED * 2, "closed"),
        (contents.waits, "‖", "waits"),
        (zone.one_way or any(lane.one_way for lane in zone.lanes), "▸", "one-way"),
        (zone.masked, MASKED * 2, "mask"),
        (zone.slow, f"{SLOW} {SLOW}", "slow"),
        (plain_places, PLACE, "place"),
        (zone.chargers, CHARGER, "charger"),
        (zone.parking, PARKING, "parking"),
        (contents.people, PERSON, "person"),
    )
    key = [bar, *(f"{mark} {meaning}" for applies, mark, meaning in entries if applies)]
    width, height = canvas.view.width, canvas.view.height

    def is_blank(y: int, columns: int) -> bool:
        return all(character == " " for character, _ in canvas.cells[y][:columns])

    if is_blank(-1, width):
        lines = ("   ".join(key[:count]) for count in range(len(key), 0, -1))
        canvas.write((height - 1, 1), next((line for line in lines if len(line) < width), ""), QUIET)
    elif len(key) <= height and all(is_blank(y, len(text) + 4) for y, text in enumerate(key[::-1], height - len(key))):
        for y, text in enumerate(key[::-1], height - len(key)):
            canvas.write((y, 1), text, QUIET)


def _draw_routes(canvas: Canvas, contents: MapContents) -> set[Cell]:
    """Draw the routes, and return the cells at which the proposed ones end."""
    few = len(contents.robots) <= max(MOST_ROUTES, min(2 * MOST_ROUTES, canvas.ground.area // CHARACTERS_A_ROUTE))
    for robot in sorted((r for r in contents.robots if r.path), key=lambda robot: robot.id in contents.chosen):
        if robot.id in contents.chosen:
            canvas.route(_ahead(robot.position, [*map(canvas.ground.anchor, robot.path)]), "")
        elif few or (robot.id in contents.crew and len(contents.crew) <= 2 * MOST_ROUTES):
            canvas.route(_ahead(robot.position, [*map(canvas.ground.anchor, robot.path)]), QUIET)
    for route in contents.proposed:
        canvas.route(map(canvas.ground.anchor, route.path), PROPOSED, HEAVY)
    return {route.path[-1] for route in contents.proposed if route.path}


def _ahead(here: Position | None, path: Sequence[Position]) -> Sequence[Position]:
    """Return the part of its route that a robot has still to drive."""
    if here is None:
        return path

    def detour(leg: int) -> float:
        start, end = path[leg], path[leg + 1]
        return round(math.dist(start, here) + math.dist(here, end) - math.dist(start, end), 3)

    return here, *path[min(range(len(path) - 1), key=detour, default=-1) + 1 :]


def _draw_stacks(canvas: Canvas, zone: ZoneView, stock: Mapping[str, int]) -> None:
    for name, cell in zone.stacks.items():
        count = str(stock.get(name) or "_")
        if name not in zone.places and canvas.view.scale >= len(count) + 1:
            canvas.mark(canvas.spot_of(cell), count, f"on {WALL}")


def _name_place(canvas: Canvas, zone: ZoneView, name: str, spot: Spot, stock: Mapping[str, int], style: str) -> None:
    if place_mark(zone, name) != name:
        after = f" {stock[name]}" if name in stock else ""
        after += f" {arrow(zone.headings_deg[name])}" if name in zone.headings_deg else ""
        shorter = _short_names(tuple(zone.places))[name]
        canvas.label(spot, (_cut(name) + after, *shorter), style, insist=style == STRONG)


@lru_cache(maxsize=8)
def _short_names(names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Shorten `Dock 12` to `D12` and `north stand` to `north`, unless that would stand for two places."""

    def shortened(name: str) -> str:
        if numbered := re.fullmatch(r"(\D).*?(\d{1,6}|(?<= )\w)", name[:1] + name[1:][-LONGEST_LABEL:]):
            return numbered[1] + numbered[2]
        return _cut(name.partition(" ")[0])

    short = {name: shortened(name) for name in names}
    uses = Counter([*short.values(), *names])
    return {name: (own,) * (uses[own] == 1) for name, own in short.items()}


def _cut(text: str) -> str:
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"
