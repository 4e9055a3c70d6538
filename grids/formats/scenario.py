"""Reads the `.scen` files of the MovingAI benchmarks, which give one robot's start and goal a line."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from backends.errors import InputError
from backends.files import delimiter_of, read_text
from grids.grid import Grid
from grids.traffic.oneshot.journeys import Journey

MAX_SCENARIO_BYTES = 16 * 2**20
NO_GOAL = (-1, -1)
_NUMBERS = ("width", "height", "start x", "start y", "goal x", "goal y")
_LAYOUT = f"A line has bucket, map, {', '.join(_NUMBERS)} and length."
_REMARK = re.compile(r"""[\s,;"]*($|#|version\b)""", re.IGNORECASE)


def read_scenario(path: Path, grid: Grid, count: int | None = None) -> tuple[Journey, ...]:
    """Read the first `count` trips of a scenario, or all. Raises `InputError`."""
    text = read_text(path, MAX_SCENARIO_BYTES)
    trips = tuple(islice(_trips(path, text, grid), min(count or len(text), len(text))))
    if not trips:
        raise InputError(path, "", "has no robots", _LAYOUT)
    if count and len(trips) < count:
        raise InputError(path, "", f"has only {len(trips):,} of the {count:,} robots asked for", "Ask for fewer.")
    return trips


def _trips(path: Path, text: str, grid: Grid) -> Iterator[Journey]:
    for number, line in enumerate(text.split("\n"), 1):
        if _REMARK.match(line):
            continue
        width, height, x, y, goal_x, goal_y = _numbers(path, f"line {number}", line)
        if (height, width) != (grid.rows, grid.cols):
            cause = f"it is for a map {width} wide and {height} high, not {grid.cols} and {grid.rows}"
            raise InputError(path, f"line {number}", cause, "Give the map that the scenario names.")
        yield Journey((y, x), None if (goal_y, goal_x) == NO_GOAL else (goal_y, goal_x))


def _numbers(path: Path, place: str, line: str) -> list[int]:
    delimiter = delimiter_of(line, "\t;,")
    separator = delimiter if line.count(delimiter) >= 7 else None
    fields = [field.strip().strip('"') for field in line.split(separator)]
    if len(fields) < 9:
        raise InputError(path, place, f"it has {len(fields)} of 9 fields", _LAYOUT)
    # Where spaces separate the fields, the map's name may have taken several.
    numbers = fields[2:8] if separator else fields[-7:-1]
    for name, field in zip(_NUMBERS, numbers, strict=True):
        if not re.fullmatch(r"-?[0-9]{1,9}(\.0+)?", field):
            raise InputError(path, f"{place}, {name}", f"“{field[:20]}” is not a whole number", _LAYOUT)
    return [int(float(field)) for field in numbers]
