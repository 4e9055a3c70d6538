"""The alerts pane: a row for each cause, by priority, and at the foot what is shelved or out of service."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from agents.alerts.grouping import AlertGroup, grouped
from agents.alerts.lifecycle import Alert, Priority
from console.protocol.events import FleetUpdate
from console.protocol.requests import PutInService, Request, Unshelve
from console.tui.drawing.lines import ALARM, CAUTION, QUIET, URGENT, Line, Row, Span, elapsed, line
from console.tui.layout import PaneSpec
from console.tui.panes import alert_actions
from console.tui.panes.pane import ListPane
from console.tui.state import StationState
from console.tui.widgets.messages import ReplayIncident, SendRequest, ShowHint

BELL_GAP_S = 5.0
_NAMES = {Priority.CRITICAL: "CRIT", Priority.HIGH: "HIGH", Priority.MEDIUM: "MED ", Priority.LOW: "LOW "}
_WEBHOOK = {
    "failed": ("webhook\u00a0failed", ALARM),
    "retrying": ("webhook\u00a0failing", CAUTION),
    "sent": ("escalated", QUIET),
}
_CLEARED, _SET_ASIDE = "cleared", "set aside"


@dataclass(frozen=True)
class _Target:
    """What the keys act on while the cursor is on a row."""

    group: AlertGroup | None = None
    undo: Request | None = None
    fold: Hashable | None = None
    """The row that it folds into, which may be itself."""
    cleared: AlertGroup | None = None
    """All the cleared alerts, which can only be acknowledged together."""


class AlertsPane(ListPane):
    """The list of alerts. It also rings the terminal's bell."""

    SPEC = PaneSpec("alerts", "Alerts", "f2", "side", "alerts")
    KEYS: ClassVar[dict[str, str]] = {
        "a": "ack",
        "⏎": "open",
        "e": "expand",
        "p": "replay",
        "h": "shelve",
        "o": "take out",
        "r": "release",
        "u": "undo",
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "acknowledge"),
        Binding("enter", "open"),
        Binding("e,space", "expand"),
        Binding("p", "replay"),
        Binding("r", "release"),
        Binding("h", "shelve"),
        Binding("o", "take_out"),
        Binding("u", "undo"),
    ]

    class Opened(Message):
        def __init__(self, alert: Alert) -> None:
            super().__init__()
            self.alert = alert

    def __init__(self) -> None:
        super().__init__()
        self._fleet: FleetUpdate | None = None
        self._now_s = 0.0
        self._groups: list[AlertGroup] = []
        self._targets: dict[Hashable, _Target] = {}
        self._expanded: set[Hashable] = set()
        self._rung: set[tuple[int, int]] = set()
        self._rang_s = -math.inf

    def show_state(self, state: StationState) -> None:
        if (fleet := state.fleet) is None:
            return
        before, self._fleet, self._now_s = self._fleet, fleet, state.now_s
        if before is None or (before.alerts, before.flood) != (fleet.alerts, fleet.flood):
            self._regroup(fleet)
        is_empty = not (fleet.alerts or fleet.shelved or fleet.out_of_service)
        flood = f": FLOOD, {len(fleet.alerts)}" * (fleet.flood and bool(fleet.alerts))
        self.set_title(self.SPEC.title + flood, ((" not known" if state.lost else " none") * is_empty, QUIET))
        self._ring(fleet)
        self._draw()

    @property
    def lines_wanted(self) -> int:
        return super().lines_wanted if self._targets or self.is_in_use else 1

    def on_focus(self) -> None:
        if self.cursor not in self._targets and self._targets:
            self.action_step(0)

    def on_blur(self) -> None:
        self.cursor = None
        self.scroll_home(animate=False)

    def filter_changed(self) -> None:
        self._draw()

    def action_acknowledge(self) -> None:
        if (group := self._target.group or self._target.cleared) is None:
            self.post_message(ShowHint("There is no alert to acknowledge."))
        elif not group.unanswered:
            self.post_message(ShowHint(f"{group.causes[0].acknowledged_by} has acknowledged that alert already."))
        else:
            self.post_message(SendRequest(alert_actions.acknowledgement(group)))

    def action_open(self) -> None:
        target = self._target
        if target.group and len(target.group.causes) == 1:
            members = target.group.members
            if target.group.symptoms and target.group.unanswered:
                self.action_acknowledge()
            self.post_message(self.Opened(next((a for a in members if a.incident is not None), members[0])))
        elif target.fold is not None:
            self.action_expand()
        else:
            self.post_message(ShowHint("There is no alert to open."))

    def action_expand(self) -> None:
        if (fold := self._target.fold) is None:
            self.post_message(ShowHint("Nothing is folded into that row."))
            return
        self._expanded ^= {fold}
        self.cursor = fold
        self._draw()
        self.move_cursor(fold)

    def action_replay(self) -> None:
        if (group := self._target.group) and self._fleet:
            first = min(group.members, key=lambda alert: alert.raised_s)
            at_s = first.raised_s + self._fleet.clock_correction_s
            self.post_message(ReplayIncident(first.robot, at_s, is_exact=True))
        else:
            self.post_message(ShowHint("Choose an alert to replay."))

    def action_release(self) -> None:
        if (group := self._target.group) and (hazard := alert_actions.hazard_of(group)):
            alert_actions.release(self, hazard)
        else:
            self.post_message(ShowHint("Choose the alert of a hazard."))

    def action_shelve(self) -> None:
        if (group := self._target.group) and alert_actions.hazard_of(group):
            self.post_message(ShowHint("A hazard cannot be shelved. Once it is safe, r releases it."))
        elif group:
            alert_actions.shelve(self, group)
        else:
            self.post_message(ShowHint("There is no alert to shelve."))

    def action_take_out(self) -> None:
        if (group := self._target.group) and len(group.causes) == 1:
            alert_actions.take_out(self, group.causes[0].robot)
        else:
            self.post_message(ShowHint("Choose one robot's alert; e expands a row."))

    def action_undo(self) -> None:
        undo = self._target.undo
        self.post_message(
            SendRequest(undo) if undo else ShowHint("Choose a shelved alert or a robot that is out of service.")
        )

    @property
    def _target(self) -> _Target:
        return self._targets.get(self.cursor, _Target())

    def _regroup(self, fleet: FleetUpdate) -> None:
        self._groups = grouped(fleet.alerts, flood=fleet.flood)
        self._expanded &= {_CLEARED, _SET_ASIDE, *(group.key for group in self._groups)}
        self.set_class(any(group.alarming for group in self._groups), "-alarm")

    def _ring(self, fleet: FleetUpdate) -> None:
        """Ring once for each alarm. Alarms that come close together share a ring, which may be late but never lost."""
        alarming = {(a.id, a.alarms) for a in fleet.alerts if a.priority >= Priority.HIGH and a.unanswered}
        if alarming - self._rung and abs(self._now_s - self._rang_s) >= BELL_GAP_S:
            self._rung, self._rang_s = alarming, self._now_s
            self.app.bell()

    def _draw(self) -> None:
        entries = [*self._alert_rows(), *self._set_aside_rows()]
        place = list(self._targets).index(self.cursor) if self.cursor in self._targets else None
        self._targets = {key: target for key, target, _ in entries}
        self.show([Row(key, (own,)) for key, _, own in entries])
        if place is not None and self.cursor not in self._targets and (keys := [row.key for row in self.listed()]):
            self.move_cursor(keys[min(place, len(keys) - 1)])
        elif self.has_focus:
            self.on_focus()

    def _alert_rows(self) -> Iterator[tuple[Hashable, _Target, Line]]:
        """Yield the open alerts, and then the cleared ones, which share one row unless there is nothing else."""
        cleared = [group for group in self._groups if group.cleared]
        if not cleared or len(self._groups) == 1:
            yield from self._group_rows(self._groups)
            return
        yield from self._group_rows(group for group in self._groups if not group.cleared)
        unfolded = _CLEARED in self._expanded or bool(self._filter)
        members = tuple(alert for group in cleared for alert in group.members)
        robots = ", ".join(dict.fromkeys(alert.robot for alert in members))
        heading = line(f"{len(members)} cleared: {robots}", QUIET, "▾ " if unfolded else "▸ ", wrap=False)
        yield _CLEARED, _Target(fold=_CLEARED, cleared=AlertGroup(_CLEARED, members)), heading
        yield from self._group_rows(cleared if unfolded else ())

    def _group_rows(self, groups: Iterable[AlertGroup]) -> Iterator[tuple[Hashable, _Target, Line]]:
        for group in groups:
            folds = len(group.members) > 1
            unfolded = folds and (group.key in self._expanded or bool(self._filter))
            mark = ("▾ " if unfolded else "▸ ") * folds
            yield group.key, _Target(group, fold=group.key if folds else None), _line(group, self._now_s, mark=mark)
            for alert in sorted(group.members, key=lambda a: (len(a.robot), a.robot)) if unfolded else ():
                own = AlertGroup(("member", alert.id), (alert,))
                yield own.key, _Target(own, fold=group.key), _line(own, self._now_s, indent=" ")

    def _set_aside_rows(self) -> Iterator[tuple[Hashable, _Target, Line]]:
        shelved, outages = (self._fleet.shelved, self._fleet.out_of_service) if self._fleet else ((), ())
        if not shelved and not outages:
            return
        unfolded = _SET_ASIDE in self._expanded or bool(self._filter)
        counts = [f"{len(shelved)} shelved"] * bool(shelved) + [f"{len(outages)} out of service"] * bool(outages)
        heading = Line(((", ".join(counts), QUIET),), (("▾ " if unfolded else "▸ ", QUIET),))
        yield _SET_ASIDE, _Target(fold=_SET_ASIDE), heading
        for item in shelved if unfolded else ():
            alert, left = item.alert, f"{math.ceil(max(0.0, item.until_s - self._now_s) / 60)}\u00a0min"
            body = (f"{alert.robot} {alert.text}", ""), (f" shelved {left} more, {item.who}: {item.why}", QUIET)
            yield ("shelved", alert.id), _Target(undo=Unshelve((alert.id,)), fold=_SET_ASIDE), Line(body, (("  ", ""),))
        for out in outages if unfolded else ():
            body = (out.robot, ""), (f" out for {elapsed(self._now_s - out.since_s)}, {out.who}: {out.why}", QUIET)
            yield ("out", out.robot), _Target(undo=PutInService(out.robot), fold=_SET_ASIDE), Line(body, (("  ", ""),))


def _line(group: AlertGroup, now_s: float, *, mark: str = "", indent: str = "") -> Line:
    high, first, alone = group.priority >= Priority.HIGH, group.causes[0], len(group.causes) == 1
    if group.cleared:
        state, badge = "cleared", QUIET
    elif group.alarming:
        unseen = sum(alert.unanswered for alert in group.causes)
        state = f"{unseen}\u00a0new" if 0 < unseen < len(group.causes) else "new"
        badge = URGENT if high else f"reverse {CAUTION}"
    else:
        state, badge = "seen", ALARM if high else CAUTION
    text = mark + group.title + f" ×{first.count}" * (alone and first.count > 1)
    notes: list[Span] = [(f"+{len(group.symptoms)}", QUIET)] * bool(group.symptoms)
    notes += [(f"{elapsed(now_s - min(alert.raised_s for alert in group.causes))}\u00a0{state}", QUIET)]
    notes += [("chatters", QUIET)] * (alone and first.chattering)
    outcomes = set() if indent else {alert.webhook for alert in group.unanswered}
    notes += [note for outcome, note in _WEBHOOK.items() if outcome in outcomes][:1]
    body = ((text, QUIET if group.cleared else ""), *((f" {note}", style) for note, style in notes))
    return Line(body, ((indent, ""), (_NAMES[group.priority], badge), (" ", "")))
