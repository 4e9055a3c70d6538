"""A linear program with whole and fractional variables, solved by HiGHS."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import highspy

from grids.route import OutOfTime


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
