"""Gives a layout the grid that the rest of the station needs: one of its own, or that of the map under it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from grids.formats.model import MAX_CELLS, MAX_SIDE, Map
from grids.frame import Frame, Pose
from grids.grid import Cell, Grid
from grids.route_graph import GraphEdge, RouteGraph

MARGIN_M = 2.0
CELL_SIZES_M = (1.0, 0.5, 0.4, 0.25, 0.2, 0.1, 0.05)
LARGE_CELL_SIZES_M = (2.0, 5.0, 10.0, 50.0)
USUAL_MOST_CELLS = 300_000


def map_of(graph: RouteGraph, cell_m: float | None = None) -> Map:
    """Return an open floor around a layout. Raises `ValueError` if `cell_m` makes too many cells.

    With no `cell_m`, cells are the largest, up to a metre, that keep the nodes in cells of their own.
    """
    if cell_m is None:
        fitting = [
            size for size in CELL_SIZES_M + LARGE_CELL_SIZES_M if math.prod(_extent(graph, size)[0]) <= USUAL_MOST_CELLS
        ]
        sizes = [size for size in fitting if size <= 1] or fitting[:1]
        cell_m = min(sizes, key=lambda size: shared_cells(graph, _extent(graph, size)[1]))
    (rows, cols), frame = _extent(graph, cell_m)
    if max(rows, cols) > MAX_SIDE or rows * cols > MAX_CELLS:
        raise ValueError(f"cells of {cell_m:g} m make this layout {rows:,} rows by {cols:,} columns, which is too many")
    return Map(Grid.empty(rows, cols), cell_m=cell_m, origin=frame.origin, graph=graph, blank=True)


def _extent(graph: RouteGraph, cell_m: float) -> tuple[tuple[int, int], Frame]:
    """Size a grid whose cell centres lie on whole multiples of `cell_m`, where layouts tend to put their nodes."""
    low, high = graph.bounds()
    left, bottom = (math.floor((value - MARGIN_M) / cell_m) for value in low)
    right, top = (math.ceil((value + MARGIN_M) / cell_m) for value in high)
    rows = top - bottom + 1
    return (rows, right - left + 1), Frame(rows, cell_m, Pose((left - 0.5) * cell_m, (bottom - 0.5) * cell_m))


def shared_cells(graph: RouteGraph, frame: Frame) -> int:
    """Count the nodes that fall in the cell of another, leaving out those at the very same point."""
    points = {node.point for node in graph.nodes.values()}
    return len(points) - len(set(map(frame.to_cell, points)))


def with_layout(floor: Map, graph: RouteGraph) -> Map:
    """Put a layout over a map that has been fitted already. Raises `ValueError` if it does not lie on the map.

    The cells under the lanes become free: the site drives there, though coarse cells or a grown wall may cover them.
    """
    frame, grid = floor.frame, floor.grid
    cells = [frame.to_cell(node.point) for node in graph.nodes.values()]
    if off := [node for node, cell in zip(graph.nodes.values(), cells, strict=True) if not grid.holds(cell)]:
        first = f"“{off[0].id[:40]}” at {off[0].point[0]:.1f}, {off[0].point[1]:.1f} m"
        raise ValueError(f"{len(off)} of the layout's {len(cells)} nodes are off the map, such as {first}")
    blocked = bytearray(grid.blocked)
    for row, col in filter(
        grid.holds, (*cells, *(cell for edge in graph.edges for cell in cells_under(graph, edge, frame)))
    ):
        blocked[row * grid.cols + col] = 0
    return replace(floor, grid=Grid(grid.rows, grid.cols, bytes(blocked)), graph=graph)


def edges_through_obstacles(floor: Map, graph: RouteGraph) -> list[str]:
    """Return the ids of the edges that cross what a map, at its own resolution, does not show as free."""
    frame = floor.frame
    return [edge.id for edge in graph.edges if not all(map(floor.grid.is_free, cells_under(graph, edge, frame)))]


def cells_under(graph: RouteGraph, edge: GraphEdge, frame: Frame) -> Iterator[Cell]:
    """Yield every cell that an edge's line passes through, from its start to its end."""
    for start, end in pairwise(map(frame.to_position, graph.line(edge))):
        shares = [0.0, 1.0]
        for here, there in zip(start, end, strict=True):
            borders = range(math.floor(min(here, there) + 0.5), math.floor(max(here, there) + 0.5))
            shares += ((border + 0.5 - here) / (there - here) for border in borders)
        for before, after in pairwise(sorted(shares)):
            share = (before + after) / 2
            yield (
                math.floor(start[0] + (end[0] - start[0]) * share + 0.5),
                math.floor(start[1] + (end[1] - start[1]) * share + 0.5),
            )
