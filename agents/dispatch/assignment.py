"""Decides which free robot takes which job, by travel, battery and priority. It is pure, and runs off the loop."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.dispatch.batteries import FULL_PERCENT, MARGIN, RECHARGE_S, Reserve
from agents.dispatch.distances import Distances, Floats
from grids.frame import Position
from robots.site.robot import Forecast, Robot

TURNING_SHARE = 0.15
"""What turns and traffic add to the time of a route."""
CANDIDATES = 8
"""With many robots and many jobs, each is weighed against only so many of the other side at a time."""
EMPTY_S = 10.0
"""A robot with an empty battery counts as so much further from every job than one with a full battery."""
SWAP_S = 10.0
"""A job changes hands on the way to its first stop if another robot would be there so much sooner."""


class Itinerary(NamedTuple):
    """What a job takes of any robot: the cells that it drives to, and the time that it stands."""

    stops: tuple[Position, ...] = ()
    standing_s: float = 0.0
    takes_load: bool = False

    @classmethod
    def of(cls, forecast: Forecast) -> Itinerary:
        commands = forecast.commands
        standing_s = sum(command.stands_s for command in commands) if forecast.stops else forecast.duration_s or 0.0
        return cls(forecast.stops, standing_s, any(command.load_change > 0 for command in commands))


class Bid(NamedTuple):
    """A robot's offer to work."""

    robot: str
    cell: Position
    cell_s: float
    """How long it takes to drive one cell."""
    reserve: Reserve
    skills: frozenset[str]
    """Those whose needs it meets."""
    is_laden: bool = False
    free_in_s: float = 0.0

    @staticmethod
    def pace_of(robot: Robot) -> float:
        return (1 + TURNING_SHARE) * robot.zone.cell_m / robot.limits.speed_m_s


class Demand(NamedTuple):
    """A job that wants a robot."""

    job: int
    skill: str
    robots: tuple[str, ...]
    itinerary: Itinerary
    advantage_s: float = 0.0
    """It goes before a job that is so much nearer."""
    holder: Position | None = None
    """Where the robot is that is on its way to it already, if one is."""
    due_in_s: float = 0.0


class Award(NamedTuple):
    robot: str
    job: int
    takes_s: float
    saves_s: float = 0.0
    """Against the robot that had the job, if one did."""


@dataclass
class Objections:
    """Why robots were left without a job."""

    short: dict[str, int] = field(default_factory=dict)
    """By robot, a job for which its battery is too low."""
    no_way: dict[str, int] = field(default_factory=dict)


class Assignment:
    """Jobs that want robots, in one zone. Each is given out once."""

    def __init__(self, demands: Sequence[Demand], distances: Distances, chargers: Sequence[Position]) -> None:
        self._demands, self._distances = demands, distances
        self._left = np.ones(len(demands), np.bool_)
        self._firsts, self._first = _numbered([next(iter(d.itinerary.stops), None) for d in demands])
        self._terms, self._term = _numbered([(d.skill, d.itinerary.takes_load, id(d.robots)) for d in demands])
        self._allowed = {id(d.robots): d.robots for d in demands}
        self._allowed_sets = {key: frozenset(robots) for key, robots in self._allowed.items()}
        itineraries, itinerary = _numbered([d.itinerary for d in demands])
        measures = np.array([self._measure(each, chargers) for each in itineraries]).reshape(-1, 3)[itinerary]
        self._steps, self._standing_s, self._home_steps = measures.T
        self._advantage_s, self._due_in_s = np.array([(d.advantage_s, d.due_in_s) for d in demands]).reshape(-1, 2).T
        self._held_steps = np.array([self._holder_steps(demand) for demand in demands])
        self.objections = Objections()

    def award(self, bids: Sequence[Bid], at_s: float = 0.0) -> list[Award]:
        """Give these robots as many of the jobs that are due as can be, at the least cost."""
        approach_s, takes_s, possible = self._weigh(bids, self._left & (self._due_in_s <= at_s))
        saves_s = self._held_steps * np.array([[bid.cell_s] for bid in bids]) - approach_s
        is_swap, awards = self._held_steps >= 0, []
        weary_s = EMPTY_S * (1 - np.array([[bid.reserve.percent] for bid in bids]) / 100)
        waiting = ~is_swap, approach_s + weary_s - self._advantage_s
        for wanted, cost_s in (waiting, (is_swap & (saves_s >= SWAP_S), -saves_s)):
            while pairs := cheapest_pairs(np.where(possible & wanted, cost_s, np.inf)):
                for row, column in pairs:
                    possible[row], possible[:, column], self._left[column] = False, False, False
                    saved_s = saves_s[row, column] if is_swap[column] else 0.0
                    awards.append(Award(bids[row].robot, self._demands[column].job, takes_s[row, column], saved_s))
        for award in awards:
            self.objections.short.pop(award.robot, None)
            self.objections.no_way.pop(award.robot, None)
        return awards

    def play_out(self, bids: Sequence[Bid]) -> Iterator[tuple[Award, float]]:
        """Foresee how all the jobs would be given out, each with the time until it is done."""
        free = [(bid.free_in_s, number, bid) for number, bid in enumerate(bids)]
        ends = {demand.job: demand.itinerary.stops[-1:] for demand in self._demands}
        heapq.heapify(free)
        while free and self._left.any():
            now_s, ready = free[0][0], {}
            while free and free[0][0] <= now_s:
                _, number, bid = heapq.heappop(free)
                ready[bid.robot] = number, bid
            for award in self.award([bid for _, bid in ready.values()], now_s):
                number, bid = ready.pop(award.robot)
                bid = bid._replace(cell=next(iter(ends[award.job]), bid.cell), reserve=bid.reserve.after(award.takes_s))
                heapq.heappush(free, (now_s + award.takes_s, number, bid))
                yield award, now_s + award.takes_s
            later_s = self._due_in_s[self._left & (self._due_in_s > now_s)]
            for robot, (number, bid) in ready.items():
                if self.objections.short.pop(robot, None) and bid.reserve.can_charge and not bid.reserve.is_full:
                    full = bid._replace(reserve=bid.reserve._replace(percent=FULL_PERCENT))
                    heapq.heappush(free, (now_s + RECHARGE_S, number, full))
                elif len(later_s):
                    heapq.heappush(free, (float(later_s.min()), number, bid))

    def _weigh(self, bids: Sequence[Bid], wanted: NDArray[np.bool_]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """[bid, demand]: the time to its first stop, the time to its end, and whether the robot could do it."""
        cells, to_first = [self._distances.way_out(bid.cell) for bid in bids], np.zeros((len(bids), len(self._firsts)))
        for number in np.unique(self._first[wanted]):
            if first := self._firsts[number]:
                to_first[:, number] = self._distances.steps_to(first, cells)
        cell_s = np.array([[bid.cell_s] for bid in bids])
        approach_s = to_first[:, self._first] * cell_s
        takes_s = approach_s + self._steps * cell_s + self._standing_s
        fits = [[self._fits(bid, *terms) for terms in self._terms] for bid in bids]
        allowed = np.array(fits, np.bool_).reshape(len(bids), -1)[:, self._term] & wanted
        reachable = allowed & np.isfinite(takes_s)
        home_s = self._home_steps * cell_s * np.array([[bid.reserve.can_charge] for bid in bids])
        possible = reachable & (MARGIN * (takes_s + home_s) <= np.array([[bid.reserve.lasts_s] for bid in bids]))
        for objections, refused in ((self.objections.no_way, allowed), (self.objections.short, reachable)):
            refused = refused & ~(reachable if refused is allowed else possible) & (self._held_steps < 0)
            for row in np.flatnonzero(refused.any(axis=1)).tolist():
                objections[bids[row].robot] = self._demands[refused[row].argmax()].job
        return np.where(reachable, approach_s, 0.0), takes_s, possible

    def _fits(self, bid: Bid, skill: str, takes_load: bool, robots: int) -> bool:
        return skill in bid.skills and not (takes_load and bid.is_laden) and bid.robot in self._allowed_sets[robots]

    def _measure(self, itinerary: Itinerary, chargers: Sequence[Position]) -> tuple[float, float, float]:
        steps = sum(self._distances.steps(*leg) for leg in pairwise(itinerary.stops))
        homes = (self._distances.steps(end, charger) for end in itinerary.stops[-1:] for charger in chargers)
        return steps, itinerary.standing_s, min(filter(math.isfinite, homes), default=0.0)

    def _holder_steps(self, demand: Demand) -> float:
        if demand.holder is None:
            return -1.0
        return (
            min(1e6, self._distances.steps(demand.holder, demand.itinerary.stops[0])) if demand.itinerary.stops else 0
        )


def extrapolated(
    played: Sequence[tuple[Award, float]], later: Iterable[tuple[int, Sequence[str], float]], bids: Sequence[Bid]
) -> dict[int, float]:
    """Foresee the ends of jobs that follow those played out. Each is its number, its robots and the time until due."""
    if not played:
        return {}
    usual_s, ends_s = fmean(award.takes_s for award, _ in played), {}
    free_s = {bid.robot: bid.free_in_s for bid in bids} | {award.robot: end_s for award, end_s in played}
    for job, robots, due_in_s in later:
        if robot := min(filter(free_s.__contains__, robots), key=free_s.__getitem__, default=None):
            ends_s[job] = free_s[robot] = max(free_s[robot], due_in_s) + usual_s
    return ends_s


def cheapest_pairs(costs: Floats) -> list[tuple[int, int]]:
    """Pair rows with columns, as many as the best candidates allow and of those the cheapest. Infinity forbids."""
    turned = costs.shape[0] > np.isfinite(costs).any(axis=0).sum()
    costs = costs.T if turned else costs
    rows = np.flatnonzero(np.isfinite(costs).any(axis=1))
    if not len(rows):
        return []
    pairs = list(zip(rows.tolist(), costs[rows].argmin(axis=1).tolist(), strict=True))
    if len({column for _, column in pairs}) < len(pairs):
        best = np.argsort(costs[rows], axis=1, kind="stable")[:, :CANDIDATES].tolist()
        candidates = ((row, column) for row, own in zip(rows.tolist(), best, strict=True) for column in own)
        pairs = _optimal_pairs({pair: costs[pair] for pair in candidates if math.isfinite(costs[pair])})
    return [(column, row) for row, column in pairs] if turned else pairs


def _optimal_pairs(costs: Mapping[tuple[int, int], float]) -> list[tuple[int, int]]:
    import highspy

    pairs, prices = list(costs), np.array(list(costs.values()))
    sides, entries = _numbered([side for row, column in pairs for side in (row, ~column)])
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option, value in (("output_flag", False), ("solver", "simplex"), ("threads", 1), ("presolve", "off")):
        solver.setOptionValue(option, value)
    solver.addRows(len(sides), np.zeros(len(sides)), np.ones(len(sides)), 0, [], [], [])
    # Every corner of this programme is whole, so the simplex method needs no branching.
    prices = prices - prices.min() - (np.ptp(prices) + 1) * len(sides)
    starts, lowest, highest = np.arange(0, 2 * len(pairs), 2), np.zeros(len(pairs)), np.ones(len(pairs))
    solver.addCols(len(pairs), prices, lowest, highest, len(entries), starts, entries, np.ones(len(entries)))
    solver.run()
    return [pair for pair, share in zip(pairs, solver.getSolution().col_value, strict=True) if share > 0.5]


def _numbered(values: Sequence[Any]) -> tuple[list[Any], NDArray[np.intp]]:
    """List the distinct values, and give each value's place in that list."""
    places: dict[Any, int] = {}
    numbers = [places.setdefault(value, len(places)) for value in values]
    return list(places), np.array(numbers, np.intp)
