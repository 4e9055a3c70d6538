"""A plan as stays: which robot is on which cell from when until when.

A stay is on two linked lists, its cell's and its robot's. Each cell's list begins with an empty stay that bears the
cell's own number, and all end in one shared stay that never begins. So every spell in which a cell is free, a gap,
is known by the stay before it. After an edit here, touch `improve.py` to renew its cache.
"""

from typing import NamedTuple

import numpy as np

from grids.jit import NONE, Array, Record, inner, new_record, wide

FOREVER = 2**30
MAX_DETOUR_STAYS = 2**17
"""Spares beyond a second copy of the plan. A draft that finds too few is given up."""
STAY = np.dtype([(name, np.int32) for name in ("cell", "robot", "begin", "end", "later", "then")])
"""The robot is there at `begin` and gone at `end`. `later` is the cell's next stay and `then` the robot's."""
SPARE = np.dtype([("first", np.int64), ("count", np.int64)])
"""The unused stays, which are linked by `then`."""


class Timetable(NamedTuple):
    stays: Array
    first: Array
    """[robot]: its first stay."""
    spare: Record


def from_frames(frames: Array, cells: int) -> Timetable:
    """From [step, robot]: its cell."""
    robot, begin = np.nonzero(np.diff(frames, axis=0, prepend=NONE).T)
    closing, used = cells, cells + 1 + len(robot)
    stays = np.zeros(used + len(robot) + min(4 * cells, MAX_DETOUR_STAYS), STAY)
    stays["robot"], stays["then"] = NONE, np.arange(1, len(stays) + 1)
    stays["cell"][:cells] = np.arange(cells)
    stays["begin"][closing] = stays["end"][closing] = FOREVER
    booked, is_last = stays[closing + 1 : used], np.roll(begin, -1) == 0
    booked["cell"], booked["robot"], booked["begin"] = frames[begin, robot], robot, begin
    booked["end"] = np.where(is_last, FOREVER, np.roll(begin, -1))
    booked["then"][is_last] = NONE
    listed = np.delete(np.arange(used), closing)
    listed = listed[np.lexsort((stays["end"][listed], stays["cell"][listed]))]
    following = np.roll(listed, -1)
    stays["later"][listed] = np.where(following < cells, closing, following)
    spare = new_record(SPARE, first=used, count=len(stays) - used)
    return Timetable(stays, closing + 1 + np.flatnonzero(begin == 0), spare)


def to_paths(table: Timetable) -> list[list[int]]:
    """[robot][step]: its cell, until it stands for good."""
    cell, end, then = (table.stays[field].copy().data for field in ("cell", "end", "then"))
    paths = []
    for stay in table.first.tolist():
        path: list[int] = []
        while then[stay] != NONE:
            path += [cell[stay]] * (end[stay] - len(path))
            stay = then[stay]
        paths.append([*path, cell[stay]])
    return paths


@inner
def gap_at(stays: Array, cell: int, time: int) -> int:
    """The cell's last stay that begins before that time."""
    stay = cell
    while stays[stays[stay].later].begin < time:
        stay = stays[stay].later
    return stay


@inner
def book(stays: Array, stay: int) -> None:
    """Puts this stay and the rest of its robot's on their cells' lists."""
    while stay != NONE:
        before = gap_at(stays, wide(stays[stay].cell), wide(stays[stay].begin))
        stays[stay].later, stays[before].later = stays[before].later, stay
        stay = stays[stay].then


@inner
def cancel(stays: Array, stay: int) -> None:
    """Undoes `book`. The stays remain linked to one another, so they can be booked again."""
    while stay != NONE:
        stays[gap_at(stays, wide(stays[stay].cell), wide(stays[stay].begin))].later = stays[stay].later
        stay = stays[stay].then


@inner
def take_spare(table: Timetable) -> int:
    stay: int = table.spare.first
    table.spare.first = table.stays[stay].then
    table.spare.count -= 1
    return stay


@inner
def discard(table: Timetable, stay: int) -> None:
    """Makes spares of a robot's cancelled stays."""
    while stay != NONE:
        following = table.stays[stay].then
        table.stays[stay].then, table.spare.first = table.spare.first, stay
        table.spare.count += 1
        stay = following
