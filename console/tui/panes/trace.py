"""The agents' trace: a line for each incident or job, which opens to its messages, their tool calls and evidence."""

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import merge
from itertools import count
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from agents.trace import ROUND, AgentMessage
from console.protocol.events import Diagnosed, Event, Traced, Welcome
from console.tui.drawing.lines import QUIET, STRONG, Line, Row, clock_time, line
from console.tui.layout import PaneSpec
from console.tui.panes.pane import ListPane
from console.tui.state import StationState
from console.tui.widgets.messages import ShowHint

KEPT_MESSAGES = 500
"""Of one subject, and as many again of its rounds."""
KEPT_SUBJECTS = 100
"""Of each kind, so that a stream of jobs pushes no incident out."""


class _Subject(NamedTuple):
    kind: str
    """`Incident`, `Job`, or nothing for the messages that belong to neither."""
    number: int = 0


_Numbered = tuple[int, AgentMessage]


@dataclass
class _History:
    """The messages about one subject."""

    messages: deque[_Numbered] = field(default_factory=lambda: deque(maxlen=KEPT_MESSAGES))
    rounds: deque[_Numbered] = field(default_factory=lambda: deque(maxlen=KEPT_MESSAGES))
    finding: str = ""
    news: str = ""
    """Of an incident: its plan, and then what the operator was last told. Its last message is seldom either."""

    @property
    def last(self) -> _Numbered:
        return (self.messages or self.rounds)[-1]


class TracePane(ListPane):
    """The list of subjects, with the latest news last, and below that the incidents that are still open."""

    SPEC = PaneSpec("trace", "Agents", "f6", "detail", "agents' trace")
    EMPTY = "Each incident and job will have a line here."
    FOLLOWS = True
    KEYS: ClassVar[dict[str, str]] = {"⏎": "open, close", "i": "next incident", "r": "rounds", "/": "filter"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "expand"),
        Binding("i", "next_incident"),
        Binding("r", "rounds"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._histories: dict[_Subject, _History] = {}
        self._order: list[_Subject] = []
        self._numbers = count()
        self._expanded: set[Hashable] = set()
        self._with_rounds = False
        self._open_incidents: set[_Subject] = set()

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Welcome):  # The station sends all that it has kept, also to a console that comes back.
                self._histories.clear()
            elif isinstance(event, Traced):
                self._keep(event.message)
            elif isinstance(event, Diagnosed):
                history = self._history(_Subject("Incident", event.incident))
                history.finding = f"{event.subject} {event.cause.replace('_', ' ')} {event.confidence:.0%}"
                history.news = next(iter(event.actions), event.summary)
        if any(isinstance(event, Traced | Diagnosed | Welcome) for event in events):
            self._draw()

    def show_state(self, state: StationState) -> None:
        alerts = state.fleet.alerts if state.fleet else ()
        still_open = {_Subject("Incident", a.incident) for a in alerts if a.incident is not None and not a.cleared}
        if still_open != self._open_incidents:
            self._open_incidents = still_open
            self._draw()

    def turn_to(self, incident: int | None) -> None:
        """Put the cursor on an incident, for when the pane next has the focus."""
        self.cursor = None if incident is None else _Subject("Incident", incident)

    def listed(self) -> list[Row]:
        return [*self._rows]

    def filter_changed(self) -> None:
        self._draw()

    def on_focus(self) -> None:
        if self.cursor in self._histories:
            self.call_after_refresh(self.move_cursor, self.cursor)
        else:
            self.action_step(0)

    def on_blur(self) -> None:
        """Go back to one line a subject, and to the newest."""
        if self.is_left:
            self._expanded, self._with_rounds, self.cursor = set(), False, None
            self._draw()

    def action_expand(self) -> None:
        if self.cursor is None:
            self.action_step(0)
        self._expanded ^= {self.cursor}
        self._show_from(self.cursor)

    def action_rounds(self) -> None:
        if with_rounds := [subject for subject, history in self._histories.items() if history.rounds]:
            self._with_rounds = not self._with_rounds
            self._expanded.add(subject := self.cursor if self.cursor in with_rounds else with_rounds[-1])
            self._show_from(subject)
        else:
            self.post_message(ShowHint("No goal has had a round yet."))

    def action_next_incident(self) -> None:
        """Open the newest incident alone, then each older one, and then none."""
        incidents = sorted(subject for subject in self._order if subject.kind == "Incident")
        if not incidents:
            self.post_message(ShowHint("There has been no incident yet."))
            return
        older = incidents[: next((at for at, subject in enumerate(incidents) if subject in self._expanded), None)]
        self._expanded = {*older[-1:]}
        self._show_from((older or incidents)[-1])

    def _show_from(self, key: Hashable) -> None:
        """Draw, with the cursor on a row and as much in view as fits of what has opened under it."""
        self._at_end = False
        self._draw()
        self.move_cursor(key)
        self.call_after_refresh(self._scroll_to_top, key)

    def _scroll_to_top(self, key: Hashable) -> None:
        if key in self._expanded and (top := next((y for y, (k, _) in enumerate(self._strips) if k == key), None)):
            self.scroll_to(y=top, animate=False, immediate=True)
        else:
            self.move_cursor(self.cursor)
        self._at_end = False

    def _history(self, subject: _Subject) -> _History:
        if subject not in self._histories:
            alike = [own for own in self._histories if own.kind == subject.kind]
            for old in alike[: max(0, len(alike) + 1 - KEPT_SUBJECTS)]:
                del self._histories[old]
        # The dictionary stays in the order of the latest news.
        self._histories[subject] = self._histories.pop(subject, _History())
        return self._histories[subject]

    def _keep(self, message: AgentMessage) -> None:
        if message.incident is not None:
            subject = _Subject("Incident", message.incident)
        else:
            subject = _Subject("") if message.job is None else _Subject("Job", message.job)
        history = self._history(subject)
        (history.rounds if message.topic == ROUND else history.messages).append((next(self._numbers), message))
        if message.receiver == "operator" and history.finding:
            history.news = message.text

    def _draw(self) -> None:
        order = [subject for subject, history in self._histories.items() if history.messages or history.rounds]
        places = {subject: place for place, subject in enumerate(self._order)}
        # No row moves under the cursor.
        order.sort(key=(lambda s: places.get(s, len(places))) if self.is_in_use else self._open_incidents.__contains__)
        self._order = order
        self.set_title(self.SPEC.title, ": with rounds" * self._with_rounds)
        self.show([row for subject in order for row in self._rows_of(subject, self._histories[subject])])

    def _rows_of(self, subject: _Subject, history: _History) -> Iterator[Row]:
        """Yield a subject's line and, if it is open, its messages. A filter opens it to those that it finds."""
        words, is_open = self.filter_text.casefold(), subject in self._expanded
        head = _head(subject, history.finding, history.news, history.last[1], is_open=is_open)
        if not (is_open or words):
            yield head
            return
        shown = merge(history.messages, history.rounds if self._with_rounds else ())
        rows = [_row(number, message, expanded=number in self._expanded) for number, message in shown]
        if words and not is_open:
            rows = [row for row in rows if row.mentions(words)]
        elif history.rounds and not self._with_rounds:
            rows.append(Row(None, (line(f"{len(history.rounds)} rounds hidden (r)", QUIET, "    "),)))
        if rows or head.mentions(words):
            yield from (head, *rows)


@lru_cache(maxsize=4 * KEPT_SUBJECTS)
def _head(subject: _Subject, finding: str, news: str, last: AgentMessage, *, is_open: bool) -> Row:
    name = f"{subject.kind} {subject.number}" if subject.kind else "Other"
    robot = last.receiver if last.sender in ("Dispatcher", "Gate") else last.sender
    about = finding or robot * (subject.kind == "Job")
    news = f" · {news or last.text.removeprefix(f'{name}: ')}" * (not is_open)
    body = (name, STRONG if subject.kind == "Incident" else ""), (f" {about}" * bool(about), ""), (news, QUIET)
    return Row(subject, (Line(body, ((f"{'▾' if is_open else '▸'} {clock_time(last.at_s)} ", QUIET),), wrap=False),))


@lru_cache(maxsize=4 * KEPT_MESSAGES)
def _row(number: int, message: AgentMessage, *, expanded: bool) -> Row:
    took = "" if message.ms is None else f"  {message.ms:.0f} ms"
    mark = "▾ " if expanded else "▸ " if message.tools or message.evidence else "  "
    who = (f"{message.sender} → {message.receiver}", STRONG)
    lead = ((f"  {mark}{clock_time(message.at_s)} ", QUIET),)
    if not expanded:
        return Row(number, (Line((who, (f"  {message.text}", ""), (took, QUIET)), lead, wrap=False),))
    lines = [Line((who, (took, QUIET)), lead, wrap=False), line(message.text, lead="      ")]
    for tool in message.tools:
        lines += [line(f"{tool.name}({tool.arguments})", lead="      tool "), line(tool.result, QUIET, " " * 11)]
    return Row(number, (*lines, *(line(evidence, lead="      seen ") for evidence in message.evidence)))
