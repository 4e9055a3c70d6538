"""The message pool: its three sections, each entry's versions, and earlier goals."""

import re
from collections.abc import Hashable, Iterator
from typing import ClassVar, get_args

from textual.binding import Binding, BindingType

from console.protocol.events import Event
from console.protocol.pool import PoolEntry, PoolPage, PoolUnread, PoolVersions, ReadPool, ReadVersions, Section
from console.tui.drawing.lines import CAUTION, QUIET, STRONG, URGENT, Line, Row, clock_time, line
from console.tui.screens.page import Page, PageScreen
from console.tui.state import StationState
from console.tui.widgets.messages import SendRequest, ShowHint

REFRESH_S = 1.0
_SUMMARY = {
    "status": "{}",
    "robot": "{}",
    "cell": "at ({0[0]},{0[1]})",
    "battery": "{}%",
    "range_m": "range {} m",
    "seen_by": "seen by {}",
    "title": "{}",
    "damaged": "damaged: {}",
}


class PoolList(Page):
    """The list of the pool's entries."""

    HAS_CURSOR = True
    TITLE = "Message pool"
    EMPTY = "Asking the station…"
    KEYS: ClassVar[dict[str, str]] = {"⏎": "versions", "s": "section", "[ ]": "goal", "/": "filter", "Esc": "back"}


class PoolScreen(PageScreen):
    """The pool's browser, which reads it again every second."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "versions"),
        Binding("s", "next_section"),
        Binding("left_square_bracket", "goal(-1)"),
        Binding("right_square_bracket", "goal(1)"),
    ]

    def __init__(self, state: StationState) -> None:
        super().__init__(PoolList("page"))
        self._state = state
        self._shown: PoolPage | None = None
        self._goal: int | None = None
        self._section: Section | None = None
        self._versions: dict[Hashable, tuple[PoolEntry, ...]] = {}
        self._fault = ""

    def on_mount(self) -> None:
        self._state.events.subscribe(self, self._receive)
        self._read()
        self.set_interval(REFRESH_S, self._read)

    def action_versions(self) -> None:
        entries = self._shown.entries if self._shown else ()
        if not (entry := next((entry for entry in entries if _key(entry) == self.page.cursor), None)):
            self.post_message(ShowHint("Select an entry first, with ↑ and ↓."))
        elif self._versions.pop(_key(entry), None):
            self._draw()
        else:
            self.post_message(SendRequest(ReadVersions(entry.section, entry.key)))

    def action_next_section(self) -> None:
        ring = (None, *get_args(Section), None)
        self._section, self.page.cursor = ring[ring.index(self._section) + 1], None
        self._draw()

    def action_goal(self, by: int) -> None:
        goals, goal = (self._shown.goals, self._shown.goal) if self._shown else ((), None)
        if goal is None or not 0 <= (place := goals.index(goal) + by) < len(goals):
            self.post_message(ShowHint(f"The pool has no {'earlier' if by < 0 else 'later'} goal."))
            return
        self._goal = None if place == len(goals) - 1 else goals[place]
        self._read()

    def _read(self) -> None:
        if not self._state.lost:
            self.post_message(SendRequest(ReadPool(self._goal)))
        self._draw()

    def _receive(self, event: Event) -> None:
        match event:
            case PoolPage():
                self._shown, self._fault = event, ""
            case PoolVersions(section, key, versions):
                self._versions[section, key] = versions
            case PoolUnread(cause):
                self._fault = cause
            case _:
                return
        self._draw()
        if isinstance(event, PoolVersions):
            self.page.move_cursor(self.page.cursor)

    def _draw(self) -> None:
        lost, shown = self._state.lost, self._shown
        notices = [line(self._state.lost_banner, URGENT)] * bool(lost)
        notices += [line(f"The pool cannot be read. {self._fault}", CAUTION)] * bool(self._fault)
        self.page.show([*(Row(None, (each,)) for each in notices), *(self._rows(shown) if shown else ())])
        if shown and shown.goal:
            place = f": goal {shown.goal} ({shown.goals.index(shown.goal) + 1} of {len(shown.goals)})"
            self.page.set_title(self.page.TITLE, place)
        if self.page.cursor is None and shown and shown.entries:
            self.page.action_step(0)

    def _rows(self, shown: PoolPage) -> Iterator[Row]:
        for section in (self._section,) if self._section else get_args(Section):
            entries = sorted((entry for entry in shown.entries if entry.section == section), key=_in_order)
            yield Row(None, (line(f"{section.capitalize()}: {len(entries) or 'none'}", STRONG),))
            width = max((len(entry.key) for entry in entries), default=0)
            for entry in entries:
                versions = self._versions.get(_key(entry), ())
                lead = f"{'▾' if versions else ' '} {entry.key:<{width}}  "
                head = line(_summary(entry), "" if entry.value else QUIET, lead, "", wrap=False)
                yield Row(_key(entry), (head, *(_details(entry, versions) if versions else ())))


def _key(entry: PoolEntry) -> Hashable:
    return entry.section, entry.key


def _in_order(entry: PoolEntry) -> tuple[bool, str]:
    return entry.value is None, re.sub(r"\d+", lambda number: number[0].zfill(9), entry.key)


def _summary(entry: PoolEntry) -> str:
    if entry.value is None:
        return "no longer holds"
    own = {"robots": ("robot",), "environment": ("cell",)}.get(entry.section, ())
    fields = ((name, entry.value.get(name)) for name in _SUMMARY if name not in own)
    return ", ".join(_SUMMARY[name].format(value) for name, value in fields if value is not None) or "a keep-out"


def _details(entry: PoolEntry, versions: tuple[PoolEntry, ...]) -> Iterator[Line]:
    """Word an entry's fields and versions. The versions stay as they were when it was opened, to be readable."""
    fields = (f"{name} {_plain(value)}" for name, value in (entry.value or {}).items() if value is not None)
    if entry.value:
        yield line(" · ".join(fields), QUIET, "    ")
    for version in reversed(versions):
        body = (
            (_summary(version), ""),
            (f"  by {version.source}" + f": {version.reason}" * bool(version.reason), QUIET),
        )
        yield Line(body, ((f"    v{version.version:<3} {clock_time(version.at_s)} ", QUIET),))


def _plain(value: object) -> str:
    if isinstance(value, list):
        return f"({','.join(map(str, value))})"
    return f"{value:.0f}" if isinstance(value, float) else str(value)
