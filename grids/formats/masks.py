"""Applies Nav2's keep-out and speed masks, which are ROS maps with a resolution and an origin of their own."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backends.errors import InputError
from backends.files import read_text
from grids.formats.layout_grid import cells_under, with_layout
from grids.formats.layouts.builder import unused_phrase
from grids.formats.model import Map
from grids.formats.ros import read_occupancy
from grids.frame import Frame
from grids.grid import Cell, Grid
from grids.route_graph import RouteGraph

LETHAL = 100
_CORNER = 0.499
_ROWS_AT_ONCE = 256


def with_keepout(floor: Map, path: Path) -> Map:
    """Block every cell that a black part of the mask touches, and take the lanes through it out of a layout.

    As in Nav2, the mask keeps a robot's centre out, and is not grown by its radius. Raises `InputError`.
    """
    values, frame = _read(floor, path)
    lethal, grid = values == LETHAL, floor.grid
    blocked = np.frombuffer(grid.blocked, np.uint8).reshape(grid.rows, grid.cols) | _highest(lethal, frame, floor)
    if blocked.all():
        raise InputError(path, "", "the mask keeps robots out of the whole map", "Check its `negate`.")
    masked = replace(floor, grid=Grid(grid.rows, grid.cols, blocked.tobytes()), blank=False)
    if graded := np.count_nonzero((values > 0) & ~lethal):
        phrase = f"{graded:,} grey pixels of the keep-out mask, which in Nav2 only make a way costlier"
        masked = replace(masked, unused=(*floor.unused, phrase))
    if floor.graph is None:
        return masked
    graph = _outside(floor.graph, Grid(lethal.shape[0], lethal.shape[1], lethal.tobytes()), frame)
    if not graph.nodes:
        raise InputError(path, "", "the mask covers every node of the layout", "Check its `origin` and `negate`.")
    return with_layout(masked, graph)


def speed_limits(
    floor: Map, path: Path, *, percent: bool, base: float, multiplier: float, top_speed_m_s: float
) -> dict[Cell, float]:
    """Return the lowest limit that the mask sets in each free cell. Raises `InputError`.

    As in Nav2, a pixel's value of 1 to 100 gives `base + value * multiplier`, in percent of the top speed or in m/s.
    A value of 0 sets no limit, and nor does a result of 0 or less, or of more than 100 percent.
    """
    values, frame = _read(floor, path)
    results = {value: base + value * multiplier for value in range(1, LETHAL + 1)}
    by_value = {
        value: result * top_speed_m_s / 100 if percent else result
        for value, result in results.items()
        if result > 1e-9 and not (percent and result > 100)
    }
    slowest_last = sorted(by_value, key=by_value.__getitem__, reverse=True)
    ranks = np.zeros(LETHAL + 1, np.uint8)
    ranks[slowest_last] = range(1, len(slowest_last) + 1)
    ranked = ranks[values.clip(0)]
    if not ranked.any() and (values > 0).any():
        remedy = "Check its `mode`, which is usually `scale`, and the base and the multiplier."
        raise InputError(path, "", "none of the mask's marks gives a speed limit", remedy)
    highest = _highest(ranked, frame, floor)
    highest[np.frombuffer(floor.grid.blocked, np.bool_).reshape(highest.shape)] = 0
    rows, cols = np.nonzero(highest)
    cells = zip(rows.tolist(), cols.tolist(), highest[rows, cols].tolist(), strict=True)
    return {(row, col): by_value[slowest_last[rank - 1]] for row, col, rank in cells}


def _read(floor: Map, path: Path) -> tuple[NDArray[np.int8], Frame]:
    values, frame = read_occupancy(path, read_text(path))
    corners = np.array([[-0.5, -0.5, len(values) - 0.5, len(values) - 0.5], [-0.5, values.shape[1] - 0.5] * 2])
    rows, cols = _converted(corners[0], corners[1], frame, floor.frame)
    if rows.max() < 0 or cols.max() < 0 or rows.min() >= floor.grid.rows or cols.min() >= floor.grid.cols:
        raise InputError(path, "origin", "the mask lies wholly off the map", "Give it the frame that the map has.")
    return values, frame


def _highest(values: NDArray[Any], frame: Frame, floor: Map) -> NDArray[np.uint8]:
    """Return, for each cell of a map, the highest value among the mask's pixels that overlap it.

    Where two squares overlap, a corner of one lies in the other, so the corners of both are looked up.
    """
    pixels, highest = values.astype(np.uint8), np.zeros((floor.grid.rows, floor.grid.cols), np.uint8)
    for down, right in product((-_CORNER, _CORNER), repeat=2):
        for top in range(0, len(pixels), _ROWS_AT_ONCE):
            rows, cols = np.nonzero(pixels[top : top + _ROWS_AT_ONCE])
            there, inside = _within(_converted(rows + top + down, cols + right, frame, floor.frame), highest)
            np.maximum.at(highest, there, pixels[rows[inside] + top, cols[inside]])
        for top in range(0, len(highest), _ROWS_AT_ONCE):
            band = highest[top : top + _ROWS_AT_ONCE]
            cells = np.indices(band.shape)
            there, inside = _within(_converted(cells[0] + top + down, cells[1] + right, floor.frame, frame), pixels)
            band[inside] = np.maximum(band[inside], pixels[there])
    return highest


def _converted(rows: NDArray[Any], cols: NDArray[Any], source: Frame, target: Frame) -> list[NDArray[np.intp]]:
    """Return the rows and columns of one frame that hold positions of another."""
    zero, down, right = (np.array(target.to_position(source.to_metres(at))) for at in ((0, 0), (1, 0), (0, 1)))
    axes = zip(zero, down - zero, right - zero, strict=True)
    return [np.floor(start + rows * by_row + cols * by_col + 0.5).astype(np.intp) for start, by_row, by_col in axes]


def _within(
    cells: list[NDArray[np.intp]], table: NDArray[Any]
) -> tuple[tuple[NDArray[np.intp], ...], NDArray[np.bool_]]:
    rows, cols = cells
    inside = (rows >= 0) & (rows < table.shape[0]) & (cols >= 0) & (cols < table.shape[1])
    return (rows[inside], cols[inside]), inside


def _outside(graph: RouteGraph, mask: Grid, frame: Frame) -> RouteGraph:
    def is_kept_out(cell: Cell) -> bool:
        return mask.holds(cell) and not mask.is_free(cell)

    nodes = {name: node for name, node in graph.nodes.items() if not is_kept_out(frame.to_cell(node.point))}
    edges = tuple(
        edge
        for edge in graph.edges
        if edge.start in nodes and edge.end in nodes and not any(map(is_kept_out, cells_under(graph, edge, frame)))
    )
    kept = set(edges)
    dropped = {
        "node": [name for name in graph.nodes if name not in nodes],
        "edge": [edge.id for edge in graph.edges if edge not in kept],
        "station": [stop.name for stop in graph.stops if stop.node not in nodes],
    }
    unused = (unused_phrase(noun, "in the keep-out mask", names) for noun, names in dropped.items() if names)
    stops = tuple(stop for stop in graph.stops if stop.node in nodes)
    return replace(graph, nodes=nodes, edges=edges, stops=stops, unused=(*graph.unused, *unused))
