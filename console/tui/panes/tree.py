"""A robot's behaviour tree, with each node's status."""

from collections.abc import Sequence

from console.protocol.events import Event, TreeUpdate
from console.tui.drawing.lines import ALARM, GOOD, PROPOSED, QUIET, Line, Row
from console.tui.layout import PaneSpec
from console.tui.panes.pane import ListPane

_STATUSES = {
    "running": ("▶ running", PROPOSED),
    "success": ("✓ success", GOOD),
    "failure": ("✗ failure", ALARM),
    "invalid": ("· idle   ", QUIET),
}


class TreePane(ListPane):
    """The tree of the watched robot. It scrolls to the node that is running."""

    SPEC = PaneSpec("tree", "Tree", "f7", "detail", "behaviour tree", tall=True)
    EMPTY = "No work yet. This shows the robot selected in the fleet, or else the one last dealt with."
    HAS_CURSOR = False

    def __init__(self) -> None:
        super().__init__()
        self._running_nodes: list[tuple[int, str]] = []

    def receive(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, TreeUpdate):
                self._draw(event)

    def _draw(self, tree: TreeUpdate) -> None:
        self.set_title(f"{self.SPEC.title}: {tree.robot}")
        rows = []
        for number, node in enumerate(tree.nodes):
            below = next((other.depth for other in tree.nodes[number + 1 :] if other.depth <= node.depth), 0)
            branch = "  " * (node.depth - 1) + ("├ " if below == node.depth else "└ ") if node.depth else ""
            body = ((node.name, QUIET if node.status == "invalid" else ""), (f"  {node.feedback}", ALARM))
            rows.append(Row(number, (Line(body, (_STATUSES[node.status], (f" {branch}", QUIET))),)))
        self.show(rows)
        # A mission's tree is taller than the pane. Between steps the reader may scroll where they like.
        running = [(number, node.name) for number, node in enumerate(tree.nodes) if node.status == "running"]
        if running != self._running_nodes:
            self._running_nodes = running
            self._follow()

    def on_resize(self) -> None:
        self.call_after_refresh(self._follow)

    def _follow(self) -> None:
        if self._running_nodes and self.listed():
            self.move_cursor(self._running_nodes[-1][0])
            self.cursor = None
