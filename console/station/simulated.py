"""The real station on a simulated copy of a site, in simulated time: for drills, tests and benchmarks."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

from agents.dialogue.turn import Turn
from agents.dispatch.dispatcher import REVIEW_S
from agents.execution.robot_agent import RobotAgent
from agents.jobs import JobState
from agents.language.meaning import Interpreter
from agents.llm.models import Models
from agents.worker import InlineWorker
from console.protocol.events import CardUpdate, CardView, Event
from console.protocol.requests import Request, Say
from console.station.session import Consoles
from console.station.site_reading import SiteReader
from console.station.station import Station, StationDependencies
from console.station.understanding import understanding_for
from memory.store import Store, StoreError
from robots.core.clock import SimulatedClock
from robots.core.inference_workers import InlineInference
from robots.site.model import Alerting, Site
from robots.site.robot import SIMULATED
from robots.skills.person_steps import WAIT

TICK_S = 0.1
RECORD_EVERY_S = 1800.0
"""Simulated time passes quickly, and reading a figure writes the history first."""


def simulated_copy(site: Site, *, quiet: bool = True) -> Site:
    """Copy a site with every robot as a twin. A quiet copy has no deliveries and no faults of its own."""
    robots = {name: replace(robot, driver=SIMULATED, address=None) for name, robot in site.robots.items()}
    still = replace(site.simulation, deliveries=False, first_fault_s=None, fault_every_s=None)
    alerts = Alerting(site.alerts.stuck_s, site.alerts.escalate_s)  # with no webhook
    return replace(site, robots=robots, alerts=alerts, simulation=still if quiet else site.simulation)


class SimulatedStation:
    """One operator at one station. With `unasked`, alerts, incidents and protective actions happen too.

    `reading_s` is the simulated time that reading a camera's picture takes.
    """

    def __init__(
        self,
        site: Site,
        *,
        unasked: bool = False,
        quiet: bool = True,
        store: Store | None = None,
        clock: SimulatedClock | None = None,
        understanding: Interpreter | None = None,
        models: Models | None = None,
        operator: str = "drill",
        reading_s: float = 0.0,
        stall_s: float = math.inf,
        follows_file: bool = False,
    ) -> None:
        site = simulated_copy(site, quiet=quiet)
        self.clock = clock or SimulatedClock()
        self.store, self._owns_store = store or Store(), store is None
        models = models or Models(site)

        def understand(site: Site) -> Interpreter:
            return understanding or understanding_for(site, models)

        inference_workers = InlineInference(self.clock, reading_s)
        dependencies = StationDependencies(
            self.clock,
            self.store,
            models,
            understand(site),
            lambda post: InlineWorker(),
            unasked,
            inference_workers=inference_workers,
            stall_s=stall_s,
            site_reader=SiteReader(partial(simulated_copy, quiet=quiet), understand) if follows_file else None,
            record_every_s=RECORD_EVERY_S,
        )
        self.station = Station(site, dependencies)
        self.events: list[Event] = []
        self.card: CardView | None = None
        self.consoles = Consoles(self.station)
        self.session = self.consoles.attach(operator, self._receive)
        self.station.run_tasks()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.station.close()
        if self._owns_store:
            self.store.close()
        else:
            with suppress(StoreError):
                self.station.history.flush()

    def send(self, request: Request) -> None:
        self.session.send(request)
        self.station.run_tasks()

    def say(self, text: str, selected: str | None = None) -> Turn:
        """Send a sentence as if it were typed into the prompt box, with the present card on the screen."""
        self.session.last_turn = None
        self.send(Say(text, selected, self.card.id if self.card else None))
        return self.session.last_turn or Turn("refusal", getattr(self.events[-1], "text", ""))

    def run(self, seconds: float) -> None:
        self.run_until(lambda: False, seconds)

    def run_until(self, done: Callable[[], object], most_s: float = 600.0, tick_s: float = TICK_S) -> bool:
        """Tick until `done` is true, and return whether it came true in time. Consoles are updated at the end."""
        self.station.run_tasks()
        for _ in range(round(most_s / tick_s)):
            if done():
                break
            self.clock.advance(tick_s)
            self.station.tick()
            self.station.run_tasks()
            for session in self.consoles.sessions:
                session.publish_card()
        self.consoles.publish()
        return bool(done())

    def settle(self, tick_s: float = TICK_S) -> None:
        """Run until all work has ended, but for what runs until it is stopped, waits for a person or has no way."""
        agents, quiet_s = self.station.fleet.agents.values(), self.clock.now()

        def settled() -> bool:
            nonlocal quiet_s
            is_busy = self.station.dispatcher.workcells.runs or any(_will_end(a) for a in agents if a.run)
            waits = any(job.state is JobState.WAITING for job in self.station.fleet.board.open.values())
            quiet_s = self.clock.now() if is_busy else quiet_s
            return not is_busy and (not waits or self.clock.now() - quiet_s > 2 * REVIEW_S)

        self.run_until(lambda: False, tick_s, tick_s)
        self.run_until(settled, 4 * 3600, tick_s)

    def _receive(self, event: Event) -> None:
        self.events.append(event)
        if isinstance(event, CardUpdate):
            self.card = event.card


def _will_end(agent: RobotAgent) -> bool:
    if agent.traffic and agent.traffic.no_way:
        return False
    if step := agent.doing:
        waits = step.skill.by_person and not (step is agent.ledger.step and step.skill.name == WAIT)
        return step.forecast.duration_s is not None and not waits
    return True
