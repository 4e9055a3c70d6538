"""Chooses the cell size for a map: the largest that still leaves its aisles and doors open to a robot."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from grids.formats.layout_grid import shared_cells
from grids.formats.load import fitted
from grids.formats.model import Map
from grids.grid import Cell, Grid
from grids.route_graph import RouteGraph

CELL_SIZES_M = (10.0, 5.0, 2.0, 1.0, 0.8, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1)
LARGEST_USUAL_M = 1.0
MOST_PLANNED_CELLS = 60_000
"""Traffic plans five times a second, and slows down with more free cells than this."""
MOST_COMPARED_CELLS = 400_000
ENOUGH_SHARE = 0.97
DETOUR_SHARE, DETOUR_M = 0.15, 2.0
STARTS_COMPARED = 3
_UNREACHED = np.iinfo(np.int32).max


@dataclass(frozen=True)
class CellChoice:
    """A cell size, with what it costs."""

    cell_m: float
    reached_share: float = 1.0
    """How much of the floor that a robot can reach on fine cells it still reaches, with no long detour, on these."""


def choose_cell_size(floor: Map, radius_m: float, graph: RouteGraph | None = None) -> CellChoice:
    """Choose for a map at its own resolution, and any layout over it. Raises `ValueError` if the robot fits nowhere."""
    if floor.blank or floor.cell_m is None:
        return CellChoice(floor.frame.cell_m)
    own_m = floor.cell_m
    widest_m, free_m2 = min(floor.grid.rows, floor.grid.cols) * own_m, floor.usable * own_m**2
    sizes = [size for size in CELL_SIZES_M if own_m <= size <= widest_m] or [own_m]
    quick = [size for size in sizes if free_m2 / size**2 <= MOST_PLANNED_CELLS] or sizes[:1]
    candidates = [size for size in quick if size <= LARGEST_USUAL_M] or quick[-1:]
    if graph:
        return CellChoice(min(_fits(floor, candidates, radius_m), key=lambda fit: _misfits(fit, graph)).frame.cell_m)
    fine_m = min((size for size in sizes if free_m2 / size**2 <= MOST_COMPARED_CELLS), default=sizes[0])
    fine = fitted(floor, fine_m, radius_m)
    fine_steps = [_steps(fine.grid, start) for start in spread(largest_area(fine.grid), STARTS_COMPARED)]
    choices = []
    for fit in _fits(floor, candidates, radius_m):
        choices.append(CellChoice(fit.frame.cell_m, _reached_share(fine, fine_steps, fit)))
        if choices[-1].reached_share >= ENOUGH_SHARE:
            return choices[-1]
    # No size keeps it all, so take the largest of those that do about as well as the best.
    best = max(choice.reached_share for choice in choices)
    return next(choice for choice in choices if choice.reached_share >= best - (1 - ENOUGH_SHARE))


def largest_area(grid: Grid) -> list[Cell]:
    """Return the cells of the largest connected part of the free floor."""
    labels, _ = ndimage.label(_free(grid))
    rows, cols = np.nonzero(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
    return list(zip(rows.tolist(), cols.tolist(), strict=True))


def spread(cells: list[Cell], count: int) -> list[Cell]:
    """Pick cells that lie far from each other, beginning with the one nearest to their middle."""
    points = np.array(cells, float)
    picked = [int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmin())]
    gaps = np.full(len(points), np.inf)
    while len(picked) < min(count, len(cells)):
        gaps = np.minimum(gaps, np.linalg.norm(points - points[picked[-1]], axis=1))
        picked.append(int(gaps.argmax()))
    return [cells[index] for index in picked]


def _fits(floor: Map, sizes: list[float], radius_m: float) -> Iterator[Map]:
    """Yield the map at each size that leaves a free cell. Raises `ValueError` if none does."""
    errors = []
    for size in sizes:
        try:
            yield fitted(floor, size, radius_m)
        except ValueError as error:
            errors.append(error)
    if len(errors) == len(sizes):
        raise errors[-1]


def _misfits(fit: Map, graph: RouteGraph) -> tuple[int, int]:
    frame = fit.frame
    return sum(not fit.grid.holds(frame.to_cell(node.point)) for node in graph.nodes.values()), shared_cells(
        graph, frame
    )


def _reached_share(fine: Map, fine_steps: list[NDArray[np.int32]], coarse: Map) -> float:
    """Compare the distances from a few starts on two grids of one map, and return the share that stayed alike."""
    fine_m, coarse_m = fine.frame.cell_m, coarse.frame.cell_m
    rows, cols = np.nonzero(fine_steps[0] < _UNREACHED)
    # Both grids begin at the bottom left.
    coarse_rows = (coarse.grid.rows - (fine.grid.rows - rows - 0.5) * fine_m / coarse_m).astype(int).clip(0)
    coarse_cols = ((cols + 0.5) * fine_m / coarse_m).astype(int).clip(max=coarse.grid.cols - 1)
    area, shares = np.array(largest_area(coarse.grid)), []
    for steps in fine_steps:
        first = steps[rows, cols].argmin()
        row, col = area[np.linalg.norm(area - (coarse_rows[first], coarse_cols[first]), axis=1).argmin()]
        around = np.pad(_steps(coarse.grid, (int(row), int(col))), 1, constant_values=_UNREACHED)
        # A strip along every wall is lost to any coarse grid, so a cell counts as reached from the one beside it.
        nearest = np.lib.stride_tricks.sliding_window_view(around, (3, 3)).min(axis=(2, 3))
        allowed_m = steps[rows, cols] * fine_m * (1 + DETOUR_SHARE) + DETOUR_M
        shares.append(np.mean(nearest[coarse_rows, coarse_cols] * coarse_m <= allowed_m))
    return math.fsum(shares) / len(shares)


def _steps(grid: Grid, start: Cell) -> NDArray[np.int32]:
    """Count the steps from a cell to every other."""
    width = grid.cols + 2
    unseen, ring = bytearray(np.pad(_free(grid), 1).tobytes()), [(start[0] + 1) * width + start[1] + 1]
    steps, count = np.full(len(unseen), _UNREACHED, np.int32), 0
    unseen[ring[0]] = False
    while ring:
        steps[ring] = count
        inner, ring, count = ring, [], count + 1
        for beside in (index + step for index in inner for step in (-width, -1, 1, width)):
            if unseen[beside]:
                unseen[beside] = False
                ring.append(beside)
    return steps.reshape(-1, width)[1:-1, 1:-1]


def _free(grid: Grid) -> NDArray[np.bool_]:
    return ~np.frombuffer(grid.blocked, np.bool_).reshape(grid.rows, grid.cols)
