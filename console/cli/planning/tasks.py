"""`watchfloor plan --tasks`: every checkpoint of each grid in a file."""

import time
from pathlib import Path

from console.cli.planning.reply import PlanReply, print_reply
from grids.formats.gridjson import RouteTask, read_tasks
from grids.route import NoRoute
from grids.scoring import FULL_SCORE
from grids.search.planner import plan_route
from grids.verify import verify_path
from robots.skills.navigation import deadline
from robots.skills.route_faults import told, why_not

TASK_S = 60.0
"""A task may take longer than the console allows, since nobody waits at a prompt."""


def plan_tasks(path: Path, *, as_json: bool) -> None:
    for task in read_tasks(path):
        began_s = time.perf_counter()
        reply = answer_task(task)
        print_reply(reply, task.floor, time.perf_counter() - began_s, as_json=as_json)


def answer_task(task: RouteTask) -> PlanReply:
    grid, request = task.floor.grid, task.request
    route = plan_route(grid, request, deadline(TASK_S))
    if isinstance(route, NoRoute):
        return _without_route(route)
    if violations := verify_path(grid, request, route.path):
        raise RuntimeError(f"The planner's route failed verification: {' '.join(map(str, told(violations)))}")
    names = sorted(task.floor.checkpoints, key=lambda name: route.path.index(task.floor.checkpoints[name]))
    if request.ordered and names != list(task.floor.checkpoints):
        # A later checkpoint lies on the start or on an earlier one, so no route reaches it in its turn.
        return _without_route(NoRoute("order"))
    proof = "" if route.optimal else ", not proven to be the shortest"
    return PlanReply("proposal", f"Visit {', '.join(names)}: {route.steps} steps{proof}.", route, FULL_SCORE)


def _without_route(failure: NoRoute) -> PlanReply:
    text, more = str(why_not(failure)), {"why": failure.why}
    return PlanReply("clarify" if failure.why == "out_of_time" else "refusal", text, more=more)
