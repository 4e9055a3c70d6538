"""The conversation: what was said, what was found, and how work ended."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from console.protocol.events import CamerasRead, Diagnosed, Event, Pictured, Said, SignedIn, Welcome
from console.tui.drawing.diagnosis import brief_lines, headline
from console.tui.drawing.lines import (
    ALARM,
    CAUTION,
    GOOD,
    PROPOSED,
    QUIET,
    STRONG,
    Line,
    Row,
    clock_time,
    layout_line,
    line,
    safe_text,
)
from console.tui.drawing.pictures import palette_of, picture_lines
from console.tui.widgets.rows import Rows

KEPT_ENTRIES = 400
KEPT_PICTURES = 8
Entry = Said | Diagnosed | Pictured | CamerasRead
_MARKS = {
    "operator": ("›", STRONG, STRONG),
    "proposal": ("?", PROPOSED, ""),
    "clarify": ("?", CAUTION, ""),
    "executed": ("→", PROPOSED, ""),
    "success": ("✓", GOOD, ""),
    "refusal": ("✗", CAUTION, CAUTION),
    "failure": ("✗", ALARM, "red"),
    "stopped": ("■", ALARM, STRONG),
    "notice": ("·", QUIET, QUIET),
}


class ConversationPane(Rows):
    """The latest entries of the conversation, which every console of the station shares."""

    TITLE = "Conversation"
    HAS_CURSOR = False
    FOLLOWS = True
    KEYS: ClassVar[dict[str, str]] = {"↑↓": "scroll", "/": "filter"}

    def __init__(self) -> None:
        super().__init__("conversation")
        self._entries: deque[Entry] = deque(maxlen=KEPT_ENTRIES)
        self._row_cache: dict[object, tuple[Entry, Row]] = {}
        """Each row is kept with its entry, so that no other entry can take that id."""
        self._operator = self.streamed = ""
        self.roomy = True
        self.picture_room = 76, 10
        """The columns and lines that a picture may take."""

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Welcome):  # The station sends all that it has kept, also to a console that comes back.
                self._entries.clear()
            if isinstance(event, Welcome | SignedIn):
                self._operator = event.operator
                self.border_title = safe_text(self.TITLE, (f" · {event.operator}", QUIET))
            elif isinstance(event, Said | Diagnosed | Pictured) or (isinstance(event, CamerasRead) and event.news):
                self._add(event)
        if any(isinstance(event, Entry | Welcome) for event in events):
            self.redraw()

    def _add(self, entry: Entry) -> None:
        self._entries.append(entry)
        if isinstance(entry, Pictured):
            for old in [each for each in self._entries if isinstance(each, Pictured)][:-KEPT_PICTURES]:
                self._entries.remove(old)

    def redraw(self) -> None:
        arriving = [Row(None, (line(self.streamed, QUIET, "… "),))] if self.streamed else []
        entries = {self._key(entry): entry for entry in self._entries}
        self._row_cache = {
            key: self._row_cache.get(key) or (e, Row(None, self._lines(e))) for key, e in entries.items()
        }
        self.show([self._row_cache[self._key(entry)][1] for entry in self._entries] + arriving)

    def last_lines(self, width: int) -> int:
        """Count the newest entry's lines at this outer width. One that only repeats the card counts as none."""
        if not self._entries or (isinstance(last := self._entries[-1], Said) and last.kind == "proposal"):
            return 0
        newest = self._newest()
        lines = sum(len(layout_line(each, width - 2)) for entry in newest for each in self._lines(entry))
        return lines + 2 * isinstance(newest[0], Pictured)  # so that its caption is never what is cut off

    def stream(self, text: str) -> None:
        """Show what a model has said so far of its reply."""
        if text != self.streamed:
            self.streamed = text
            self.redraw()

    def _newest(self) -> list[Entry]:
        """Return the newest entry, with the picture before it if that is part of the same reply."""
        recent = [self._entries[at] for at in range(-min(4, len(self._entries)), 0)]
        for at, entry in reversed(list(enumerate(recent))):
            if isinstance(entry, Pictured):
                return recent[at:]
            if not isinstance(entry, Said) or entry.kind not in ("answer", "notice", "failure"):
                break
        return recent[-1:]

    def _key(self, entry: Entry) -> object:
        return id(entry), self._operator, self.roomy, isinstance(entry, Pictured) and self.picture_room

    def _lines(self, entry: Entry) -> tuple[Line, ...]:
        time = (f"{clock_time(entry.at_s)} " if self.roomy else "", QUIET)
        margin = (" " * (len(time[0]) + 2), "")
        if isinstance(entry, Pictured):
            (columns, rows), colours = self.picture_room, None if self.app.no_color else self.app.console.color_system
            caption, *picture = picture_lines(entry, columns - len(margin[0]), rows, palette_of(colours))
            return replace(caption, lead=(time, ("  ", ""))), *(replace(each, lead=(margin,)) for each in picture)
        if isinstance(entry, CamerasRead):
            about = (f"Incident {entry.incident}, {entry.subject}, cameras: ", STRONG)
            return tuple(Line((about, (text, "")), (time, ("! ", CAUTION))) for text in entry.news)
        if isinstance(entry, Diagnosed):
            head = Line((*headline(entry), ("  F8 details", QUIET)), (time, ("! ", ALARM)))
            return head, *(replace(each, lead=(margin, *each.lead)) for each in brief_lines(entry, roomy=self.roomy))
        mark, mark_style, style = _MARKS.get(entry.kind, (" ", "", ""))
        who = f"{entry.who}: " if entry.who not in ("", self._operator) else ""
        return (Line(((who, QUIET), (entry.text, style)), (time, (f"{mark} ", mark_style))),)
