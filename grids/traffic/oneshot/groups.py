"""Choosing whom to plan anew: a late robot, and some of those that hold it up."""

import numpy as np

from grids.jit import NONE, Array, Record, inner, random_bits, wide
from grids.traffic.oneshot.cell_graph import CellGraph
from grids.traffic.oneshot.timetable import Timetable, gap_at

GROUP_SIZES = (1, 2, 3, 5, 8, 16)
MAX_GROUP = max(GROUP_SIZES)
WALKS = 6
GROUP = np.dtype(
    [("count", np.int64), ("room", np.int64), *((name, np.int64, MAX_GROUP) for name in ("robots", "first", "delay"))]
)
"""It has `count` robots of at most `room`. `first` and `delay` are those of each one's drafted way."""


@inner
def gather(roads: CellGraph, table: Timetable, group: Record, rng: Record, late: int, delay: Array) -> None:
    """The group comes in the order in which it is to be planned."""
    group.count = 0
    _join(group, late)
    for _ in range(WALKS):
        if group.count < group.room:
            robot = group.robots[random_bits(rng) % group.count]
            _join_visitors(roads, table.stays, group, rng, robot)
            _join_blockers(roads, table, group, rng, robot, delay[robot])
    for place in range(random_bits(rng) % 2, group.count):
        other = place + random_bits(rng) % (group.count - place)
        group.robots[place], group.robots[other] = group.robots[other], group.robots[place]


@inner
def _join(group: Record, robot: int) -> None:
    for place in range(group.count):
        if group.robots[place] == robot:
            return
    if group.count < group.room:
        group.robots[group.count] = robot
        group.count += 1


@inner
def _join_visitors(roads: CellGraph, stays: Array, group: Record, rng: Record, robot: int) -> None:
    """Those that cross the cell where the robot wants to rest, after it could have been there."""
    home = roads.start[robot] if roads.goal[robot] == NONE else roads.goal[robot]
    stay = stays[home].later
    while stays[stay].robot != NONE:
        following = stays[stays[stay].later]
        recent = following.robot == NONE or following.robot == robot or random_bits(rng) % 2 == 0
        if recent and stays[stay].end > roads.distance[robot, roads.start[robot]]:
            _join(group, wide(stays[stay].robot))
        stay = stays[stay].later


@inner
def _join_blockers(roads: CellGraph, table: Timetable, group: Record, rng: Record, robot: int, delay: int) -> None:
    """Those that it would meet if it left its path at some moment and made straight for its goal."""
    stays, stay = table.stays, table.first[robot]
    moment = random_bits(rng) % (roads.distance[robot, roads.start[robot]] + delay + 1)
    while stays[stay].end <= moment:
        stay = stays[stay].then
    cell, time = wide(stays[stay].cell), wide(stays[stay].begin)
    while roads.distance[robot, cell] > 0 and group.count < group.room:
        cell, time = _step_closer(roads, rng, robot, cell), time + 1
        met = stays[gap_at(stays, cell, time + 1)]
        if met.end >= time:
            _join(group, wide(met.robot))


@inner
def _step_closer(roads: CellGraph, rng: Record, robot: int, cell: int) -> int:
    turn = random_bits(rng)
    for k in range(roads.degree[cell]):
        beside: int = roads.near[cell, (turn + k) % roads.degree[cell]]
        if roads.distance[robot, beside] < roads.distance[robot, cell]:
            return beside
    return wide(roads.goal[robot])
