"""Plans for many robots: refuse what is plainly impossible, find a first plan, improve it, and verify it."""

from collections.abc import Sequence

from grids.grid import Cell, Grid
from grids.route import OutOfTime
from grids.traffic.oneshot.cell_graph import free_cells, shortest, survey
from grids.traffic.oneshot.guidance import guided_plan, lane_distances
from grids.traffic.oneshot.improve import improve
from grids.traffic.oneshot.journeys import Journey, NoPlan, Path, TrafficPlan
from grids.traffic.oneshot.lacam import first_plan
from grids.traffic.oneshot.verify import first_fault


def plan_traffic(
    grid: Grid,
    trips: Sequence[Journey],
    out_of_time: OutOfTime,
    *,
    good_enough: OutOfTime | None = None,
    seed: int = 0,
) -> TrafficPlan | NoPlan:
    """Both clocks are asked every few milliseconds. `good_enough` ends the improvement, but not the first search."""
    if not trips:
        return TrafficPlan((), 0, 0)
    roads = _misplaced(grid, trips) or survey(grid, trips, out_of_time)
    if isinstance(roads, NoPlan):
        return roads
    frames = first_plan(roads, out_of_time, seed)
    if isinstance(frames, NoPlan):
        return frames

    def is_over() -> bool:
        return out_of_time() or bool(good_enough and good_enough())

    numbered = improve(roads, guided_plan(grid, roads, frames, is_over, seed), is_over, seed)
    paths = _as_cells(grid, numbered)
    if fault := first_fault(grid, trips, paths):
        raise RuntimeError(f"The traffic plan failed verification: {fault}")
    cost = sum(len(path) - 1 for trip, path in zip(trips, paths, strict=True) if trip.goal)
    moved = tuple(robot for robot, trip in enumerate(trips) if not trip.goal and len(paths[robot]) > 1)
    return TrafficPlan(paths, cost, int(shortest(roads).sum()), moved)


def load_compiled_planner() -> None:
    """Compiling takes seconds the first time. Call this before starting the clock, or it counts as planning."""
    grid, trips = Grid.empty(2, 2), [Journey((0, 0), (0, 1)), Journey((0, 1), (0, 0))]
    plan_traffic(grid, trips, lambda: False)
    if not isinstance(roads := survey(grid, trips, lambda: False), NoPlan):
        lane_distances(grid, roads, lambda: False, 0)


def _misplaced(grid: Grid, trips: Sequence[Journey]) -> NoPlan | None:
    starts: dict[Cell, int] = {}
    goals: dict[Cell, int] = {}
    for robot, trip in enumerate(trips):
        if not grid.is_free(trip.start):
            return NoPlan("start_blocked", (robot,), trip.start)
        if starts.setdefault(trip.start, robot) != robot:
            return NoPlan("same_start", (starts[trip.start], robot), trip.start)
        if trip.goal and not grid.is_free(trip.goal):
            return NoPlan("goal_blocked", (robot,), trip.goal)
        if trip.goal and goals.setdefault(trip.goal, robot) != robot:
            return NoPlan("same_goal", (goals[trip.goal], robot), trip.goal)
    return None


def _as_cells(grid: Grid, numbered: list[list[int]]) -> tuple[Path, ...]:
    used = list(set[int]().union(*numbered))
    cells = {number: (row, col) for number, (row, col) in zip(used, free_cells(grid)[used].tolist(), strict=True)}
    return tuple(tuple(map(cells.__getitem__, path)) for path in numbered)
