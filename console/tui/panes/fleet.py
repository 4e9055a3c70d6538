"""The fleet: a row for each robot, those that need the supervisor first, under a count by state."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from textual.binding import Binding, BindingType
from textual.message import Message

from console.protocol.events import GoalView, RobotView
from console.protocol.requests import MarkStep, PutInService, Request, Resume, Stop
from console.tui.drawing.lines import ALARM, CAUTION, QUIET, Line, Row, Span, column, elapsed, name_column
from console.tui.layout import FLEET, PaneSpec
from console.tui.panes.alert_actions import take_out
from console.tui.panes.pane import ListPane
from console.tui.state import StationState
from console.tui.widgets.messages import SendRequest, ShowHint

STATE_STYLES = dict.fromkeys(("HAZARD", "HALTED", "UNKNOWN", "STOPPING"), ALARM) | dict.fromkeys(
    ("HELD", "WAITING"), CAUTION
)
SIMULATED_MARK, LOAD_MARK = "~", "■"
COUNTED_FROM = 12
"""A fleet of so many robots has a line that counts them by state."""
_NO_SELECTION = "Select a robot first, with ↑ and ↓."
_URGENCY = ("HAZARD", "STOPPING", "HALTED", "UNKNOWN", "WAITING", "HELD", "low")
_WIDEST_PLACE, _LEAST_NOTE = 24, 12


class _Facts(NamedTuple):
    """What one row says. Most rows say the same from one update to the next, and are then not made again."""

    name: str
    battery: int | None
    is_low: bool
    is_fresh: bool
    state: str
    task: str
    destination: str
    arrives_in_s: int | None
    waits_for: str | None
    load: str
    queued: int
    hidden: str


class FleetPane(ListPane):
    """The list of robots. The one under its cursor is the robot that a sentence means if it names none."""

    SPEC = PaneSpec(FLEET, "Fleet", "f3", "side", "fleet")
    EMPTY = "Starting the station…"
    KEYS: ClassVar[dict[str, str]] = {
        "⏎": "open",
        "s": "stop",
        "r": "resume",
        "d": "done",
        "f": "failed",
        "o": "service",
        "u": "unselect",
        "/": "filter",
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open"),
        Binding("s", "ask('stop')"),
        Binding("r", "ask('resume')"),
        Binding("d", "ask('done')"),
        Binding("f", "ask('failed')"),
        Binding("o", "service"),
        Binding("u", "unselect"),
    ]

    class Opened(Message):
        def __init__(self, robot: str) -> None:
            super().__init__()
            self.robot = robot

    def __init__(self) -> None:
        super().__init__()
        self._robots: Sequence[RobotView] = ()
        self._goals: Sequence[GoalView] = ()
        self._is_live = True
        self._place_width = 0
        self._counts: Line | None = None
        self._out_of_service: set[str] = set()

    @property
    def selected(self) -> str | None:
        return self.cursor if isinstance(self.cursor, str) else None

    def show_state(self, state: StationState) -> None:
        if fleet := state.fleet:
            self._out_of_service = {outage.robot for outage in fleet.out_of_service}
            if (now := (fleet.robots, fleet.goals, not state.lost)) != (self._robots, self._goals, self._is_live):
                self._robots, self._goals, self._is_live = now
                self._draw()

    def heading(self) -> Line | None:
        return self._counts

    def filter_changed(self) -> None:
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def on_focus(self) -> None:
        if self.selected:
            self.move_cursor(self.cursor)

    def on_blur(self) -> None:
        if self.is_left:
            self._draw()
            self.scroll_home(animate=False)

    def _draw(self) -> None:
        if not (robots := self._robots):
            return
        mixed = len({robot.simulated for robot in robots}) > 1
        waiting = {robot: other for goal in self._goals for robot, other in goal.waiting.items()}
        facts = {r.id: _facts(r, waiting.get(r.id), marked=mixed, live=self._is_live) for r in robots}
        order = sorted(facts, key=lambda robot: _rank(facts[robot]))
        if self.is_in_use:  # No row moves under the cursor.
            places = {row.key: place for place, row in enumerate(self._rows)}
            order.sort(key=lambda robot: places.get(robot, len(places)))
        name_width = max(cell_len(own.name) for own in facts.values())
        self._place_width = max(self._place_width, *(cell_len(own.destination) for own in facts.values()))
        room = self.size.width - 1 - name_width - len(" 100% →  0:00 ■")
        place_width = max(4, min(room, self._place_width, _WIDEST_PLACE))
        widths = name_width, place_width, room - place_width
        counts, self._counts = self._counts, _counts_line([*facts.values()])
        self.show([_row(robot, facts[robot], *widths) for robot in order])
        if counts != self._counts:
            self._lay_out()
        count = f" {len(self.listed())} of {len(robots)}" if self.filter_text else f" {len(robots)}"
        progress = "".join(f" · {goal.zone}: {goal.done} of {goal.total} tasks" for goal in self._goals)
        self.set_title(self.SPEC.title, (count, QUIET), f" ({SIMULATED_MARK} simulated)" * mixed, progress)

    def action_open(self) -> None:
        self.post_message(self.Opened(self.selected) if self.selected else ShowHint(_NO_SELECTION))

    def action_ask(self, what: str) -> None:
        if (robot := self.selected) is None:
            self.post_message(ShowHint(_NO_SELECTION))
            return
        asks: dict[str, Request] = {"stop": Stop(robot), "resume": Resume(robot)}
        self.post_message(SendRequest(asks.get(what) or MarkStep(what == "done", robot)))

    def action_service(self) -> None:
        if (robot := self.selected) is None:
            self.post_message(ShowHint(_NO_SELECTION))
        elif robot in self._out_of_service:
            self.post_message(SendRequest(PutInService(robot)))
        else:
            take_out(self, robot)

    def action_unselect(self) -> None:
        self.move_cursor(None)


def _facts(robot: RobotView, goal_waits_for: str | None, *, marked: bool, live: bool) -> _Facts:
    is_fresh, state, task = live and robot.fresh, robot.state if live else "UNKNOWN", robot.task
    if not is_fresh:
        task = " ".join(filter(None, [_age(robot.age_s) if live else "", task]))
    elif state in ("working", "idle") and goal_waits_for:
        state, task = "waits for", f"{goal_waits_for} · {task}"
    load = f"{robot.carrying} loads" if robot.carrying > 1 else f"from {robot.load_from}" if robot.load_from else "load"
    return _Facts(
        name=robot.id + SIMULATED_MARK * (marked and robot.simulated),
        battery=robot.battery,
        is_low=robot.battery_low,
        is_fresh=is_fresh,
        state=state,
        task=task,
        destination=robot.destination * (state == "working"),
        arrives_in_s=robot.arrives_in_s if state == "working" else None,
        waits_for=robot.waits_for,
        load=load * bool(robot.carrying),
        queued=robot.queued,
        hidden=f"{state} {robot.zone} {robot.kind} {robot.destination}" + " low" * robot.battery_low,
    )


def _kind(facts: _Facts) -> str:
    """Name the count that a robot belongs to."""
    if facts.is_low and facts.state not in (*_URGENCY, "charging", "OUT"):
        return "low"
    return "working" if facts.state in ("waits for", "yielding", "slowing") else facts.state


def _rank(facts: _Facts) -> int:
    return _URGENCY.index(kind) if (kind := _kind(facts)) in _URGENCY else len(_URGENCY)


def _counts_line(fleet: Sequence[_Facts]) -> Line | None:
    if len(fleet) < COUNTED_FROM:
        return None
    counts = Counter(map(_kind, fleet))
    spans: list[Span] = []
    for kind in [*(kind for kind in _URGENCY if kind in counts), *sorted(counts.keys() - _URGENCY, reverse=True)]:
        style = STATE_STYLES.get(kind, CAUTION if kind == "low" else QUIET)
        spans += [(" · " * bool(spans), QUIET), (f"{counts[kind]}\u00a0{kind}", style)]
    return Line(tuple(spans))


@lru_cache(maxsize=2048)
def _row(robot: str, facts: _Facts, name_width: int, place_width: int, spare_width: int) -> Row:
    battery = "?" if facts.battery is None else f"{facts.battery}{'!' if facts.is_low else '%'}"
    plain = "" if facts.is_fresh else QUIET
    spans = [(column(facts.name, name_width), ""), (f" {battery:>4}", CAUTION if facts.is_low else QUIET)]
    time = "" if facts.arrives_in_s is None else elapsed(facts.arrives_in_s)
    if facts.destination:
        spans += [(" ‖ " if facts.waits_for else " → ", QUIET), (name_column(facts.destination, place_width), plain)]
        spans += [(f" {time:>4} ", QUIET), (LOAD_MARK if facts.load else " ", plain)]
        notes = [f"waits for {facts.waits_for}"] * bool(facts.waits_for) + [facts.load] * bool(facts.load)
        notes += [f"+{facts.queued}"] * bool(facts.queued)
        # A note that would be cut to a few letters is left out.
        spans += [(f" {' · '.join(notes)}", QUIET)] if notes and spare_width > min(len(notes[0]), _LEAST_NOTE) else []
    else:
        says_enough = facts.state == "working" and facts.task
        words = [(facts.state, STATE_STYLES.get(facts.state, "" if facts.task else QUIET))] * (not says_enough)
        words += [(LOAD_MARK, plain)] * bool(facts.load) + [(time, QUIET), (facts.task, plain)]
        words += [(f"+{facts.queued}", QUIET)] * bool(facts.queued)
        spans += [(f" {text}", style) for text, style in words if text]
    return Row(robot, (Line(tuple(spans), wrap=False),), facts.hidden)


def _age(seconds: int | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds}s" if seconds < 100 else f"{seconds // 60}m" if seconds < 6000 else f"{seconds // 3600}h"
