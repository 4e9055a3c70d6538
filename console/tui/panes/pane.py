"""The base classes of the panes above the conversation.

To add one, subclass `ListPane` in a file of its own, give it a `SPEC`, and name it in `main_screen.PANES`. Its key, its
tab, its command in Ctrl+P and its line in the help follow from that.
"""

from collections.abc import Sequence
from typing import ClassVar

from textual.widget import Widget

from console.protocol.events import Event
from console.tui.layout import PaneSpec
from console.tui.state import StationState
from console.tui.widgets.rows import Rows


class Pane(Widget):
    """A view of the station. It acts only by posting `SendRequest` and `ShowHint`."""

    SPEC: ClassVar[PaneSpec]
    KEYS: ClassVar[dict[str, str]] = {}
    """What the pane's own keys do, for its border and for the help."""

    def receive(self, events: Sequence[Event]) -> None:
        """Take the events that have just arrived. A pane that keeps a history overrides this."""

    def show_state(self, state: StationState) -> None:
        """Draw the present state. This is called often, and at least once a second."""


class ListPane(Rows, Pane):
    """A pane that is a list, with a cursor and a filter."""

    def __init__(self) -> None:
        super().__init__(self.SPEC.name, section=True)
        self.set_title(self.SPEC.title)
