"""One time step for all robots, by priority inheritance with backtracking (PIBT).

In turn, each robot claims its best neighbouring cell. One that stands there must then move on first, and if it
cannot, the claim is withdrawn.
"""

from typing import NamedTuple

import numpy as np

from grids.jit import NONE, Array, Record, entry, inner, new_rng, random_bits, wide
from grids.traffic.oneshot.cell_graph import UNREACHED, CellGraph
from grids.traffic.oneshot.corridors import can_back_up, must_pass

MOVED, STUCK, EXHAUSTED = range(3)
ROBOT = np.dtype(
    [
        ("here", np.int64),  # its cell before the step
        ("there", np.int64),  # and after it
        ("pusher", np.int64),  # who wants its cell
        ("follower", np.int64),  # whom it draws after it as it backs out of a corridor
        ("choices", np.int64, 5),  # the cells that it can take, best first, each with its rank in the upper half
        ("tried", np.int64),
        ("nearest", np.int64),  # the least distance from its goal that it has had
        ("stalled", np.int64),  # the steps since then, which fade while it is on its goal
    ]
)
CELL = np.dtype([("standing", np.int64), ("claimed", np.int64)])
"""The robot on it before the step, and after it."""
RANK = 2**32
PATIENCE_STEPS, GIVE_WAY_PERCENT = 10, 30
"""The swap rule can keep three robots circling at a junction for ever, so a stalled one there sometimes drops it."""


class PibtStep(NamedTuple):
    robots: Array
    cells: Array
    rng: Record


def new_step(roads: CellGraph, seed: int) -> PibtStep:
    robots, cells = np.zeros(len(roads.start), ROBOT), np.full(len(roads.near), NONE, CELL)
    return PibtStep(robots, cells, new_rng(seed))


@entry
def take_step(roads: CellGraph, step: PibtStep, order: Array, attempt: int, shuffle: int) -> int:
    """From each `here` to a `there`. Attempts 0, 1, 2 and so on yield every possible step before `EXHAUSTED`."""
    for robot in range(len(order)):
        mover = step.robots[robot]
        step.cells[mover.here].standing, mover.there, left = robot, NONE, roads.distance[robot, mover.here]
        mover.stalled = 0 if left < mover.nearest else mover.stalled + 1 if left else mover.stalled * 4 // 5
        mover.nearest = min(mover.nearest, left)
    outcome = _dictate(roads, step, order, attempt, shuffle)
    for robot in order:
        if outcome == MOVED and step.robots[robot].there == NONE and not _push(roads, step, robot):
            outcome = STUCK
    for robot in order:
        mover = step.robots[robot]
        step.cells[mover.here].standing = NONE
        if mover.there != NONE:
            step.cells[mover.there].claimed = NONE
    return outcome


@inner
def _claim(step: PibtStep, robot: int, cell: int) -> bool:
    """Unless the cell is claimed already, or two robots would swap cells."""
    mover, target = step.robots[robot], step.cells[cell]
    if target.claimed != NONE:
        return False
    ahead = target.standing
    if ahead != NONE and ahead != robot and step.robots[ahead].there == mover.here:
        return False
    mover.there, target.claimed = cell, robot
    return True


@inner
def _dictate(roads: CellGraph, step: PibtStep, order: Array, attempt: int, shuffle: int) -> int:
    """Fixes the moves of the first robots: none at attempt 0, then each move of one, each pair of two, and so on.

    The attempt is read as a number with one digit a robot, so LaCAM's tree of constraints is never stored.
    """
    for robot in order:
        if attempt == 0:
            return MOVED
        here = step.robots[robot].here
        moves = roads.degree[here] + 1
        if not _claim(step, robot, wide(roads.near[here, (attempt + shuffle) % moves])):
            return STUCK
        attempt = (attempt - 1) // moves
    return MOVED if attempt == 0 else EXHAUSTED


@inner
def _push(roads: CellGraph, step: PibtStep, robot: int) -> bool:
    """Finds the robot a cell, and one for each robot that it displaces."""
    step.robots[robot].pusher = NONE
    while robot != NONE:
        mover = step.robots[robot]
        if mover.there == NONE:
            is_circling = mover.stalled > PATIENCE_STEPS and roads.degree[mover.here] > 2
            gives_way = is_circling and random_bits(step.rng) % 100 < GIVE_WAY_PERCENT
            _rank_choices(roads, step, robot, gives_way)
            mover.follower = NONE if gives_way else _who_must_pass(roads, step, robot)
        if not _claim_next(step, robot, roads.degree[mover.here]):
            robot = mover.pusher
            continue
        displaced = step.cells[mover.there].standing
        if displaced == NONE or step.robots[displaced].there != NONE:
            _draw_followers(step, robot)
            return True
        step.robots[displaced].pusher, robot = robot, displaced
    return False


@inner
def _claim_next(step: PibtStep, robot: int, last: int) -> bool:
    """To let another pass it backs away, taking the worst choice first. With none left it stays, whoever pushes."""
    mover = step.robots[robot]
    while mover.tried <= last:
        choice = mover.choices[mover.tried if mover.follower == NONE else last - mover.tried]
        mover.tried += 1
        if _claim(step, robot, choice % RANK):
            return True
    mover.there, step.cells[mover.here].claimed = mover.here, robot
    return False


@inner
def _rank_choices(roads: CellGraph, step: PibtStep, robot: int, gives_way: bool) -> None:
    """Nearest to the goal first; of equals its own cell, then one out of the pusher's way, then an empty one.

    For a robot that gives way, being out of the pusher's way comes before all that.
    """
    mover = step.robots[robot]
    here, pusher, choices, mover.tried = mover.here, mover.pusher, mover.choices, 0
    for k in range(roads.degree[here] + 1):
        cell = roads.near[here, k]
        in_the_way = pusher != NONE and roads.distance[pusher, cell] < roads.distance[pusher, here]
        taken = step.cells[cell].standing != NONE
        rank = (
            roads.distance[robot, cell] * 8
            + (cell != here) * 4
            + in_the_way * (8 * UNREACHED if gives_way else 2)
            + taken
        )
        choice = (rank * 256 + random_bits(step.rng) % 256) * RANK + cell
        while k > 0 and choices[k - 1] > choice:
            choices[k] = choices[k - 1]
            k -= 1
        choices[k] = choice


@inner
def _who_must_pass(roads: CellGraph, step: PibtStep, robot: int) -> int:
    """The robot ahead, or one beside that would follow this one into a corridor and find it in the way."""
    here, best = step.robots[robot].here, step.robots[robot].choices[0] % RANK
    if best == here:
        return NONE
    other: int = step.cells[best].standing
    if other == NONE or step.robots[other].there != NONE or not must_pass(roads, step.cells, robot, other, here, best):
        other = NONE
        for k in range(roads.degree[here]):
            cell = roads.near[here, k]
            beside = step.cells[cell].standing
            if beside != NONE and cell != best and must_pass(roads, step.cells, beside, robot, here, best):
                other = beside
    return other if other != NONE and can_back_up(roads, step.cells, here, best) else NONE


@inner
def _draw_followers(step: PibtStep, robot: int) -> None:
    """Into the cells that this robot and those who pushed it have backed out of."""
    while robot != NONE:
        mover = step.robots[robot]
        if mover.follower != NONE and mover.tried == 1 and step.robots[mover.follower].there == NONE:
            _claim(step, mover.follower, mover.here)
        robot = mover.pusher
