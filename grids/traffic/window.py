"""Every robot's path over the next steps, and the search that finds one robot a new path among the others.

A path's price is its delay: how much later the robot will be than if it had the floor to itself. The paths never
conflict, and each ends on a node where its robot could stay.
"""

from typing import NamedTuple

import numpy as np

from grids.jit import NONE, Array, Record, inner, new_record, new_rng, random_bits, wide
from grids.traffic.distances import CLEARING, UNREACHED, DistanceTables
from grids.traffic.roadmap import STEP_COST, PoseGraph

IDLE_MOVE_COST = 2
WAIT_COST = STEP_COST - 1
"""Real robots should rather wait than drive to and fro."""
LOCKSTEP_WAIT_COST = 2 * STEP_COST
"""Nose to tail, a crowd in which waiting is cheaper than turning away packs itself into gridlock."""
MOST_PRICE = 4095
FREE, TAKEN = -1, -2
"""What `in_the_way` finds, where it is not a robot that could be pushed."""
ROBOT = np.dtype(
    [
        ("goal", np.int64),  # its row of the distance tables, or NONE
        ("stay", np.int64),  # the steps that it will spend at the goal
        ("then", np.int64),  # the row of its goal after that, or NONE
        ("is_aside", np.bool_),  # it was sent nowhere, so it may only go where it can come back from
        ("fixed", np.int64),  # its path cannot change up to this step
        ("delay", np.int64),
        ("weight", np.float64),
        ("attempt", np.int64),  # the last attempt at an improvement that it was drawn into
    ]
)
STATE = np.dtype(
    [(name, np.int32) for name in ("pose", "step", "arrived", "price", "delay", "pushed", "from_", "next")]
)
SEEN = np.dtype([("key", np.int64), ("price", np.int64)])
SEARCH = np.dtype(
    [(name, np.int64) for name in ("count", "attempt", "expanded", "push_price", "pushes_one", "notice", "gap")]
)


class Window(NamedTuple):
    robots: Array
    path: Array
    """[robot, step]: its pose. A move of several steps shows as waiting, and then arriving."""
    occupant: Array
    """[node, step]: the robot that is there, or NONE."""
    level: Array
    """[node]: see `grids.traffic.distances`."""
    distance: Array
    costs: Array
    edition: Array
    search: Record
    """`gap` is 1 if a robot may enter floor only after another has left it, and 0 if it may follow in the same step.

    `notice` is for how many steps after the fixed part of its path a robot cannot be pushed.
    """
    states: Array
    seen: Array
    buckets: Array
    rng: Record


def new_window(graph: PoseGraph, tables: DistanceTables, robots: int, steps: int, gap: int, seed: int) -> Window:
    nodes, states = len(graph.first_pose) - 1, 1 << (16 * steps * steps).bit_length()
    return Window(
        np.zeros(robots, ROBOT),
        np.zeros((robots, steps + 1), np.int32),
        np.full((nodes, steps + 1), NONE, np.int16),
        np.zeros(nodes, np.uint8),
        tables.distance,
        tables.costs,
        tables.edition,
        new_record(SEARCH, gap=gap),
        np.zeros(states, STATE),
        np.zeros(4 * states, SEEN),
        np.zeros(MOST_PRICE + 1, np.int32),
        new_rng(seed),
    )


@inner
def book(graph: PoseGraph, window: Window, robot: int, occupant: int) -> None:
    """Write the part of a robot's path that can change into the table of occupants, or rub it out with NONE."""
    for step in range(window.robots[robot].fixed + 1, window.path.shape[1]):
        window.occupant[graph.node[window.path[robot, step]], step] = occupant


@inner
def can_enter(window: Window, here: int, there: int) -> bool:
    level = window.level[there]
    return bool(here == there or level < window.level[here] or level == window.level[here] <= CLEARING)


@inner
def move_between(graph: PoseGraph, pose: int, node: int) -> int:
    """Find the move from a pose to a neighbouring node, or NONE."""
    for move in range(graph.first_move[pose], graph.first_move[pose + 1]):
        if graph.node[graph.target[move]] == node:
            return move
    return NONE


@inner
def _delay(graph: PoseGraph, window: Window, row: int, pose: int, move: int) -> int:
    """Price a move from this pose, or one step of waiting there for NONE, on the way to the goal of this row."""
    if row == NONE:
        if move != NONE and graph.region[graph.node[pose]] != graph.region[graph.node[graph.target[move]]]:
            return MOST_PRICE + 1
        return 0 if move == NONE else IDLE_MOVE_COST * wide(graph.steps[move])
    left = wide(window.distance[row, pose])
    if move == NONE:
        return 0 if left == 0 else WAIT_COST if window.search.gap else LOCKSTEP_WAIT_COST
    after = wide(window.distance[row, graph.target[move]])
    if after == UNREACHED:
        return MOST_PRICE + 1
    return max(0, wide(window.costs[window.edition[row] % 2, move]) + after - left)


@inner
def price(graph: PoseGraph, window: Window, robot: int) -> int:
    """Add up the delay of a robot's path, as `find_path` would."""
    own, path = window.robots[robot], window.path[robot]
    row, arrived, total, waited, staying = own.goal, False, 0, 0, 0
    for step in range(own.fixed + 1, len(path)):
        pose = wide(path[step - 1])
        if not arrived and row != NONE and window.distance[row, pose] == 0:
            row, arrived, waited, staying = own.then, True, 0, own.stay
        if path[step] == pose:
            staying, waited = staying - 1, waited + (staying <= 0)
            continue
        move = wide(graph.first_move[pose])
        while graph.target[move] != path[step]:
            move += 1
        waited = max(0, waited + 1 - graph.steps[move])
        total += waited * _delay(graph, window, row, pose, wide(NONE)) + _delay(graph, window, row, pose, move)
        waited = staying = 0
    return total + waited * _delay(graph, window, row, wide(path[-1]), wide(NONE))


@inner
def in_the_way(graph: PoseGraph, window: Window, robot: int, before: int, node: int, step: int) -> int:
    """Find who is in the way of a robot that is on this node at this step: FREE, TAKEN, or the one to push."""
    found, gap = FREE, window.search.gap
    for k in range(graph.first_conflict[node], graph.first_conflict[node + 1]):
        visitors = window.occupant[graph.conflict[k]]
        for moment in range(step - 1, min(step + gap + 1, len(visitors))):
            other = wide(visitors[moment])
            if other in (NONE, robot) or (moment < step - gap and window.occupant[before, step] != other):
                continue  # With no gap, whoever was there a step ago matters only if the two would swap places.
            theirs = window.robots[other]
            too_soon = max(moment, step - gap) <= theirs.fixed + window.search.notice
            if too_soon or theirs.attempt == window.search.attempt:
                return TAKEN
            if window.search.push_price == 0 or (found != FREE and found != other):
                return TAKEN
            if step - gap == theirs.fixed + 1 and not _can_leave_at_once(graph, window, other, before, node):
                return TAKEN
            found = other
    return found


@inner
def _can_leave_at_once(graph: PoseGraph, window: Window, robot: int, before: int, node: int) -> bool:
    """Whether a robot's very next step can keep it out of the way of one that drives between these nodes."""
    pose = window.path[robot, window.robots[robot].fixed]
    if window.search.gap == 0 and graph.node[pose] != node:
        return True
    for move in range(graph.first_move[pose], graph.first_move[pose + 1]):
        if graph.steps[move] == 1 and graph.node[graph.target[move]] not in (before, node):
            return True
    return False


@inner
def find_path(graph: PoseGraph, window: Window, robot: int, most_delay: int) -> int:
    """Give a robot that is not booked the cheapest path, at a price for each robot pushed. Return its delay, or NONE.

    It is A* over poses and steps. Prices are small whole numbers, so a bucket for each takes the place of a heap.
    """
    own, search, states, buckets = window.robots[robot], window.search, window.states, window.buckets
    last, search.count = window.path.shape[1] - 1, search.count + 1
    state = states[0]
    state.pose, state.step, state.arrived, state.pushed = window.path[robot, own.fixed], own.fixed, 0, FREE
    state.price, state.delay, state.from_, state.next = 0, 0, NONE, NONE
    used, lowest, highest, buckets[0] = 1, 0, 0, 0
    while lowest <= highest:
        number = wide(buckets[lowest])
        if number == NONE:
            lowest += 1
            continue
        state = states[number]
        buckets[lowest], pose = state.next, wide(state.pose)
        if not _is_best_yet(window, state, wide(state.price)):
            continue
        if state.step == last:
            _write_path(window, robot, number)
            return wide(state.delay)
        row = own.then if state.arrived else own.goal
        arriving = not state.arrived and row != NONE and window.distance[row, pose] == 0
        first, count = (
            graph.first_move[pose],
            1 if arriving else graph.first_move[pose + 1] - graph.first_move[pose] + 1,
        )
        if used + count > len(states):
            break
        search.expanded += 1
        turn = random_bits(window.rng)
        for choice in range(count):
            move = first + (choice + turn) % count - 1 if (choice + turn) % count else wide(NONE)
            delay = 0 if arriving else _delay(graph, window, row, pose, move)
            after = states[used]
            if state.delay + delay > most_delay or not _follow(graph, window, robot, state, after, move, arriving):
                continue
            after.price, after.delay, after.from_ = after.price + delay, state.delay + delay, number
            if after.price <= MOST_PRICE and _is_best_yet(window, after, after.price + 1):
                while highest < after.price:
                    highest += 1
                    buckets[highest] = NONE
                after.next, buckets[after.price] = buckets[after.price], used
                used += 1
    return NONE


@inner
def _follow(graph: PoseGraph, window: Window, robot: int, state: Record, after: Record, move: int, stay: bool) -> bool:
    """Fill in the state that a move, a wait or the stay at the goal leads to. Return whether it can be reached."""
    last = window.path.shape[1] - 1
    after.pose, after.step = state.pose, min(last, state.step + (window.robots[robot].stay if stay else 1))
    if move != NONE:
        after.pose, after.step = graph.target[move], state.step + graph.steps[move]
    after.arrived, after.price, after.pushed = state.arrived or stay, state.price, state.pushed
    here, there = wide(graph.node[state.pose]), wide(graph.node[after.pose])
    if after.step > last or not can_enter(window, here, there):
        return False
    if window.robots[robot].is_aside and graph.region[here] != graph.region[there]:
        return False
    for step in range(state.step + 1, after.step + 1):
        other = in_the_way(graph, window, robot, here, there if step == after.step else here, step)
        if other == TAKEN or (other != FREE and window.search.pushes_one and after.pushed not in (FREE, other)):
            return False
        if other != FREE:
            after.price += window.search.push_price // (4 if other == after.pushed else 1)
            after.pushed = other
    return True


@inner
def _is_best_yet(window: Window, state: Record, price: int) -> bool:
    """Whether no state like this one has been met below that price. The cache may lose one, which only costs time."""
    key = ((window.search.count * 2 + state.arrived) * 256 + state.step) * 2**24 + state.pose
    entry = window.seen[(key * -7046029254386353131 >> 46) & (len(window.seen) - 1)]
    if entry.key == key and entry.price < price:
        return False
    entry.key, entry.price = key, state.price
    return True


@inner
def _write_path(window: Window, robot: int, number: int) -> None:
    state = window.states[number]
    for step in range(window.path.shape[1] - 1, window.robots[robot].fixed, -1):
        while state.step > step:
            state = window.states[state.from_]
        window.path[robot, step] = state.pose
