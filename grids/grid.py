"""The occupancy grid that every planner works on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

Cell = tuple[int, int]
"""(row, column) from the top left."""


@dataclass(frozen=True)
class Grid:
    """A map of free and blocked cells."""

    rows: int
    cols: int
    blocked: bytes = field(repr=False)
    """One byte a cell, row by row: 0 is free, 1 is blocked."""

    @classmethod
    def empty(cls, rows: int, cols: int) -> Self:
        return cls(rows, cols, bytes(rows * cols))

    def holds(self, cell: Cell) -> bool:
        """Tell whether a cell is on the map."""
        return 0 <= cell[0] < self.rows and 0 <= cell[1] < self.cols

    def is_free(self, cell: Cell) -> bool:
        return self.holds(cell) and not self.blocked[cell[0] * self.cols + cell[1]]

    def neighbours(self, cell: Cell) -> Iterator[Cell]:
        """Yield the free cells that share a side with a cell."""
        row, col = cell
        return filter(self.is_free, ((row - 1, col), (row, col + 1), (row + 1, col), (row, col - 1)))

    def with_obstacles(self, cells: Iterable[Cell]) -> Self:
        blocked = bytearray(self.blocked)
        for row, col in filter(self.holds, cells):
            blocked[row * self.cols + col] = 1
        return type(self)(self.rows, self.cols, bytes(blocked))
