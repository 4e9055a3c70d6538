"""The earliest arrival of one robot among the others' bookings: A* over the timetable's gaps (safe intervals).

After an edit here, touch `improve.py` to renew its cache.
"""

from typing import NamedTuple

import numpy as np

from grids.jit import NONE, Array, Record, inner, new_record, new_rng, random_bits, wide
from grids.traffic.oneshot.cell_graph import CellGraph
from grids.traffic.oneshot.timetable import FOREVER, Timetable, gap_at, take_spare

MARK = np.dtype([("search", np.int64), ("arrival", np.int32), ("came", np.int32), ("waiting", np.int64)])
"""What the search of that number knows of a gap: when and from which gap it is reached, and if it is still queued."""
TALLY = np.dtype([(name, np.int64) for name in ("search", "queued", "expanded", "earliest", "latest")])
"""The arrival that is sought lies between `earliest` and `latest`."""

# A queued gap is one integer: estimated arrival, distance left, four random bits, and the gap's number.
GAP_BITS, TIE_BITS = 27, 16
MAX_ARRIVAL = 2 ** (63 - GAP_BITS - TIE_BITS) - 1


class Search(NamedTuple):
    marks: Array
    heap: Array
    tally: Record
    rng: Record


def new_search(table: Timetable, seed: int) -> Search:
    gaps = len(table.stays)
    return Search(np.zeros(gaps, MARK), np.zeros(2 * gaps, np.int64), new_record(TALLY), new_rng(seed))


@inner
def find_way(roads: CellGraph, stays: Array, search: Search, robot: int, latest: int) -> int:
    """The gap in which the robot can stand for good by that time, or `NONE`. Any cell will do for an idle robot."""
    tally, goal, start = search.tally, wide(roads.goal[robot]), wide(roads.start[robot])
    tally.search, tally.queued = tally.search + 1, 0
    tally.earliest = 0 if goal == NONE else stays[gap_at(stays, goal, wide(FOREVER))].end
    tally.latest = latest if latest < MAX_ARRIVAL else MAX_ARRIVAL
    _reach(search, start, wide(NONE), wide(0), wide(roads.distance[robot, start]))
    while tally.queued:
        gap: int = _pop(search) % 2**GAP_BITS
        if search.marks[gap].waiting:
            if stays[stays[gap].later].begin == FOREVER and (goal == NONE or goal == stays[gap].cell):
                return gap
            search.marks[gap].waiting = False
            tally.expanded += 1
            _expand(roads, stays, search, robot, gap)
    return NONE


@inner
def write_way(table: Timetable, search: Search, robot: int, gap: int) -> int:
    """Makes stays of the way that ends in that gap, and returns the first. They are not booked yet."""
    then, end = NONE, FOREVER
    while gap != NONE:
        number = take_spare(table)
        stay = table.stays[number]
        stay.cell, stay.robot, stay.then = table.stays[gap].cell, robot, then
        stay.begin, stay.end = search.marks[gap].arrival, end
        then, end, gap = number, stay.begin, search.marks[gap].came
    return then


@inner
def _expand(roads: CellGraph, stays: Array, search: Search, robot: int, gap: int) -> None:
    cell, soonest, incomer = stays[gap].cell, search.marks[gap].arrival + 1, stays[stays[gap].later]
    for k in range(roads.degree[cell]):
        beside = wide(roads.near[cell, k])
        left = wide(roads.distance[robot, beside])
        if soonest + left > search.tally.latest:
            continue
        onward = beside
        while stays[onward].end <= incomer.begin and stays[onward].end < FOREVER:
            leaver = stays[onward]
            arrival = soonest if soonest > leaver.end else leaver.end
            swaps = leaver.end == incomer.begin and leaver.robot == incomer.robot
            if arrival < stays[leaver.later].begin and not swaps:
                _reach(search, onward, gap, arrival, left)
            onward = leaver.later


@inner
def _reach(search: Search, gap: int, came: int, arrival: int, left: int) -> None:
    tally, mark = search.tally, search.marks[gap]
    estimate = arrival + left if arrival + left > tally.earliest else tally.earliest
    known = mark.search == tally.search and mark.arrival <= arrival
    if not known and estimate <= tally.latest and tally.queued < len(search.heap):
        mark.search, mark.arrival, mark.came, mark.waiting = tally.search, arrival, came, True
        tie = (left * 16 + random_bits(search.rng) % 16) % 2**TIE_BITS
        _push(search, (((estimate << TIE_BITS) + tie) << GAP_BITS) + gap)


@inner
def _push(search: Search, key: int) -> None:
    heap, place = search.heap, search.tally.queued
    search.tally.queued += 1
    while place > 0 and heap[(place - 1) >> 1] > key:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = key


@inner
def _pop(search: Search) -> int:
    search.tally.queued -= 1
    heap, size = search.heap, search.tally.queued
    least: int = heap[0]
    place, child = 0, 1
    while child < size:
        child += heap[child + 1] < heap[child]
        if heap[child] >= heap[size]:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = heap[size]
    return least
