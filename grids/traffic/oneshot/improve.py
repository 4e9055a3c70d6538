"""Large-neighbourhood search: a few robots are planned anew among the rest, and that is kept unless it is worse."""

from random import Random

import numpy as np

from grids.jit import NONE, Array, Record, entry, inner, new_record
from grids.route import OutOfTime
from grids.traffic.oneshot.cell_graph import CellGraph, shortest
from grids.traffic.oneshot.groups import GROUP, GROUP_SIZES, gather
from grids.traffic.oneshot.sipp import Search, find_way, new_search, write_way
from grids.traffic.oneshot.timetable import Timetable, book, cancel, discard, from_frames, to_paths

DISTURBANCE_STEPS = 1000
"""Moving an idle robot at all counts as this much delay, so the others go round it where they can."""
PATIENCE = 500
"""The search ends after this many tries for each late robot with no gain."""
EXPANSIONS_PER_CALL = 50_000
"""Some milliseconds of work between two looks at the clock."""


class _Sizes:
    """The sizes of group, each chosen the more often the more it has lately gained for its work.

    Small groups pay best in a poor plan or a crowd, and large ones in a plan that is nearly the best.
    """

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._rates: dict[int, float] = {}

    def choose(self) -> int:
        if untried := [size for size in GROUP_SIZES if size not in self._rates]:
            return untried[0]
        best = max(self._rates.values()) or 1
        weights = [(self._rates[size] / best) ** 2 + 0.05 for size in GROUP_SIZES]
        return self._rng.choices(GROUP_SIZES, weights)[0]

    def record(self, size: int, gain: int, expansions: int) -> None:
        rate = gain / (expansions + 1)
        self._rates[size] = 0.7 * self._rates.get(size, rate) + 0.3 * rate


def improve(roads: CellGraph, frames: Array, out_of_time: OutOfTime, seed: int) -> list[list[int]]:
    """[robot][step]: its cell."""
    table, delay = from_frames(frames, len(roads.near)), delays(roads, frames)
    search, group = new_search(table, seed), new_record(GROUP)
    sizes, rng, fruitless = _Sizes(Random(seed)), np.random.default_rng(seed), 0
    while (total := delay.sum()) and fruitless < PATIENCE * np.count_nonzero(delay) and not out_of_time():
        group["room"] = size = sizes.choose()
        tried = rework(roads, table, delay, rng.permutation(np.flatnonzero(delay)), search, group)
        sizes.record(size, gain := total - delay.sum(), search.tally["expanded"])
        fruitless = 0 if gain else fruitless + tried
    return to_paths(table)


def delays(roads: CellGraph, frames: Array) -> Array:
    """[robot]: by how many steps it is later than it would be alone."""
    arrival = ((frames != frames[-1]) * np.arange(1, len(frames) + 1, dtype=np.int32)[:, None]).max(axis=0)
    delay: Array = arrival - shortest(roads) + DISTURBANCE_STEPS * ((roads.goal == NONE) & (arrival > 0))
    return delay


@entry
def rework(roads: CellGraph, table: Timetable, delay: Array, late: Array, search: Search, group: Record) -> int:
    """Tries a group around each of the first few late robots, and says how many those were."""
    done = search.tally.expanded = 0
    while done < len(late) and search.tally.expanded < EXPANSIONS_PER_CALL:
        gather(roads, table, group, search.rng, late[done], delay)
        drafted = _draft(roads, table, delay, search, group)
        if drafted == group.count:
            _adopt(table, delay, group)
        else:
            _revert(table, group, drafted)
        done += 1
    return done


@inner
def _draft(roads: CellGraph, table: Timetable, delay: Array, search: Search, group: Record) -> int:
    """Books a new way for each in turn, as long as they lose no more time than before. Says how many got one."""
    allowance = 0
    for place in range(group.count):
        allowance += delay[group.robots[place]]
        cancel(table.stays, table.first[group.robots[place]])
    for place in range(group.count):
        robot = group.robots[place]
        alone = roads.distance[robot, roads.start[robot]]
        gap = find_way(roads, table.stays, search, robot, alone + allowance)
        if gap == NONE:
            return place
        arrival = search.marks[gap].arrival
        group.delay[place] = arrival - alone + DISTURBANCE_STEPS * (roads.goal[robot] == NONE and arrival > 0)
        allowance -= group.delay[place]
        if allowance < 0 or arrival >= table.spare.count:
            return place
        group.first[place] = write_way(table, search, robot, gap)
        book(table.stays, group.first[place])
    return int(group.count)


@inner
def _adopt(table: Timetable, delay: Array, group: Record) -> None:
    for place in range(group.count):
        robot = group.robots[place]
        discard(table, table.first[robot])
        table.first[robot], delay[robot] = group.first[place], group.delay[place]


@inner
def _revert(table: Timetable, group: Record, drafted: int) -> None:
    for place in range(drafted):
        cancel(table.stays, group.first[place])
        discard(table, group.first[place])
    for place in range(group.count):
        book(table.stays, table.first[group.robots[place]])
