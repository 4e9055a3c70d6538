"""Finds a route as flows in an integer program, for grids that are too large for the exhaustive search."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import combinations, pairwise
from typing import Any

import highspy

from grids.route import OutOfTime
from grids.search.astar import BLOCKED
from grids.search.norevisit.task import NoRevisitOutcome, NoRevisitTask, walked
from grids.search.search_grid import SearchGrid, Way

Arc = tuple[int, int]
Sweep = tuple[float, dict[int, float]]
"""An angle in turns, as a constant and a factor for each variable."""

ROUNDING = 1e-6


@dataclass(frozen=True)
class ProgramSolution:
    """The best solution that was found, and whether it is proven to be the best."""

    chosen: frozenset[int] | None
    """The variables that are 1 in the best solution found."""
    settled: bool


class Program:
    """A mixed integer program that is built a variable and a constraint at a time."""

    def __init__(self) -> None:
        self._costs: list[float] = []
        self._whole: list[bool] = []
        self._ranges: list[tuple[float, float]] = []
        self._starts = [0]
        self._columns: list[int] = []
        self._factors: list[float] = []
        self._lower: list[float] = []
        self._upper: list[float] = []

    def variable(self, cost: float = 0, *, whole: bool = True, least: float = 0, most: float = 1) -> int:
        """Add a variable, and return its number."""
        self._ranges.append((least, most))
        self._costs.append(cost)
        self._whole.append(whole)
        return len(self._costs) - 1

    def require(self, plus: Iterable[int], minus: Iterable[int], least: float, most: float) -> None:
        """Constrain the sum of the variables in `plus`, less those in `minus`."""
        self.bound(dict.fromkeys(plus, 1.0) | dict.fromkeys(minus, -1.0), least, most)

    def bound(self, factors: Mapping[int, float], least: float, most: float) -> None:
        """Constrain a weighted sum of variables."""
        self._columns += factors
        self._factors += factors.values()
        self._starts.append(len(self._columns))
        self._lower.append(least)
        self._upper.append(most)

    def minimised(self, below: float, out_of_time: OutOfTime) -> ProgramSolution:
        """Find the cheapest solution that costs less than `below`. Costs must be whole numbers."""
        solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        options = {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0}
        if below < math.inf:
            options["objective_bound"] = below - 0.5
        for name, value in options.items():
            solver.setOptionValue(name, value)
        solver.passModel(self._model())
        for moment in (solver.cbMipInterrupt, solver.cbSimplexInterrupt):
            moment.subscribe(lambda event: event.interrupt(out_of_time()))
        solver.run()
        status, solution = highspy.HighsModelStatus, solver.getSolution()
        settled = solver.getModelStatus() in (status.kOptimal, status.kInfeasible, status.kObjectiveBound)
        found = solver.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible
        chosen = frozenset(index for index, value in enumerate(solution.col_value) if value > 0.5)
        return ProgramSolution(chosen if found and solver.getObjectiveValue() < below - 0.5 else None, settled)

    def _model(self) -> Any:
        model: Any = highspy.HighsLp()
        model.num_col_, model.num_row_ = len(self._costs), len(self._lower)
        model.col_cost_ = self._costs
        model.col_lower_, model.col_upper_ = map(list, zip(*self._ranges, strict=True))
        model.row_lower_, model.row_upper_ = self._lower, self._upper
        kinds = (highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger)
        model.integrality_ = [kinds[whole] for whole in self._whole]
        model.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
        model.a_matrix_.start_, model.a_matrix_.index_ = self._starts, self._columns
        model.a_matrix_.value_ = self._factors
        return model


def by_flow(task: NoRevisitTask, known: Way | None, out_of_time: OutOfTime) -> NoRevisitOutcome:
    """Solve the integer program for a route cheaper than `known`."""
    below = task.floor.cost(known) if known else math.inf
    program = Program()
    steps = _in_order(program, task, below) if task.ends is None else _in_any_order(program, task)
    if not steps:
        return NoRevisitOutcome(known, True)
    solution = program.minimised(below, out_of_time)
    if solution.chosen is None:
        return NoRevisitOutcome(known, solution.settled)
    following = dict(arc for variable, arc in steps.items() if variable in solution.chosen)
    return NoRevisitOutcome(walked(following, task.points[0]), solution.settled)


def _in_order(program: Program, task: NoRevisitTask, below: float) -> dict[int, Arc]:
    """Add a flow for each leg, with room for one in each cell.

    A leg gets only steps that could better what is known.
    """
    floor = task.floor
    legs = [_detours(floor.without(set(task.points) - {goal}), start, goal) for start, goal in pairwise(task.points)]
    slack = below - sum(min(leg.values(), default=0) for leg in legs)
    if not all(legs):
        return {}
    steps: dict[int, Arc] = {}
    flows = []
    for (start, goal), leg in zip(pairwise(task.points), legs, strict=True):
        least = min(leg.values())
        arcs = {program.variable(floor.price(*arc)): arc for arc, cost in leg.items() if cost - least < slack}
        _conserve(program, arcs, start, goal)
        steps |= arcs
        flows.append(arcs)
    _forbid_crossings(program, floor, task.points, flows)
    for entering in _by_cell(steps, 1).values():
        program.require(entering, (), 0, 1)
    return steps


def _in_any_order(program: Program, task: NoRevisitTask) -> dict[int, Arc]:
    """Add one path, and a flow along it from the start to each stop, which rules out loops apart from it."""
    start, *stops = task.points
    floor = task.floor.without([start])
    arcs = [(here, there) for here in _costs_from(floor, start) for there in floor.steps_from(here)]
    if not set(stops) <= {there for _, there in arcs}:
        return {}
    steps = {program.variable(floor.price(*arc)): arc for arc in arcs}
    leaving, entering = _by_cell(steps, 0), _by_cell(steps, 1)
    program.require(leaving[start], (), 1, 1)
    for cell, into in entering.items():
        program.require(into, (), cell in stops, 1)
        program.require(into, leaving[cell], 0, cell in (task.ends or ()))
    for stop in stops:
        flow = {}
        for step, arc in steps.items():
            flow[share := program.variable(whole=False)] = arc
            program.require([step], [share], 0, math.inf)
        _conserve(program, flow, start, stop)
    return steps


def _conserve(program: Program, arcs: Mapping[int, Arc], source: int, sink: int) -> None:
    leaving, entering = _by_cell(arcs, 0), _by_cell(arcs, 1)
    for cell in sorted({source, sink, *leaving, *entering}):
        net = (cell == source) - (cell == sink)
        program.require(leaving[cell], entering[cell], net, net)


def _by_cell(arcs: Mapping[int, Arc], end: int) -> defaultdict[int, list[int]]:
    variables = defaultdict(list)
    for variable, arc in arcs.items():
        variables[arc[end]].append(variable)
    return variables


def _detours(floor: SearchGrid, start: int, goal: int) -> dict[Arc, int]:
    """Return, for each step, a lower bound on the cost of a leg that takes it."""
    two_way = replace(floor, marks=bytes(mark == BLOCKED for mark in floor.marks))
    so_far, to_go = _costs_from(floor, start), _costs_from(two_way, goal)
    return {
        (here, there): so_far[here] + floor.price(here, there) + to_go[there]
        for here in so_far.keys() - {goal}
        for there in floor.steps_from(here)
        if there in to_go
    }


def _costs_from(floor: SearchGrid, source: int) -> dict[int, int]:
    costs: dict[int, int] = {}
    queue = [(0, source)]
    while queue:
        cost, here = heappop(queue)
        if here not in costs:
            costs[here] = cost
            for there in floor.steps_from(here):
                heappush(queue, (cost + floor.price(here, there), there))
    return costs


def _forbid_crossings(
    program: Program, floor: SearchGrid, points: Sequence[int], legs: Sequence[Mapping[int, tuple[int, int]]]
) -> None:
    """Add constraints that no two legs cross, which is a linear fact about the angles that they sweep.

    For legs a→b and c→d, what the second sweeps around a and the first around d equals what the second sweeps around b
    and the first around c. Without this, half a flow slips through half of another, and the bounds are far too low.
    """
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
    """Express the angle that a leg sweeps around `centre`: its change of bearing, corrected where the bearing jumps."""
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
