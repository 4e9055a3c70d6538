"""The question before quitting while robots move."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Static

from console.protocol.events import FleetUpdate
from console.tui.drawing.lines import CAUTION, QUIET, STRONG, safe_text
from robots.core.state import AUTONOMOUS

MOST_NAMED = 6


def busy_robots(fleet: FleetUpdate | None) -> list[str]:
    """List the robots that move, fly or have work."""
    robots = fleet.robots if fleet else ()
    return [r.id for r in robots if r.moving or r.job or (r.task and r.mode != AUTONOMOUS) or r.posture == "flying"]


class QuitScreen(ModalScreen[bool]):
    """A box that says what quitting will do to the robots. Its result is whether to quit."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("n,escape", "dismiss(False)")]

    def __init__(self, robots: Sequence[str], *, ends_station: bool) -> None:
        super().__init__(classes="question")
        named = ", ".join(robots[:MOST_NAMED]) + f" and {len(robots) - MOST_NAMED} more" * (len(robots) > MOST_NAMED)
        after = (
            "The station ends with this console: their work is cancelled, and they halt, land or sit."
            if ends_station
            else "The station goes on, and so does their work; steering and following end. Ctrl+X stops them first."
        )
        keys = (("y", STRONG), (" quit   ", QUIET), ("n", STRONG), (" stay", QUIET))
        self._text = Static(safe_text((f"Under way: {named}.\n", CAUTION), f"{after}\n\n", *keys))
        self._text.border_title = "Quit while robots move?"

    def compose(self) -> ComposeResult:
        yield self._text
