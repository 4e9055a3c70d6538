"""Runs jobs through the real station on twins, in simulated time, and measures the shift."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from random import Random
from statistics import fmean, median
from typing import Any

from agents.dispatch.requests import JobRequest
from agents.dispatch.schedules import due_at
from agents.jobs import UPKEEP, Job, JobState
from console.station.loading import load_planners
from console.station.simulated import TICK_S, SimulatedStation
from grids.grid import Cell
from memory.figures.table import Scope
from memory.history import STATES
from robots.core.clock import SimulatedClock
from robots.core.state import RobotState
from robots.site.model import Approval, Site

SAMPLE_TICKS = 2
DELAY_S = (1.0, 6.0)
STALLED_S = 1800.0
"""A shift is given up after so long in which no job changed or was to fall due, and no twin came to a new cell."""
WORST_SPOTS = 5


@dataclass(frozen=True)
class JobOutcome:
    """What became of one job. Times count from the start of the shift."""

    id: int
    ref: str | None
    state: str
    robot: str | None
    due_s: float
    started_s: float | None
    ended_s: float | None
    reason: str


@dataclass(frozen=True)
class Spot:
    """A cell on which robots waited in traffic, or were stuck."""

    zone: str
    cell: Cell
    near: str | None
    waited_s: float


@dataclass(frozen=True)
class ShiftFigures:
    """The measures of one simulated shift."""

    jobs: tuple[JobOutcome, ...]
    simulated_s: float
    done: int
    jobs_an_hour: float
    wait_s: dict[str, float]
    """From a job's earliest start until a robot took it: the median, the mean and the longest."""
    utilisation: dict[str, dict[str, float]]
    """By robot, the share of the time that it spent in each state."""
    worst_spots: tuple[Spot, ...]


class ShiftSimulation:
    """One shift. The jobs are taken as confirmed, and so are charging and parking."""

    def __init__(self, site: Site, requests: Sequence[JobRequest], delays: float = 0.0) -> None:
        """`delays` is the share of its time for which each twin is held still. Raises `BadJobRequest`."""
        skills = {name for robot in site.robots.values() for name in robot.skills}
        skills |= {job.name for zone in site.zones.values() if zone.layout for job in zone.layout.jobs}
        everything = Approval("simulation", frozenset({"script", *UPKEEP}), frozenset(site.robots), frozenset(skills))
        approved = replace(site, approvals=(everything, *site.approvals))
        self.shift = SimulatedStation(approved, unasked=True, clock=_clock_for(requests, site))
        self.station, self._random = self.shift.station, Random(site.simulation.seed)
        self.shift.session.close()
        self._began_s, self._ticks = self.shift.clock.now(), 0
        self._delay_chance = TICK_S * delays / (fmean(DELAY_S) * (1 - delays))
        self._delayed_until_s = dict.fromkeys(site.robots, 0.0)
        self.total = len({job.id for job in self.station.dispatcher.submit(requests, "script", "simulate")})
        load_planners()

    @property
    def elapsed_s(self) -> float:
        return self._ticks * TICK_S

    @property
    def open_jobs(self) -> list[Job]:
        return [job for job in self.station.fleet.board.open.values() if job.source == "script"]

    def samples(self, most_s: float) -> Iterator[dict[str, RobotState]]:
        """Run until every job has ended or the time is up, and yield the twins' true states as it goes."""
        station, board, twins = self.station, self.station.fleet.board, self.station.world.twins
        version, changed_s, jobs = -1, 0.0, self.open_jobs
        visited = set[tuple[str, Cell | None]]()
        while True:
            yield {name: twin.body for name, twin in twins.items()}
            if board.version != version:
                version, before, jobs = board.version, jobs, self.open_jobs
                visited = visited if jobs == before else set()
            if not visited.issuperset(cells := [(name, twin.body.cell) for name, twin in twins.items()]):
                changed_s = self.elapsed_s
                visited.update(cells)
            is_stalled = self.elapsed_s - changed_s > STALLED_S and self._last_due_s(jobs) < self.elapsed_s - STALLED_S
            if not jobs or is_stalled or self.elapsed_s >= most_s:
                return
            for _ in range(SAMPLE_TICKS):
                self._delay_twins()
                self.shift.clock.advance(TICK_S)
                station.tick()
                station.run_tasks()
                self._ticks += 1

    def figures(self) -> ShiftFigures:
        jobs = tuple(self._outcome(job) for job in self.station.fleet.board.every_job() if job.source == "script")
        done = sum(job.state == JobState.DONE for job in jobs)
        waits_s = [job.started_s - job.due_s for job in jobs if job.started_s is not None] or [0.0]
        measures = {"median": median(waits_s), "mean": fmean(waits_s), "longest": max(waits_s)}
        spots = (
            Spot(row["zone"], (row["row"], row["col"]), row["place"], row["lost_s"])
            for row in self._records("waits_by_cell")
            if row["row"] is not None
        )
        return ShiftFigures(
            jobs=jobs,
            simulated_s=round(self.elapsed_s, 1),
            done=done,
            jobs_an_hour=round(3600 * done / max(self.elapsed_s, TICK_S), 1),
            wait_s={name: round(seconds, 1) for name, seconds in measures.items()},
            utilisation={row["robot"]: _shares(row) for row in self._records("utilisation_by_robot")},
            worst_spots=tuple(islice(spots, WORST_SPOTS)),
        )

    def close(self) -> None:
        self.shift.close()

    def _records(self, figure: str) -> list[dict[str, Any]]:
        return self.station.history.figure(figure, Scope(since_s=self._began_s)).records()

    def _last_due_s(self, jobs: Sequence[Job]) -> float:
        return max(job.due_s for job in jobs) - self._began_s if jobs else 0.0

    def _delay_twins(self) -> None:
        now_s = self.elapsed_s
        for name, twin in self.station.world.twins.items() if self._delay_chance else ():
            if now_s >= self._delayed_until_s[name] and self._random.random() < self._delay_chance:
                self._delayed_until_s[name] = now_s + self._random.uniform(*DELAY_S)
            twin.delayed = now_s < self._delayed_until_s[name]

    def _outcome(self, job: Job) -> JobOutcome:
        def since_start_s(at_s: float | None) -> float | None:
            return None if at_s is None else math.ceil((at_s - self._began_s) * 100 - 0.01) / 100

        ended_s, reason = None if job.is_open else job.changed_s, self.station.dispatcher.why_open(job) or job.reason
        times = (max(0.0, since_start_s(job.due_s) or 0.0), since_start_s(job.started_s), since_start_s(ended_s))
        return JobOutcome(job.id, job.ref, job.state, job.robot, *times, str(reason or ""))


def _shares(row: dict[str, Any]) -> dict[str, float]:
    total_s = sum(row[f"{state}_s"] for state in STATES)
    return {state: round(row[f"{state}_s"] / total_s, 3) if total_s else 0.0 for state in STATES}


def _clock_for(requests: Sequence[JobRequest], site: Site) -> SimulatedClock:
    """Begin at the earliest `at`, with times of day taken as today's."""
    midnight_s = datetime.now(site.timezone).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    times_s = []
    for request in (request for request in requests if request.at):
        with suppress(ValueError, OverflowError, OSError):  # The dispatcher will name that line.
            times_s.append(due_at(str(request.at), midnight_s, site.timezone))
    return SimulatedClock(min(times_s)) if times_s else SimulatedClock()
