"""The conversation: what was said, what was found, and how work ended."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from console.protocol.events import CamerasRead, CardView, Diagnosed, Event, Pictured, Said, SignedIn, Welcome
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
)
from console.tui.drawing.pictures import palette_of, picture_lines
from console.tui.widgets.rows import Rows

KEPT_ENTRIES = 400
KEPT_PICTURES = 8
REPLY_SHOWN_S = 120.0
"""How long the pane stays as high as a long reply."""
_RECENT_ENTRIES = 5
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
    "diagnosis": ("!", ALARM, ""),
    "notice": ("·", QUIET, QUIET),
}


class ConversationPane(Rows):
    """The latest entries of the conversation, which every console of the station shares."""

    TITLE = "Conversation"
    HAS_CURSOR = False
    FOLLOWS = True
    KEYS: ClassVar[dict[str, str]] = {"↑↓": "scroll", "/": "filter"}

    def __init__(self) -> None:
        super().__init__("conversation", section=True)
        self._entries: deque[Entry] = deque(maxlen=KEPT_ENTRIES)
        self._row_cache: dict[object, tuple[Entry, Row]] = {}
        """Each row is kept with its entry, so that no other entry can take that id."""
        self._operator = self.streamed = ""
        self._card: CardView | None = None
        self._put_away: Entry | None = None
        self._roomy = True
        self._picture_room = 76, 10
        """The columns and lines that a picture may take."""

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Welcome):  # The station sends all that it has kept, also to a console that comes back.
                self._entries.clear()
            if isinstance(event, Welcome | SignedIn):
                self._operator = event.operator
                self.set_title(self.TITLE, (f" · {event.operator}", QUIET))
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

    def leave_out(self, card: CardView | None) -> None:
        """Do not print what this card shows."""
        self._card = card
        self.redraw()

    def on_focus(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        self.redraw()
        self.scroll_end(animate=False)

    def fit(self, columns: int, picture_lines: int, *, roomy: bool) -> None:
        """Take note of the room that a picture may take, and of whether there is room for times."""
        if (self._picture_room, self._roomy) != ((columns, picture_lines), roomy):
            self._picture_room, self._roomy = (columns, picture_lines), roomy
            self.redraw()

    def reply_lines(self, width: int, now_s: float) -> int:
        """Count the lines that would show the newest reply whole at this outer width, while it is new."""
        newest = self._newest()
        if not newest or newest[0] is self._put_away or now_s - newest[-1].at_s > REPLY_SHOWN_S:
            return 0
        rows = (self._row_cache[self._key(entry)][1] for entry in newest)
        return 1 + sum(len(layout_line(each, width - 2)) for row in rows for each in row.lines)

    def put_away(self) -> None:
        """Give back the lines that the newest reply has taken."""
        self._put_away = next(iter(self._newest()), None)
        self.scroll_end(animate=False)

    def stream(self, text: str) -> None:
        """Show what a model has said so far of its reply."""
        if text != self.streamed:
            self.streamed = text
            self.redraw()

    def _newest(self) -> list[Entry]:
        """Return the newest reply, or with none the latest notices, and the few lines that have come since.

        A picture is part of the reply after it.
        """
        recent = [self._entries[at] for at in range(-min(_RECENT_ENTRIES, len(self._entries)), 0)]
        kinds = [entry.kind if isinstance(entry, Said) else "" for entry in recent]
        since = max((at + 1 for at, kind in enumerate(kinds) if kind in ("operator", "executed")), default=0)
        replies = [at for at in range(since, len(kinds)) if kinds[at] not in ("notice", "success")]
        pictures = [at for at in replies if isinstance(recent[at], Pictured)]
        notices = [at for at in range(since, len(kinds)) if kinds[at] == "notice"]
        first = (pictures or replies or notices[:1] or [-1])[-1]
        return [entry for entry in recent[first:] if self._is_on_card(entry) or not _is_proposal(entry)]

    def _is_on_card(self, entry: Entry) -> bool:
        """Tell whether the card repeats this. A goal's card is brief, so whoever reads back here gets it in full."""
        card = self._card
        if card is None or not card.said or not isinstance(entry, Said) or (card.goal and self.is_in_use):
            return False
        return _is_proposal(entry) and entry.text.endswith(card.said)

    def _key(self, entry: Entry) -> object:
        room = isinstance(entry, Pictured) and self._picture_room
        return id(entry), self._operator, self._roomy, room, self._is_on_card(entry)

    def _lines(self, entry: Entry) -> tuple[Line, ...]:
        time = (f"{clock_time(entry.at_s)} " if self._roomy else "", QUIET)
        margin = (" " * (len(time[0]) + 2), "")
        if isinstance(entry, Pictured):
            (columns, rows), colours = self._picture_room, None if self.app.no_color else self.app.console.color_system
            caption, *picture = picture_lines(entry, columns - len(margin[0]), rows, palette_of(colours))
            return replace(caption, lead=(time, ("  ", ""))), *(replace(each, lead=(margin,)) for each in picture)
        if isinstance(entry, CamerasRead):
            about = (f"Incident {entry.incident}, {entry.subject}, cameras: ", STRONG)
            return tuple(Line((about, (text, "")), (time, ("! ", CAUTION))) for text in entry.news)
        if isinstance(entry, Diagnosed):
            head = Line((*headline(entry), ("  F8 details", QUIET)), (time, ("! ", ALARM)))
            return head, *(replace(each, lead=(margin, *each.lead)) for each in brief_lines(entry, roomy=self._roomy))
        mark, mark_style, style = _MARKS.get(entry.kind, (" ", "", ""))
        who = f"{entry.who}: " if entry.who not in ("", self._operator) else ""
        text = (
            entry.text.removesuffix(self._card.said).rstrip() if self._card and self._is_on_card(entry) else entry.text
        )
        return (Line(((who, QUIET), (text, style)), (time, (f"{mark} ", mark_style))),) * bool(text)


def _is_proposal(entry: Entry) -> bool:
    return isinstance(entry, Said) and entry.kind == "proposal"
