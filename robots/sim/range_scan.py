"""A twin's lidar: rays cast at the map, the other twins and the people. It is worked out only when someone looks."""

import math
from collections.abc import Callable, Iterable, Sequence

from grids.frame import Position, ahead, nearest_cell
from robots.core.driver import RangeScan
from robots.sim.twin import Twin
from robots.site.robot import Robot
from robots.site.zone import Zone

RAYS, RANGE_M = 180, 8.0
STEP_M = 0.04
PERSON_RADIUS_M = 0.2
BLINDING_FAULT = "sensor"
_Disc = tuple[Position, float]
"""A centre on the map, and a radius in metres."""


def has_lidar(robot: Robot) -> bool:
    """Tell whether a twin has one: only those that drive on the floor do."""
    return "flying" not in robot.kind.postures and robot.zone.layout is None


def scanner(twin: Twin, twins: Iterable[Twin]) -> Callable[[], RangeScan | None]:
    """Note where everything stands now, and return a function that any thread may call to cast the rays."""
    zone, body, world = twin.robot.zone, twin.body, twin.world
    if (position := body.position) is None or not twin.linked or BLINDING_FAULT in twin.active_faults:
        return lambda: None
    others = (t.body for t in twins if t is not twin and t.robot.zone.name == zone.name and not t.body.height_m)
    discs = [(other.position, zone.robot_radius_m) for other in others if other.position]
    discs += [(person, PERSON_RADIUS_M) for person in world.people.positions(zone.name)]
    discs += [(cell, zone.cell_m / 2) for name, cell in world.obstacles if name == zone.name]
    now_s = world.clock.now()
    return lambda: RangeScan(now_s, _cast(zone, position, body.heading_deg, discs))


def _cast(zone: Zone, start: Position, heading_deg: float, discs: Sequence[_Disc]) -> tuple[tuple[float, float], ...]:
    near = [disc for disc in discs if math.dist(disc[0], start) * zone.cell_m < RANGE_M + disc[1]]
    points = []
    for turn_deg in (360 * ray / RAYS for ray in range(RAYS)):
        along = ahead((0.0, 0.0), heading_deg + turn_deg, 1.0)
        range_m = min((_to_disc_m(start, along, disc, zone.cell_m) for disc in near), default=math.inf)
        if (range_m := min(range_m, _to_wall_m(zone, start, along, min(range_m, RANGE_M)))) <= RANGE_M:
            points.append((range_m * math.cos(math.radians(turn_deg)), range_m * math.sin(math.radians(turn_deg))))
    return tuple(points)


def _to_disc_m(start: Position, along: Position, disc: _Disc, cell_m: float) -> float:
    (row, col), radius_m = disc
    down_m, across_m = (row - start[0]) * cell_m, (col - start[1]) * cell_m
    ahead_m, aside_m = down_m * along[0] + across_m * along[1], down_m * along[1] - across_m * along[0]
    if ahead_m <= 0 or abs(aside_m) > radius_m:
        return math.inf
    return max(0.0, ahead_m - math.sqrt(radius_m**2 - aside_m**2))


def _to_wall_m(zone: Zone, start: Position, along: Position, most_m: float) -> float:
    """Walk a ray to the first wall. The walls as drawn are used where there are any, since the grid's are grown."""
    walls, scale = (zone.outline, zone.cell_m / zone.outline_m) if zone.outline else (zone.grid, 1.0)
    # The two grids share their bottom left corner.
    row, col = walls.rows - 0.5 - (zone.grid.rows - 0.5 - start[0]) * scale, (start[1] + 0.5) * scale - 0.5
    cells = STEP_M / zone.cell_m * scale
    for step in range(1, int(most_m / STEP_M) + 1):
        cell = nearest_cell((row + along[0] * cells * step, col + along[1] * cells * step))
        if not walls.holds(cell):
            break
        if not walls.is_free(cell):
            return step * STEP_M
    return math.inf
