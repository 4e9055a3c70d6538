"""The agents' trace: each message between them, with its tool calls and evidence."""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import lru_cache
from heapq import merge
from itertools import count
from typing import ClassVar

from textual.binding import Binding, BindingType

from agents.trace import ROUND, AgentMessage
from console.protocol.events import Event, Traced, Welcome
from console.tui.drawing.lines import QUIET, STRONG, Line, Row, clock_time, line
from console.tui.layout import PaneSpec
from console.tui.panes.pane import ListPane
from console.tui.widgets.messages import ShowHint

KEPT_MESSAGES = 500
"""How many of each strand are kept."""


class TracePane(ListPane):
    """The list of the agents' messages, which can be narrowed to one incident."""

    SPEC = PaneSpec("trace", "Agents", "f6", "detail", "agents' trace")
    EMPTY = "The agents' messages appear here."
    FOLLOWS = True
    KEYS: ClassVar[dict[str, str]] = {"⏎": "expand", "i": "by incident", "r": "rounds", "/": "filter"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "expand"),
        Binding("i", "next_incident"),
        Binding("r", "rounds"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._strands: dict[str, deque[tuple[int, AgentMessage]]] = defaultdict(lambda: deque(maxlen=KEPT_MESSAGES))
        self._rounds = False
        self._numbers = count()
        self._expanded: set[object] = set()
        self._incident: int | None = None

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Welcome):  # The station sends all that it has kept, also to a console that comes back.
                self._strands.clear()
            elif isinstance(event, Traced):
                self._strands[event.message.strand].append((next(self._numbers), event.message))
        if any(isinstance(event, Traced) for event in events):
            self._draw()

    def _draw(self) -> None:
        shown = merge(*(kept for strand, kept in self._strands.items() if self._rounds or strand != ROUND))
        wanted = [pair for pair in shown if self._incident in (None, pair[1].incident)]
        rounds = ": with rounds" if self._rounds else ": rounds hidden (r)" * bool(self._strands.get(ROUND))
        self.set_title(self.SPEC.title, rounds if self._incident is None else f": incident {self._incident}")
        self.show([Row(key, _lines(message, expanded=key in self._expanded)) for key, message in wanted])

    def show_incident(self, incident: int | None) -> None:
        self._incident = incident
        self._draw()

    def action_rounds(self) -> None:
        self._rounds = not self._rounds
        self.show_incident(None)

    def action_expand(self) -> None:
        if self.cursor is None:
            self.action_step(0)
        self._expanded ^= {self.cursor}
        self._draw()
        self.move_cursor(self.cursor)

    def action_next_incident(self) -> None:
        """Show the newest incident, then each older one, then everything again."""
        incidents = {m.incident for kept in self._strands.values() for _, m in kept if m.incident is not None}
        if not incidents:
            self.post_message(ShowHint("There has been no incident yet."))
        self.show_incident(max((n for n in incidents if self._incident is None or n < self._incident), default=None))


@lru_cache(maxsize=4 * KEPT_MESSAGES)
def _lines(message: AgentMessage, *, expanded: bool) -> tuple[Line, ...]:
    details = [f"#{message.incident}"] * (message.incident is not None)
    details += [f"{message.ms:.0f} ms"] if message.ms is not None else []
    head = Line(
        ((f"{message.sender} → {message.receiver}", STRONG), ("  " + " ".join(details), QUIET)),
        ((f"{clock_time(message.at_s)} ", QUIET),),
        wrap=False,
    )
    mark = "▾ " if expanded else "▸ " if message.tools or message.evidence else "  "
    lines = [head, line(message.text, lead=mark, wrap=expanded)]
    if expanded:
        for tool in message.tools:
            lines += [line(f"{tool.name}({tool.arguments})", lead="  tool "), line(tool.result, QUIET, lead="       ")]
        lines += [line(evidence, lead="  seen ") for evidence in message.evidence]
    return tuple(lines)
