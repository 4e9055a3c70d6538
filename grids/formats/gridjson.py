"""Reads grid JSON: one object for a map, or one a line for route tasks."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backends.errors import InputError
from backends.files import parse_json, read_text, repeated_key
from grids.formats.model import Map, check_size
from grids.grid import Cell, Grid
from grids.route import RouteRequest

MAX_CHECKPOINTS = 64
MAX_TASK_CELLS = 2**28
"""The limit on the cells of all the tasks of one file together."""


@dataclass(frozen=True)
class RouteTask:
    """A map and the route that is wanted on it."""

    floor: Map
    request: RouteRequest


def read_grid_json(path: Path, text: str) -> Map:
    return _Fields.parse(path, text, None).map()


def read_tasks(path: Path) -> list[RouteTask]:
    """Read a file of route tasks, one grid JSON a line. Raises `InputError`."""
    tasks, cells = [], 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line := line.strip("\ufeff \t\x1a"):
            tasks.append(_Fields.parse(path, line, number).task())
            if (cells := cells + len(tasks[-1].floor.grid.blocked)) > MAX_TASK_CELLS:
                cause = f"the tasks have more than {MAX_TASK_CELLS:,} cells in all"
                raise InputError(path, f"line {number}", cause, "Split the file.")
    if not tasks:
        raise InputError(path, "", "holds no tasks", "Give one grid JSON a line.")
    return tasks


@dataclass(frozen=True)
class _Fields:
    path: Path
    line: str
    values: dict[str, Any]

    @classmethod
    def parse(cls, path: Path, text: str, number: int | None) -> "_Fields":
        line = f"line {number}" if number else ""
        data = parse_json(text, path, number or 1, "Give one whole grid JSON a line." if number else "")
        if not isinstance(data, dict):
            raise InputError(path, line, "is not a grid", "Give an object with `rows`, `cols` and `obstacles`.")
        values: dict[str, Any] = {}
        for written, value in data.items():
            if (key := written.strip().lower().replace("-", "_")) in values:
                raise repeated_key(path, line, key)
            values[key] = value
        return cls(path, line, values)

    def map(self) -> Map:
        rows, cols = (self._whole(key, self._required(key)) for key in ("rows", "cols"))
        check_size(self.path, self.line, rows, cols)
        grid = Grid.empty(rows, cols)
        if not isinstance(obstacles := self._required("obstacles"), list):
            raise self._error("obstacles", "it must be a list of cells", "Write [[row, column], ...].")
        grid = grid.with_obstacles(self._cell(f"obstacles[{n}]", cell, grid) for n, cell in enumerate(obstacles))
        start = None if self.values.get("start") is None else self._cell("start", self.values["start"], grid)
        if start and not grid.is_free(start):
            raise self._error("start", f"({start[0]},{start[1]}) is an obstacle", "Choose a free cell.")
        named = self.values.get("checkpoints") or {}
        if not isinstance(named, dict) or len(named) > MAX_CHECKPOINTS or not all(map(str.strip, named)):
            cause = f"it must name at most {MAX_CHECKPOINTS} cells"
            raise self._error("checkpoints", cause, 'Write {"A": [row, column], ...}.')
        return Map(grid, start, {name: self._cell(f"checkpoints.{name}", cell, grid) for name, cell in named.items()})

    def task(self) -> RouteTask:
        floor = self.map()
        if floor.start is None or not floor.checkpoints:
            raise self._error("checkpoints" if floor.start else "start", "it is missing", "A task needs one.")
        visit = tuple(floor.checkpoints.values())
        return RouteTask(floor, RouteRequest(floor.start, visit, self._flag("ordered"), self._flag("no_revisit")))

    def _required(self, key: str) -> Any:
        if self.values.get(key) is None:
            raise self._error(key, "it is missing", "A grid has `rows`, `cols` and `obstacles`, which may be [].")
        return self.values[key]

    def _flag(self, key: str) -> bool:
        spellings = {"true": True, "1": True, "false": False, "0": False, "none": False}
        if (flag := spellings.get(str(self.values.get(key)).strip().lower())) is None:
            raise self._error(key, "it must be true or false")
        return flag

    def _whole(self, key: str, value: object) -> int:
        if type(value) is int or (type(value) is float and value.is_integer()):
            return int(value)
        if isinstance(value, str) and value.strip().isdecimal() and len(value) < 10:
            return int(value)
        raise self._error(key, f"{json.dumps(value)[:30]} is not a whole number")

    def _cell(self, key: str, value: object, grid: Grid) -> Cell:
        if not isinstance(value, list) or len(value) != 2:
            raise self._error(key, "it is not a cell", "Write [row, column].")
        row, col = self._whole(key, value[0]), self._whole(key, value[1])
        if not grid.holds((row, col)):
            remedy = f"Rows run from 0 to {grid.rows - 1} and columns from 0 to {grid.cols - 1}."
            raise self._error(key, f"({row},{col}) is off the map", remedy)
        return row, col

    def _error(self, key: str, cause: str, remedy: str = "") -> InputError:
        return InputError(self.path, ", ".join(filter(None, (self.line, key))), cause, remedy)
