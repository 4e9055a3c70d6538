"""The fleet: each robot's battery, state, age of data and task."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from console.protocol.events import GoalView, RobotView
from console.protocol.requests import MarkStep, PutInService, Request, Resume, Stop
from console.tui.drawing.lines import ALARM, CAUTION, QUIET, Line, Row, line
from console.tui.layout import PaneSpec
from console.tui.panes.alert_actions import take_out
from console.tui.panes.pane import ListPane
from console.tui.state import StationState
from console.tui.widgets.messages import SendRequest, ShowHint

_STATE_STYLES = dict.fromkeys(("HAZARD", "HALTED", "UNKNOWN", "STOPPING"), ALARM) | {
    "HELD": CAUTION,
    "WAITING": CAUTION,
}
SIMULATED_MARK = "~"


class FleetPane(ListPane):
    """The list of robots. The one under its cursor is the robot that a sentence means if it names none."""

    SPEC = PaneSpec("fleet", "Fleet", "f3", "side", "fleet")
    EMPTY = "Starting the station…"
    KEYS: ClassVar[dict[str, str]] = {
        "s": "stop",
        "r": "resume",
        "d": "done",
        "f": "failed",
        "o": "service",
        "u": "unselect",
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "ask('stop')"),
        Binding("r", "ask('resume')"),
        Binding("d", "ask('done')"),
        Binding("f", "ask('failed')"),
        Binding("o", "service"),
        Binding("u", "unselect"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._name_width = 0
        self._drawn: object = None
        self._waiting: dict[str, str] = {}
        self._out_of_service: set[str] = set()

    @property
    def selected(self) -> str | None:
        return self.cursor if isinstance(self.cursor, str) else None

    def show_state(self, state: StationState) -> None:
        if fleet := state.fleet:
            self._out_of_service = {outage.robot for outage in fleet.out_of_service}
            self._draw(fleet.robots, fleet.goals, live=not state.lost)

    def _draw(self, robots: Sequence[RobotView], goals: Sequence[GoalView], *, live: bool) -> None:
        if (robots, goals, live) == self._drawn:
            return
        self._drawn = robots, goals, live
        self._waiting = {robot: other for goal in goals for robot, other in goal.waiting.items()}
        mixed = len({robot.simulated for robot in robots}) > 1
        progress = "".join(f" · {goal.zone}: {goal.done} of {goal.total} tasks" for goal in goals)
        self.set_title(f"Fleet ({SIMULATED_MARK} simulated)" if mixed else self.SPEC.title, progress)
        names = [robot.id + SIMULATED_MARK * (mixed and robot.simulated) for robot in robots]
        self._name_width = max(len("robot"), *map(len, names))
        self.show([Row(robot.id, (self._line(name, robot, live),)) for name, robot in zip(names, robots, strict=True)])

    def heading(self) -> Line:
        return line(f"{'robot':<{self._name_width}} batt state     age task", QUIET, wrap=False)

    def action_ask(self, what: str) -> None:
        if (robot := self.selected) is None:
            self.post_message(ShowHint("Select a robot first, with ↑ and ↓."))
            return
        asks: dict[str, Request] = {"stop": Stop(robot), "resume": Resume(robot)}
        self.post_message(SendRequest(asks.get(what) or MarkStep(what == "done", robot)))

    def action_service(self) -> None:
        if (robot := self.selected) is None:
            self.post_message(ShowHint("Select a robot first, with ↑ and ↓."))
        elif robot in self._out_of_service:
            self.post_message(SendRequest(PutInService(robot)))
        else:
            take_out(self, robot)

    def action_unselect(self) -> None:
        self.move_cursor(None)

    def _line(self, name: str, robot: RobotView, live: bool) -> Line:
        fresh = live and robot.fresh
        state = robot.state if live else "UNKNOWN"
        battery = "?" if robot.battery is None else f"{robot.battery}{'!' if robot.battery_low else '%'}"
        task = robot.task + f" +{robot.queued}" * bool(robot.queued)
        if state in ("working", "idle") and (other := self._waiting.get(robot.id)):
            state, task = "waits for", f"{other} · {task}"
        spans = (
            (f"{name:<{self._name_width}} ", ""),
            (f"{battery:>4} ", CAUTION if robot.battery_low else "" if fresh else QUIET),
            (f"{state:<9.9}", _STATE_STYLES.get(state, "" if robot.task else QUIET)),
            (f"{_age(robot.age_s) if live else '?':>4} ", QUIET if fresh else ALARM),
            (task, "" if fresh else QUIET),
        )
        return Line(spans, wrap=False)


def _age(seconds: int | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds}s" if seconds < 100 else f"{seconds // 60}m" if seconds < 6000 else f"{seconds // 3600}h"
