"""The dispatcher's estimates of travel within one zone, in steps of one cell at a robot's usual speed."""

import math
from collections import OrderedDict
from collections.abc import Collection, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from grids.frame import Position, nearest_cell
from grids.grid import Cell, Grid
from grids.search.search_grid import step_table
from grids.traffic.zone_roadmap import zone_roadmap
from robots.site.zone import Zone

MOST_TABLED_CELLS = 2**25
Floats = NDArray[np.float64]


class Distances:
    """Counts steps on a plain grid, from a table for each cell that is asked for as an end."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._tables: OrderedDict[Position, NDArray[np.float32]] = OrderedDict()

    def steps(self, start: Position, end: Position) -> float:
        """Count the steps between two points. It is infinite where there is no way."""
        return float(self.steps_to(end, [self.way_out(start)])[0])

    def steps_to(self, end: Position, starts: Sequence[Position]) -> Floats:
        """Count the steps from each of these, which `way_out` has given."""
        return self._table(end)[[self._number(start) for start in starts]].astype(np.float64)

    def way_out(self, start: Position) -> Position:
        """Find the nearest free cell, since a robot may stand on closed floor, or else return the cell itself."""
        if self.grid.is_free(cell := nearest_cell(start)):
            return cell
        near = filter(self.grid.is_free, ((cell[0] + r, cell[1] + c) for r, c in product(range(-2, 3), repeat=2)))
        on_map = min(max(cell[0], 0), self.grid.rows - 1), min(max(cell[1], 0), self.grid.cols - 1)
        return min(near, key=lambda other: math.dist(other, cell), default=on_map)

    def there_and_back(self, start: Position, ends: Collection[Position], most: float) -> list[Position]:
        """Sort these ends, or all points within so many steps, by nearness. Only those with a way back are listed."""
        back, out = self._table(start := self.way_out(start)), self._table_from(start)
        points = ends or self._points(np.flatnonzero(out <= most).tolist())
        steps = {point: out[n] for point in points if (n := self._number(point)) >= 0 and out[n] + back[n] < math.inf}
        return sorted((point for point in steps if steps[point] > 0), key=steps.__getitem__)

    def _table(self, end: Position) -> NDArray[np.float32]:
        if (table := self._tables.pop(end, None)) is None:
            table = self._table_to(end)
            while len(self._tables) * table.size > MOST_TABLED_CELLS:
                self._tables.popitem(last=False)
        self._tables[end] = table
        return table

    def _table_to(self, end: Position) -> NDArray[np.float32]:
        steps = np.frombuffer(step_table(self.grid, nearest_cell(end)), np.intc)
        return np.where(steps < 0, np.float32(np.inf), steps.astype(np.float32))

    def _table_from(self, start: Position) -> NDArray[np.float32]:
        return self._table(start)

    def _number(self, point: Position) -> int:
        return int(point[0] * self.grid.cols + point[1])

    def _points(self, numbers: Sequence[int]) -> list[Position]:
        return [divmod(number, self.grid.cols) for number in numbers]


class RoadmapDistances(Distances):
    """Counts on a roadmap, where a way may lead in one direction only, and a slow edge counts for more."""

    def __init__(self, zone: Zone, grid: Grid, speed_m_s: float) -> None:
        from scipy.sparse import csr_array

        super().__init__(grid)
        self._lanes, made = zone.lanes, zone_roadmap(zone.ways, grid)
        self._nodes, self._stands, roadmap = made.nodes, list(made.nodes), made.roadmap
        steps = roadmap.lengths_m / zone.cell_m * np.maximum(1.0, speed_m_s / roadmap.speeds_m_s)
        # The spare node, which no edge touches, stands for any point that is closed.
        self._forwards = csr_array((steps + 1e-9, roadmap.edges.T), shape=(len(roadmap.points_m) + 1,) * 2)
        self._backwards = self._forwards.T.tocsr()

    def way_out(self, start: Position) -> Position:
        """On a layout, find the node in a robot's cell, or else the stand that it would come to first."""
        if (lanes := self._lanes) is None:
            return super().way_out(start)
        if start in self._nodes:
            return start
        if nearest_cell(node := lanes.nearest_node(start)) == nearest_cell(start):
            return node
        steps = lanes.steps_under(start, 1.0)
        onward = (point for lane, index in map(lanes.steps.__getitem__, steps[:1]) for point in lane.points[index:])
        return next(filter(self._nodes.__contains__, onward), node)

    def _table_to(self, end: Position) -> NDArray[np.float32]:
        return self._flood(self._backwards, self.way_out(end) if self._lanes else end)

    def _table_from(self, start: Position) -> NDArray[np.float32]:
        return self._flood(self._forwards, start)

    def _flood(self, edges: object, point: Position) -> NDArray[np.float32]:
        from scipy.sparse.csgraph import dijkstra

        table: NDArray[np.float32] = dijkstra(edges, indices=self._number(point)).astype(np.float32)
        table[-1] = np.inf
        return table

    def _number(self, point: Position) -> int:
        return self._nodes.get(point, -1)

    def _points(self, numbers: Sequence[int]) -> list[Position]:
        stands = (self._stands[number] for number in numbers if number < len(self._stands))
        return [stand for stand in stands if self._lanes is None or stand in self._lanes.node_at]


def distances_in(zone: Zone, closed: Collection[Cell], speed_m_s: float) -> Distances:
    """Make the estimates for a zone with these cells closed, and for robots that usually drive so fast."""
    grid = zone.grid.with_obstacles(closed)
    return Distances(grid) if zone.ways.is_plain else RoadmapDistances(zone, grid, speed_m_s)
