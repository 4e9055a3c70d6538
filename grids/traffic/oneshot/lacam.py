"""The first plan, by lazy constraints addition search (LaCAM).

It is a depth-first search over placements of the whole fleet. PIBT proposes the next placement, and each return to
a placement dictates more of the moves, until all have been tried. So the search finds a plan or proves there is none.
"""

from dataclasses import dataclass
from random import Random

import numpy as np

from grids.jit import NONE, Array
from grids.route import OutOfTime
from grids.traffic.oneshot.cell_graph import UNREACHED, CellGraph, shortest
from grids.traffic.oneshot.journeys import NoPlan
from grids.traffic.oneshot.pibt import EXHAUSTED, MOVED, PibtStep, new_step, take_step

MAX_SEARCH_BYTES = 2**28
"""Past this the search forgets what it has seen and starts again, so only a smaller one ends in a proof."""
RESTART_CHANCE = 0.002
"""Of going back to the start on meeting a known placement, which frees the search from a hopeless corner."""


@dataclass(slots=True)
class _Placement:
    cells: bytes
    late: Array
    """[robot]: for how many steps it has been off its goal. The latest moves first."""
    parent: "_Placement | None"
    shuffle: int
    attempts: int = 0


def first_plan(roads: CellGraph, out_of_time: OutOfTime, seed: int, *, guide: Array | None = None) -> Array | NoPlan:
    """[step, robot]: its cell. Each robot follows its row of `guide`, in place of its distances, until it arrives."""
    step, rng = new_step(roads, seed), Random(seed)
    while True:
        if (outcome := _search(roads, step, rng, out_of_time, guide)) is not None:
            return outcome


def _search(
    roads: CellGraph, step: PibtStep, rng: Random, out_of_time: OutOfTime, guide: Array | None
) -> Array | NoPlan | None:
    busy, farthest_first = roads.goal != NONE, np.argsort(-shortest(roads), kind="stable")
    root = _Placement(roads.start.tobytes(), ((roads.start != roads.goal) & busy).astype(np.int32), None, 0)
    seen, stack = {root.cells: root}, [root]
    here, there = step.robots["here"], step.robots["there"]
    step.robots["nearest"] = UNREACHED
    steered, on_lanes = roads if guide is None else roads._replace(distance=guide), busy.copy()
    room = MAX_SEARCH_BYTES // (8 * len(busy) + 400)
    while stack and len(seen) < room:
        now = stack[-1]
        if not now.attempts and not now.late.any():
            return _frames(now)
        if out_of_time():
            return NoPlan("out_of_time")
        here[:] = np.frombuffer(now.cells, np.int32)
        order = farthest_first[(-now.late[farthest_first]).argsort(kind="stable")]
        if guide is not None:
            # A robot that is pushed off its goal must come straight back, not round by the lanes.
            arrived = np.flatnonzero(on_lanes & (here == roads.goal))
            guide[arrived], on_lanes[arrived] = roads.distance[arrived], False
        outcome = take_step(steered, step, order, now.attempts, now.shuffle)
        now.attempts += 1
        if outcome == EXHAUSTED:
            stack.pop()
        elif outcome == MOVED:
            cells = there.astype(np.int32).tobytes()
            if cells not in seen:
                late = (now.late + 1) * ((there != roads.goal) & busy)
                seen[cells] = _Placement(cells, late, now, rng.getrandbits(16))
            elif rng.random() < RESTART_CHANCE:
                cells, step.robots["nearest"] = root.cells, UNREACHED
            stack.append(seen[cells])
    return None if stack else NoPlan("deadlock")


def _frames(last: _Placement) -> Array:
    placements = [last]
    while placements[-1].parent:
        placements.append(placements[-1].parent)
    return np.stack([np.frombuffer(placement.cells, np.int32) for placement in reversed(placements)])
