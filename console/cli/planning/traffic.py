"""`watchfloor plan --scen`: the robots of a MovingAI scenario, planned together."""

import gc
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from console.cli.options import print_json, print_text
from console.cli.planning.maps import MapChoice
from grids.formats.scenario import read_scenario
from grids.traffic.oneshot.journeys import NoPlan, TrafficPlan
from robots.skills.navigation import deadline

DEFAULT_S = 10.0
FIRST_PLAN_S = 20.0
"""However little time is given to improve a plan, there is this much to find one."""
COMPILE_S = 10.0
"""A first run on a busy computer may compile for longer. The excess then shortens the improvement."""
MAX_LISTED_ROBOTS = 20
REASONS = {
    "start_blocked": "Impossible: {robots} starts on {cell}, which is an obstacle or off the map.",
    "goal_blocked": "Impossible: the goal of {robots}, {cell}, is an obstacle or off the map.",
    "same_start": "Impossible: {robots} both start on {cell}.",
    "same_goal": "Impossible: {robots} both have the goal {cell}.",
    "cut_off": "Impossible: {robots} is cut off from its goal, {cell}.",
    "deadlock": "Impossible: the robots cannot get past one another. Every sequence of moves has been tried.",
    "too_large": "Too large to plan. Use fewer robots or a smaller map.",
    "out_of_time": "Out of time: no plan was found, though there may be one. Raise --seconds or use fewer robots.",
}


def plan_scenario(chosen: MapChoice, path: Path, agents: int | None, seconds: float | None, *, as_json: bool) -> None:
    seconds = DEFAULT_S if seconds is None else seconds
    if not math.isfinite(seconds):
        raise click.UsageError("--seconds must be a number of seconds.")
    if chosen != MapChoice(chosen.path):
        raise click.UsageError("--scen names cells of the map as it is saved, so it takes no other option for the map.")
    grid = chosen.as_saved().grid
    trips = read_scenario(path, grid, agents)

    loading_s = time.perf_counter()
    with _collector_paused():
        from grids.traffic.oneshot.planner import load_compiled_planner, plan_traffic

        load_compiled_planner()
    began_s = time.perf_counter()
    seconds = max(seconds - max(began_s - loading_s - COMPILE_S, 0), seconds / 4)
    plan = plan_traffic(grid, trips, deadline(max(seconds, FIRST_PLAN_S)), good_enough=deadline(seconds))
    ms = round((time.perf_counter() - began_s) * 1000, 2)
    if as_json:
        print_json((_without_plan(plan) if isinstance(plan, NoPlan) else _with_plan(plan)) | {"ms": ms})
    else:
        print_text(_reason(plan) if isinstance(plan, NoPlan) else f"{_summary(plan)}\n{_listing(plan)}")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would take an eighth of the time of compiling."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _with_plan(plan: TrafficPlan) -> dict[str, object]:
    found = {"paths": plan.paths, "sum_of_costs": plan.sum_of_costs, "makespan": plan.makespan}
    more = {"lower_bound": plan.lower_bound, "moved_aside": plan.moved_aside}
    return {"kind": "proposal", "text": _summary(plan), **found, **more}


def _without_plan(failure: NoPlan) -> dict[str, object]:
    found: dict[str, object] = {"paths": (), "sum_of_costs": None, "makespan": None}
    more = {"why": failure.why, "robots": failure.robots, "cell": failure.cell}
    return {"kind": "refusal" if failure.impossible else "clarify", "text": _reason(failure), **found, **more}


def _reason(failure: NoPlan) -> str:
    robots = " and ".join(f"robot {robot}" for robot in failure.robots)
    return REASONS[failure.why].format(robots=robots, cell=failure.cell and f"({failure.cell[0]},{failure.cell[1]})")


def _summary(plan: TrafficPlan) -> str:
    lost = plan.sum_of_costs - plan.lower_bound
    robots = f"{len(plan.paths):,} robot{'s' * (len(plan.paths) != 1)}"
    quality = f"{lost:,} over the sum of the shortest paths" if lost else "the least possible"
    aside = f" Idle robots moved aside: {len(plan.moved_aside):,}." if plan.moved_aside else ""
    return f"{robots}, done at step {plan.makespan:,}. Sum of costs {plan.sum_of_costs:,}, {quality}.{aside}"


def _listing(plan: TrafficPlan) -> str:
    if len(plan.paths) > MAX_LISTED_ROBOTS:
        return "Add --json for the paths."
    return "\n".join(
        f"robot {robot}: {' '.join(f'({row},{col})' for row, col in path)}" for robot, path in enumerate(plan.paths)
    )
