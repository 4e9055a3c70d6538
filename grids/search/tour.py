"""Chooses the order in which to visit stops, given what each leg costs.

`costs[a][b]` is the leg from a to b, infinite where there is none. Stop 0 is the start; a tour ends among `ends`.
"""

import math
import random
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise

from grids.route import OutOfTime

MAX_EXACT_STOPS = 12
PERTURBATIONS = 60

Costs = Sequence[Sequence[float]]


def costs_to_finish(costs: Costs, ends: Collection[int]) -> list[list[float]]:
    """Build the Held-Karp table: `[left][at]` is the least cost from `at` through the set `left`.

    Stop n is bit n - 1.
    """
    everywhere = range(len(costs))
    into = list(zip(*costs, strict=True))
    table = [[0 if at in ends else math.inf for at in everywhere]]
    for left in range(1, 1 << len(costs) - 1):
        options = []
        for stop in everywhere[1:]:
            if left >> stop - 1 & 1:
                rest = table[left ^ 1 << stop - 1][stop]
                options.append([leg + rest for leg in into[stop]])
        table.append([min(option) for option in zip(*options, strict=True)])
    return table


def best_tour(costs: Costs, ends: Collection[int]) -> list[int]:
    """Find the cheapest tour exactly, which is quick for up to `MAX_EXACT_STOPS` stops."""
    table = costs_to_finish(costs, ends)
    tour, left = [0], len(table) - 1
    while left:
        stops = (stop for stop in range(1, len(costs)) if left >> stop - 1 & 1)
        tour.append(min(stops, key=lambda stop: costs[tour[-1]][stop] + table[left ^ 1 << stop - 1][stop]))
        left ^= 1 << tour[-1] - 1
    return tour


def good_tour(costs: Costs, ends: Collection[int], out_of_time: OutOfTime) -> list[int]:
    """Find a good tour: nearest stop first, then local search from seeded perturbations of the best so far."""
    finish = len(costs)
    never = 1e12
    # A last stop that is free to reach from any end makes the open tour one with both ends fixed.
    closed = [[*(min(leg, never) for leg in row), 0 if at in ends else never] for at, row in enumerate(costs)]
    closed.append([never] * (finish + 1))
    best, left = [0], set(range(1, finish))
    while left:
        best.append(min(left, key=closed[best[-1]].__getitem__))
        left.remove(best[-1])
    best = _improved(closed, [*best, finish])
    shuffler = random.Random(0)
    for _ in range(PERTURBATIONS):
        if out_of_time():
            break
        a, b, c = sorted(shuffler.sample(range(1, finish + 1), 3))
        perturbed = _improved(closed, best[:a] + best[b:c] + best[a:b] + best[c:])
        best = min(perturbed, best, key=lambda tour: tour_cost(closed, tour))
    return best[:-1]


def tour_cost(costs: Costs, tour: Sequence[int]) -> float:
    return sum(costs[a][b] for a, b in pairwise(tour))


def _improved(costs: Costs, tour: list[int]) -> list[int]:
    while better := _with_a_part_reversed(costs, tour) or _with_a_part_moved(costs, tour):
        tour = better
    return tour


def _with_a_part_reversed(costs: Costs, tour: list[int]) -> list[int] | None:
    extra_backwards = [0, *accumulate(costs[b][a] - costs[a][b] for a, b in pairwise(tour))]
    for i in range(1, len(tour) - 2):
        before, first = costs[tour[i - 1]], tour[i]
        for j in range(i + 1, len(tour) - 1):
            last, after = tour[j], tour[j + 1]
            change = before[last] + costs[first][after] - before[first] - costs[last][after]
            if change + extra_backwards[j] - extra_backwards[i] < 0:
                return tour[:i] + tour[i : j + 1][::-1] + tour[j + 1 :]
    return None


def _with_a_part_moved(costs: Costs, tour: list[int]) -> list[int] | None:
    for length in (1, 2, 3):
        for i in range(1, len(tour) - length):
            before, first, last, after = tour[i - 1], tour[i], tour[i + length - 1], tour[i + length]
            saved = costs[before][first] + costs[last][after] - costs[before][after]
            rest = tour[:i] + tour[i + length :]
            for gap, (a, b) in enumerate(pairwise(rest), 1):
                if costs[a][first] + costs[last][b] - costs[a][b] < saved:
                    return rest[:gap] + tour[i : i + length] + rest[gap:]
    return None
