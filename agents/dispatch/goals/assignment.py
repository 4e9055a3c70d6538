"""Who does what: in waves of one chore a robot, each wave an optimal assignment by HiGHS."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from agents.dispatch.goals.estimates import Distances, Outlook
from agents.safety.envelope import CheckedTask

BATTERY_WEIGHT = 0.5
"""To a robot that a chore would leave with an empty battery, it counts as this share longer."""
Barred = Collection[tuple[str, int]]
"""The robots that have objected, each with the chore."""


def assign(
    outlooks: Sequence[Outlook], chores: Mapping[int, CheckedTask], distances: Distances, barred: Barred = ()
) -> dict[str, list[int]]:
    """A chore that no robot can do is left out."""
    robots, left = {outlook.robot: outlook for outlook in outlooks}, dict(chores)
    given: dict[str, list[int]] = {robot: [] for robot in robots}
    while costs := _costs(robots, left, distances, barred):
        for robot, number in optimal_pairs(costs):
            given[robot].append(number)
            robots[robot] = robots[robot].after([left.pop(number)], distances)
    return given


def _costs(
    robots: Mapping[str, Outlook], chores: Mapping[int, CheckedTask], distances: Distances, barred: Barred
) -> dict[tuple[str, int], float]:
    """When each robot would be done with each chore. One that is busy until another could be done sits the wave out."""
    costs: dict[tuple[str, int], float] = {}
    for number, chore in chores.items():
        ends = {
            name: outlook.after([chore], distances) for name, outlook in robots.items() if (name, number) not in barred
        }
        ends = {name: end for name, end in ends.items() if end.possible}
        soonest_s = min((end.busy_s for end in ends.values()), default=0.0)
        for name, end in ends.items():
            if (before_s := robots[name].busy_s) <= soonest_s:
                strain = BATTERY_WEIGHT * (1 - end.range_m / end.full_range_m)
                costs[name, number] = end.busy_s + strain * (end.busy_s - before_s)
    return costs


def optimal_pairs(costs: Mapping[tuple[str, int], float]) -> list[tuple[str, int]]:
    """As many pairs as there can be with no robot and no chore twice, and of those the cheapest."""
    import highspy
    import numpy as np

    pairs = list(costs)
    rows = {side: row for row, side in enumerate(dict.fromkeys(side for pair in pairs for side in pair))}
    prices = np.array([costs[pair] for pair in pairs])
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option, value in (("output_flag", False), ("solver", "simplex"), ("threads", 1), ("presolve", "off")):
        solver.setOptionValue(option, value)
    solver.addRows(len(rows), np.zeros(len(rows)), np.ones(len(rows)), 0, [], [], [])
    # Every corner of this programme is whole, so the simplex method needs no branching.
    reward = (prices.max() + 1) * len(rows)
    starts, entries = np.arange(0, 2 * len(pairs), 2), np.array([rows[side] for pair in pairs for side in pair])
    lowest, highest = np.zeros(len(pairs)), np.ones(len(pairs))
    solver.addCols(len(pairs), prices - reward, lowest, highest, len(entries), starts, entries, np.ones(len(entries)))
    solver.run()
    return [pair for pair, share in zip(pairs, solver.getSolution().col_value, strict=True) if share > 0.5]


def dealt(robots: Sequence[str], numbers: Sequence[int], barred: Barred, first: int = 0) -> dict[str, list[int]]:
    """In turn, with no regard to who suits what: the baseline for `assign`."""
    given: dict[str, list[int]] = {robot: [] for robot in robots}
    for turn, number in enumerate(numbers, first):
        in_turn = (robots[(turn + shift) % len(robots)] for shift in range(len(robots)))
        if robot := next((robot for robot in in_turn if (robot, number) not in barred), None):
            given[robot].append(number)
    return given
