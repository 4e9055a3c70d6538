"""A traffic plan with its clock taken out: for each step of each robot, who must have gone by first.

Robots that keep to this order never meet, however late any of them is.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from grids.grid import Cell

Link = TypeVar("Link", str, Cell)


@dataclass(frozen=True)
class Passage:
    path: tuple[Cell, ...]
    """With no waits in it."""
    after: Mapping[int, tuple[str, int]]
    """By step: the robot that has that cell before, and the step of its own that it must have reached."""
    followers: frozenset[str]
    """The robots that wait for this one somewhere."""


def passages(held: Mapping[str, Sequence[Cell]], plans: Mapping[str, Sequence[Cell]]) -> dict[str, Passage]:
    """`held` are the cells that each robot has been given already; its plan starts from the last of them."""
    paths = {robot: list(cells) for robot, cells in held.items()}
    visits: dict[Cell, list[tuple[int, str, int]]] = defaultdict(list)
    for robot, path in paths.items():
        for step, cell in enumerate(path):
            visits[cell].append((0, robot, step))
        for time, cell in enumerate(plans.get(robot, ())):
            if cell != path[-1]:
                visits[cell].append((time, robot, len(path)))
                path.append(cell)
    after: dict[str, dict[int, tuple[str, int]]] = {robot: {} for robot in paths}
    followers: dict[str, set[str]] = {robot: set() for robot in paths}
    for queue in visits.values():
        for (_, first, left), (_, second, step) in pairwise(sorted(queue)):
            if first != second:
                after[second][step] = first, left + 1
                followers[first].add(second)
    return {robot: Passage(tuple(path), after[robot], frozenset(followers[robot])) for robot, path in paths.items()}


def has_ring(paths: Sequence[Sequence[Cell]]) -> bool:
    """Whether robots go round in some step, each into the cell of the next. None of them could go first."""
    moves: dict[int, dict[Cell, Cell]] = defaultdict(dict)
    for path in paths:
        for time, (here, there) in enumerate(pairwise(path)):
            if here != there:
                moves[time][here] = there
    return any(map(ring, moves.values()))


def ring(waits_for: Mapping[Link, Link]) -> list[Link]:
    """Robots or cells that each wait for the next, and the last for the first; empty if there are none."""
    cleared: set[Link] = set()
    for robot in waits_for:
        chain: list[Link] = []
        while robot in waits_for and robot not in cleared:
            if robot in chain:
                return chain[chain.index(robot) :]
            chain.append(robot)
            robot = waits_for[robot]
        cleared.update(chain)
    return []
