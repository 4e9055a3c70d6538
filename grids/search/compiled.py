"""The searches of `grids.search.astar`, compiled. Each returns the cells of its path, or nothing if there is none."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from threading import get_ident
from typing import Any

import numpy as np

from grids.grid import Cell
from grids.jit import compiled, for_arguments
from grids.search import astar as search

MAX_TABLED_CELLS = 2**17

_shortest: Any = compiled(search.shortest)
_cheapest: Any = compiled(search.cheapest)
_trace: Any = compiled(search.trace)
steps_from: Any = compiled(search.steps_from)


@compiled
def shortest_way(marks: bytes, rows: int, cols: int, start: int, goal: int) -> Any:
    came, now, later = np.zeros(len(marks), np.uint8), np.empty(len(marks), np.int32), np.empty(len(marks), np.int32)
    found = _shortest(marks, rows, cols, start, goal, came, now, later)
    return now[_trace(came, cols, start, goal, now) if found else len(now) :].astype(np.intp)


@compiled
def _cheapest_way(marks: bytes, start: int, goal: int, along_row: Any, along_col: Any) -> Any:
    came, cells = np.zeros(len(marks), np.uint8), np.empty(len(marks), np.int32)
    found = _cheapest(marks, start, goal, came, along_row, along_col)
    return cells[_trace(came, len(along_col), start, goal, cells) if found else len(cells) :].astype(np.intp)


def cheapest_way(marks: bytes, start: int, goal: int, along_row: tuple[int, ...], along_col: tuple[int, ...]) -> Any:
    return _cheapest_way(marks, start, goal, np.array(along_row, np.int64), np.array(along_col, np.int64))


def shortest_path(marks: bytes, rows: int, cols: int, start: int, goal: int) -> tuple[Cell, ...]:
    return path_finder(rows, cols, get_ident())(marks, start, goal)


@lru_cache(maxsize=8)
def path_finder(rows: int, cols: int, thread: int) -> Callable[[bytes, int, int], tuple[Cell, ...]]:
    """Make a search for one thread and map size. It reuses its buffers, which on a small map saves most of the time."""

    def afresh(marks: bytes, start: int, goal: int) -> tuple[Cell, ...]:
        way_rows, way_cols = np.divmod(shortest_way(marks, rows, cols, start, goal), cols)
        return tuple(zip(way_rows.tolist(), way_cols.tolist(), strict=True))

    if rows * cols > MAX_TABLED_CELLS:
        return afresh
    cells = np.fromiter(product(range(rows), range(cols)), object, rows * cols)
    numbers = np.empty(3 * rows * cols, np.intp)
    way_into = for_arguments(_way_into, b"", 0, 0, 0, numbers)
    return lambda marks, start, goal: tuple(cells[numbers[way_into(marks, cols, start, goal, numbers) :]].tolist())


@compiled
def _way_into(marks: bytes, cols: int, start: int, goal: int, numbers: Any) -> Any:
    size = len(marks)
    came = numbers[:size].view(np.uint8)[:size]
    for cell in range(size):
        came[cell] = marks[cell] == search.BLOCKED  # As if it were done with: one test then passes over both.
    found = _shortest(marks, size // cols, cols, start, goal, came, numbers[size:], numbers[2 * size :])
    return _trace(came, cols, start, goal, numbers) if found else len(numbers)
