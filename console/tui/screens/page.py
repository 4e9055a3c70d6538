"""A page to read over the main screen. It leaves the status line in view."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from console.tui.drawing.lines import Line, Row, line
from console.tui.widgets.rows import Rows


class Page(Rows):
    """A list with no cursor, for text to read."""

    HAS_CURSOR = False
    KEYS: ClassVar[dict[str, str]] = {"↑↓": "scroll", "/": "filter", "Esc": "back"}

    def write(self, paragraphs: Sequence[Sequence[Line]]) -> None:
        self.show([Row(None, (each,)) for paragraph in paragraphs for each in (*paragraph, line(""))][:-1])


class PageScreen(ModalScreen[None]):
    """A screen that holds one page, and closes on Esc."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self, page: Page) -> None:
        super().__init__(classes="sheet")
        self.page = page

    def compose(self) -> ComposeResult:
        yield self.page
