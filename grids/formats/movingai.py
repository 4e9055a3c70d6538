"""Reads the `.map` files of the MovingAI benchmarks."""

import re
from pathlib import Path

from backends.errors import InputError
from backends.files import repeated_key
from grids.formats.model import Map, check_size
from grids.grid import Grid

_UNKNOWN_MARK = re.compile(r"[^.GS@OTWgsotw]")
_BLOCKED = bytes(chr(mark) not in ".GSgs" for mark in range(256))
"""Ground and swamp can be crossed; trees, water and what is out of bounds cannot."""


def read_movingai(path: Path, text: str) -> Map:
    lines = ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    sizes: dict[str, int] = {}
    for number, line in lines:
        match line.lower().split():
            case ["map"]:
                break
            case ["height" | "width" as key, value] if value.isdecimal() and len(value) < 10:
                if key in sizes:
                    raise repeated_key(path, f"line {number}", key)
                sizes[key] = int(value)
            case ["type", *_]:
                continue
            case _:
                remedy = "The header is `type octile`, `height N`, `width N` and `map`."
                raise InputError(path, f"line {number}", "it is not part of a MovingAI header", remedy)
    for key in ("height", "width"):
        if key not in sizes:
            raise InputError(path, key, "it is missing", f"Add `{key} N` before the line `map`.")
    rows, cols = sizes["height"], sizes["width"]
    check_size(path, "", rows, cols)
    body = dict(lines)
    for number, line in body.items():
        if mark := _UNKNOWN_MARK.search(line):
            place = f"line {number}, cell {mark.start() + 1}"
            raise InputError(path, place, f"{mark[0]!r} is not a MovingAI terrain", "Use one of . G S @ O T W.")
        if len(line) != cols:
            raise InputError(path, f"line {number}", f"it has {len(line)} cells, and the width is {cols}")
    if len(body) != rows:
        raise InputError(path, "height", f"it is {rows}, and the map has {len(body)} rows")
    return Map(Grid(rows, cols, "".join(body.values()).encode().translate(_BLOCKED)))
