"""The one-line bars: the tabs of a small terminal, and the status line that every screen leaves in view."""

from collections.abc import Iterable, Mapping, Sequence

from rich.text import Text
from textual.widget import Widget

from console.protocol.events import FleetUpdate, Welcome
from console.tui.drawing.lines import ALARM, CAUTION, QUIET, STRONG, URGENT, Span, safe_text
from console.tui.layout import PaneSpec, key_order

WIDE = 160
"""From this width the status line also has room for the site's name and the lesser keys."""


class Bar(Widget):
    """One line, with text on the left and on the right. When they do not fit, the left is cut."""

    def __init__(self, name: str) -> None:
        super().__init__(id=name)
        self._sides: tuple[Sequence[Span], Sequence[Span]] = ((), ())

    def show(self, left: Sequence[Span], right: Sequence[Span] = ()) -> None:
        if (left, right) != self._sides:
            self._sides = left, right
            self.refresh()

    def render(self) -> Text:
        left, right = (safe_text(*side) for side in self._sides)
        left.truncate(max(0, self.size.width - right.cell_len), overflow="ellipsis", pad=True)
        return left + right


def tab_spans(tabs: Sequence[PaneSpec], current: str, talk_key: str) -> list[Span]:
    labels = {tab.name: f" {tab.key.title()}" * (tab.key.title() != talk_key) + f" {tab.title} " for tab in tabs}
    return [(label, "reverse" if name == current else QUIET) for name, label in labels.items()]


def alert_spans(fleet: FleetUpdate | None) -> list[Span]:
    """Name the most urgent alert, and count the rest."""
    active = [alert for alert in fleet.alerts if not alert.cleared] if fleet else []
    if not active:
        return []
    more = f" +{len(active) - 1}" * (len(active) > 1)
    style = ALARM if all(alert.acknowledged_by for alert in active) else URGENT
    return [(f" {active[0].priority.name} {active[0].robot}{more} ", style)]


def key_spans(panes: Iterable[PaneSpec], talk_key: str, *, roomy: bool) -> list[Span]:
    """List the main keys, with those of these panes."""
    keys = [("F1", "help"), *((pane.key.title(), pane.title.lower()) for pane in sorted(panes, key=key_order))]
    keys = [(key, does) for key, does in keys if key != talk_key] + [("F9", "zoom")] * roomy
    keys += [(talk_key, "talk"), ("^P", "commands"), *[("^Q", "quit")] * roomy]
    return [(" ^X STOP ALL ", "bold reverse"), *hint_spans(dict(keys))]


def hint_spans(keys: Mapping[str, str]) -> list[Span]:
    return [span for key, does in keys.items() for span in ((f"  {key}", STRONG), (f" {does}", QUIET))]


def site_spans(welcome: Welcome | None, fleet: FleetUpdate | None, *, roomy: bool, live: bool = True) -> list[Span]:
    """Word the right of the status line: stops, goals, the site, and what is simulated."""
    if welcome is None or fleet is None:
        return []
    spans: list[Span] = [(" NO JOURNAL ", URGENT)] * bool(fleet.journal_fault)
    if held := [robot for robot in fleet.robots if robot.stop_confirmed is not None]:
        waiting = [robot.id for robot in held if not robot.stop_confirmed]
        count = f"{len(held) - len(waiting)}/{len(held)}"
        spans += [(f" STOPPING {count} ", URGENT)] if waiting else [(f" STOPPED {count} ", f"reverse {CAUTION}")]
    # A restart pauses a dispatcher and holds no robot, and so does a stop after which each robot got an order.
    spans += [(" PAUSED ", f"reverse {CAUTION}")] * bool(fleet.paused and not held)
    if fleet.goals:
        done, total = sum(goal.done for goal in fleet.goals), sum(goal.total for goal in fleet.goals)
        spans += [(f" goal {done}/{total}", STRONG)]
    spans += [(f" {welcome.site} · model: {fleet.model}", QUIET)] * roomy + [(" READ-ONLY", CAUTION)] * welcome.readonly
    spans = spans if live else [(" NOT LIVE ", URGENT)]
    if simulated := sum(robot.simulated for robot in fleet.robots):
        spans += [(" SIMULATED " if simulated == len(fleet.robots) else f" {simulated} SIMULATED ", "bold magenta")]
    return spans
