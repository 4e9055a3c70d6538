"""Reads what is typed or pasted into a box: pasted lines as one line, and cells of a map."""

import re
from itertools import product

from grids.grid import Cell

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
