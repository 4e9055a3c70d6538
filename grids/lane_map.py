"""A layout's route graph as the ways of a zone: each edge is a lane of points close together, at any angle."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, pairwise, product

from grids.frame import Frame, Position, heading_between, nearest_cell, shortest_turn_deg
from grids.grid import Cell, Grid
from grids.route_graph import GraphEdge, RouteGraph
from grids.ways import Ways, cells_touched, off_step, points_towards

SPACING_M = 0.25
STAND_EVERY_M = 1.0
JOIN_M = 0.5
"""A robot that is this near a lane drives straight onto it. One that is further off has to be brought back."""
AT_NODE_M = 0.1
"""A line-guided vehicle that is this near a node stands on it."""
USUAL_M_S = 1.0
"""The speed at which routes are compared, where no limit is lower."""
EXACT = 1e-4
"""In cells. A robot that is exactly on a lane is not taken to be on a node that is merely near."""
_NUDGE = 1e-7
Path = tuple[Position, ...]


@dataclass(frozen=True, eq=False)
class Lane:
    """An edge as points, from its start node to its end node. The edge that runs the other way has the same points."""

    edge: GraphEdge
    points: Path
    cells: frozenset[Cell]
    """Those that must be open for it."""
    usual_s: float


class LaneMap(Ways):
    """The lanes of one zone. No two nodes or lanes share a point, also where they cross or lie on each other."""

    def __init__(
        self,
        frame: Frame,
        one_way: Mapping[Cell, Cell],
        limits_m_s: Mapping[Cell, float],
        graph: RouteGraph,
        *,
        line_guided: bool,
    ) -> None:
        super().__init__(frame, one_way, limits_m_s)
        self.graph, self.line_guided, self.spacing = graph, line_guided, min(1.0, SPACING_M / frame.cell_m)
        self._by_cell: dict[Cell, set[Position]] = defaultdict(set)
        self.nodes = {name: self._new(frame.to_position(node.point)) for name, node in graph.nodes.items()}
        self.node_at = {position: name for name, position in self.nodes.items()}
        self.stands = dict.fromkeys(self.node_at)
        """Where a robot may be told to stand: on the nodes and, unless vehicles are line-guided, every metre or so."""
        self.lanes: list[Lane] = []
        self.steps: dict[tuple[Position, Position], tuple[Lane, int]] = {}
        """For each step, its lane and the index of the point that it ends on."""
        self._leaving: dict[Position, list[Lane]] = defaultdict(list)
        self._before: dict[Position, list[Position]] = defaultdict(list)
        self._limits: dict[tuple[Position, Position], float] = {}
        drawn: dict[tuple[str, str], tuple[GraphEdge, Path]] = {}
        for edge in graph.edges:
            back, points = drawn.get((edge.end, edge.start), (None, ()))
            points = points[::-1] if back and _same_line(back.via[::-1], edge.via) else self._points_of(edge)
            drawn[edge.start, edge.end] = edge, points
            if not any(self.is_against(*step) for step in pairwise(points)):
                self._add(edge, points)

    @property
    def is_plain(self) -> bool:
        return False

    @property
    def has_limits(self) -> bool:
        return bool(self.limits_m_s) or any(math.isfinite(edge.max_speed_m_s) for edge in self.graph.edges)

    def leads(self, here: Position, there: Position) -> bool:
        return (here, there) in self.steps

    def limit_m_s(self, here: Position, there: Position) -> float:
        """Return a step's limit or, for a robot that joins a lane at `there`, the lowest of the steps to that."""
        if (known := self._limits.get((here, there))) is not None:
            return known
        arriving = (self._limits[before, there] for before in self._before.get(there, ()))
        return min(arriving, default=super().limit_m_s(there, there))

    def cells_entered(self, path: Sequence[Position]) -> Iterable[Cell]:
        touched = {cell for step in pairwise(path) for cell in cells_touched(*step)}
        return touched - {nearest_cell(path[0])} | {nearest_cell(path[-1])} if touched else ()

    def points_near(self, position: Position, reach: float) -> Iterator[Position]:
        """Yield the points that are nearer than so many cells."""
        rows, cols = (range(math.floor(at - reach + 0.5), math.floor(at + reach + 0.5) + 1) for at in position)
        for cell in product(rows, cols):
            yield from (point for point in self._by_cell.get(cell, ()) if math.dist(point, position) < reach)

    def nearest_node(self, position: Position) -> Position:
        """Find the node in a position's cell or else the nearest. One that lanes lead to or from goes first."""
        cell = nearest_cell(position)
        own = [point for point in self._by_cell.get(cell, ()) if point in self.node_at]
        return min(own or self.node_at, key=lambda node: (self._is_apart(node), math.dist(node, position), node))

    def steps_under(self, position: Position, reach: float) -> list[tuple[Position, Position]]:
        """List the steps that pass within so many cells, the nearest first."""
        ends = self.points_near(position, reach + self.spacing + _NUDGE)
        steps = ((before, end) for end in ends for before in self._before.get(end, ()))
        measured = sorted((off_step(position, *step), step) for step in steps)
        return [step for off, step in measured if off <= reach]

    def onward(
        self, position: Position, heading_deg: float, tolerance: float = EXACT, sent: Sequence[Position] = ()
    ) -> list[Path]:
        """List the ways from where a robot stands to a next node, the likeliest first. Off the lanes there is none.

        On a node, that alone is the way. `sent` is the path that the robot was last on.
        """
        cell_m = self.frame.cell_m
        if self.line_guided and len(sent) > 1 and (on := self.steps.get((sent[0], sent[1]))):
            # It cannot turn between nodes, so it goes on even if it has only just left one.
            has_left = sent[0] not in self.node_at or math.dist(position, sent[0]) * cell_m > AT_NODE_M / 4
            if has_left and off_step(position, sent[0], sent[1]) * cell_m <= JOIN_M:
                return [on[0].points[on[1] - (sent[0] not in self.node_at and position == sent[0]) :]]
        at_node = max(tolerance, AT_NODE_M / cell_m * self.line_guided)
        at_node = EXACT if self.steps_under(position, EXACT) else at_node
        if nodes := [point for point in self.points_near(position, at_node) if point in self.node_at]:
            return [(min(nodes, key=lambda n: (n not in sent[:1], self._is_apart(n), math.dist(n, position), n)),)]
        if not (steps := self.steps_under(position, max(tolerance, JOIN_M / cell_m))):
            return []
        nearest = off_step(position, *steps[0])

        def unlikeliness(step: tuple[Position, Position]) -> tuple[bool, float]:
            was_sent = step[1] in sent[:2] and (len(sent) < 2 or self.steps[step][0] is lane_sent)
            return not was_sent, abs(shortest_turn_deg(heading_between(*step) - heading_deg))

        lane_sent = self.steps.get((sent[0], sent[1]), (None, 0))[0] if len(sent) > 1 else None
        under = sorted((step for step in steps if off_step(position, *step) <= nearest + EXACT), key=unlikeliness)
        # A robot that is beside a lane's very start begins at its node, from where other lanes leave too.
        starts = [(*self.steps[step], math.dist(position, step[0]) <= nearest + 1e-6) for step in under]
        ways = [
            (lane.points[0],) if index == 1 and is_before else lane.points[index - is_before :]
            for lane, index, is_before in starts
        ]
        line = self.steps[under[0]][0].points
        on_line = [way for way in dict.fromkeys(ways) if way[0] in line]  # Another lane may only cross here.
        return on_line[:1] if self.line_guided else on_line

    def open_way(self, grid: Grid, start: Position, goal: Position, heading_deg: float = 0.0) -> Path:
        """Find the quickest path to a node, over lanes that touch none of this grid's obstacles, or nothing."""
        goal, order = goal if goal in self.node_at else self.nearest_node(goal), count()
        queue: list[tuple[float, int, Position | None, Path]] = [
            (self.drive_s(way, USUAL_M_S), next(order), None, way)
            for way in self.onward(start, heading_deg)
            if all(map(grid.is_free, self.cells_entered(way)))
        ]
        heapq.heapify(queue)
        came: dict[Position, tuple[Position | None, Path]] = {}
        while queue and goal not in came:
            seconds, _, before, way = heapq.heappop(queue)
            if (node := way[-1]) not in came:
                came[node] = before, way
                for lane in self._leaving.get(node, ()):
                    if lane.points[-1] not in came and all(map(grid.is_free, lane.cells)):
                        heapq.heappush(queue, (seconds + lane.usual_s, next(order), node, lane.points[1:]))
        parts: list[Path] = []
        at = goal if goal in came else None
        while at:
            at, way = came[at]
            parts.append(way)
        return tuple(point for way in reversed(parts) for point in way)

    def _is_apart(self, node: Position) -> bool:
        return node not in self._leaving and node not in self._before

    def _new(self, position: Position) -> Position:
        while position in self._by_cell[nearest_cell(position)]:
            position = position[0] + _NUDGE, position[1]
        self._by_cell[nearest_cell(position)].add(position)
        return position

    def _points_of(self, edge: GraphEdge) -> Path:
        line = (self.nodes[edge.start], *map(self.frame.to_position, edge.via), self.nodes[edge.end])
        pieces = (piece for piece in pairwise(line) if math.dist(*piece) > 10 * _NUDGE)
        inner = [point for piece in pieces for point in points_towards(*piece, self.spacing)][1:]
        points = (line[0], *map(self._new, inner), line[-1])
        along = list(accumulate(math.dist(*step) * self.frame.cell_m for step in pairwise(points)))
        if not self.line_guided and (parts := round(along[-1] / STAND_EVERY_M)) > 1:
            part_of = [math.floor((meters + SPACING_M / 2) / along[-1] * parts) for meters in (0.0, *along)]
            self.stands |= {p: None for p, (a, b) in zip(points[1:], pairwise(part_of), strict=True) if a < b < parts}
        return points

    def _add(self, edge: GraphEdge, points: Path) -> None:
        steps = list(pairwise(points))
        limits = [min(edge.max_speed_m_s, Ways.limit_m_s(self, *step)) for step in steps]
        # An order gives a whole edge one speed.
        self._limits.update(zip(steps, [min(limits)] * len(steps) if self.line_guided else limits, strict=True))
        lane = Lane(edge, points, frozenset(self.cells_entered(points)), self.drive_s(points, USUAL_M_S))
        self.lanes.append(lane)
        self._leaving[points[0]].append(lane)
        for index, step in enumerate(steps, 1):
            self.steps[step] = lane, index
            self._before[step[1]].append(step[0])


def _same_line(one: Sequence[Position], other: Sequence[Position]) -> bool:
    return len(one) == len(other) and all(math.dist(*pair) < 1e-3 for pair in zip(one, other, strict=True))
