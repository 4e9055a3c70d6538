"""Keeps the robots' history: the loop samples them, and a worker writes the spans to the store."""

import logging
import math
import threading
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from agents.alerts.board import AlertBoard
from agents.alerts.lifecycle import STUCK
from agents.execution.fleet import Fleet
from agents.execution.robot_agent import RobotAgent
from agents.worker import Worker
from console.station.replay_recorder import ReplayRecorder
from console.station.span_builder import Activity, NearestPlaces, SpanBuilder
from memory.figures.query import figure
from memory.figures.table import Scope, Table
from memory.history import History, Span, State
from memory.store import Store, StoreError
from robots.core.clock import CalendarClock, Clock
from robots.core.state import WAITING, RobotState
from robots.site.changes import SiteChange
from robots.site.model import Site

SAMPLE_EVERY_MS = 450
"""Every fifth tick, even if that comes a little early."""
LONGEST_STEP_MS = 5000
"""Samples that are further apart have a gap between them, in which nothing is known."""
MOST_UNWRITTEN = 200_000
"""While the store cannot be written, so many spans are kept. Older ones become a gap."""
MOST_A_WRITE = 5000
RATE_EVERY_S, LEAST_RATE_S, HOUR_S = 20.0, 120.0, 3600.0
A_PERSON = "a person"
log = logging.getLogger(__name__)


class Recorder:
    """Only the loop calls `tick` and `jobs_an_hour`. Any other thread may call `flush` and `figure`, which block."""

    def __init__(
        self,
        site: Site,
        fleet: Fleet,
        alerts: AlertBoard,
        store: Store,
        clock: Clock,
        worker: Worker,
        every_s: float,
    ) -> None:
        self.site, self._fleet, self._alerts, self._store, self._history = site, fleet, alerts, store, History(store)
        self._clock, self._worker, self._write_every_s = clock, worker, every_s
        self.replay = ReplayRecorder(store, clock, site)
        self._builders: dict[str, SpanBuilder] = {}
        self._places: dict[str, NearestPlaces] = {}
        self._ended: deque[Span] = deque(maxlen=MOST_UNWRITTEN)
        self._renamed: deque[tuple[str, str, str]] = deque()
        """A zone, and the old and the new name of a place that the record has still to follow."""
        self._sampled_ms = self._written_ms = 0
        self._due_s, self._fault = clock.now() + every_s, ""
        self._began_s, self._rate_due_s = clock.now(), clock.now() + LEAST_RATE_S
        self._rate: int | None = None
        self._sampling, self._flushing = threading.Lock(), threading.Lock()
        """The first is held only for work in memory, so the loop never waits for the disk."""

    def tick(self) -> None:
        now_s = self._clock.now()
        at_ms = round(1000 * (now_s + self._clock.correction_s()))
        if not 0 <= at_ms - self._sampled_ms < SAMPLE_EVERY_MS:
            with self._sampling:
                self._sample(now_s, at_ms)
        if now_s >= self._due_s:
            self._due_s = math.inf
            self._worker.run(self._keep_up, self._flushed)

    def take_up(self, change: SiteChange) -> None:
        self.site = change.new
        self.replay.take_up(change.new)
        with self._sampling:  # This ends the spans that bear the old names.
            self._sample(now_s := self._clock.now(), round(1000 * (now_s + self._clock.correction_s())))
            self._renamed += ((zone, *pair) for zone, names in change.renamed.items() for pair in names.items())

    def flush(self) -> None:
        """Write all that has been sampled. Raises `StoreError`, and then keeps it for the next try."""
        with self._flushing:
            renames = len(self._renamed)
            while self._written_ms != self._sampled_ms:
                with self._sampling:
                    ended = [self._ended.popleft() for _ in range(min(len(self._ended), MOST_A_WRITE))]
                    is_last, sampled_ms = not self._ended, self._sampled_ms
                    still_open = [builder.span(sampled_ms) for builder in self._builders.values()] if is_last else []
                try:
                    self._history.write(ended, still_open)
                except StoreError:
                    with self._sampling:
                        self._ended = deque((*ended, *self._ended), MOST_UNWRITTEN)
                    raise
                if is_last:
                    self._written_ms = sampled_ms
                    break
            for _ in range(renames):
                self._history.rename_place(*self._renamed[0])
                self._renamed.popleft()
            self.replay.flush()

    def figure(self, name: str, scope: Scope) -> Table:
        """Read a figure up to this moment. Raises `InputError` and `StoreError`."""
        with suppress(StoreError):  # What is missing then shows as not recorded.
            self.flush()
        return figure(self._store, self.site, name, scope, CalendarClock(self._clock).now())

    def jobs_an_hour(self) -> int | None:
        """Return the last hour's rate as it was last read, and have it read again if it is old."""

        def read(result: Future[Table]) -> None:
            self._rate_due_s = self._clock.now() + RATE_EVERY_S
            with suppress(StoreError):
                self._rate = round(float(result.result().records()[0]["done_an_hour"] or 0))

        if (now_s := self._clock.now()) >= self._rate_due_s:
            self._rate_due_s, since_s = math.inf, max(self._began_s, now_s - HOUR_S) + self._clock.correction_s()
            self._worker.run(partial(self.figure, "jobs", Scope(since_s=since_s)), read)
        return self._rate

    def _keep_up(self) -> None:
        self.flush()
        self.replay.add_checkpoints()

    def _flushed(self, result: Future[None]) -> None:
        self._due_s, before, self._fault = self._clock.now() + self._write_every_s, self._fault, ""
        try:
            result.result()
        except StoreError as error:
            if (fault := str(error)) != before:
                log.warning("the robots' history cannot be written: %s", fault)
            self._fault = fault

    def _sample(self, now_s: float, at_ms: int) -> None:
        agents, builders = self._fleet.agents, self._builders
        has_gap = not 0 < at_ms - self._sampled_ms <= LONGEST_STEP_MS
        for name in [name for name in builders if has_gap or name not in agents]:
            self._ended.append(builders.pop(name).span(self._sampled_ms))
        for name, agent in agents.items():
            state, zone, builder = agent.link.state(), agent.robot.zone, builders.get(name)
            activity = self._activity(agent, state, now_s)
            if builder and (ended := builder.add(at_ms, activity, state)):
                self._ended.append(ended)
            if builder is None or builder.places.zone is not zone:
                if builder:
                    self._ended.append(builder.span(at_ms))
                if zone.name not in self._places or self._places[zone.name].zone is not zone:
                    self._places[zone.name] = NearestPlaces(zone)
                builders[name] = SpanBuilder(name, self._places[zone.name], at_ms, activity, state)
        self._sampled_ms = at_ms

    def _activity(self, agent: RobotAgent, state: RobotState, now_s: float) -> Activity:
        run, traffic = agent.run, agent.traffic
        job = run.job if run else None
        if not state.is_fresh(now_s, agent.robot.limits.stale_s):
            return Activity("out_of_service" if agent.out_of_service else "silent", False, False, 0, job, None)
        waits_for = traffic.waits_for if traffic and traffic.is_waiting else None
        waits_for = waits_for or (A_PERSON if state.giving_way == WAITING else None)
        word: State
        if agent.out_of_service:
            word = "out_of_service"
        elif self._needs_help(agent, state):
            word = "stuck"
        elif waits_for:
            word = "in_traffic"
        else:
            source = found.source if run and (found := self._fleet.board.open.get(run.job)) else None
            if state.charging or source == "charging":
                word = "charging"
            elif run and source != "parking":
                word = "working"
            else:
                word = "held" if agent.link.held else "idle"
        return Activity(word, True, state.charging, state.carrying, job, waits_for)

    def _needs_help(self, agent: RobotAgent, state: RobotState) -> bool:
        has_no_way = agent.traffic and agent.traffic.no_way
        in_trouble = agent.in_incident or agent.hazard or state.trouble
        return bool(in_trouble or has_no_way or self._alerts.active(agent.robot.id, STUCK))
