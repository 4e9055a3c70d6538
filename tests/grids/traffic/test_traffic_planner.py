import random
from collections import Counter
from heapq import heappop, heappush
from itertools import count, product
from math import dist

import pytest

from grids.formats.load import load_map
from grids.formats.scenario import read_scenario
from grids.grid import Grid
from grids.traffic.oneshot import cell_graph as roadmap
from grids.traffic.oneshot import guidance, lacam, planner
from grids.traffic.oneshot.improve import delays
from grids.traffic.oneshot.journeys import Journey, NoPlan, TrafficPlan
from grids.traffic.oneshot.planner import plan_traffic


def drawn(*rows):
    return Grid(len(rows), len(rows[0]), bytes(mark == "#" for mark in "".join(rows)))


def after(looks):
    """A clock that runs out when it has been looked at so often."""
    counter = count()
    return lambda: next(counter) >= looks


def never():
    return False


def at_once():
    return True


def legal(before, now):
    moves = {(a, b) for a, b in zip(before, now, strict=True) if a != b}
    return len(set(now)) == len(now) and not any((b, a) in moves for a, b in moves)


def arrived(trips, cells):
    return all(trip.goal in (None, cell) for trip, cell in zip(trips, cells, strict=True))


def solvable(grid, trips):
    """By trying every joint move from every placement that can be reached."""
    starts = tuple(trip.start for trip in trips)
    queue, seen = [(0, starts)], {starts}
    while queue:
        _, before = heappop(queue)
        if arrived(trips, before):
            return True
        for now in product(*([cell, *grid.neighbours(cell)] for cell in before)):
            if now not in seen and legal(before, now):
                seen.add(now)
                heappush(
                    queue, (sum(dist(cell, trip.goal or cell) for cell, trip in zip(now, trips, strict=True)), now)
                )
    return False


def assert_sound(grid, trips, plan):
    before = [trip.start for trip in trips]
    assert [path[0] for path in plan.paths] == before
    for step in range(plan.makespan + 1):
        now = [path[min(step, len(path) - 1)] for path in plan.paths]
        assert legal(before, now)
        assert all(a == b or b in grid.neighbours(a) for a, b in zip(before, now, strict=True))
        before = now
    assert arrived(trips, before)
    assert all(len(path) == 1 or path[-1] != path[-2] for path in plan.paths)
    costs = [len(path) - 1 for trip, path in zip(trips, plan.paths, strict=True) if trip.goal]
    assert plan.lower_bound <= plan.sum_of_costs == sum(costs)


def tiny_case(dice):
    rows, cols = dice.choice([(1, 5), (2, 2), (2, 3), (2, 4), (2, 5), (3, 3), (3, 4)])
    cells = dice.sample(list(product(range(rows), range(cols))), rows * cols)
    walls = dice.randint(0, len(cells) // 3)
    free = cells[walls:]
    robots = dice.randint(2, min(4, len(free)))
    ends = zip(dice.sample(free, robots), dice.sample(free, robots), strict=True)
    trips = [Journey(start, goal if dice.random() < 0.8 else None) for start, goal in ends]
    return Grid.empty(rows, cols).with_obstacles(cells[:walls]), trips


def crowd(robots, side=12, idle=0):
    dice = random.Random(robots)
    pillars = set(product(range(1, side - 1, 3), repeat=2))
    free = sorted(set(product(range(side), repeat=2)) - pillars)
    goals = [None] * idle + dice.sample(free, robots - idle)
    return Grid.empty(side, side).with_obstacles(pillars), list(map(Journey, dice.sample(free, robots), goals))


@pytest.mark.slow
def test_it_finds_a_plan_exactly_when_brute_force_does():
    dice, outcomes = random.Random(5), Counter()
    for seed in range(400):
        grid, trips = tiny_case(dice)
        plan = plan_traffic(grid, trips, never, good_enough=after(30), seed=seed)
        assert isinstance(plan, TrafficPlan) == solvable(grid, trips), (grid.blocked, trips)
        if isinstance(plan, TrafficPlan):
            assert_sound(grid, trips, plan)
        outcomes[plan.why if isinstance(plan, NoPlan) else "plan"] += 1
    assert set(outcomes) == {"plan", "deadlock", "cut_off"}
    assert min(outcomes.values()) > 20


@pytest.mark.parametrize(
    ("trips", "refusal"),
    [
        ([Journey((0, 3), (0, 0))], NoPlan("start_blocked", (0,), (0, 3))),
        ([Journey((0, 0)), Journey((-1, 0))], NoPlan("start_blocked", (1,), (-1, 0))),
        ([Journey((0, 0), (0, 9))], NoPlan("goal_blocked", (0,), (0, 9))),
        ([Journey((0, 1), (0, 0)), Journey((0, 1))], NoPlan("same_start", (0, 1), (0, 1))),
        ([Journey((0, 1), (0, 0)), Journey((0, 2), (0, 0))], NoPlan("same_goal", (0, 1), (0, 0))),
        ([Journey((0, 1)), Journey((0, 0), (0, 4))], NoPlan("cut_off", (1,), (0, 4))),
        ([Journey((0, 0), (0, 2)), Journey((0, 2), (0, 0))], NoPlan("deadlock")),
        ([Journey((0, 0), (0, 2)), Journey((0, 1))], NoPlan("deadlock")),
    ],
)
def test_the_impossible_is_refused_with_its_reason(trips, refusal):
    assert plan_traffic(drawn("...#."), trips, never) == refusal
    assert refusal.impossible


@pytest.mark.parametrize("looks", [0, 62])
def test_out_of_time_is_no_proof(looks):
    plan = plan_traffic(*crowd(60), after(looks))
    assert plan == NoPlan("out_of_time")
    assert not plan.impossible


def test_a_search_that_outgrows_its_memory_proves_nothing(monkeypatch):
    monkeypatch.setattr(lacam, "MAX_SEARCH_BYTES", 4000)
    trips = [Journey((0, 0), (0, 9)), Journey((0, 9), (0, 0))]
    assert plan_traffic(Grid.empty(1, 10), trips, after(20_000)) == NoPlan("out_of_time")


@pytest.mark.parametrize("limit", ["MAX_DISTANCES", "MAX_FREE_CELLS"])
def test_too_large_a_task_is_refused(monkeypatch, limit):
    monkeypatch.setattr(roadmap, limit, 100)
    assert plan_traffic(*crowd(60), never) == NoPlan("too_large")


def test_a_trip_too_long_to_count_is_not_called_impossible():
    assert plan_traffic(Grid.empty(1, 70_000), [Journey((0, 0), (0, 69_999))], never).why == "too_large"


def test_nothing_to_do_is_a_plan():
    assert plan_traffic(drawn("."), [], never) == TrafficPlan((), 0, 0)
    assert plan_traffic(drawn("."), [Journey((0, 0), (0, 0))], never) == TrafficPlan((((0, 0),),), 0, 0)


@pytest.mark.parametrize("goal", [(0, 0), None])
def test_two_pass_in_a_long_dead_end_with_little_search(goal):
    grid = drawn("." * 40, "#." + "#" * 38)
    trips = [Journey((0, 20), (0, 39)), Journey((0, 39), goal)]
    assert_sound(grid, trips, plan_traffic(grid, trips, after(150)))


def test_an_idle_robot_in_the_only_way_steps_aside_and_no_other_moves():
    grid = drawn(".......", "###.#.#")
    trips = [Journey((0, 0), (0, 6)), Journey((0, 3)), Journey((1, 5))]
    plan = plan_traffic(grid, trips, never)
    assert plan.paths[1:] == (((0, 3), (1, 3)), ((1, 5),))
    assert (plan.moved_aside, plan.sum_of_costs) == ((1,), 6)


def test_a_detour_is_preferred_to_moving_an_idle_robot():
    grid = drawn(".....", ".###.", ".....")
    plan = plan_traffic(grid, [Journey((0, 0), (0, 4)), Journey((0, 2))], never)
    assert (plan.moved_aside, plan.sum_of_costs) == ((), 8)


def test_in_a_crowd_only_idle_robots_that_are_driven_over_move():
    grid, trips = crowd(50, idle=30)
    plan = plan_traffic(grid, trips, after(1500))
    assert_sound(grid, trips, plan)
    assert plan.moved_aside
    for robot in plan.moved_aside:
        assert sum(trips[robot].start in path for path in plan.paths) > 1


def test_more_time_gives_a_better_plan():
    grid, trips = crowd(50)
    plans = [plan_traffic(grid, trips, never, good_enough=after(looks)) for looks in (0, 2, 100)]
    for plan in plans:
        assert_sound(grid, trips, plan)
    assert plans[0].sum_of_costs > plans[1].sum_of_costs > plans[2].sum_of_costs


def aisles(robots, idle=0):
    """Make a warehouse whose aisles are one robot wide."""
    dice, cells = random.Random(robots), set(product(range(22), range(41)))
    free = sorted((row, col) for row, col in cells if row % 3 == 0 or col % 8 == 0 or not 3 < col < 37)
    goals = [None] * idle + dice.sample(free, robots - idle)
    return Grid.empty(22, 41).with_obstacles(cells - set(free)), list(map(Journey, dice.sample(free, robots), goals))


def plain_plan(grid, trips):
    roads = roadmap.survey(grid, trips, never)
    return roads, lacam.first_plan(roads, never, 0)


def test_lanes_cut_the_delay_in_crowded_aisles():
    grid, trips = aisles(160)
    roads, plain = plain_plan(grid, trips)
    guided = guidance.guided_plan(grid, roads, plain, never, 0)
    assert delays(roads, guided).sum() < 0.8 * delays(roads, plain).sum()


@pytest.mark.parametrize("looks", [0, 20, 100, 220])
def test_the_plain_plan_stands_when_time_runs_out_for_lanes(looks):
    grid, trips = aisles(160)
    roads, plain = plain_plan(grid, trips)
    assert guidance.guided_plan(grid, roads, plain, after(looks), 0) is plain


def test_a_plan_along_lanes_is_sound_with_idle_robots_about():
    grid, trips = aisles(160, idle=20)
    assert_sound(grid, trips, plan_traffic(grid, trips, never, good_enough=after(400)))


def test_a_trip_too_long_for_the_tables_of_lanes_keeps_its_own_distances():
    grid = Grid.empty(1, 9000)
    roads = roadmap.survey(grid, [Journey((0, 0), (0, 8999))], never)
    assert (guidance.lane_distances(grid, roads, never, 0) == roads.distance).all()


def test_a_few_robots_reach_the_bound_and_the_search_ends_there():
    clock = after(200)
    plan = plan_traffic(*crowd(8, side=30), clock)
    assert plan.sum_of_costs == plan.lower_bound
    assert not clock()


def test_a_seed_and_a_clock_decide_the_plan():
    plans = [plan_traffic(*crowd(40), after(120), seed=seed) for seed in (1, 1, 2)]
    assert plans[0] == plans[1] != plans[2]


def test_a_faulty_plan_is_never_returned(monkeypatch):
    monkeypatch.setattr(planner, "improve", lambda *_: [[0, 1], [1, 0]])
    with pytest.raises(RuntimeError, match="swap"):
        plan_traffic(Grid.empty(2, 2), [Journey((0, 0), (0, 1)), Journey((0, 1), (0, 0))], never)


@pytest.mark.parametrize("name", ["room-32-32-4", "random-32-32-10"])
def test_a_public_map_is_solved_with_half_its_cells_taken(samples, name):
    grid = load_map(samples / f"grids/movingai/{name}.map").grid
    trips = read_scenario(samples / f"grids/movingai/{name}-random-1.scen", grid)
    assert len(trips) * 2 >= grid.blocked.count(0)
    assert_sound(grid, trips, plan_traffic(grid, trips, after(20_000), good_enough=at_once))
