"""Tries the methods from the cheapest to the strongest, each starting from what the last one found."""

import random
from collections.abc import Sequence
from dataclasses import replace

from grids.route import OutOfTime
from grids.search.astar import BLOCKED
from grids.search.norevisit.exhaustive import exhaustive_search
from grids.search.norevisit.task import NoRevisitOutcome, NoRevisitTask
from grids.search.search_grid import SearchGrid, Way, joined
from grids.search.tour import MAX_EXACT_STOPS

ATTEMPTS = 12
MAX_EXHAUSTED_CELLS = 2500
MOST_PATHS = 2000
MAX_FLOW_CELLS = 60_000
"""The limit on free cells times stops. Beyond it only a corridor is searched, which proves nothing."""
CORRIDOR_CELLS = 3


def in_order(floor: SearchGrid, points: Sequence[int], out_of_time: OutOfTime) -> NoRevisitOutcome:
    """Find the cheapest route through the points in their order."""
    task = NoRevisitTask(floor, tuple(points))
    if len(set(points)) < len(points) or _has_dead_ends(task) or (legs := _independent_legs(floor, points)) is None:
        return NoRevisitOutcome(None, True)
    loose = joined(legs)
    return _settled(
        task, loose, _leg_by_leg(floor, points, floor.cost(loose), out_of_time), floor.cost(loose), out_of_time
    )


def in_any_order(task: NoRevisitTask, loose: Way, least: float, out_of_time: OutOfTime) -> NoRevisitOutcome:
    """Find the cheapest route in any order. `loose` is a good route that may revisit, and none costs under `least`."""
    if _has_dead_ends(task):
        return NoRevisitOutcome(None, True)
    order = sorted(task.points, key=loose.index)
    known = _leg_by_leg(task.floor, order, least, out_of_time) if order[-1] in (task.ends or ()) else None
    return _settled(task, loose, known, least, out_of_time)


def _settled(
    task: NoRevisitTask, loose: Way, known: Way | None, least: float, out_of_time: OutOfTime
) -> NoRevisitOutcome:
    floor, stops = task.floor, len(task.points) - 1
    if known and floor.cost(known) <= least:
        return NoRevisitOutcome(known, True)
    if out_of_time():
        return NoRevisitOutcome(known, False)
    small = len(floor.marks) <= MAX_EXHAUSTED_CELLS and (task.ends is None or stops <= MAX_EXACT_STOPS)
    if small and not floor.prices and (outcome := exhaustive_search(task, known, MOST_PATHS)).settled:
        return outcome
    from grids.search.norevisit.flow import by_flow

    if _flow_cells(task) <= MAX_FLOW_CELLS:
        return by_flow(task, known, out_of_time)
    narrowed = replace(task, floor=_corridor(floor, loose))
    if known is None and _flow_cells(narrowed) <= MAX_FLOW_CELLS:
        known = by_flow(narrowed, None, out_of_time).way
    return NoRevisitOutcome(known, known is not None and floor.cost(known) <= least)


def _has_dead_ends(task: NoRevisitTask) -> bool:
    """Tell whether a stop that cannot be the last has only one way in, and so no way out."""
    floor = task.floor
    stuck = [stop for stop in task.points[1:] if len(_open_around(floor, stop, task.points[0])) < 2]
    return len(stuck) > 1 or any(stop not in (task.ends or task.points[-1:]) for stop in stuck)


def _open_around(floor: SearchGrid, number: int, start: int) -> list[int]:
    row, col = floor.cell(number)
    around = [(row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)]
    inside = (floor.number(cell) for cell in around if 0 <= cell[0] < floor.rows and 0 <= cell[1] < floor.cols)
    return [near for near in inside if near == start or floor.marks[near] != BLOCKED]


def _flow_cells(task: NoRevisitTask) -> int:
    return (len(task.floor.marks) - task.floor.marks.count(BLOCKED)) * (len(task.points) - 1)


def _corridor(floor: SearchGrid, way: Way) -> SearchGrid:
    kept = set(way)
    for _ in range(CORRIDOR_CELLS):
        kept.update([near for number in kept for near in floor.steps_from(number)])
    marks = bytearray([BLOCKED]) * len(floor.marks)
    for number in kept:
        marks[number] = floor.marks[number]
    return replace(floor, marks=bytes(marks))


def _independent_legs(floor: SearchGrid, points: Sequence[int]) -> list[Way] | None:
    """Plan each leg as if it were the only one. No route costs less than they do together."""
    legs = [_leg(floor, points, leg, {}) for leg in range(len(points) - 1)]
    return None if None in legs else list(filter(None, legs))


def _leg_by_leg(floor: SearchGrid, points: Sequence[int], least: float, out_of_time: OutOfTime) -> Way | None:
    """Plan the legs one at a time, each around those already planned, until a route costs `least` or the tries end.

    A leg that finds no room goes first in the next try.
    """
    turns = list(range(len(points) - 1))
    shuffler = random.Random(0)
    best: Way | None = None
    for _ in range(ATTEMPTS):
        if out_of_time() or (best and floor.cost(best) <= least):
            break
        laid: dict[int, Way] = {}
        for leg in turns:
            if (way := _leg(floor, points, leg, laid)) is None:
                turns = [leg, *(other for other in turns if other != leg)]
                break
            laid[leg] = way
        else:
            way = joined([laid[leg] for leg in sorted(laid)])
            best = min(best or way, way, key=floor.cost)
            shuffler.shuffle(turns)
    return best


def _leg(floor: SearchGrid, points: Sequence[int], leg: int, laid: dict[int, Way]) -> Way | None:
    start, goal = points[leg : leg + 2]
    taken = {*points, *(number for way in laid.values() for number in way)} - {goal}
    return floor.without(taken).way(start, goal)
