"""The map's cursor: what lies under it, the words for that, and its picture."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from console.protocol.events import RobotView
from console.protocol.site_edits import ClosedAreaView
from console.protocol.zones import ZoneView
from console.tui.drawing.canvas import HEAVY, Canvas, columns_of
from console.tui.drawing.lines import CAUTION, PROPOSED, QUIET, STRONG, Span
from console.tui.drawing.robot_marks import arrow
from console.tui.drawing.zone_map import MapContents, arrowhead, draw_contents
from console.tui.panes.map_navigation import MapNavigation
from grids.frame import Position, heading_between, nearest_cell
from grids.grid import Cell

CURSOR = f"bold reverse {PROPOSED}"
NUDGE_M, MOST_NUDGE_CELLS = 0.6, 20
DraftKind = Literal["closed", "one_way", "slow", "move"]


@dataclass(frozen=True)
class Draft:
    """An edit that has its first point, and waits for its second."""

    kind: DraftKind
    start: Cell
    place: str = ""


@dataclass(frozen=True)
class Pointed:
    """A cell, and what is on it or shares its character."""

    cell: Cell
    robot: RobotView | None = None
    place: str | None = None
    stack: str | None = None
    node: str | None = None
    closed: tuple[ClosedAreaView, ...] = ()
    one_way: Cell | None = None
    speed_m_s: float | None = None
    lane_speed_m_s: float | None = None
    obstacle: str = ""
    """Why no robot can stand there."""
    room: Cell | None = None
    """Where a place would go: the cell itself or, if that is too near a wall, the nearest on which a robot fits."""


def look_at(cell: Cell, navigation: MapNavigation, contents: MapContents) -> Pointed:
    """Find what a person would take the cursor to be on."""
    view, floor, zone = navigation.view, navigation.floor, navigation.zone
    spot, reach = view.spot(floor.anchor(cell)), 1 + 2 / view.scale

    def nearest(positions: Mapping[str, Position]) -> str | None:
        near = ((math.dist(at, cell), name, at) for name, at in positions.items() if abs(at[0] - cell[0]) <= reach)
        hits = (hit for hit in sorted(near) if nearest_cell(hit[2]) == cell or view.spot(hit[2]) == spot)
        return next(hits, (0, None))[1]

    robot = nearest({robot.id: robot.position for robot in contents.robots if robot.position})
    node, obstacle = nearest(zone.nodes), floor.obstacle_at(cell)
    nearby = _room_near(cell, zone) if obstacle == floor.NO_ROOM else None
    lanes = (lane for lane in zone.lanes if node and zone.nodes[node] in (lane.points[0], lane.points[-1]))
    return Pointed(
        cell,
        robot=next((each for each in contents.robots if each.id == robot), None),
        place=nearest(zone.places),
        stack=nearest(zone.stacks),
        node=node,
        closed=tuple(area for area in contents.closed if cell in area.cells),
        one_way=floor.one_way_at(cell),
        speed_m_s=floor.speed_limit_at(cell),
        lane_speed_m_s=min((lane.speed_m_s for lane in lanes if lane.speed_m_s), default=None),
        obstacle=obstacle,
        room=cell if zone.nodes or not obstacle else nearby,
    )


def _room_near(cell: Cell, zone: ZoneView) -> Cell | None:
    reach, taken = min(MOST_NUDGE_CELLS, math.ceil(NUDGE_M / zone.cell_m)), set(zone.places.values())
    sizes = zip(cell, (len(zone.rows), len(zone.rows[0])), strict=True)
    rows, cols = (range(max(0, at - reach), min(size, at + reach + 1)) for at, size in sizes)
    free = ((row, col) for row in rows for col in cols if zone.rows[row][col] != "#" and (row, col) not in taken)
    return min(free, key=partial(math.dist, cell), default=None)


def draw_with_cursor(
    canvas: Canvas, zone: ZoneView, contents: MapContents, pointed: Pointed, draft: Draft | None
) -> None:
    """Draw the map's contents with what is under the cursor picked out, and then the cursor and its readout."""
    if draft:
        _draw_draft(canvas, draft, pointed.cell)
    chosen = {*contents.chosen, pointed.robot.id} if pointed.robot else contents.chosen
    draw_contents(canvas, zone, replace(contents, chosen=chosen, pointed_place=pointed.place))
    _draw_readout(canvas, _readout(pointed, zone, contents, draft), pointed.cell)
    if canvas.view.holds(spot := canvas.spot_of(pointed.cell)):
        if not canvas.is_taken(spot):
            canvas.write(spot, "+", CURSOR)
        canvas.restyle(spot, CURSOR)


def _readout(pointed: Pointed, zone: ZoneView, contents: MapContents, draft: Draft | None) -> list[Span]:
    """Word where the cursor is and what it is on, as phrases."""
    (row, col), (x_m, y_m) = pointed.cell, zone.frame.to_metres(pointed.cell)
    phrases = [(f"x {x_m:.2f} y {y_m:.2f} m", ""), (f"cell {row},{col}", QUIET)]
    if draft:
        phrases.append((_measured(draft, pointed.cell, zone.cell_m), PROPOSED))
    return [*phrases, *_things(pointed, zone, contents)]


def _measured(draft: Draft, end: Cell, cell_m: float) -> str:
    if draft.kind in ("closed", "slow"):
        high_m, wide_m = ((abs(a - b) + 1) * cell_m for a, b in zip(draft.start, end, strict=True))
        return f"{wide_m:.1f} × {high_m:.1f} m"
    return f"{draft.place} {math.dist(draft.start, end) * cell_m:.1f} m".lstrip()


def _things(pointed: Pointed, zone: ZoneView, contents: MapContents) -> Iterator[Span]:
    if robot := pointed.robot:
        doing = f"waits for {contents.waits[robot.id]}" if robot.id in contents.waits else robot.state
        yield f"{robot.id} {doing}", STRONG
    if name := pointed.place:
        uses = ["charger"] * (name in zone.chargers) + ["parking"] * (name in zone.parking)
        if (heading_deg := zone.headings_deg.get(name)) is not None:
            uses.append(f"faces {heading_deg % 360:.0f}° {arrow(heading_deg)}")
        yield name + f" ({', '.join(uses)})" * bool(uses), STRONG
    if pointed.stack:
        yield f"{pointed.stack} holds {contents.stock.get(pointed.stack, 0)}", ""
    for area in pointed.closed:
        yield f"closed{': ' * bool(area.reason)}{area.reason}, {_expiry(area.until_s, contents.at_s)}", CAUTION
        if area.by:
            yield f"by {area.by}", QUIET
    if pointed.one_way:
        yield f"one-way {arrow(heading_between((0, 0), pointed.one_way))}", ""
    if pointed.speed_m_s is not None:
        yield f"slow: {pointed.speed_m_s:.2g} m/s", ""
    if pointed.node:
        limit = f", lanes from {pointed.lane_speed_m_s:.2g} m/s" if pointed.lane_speed_m_s else ""
        yield f"node {pointed.node}{limit}", ""
    if pointed.cell in contents.people:
        yield "a person", CAUTION
    if pointed.obstacle and not pointed.stack:
        yield pointed.obstacle, ""


def _expiry(until_s: float | None, now_s: float) -> str:
    if until_s is None:
        return "until reopened"
    hours, minutes = divmod(max(1, math.ceil((until_s - now_s) / 60)), 60)
    return "opens in" + f" {hours} h" * bool(hours) + f" {minutes} min" * bool(minutes)


def _draw_draft(canvas: Canvas, draft: Draft, end: Cell) -> None:
    """Draw what the edit would cover if it ended at the cursor."""
    if draft.kind in ("closed", "slow"):
        lines, columns = canvas.view.covered(draft.start, end)
        for y in lines:
            canvas.write((y, columns.start), "░" * len(columns), PROPOSED)
    elif draft.kind == "move":
        canvas.route((draft.start, end), PROPOSED)
    else:
        canvas.route((draft.start, end), PROPOSED, HEAVY)
        step = end[0] - draft.start[0], end[1] - draft.start[1]
        canvas.mark(canvas.view.spot(end), arrowhead(step), PROPOSED)


def _draw_readout(canvas: Canvas, phrases: Sequence[Span], cell: Cell) -> None:
    """Write the phrases on the last line or two, or on the first if the cursor is there."""
    view, lines = canvas.view, [list[Span]()]
    for text, style in phrases:
        columns = [(character, style) for character in columns_of(text)]
        if lines[-1] and len(lines[-1]) + len(columns) + 3 > view.width and len(lines) < min(2, view.height // 4):
            lines.append([])
        lines[-1] += [(character, QUIET) for character in (" · " if lines[-1] else " ")] + columns
    top = view.height - len(lines) if canvas.spot_of(cell)[0] < view.height - len(lines) else 0
    for y, line in enumerate(lines, top):
        canvas.replace_line(y, line)
