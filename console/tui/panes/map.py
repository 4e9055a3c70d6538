"""The map pane: a zone with its robots and routes, and the keys and the mouse that look at it and edit it."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from time import monotonic
from typing import ClassVar

from textual import events
from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.message import Message

from console.protocol.events import Event, FleetUpdate, GoalView, RobotView, RouteView, SiteChanged, Welcome
from console.protocol.zones import ZoneView
from console.tui.drawing.glyphs import GlyphSet, glyphs_for
from console.tui.drawing.lines import CAUTION, PROPOSED, safe_text
from console.tui.drawing.top_view import draw_top_view
from console.tui.drawing.viewport import Spot
from console.tui.drawing.zone_map import MapContents, contents_of, draw_contents, draw_key
from console.tui.layout import MAP, PaneSpec
from console.tui.panes import map_keys
from console.tui.panes.map_cursor import Pointed, draw_with_cursor, look_at
from console.tui.panes.map_edits import EDIT_KEYS, MapEditor, Offer
from console.tui.panes.map_navigation import MapNavigation
from console.tui.panes.map_steering import Steering
from console.tui.panes.pane import Pane
from console.tui.state import StationState
from console.tui.widgets.character_grid import CharacterGrid
from console.tui.widgets.messages import ShowHint
from console.tui.widgets.rows import key_hints
from console.tui.widgets.text_input import QuestionScreen
from robots.core.workspace import TopView

PREVIEW_FRAME_S = 0.15
PREVIEW_FRAMES = 60
"""A longer route is previewed several cells a frame."""
WHILE_TYPING_EVERY_S = 2.5
_ALL_IN_VIEW = "A workspace is always shown whole, and is not edited here. Zoom the pane to see it larger."


class MapPane(Pane, CharacterGrid, can_focus=True):
    """The map of one zone. While a robot is in keyboard mode, the pane's keys also steer it."""

    SPEC = PaneSpec(MAP, "Map", "f5", "centre", "map")
    ALLOW_SELECT = False
    KEYS: ClassVar[dict[str, str]] = map_keys.LOOKING
    STEERING_KEYS: ClassVar[dict[str, str]] = {"w s": "drive", "a d": "turn", "q e": "sideways", "r f": "up, down"}
    BINDINGS: ClassVar[list[BindingType]] = [
        *map_keys.ARROWS,
        *(Binding(key + ",backspace" * (key == "delete"), f"edit('{key}')") for key in EDIT_KEYS),
        Binding("enter", "enter"),
        Binding("escape", "back"),
        Binding("slash", "find"),
        Binding("at", "point_at_selected"),
        Binding("g", "follow"),
        Binding("space", "play"),
        Binding("plus,equals_sign", "zoom(1)"),
        Binding("minus", "zoom(-1)"),
        Binding("0", "fit"),
        Binding("left_square_bracket", "next_zone(-1)"),
        Binding("right_square_bracket", "next_zone(1)"),
    ]

    class RobotPicked(Message):
        """The person has chosen a robot on the map."""

        def __init__(self, robot: str) -> None:
            super().__init__()
            self.robot = robot

    def __init__(self) -> None:
        super().__init__(id=self.SPEC.name)
        self.border_title = self.SPEC.title
        self.selected: str | None = None
        self.following: str | None = None
        self.playing, self.preview_step = False, 0
        self.keys_first: Callable[[], bool] = lambda: False
        """Whether drawing should wait, because someone types and the fleet is large."""
        self._glyphs = glyphs_for(os.environ, sys.__stdout__.encoding if sys.__stdout__ else "utf-8")
        self._zones: dict[str, ZoneView] = {}
        self._visited: dict[str, MapNavigation] = {}
        self._here: MapNavigation | None = None
        self._fleet: FleetUpdate | None = None
        self._live, self._readonly = True, False
        self._routes: Sequence[RouteView] = ()
        self._editor, self._steering = MapEditor(self), Steering(self, self._steered)
        self._labels = (safe_text(), safe_text())
        self._updated_s = 0.0
        self._grabbed: Spot | None = None
        self._dragged = False

    @property
    def zone(self) -> ZoneView | None:
        return self._here.zone if self._here else None

    @property
    def glyphs(self) -> GlyphSet:
        return self._glyphs

    def on_mount(self) -> None:
        self._timer = self.set_interval(PREVIEW_FRAME_S, self._advance_preview, pause=True)

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Welcome | SiteChanged):
                self._take_site(event if isinstance(event, Welcome) else event.welcome)

    def show_zone(self, name: str) -> None:
        """Turn to a zone, unless the person is working with the cursor."""
        if not self._is_pointing():
            self._turn_to(name)

    def _turn_to(self, name: str) -> None:
        if name not in self._zones:
            return
        if name not in self._visited:
            self._visited[name] = MapNavigation(self._zones[name])
        if self._here is not self._visited[name]:
            self._here, self._editor.draft, self.following = self._visited[name], None, None
            self._here.fit()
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
            if (here := self._here) and not self._is_pointing() and not all(map(here.sees, self._routes[0].path)):
                here.fit()
        self._play(bool(self._routes))

    def use_glyphs(self, glyphs: GlyphSet) -> None:
        self._glyphs = glyphs
        self._draw()

    def action_play(self) -> None:
        if not self._routes:
            self._hint("There is no proposed route to preview.")
            return
        self.preview_step %= self._last_step() or 1
        self._play(not self.playing)

    def action_arrow(self, down: int, right: int) -> None:
        """Move the cursor. With none, pan the map, or bring up the cursor if all of it is in view."""
        if here := self._on_a_map():
            if here.cursor:
                here.step(down, right)
            elif here.shows_all:
                self._bring_up_cursor(here)
            else:
                here.pan(down * max(1, self.size.height // 4), right * max(1, self.size.width // 4))
            self.following = None
            self._draw()

    def action_zoom(self, steps: int) -> None:
        if here := self._on_a_map():
            robot = self._robot(self.following or self.selected)
            fixed = here.cursor or (robot.position if robot and here.sees(robot.position) else None)
            here.zoom(steps, fixed)
            if fixed:
                here.keep_in_view(fixed)
            self._draw()

    def action_fit(self) -> None:
        if here := self._on_a_map():
            here.fit()
            self.following = None
            self._draw()

    def action_next_zone(self, by: int) -> None:
        if self.zone:
            names = list(self._zones)
            self._turn_to(names[(names.index(self.zone.name) + by) % len(names)])

    def action_follow(self) -> None:
        if (here := self._on_a_map()) is None:
            return
        pointed, robots = self._pointed(here, self._contents()), self._robots()
        robot = (pointed and pointed.robot) or self._robot(robots[0].id if len(robots) == 1 else self.selected)
        if self.following:
            self.following = None
        elif robot is None or robot.position is None:
            self._hint("Point at a robot or select one, to follow it.")
        else:
            self.following, here.cursor, self._editor.draft = robot.id, None, None
            here.zoom(2 * here.shows_all, robot.position)
        self._draw()

    def action_enter(self) -> None:
        """Bring up the cursor, end the edit that is being drawn, or select the robot under the cursor."""
        if (here := self._on_a_map()) is None:
            return
        if (pointed := self._pointed(here, self._contents())) is None:
            self._bring_up_cursor(here)
        elif self._editor.draft:
            self.action_edit("enter")
        elif pointed.robot:
            self.post_message(self.RobotPicked(pointed.robot.id))
        else:
            self._hint("There is no robot under the cursor to select.")
        self._draw()

    def action_point(self) -> None:
        if (here := self._on_a_map()) and not here.cursor:
            self._bring_up_cursor(here)
            self._draw()

    def action_back(self) -> None:
        if self._editor.draft:
            self._editor.draft = None
        elif self._here and self._here.cursor:
            self._here.cursor = None
        else:
            raise SkipAction
        self._draw()

    def action_edit(self, key: str) -> None:
        if (here := self._on_a_map()) is None:
            return
        had_cursor = here.cursor is not None
        if not had_cursor:
            self._bring_up_cursor(here)
        if pointed := self._pointed(here, self._contents()):
            if isinstance(offer := self._offer(key, here, pointed), str) and (had_cursor or self._readonly):
                self._hint(offer)
            elif isinstance(offer, Offer) and (
                had_cursor or (self._lender(pointed) and not pointed.place and key in "ncp")
            ):
                offer.run()
            else:
                self._hint(f"Point with the arrows or the mouse, then press {map_keys.key_name(key)}.")
        self._draw()

    def action_point_at_selected(self) -> None:
        if here := self._on_a_map():
            if (robot := self._robot(self.selected)) and robot.position:
                here.point_at(robot.position)
                self._draw()
            else:
                self._hint("Select a robot of this zone first, in the fleet pane.")

    def action_find(self) -> None:
        def answered(words: str | None) -> None:
            if words and (found := map_keys.find(words, self._zones.values(), self._fleet, self.zone)):
                self._turn_to(found[0])
                if here := self._on_a_map():
                    here.point_at(found[1])
                    self.following = None
                    self._draw()
            elif words:
                self._hint(f"The maps have no place, robot or node called {words}.")

        self.app.push_screen(QuestionScreen("Find a place, a robot or a node", "a part of its name"), answered)

    def on_key(self, event: events.Key) -> None:
        self._steering.press(event)

    def on_blur(self) -> None:
        """Stop the steered robot. This also runs when the terminal loses the focus, or a screen opens above."""
        self._steering.release()

    def on_resize(self) -> None:
        self._draw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and event.get_content_offset(self) is not None and not self._from_above():
            self._grabbed, self._dragged = self._spot_of(event), False
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        """Drag the map. While an edit is being drawn, the cursor follows the pointer."""
        here, spot = self._here, self._spot_of(event)
        if here and self._editor.draft:
            here.point_at(here.view.position(spot), scroll=False)
            self._draw()
        elif here and self._grabbed and self._grabbed != spot:
            here.pan(self._grabbed[0] - spot[0], self._grabbed[1] - spot[1])
            self._grabbed, self._dragged, self.following = spot, True, None
            self._draw()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        """Put the cursor where a click was, or on the robot or the place that it just missed."""
        here, grabbed, self._grabbed = self._here, self._grabbed, None
        self.release_mouse()
        if here and grabbed and (here.shows_all or not self._dragged):
            spot, robots = self._spot_of(event), [robot.position for robot in self._robots() if robot.position]
            places = map(here.floor.anchor, here.zone.places.values())
            near = None if self._editor.draft else here.nearest(spot, [*robots, *places], 1)
            here.point_at(near or here.view.position(spot), scroll=False)
            self.following = None
            if self._editor.draft or near in robots:
                self.action_enter()
            self._draw()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, steps: int) -> None:
        event.stop()
        if here := self._on_a_map():
            here.zoom(steps, here.view.position(self._spot_of(event)))
            self._draw()

    def _spot_of(self, event: events.MouseEvent) -> Spot:
        x, y = event.get_content_offset_capture(self)
        return y, x

    def _hint(self, text: str) -> None:
        self.post_message(ShowHint(text))

    def _take_site(self, welcome: Welcome) -> None:
        self._zones, self._readonly = {zone.name: zone for zone in welcome.zones}, welcome.readonly
        self._visited = {name: visited for name, visited in self._visited.items() if name in self._zones}
        for name, visited in self._visited.items():
            visited.change_zone(self._zones[name])
        self._turn_to(self.zone.name if self.zone and self.zone.name in self._zones else welcome.zones[0].name)

    def _on_a_map(self) -> MapNavigation | None:
        """Return the zone's navigation. A workspace has none, and the person is told so."""
        if self._from_above():
            self._hint(_ALL_IN_VIEW)
            return None
        return self._here

    def _bring_up_cursor(self, here: MapNavigation) -> None:
        robot = self._robot(self.selected)
        here.point_at(robot.position if robot and robot.position else here.view.position(here.view.middle))
        self.following = None

    def _is_pointing(self) -> bool:
        """Tell whether the cursor is in use. It stays so under a question that an edit asks."""
        return bool(self._here and self._here.cursor) and self.screen.focused is self

    def _pointed(self, here: MapNavigation, contents: MapContents) -> Pointed | None:
        return look_at(here.cursor, here, contents) if here.cursor else None

    def _lender(self, pointed: Pointed) -> str | None:
        """Return the selected robot if the cursor is on it. A place there takes its exact spot and its heading."""
        return self.selected if pointed.robot and pointed.robot.id == self.selected else None

    def _offer(self, key: str, here: MapNavigation, pointed: Pointed) -> Offer | str:
        if self._readonly:
            return "This console is read-only."
        return self._editor.offer(key, here.zone, pointed, self._lender(pointed))

    def _robots(self) -> list[RobotView]:
        zone = self.zone.name if self.zone else None
        return [robot for robot in self._fleet.robots if robot.zone == zone] if self._fleet else []

    def _robot(self, name: str | None) -> RobotView | None:
        return next((robot for robot in self._robots() if robot.id == name), None) if name else None

    def _steered(self) -> str | None:
        manual = [robot.id for robot in self._robots() if robot.mode == "keyboard"]
        return self.selected if self.selected in manual else manual[0] if len(manual) == 1 else None

    def _from_above(self) -> TopView | None:
        return self._fleet.workspaces.get(self.zone.name) if self._fleet and self.zone else None

    def _goal(self) -> GoalView | None:
        goals = self._fleet.goals if self._fleet else ()
        return next((goal for goal in goals if self.zone and goal.zone == self.zone.name), None)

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

    def _contents(self) -> MapContents:
        if self._fleet is None or self.zone is None:
            return MapContents()
        shown = contents_of(self._fleet, self.zone.name, self._routes)
        chosen = {name for name in (self.selected, self.following) if name}
        return replace(shown, live=self._live, chosen=chosen, preview_step=self.preview_step)

    def _draw(self) -> None:
        if (here := self._here) is None or not self.size.area:
            return
        here.size, pointed = self.size, None
        if above := self._from_above():
            robots = {robot.id: robot for robot in self._robots()}
            cells = draw_top_view(above, robots, self.size, live=self._live, selected=self.selected)
        else:
            if (followed := self._robot(self.following)) and followed.position:
                here.keep_in_view(followed.position)
            contents = self._contents()
            canvas = here.canvas(self._glyphs, contents.keep_out)
            if self._is_pointing() and (pointed := self._pointed(here, contents)):
                draw_with_cursor(canvas, here.zone, contents, pointed, self._editor.draft)
            else:
                draw_contents(canvas, here.zone, contents)
                draw_key(canvas, here.zone, contents)
            cells = canvas.cells
        self.show_cells(cells, self._glyphs.stand_ins)
        self._label(here, pointed)

    def _label(self, here: MapNavigation, pointed: Pointed | None) -> None:
        state = "▶" if self.playing else "‖"
        preview = f"  {state} preview {self.preview_step}/{self._last_step()}" if self._routes else ""
        goal = self._goal()
        progress = f" · goal: {goal.done} of {goal.total} tasks" if goal else ""
        progress += f", {len(goal.waiting)} waiting ‖" if goal and goal.waiting else ""
        following = f" · following {self.following}" if self.following else ""
        title = safe_text(f"{self.SPEC.title}: {here.zone.name}", following, progress, (preview, PROPOSED))
        if (steered := self._steered()) and not pointed:
            keys = key_hints(self.STEERING_KEYS) if self.has_focus else f"F5 to steer {steered}"
            subtitle = safe_text((keys, CAUTION))
        else:
            subtitle = safe_text(map_keys.fitting(self._keys(here, pointed), self.size.width - 4) * self.has_focus)
        if (title, subtitle) != self._labels:
            self.border_title, self.border_subtitle = self._labels = title, subtitle

    def _keys(self, here: MapNavigation, pointed: Pointed | None) -> dict[str, str]:
        """Return the keys that apply now, the most useful first."""
        if self._from_above():
            return {"[ ]": "zone"}
        if pointed is None:
            return map_keys.while_looking(
                previews=bool(self._routes), zoomed=not here.shows_all, zones=len(self._zones)
            )
        offers = {key: self._offer(key, here, pointed) for key in (["enter"] if self._editor.draft else EDIT_KEYS)}
        labels = {key: offer.label for key, offer in offers.items() if isinstance(offer, Offer)}
        return map_keys.while_pointing(labels, pointed, drafting=self._editor.draft is not None)
