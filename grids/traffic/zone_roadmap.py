"""Makes a zone's roadmap from its grid or its lanes, and translates between the zone's points and its nodes."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise, product
from statistics import median

import numpy as np

from grids.frame import Position, heading_between, nearest_cell
from grids.grid import Cell, Grid
from grids.lane_map import USUAL_M_S, LaneMap, Path
from grids.traffic.roadmap import Array, Roadmap, grid_roadmap
from grids.ways import Ways

DEEPEST = 120
"""`depths` counts up to twice this."""


class GridRoadmap:
    """A node for each free cell."""

    def __init__(self, ways: Ways, grid: Grid) -> None:
        self._shape, cell_m = (grid.rows, grid.cols), ways.frame.cell_m
        self.roadmap = roadmap = grid_roadmap(grid, cell_m)
        self._rows, self._cols = np.rint(roadmap.points_m / cell_m).astype(np.int64).T
        self._cells: list[Position] = list(zip(self._rows.tolist(), self._cols.tolist(), strict=True))
        self.nodes = {cell: node for node, cell in enumerate(self._cells)}
        """The points that a robot may stand on."""
        if not ways.is_plain:
            limits, nodes, width = np.full(len(self._cells), np.inf), self.nodes, len(self._cells)
            for cell in ways.limits_m_s.keys() & nodes.keys():
                limits[nodes[cell]] = ways.limits_m_s[nearest_cell(cell)]
            barred = [nodes[a] * width + nodes[b] for a, b in ways.barred if a in nodes and b in nodes]
            edges = roadmap.edges[~np.isin(roadmap.edges[:, 0] * width + roadmap.edges[:, 1], barred)]
            self.roadmap = replace(roadmap, edges=edges, speeds_m_s=limits[edges].min(axis=1), is_two_way=not barred)

    def nodes_along(self, path: Sequence[Position]) -> list[int]:
        return [self.nodes[cell] for cell in path]

    def points_of(self, nodes: Iterable[int]) -> list[Position]:
        """List the points that a robot passes as it enters these nodes."""
        return [self._cells[node] for node in nodes]

    def depths(self, points: Collection[Position], apart: float) -> Array:
        """[node]: 0 if it is `apart` from all these points, and else the more the nearer it is to one."""
        depths, reach = np.zeros(self._shape, np.uint8), math.ceil(apart)
        cells = np.array(list(points), np.int64).reshape(-1, 2)
        for step in product(range(-reach, reach + 1), repeat=2) if points else ():
            if (depth := apart - math.hypot(*step)) > 1e-6:
                shifted = cells + step
                rows, cols = shifted[((shifted >= 0) & (shifted < self._shape)).all(axis=1)].T
                depths[rows, cols] = np.maximum(depths[rows, cols], 1 + int(16 * depth))
        by_node: Array = depths[self._rows, self._cols]
        return by_node

    def touching(self, cells: Collection[Cell]) -> list[int]:
        """List the nodes that closing these cells closes."""
        return [self.nodes[cell] for cell in cells if cell in self.nodes]


@dataclass(frozen=True, kw_only=True)
class _Stretches(Roadmap):
    """A roadmap in which the way between two stands is a node too, with all its points."""

    lengths: Array
    headings: Array
    points: tuple[Array, Array]
    ends: Array
    sizes: Array

    @property
    def lengths_m(self) -> Array:
        return self.lengths

    @property
    def headings_deg(self) -> Array:
        return self.headings

    @property
    def outline(self) -> tuple[Array, Array]:
        return self.points

    @property
    def rest(self) -> Array:
        return self.ends

    @property
    def size(self) -> Array:
        return self.sizes


class LaneRoadmap:
    """A node for each stand of the lanes, and one for each stretch from a stand to the next.

    A stretch takes up all its floor with both ends. So stretches that cross or run close exclude each other, and a
    robot that may enter one may also drive to its end.
    """

    def __init__(self, lanes: LaneMap, grid: Grid) -> None:
        self.nodes = {stand: node for node, stand in enumerate(lanes.stands)}
        self._lanes = lanes
        self._shapes: list[Path] = [(stand,) for stand in lanes.stands]
        self._stretch_of: dict[tuple[Position, Position], int] = {}
        stretches: list[int] = []
        for lane in lanes.lanes:
            cuts = [index for index, point in enumerate(lane.points) if point in self.nodes]
            for first, last in pairwise(cuts):
                shape = lane.points[first : last + 1]
                self._stretch_of |= dict.fromkeys(pairwise(shape), len(self._shapes))
                stretches += [len(self._shapes)] * all(map(grid.is_free, lanes.cells_entered(shape)))
                self._shapes.append(shape)
        self.roadmap = self._roadmap(stretches)
        self._owner, points_m = self.roadmap.outline
        self._is_start = np.diff(self._owner, prepend=-1).astype(np.bool_) & (self._owner >= len(self.nodes))
        self._points = points_m / lanes.frame.cell_m

    def nodes_along(self, path: Sequence[Position]) -> list[int]:
        """List the nodes of a path that ends on a stand."""
        nodes = [self.nodes.get(path[0])]
        for step in pairwise(path):
            nodes += (self._stretch_of[step], self.nodes.get(step[1]))
        return [node for node, _ in groupby(node for node in nodes if node is not None)]

    def points_of(self, nodes: Iterable[int]) -> list[Position]:
        shapes = (self._shapes[node] for node in nodes)
        return [point for shape in shapes for point in (shape[1:-1] if len(shape) > 1 else shape)]

    def depths(self, points: Collection[Position], apart: float) -> Array:
        """As on a grid. A stretch is deeper than its end and does not count its start, so a way out stays open."""
        from scipy.spatial import KDTree

        depths = np.zeros(len(self._shapes), np.uint8)
        if points:
            away, _ = KDTree(list(points)).query(self._points, distance_upper_bound=apart - 1e-6)
            near = np.isfinite(away) & ~self._is_start
            owner, depth = self._owner[near], (DEEPEST * (1 - away[near] / apart)).astype(np.uint8)
            np.maximum.at(depths, owner, 2 * depth + 1 + (owner >= len(self.nodes)))
        return depths

    def touching(self, cells: Collection[Cell]) -> list[int]:
        return [node for cell in cells for node in self._by_cell.get(cell, ())]

    @cached_property
    def _by_cell(self) -> dict[Cell, list[int]]:
        by_cell = defaultdict(list)
        for node, shape in enumerate(self._shapes):
            for cell in self._lanes.cells_entered(shape) or (nearest_cell(shape[0]),):
                by_cell[cell].append(node)
        return by_cell

    def _roadmap(self, stretches: Sequence[int]) -> Roadmap:
        lanes, shapes, cell_m = self._lanes, self._shapes, self._lanes.frame.cell_m
        lengths_m = [sum(math.dist(*step) for step in pairwise(shapes[node])) * cell_m for node in stretches]
        half_m, edges = median(lengths_m or [0.0]) / 2, []
        for node, length_m in zip(stretches, lengths_m, strict=True):
            shape, first_m = shapes[node], min(half_m, length_m / 2)
            is_slow = (limit_m_s := min(lanes.limit_m_s(*step) for step in pairwise(shape))) < USUAL_M_S
            speed_m_s = length_m / lanes.drive_s(shape, USUAL_M_S) if is_slow else limit_m_s
            edges.append((self.nodes[shape[0]], node, first_m, speed_m_s, heading_between(*shape[:2])))
            edges.append((node, self.nodes[shape[-1]], length_m - first_m, speed_m_s, heading_between(*shape[-2:])))
        table, sizes = np.array(edges).reshape(-1, 5), np.array([len(shape) for shape in shapes])
        return _Stretches(
            np.array([shape[len(shape) // 2] for shape in shapes]) * cell_m,
            table[:, :2].astype(np.int64),
            table[:, 3],
            is_two_way=False,
            lengths=table[:, 2],
            headings=np.rint(table[:, 4]).astype(np.int64) % 360,
            points=(np.repeat(np.arange(len(shapes)), sizes), np.concatenate(shapes) * cell_m),
            ends=np.array([self.nodes[shape[-1]] for shape in shapes]),
            sizes=sizes - 1,
        )


def zone_roadmap(ways: Ways, grid: Grid) -> GridRoadmap | LaneRoadmap:
    """Make the roadmap of these ways, without what this grid's obstacles close."""
    return LaneRoadmap(ways, grid) if isinstance(ways, LaneMap) else GridRoadmap(ways, grid)
