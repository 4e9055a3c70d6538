"""Finds routes along a layout's lanes, and says in the operator's words why there is none."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from grids.frame import Position, nearest_cell
from grids.grid import Cell, Grid
from grids.lane_map import JOIN_M, USUAL_M_S, LaneMap, Path
from grids.route import OutOfTime, RouteRequest
from grids.search.tour import MAX_EXACT_STOPS, best_tour, good_tour
from robots.core.action import Unfit
from robots.core.message import Message, msg
from robots.site.zone import Place, Zone

NEAR_NODE_M = 1.0
"""A cell means the node that is this near it."""
ONLY_LANES = msg("Robots keep to the lanes of this zone's layout, so a route can only name stops and cells to avoid.")


def open_way(zone: Zone, start: Position, goal: Position) -> Path:
    """Find the best way through a zone that has no robots and no keep-outs, or nothing."""
    return zone.ways.open_way(zone.grid, start, goal)


def node_for(zone: Zone, where: Place | Cell) -> Position:
    """Return the node that a place is on, or that a cell means. Raises `Unfit`."""
    node = zone.position_of(where)
    if isinstance(where, Place) or nearest_cell(node) == where or math.dist(node, where) * zone.cell_m <= NEAR_NODE_M:
        return node
    nearest = nearest_cell(node)
    raise Unfit(msg("{cell} is not at a node of the layout. The nearest is at {nearest}.", cell=where, nearest=nearest))


def along_lanes(zone: Zone, grid: Grid, start: Position, heading_deg: float, goal: Position) -> Path:
    """Find the quickest path to a node, over the lanes that this grid leaves open. Raises `Unfit`."""
    lanes = _lanes(zone)
    if path := lanes.open_way(grid, start, goal, heading_deg):
        return path
    if not lanes.onward(start, heading_deg):
        raise Unfit(msg("It is more than {meters:g} m from every lane. Bring it back to one first.", meters=JOIN_M))
    if lanes.open_way(Grid.empty(grid.rows, grid.cols), start, goal, heading_deg):
        raise Unfit(msg("There is no way to {cell}: every approach is blocked or avoided.", cell=named(zone, goal)))
    here, there = named(zone, start), named(zone, goal)
    raise Unfit(msg("No lanes lead from {here} to {there} in the directions that they allow.", here=here, there=there))


def tour_of_lanes(
    zone: Zone, start: Position, heading_deg: float, request: RouteRequest, out_of_time: OutOfTime
) -> tuple[Path, bool]:
    """Find a path through a request's stops. Also return whether it is proven the quickest. Raises `Unfit`."""
    if (
        request.no_revisit
        or request.entries
        or request.keep_to
        or (request.via and request.ordered and request.visit[1:])
    ):
        raise Unfit(ONLY_LANES)
    lanes, grid = _lanes(zone), zone.grid.with_obstacles(request.avoid)
    visit, via = ([node_for(zone, cell) for cell in cells] for cells in (request.visit, request.via))
    stops, is_exact = [start, *via, *visit], request.ordered or len(via) + len(visit) <= MAX_EXACT_STOPS
    if not request.ordered:
        stops, ends = [start, *visit, *via], range(1, 1 + len(visit))
        ways = ([lanes.open_way(grid, a, b, heading_deg) for b in stops] for a in stops)
        costs = [[lanes.drive_s(way, USUAL_M_S) if way else math.inf for way in row] for row in ways]
        stops = [stops[n] for n in (best_tour(costs, ends) if is_exact else good_tour(costs, ends, out_of_time))]
    legs = [along_lanes(zone, grid, a, heading_deg, b) for a, b in pairwise(stops)]
    return (legs[0][0], *(point for leg in legs for point in leg[1:])), is_exact


def no_way_back(zone: Zone, path: Sequence[Position]) -> Message | None:
    """Warn of a path after which a robot could reach none of the zone's other places."""
    if not (zone.graph or zone.one_way) or len(path) < 2:
        return None
    others = {zone.position_of(place) for place in zone.places.values()} - {path[-1]}
    if any(open_way(zone, path[-1], other) for other in sorted({path[0], *others}, key=partial(math.dist, path[-1]))):
        return None
    return msg("No way leads back from {place}.", place=named(zone, path[-1]))


def named(zone: Zone, position: Position) -> str | Cell:
    """Name a point by its place, or else by its cell."""
    there = (place.name for place in zone.places.values() if zone.position_of(place) == position)
    return next(there, None) or nearest_cell(position)


def _lanes(zone: Zone) -> LaneMap:
    assert zone.lanes is not None
    return zone.lanes
