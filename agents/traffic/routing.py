"""One plan for a crew whose robots may share a destination, or be cut off from theirs. Pure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from grids.grid import Cell, Grid
from grids.search.search_grid import direct_path, load_compiled_search
from grids.traffic.dead_ends import dead_end, outwards
from grids.traffic.oneshot.journeys import Journey, NoPlan

QUEUE_FROM_CELLS = 3
"""How far from a destination those wait whose turn has yet to come."""
SEARCH_LOOKS = 50
"""The planner's effort, in its looks at the clock: a few milliseconds each, and the same on every run."""
Ways = Mapping[str, tuple[Cell, ...]]
"""Each robot's shortest path, with no traffic in it."""


@dataclass(frozen=True)
class Routes:
    plans: Mapping[str, tuple[Cell, ...]]
    cut_off: frozenset[str]


def load_planners() -> None:
    from grids.traffic.oneshot.planner import load_compiled_planner

    load_compiled_search()
    load_compiled_planner()


def routes(
    grid: Grid, trips: Mapping[str, Journey], seed: int, *, one_at_a_time: bool, overdue: Sequence[str] = ()
) -> Routes:
    """The `overdue` have their turn first, then the nearest. A robot with no plan stays where it is."""
    from grids.traffic.oneshot.planner import plan_traffic

    direct = {robot: direct_path(grid, trip.start, trip.goal) for robot, trip in trips.items() if trip.goal}
    cut_off = frozenset(robot for robot, way in direct.items() if not way)
    nearest_first = sorted(direct, key=lambda robot: (len(direct[robot]), robot))
    ways = {robot: way for robot in (*overdue, *nearest_first) if (way := direct.get(robot))}
    for chosen in _attempts(grid, ways, seed, one_at_a_time=one_at_a_time):
        goals = _with_dead_ends_cleared(grid, trips, ways, chosen)
        asked = [Journey(trip.start, goals.get(robot)) for robot, trip in trips.items()]
        out_of_time, good_enough = _after(SEARCH_LOOKS + 2 * len(trips)), _after(1 + len(trips) // 2)
        plan = plan_traffic(grid, asked, out_of_time, good_enough=good_enough, seed=seed, rings=False)
        if not isinstance(plan, NoPlan):
            return Routes(dict(zip(trips, plan.paths, strict=True)), cut_off)
    return Routes({}, cut_off)


def _attempts(grid: Grid, ways: Ways, seed: int, *, one_at_a_time: bool) -> Iterator[dict[str, Cell]]:
    """Fewer and fewer robots are given their goal, and at last three in turn are tried alone."""
    goals = list(_distinct_goals(grid, ways).items())
    while len(goals) > 1 and not one_at_a_time:
        yield dict(goals)
        goals = goals[: len(goals) // 2]
    robots = list(ways)
    for turn in range(min(3, len(robots))):
        robot = robots[(turn + seed * one_at_a_time) % len(robots)]
        yield {robot: ways[robot][-1]}


def _distinct_goals(grid: Grid, ways: Ways) -> dict[str, Cell]:
    """A destination, with any dead end around it, goes to the first robot that wants it. The others queue outside."""
    goals: dict[str, Cell] = {}
    taken: set[Cell] = set()
    for robot, way in ways.items():
        if way[-1] not in taken:
            goals[robot] = way[-1]
            taken |= {way[-1], *dead_end(grid, way[-1])}
    for robot, way in ways.items():
        spots = (cell for cell in reversed(way[:-QUEUE_FROM_CELLS]) if cell not in taken)
        if robot not in goals and (spot := next(spots, None)):
            goals[robot] = spot
            taken.add(spot)
    return goals


def _with_dead_ends_cleared(
    grid: Grid, trips: Mapping[str, Journey], ways: Ways, goals: Mapping[str, Cell]
) -> dict[str, Cell]:
    """Robots with nowhere to go, between a dead end's mouth and a destination in it, get places outside."""
    cleared, standing = dict(goals), {trip.start: robot for robot, trip in trips.items()}
    for robot, goal in goals.items():
        corridor = dead_end(grid, goal)
        inside = [standing[cell] for cell in ways[robot] if cell in corridor and cell in standing]
        if in_the_way := [other for other in inside if other not in cleared]:
            taken = {*cleared.values(), *standing, *ways[robot]}
            places = (cell for cell in outwards(grid, goal) if cell not in taken and not dead_end(grid, cell))
            cleared.update(zip(reversed(in_the_way), places, strict=False))
    return cleared


def _after(looks: int) -> Callable[[], bool]:
    counter = count()
    return lambda: next(counter) >= looks
