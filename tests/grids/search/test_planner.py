import random
import subprocess
import sys
from collections import deque
from dataclasses import replace
from itertools import count, product

import pytest

from grids.grid import Grid
from grids.route import SIDES, NoRoute, Route, RouteRequest, SideEntry
from grids.search import search_grid as floor
from grids.search.norevisit import solve
from grids.search.planner import plan_route
from grids.verify import verify_path

A, B, C = (3, 3), (4, 12), (2, 5)


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setattr(floor, "_loaded", {})


@pytest.fixture
def lab(site):
    return site.zones["lab"].grid


def random_case(seed, rows, cols, most_stops=4):
    dice = random.Random(seed)
    cells = dice.sample(list(product(range(rows), range(cols))), rows * cols)
    walls = dice.randint(0, rows * cols // 5)
    start, *free = cells[walls:]
    visit = free[: dice.randint(1, most_stops)]
    if dice.random() < 0.15:
        visit.append(dice.choice([start, *visit]))
    request = RouteRequest(
        start,
        tuple(visit),
        ordered=dice.random() < 0.6,
        no_revisit=dice.random() < 0.6,
        avoid=frozenset(free[-1:] * (dice.random() < 0.3)),
        pass_early=dice.random() < 0.2,
        via=tuple(free[6 : 6 + dice.choice([0, 0, 0, 1, 2])]),
        entries=(SideEntry(visit[0], dice.choice(list(SIDES))),) * (dice.random() < 0.3),
    )
    return Grid.empty(rows, cols).with_obstacles(cells[:walls]), request


def brute_force(grid, request):
    """Breadth first over everything that can matter about a walk so far."""

    def after(due, cell, ordered):
        while ordered and due[:1] == (cell,):
            due = due[1:]
        return due if ordered else tuple(stop for stop in due if stop != cell)

    ordered = request.ordered or set(request.visit) == {request.start}
    doors = {e.cell: (e.cell[0] + SIDES[e.side][0], e.cell[1] + SIDES[e.side][1]) for e in request.entries}
    ends = request.visit[-1:] if ordered else set(request.visit) - {request.start}
    first = (request.start, after(request.visit, request.start, ordered), request.via, frozenset([request.start]))
    steps, queue = {first: 0}, deque([first])
    while queue:
        cell, due, via, seen = state = queue.popleft()
        if not due and not via and cell in ends:
            return steps[state]
        for near in grid.neighbours(cell):
            early = ordered and not request.pass_early and near in due and near != due[0] and near not in seen
            if early or near in request.avoid or doors.get(near, cell) != cell or (request.no_revisit and near in seen):
                continue
            kept = seen | {near} if request.no_revisit or near in request.visit else seen
            if (then := (near, after(due, near, ordered), after(via, near, ordered), kept)) not in steps:
                steps[then] = steps[state] + 1
                queue.append(then)
    return None


def assert_as_brute_force(grid, request):
    route = plan_route(grid, request)
    if isinstance(route, Route):
        assert route.optimal and verify_path(grid, request, route.path) == (), (grid.blocked, request)
    else:
        assert route.why != "out_of_time"
    assert getattr(route, "steps", None) == brute_force(grid, request), (grid.blocked, request)
    return isinstance(route, Route)


def test_the_planner_agrees_with_brute_force():
    found = [assert_as_brute_force(*random_case(seed, 4, 4 + seed % 2)) for seed in range(800)]
    assert 200 < sum(found) < 700


def test_the_integer_program_alone_agrees_with_brute_force(monkeypatch):
    monkeypatch.setattr(solve, "MAX_EXHAUSTED_CELLS", 0)
    cases = (random_case(seed, 4, 5) for seed in range(1000, 1150))
    found = [assert_as_brute_force(grid, replace(request, no_revisit=True)) for grid, request in cases]
    assert 30 < sum(found) < 130


def test_the_two_exact_methods_agree_where_brute_force_is_too_slow(monkeypatch):
    cases = [random_case(seed, 7, 7, most_stops=5) for seed in range(40)]
    cases = [(grid, replace(request, ordered=True, no_revisit=True, via=())) for grid, request in cases]
    monkeypatch.setattr(solve, "MOST_PATHS", 10**6)
    exhausted = [getattr(plan_route(*case), "steps", None) for case in cases]
    monkeypatch.setattr(solve, "MAX_EXHAUSTED_CELLS", 0)
    assert [getattr(plan_route(*case), "steps", None) for case in cases] == exhausted
    assert None in exhausted and any(exhausted)


def test_the_compiled_search_finds_the_very_same_routes():
    cases = [random_case(seed, 12, 15, most_stops=2) for seed in range(60)]
    cases = [(g, replace(r, no_revisit=False, keep_to=[None, "left"][n % 2])) for n, (g, r) in enumerate(cases)]
    routes = [plan_route(*case) for case in cases]
    floor.load_compiled_search()
    assert [plan_route(*case) for case in cases] == routes


@pytest.mark.slow
def test_a_large_map_is_crossed_with_no_cell_twice():
    grid = Grid.empty(400, 400).with_obstacles((row, 200) for row in range(390))
    assert plan_route(grid, RouteRequest((0, 0), ((0, 399),))).steps == 399 + 2 * 390
    request = RouteRequest((0, 0), ((0, 399), (0, 100)), ordered=True, no_revisit=True)
    assert verify_path(grid, request, plan_route(grid, request).path) == ()


def test_the_lab_needs_nothing_heavy():
    script = """
import sys
from console.protocol.home import DEMO_SITE
from grids.formats.load import load_map
from grids.search.planner import plan_route
from grids.route import RouteRequest
lab = load_map(DEMO_SITE.with_name("lab.json"))
for more, ordered, no_revisit in [((), 0, 0), ((), 1, 0), ((), 0, 1), ((), 1, 1), ([(2, 9)], 1, 1), ([(6, 5)], 1, 1)]:
    route = plan_route(lab.grid, RouteRequest(lab.start, (*lab.checkpoints.values(), *more), ordered, no_revisit))
    print(getattr(route, "steps", None))
print({"numpy", "numba", "scipy", "highspy"} & set(sys.modules))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["27", "38", "27", "38", "48", "None", "set()"]


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ({"visit": ((7, 0),)}, NoRoute("off_map", (7, 0))),
        ({"visit": (A, (1, 2))}, NoRoute("obstacle", (1, 2))),
        ({"visit": (A,), "avoid": frozenset([A])}, NoRoute("avoided", A)),
        ({"visit": (A, B), "avoid": frozenset([(3, 12), (5, 12)])}, NoRoute("cut_off", B)),
        ({"visit": (A,), "entries": (SideEntry(A, "left"),)}, NoRoute("entry", A)),
        ({"visit": (B, (3, 12), (5, 12)), "ordered": True}, NoRoute("order")),
        ({"visit": (A, B, C, (6, 5)), "ordered": True, "no_revisit": True}, NoRoute("revisit")),
    ],
)
def test_an_impossible_route_has_its_reason(lab, asked, answer):
    assert plan_route(lab, RouteRequest((3, 0), **asked)) == answer


@pytest.mark.parametrize("ordered", [False, True])
def test_running_out_of_time_is_never_called_impossible(lab, monkeypatch, ordered):
    monkeypatch.setattr(solve, "MAX_EXHAUSTED_CELLS", 0)
    request = RouteRequest((3, 0), (A, B, C, (2, 9)), ordered=ordered, no_revisit=True)
    answers = []
    for patience in (0, 1, 3, 14, 20, 30):
        calls = count()
        answers.append(plan_route(lab, request, lambda: next(calls) >= patience))  # noqa: B023
    assert answers[0] == NoRoute("out_of_time")
    assert all(isinstance(answer, Route) or answer.why == "out_of_time" for answer in answers)


def test_twelve_stops_are_proven_and_more_get_a_good_tour():
    grid, row = Grid.empty(3, 40), random.Random(1).sample([(1, col) for col in range(0, 40, 2)], 20)
    assert plan_route(grid, RouteRequest((1, 11), tuple(row[:12]))).optimal
    request = RouteRequest((1, 11), tuple(row))
    route = plan_route(grid, request)
    assert (route.steps, route.optimal, verify_path(grid, request, route.path)) == (11 + 38, False, ())


@pytest.mark.parametrize("no_revisit", [False, True])
def test_a_route_keeps_to_the_side_that_was_asked_for(no_revisit):
    request = RouteRequest((0, 4), ((6, 4), (3, 2)), ordered=True, no_revisit=no_revisit, keep_to="left")
    route = plan_route(Grid.empty(7, 7), request)
    assert (2, 0) in route.path and not route.optimal
    assert verify_path(Grid.empty(7, 7), request, route.path) == ()
