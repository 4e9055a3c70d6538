"""A* over whole paths, which solves most small grids with no solver to load. Every step must cost 1.

A shortest route never comes back beside its own leg, since it could have stepped across, so such cells are `excluded`.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, pairwise
from typing import NamedTuple

from grids.search.astar import BLOCKED, FREE
from grids.search.norevisit.task import NoRevisitOutcome, NoRevisitTask, walked
from grids.search.search_grid import SearchGrid, Way
from grids.search.tour import costs_to_finish

Trail = tuple[int, int, "Trail | None"]
"""A path as a linked list: its last step, and the trail before it."""


class Bitboard:
    """Sets of cells as the bits of an integer, so that a whole wave of a search is a few operations.

    Rows lie one bit apart, so that a shift cannot carry a cell from one edge to the other.
    """

    def __init__(self, floor: SearchGrid) -> None:
        self._stride = floor.cols + 1
        self.bits = [1 << number + number // floor.cols for number in range(len(floor.marks))]
        self.open = sum(bit for bit, mark in zip(self.bits, floor.marks, strict=True) if mark != BLOCKED)
        self.two_way = sum(bit for bit, mark in zip(self.bits, floor.marks, strict=True) if mark == FREE)

    def around(self, cells: int) -> int:
        """Return the cells that share a side with any of these."""
        return cells << 1 | cells >> 1 | cells << self._stride | cells >> self._stride

    def passable(self, ends: int, free: int) -> int:
        """Return `free` without its dead ends, and without what is cut off from all of `ends`."""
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
        """Return the steps to the goal, and some of the cells that every path to it must take."""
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


class _State(NamedTuple):
    head: int
    left: int
    """What remains: a count of legs or a set of stops."""
    free: int
    excluded: int = 0


class _InOrder:
    """The search rules for a fixed order. Short legs are laid first, since they have few shapes to try."""

    def __init__(self, task: NoRevisitTask) -> None:
        self._floor, self._board = task.floor, Bitboard(task.floor)
        bits = self._board.bits
        free = self._board.open & ~sum(bits[point] for point in task.points)
        self._legs = sorted(pairwise(task.points), key=lambda leg: -self._steps(leg[0], leg[1], free)[0])
        self._ends = [sum({bits[end] for leg in self._legs[:n] for end in leg}) for n in range(len(self._legs))]
        self.first = _State(self._legs[-1][0], len(self._legs), free)

    def following(self, state: _State) -> Iterator[tuple[int, _State]]:
        board, goal = self._board, self._legs[state.left - 1][1]
        steps = list(self._floor.steps_from(state.head))
        if goal in steps:
            yield goal, _State(self._legs[state.left - 2][0], state.left - 1, state.free)
            return
        excluded = state.excluded | board.around(board.bits[state.head]) & board.two_way
        for near in steps:
            if (bit := board.bits[near]) & state.free & ~state.excluded:
                free = board.passable(bit | board.bits[goal] | self._ends[state.left - 1], state.free ^ bit)
                yield near, _State(near, state.left, free, excluded & free)

    def estimate(self, state: _State) -> float:
        if not state.left:
            return 0
        total, taken = self._steps(state.head, self._legs[state.left - 1][1], state.free & ~state.excluded)
        for start, goal in reversed(self._legs[: state.left - 1]):
            if total < math.inf:
                steps, narrows = self._steps(start, goal, state.free & ~taken)
                total, taken = total + steps, taken | narrows
        return total

    def _steps(self, start: int, goal: int, free: int) -> tuple[float, int]:
        return self._board.distance(self._board.bits[start], self._board.bits[goal], free)


class _InAnyOrder:
    """The search rules for stops in any order."""

    def __init__(self, task: NoRevisitTask) -> None:
        self._task, self._board = task, Bitboard(task.floor)
        self._points = [self._board.bits[point] for point in task.points]
        free = self._board.open & ~sum(self._points)
        costs = [[self._board.distance(here, there, free)[0] for there in self._points] for here in self._points]
        self._table = costs_to_finish(costs, {task.points.index(end) for end in task.ends or ()})
        self.first = _State(task.points[0], len(self._table) - 1, free)

    def following(self, state: _State) -> Iterator[tuple[int, _State]]:
        board, ahead = self._board, self._ahead(state)
        stops = sum(ahead.values())
        excluded = state.excluded | board.around(board.bits[state.head]) & board.two_way
        for near in self._task.floor.steps_from(state.head):
            if (bit := board.bits[near]) & (state.free | stops) & ~state.excluded:
                free = board.passable(bit | stops, state.free & ~bit)
                if bit & stops:
                    yield near, _State(near, state.left ^ 1 << self._points.index(bit) - 1, free)
                else:
                    yield near, _State(near, state.left, free, excluded & (free | stops))

    def estimate(self, state: _State) -> float:
        board, head, ahead = self._board, self._board.bits[state.head], self._ahead(state)
        if not ahead:
            return self._table[0][self._points.index(head)]
        room = state.free | head | sum(ahead.values())
        ways_in = [(board.around(bit) & room).bit_count() for bit in ahead.values()]
        if 0 in ways_in or ways_in.count(1) > 1:
            return math.inf
        totals = (
            board.distance(head, bit, state.free & ~state.excluded)[0] + self._table[state.left ^ 1 << stop - 1][stop]
            for stop, bit in ahead.items()
            if not bit & state.excluded
        )
        return min(totals, default=math.inf)

    def _ahead(self, state: _State) -> dict[int, int]:
        return {stop: bit for stop, bit in enumerate(self._points[1:], 1) if state.left >> stop - 1 & 1}


def exhaustive_search(task: NoRevisitTask, known: Way | None, most_paths: int) -> NoRevisitOutcome:
    """Search for a route shorter than `known`, and give up after `most_paths` partial paths."""
    rules = _InOrder(task) if task.ends is None else _InAnyOrder(task)
    limit, tick = len(known) - 1 if known else math.inf, count(1)
    queue: list[tuple[float, int, int, _State, Trail | None]] = [(0, 0, 0, rules.first, None)]
    rivals: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    while queue:
        _, minus_steps, _, state, trail = heappop(queue)
        if not state.left:
            return NoRevisitOutcome(_unwound(trail, task.points[0]), True)
        steps = 1 - minus_steps
        for near, then in rules.following(state):
            others = rivals[then.head, then.left]
            if any(fewer <= steps and then.free & free == then.free for fewer, free in others):
                continue
            others.append((steps, then.free))
            if (number := next(tick)) > most_paths:
                return NoRevisitOutcome(known, False)
            if (total := steps + rules.estimate(then)) < limit:
                heappush(queue, (total, -steps, -number, then, (state.head, near, trail)))
    return NoRevisitOutcome(known, True)


def _unwound(trail: Trail | None, start: int) -> Way:
    following = {}
    while trail:
        here, there, trail = trail
        following[here] = there
    return walked(following, start)
