"""Resamples a map to the larger cells that routes are planned on, and inflates its obstacles by the robot's radius."""

import math

import numpy as np
from numpy.typing import NDArray

from grids.grid import Grid

TOLERANCE = 1e-6


def coarsened(grid: Grid, scale: float, radius: float) -> Grid:
    """Return the grid with cells `scale` old cells wide, for a robot of `radius` old cells. The bottom left stays.

    A new cell is free if it holds no obstacle, and a disc of that radius touches none on its way to a free neighbour.
    Beyond the map's edge is an obstacle. A strip too narrow for a whole cell is left out.
    """
    blocked = np.frombuffer(grid.blocked, np.bool_).reshape(grid.rows, grid.cols)[::-1]
    rows, cols = (math.floor(size / scale + TOLERANCE) for size in blocked.shape)
    result = _pooled(_pooled(blocked, rows, scale).T, cols, scale).T
    if radius > scale / 2:
        result = result | _near_obstacles(blocked, rows, cols, scale, math.hypot(radius, scale / 2))
    return Grid(rows, cols, result[::-1].tobytes())


def _pooled(blocked: NDArray[np.bool_], count: int, scale: float) -> NDArray[np.bool_]:
    spans = ((math.floor(n * scale + TOLERANCE), math.ceil((n + 1) * scale - TOLERANCE)) for n in range(count))
    return np.stack([blocked[first:end].any(axis=0) for first, end in spans])


def _near_obstacles(blocked: NDArray[np.bool_], rows: int, cols: int, scale: float, reach: float) -> NDArray[np.bool_]:
    """Mark the new cells whose centre is within `reach` of an obstacle.

    In each old column only the nearest obstacle matters to a new row, and it covers a run of that row's centres.
    """
    walled = np.pad(blocked, 1, constant_values=True)
    lines = np.arange(-1, len(walled) - 1, dtype=np.int16)[:, None]
    below = np.maximum.accumulate(np.where(walled, lines, -1), axis=0)
    above = np.minimum.accumulate(np.where(walled, lines, len(walled))[::-1], axis=0)[::-1]
    near = np.zeros((rows, cols), np.bool_)
    for row in range(rows):
        centre = (row + 0.5) * scale
        line = math.floor(centre) + 1
        gaps = np.maximum(np.minimum(centre - below[line] - 1, above[line] - centre), 0)
        (columns,) = np.nonzero(gaps < reach)
        half = np.sqrt(reach**2 - gaps[columns] ** 2)
        first = np.floor((columns - 1 - half) / scale + 0.5).clip(0, cols).astype(np.intp)
        end = np.ceil((columns + half) / scale - 0.5).clip(0, cols).astype(np.intp)
        near[row] = np.cumsum(np.bincount(first, minlength=cols + 1) - np.bincount(end, minlength=cols + 1))[:cols] > 0
    return near
