"""The free cells of a map by number, and how far each is from each robot's goal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grids.grid import Grid
from grids.jit import NONE, Array, entry
from grids.route import OutOfTime
from grids.traffic.oneshot.journeys import Journey, NoPlan

MAX_FREE_CELLS = 2**22
MAX_DISTANCES = 2**29
"""Robots times free cells. Each takes two bytes."""
UNREACHED = 2**16 - 1
FARTHEST = UNREACHED - 1


class CellGraph(NamedTuple):
    near: Array
    """[cell, k]: its free neighbours, then the cell itself to make up five."""
    degree: Array
    """[cell]: how many free neighbours it has."""
    start: Array
    goal: Array
    """[robot]: `NONE` for an idle one."""
    distance: Array
    """[robot, cell]: steps to its goal; all zero for an idle robot."""


def free_cells(grid: Grid) -> Array:
    """[cell]: its row and column."""
    return np.argwhere(np.frombuffer(grid.blocked, np.uint8).reshape(grid.rows, grid.cols) == 0)


def survey(grid: Grid, trips: Sequence[Journey], out_of_time: OutOfTime) -> CellGraph | NoPlan:
    """Every start and goal must be a free cell."""
    if (free := grid.blocked.count(0)) > MAX_FREE_CELLS or len(trips) * free > MAX_DISTANCES:
        return NoPlan("too_large")
    rows, cols = free_cells(grid).T
    number = np.full((grid.rows + 1, grid.cols + 1), NONE, np.int32)  # index -1 falls on the spare row or column
    number[rows, cols] = np.arange(len(rows))
    near = np.stack(
        [number[rows + down, cols + right] for down, right in ((-1, 0), (0, 1), (1, 0), (0, -1), (0, 0))], 1
    )
    near = np.take_along_axis(near, np.argsort(near == NONE, axis=1, kind="stable"), axis=1)
    roads = CellGraph(
        near=np.where(near == NONE, number[rows, cols, None], near),
        degree=(near != NONE).sum(axis=1, dtype=np.int8) - 1,
        start=np.array([number[trip.start] for trip in trips], np.int32),
        goal=np.array([number[trip.goal] if trip.goal else NONE for trip in trips], np.int32),
        distance=np.zeros((len(trips), len(rows)), np.uint16),
    )
    return _measure(roads, trips, out_of_time) or roads


def shortest(roads: CellGraph) -> Array:
    """[robot]: the steps that it would need if it were alone."""
    return roads.distance[np.arange(len(roads.start)), roads.start].astype(np.int64)


def _measure(roads: CellGraph, trips: Sequence[Journey], out_of_time: OutOfTime) -> NoPlan | None:
    queue = np.empty(len(roads.near), np.uint32)
    for robot in np.flatnonzero(roads.goal != NONE).tolist():
        if out_of_time():
            return NoPlan("out_of_time")
        distance = roads.distance[robot]
        distance.fill(UNREACHED)
        _flood(roads.near, roads.goal[robot], distance, queue)
        if distance[roads.start[robot]] == UNREACHED:
            return NoPlan("cut_off", (robot,), trips[robot].goal)
        if distance[roads.start[robot]] == FARTHEST:
            return NoPlan("too_large", (robot,), trips[robot].goal)
    return None


@entry
def _flood(near: Array, goal: int, distance: Array, queue: Array) -> None:
    """Most of a first plan's time goes here. Unsigned indices spare numba its check for negative ones."""
    distance[goal], queue[0] = 0, goal
    done, queued = 0, 1
    while done < queued:
        cell = queue[done]
        done += 1
        steps = distance[cell] + (distance[cell] < FARTHEST)
        for k in range(4):
            beside = np.uint32(near[cell, k])
            if distance[beside] == UNREACHED:
                distance[beside], queue[queued] = steps, beside
                queued += 1
