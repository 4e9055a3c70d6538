"""A quick try: lay the legs one at a time, each around those already laid."""

import random
from collections.abc import Sequence

from grids.route import OutOfTime
from grids.search.search_grid import SearchGrid, Way, joined

ATTEMPTS = 12


def lone_legs(floor: SearchGrid, points: Sequence[int]) -> list[Way] | None:
    """Each leg as if it were the only one. No route costs less than they do together."""
    legs = [_leg(floor, points, leg, {}) for leg in range(len(points) - 1)]
    return None if None in legs else list(filter(None, legs))


def weave(floor: SearchGrid, points: Sequence[int], least: float, out_of_time: OutOfTime) -> Way | None:
    """A leg that finds no room goes first next time. It ends early on a route that costs `least`."""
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
