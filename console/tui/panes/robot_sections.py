"""The sections of a robot's page that keep more than they are sent: its behaviour tree and its log."""

from collections import deque
from collections.abc import Sequence
from typing import ClassVar

from console.protocol.robot_page import Logged
from console.tui.drawing.lines import ALARM, CAUTION, GOOD, PROPOSED, QUIET, STRONG, Line, Row, clock_time, line
from console.tui.widgets.rows import Rows
from robots.core.tree_view import Node

KEPT_LINES = 1000
_STATUSES = {
    "running": ("▶ running", PROPOSED),
    "success": ("✓ success", GOOD),
    "failure": ("✗ failure", ALARM),
    "invalid": ("· idle   ", QUIET),
}
_LEVEL_STYLES = {"DEBUG": QUIET, "WARN": CAUTION, "ERROR": ALARM, "FATAL": ALARM}


class Section(Rows):
    """A part of a robot's page: lines under a title, with no cursor."""

    HAS_CURSOR = False
    EMPTY = "…"

    def __init__(self, name: str, title: str) -> None:
        super().__init__(name, section=True)
        self.set_title(title)

    def write(self, lines: Sequence[Line]) -> None:
        self.show([Row(None, (each,)) for each in lines])


class TreeSection(Section):
    """The behaviour tree, with each node's status. It scrolls to the node that is running."""

    EMPTY = "It has had no work yet."

    def __init__(self) -> None:
        super().__init__("tree", "Tree")
        self._running_nodes: list[tuple[int, str]] = []

    def draw(self, nodes: Sequence[Node]) -> None:
        rows = []
        for number, node in enumerate(nodes):
            below = next((other.depth for other in nodes[number + 1 :] if other.depth <= node.depth), 0)
            branch = "  " * (node.depth - 1) + ("├ " if below == node.depth else "└ ") if node.depth else ""
            body = (
                (node.name, QUIET if node.status == "invalid" else ""),
                (f"  {node.feedback}" * bool(node.feedback), ALARM),
            )
            rows.append(Row(number, (Line(body, (_STATUSES[node.status], (f" {branch}", QUIET))),)))
        self.show(rows)
        # A mission's tree is taller than the section. Between steps the reader may scroll where they like.
        running = [(number, node.name) for number, node in enumerate(nodes) if node.status == "running"]
        if running != self._running_nodes:
            self._running_nodes = running
            self._follow()

    def on_resize(self) -> None:
        self.call_after_refresh(self._follow)

    def _follow(self) -> None:
        if self._running_nodes and self.listed():
            self.move_cursor(self._running_nodes[-1][0])
            self.cursor = None


class LogSection(Section):
    """The robot's newest lines. It follows them, unless the reader has scrolled back."""

    EMPTY = "It has logged nothing in the last minute."
    FOLLOWS = True
    KEYS: ClassVar[dict[str, str]] = {"/": "filter"}

    def __init__(self) -> None:
        super().__init__("log", "Log")
        self._kept: deque[Row] = deque(maxlen=KEPT_LINES)
        self._last: tuple[str, str, str] | None = None
        self._repeats = 0

    def clear(self) -> None:
        self._kept.clear()
        self._last, self._repeats = None, 0
        self.show([])

    def add(self, logged: Logged, correction_s: float) -> None:
        """Add lines. One that repeats the line before takes its place, with a count."""
        if logged.skipped:
            self._kept.append(Row(None, (line(f"… {logged.skipped:,} lines are left out", CAUTION),)))
            self._last = None
        for each in logged.lines:
            if (said := (each.level, each.source, each.message)) == self._last:
                self._kept.pop()
            self._last, self._repeats = said, self._repeats + 1 if said == self._last else 1
            style = _LEVEL_STYLES.get(each.level, "")
            body = (
                (f"{each.level} " * (each.level != "INFO"), style),
                (f"{each.source} ", QUIET),
                (each.message, QUIET if style == QUIET else ""),
                (f" ×{self._repeats}" * (self._repeats > 1), STRONG),
            )
            time = (f"{clock_time(each.at_s + correction_s)} ", QUIET)
            self._kept.append(Row(None, (Line(body, (time,)),), each.level))
        self.show([*self._kept])
