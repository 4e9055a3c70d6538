"""The map: obstacles, places, robots, and the proposed route with its preview."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from time import monotonic
from typing import ClassVar

from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.strip import Strip

from console.protocol.events import Event, FleetUpdate, GoalView, RobotView, RouteView, Welcome
from console.protocol.requests import Steer
from console.protocol.zones import ZoneView
from console.tui.drawing.lines import CAUTION, PROPOSED, QUIET, URGENT, Span, safe_text, strip_of
from console.tui.drawing.top_view import draw_top_view
from console.tui.drawing.zone_map import SCALES, Canvas, Point, Viewport, draw_walls, fit_viewport, free_extent
from console.tui.layout import MAP, PaneSpec
from console.tui.panes.pane import Pane
from console.tui.state import StationState
from console.tui.widgets.messages import SendRequest, ShowHint
from console.tui.widgets.rows import key_hints
from grids.grid import Cell
from robots.core.workspace import TopView

BURST_S = 0.008
"""No keyboard repeats this fast, so keys this close together came out of a buffer."""
SETTLE_S = 0.015
"""How long a key waits to see whether it was the first of a burst."""
PREVIEW_FRAME_S = 0.15
PREVIEW_FRAMES = 60
"""A longer route is previewed several cells a frame."""
WHILE_TYPING_EVERY_S = 2.5
_ALL_IN_VIEW = "A workspace is always shown whole. Zoom the pane to see it larger."
_STEERING = {
    "w": {"forward": 1.0},
    "s": {"forward": -1.0},
    "a": {"turn": 1.0},
    "d": {"turn": -1.0},
    "q": {"left": 1.0},
    "e": {"left": -1.0},
    "r": {"up": 1.0},
    "f": {"up": -1.0},
}


@dataclass(frozen=True)
class KeyPress:
    """A steering key, and when it came."""

    key: str
    at_s: float


class KeyBurstFilter:
    """Tells a held key from keys that piled up, since a terminal sends no key releases and no times."""

    def __init__(self) -> None:
        self._waiting: KeyPress | None = None
        self._last_s = float("-inf")

    def add(self, press: KeyPress) -> None:
        self._waiting = press if press.at_s - self._last_s > BURST_S else None
        self._last_s = press.at_s

    def take(self) -> KeyPress | None:
        """Return the key unless it was part of a burst. Call this `SETTLE_S` after each `add`."""
        press, self._waiting = self._waiting, None
        return press


class MapPane(Pane, can_focus=True):
    """The map of one zone. While a robot is in keyboard mode, the pane's keys also steer it."""

    SPEC = PaneSpec(MAP, "Map", "f5", "centre", "map", tall=True)
    KEYS: ClassVar[dict[str, str]] = {"space": "play", "arrows": "pan", "+ - 0": "scale", "[ ]": "zone"}
    STEERING_KEYS: ClassVar[dict[str, str]] = {"w s": "drive", "a d": "turn", "q e": "sideways", "r f": "up, down"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play"),
        Binding("up,k", "pan(-1, 0)"),
        Binding("down,j", "pan(1, 0)"),
        Binding("left,h", "pan(0, -1)"),
        Binding("right,l", "pan(0, 1)"),
        Binding("plus,equals_sign", "scale(-1)"),
        Binding("minus", "scale(1)"),
        Binding("0", "fit"),
        Binding("left_square_bracket", "next_zone(-1)"),
        Binding("right_square_bracket", "next_zone(1)"),
    ]

    def __init__(self) -> None:
        super().__init__(id=self.SPEC.name)
        self.border_title = self.SPEC.title
        self.zone: ZoneView | None = None
        self.selected: str | None = None
        self.playing, self.preview_step = False, 0
        self._zones: dict[str, ZoneView] = {}
        self._extents: dict[str, tuple[Cell, Cell]] = {}
        self._fleet: FleetUpdate | None = None
        self._live = True
        self._routes: Sequence[RouteView] = ()
        self._scale: float | None = None
        self._centre: Point | None = None
        self._floor: tuple[str, Viewport, list[str]] | None = None
        self._cells: list[list[Span]] = []
        self._base_style: Style | None = None
        """The style is kept for one frame, because Textual works it out anew each time that it is asked."""
        self._labels = (safe_text(), safe_text())
        self._presses = KeyBurstFilter()
        self.keys_first: Callable[[], bool] = lambda: False
        """Whether drawing should wait, because someone types and the fleet is large."""
        self._updated_s = 0.0
        self._last_steered: str | None = None

    def on_mount(self) -> None:
        self._timer = self.set_interval(PREVIEW_FRAME_S, self._advance_preview, pause=True)

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Welcome):
                self._set_zones(event.zones)

    def _set_zones(self, zones: Sequence[ZoneView]) -> None:
        self._zones = {zone.name: zone for zone in zones}
        self._extents = {zone.name: free_extent(zone) for zone in zones}
        self.show_zone(zones[0].name)

    def show_zone(self, name: str) -> None:
        if self.zone is None or self.zone.name != name:
            self.zone, self._scale, self._centre = self._zones[name], None, None
        self._draw()

    def show_state(self, state: StationState) -> None:
        fleet, live = state.fleet, not state.lost
        if fleet is None or (live and self.keys_first() and monotonic() - self._updated_s < WHILE_TYPING_EVERY_S):
            return
        self._updated_s = monotonic()
        if fleet is not self._fleet or live != self._live:
            self._fleet, self._live = fleet, live
            self._draw()

    def propose(self, routes: Sequence[RouteView]) -> None:
        """Draw these routes in place of the last proposed ones, and play their preview."""
        self._routes, self.preview_step = [route for route in routes if len(route.path) > 1 or route.faults], 0
        if self._routes:
            self.show_zone(self._routes[0].zone)
        self._play(bool(self._routes))

    def action_play(self) -> None:
        if not self._routes:
            self.post_message(ShowHint("There is no proposed route to preview."))
            return
        self.preview_step %= self._last_step() or 1
        self._play(not self.playing)

    def action_pan(self, down: int, right: int) -> None:
        if self._from_above():
            self.post_message(ShowHint(_ALL_IN_VIEW))
        elif self.zone:
            view = self._view(self.zone)
            row = view.centre[0] + down * view.height / 2 / view.scale
            col = view.centre[1] + right * view.width / 4 / view.scale
            self._centre = (max(0, min(len(self.zone.rows) - 1, row)), max(0, min(len(self.zone.rows[0]) - 1, col)))
            self._draw()

    def action_scale(self, by: int) -> None:
        if self._from_above():
            self.post_message(ShowHint(_ALL_IN_VIEW))
        elif self.zone:
            self._scale = SCALES[max(0, min(len(SCALES) - 1, SCALES.index(self._view(self.zone).scale) + by))]
            selected = next((robot for robot in self._robots() if robot.id == self.selected), None)
            self._centre = self._centre or (selected.position if selected and by < 0 else None)
            self._draw()

    def action_fit(self) -> None:
        self._scale = self._centre = None
        self._draw()

    def action_next_zone(self, by: int) -> None:
        if self.zone:
            names = list(self._zones)
            self.show_zone(names[(names.index(self.zone.name) + by) % len(names)])

    def on_key(self, event: events.Key) -> None:
        if event.key not in _STEERING:
            return
        if self._steered():
            self._presses.add(KeyPress(event.key, event.time))
            self.set_timer(SETTLE_S, self._steer)
        else:
            hint = "To steer, put a robot of this zone in keyboard mode; select it if there are several."
            self.post_message(ShowHint(hint))

    def on_blur(self) -> None:
        """Stop the steered robot. This also runs when the terminal loses the focus, or a screen opens above."""
        self._presses.take()
        if self._last_steered and self._last_steered == self._steered():
            self.post_message(SendRequest(Steer(self._last_steered)))
        self._last_steered = None

    def on_resize(self) -> None:
        self._draw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base_style = None
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        runs = groupby(self._cells[y] if y < len(self._cells) else (), itemgetter(1))
        spans = [("".join([mark for mark, _ in run]), style) for style, run in runs]
        self._base_style = self._base_style or self.rich_style
        return strip_of(spans, self.size.width).apply_style(self._base_style)

    def _robots(self) -> list[RobotView]:
        return (
            [robot for robot in self._fleet.robots if robot.zone == self.zone.name] if self._fleet and self.zone else []
        )

    def _steer(self) -> None:
        if (press := self._presses.take()) and (robot := self._steered()):
            self._last_steered = robot
            self.post_message(SendRequest(Steer(robot, **_STEERING[press.key], pressed_s=press.at_s)))

    def _steered(self) -> str | None:
        manual = [robot.id for robot in self._robots() if robot.mode == "keyboard"]
        return self.selected if self.selected in manual else manual[0] if len(manual) == 1 else None

    def _last_step(self) -> int:
        return max(len(route.path) for route in self._routes) - 1

    def _play(self, playing: bool) -> None:
        self.playing = playing
        self._timer.resume() if playing else self._timer.pause()
        self._draw()

    def _advance_preview(self) -> None:
        if self.playing and not self.keys_first():
            self.preview_step = min(self._last_step(), self.preview_step + 1 + self._last_step() // PREVIEW_FRAMES)
            self._play(self.preview_step < self._last_step())

    def _view(self, zone: ZoneView) -> Viewport:
        view = fit_viewport(self._extents[zone.name], *self.size)
        return replace(view, scale=self._scale or view.scale, centre=self._centre or view.centre)

    def _draw(self) -> None:
        if self.zone is None or not self.size.area:
            return
        if above := self._from_above():
            robots_by_id = {robot.id: robot for robot in self._robots()}
            self._show(draw_top_view(above, robots_by_id, self.size, live=self._live, selected=self.selected))
            self._label(self.zone)
            return
        zone, view = self.zone, self._view(self.zone)
        if self._floor is None or self._floor[:2] != (zone.name, view):
            self._floor = (zone.name, view, draw_walls(zone, view))
        canvas, robots = Canvas(self._floor[2], view), self._robots()
        stock = self._fleet.stock.get(zone.name, {}) if self._fleet else {}
        routes = [route for route in self._routes if route.zone == zone.name]
        goal = self._goal(zone)
        for robot in robots:
            if goal and robot.id in goal.crew:
                canvas.route(robot.path, "" if robot.id == self.selected else QUIET)
            elif robot.id == self.selected or len(robots) <= 2:
                canvas.route(robot.path, QUIET)
        for route in routes:
            canvas.route(route.path, PROPOSED)
        for cell in self._fleet.keep_out.get(zone.name, ()) if self._fleet else ():
            canvas.mark(cell, "▒", CAUTION)
        canvas.stacks(zone, stock)
        canvas.places(zone, stock)
        for cell in self._fleet.people.get(zone.name, ()) if self._fleet else ():
            canvas.mark(cell, "☺", CAUTION)
        for robot in robots:
            canvas.robot(
                robot,
                live=self._live,
                selected=robot.id == self.selected,
                waits=bool(goal and robot.id in goal.waiting),
            )
        for route in routes:
            if self.preview_step:
                canvas.preview(route.path[min(self.preview_step, len(route.path) - 1)])
            for cell in route.faults:
                canvas.mark(cell, "✗", URGENT)
        self._show(canvas.cells)
        self._label(zone)

    def _from_above(self) -> TopView | None:
        return self._fleet.workspaces.get(self.zone.name) if self._fleet and self.zone else None

    def _goal(self, zone: ZoneView) -> GoalView | None:
        return next((goal for goal in self._fleet.goals if goal.zone == zone.name), None) if self._fleet else None

    def _show(self, cells: list[list[Span]]) -> None:
        before, self._cells = self._cells, cells
        if [*map(len, before)] != [*map(len, self._cells)]:
            self.refresh()
            return
        # Only what has changed goes to the terminal, which may be at the end of a thin link.
        changed = []
        for y, (old, new) in enumerate(zip(before, self._cells, strict=True)):
            if old != new:
                columns = [x for x, cell in enumerate(new) if cell != old[x]]
                narrow = all(cell_len(marks) == len(new) for marks in ("".join([m for m, _ in c]) for c in (old, new)))
                left, right = (columns[0], columns[-1] + 1) if narrow else (0, len(new))
                changed.append(Region(left, y, right - left, 1))
        if changed:
            self.refresh(*changed)

    def _label(self, zone: ZoneView) -> None:
        state = "▶" if self.playing else "‖"
        preview = f"  {state} preview {self.preview_step}/{self._last_step()}" if self._routes else ""
        goal = self._goal(zone)
        progress = f" · goal: {goal.done} of {goal.total} tasks" if goal else ""
        progress += f", {len(goal.waiting)} waiting ‖" if goal and goal.waiting else ""
        title = safe_text(f"{self.SPEC.title}: {zone.name}", progress, (preview, PROPOSED))
        if steered := self._steered():
            keys = key_hints(self.STEERING_KEYS) if self.has_focus else f"F5 to steer {steered}"
            subtitle = safe_text((keys, CAUTION))
        else:
            subtitle = safe_text(
                key_hints({"[ ]": "zone"} if self._from_above() else self.KEYS) if self.has_focus else ""
            )
        if (title, subtitle) != self._labels:
            self.border_title, self.border_subtitle = self._labels = title, subtitle
