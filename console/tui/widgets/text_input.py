"""Typed input: a box that asks for one line, and the readers of pasted text, cells and paths."""

import os
import re
from itertools import product
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Input

from console.tui.drawing.lines import safe_text
from grids.grid import Cell


class QuestionScreen(ModalScreen[str | None]):
    """A box that asks one question. Its result is the answer, or None for Esc or an empty line."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)")]

    def __init__(self, question: str, example: str = "", typed: str = "") -> None:
        super().__init__(classes="question")
        self._input = Input(typed, placeholder=example, select_on_focus=False)
        self._input.border_title, self._input.border_subtitle = safe_text(question), "⏎ OK · Esc back"

    def compose(self) -> ComposeResult:
        yield self._input

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self.dismiss(submitted.value.strip() or None)


MAX_PASTE_CHARACTERS = 10_000
_LINE_ENDINGS = tuple(".,;:!?")
_CELL = r"\(? *(\d{1,5}) *[, ] *(\d{1,5})(?!\d) *\)?"
_UP_TO = r" *(?:to|through|a|até|-|–|\.\.+|->) *"
_AREA = re.compile(rf"{_CELL}(?:{_UP_TO}{_CELL})?(?:[ ;]|, |and\b|e\b|(?<=\)),)*", re.IGNORECASE)


def one_line(pasted: str) -> str:
    """Join pasted lines with semicolons, since a box would keep only the first."""
    *earlier, last = [line.strip() for line in pasted.splitlines() if line.strip()] or [""]
    joined = " ".join([*(line if line.endswith(_LINE_ENDINGS) else f"{line};" for line in earlier), last])
    # White space at either end keeps the paste apart from the words beside it.
    spaced = " " * pasted[:1].isspace() + joined + " " * pasted[-1:].isspace()
    return "".join(character if character.isprintable() else " " for character in spaced)


def read_areas(text: str) -> list[tuple[Cell, Cell]] | None:
    """Read cells, and rectangles such as "2,3 to 4,6", as pairs of corners. Return None if anything else is there."""
    areas, at = [], 0
    while at < len(text):
        if not (match := _AREA.match(text, at)):
            return None
        first = int(match[1]), int(match[2])
        areas.append((first, (int(match[3]), int(match[4])) if match[3] else first))
        at = match.end()
    return areas


def cells_in(areas: list[tuple[Cell, Cell]], most: int) -> tuple[Cell, ...] | None:
    """List every cell of the rectangles. Return None if there are more than `most`."""
    spans = [[range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True)] for corners in areas]
    if sum(len(rows) * len(cols) for rows, cols in spans) > most:
        return None
    return tuple(cell for rows, cols in spans for cell in product(rows, cols))


def absolute_path(path: str) -> str:
    """Make a typed path absolute, since the station may have been started in another folder."""
    return str(Path(os.path.expanduser(path.strip("'\""))).absolute())  # noqa: PTH111 - Path's raises for `~nobody`
