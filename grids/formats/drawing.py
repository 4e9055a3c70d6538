"""Reads a map drawn in plain text: `.` is free, `#` is blocked, `@` is the start and a letter is a checkpoint."""

import re
from pathlib import Path

from backends.errors import InputError
from grids.formats.model import Map, check_size
from grids.grid import Cell, Grid

LEGEND = "Draw `.` for free, `#` for blocked, `@` or S for the start and a letter for a checkpoint."
_SEPARATED = re.compile(r"\S(?:(?:[ \t]+|[,;] ?)\S)+")
_SPECIAL = re.compile(r"[^.#]")
_BLOCKED = bytes(mark == ord("#") for mark in range(256))


def read_drawing(path: Path, text: str) -> Map:
    lines = {number: line.strip() for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    if all(map(_SEPARATED.fullmatch, lines.values())):
        lines = {number: re.sub(r"[\s,;]", "", line) for number, line in lines.items()}
    first, cols = next((number, len(line)) for number, line in lines.items())
    marked: dict[str, Cell] = {}
    for row, (number, line) in enumerate(lines.items()):
        for match in _SPECIAL.finditer(line):
            mark, place = match[0].upper(), f"line {number}, cell {match.start() + 1}"
            if not (match[0].isascii() and (mark.isalpha() or mark == "@")):
                raise InputError(path, place, f"{match[0]!r} is not a mark of a drawn map", LEGEND)
            if mark in marked:
                raise InputError(path, place, f"`{mark}` is drawn twice", LEGEND)
            marked[mark] = (row, match.start())
        if len(line) != cols:
            cause = f"it has {len(line)} cells, and line {first} has {cols}"
            raise InputError(path, f"line {number}", cause, "Make every row as long as the first.")
    check_size(path, "", len(lines), cols)
    start = marked.pop("@", None) or marked.pop("S", None)
    grid = Grid(len(lines), cols, "".join(lines.values()).encode().translate(_BLOCKED))
    return Map(grid, start, dict(sorted(marked.items())))
