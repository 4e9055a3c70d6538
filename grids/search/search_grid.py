"""The grid that searches run on, and the choice between the interpreted and the compiled search."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from threading import Event, get_ident
from types import ModuleType
from typing import Self

from grids.grid import Cell, Grid
from grids.route import SIDES, RouteRequest, Side
from grids.search import astar as search
from grids.search.astar import BLOCKED, COL_STEP, FREE, ONE_WAY, ROW_STEP

Way = list[int]
"""A path as cell numbers, which count row by row."""

MAX_INTERPRETED_CELLS = 128 * 128
"""The size of grid up to which a search is over long before the compiler would have loaded."""
KEEP_TO_PRICE = 3
"""A step's price for each cell of distance from the side. Going one cell nearer and back takes only two steps."""

_loaded: dict[str, ModuleType] = {}
_deferred = Event()


@dataclass(frozen=True)
class SearchGrid:
    """A grid as one request sees it: with its avoided cells, its one-way entries and the price of each step."""

    rows: int
    cols: int
    marks: bytes = field(repr=False)
    prices: tuple[tuple[int, ...], tuple[int, ...]] | None = field(default=None, repr=False)
    """The price of a step along each row and along each column, or None if all are 1."""

    @classmethod
    def of(cls, grid: Grid, request: RouteRequest) -> Self:
        marks = bytearray(grid.with_obstacles(request.avoid).blocked)
        directions = list(SIDES.values())
        no_entry = [(b, directions.index((b[0] - a[0], b[1] - a[1]))) for a, b in request.barred]
        for entry in request.entries:
            no_entry += [(entry.cell, way) for way in range(4) if way != (list(SIDES).index(entry.side) + 2) % 4]
        for cell, direction in no_entry:
            if grid.holds(cell) and marks[number := cell[0] * grid.cols + cell[1]] != BLOCKED:
                marks[number] |= ONE_WAY << direction
        return cls(grid.rows, grid.cols, bytes(marks), _prices(grid, request.keep_to) if request.keep_to else None)

    def number(self, cell: Cell) -> int:
        return cell[0] * self.cols + cell[1]

    def cell(self, number: int) -> Cell:
        return divmod(number, self.cols)

    def without(self, numbers: Iterable[int]) -> Self:
        """Return a copy with these cells blocked."""
        marks = bytearray(self.marks)
        for number in numbers:
            marks[number] = BLOCKED
        return replace(self, marks=bytes(marks))

    def is_two_way(self) -> bool:
        return not self.marks.translate(None, bytes((FREE, BLOCKED)))

    def steps_from(self, number: int) -> Iterator[int]:
        """Yield the cells that can be entered from a cell."""
        row, col = divmod(number, self.cols)
        for direction in range(4):
            near_row, near_col = row + ROW_STEP[direction], col + COL_STEP[direction]
            near = near_row * self.cols + near_col
            inside = 0 <= near_row < self.rows and 0 <= near_col < self.cols
            if inside and not self.marks[near] & (BLOCKED | ONE_WAY << direction):
                yield near

    def price(self, here: int, there: int) -> int:
        if self.prices is None:
            return 1
        row, col = divmod(here, self.cols)
        return self.prices[0][row] if there // self.cols == row else self.prices[1][col]

    def cost(self, way: Sequence[int]) -> int:
        return len(way) - 1 if self.prices is None else sum(self.price(*step) for step in pairwise(way))

    def way(self, start: int, goal: int) -> Way | None:
        """Find the cheapest path between two cells. The start may be blocked."""
        if not (fast := _compiled_search(len(self.marks))):
            return self._interpreted_way(start, goal)
        if self.prices:
            return fast.cheapest_way(self.marks, start, goal, *self.prices).tolist() or None
        return fast.shortest_way(self.marks, self.rows, self.cols, start, goal).tolist() or None

    def _interpreted_way(self, start: int, goal: int) -> Way | None:
        came, cells = bytearray(len(self.marks)), [0] * len(self.marks)
        if self.prices:
            found = search.cheapest(self.marks, start, goal, came, *self.prices)
        else:
            found = search.shortest(self.marks, self.rows, self.cols, start, goal, came, cells, cells.copy())
        return cells[search.trace(came, self.cols, start, goal, cells) :] if found else None


def direct_path(grid: Grid, start: Cell, goal: Cell) -> tuple[Cell, ...]:
    """Find the shortest path between two cells, or nothing. Most requests are of this kind, so it prepares nothing."""
    rows, cols, marks = grid.rows, grid.cols, grid.blocked
    (start_row, start_col), (goal_row, goal_col) = start, goal
    if not (0 <= start_row < rows and 0 <= start_col < cols and 0 <= goal_row < rows and 0 <= goal_col < cols):
        return ()
    first, last = start_row * cols + start_col, goal_row * cols + goal_col
    if marks[last]:
        return ()
    if fast := _loaded.get("search") or _compiled_search(len(marks)):
        path: tuple[Cell, ...] = fast.path_finder(rows, cols, get_ident())(marks, first, last)
        return path
    return tuple(divmod(number, cols) for number in SearchGrid(rows, cols, marks).way(first, last) or ())


def step_table(grid: Grid, start: Cell) -> "array[int]":
    """Count the steps from a cell to each cell of the map, row by row. It is negative where there is no way."""
    size = len(grid.blocked)
    steps, queue = array("i", [-1]) * size, array("i", [0]) * size
    if grid.is_free(start):
        flood = (_compiled_search(size) or search).steps_from
        flood(grid.blocked, grid.rows, grid.cols, start[0] * grid.cols + start[1], steps, queue)
    return steps


def load_compiled_search() -> ModuleType:
    """Load the compiled search now, and use it for every later search in this process."""
    from grids.search import compiled

    compiled.shortest_path(bytes(1), 1, 1, 0, 0)
    compiled.shortest_way(bytes(1), 1, 1, 0, 0)
    compiled.cheapest_way(bytes(1), 0, 0, (1,), (1,))
    compiled.steps_from(bytes(1), 1, 1, 0, array("i", [-1]), array("i", [0]))
    return _loaded.setdefault("search", compiled)


def defer_compiled_search() -> None:
    """Keep every search interpreted, however large its map, until `load_compiled_search` is called."""
    _deferred.set()


def _compiled_search(cells: int) -> ModuleType | None:
    worth_loading = cells > MAX_INTERPRETED_CELLS and not _deferred.is_set()
    return _loaded.get("search") or (load_compiled_search() if worth_loading else None)


def joined(ways: Sequence[Way]) -> Way:
    """Join paths of which each starts where the one before ends."""
    return [ways[0][0], *(number for way in ways for number in way[1:])]


def _prices(grid: Grid, side: Side) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Price the steps by their distance from a side.

    It counts from the outermost free line, so a margin changes nothing.
    """
    follows_rows = side in ("top", "bottom")
    size = grid.rows if follows_rows else grid.cols

    def is_open(line: int) -> bool:
        cols = grid.cols
        return FREE in (grid.blocked[line * cols : (line + 1) * cols] if follows_rows else grid.blocked[line::cols])

    wall = next(filter(is_open, range(size) if side in ("top", "left") else reversed(range(size))), 0)
    rising = tuple(1 + KEEP_TO_PRICE * abs(line - wall) for line in range(size))
    return (rising, (1,) * grid.cols) if follows_rows else ((1,) * grid.rows, rising)
