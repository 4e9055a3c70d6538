"""One robot's page: its state, battery, jobs, tree, ranges, camera and log."""

import math
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from console.protocol.events import CameraWatched, Event, FleetUpdate, Pictured, RobotView, TreeUpdate, Welcome
from console.protocol.requests import Resume, Stop, WatchTree
from console.protocol.robot_page import BatteryHistory, Logged, RobotDetail, Scanned, WatchRobot
from console.tui.drawing.charts import battery_lines, reach_m, scan_lines
from console.tui.drawing.job_lines import job_lines
from console.tui.drawing.lines import CAUTION, QUIET, STRONG, Line, Span, elapsed, line
from console.tui.drawing.pictures import OLD_S, palette_of, picture_lines
from console.tui.layout import is_roomy, share_lines
from console.tui.panes.fleet import STATE_STYLES
from console.tui.panes.robot_sections import LogSection, Section, TreeSection
from console.tui.screens.full_screen import FullScreen
from console.tui.state import StationState
from console.tui.widgets import bars
from robots.core.state import AUTONOMOUS

_Kept = RobotDetail | BatteryHistory | Scanned | CameraWatched


class RobotScreen(FullScreen):
    """The page. It has the station send the robot's data for as long as it is open."""

    AUTO_FOCUS = "#log"
    KEYS: ClassVar[dict[str, str]] = {
        "Esc": "back",
        "/": "filter",
        "s": "stop",
        "r": "resume",
        "[ ]": "robot",
        "Tab": "section",
        "z": "zoom",
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back"),
        Binding("f7", "dismiss"),
        Binding("s", "stop"),
        Binding("r", "resume"),
        Binding("left_square_bracket", "turn(-1)"),
        Binding("right_square_bracket", "turn(1)"),
        Binding("z,f9", "zoom"),
    ]

    def __init__(
        self, state: StationState, robot: str, hint: bars.Hint, card_waits: Callable[[], bool], *, at_tree: bool
    ) -> None:
        super().__init__(state, hint, card_waits)
        self.robot, self._at_tree = robot, at_tree
        self._facts, self._battery = Section("state", "State"), Section("battery", "Battery")
        self._jobs, self._tree = Section("own-jobs", "Jobs"), TreeSection()
        self._ranges, self._camera, self._log_lines = (
            Section("ranges", "Ranges"),
            Section("camera", "Camera"),
            LogSection(),
        )
        self._left = Vertical(self._facts, self._battery, self._jobs, self._tree, id="robot-facts")
        self._views = Horizontal(self._ranges, self._camera, id="robot-views")
        self._right = Vertical(self._views, self._log_lines, id="robot-senses")
        self._kept: dict[type, _Kept] = {}
        self._zoomed: Widget | None = None

    def compose(self) -> ComposeResult:
        yield self._heading
        yield Horizontal(self._left, self._right)
        yield self._status

    def on_mount(self) -> None:
        self._state.events.subscribe(self, self._take)
        self.set_interval(1.0, self._draw)
        self._watch(self.robot)
        if self._at_tree:
            self.set_focus(self._tree)
            self._zoomed = None if is_roomy(*self.app.size) else self._tree
        self._arrange()

    def on_unmount(self) -> None:
        # A page that has taken this one's place has asked for its own robot.
        if not any(isinstance(screen, RobotScreen) and screen is not self for screen in self.app.screen_stack):
            self._watch(None)

    def on_resize(self) -> None:
        self._arrange()

    def on_rows_length_changed(self) -> None:
        self._arrange()

    def action_back(self) -> None:
        self.action_zoom() if self._zoomed else self.dismiss()

    def action_zoom(self) -> None:
        self._zoomed = None if self._zoomed else self.focused
        self._arrange()

    def action_stop(self) -> None:
        self._send(Stop(self.robot))

    def action_resume(self) -> None:
        """Ask to resume, and close, since the answer is a card."""
        self._send(Resume(self.robot))
        self.dismiss()

    def action_turn(self, by: int) -> None:
        robots = [view.id for view in self._state.fleet.robots] if self._state.fleet else []
        if robots:
            self.robot = robots[(robots.index(self.robot) + by) % len(robots) if self.robot in robots else 0]
            self._watch(self.robot)
            self._draw()

    def _watch(self, robot: str | None) -> None:
        self._send(WatchRobot(robot))
        self._send(WatchTree(robot))
        if robot:
            self._kept = {}
            self._log_lines.clear()
            self._tree.draw(())

    def _take(self, event: Event) -> None:
        match event:
            case Welcome():  # The station has come back, and does not know what was watched.
                self._watch(self.robot)
            case FleetUpdate():
                self._draw_state()
            case TreeUpdate(self.robot, nodes):
                self._tree.draw(nodes)
            case Logged(self.robot):
                self._log_lines.add(event, self._state.fleet.clock_correction_s if self._state.fleet else 0.0)
            case RobotDetail(self.robot) | BatteryHistory(self.robot) | Scanned(self.robot) | CameraWatched(self.robot):
                self._kept[type(event)] = event
                self._draw()

    def _arrange(self) -> None:
        zoomed, height = self._zoomed, self.app.size.height - 2
        for part in (self._left, self._right, self._views, *self.query(Section)):
            part.display = zoomed is None or part in zoomed.ancestors_with_self
        self._left.styles.max_width = "100%" if zoomed else 80
        wanted = {"state": self._facts.lines_wanted, "battery": 3 + height // 9, "own-jobs": self._jobs.lines_wanted}
        heights = share_lines(height - min(self._tree.lines_wanted, height // 4), wanted)
        for section in (self._facts, self._battery, self._jobs):
            section.styles.height = "1fr" if zoomed else heights[section.id or ""]
        has_views = not all(getattr(self._kept.get(kind), "problem", "") for kind in (Scanned, CameraWatched))
        self._views.styles.height = "1fr" if zoomed else height // 2 if has_views else 4
        self.call_after_refresh(self._draw)

    @property
    def _view(self) -> RobotView | None:
        return next((r for r in self._state.fleet.robots if r.id == self.robot), None) if self._state.fleet else None

    def _draw(self) -> None:
        self._draw_state()
        detail, history = self._kept.get(RobotDetail), self._kept.get(BatteryHistory)
        jobs = (
            job_lines(detail.jobs, self._jobs.size.width - 1, with_robot=False)
            if isinstance(detail, RobotDetail)
            else []
        )
        self._jobs.write(jobs or [line("It has had none.", QUIET)] * bool(detail))
        width, height = self._battery.size
        self._battery.write(
            battery_lines(history.percents, history.every_s, width - 1, height)
            if isinstance(history, BatteryHistory)
            else []
        )
        self._draw_ranges()
        self._draw_camera()

    def _heading_spans(self) -> list[Span]:
        view, detail = self._view, self._kept.get(RobotDetail)
        detail = detail if isinstance(detail, RobotDetail) else None
        about = (
            [view.kind, view.zone, *[f"{detail.driver} driver" if detail else ""] * (not view.simulated)]
            if view
            else []
        )
        return [(f" {self.robot} ", "bold reverse"), (f" {' · '.join(filter(None, about))}", QUIET)]

    def _draw_state(self) -> None:
        self._draw_bars()
        state, view, detail = self._state, self._view, self._kept.get(RobotDetail)
        detail = detail if isinstance(detail, RobotDetail) else None
        gone = [line(f"{self.robot} is no longer in the site.", CAUTION)]
        self._facts.write(_state_lines(view, detail, live=not state.lost) if view else gone)
        battery = "?" if view is None or view.battery is None else f"{view.battery}%"
        is_low = view is not None and view.battery_low
        self._battery.set_title("Battery ", (battery + " low" * is_low, CAUTION if is_low else STRONG))

    def _draw_ranges(self) -> None:
        scan, (width, height) = self._kept.get(Scanned), self._ranges.size
        if not isinstance(scan, Scanned) or scan.problem:
            self._ranges.set_title("Ranges")
            self._ranges.write([line(scan.problem, QUIET)] if isinstance(scan, Scanned) else [])
            return
        shown_m = reach_m(scan.points_m)
        nearest_m = min((math.hypot(*point) for point in scan.points_m), default=None)
        found = (
            " nothing in range"
            if nearest_m is None
            else f" ±{shown_m} m" + f" · nearest {nearest_m:.1f} m" * (width >= 32)
        )
        self._ranges.set_title("Ranges", (f" {scan.age_s:.0f} s old" * (scan.age_s > OLD_S), CAUTION), (found, QUIET))
        self._ranges.write(scan_lines(scan.points_m, shown_m, width - 1, height))

    def _draw_camera(self) -> None:
        seen, view, (width, height) = self._kept.get(CameraWatched), self._view, self._camera.size
        if not isinstance(seen, CameraWatched) or seen.problem or view is None:
            self._camera.write([line(seen.problem, QUIET)] if isinstance(seen, CameraWatched) else [])
        elif width > 1 and height > 1:
            palette = palette_of(None if self.app.no_color else self.app.console.color_system)
            shown = Pictured(0.0, "", view.simulated, seen.thumbnails)
            self._camera.write(picture_lines(shown, width - 1, height - 1, palette))


def _state_lines(view: RobotView, detail: RobotDetail | None, *, live: bool) -> list[Line]:
    word = view.state if live else "UNKNOWN"
    heard = "never heard" if view.age_s is None else f"heard {view.age_s} s ago"
    manner = [view.posture if view.posture != word else "", f"{view.mode} mode" * (view.mode not in (word, AUTONOMOUS))]
    state = (word, STATE_STYLES.get(word, STRONG)), *((f" · {text}", QUIET) for text in (*manner, heard * live) if text)
    going = [view.destination, "" if view.arrives_in_s is None else f"in {elapsed(view.arrives_in_s)}"]
    load = f"{view.carrying}" + f", from {view.load_from}" * bool(view.load_from)
    at = [detail.place, "x {:g} m, y {:g} m".format(*detail.point_m)] if detail and detail.point_m else ["not known"]
    facts = {
        "Task": view.task or "–",
        "To": " ".join(filter(None, going)) or "–",
        "Load": load if view.carrying else "–",
        "At": ", ".join(filter(None, [*at, f"{view.heading_deg:.0f}°"])),
    }
    problem = [line(detail.problem, CAUTION)] if detail and detail.problem else []
    return [Line(state), *problem, *(line(text, lead=f"{label:<5}") for label, text in facts.items())]
