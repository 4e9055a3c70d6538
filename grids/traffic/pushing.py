"""Improves a window by large-neighbourhood search with priority inheritance.

A delayed robot takes a better path, also through other robots. Each that it pushes then finds a new path in turn, and
may push further. The whole chain is kept if the weighted delay has not grown by more than annealing allows.
"""

import math
from typing import NamedTuple

import numpy as np

from grids.jit import NONE, Array, entry, inner, random_bits, wide
from grids.traffic.roadmap import STEP_COST, PoseGraph
from grids.traffic.window import MOST_PRICE, Window, book, find_path, in_the_way, price

LONGEST_CHAIN, LARGEST_GROUP = 40, 10
"""In a chain each robot pushes one other, which finds a way through a dense crowd. In a group each may push several."""
MOST_NOTICE_STEPS = 7
"""A robot pushes as early as it may, and a queue that has to turn round first could never give way to that."""


class UndoLog(NamedTuple):
    """The robots of one attempt, in the order in which they joined it, with what they had before."""

    robots: Array
    delay: Array
    path: Array


def new_undo_log(window: Window) -> UndoLog:
    count = len(window.robots)
    return UndoLog(np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros_like(window.path))


@entry
def price_all(graph: PoseGraph, window: Window) -> None:
    for robot in range(len(window.robots)):
        window.robots[robot].delay = price(graph, window, robot)


@entry
def improve(graph: PoseGraph, window: Window, undo: UndoLog, order: Array, effort: int, heat: float) -> None:
    """Try these robots in turn, over and over, until so many states have been expanded or none of them is delayed."""
    end, delayed = window.search.expanded + effort, True
    while delayed:
        delayed = False
        for robot in order:
            if window.search.expanded >= end:
                return
            if window.robots[robot].delay > 0:
                delayed = True
                window.search.expanded += 1
                _attempt(graph, window, undo, robot, heat)


@inner
def _attempt(graph: PoseGraph, window: Window, undo: UndoLog, first: int, heat: float) -> None:
    search, robots = window.search, window.robots
    search.attempt += 1
    search.pushes_one = random_bits(window.rng) % 2
    most = LONGEST_CHAIN if search.pushes_one else LARGEST_GROUP
    push_price = 1 + random_bits(window.rng) % (STEP_COST * (1 if search.pushes_one else 4))
    notice = random_bits(window.rng) % (MOST_NOTICE_STEPS + 1)
    slack = _join(graph, window, undo, wide(0), first) - heat * math.log((random_bits(window.rng) + 1) / 2**31)
    joined, done = 1, 0
    while done < joined:
        robot = undo.robots[done]
        own = robots[robot]
        search.push_price = push_price if joined < most else 0
        search.notice = max(0, notice - search.gap * done)  # With a gap, each has to leave before its pusher moves.
        most_delay = wide(min(slack / own.weight, own.delay if done == 0 else MOST_PRICE))
        delay = find_path(graph, window, robot, most_delay)
        if delay == NONE:
            _revert(graph, window, undo, joined, done)
            return
        own.delay, slack = delay, slack - delay * own.weight
        for step in range(own.fixed + 1, window.path.shape[1]):
            before, node = graph.node[window.path[robot, step - 1]], graph.node[window.path[robot, step]]
            other = in_the_way(graph, window, robot, wide(before), wide(node), step)
            if other >= 0:
                slack += _join(graph, window, undo, joined, other)
                joined += 1
        book(graph, window, robot, robot)
        done += 1


@inner
def _join(graph: PoseGraph, window: Window, undo: UndoLog, place: int, robot: int) -> float:
    """Take a robot's path off the floor, and return the weighted delay that it had."""
    own = window.robots[robot]
    own.attempt, undo.robots[place], undo.delay[place] = window.search.attempt, robot, own.delay
    for step in range(window.path.shape[1]):
        undo.path[place, step] = window.path[robot, step]
    book(graph, window, robot, wide(NONE))
    weighted: float = own.weight * own.delay
    return weighted


@inner
def _revert(graph: PoseGraph, window: Window, undo: UndoLog, joined: int, done: int) -> None:
    for place in range(done):
        book(graph, window, undo.robots[place], wide(NONE))
    for place in range(joined):
        robot = undo.robots[place]
        window.robots[robot].delay = undo.delay[place]
        for step in range(window.path.shape[1]):
            window.path[robot, step] = undo.path[place, step]
        book(graph, window, robot, robot)
