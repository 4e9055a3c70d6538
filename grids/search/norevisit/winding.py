"""Two legs that never meet cannot cross, and that is a linear fact about the angles they sweep.

For legs a→b and c→d, what the second sweeps around a and the first around d equals what the second sweeps around b and
the first around c. Without this, half a flow slips through half of another, and the solver's bounds are far too low.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from grids.search.norevisit.program import Program
from grids.search.search_grid import SearchGrid

Sweep = tuple[float, dict[int, float]]
"""In turns: a constant, and a factor for each variable."""

ROUNDING = 1e-6


def forbid_crossings(
    program: Program, floor: SearchGrid, points: Sequence[int], legs: Sequence[Mapping[int, tuple[int, int]]]
) -> None:
    sweeps = {
        (leg, point): _sweep(program, floor, arcs, points[leg], points[leg + 1], points[point])
        for leg, arcs in enumerate(legs)
        for point in range(len(points))
    }
    for first, second in combinations(range(len(legs)), 2):
        constant = 0.0
        factors: dict[int, float] = {}
        for sign, key in (
            (1, (second, first)),
            (1, (first, second + 1)),
            (-1, (second, first + 1)),
            (-1, (first, second)),
        ):
            constant += sign * sweeps[key][0]
            factors |= {variable: sign * factor for variable, factor in sweeps[key][1].items()}
        # Where one leg follows the other, the route's turn at their shared stop makes up the difference.
        turn = ROUNDING + (0.25 if second == first + 1 else 0)
        program.bound(factors, math.ceil(4 * (-constant - turn)) / 4, math.floor(4 * (-constant + turn)) / 4)


def _sweep(
    program: Program, floor: SearchGrid, arcs: Mapping[int, tuple[int, int]], start: int, goal: int, centre: int
) -> Sweep:
    """The change of bearing from end to end, put right for the steps on which the bearing jumps."""
    centre_row, centre_col = floor.cell(centre)

    def bearing(number: int) -> float:
        row, col = floor.cell(number)
        return math.atan2(row - centre_row, col - centre_col) / math.tau

    jumps: dict[int, float] = {}
    for variable, (here, there) in arcs.items():
        change = bearing(there) - bearing(here)
        if jump := -change if centre in (here, there) else -round(change):
            jumps[variable] = jump
    if centre not in (start, goal):
        # Branching on a count of whole turns settles on which side of a stop a leg passes.
        turns = program.variable(least=-len(jumps), most=len(jumps))
        program.bound({**jumps, turns: -1}, 0, 0)
        jumps = {turns: 1}
    return bearing(goal) - bearing(start), jumps
