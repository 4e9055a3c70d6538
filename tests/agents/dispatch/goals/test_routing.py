from random import Random

from agents.traffic.routing import routes
from grids.grid import Grid
from grids.traffic.dead_ends import dead_end
from grids.traffic.dependency_graph import has_ring
from grids.traffic.oneshot.journeys import Journey
from grids.traffic.oneshot.planner import plan_traffic

ROWS = [
    ".......######",
    ".......######",
    ".............",
    ".......######",
    ".......######",
]
GRID = Grid(len(ROWS), len(ROWS[0]), bytes(cell == "#" for row in ROWS for cell in row))


def ends(trips, **options):
    return {robot: path[-1] for robot, path in routes(GRID, trips, 0, one_at_a_time=False, **options).plans.items()}


def test_a_dead_end_runs_from_its_junction_to_its_tip():
    assert dead_end(GRID, (2, 9)) == {(2, col) for col in range(7, 13)}
    assert dead_end(GRID, (2, 6)) == dead_end(GRID, (0, 0)) == frozenset()


def test_idle_robots_that_fill_a_dead_end_are_sent_out_for_one_that_must_go_in():
    idle = {f"idle-{col}": Journey((2, col), None) for col in range(7, 13)}
    planned = ends({"courier": Journey((0, 0), (2, 11)), **idle})
    assert planned["courier"] == (2, 11)
    assert [robot for robot in idle if planned[robot][1] > 6] == ["idle-12"]


def test_a_dead_end_takes_one_robot_at_a_time():
    planned = ends({"near": Journey((2, 5), (2, 8)), "far": Journey((2, 0), (2, 12))})
    assert (planned["near"], planned["far"]) == ((2, 8), (2, 6))


def test_an_overdue_robot_has_its_turn_before_a_nearer_one():
    trips = {"near": Journey((0, 5), (0, 6)), "far": Journey((4, 0), (0, 6))}
    assert ends(trips)["near"] == (0, 6)
    assert ends(trips, overdue=["far"])["far"] == (0, 6)


def test_a_crowd_is_never_planned_to_go_round_in_a_ring():
    grid, with_rings = Grid.empty(2, 4), 0
    cells = [(row, col) for row in range(2) for col in range(4)]
    for seed in range(20):
        starts = Random(seed).sample(cells, 6)
        trips = {f"r{n}": Journey(start, None if n else starts[1]) for n, start in enumerate(starts)}
        plans = routes(grid, trips, seed, one_at_a_time=False).plans
        assert plans["r0"][-1] == starts[1] and not has_ring(list(plans.values()))
        with_rings += has_ring(plan_traffic(grid, list(trips.values()), lambda: False, seed=seed).paths)
    assert with_rings
