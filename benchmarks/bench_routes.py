"""Route planning, warm: the task set, fresh tasks with no revisits, and single routes beside pyastar2d."""

import json
import time
from collections.abc import Callable, Iterator
from itertools import islice, product
from pathlib import Path
from random import Random

import numpy as np
import pyastar2d

from benchmarks.report import figure, percentile, samples
from console.cli.planning.tasks import answer_task
from grids.formats.gridjson import read_tasks
from grids.formats.load import load_map
from grids.grid import Cell, Grid
from grids.route import NoRoute, Route, RouteRequest
from grids.search.planner import plan_route
from grids.search.search_grid import load_compiled_search
from robots.skills.navigation import SEARCH_S, deadline

TASKS = Path(__file__).parent / "data" / "routes.jsonl"
LAB_TASKS = 5
FRESH_TASKS = 60
SIZES = ((7, 13), (10, 10), (10, 16), (14, 14), (16, 18), (20, 20))
QUERIES = 200
ROUNDS = 25


def task_set() -> None:
    tasks = read_tasks(TASKS)
    wanted = [json.loads(line)["optimal_steps"] for line in TASKS.read_text().splitlines()]
    for task in tasks:
        answer_task(task)
    seconds, right = [], 0
    for task, steps in zip(tasks, wanted, strict=True):
        began_s = time.perf_counter()
        reply = answer_task(task)
        seconds.append(time.perf_counter() - began_s)
        right += reply.route.steps == steps if reply.route else steps is None and reply.kind == "refusal"
    slowest_ms = max(seconds[:LAB_TASKS]) * 1000
    figure("slowest of the lab's five tasks", f"{slowest_ms:.1f} ms", target="100 ms", met=slowest_ms <= 100)
    measured = f"{sum(seconds):.2f} s, {right} optimal or rightly refused"
    figure(f"{len(tasks)} tasks together", measured, target="20 s", met=sum(seconds) <= 20 and right == len(tasks))


def fresh_tasks(ordered: bool) -> Iterator[tuple[Grid, RouteRequest]]:
    """Draw tasks of the same sizes, with every stop within reach, and not chosen for being easy."""
    random = Random(11)
    while True:
        rows, cols = random.choice(SIZES)
        cells = random.sample(list(product(range(rows), range(cols))), rows * cols)
        grid = Grid.empty(rows, cols).with_obstacles(cells[: int(rows * cols * random.uniform(0.09, 0.25))])
        start, *visit = cells[-random.randint(4, 7) :]
        if isinstance(plan_route(grid, RouteRequest(start, tuple(visit))), Route):
            yield grid, RouteRequest(start, tuple(visit), ordered, no_revisit=True)


def no_revisits(ordered: bool) -> None:
    seconds, settled = [], 0
    for grid, request in islice(fresh_tasks(ordered), FRESH_TASKS):
        began_s = time.perf_counter()
        route = plan_route(grid, request, deadline(SEARCH_S))
        seconds.append(time.perf_counter() - began_s)
        settled += route.why != "out_of_time" if isinstance(route, NoRoute) else route.optimal
    times = f"median {percentile(seconds, 0.5) * 1000:.0f} ms, slowest {max(seconds):.1f} s"
    name = f"fresh no-revisit tasks, {'fixed' if ordered else 'any'} order"
    figure(name, f"{settled}/{FRESH_TASKS} settled within {SEARCH_S:g} s, {times}")


def single_routes(scenario: Path) -> None:
    rows = [line.split() for line in scenario.read_text().splitlines()[1:]]
    grid = load_map(scenario.with_name(rows[0][1])).grid
    ends = [((int(r[5]), int(r[4])), (int(r[7]), int(r[6]))) for r in rows[:: max(1, len(rows) // QUERIES)]]
    requests = [RouteRequest(start, (goal,)) for start, goal in ends]
    blocked = np.frombuffer(grid.blocked, np.bool_).reshape(grid.rows, grid.cols)
    weights = np.where(blocked, np.inf, 1).astype(np.float32)

    def ours() -> list[int]:
        return [len(getattr(plan_route(grid, request), "path", ())) for request in requests]

    def peers() -> list[int]:
        return [_peer_length(weights, start, goal) for start, goal in ends]

    same = ours() == peers()
    rounds = [(_cpu_s(ours), _cpu_s(peers)) for _ in range(ROUNDS if len(grid.blocked) < 10**6 else 1)]
    our_ms, peer_ms = (min(times) * 1000 / len(ends) for times in zip(*rounds, strict=True))
    measured = f"{our_ms:.4f} ms, {peer_ms / our_ms:.1f} x, lengths {'equal' if same else 'DIFFER'}"
    met = same and peer_ms >= 3 * our_ms
    figure(f"a route on {rows[0][1]}", measured, baseline=f"pyastar2d {peer_ms:.4f} ms", target="3 x", met=met)


def _peer_length(weights: object, start: Cell, goal: Cell) -> int:
    path = pyastar2d.astar_path(weights, start, goal, allow_diagonal=False)
    return 0 if path is None else len(path)


def _cpu_s(work: Callable[[], object]) -> float:
    began_s = time.thread_time()
    work()
    return time.thread_time() - began_s


def main() -> None:
    task_set()
    no_revisits(ordered=True)
    no_revisits(ordered=False)
    if folder := samples():
        load_compiled_search()
        for scenario in sorted((folder / "grids" / "movingai").glob("*.scen")):
            single_routes(scenario)


if __name__ == "__main__":
    main()
