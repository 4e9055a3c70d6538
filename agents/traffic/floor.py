"""One zone's floor as its robots share it: its measures, and who holds which part."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise, product

from agents.execution.keep_outs import KeepOuts
from agents.traffic.reservations import Reservations, footprint
from grids.frame import Position, nearest_cell
from grids.grid import Cell
from grids.lane_map import JOIN_M
from grids.ways import off_step, points_towards
from robots.core.state import RobotState
from robots.site.zone import Zone

MOST_PLANNED_POINTS = 2**19
MOST_PLANNED_APART = 8.0
"""In cells. On a larger or a finer grid, robots take turns over whole routes."""


class Floor:
    """Holds a zone's reservations and its robots' positions. Only the station's loop uses it.

    Robots hold points: the cells of a grid, or the points of a layout's lanes and whatever they cover beside those.
    """

    def __init__(self, zone: Zone, keep_outs: KeepOuts, ground_robots: int) -> None:
        self.zone, self.ways, self.lanes, self._keep_outs = zone, zone.ways, zone.lanes, keep_outs
        self.apart = (2 * zone.robot_radius_m + zone.clearance_m) / zone.cell_m
        """The least distance between two robots' points, in cells."""
        self.tolerance = min(0.5, max(1e-4, zone.clearance_m / 2 / zone.cell_m))
        """How far from a point a robot still counts as on it, in cells."""
        fits = zone.grid.blocked.count(0) <= MOST_PLANNED_POINTS and self.apart <= MOST_PLANNED_APART
        self.is_planned = ground_robots > 1 and fits
        """Whether the lifelong planner chooses the routes here."""
        if self.lanes:
            # Two steps at an angle can come nearer to each other than their ends do, by this much at most.
            self.apart = math.sqrt(self.apart**2 + self.lanes.spacing**2 / 2)
            self.is_planned = 0 < len(self.lanes.steps) <= MOST_PLANNED_POINTS
        self.reservations = Reservations(self.apart)
        self.positions: dict[str, Position] = {}
        self.unlocated: dict[str, None] = {}
        """The robots that could be anywhere on it."""
        self.round_s = 0.0
        """How long it takes of late from one round of the planner to the next."""
        reach = range(-math.ceil(self.apart), math.ceil(self.apart) + 1)
        self._around = [step for step in product(reach, repeat=2) if math.hypot(*step) < self.apart - 1e-6]

    @property
    def keep_outs(self) -> frozenset[Cell]:
        return self._keep_outs.cells[self.zone.name]

    def is_closed(self, path: Sequence[Position]) -> bool:
        """Tell whether a path enters a keep-out."""
        return bool(closed := self.keep_outs) and not closed.isdisjoint(self.ways.cells_entered(path))

    def is_drivable(self, path: Sequence[Position]) -> bool:
        """Tell whether each step of a path is one of the zone's, and clear of its obstacles and keep-outs."""
        leads = all(self.ways.leads(*step) for step in pairwise(path))
        return leads and all(map(self.zone.grid.is_free, self.ways.cells_entered(path))) and not self.is_closed(path)

    def footprint(self, position: Position, path: Sequence[Position] = ()) -> tuple[Position, ...]:
        """List the points between which a robot is. Beside the lanes, that is its way to the start of its path."""
        if (lanes := self.lanes) is None:
            return footprint(position, self.tolerance)
        if path and math.dist(position, path[0]) <= self.tolerance:
            return (path[0],)
        on_path = (step for step in pairwise(path) if off_step(position, *step) <= self.tolerance)
        if step := next(on_path, None):
            return step
        if step := next((step for step in lanes.steps_under(position, self.tolerance) if step[1] in path[:1]), None):
            return step
        is_joining = path and math.dist(position, path[0]) <= JOIN_M / self.zone.cell_m + 2 * lanes.spacing
        return tuple(points_towards(position, path[0], lanes.spacing)) if is_joining else (position,)

    def under(self, way: Iterable[Position]) -> tuple[Position, ...]:
        """List the points that a free move takes up. Its own must be close together."""
        return tuple(dict.fromkeys(way if self.lanes else (c for at in way for c in footprint(at, self.tolerance))))

    def passed(self, path: Sequence[Position], position: Position) -> int:
        """Count the points at the start of a path that a robot at this position has left behind."""
        # A lane's points may lie close together, and two may be within reach where a path doubles back.
        passed, reach = 0, self.tolerance / 2 if self.lanes else self.tolerance
        while passed + 1 < len(path):
            here, there = path[passed], path[passed + 1]
            beyond = off_step(position, there, path[passed + 2]) if passed + 2 < len(path) else math.inf
            if beyond >= off_step(position, here, there) - 1e-6 and math.dist(position, there) > reach:
                break
            passed += 1
        return passed

    def seat(self, robot: str, state: RobotState, sent: Sequence[Position]) -> list[Position]:
        """Find the path with which a robot at rest takes part in traffic, or nothing. It was last `sent` along that.

        On a grid it is one cell of its footprint, if possible away from other robots. On a lane it leads on to where
        the robot may stand.
        """
        if (position := state.position) is None:
            return []
        if (lanes := self.lanes) is None:
            free = filter(self.zone.grid.is_free, footprint(position, self.tolerance))
            return [*sorted(free, key=lambda c: (self.is_crowded(robot, c), self.ways.is_against(position, c)))[:1]]
        for way in lanes.onward(position, state.heading_deg, self.tolerance, sent):
            path = list(islice(way, 1 + next(n for n, point in enumerate(way) if point in lanes.stands)))
            is_there = len(path) == 1 and math.dist(position, path[0]) <= self.tolerance
            if is_there or (self.is_drivable(path) and not self._blocks_joining(robot, position, path)):
                return path
        return []

    def is_crowded(self, robot: str, point: Position) -> bool:
        return any(self.reservations.too_near(robot, point))

    def blocker(self, robot: str, start: Position, points: Iterable[Position]) -> str | None:
        """Name a robot that keeps this one from driving over these points, or return None if it may."""
        if self.unlocated and robot not in self.unlocated:
            return next(iter(self.unlocated))
        return self.reservations.blocker(robot, start, points)

    def route_blocker(self, robot: str, position: Position, route: Sequence[Position]) -> str | None:
        """Name a robot that is in the way of a whole route, or of the way to its start."""
        start = route[0] if route else position
        joining = self._blocks_joining(robot, position, route[:1]) if self.lanes and route else None
        return self.crowded_by(robot, start) or joining or self.blocker(robot, start, route[1:])

    def crowded_by(self, robot: str, towards: Position) -> str | None:
        """Name a robot that is too near this one already, and that a move within its own floor would bring nearer."""
        if (start := self.positions.get(robot)) is None:
            return None
        for point in self.reservations.held(robot):
            for theirs, other in self.reservations.too_near(robot, point):
                there = self.positions.get(other, theirs)
                if math.dist(there, towards) < min(self.apart, math.dist(there, start)) - 1e-6:
                    return other
        return None

    def surroundings(self, points: Iterable[Position]) -> set[Cell]:
        """List the cells that no robot can drive through while others are on these points."""
        if lanes := self.lanes:
            return {nearest_cell(near) for point in points for near in (point, *lanes.points_near(point, self.apart))}
        return {(row + down, col + right) for row, col in map(nearest_cell, points) for down, right in self._around}

    def open_route(
        self, start: Position, goal: Position, taken: Iterable[Cell] = (), heading_deg: float = 0.0
    ) -> tuple[Position, ...]:
        """Find the best route round the keep-outs and these cells, or nothing."""
        closed = self.keep_outs.union(taken) - {nearest_cell(start)}
        return self.ways.open_way(self.zone.grid.with_obstacles(closed), start, goal, heading_deg)

    def _blocks_joining(self, robot: str, position: Position, path: Sequence[Position]) -> str | None:
        way = (*points_towards(position, path[0], self.ways.spacing), *path)
        return self.reservations.blocker(robot, position, (p for p in way if math.dist(p, position) > 1e-4))
