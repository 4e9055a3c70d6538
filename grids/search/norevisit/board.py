"""Sets of cells as the bits of an integer, so that a whole wave of a search is a few operations."""

import math

from grids.search.astar import BLOCKED, FREE
from grids.search.search_grid import SearchGrid


class Bitboard:
    """Rows lie one bit apart, so that a shift cannot carry a cell from one edge to the other."""

    def __init__(self, floor: SearchGrid) -> None:
        self._stride = floor.cols + 1
        self.bits = [1 << number + number // floor.cols for number in range(len(floor.marks))]
        self.open = sum(bit for bit, mark in zip(self.bits, floor.marks, strict=True) if mark != BLOCKED)
        self.two_way = sum(bit for bit, mark in zip(self.bits, floor.marks, strict=True) if mark == FREE)

    def around(self, cells: int) -> int:
        return cells << 1 | cells >> 1 | cells << self._stride | cells >> self._stride

    def passable(self, ends: int, free: int) -> int:
        """`free` without its dead ends, and without what is cut off from all of `ends`."""
        stride, before = self._stride, -1
        while free != before:
            both, before = free | ends, free
            left, right, up, down = both << 1, both >> 1, both << stride, both >> stride
            free &= (left | right) & (up | down) | left & right | up & down
        cut_off = free
        while ends := (ends << 1 | ends >> 1 | ends << stride | ends >> stride) & cut_off:
            cut_off ^= ends
        return free ^ cut_off

    def distance(self, wave: int, goal: int, free: int) -> tuple[float, int]:
        """The steps to the goal, and some of the cells that every way to it must take."""
        stride, steps, narrows = self._stride, 0, 0
        free |= goal
        while wave := (wave << 1 | wave >> 1 | wave << stride | wave >> stride) & free:
            steps += 1
            if wave & goal:
                return steps, narrows
            if not wave & wave - 1:
                narrows |= wave
            free ^= wave
        return math.inf, 0
