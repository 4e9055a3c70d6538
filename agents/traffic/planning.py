"""Puts a zone's robots and closed floor before the lifelong planner, and reads its answer back as cells."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from statistics import median
from typing import Self

import numpy as np

from agents.traffic.requests import ANYWHERE_ELSE, Closures, Grant, RobotRequest
from grids.grid import Cell, Grid
from grids.jit import NONE, Array
from grids.traffic.distances import BLOCKED, CLEARING, CLOSED, OUTSIDE
from grids.traffic.lifelong import LifelongPlanner
from grids.traffic.passage import FOR_GOOD
from grids.traffic.roadmap import driving_graph, grid_roadmap
from robots.site.settings import Limits
from robots.site.zone import Zone

WINDOW_STEPS, CROWDED_WINDOW_STEPS, CROWD = 32, 20, 100
EFFORT_A_ROBOT, LEAST_EFFORT, MOST_EFFORT = 500, 3000, 200_000
"""States that the search expands in one round. It is counted, not timed, so a simulated shift always runs the same."""
HEAT = 0.1


class ZonePlanner:
    """Plans one zone's traffic, round by round. One thread at a time may call it, and never the station's loop."""

    def __init__(
        self, grid: Grid, cell_m: float, apart: float, robots: int, speed_m_s: float, turn_deg_s: float
    ) -> None:
        roadmap, self._apart = grid_roadmap(grid, cell_m), apart
        graph, self._step_s = driving_graph(roadmap, speed_m_s, turn_deg_s, apart * cell_m)
        self._steps = round(
            (WINDOW_STEPS if robots < CROWD else CROWDED_WINDOW_STEPS) * min(1.5, max(1.0, apart / 1.5))
        )
        self._planner = LifelongPlanner(roadmap, graph, robots, self._steps, gap=1)
        self._rows, self._cols = np.rint(roadmap.points_m / cell_m).astype(np.int64).T
        self._cells: list[Cell] = list(zip(self._rows.tolist(), self._cols.tolist(), strict=True))
        self._nodes: dict[Cell | None, int] = {cell: node for node, cell in enumerate(self._cells)}
        self._nodes[ANYWHERE_ELSE] = OUTSIDE
        self._shape, self._closures = (grid.rows, grid.cols), Closures()

    @classmethod
    def for_robots(cls, zone: Zone, apart: float, limits: Sequence[Limits]) -> Self:
        """Make a planner that expects the usual speeds of these robots. A slower one only makes others wait."""
        speed_m_s, turn_deg_s = median(own.speed_m_s for own in limits), median(own.turn_deg_s for own in limits)
        return cls(zone.grid, zone.cell_m, apart, len(limits), speed_m_s, turn_deg_s)

    def plan(self, requests: Sequence[RobotRequest | None], closures: Closures, seconds: float) -> list[Grant]:
        """Run one round, so many seconds after the last. A robot with no request is not on the roadmap."""
        planner, progress = self._planner, self._planner.passage.progress
        if closures != self._closures:
            self._closures = closures
            planner.close(self._levels(closures))
        self._enter(requests)
        planner.begin_round(seconds / self._step_s)
        under_way = int((planner.targets["goal"] != NONE).sum())
        planner.improve(min(MOST_EFFORT, max(LEAST_EFFORT, EFFORT_A_ROBOT * under_way)), HEAT)
        planner.release()
        results = progress[["ahead", "granted", "waits_for"]].tolist()
        return [
            self._grant(robot, request, *result, cut_off=cut_off)
            for robot, (request, result, cut_off) in enumerate(
                zip(requests, results, planner.cut_off.tolist(), strict=True)
            )
        ]

    def _grant(
        self, robot: int, request: RobotRequest | None, ahead: int, granted: int, other: int, *, cut_off: bool
    ) -> Grant:
        waits_for, planner, cells = None if other == NONE else other, self._planner, self._cells
        if not (granted and request):
            return Grant(None, (), (), waits_for, cut_off)
        new = [cells[node] for node in planner.passage.released[robot, ahead : ahead + granted].tolist()]
        route = tuple(cells[node] for node in dict.fromkeys(planner.graph.node[planner.window.path[robot]].tolist()))
        return Grant(request.path[-1], new, route, waits_for, cut_off)

    def _enter(self, requests: Sequence[RobotRequest | None]) -> None:
        planner, nodes, rows, targets = self._planner, self._nodes, [], []
        cursors, first_pose = planner.passage.progress["cursor"].tolist(), planner.graph.first_pose
        for robot, request in enumerate(requests):
            if request is None:
                rows.append((NONE, 0, 0, 0, FOR_GOOD, 0, NONE))
                targets.append((NONE, 0, NONE, 1.0))
                continue
            ahead = [nodes[cell] for cell in request.path[1:]]
            planner.passage.released[robot, : len(ahead)] = ahead
            pose = first_pose[nodes[request.path[0]]] + round(request.heading_deg / 90) % 4
            wants, cursor = (
                min(request.wants, self._steps - len(ahead)),
                cursors[robot] if request.kept_to_plan else FOR_GOOD,
            )
            rows.append((pose, len(ahead), self._in_steps(request.busy_s), wants, cursor, 0, NONE))
            goal, then = nodes.get(request.goal, NONE), nodes.get(request.then, NONE)
            targets.append((goal, self._in_steps(request.stay_s), then, request.urgency))
        planner.passage.progress[:], planner.targets[:] = rows, targets

    def _in_steps(self, seconds: float) -> int:
        return math.ceil(min(self._steps, seconds / self._step_s))

    def _levels(self, closures: Closures) -> Array:
        """Close the floor around obstacles by degrees, so that a robot that is too near one can still get away."""
        levels, reach = np.zeros(self._shape, np.uint8), math.ceil(self._apart)
        for down, right in product(range(-reach, reach + 1), repeat=2):
            if (depth := self._apart - math.hypot(down, right)) > 1e-6:
                _raise(levels, closures.clearing, down, right, CLEARING)
                _raise(levels, closures.obstacles, down, right, BLOCKED + int(16 * depth))
        _raise(levels, closures.keep_outs, 0, 0, CLOSED)
        by_node: Array = levels[self._rows, self._cols]
        return by_node


def _raise(levels: Array, cells: Collection[Cell], down: int, right: int, level: int) -> None:
    if cells:
        shifted = np.array(list(cells)) + np.array((down, right))
        rows, cols = shifted[((shifted >= 0) & (shifted < levels.shape)).all(axis=1)].T
        levels[rows, cols] = np.maximum(levels[rows, cols], level)


def load_zone_planner() -> None:
    """Compile the planner, or read it from the cache, by solving a small jam."""
    planner = ZonePlanner(Grid.empty(1, 3), 1.0, 0.5, 2, 1.0, 90.0)
    requests: Iterable[RobotRequest] = (
        RobotRequest([(0, 0)], 0, True, 1, goal=(0, 2)),
        RobotRequest([(0, 2)], 0, True, 1),
    )
    for _ in range(3):
        planner.plan(list(requests), Closures(), 20.0)
