"""Plans the shortest route that meets a request, or gives the reason that there is none."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations_with_replacement, pairwise

from grids.grid import Grid
from grids.route import NoRoute, OutOfTime, Route, RouteRequest
from grids.search.norevisit import solve
from grids.search.norevisit.task import NoRevisitOutcome, NoRevisitTask
from grids.search.search_grid import SearchGrid, Way, direct_path, joined, load_compiled_search
from grids.search.tour import MAX_EXACT_STOPS, best_tour, good_tour, tour_cost

MAX_INTERPRETED_WORK = 2_000_000
"""The cells times legs beyond which loading the compiled search pays, even on a small map."""

_Waypoint = tuple[int, frozenset[int]]
"""A cell to go to, and the cells that may not be entered on the way."""

_made = tuple.__new__
"""Makes a named tuple in half the time that its class takes."""


def plan_route(grid: Grid, request: RouteRequest, out_of_time: OutOfTime = lambda: False) -> Route | NoRoute:
    """Plan a route. The start may be blocked or avoided, since a robot can always leave the cell that it stands on."""
    has_rules = request.avoid or request.via or request.entries or request.keep_to or request.barred
    if len(request.visit) == 1 and not has_rules:
        if path := direct_path(grid, request.start, request.visit[0]):
            return _made(Route, (path, True))
        return _misplaced(grid, request) or NoRoute("cut_off", request.visit[0])
    if fault := _misplaced(grid, request):
        return fault
    floor = SearchGrid.of(grid, request)
    one_order = request.ordered or set(request.visit) <= {request.start}
    outcome = (_in_order if one_order else _in_any_order)(floor, request, out_of_time)
    if outcome.way:
        return Route(tuple(map(floor.cell, outcome.way)), outcome.settled and not request.keep_to)
    return _why_none(grid, floor, request, out_of_time) if outcome.settled else NoRoute("out_of_time")


def _misplaced(grid: Grid, request: RouteRequest) -> NoRoute | None:
    if not grid.holds(request.start):
        return NoRoute("off_map", request.start)
    for cell in (*request.visit, *request.via):
        if not grid.is_free(cell):
            return NoRoute("obstacle" if grid.holds(cell) else "off_map", cell)
        if cell in request.avoid:
            return NoRoute("avoided", cell)
    return None


def _why_none(grid: Grid, floor: SearchGrid, request: RouteRequest, out_of_time: OutOfTime) -> NoRoute:
    """Find the plainest of the request's rules under which there is no route."""
    plain = SearchGrid.of(grid, RouteRequest(request.start, (), avoid=request.avoid, barred=request.barred))
    start = floor.number(request.start)
    for cell in (*request.visit, *request.via):
        if not plain.way(start, floor.number(cell)):
            return NoRoute("cut_off", cell)
    for entry in request.entries:
        if entry.cell in (*request.visit, *request.via) and not floor.way(start, floor.number(entry.cell)):
            return NoRoute("entry", entry.cell)
    if request.no_revisit:
        return NoRoute("revisit")
    if request.entries:
        unhinted = _in_order(plain, request, out_of_time).way if request.ordered else True
        return NoRoute("entry", request.entries[0].cell) if unhinted else NoRoute("order")
    return NoRoute("order") if request.ordered else NoRoute("cut_off", request.visit[-1])


def _in_order(floor: SearchGrid, request: RouteRequest, out_of_time: OutOfTime) -> NoRevisitOutcome:
    start = floor.number(request.start)

    @cache
    def leg(here: int, there: int, barred: frozenset[int]) -> Way | None:
        return (floor.without(barred) if barred else floor).way(here, there)

    loose: list[tuple[Way, list[int]]] = []
    settled = True
    for waypoints in _itineraries(floor, request):
        if not (settled := not out_of_time()):
            break
        points = [start, *(cell for cell, _ in waypoints)]
        legs = [leg(here, there, barred) for here, (there, barred) in zip(points, waypoints, strict=False)]
        if all(legs):
            loose.append((joined([[start], *filter(None, legs)]), points))
    best: Way | None = None
    for way, points in sorted(loose, key=lambda option: floor.cost(option[0])):
        if best and floor.cost(best) <= floor.cost(way):
            break
        outcome = NoRevisitOutcome(way, True)
        if request.no_revisit and len(set(way)) < len(way):
            distinct = [start, *(there for here, there in pairwise(points) if here != there)]
            outcome = solve.in_order(floor, distinct, out_of_time)
        best = min(filter(None, (best, outcome.way)), key=floor.cost, default=None)
        settled &= outcome.settled
    return NoRevisitOutcome(best, settled)


def _itineraries(floor: SearchGrid, request: RouteRequest) -> Iterator[list[_Waypoint]]:
    """Yield the stops in their order, with the waypoints put before them in every way that keeps their own order."""
    visit = [floor.number(cell) for cell in request.visit or (request.start,)]
    start = floor.number(request.start)
    barred = [
        frozenset(() if request.pass_early else set(visit[turn:]) - {start, *visit[: turn + 1]})
        for turn in range(len(visit))
    ]
    for turns in combinations_with_replacement(range(len(visit)), len(request.via)):
        waypoints: list[_Waypoint] = []
        for turn, stop in enumerate(visit):
            before = (floor.number(cell) for cell, own in zip(request.via, turns, strict=True) if own == turn)
            waypoints += [(cell, barred[turn]) for cell in (*before, stop)]
        yield waypoints


def _in_any_order(floor: SearchGrid, request: RouteRequest, out_of_time: OutOfTime) -> NoRevisitOutcome:
    points = [floor.number(cell) for cell in dict.fromkeys((request.start, *request.visit, *request.via))]
    ends = range(1, len({request.start, *request.visit}))
    if (costs := _costs(floor, points, out_of_time)) is None:
        return NoRevisitOutcome(None, False)
    if math.inf in costs[0]:
        return NoRevisitOutcome(None, True)
    exact = len(points) - 1 <= MAX_EXACT_STOPS
    tour = best_tour(costs, ends) if exact else good_tour(costs, ends, out_of_time)
    if tour_cost(costs, tour) == math.inf or tour[-1] not in ends:
        return NoRevisitOutcome(None, exact)
    way = joined([floor.way(points[here], points[there]) or [] for here, there in pairwise(tour)])
    if not request.no_revisit or len(set(way)) == len(way):
        return NoRevisitOutcome(way, exact)
    task = NoRevisitTask(floor, tuple(points), frozenset(points[end] for end in ends))
    return solve.in_any_order(task, way, floor.cost(way) if exact else 0, out_of_time)


def _costs(floor: SearchGrid, points: Sequence[int], out_of_time: OutOfTime) -> list[list[float]] | None:
    if len(floor.marks) * len(points) ** 2 // 2 > MAX_INTERPRETED_WORK:
        load_compiled_search()
    same_both_ways = floor.is_two_way()
    costs: list[list[float]] = [[0] * len(points) for _ in points]
    for a, here in enumerate(points):
        for b, there in enumerate(points):
            if out_of_time():
                return None
            if b < a and (same_both_ways or b == 0):
                costs[a][b] = costs[b][a]
            elif b != a:
                costs[a][b] = floor.cost(way) if (way := floor.way(here, there)) else math.inf
        if math.inf in costs[0]:
            break
    return costs
