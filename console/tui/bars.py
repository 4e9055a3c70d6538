"""The one-line bars: the tabs of a small terminal, and the status line that every screen leaves in view."""

from collections.abc import Sequence

from rich.text import Text
from textual.widget import Widget

from console.protocol.events import FleetUpdate, Welcome
from console.tui.lines import ALARM, CAUTION, QUIET, SHOUT, STRONG, Span, safe

TABS = {"fleet": "F3 Fleet", "map": "F5 Map", "trace": "F6 Agents", "tree": "F7 Tree"}


class Bar(Widget):
    """Text on the left and on the right; when they do not fit, the left gives way."""

    def __init__(self, name: str) -> None:
        super().__init__(id=name)
        self._sides: tuple[Sequence[Span], Sequence[Span]] = ((), ())

    def say(self, left: Sequence[Span], right: Sequence[Span] = ()) -> None:
        if (left, right) != self._sides:
            self._sides = left, right
            self.refresh()

    def render(self) -> Text:
        left, right = (safe(*side) for side in self._sides)
        left.truncate(max(0, self.size.width - right.cell_len), overflow="ellipsis", pad=True)
        return left + right


def tab_spans(current: str) -> list[Span]:
    return [(f" {label} ", "reverse" if name == current else QUIET) for name, label in TABS.items()]


def alert_spans(fleet: FleetUpdate | None) -> list[Span]:
    active = [alert for alert in fleet.alerts if not alert.cleared] if fleet else []
    if not active:
        return []
    more = f" +{len(active) - 1}" * (len(active) > 1)
    style = ALARM if all(alert.acknowledged_by for alert in active) else SHOUT
    return [(f" {active[0].priority.name} {active[0].robot}{more} ", style)]


def key_spans(talk_key: str, *, roomy: bool) -> list[Span]:
    keys = [("F1", "help"), ("F2", "alerts")]
    keys += [("F3", "fleet"), ("F5", "map"), ("F6", "agents"), ("F7", "tree"), ("F9", "zoom")] * roomy
    spans = [(" ^X STOP ALL ", "bold reverse")]
    for key, does in [*keys, (talk_key, "talk"), ("^P", "commands"), *[("^Q", "quit")] * roomy]:
        spans += [(f"  {key}", STRONG), (f" {does}", QUIET)]
    return spans


def site_spans(welcome: Welcome | None, fleet: FleetUpdate | None, *, roomy: bool, live: bool = True) -> list[Span]:
    if welcome is None or fleet is None:
        return []
    spans: list[Span] = [(" NO JOURNAL ", SHOUT)] * bool(fleet.journal_fault)
    if held := [robot for robot in fleet.robots if robot.stop_confirmed is not None]:
        waiting = [robot.id for robot in held if not robot.stop_confirmed]
        count = f"{len(held) - len(waiting)}/{len(held)}"
        spans += [(f" STOPPING {count} ", SHOUT)] if waiting else [(f" STOPPED {count} ", f"reverse {CAUTION}")]
    if fleet.goals:
        done, total = sum(goal.done for goal in fleet.goals), sum(goal.total for goal in fleet.goals)
        spans += [(f" goal {done}/{total}", STRONG)]
    spans += [(f" {welcome.site} · model: {fleet.model}", QUIET)] * roomy + [(" READ-ONLY", CAUTION)] * welcome.readonly
    spans = spans if live else [(" NOT LIVE ", SHOUT)]
    if simulated := sum(robot.simulated for robot in fleet.robots):
        spans += [(" SIMULATED " if simulated == len(fleet.robots) else f" {simulated} SIMULATED ", "bold magenta")]
    return spans
