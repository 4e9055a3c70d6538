"""The health monitor over 200 robots: what a tick costs, and what eight hours of outages and chatter leave."""

import gc
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

from agents.alerts.grouping import grouped
from benchmarks.report import figure, percentile
from console.protocol.home import DEMO_SITE
from console.station.simulated import TICK_S, SimulatedStation
from memory.store import Store
from robots.core.state import RobotState
from robots.loader.site import load_site

ROBOTS = 200
HOURS, STEP_S = 8, 5.0
OUTAGE_EVERY_S, OUTAGE_S, ROUND_EVERY_S = 1800, 120, 600
FLAPPING = 5


class ScriptedFleet:
    """Robots whose reports are scripted. Only the health monitor ticks, so no incident is opened."""

    def __init__(self, store: Store) -> None:
        site = load_site(DEMO_SITE)
        robots = {f"courier-{n}": replace(site.robots["courier-1"], id=f"courier-{n}") for n in range(ROBOTS)}
        self.shift = SimulatedStation(replace(site, robots=robots), store=store)
        self.health, self.silent, self.onsets = self.shift.station.health, set[str](), 0
        self.robots, self._report = list(robots), RobotState()
        for robot, twin in self.shift.station.world.twins.items():
            twin.state = partial(self._state, robot)  # type: ignore[method-assign]

    def tick(self, seconds: float, silent: set[str]) -> float:
        """Tick with these robots silent, and return the processor time in milliseconds."""
        self.shift.clock.advance(seconds)
        self.onsets, self.silent = self.onsets + len(silent - self.silent), silent
        self._report = RobotState(self.shift.clock.now(), True, 80.0)
        began_s = time.process_time()
        self.health.tick()
        return (time.process_time() - began_s) * 1000

    def _state(self, robot: str) -> RobotState:
        return _SILENT if robot in self.silent else self._report


_SILENT = RobotState(0.0, False, 80.0)


def ticks(fleet: ScriptedFleet) -> None:
    everyone, budget = set(fleet.robots), f"{TICK_S * 1000:.0f} ms between ticks"
    calm_ms = percentile([fleet.tick(TICK_S, set()) for _ in range(300)], 0.95)
    onset_ms = fleet.tick(TICK_S, everyone)
    standing_ms = percentile([fleet.tick(TICK_S, everyone) for _ in range(300)], 0.95)
    figure("a tick, all well (p95)", f"{calm_ms:.1f} ms", baseline=budget)
    figure("the tick in which all fall silent", f"{onset_ms:.0f} ms", baseline=budget)
    figure("a tick, all silent (p95)", f"{standing_ms:.1f} ms", baseline=budget)
    alerts = fleet.health.board.listed()
    rows = grouped(alerts, flood=fleet.health.board.flood)
    figure("rows for a dead access point", str(len(rows)), baseline=f"{len(alerts)} alerts")


def long_shift(fleet: ScriptedFleet) -> None:
    random, board, blocks = Random(1), fleet.health.board, []
    for step in range(int(HOURS * 3600 / STEP_S)):
        at_s = step * STEP_S
        silent = set(fleet.robots) if at_s % OUTAGE_EVERY_S < OUTAGE_S else set()
        silent |= {robot for robot in fleet.robots[:FLAPPING] if random.random() < 0.5}
        fleet.tick(STEP_S, silent)
        if at_s % ROUND_EVERY_S == ROUND_EVERY_S - STEP_S:
            fleet.shift.station.alert_actions.acknowledge([alert.id for alert in board.listed()], "supervisor")
        if at_s % 3600 == 3600 - STEP_S:
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    entries = fleet.shift.station.journal_writer.journal.since(most=10**6)
    counts = Counter({e.detail["alert"]["id"]: e.detail["alert"]["count"] for e in entries if "alert" in e.detail})
    counts |= Counter({alert.id: alert.count for alert in board.listed()})
    lost = fleet.onsets - counts.total()
    figure("silences that no alert counts", f"{lost} of {fleet.onsets:,}", target="0", met=lost == 0)
    growth = blocks[-1] / blocks[1] - 1
    figure("Python objects, hour 8 against hour 2", f"{growth:+.2%}", target="under 1 %", met=growth < 0.01)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        fleet = ScriptedFleet(store := Store(Path(folder) / "store.duckdb"))
        ticks(fleet)
        long_shift(fleet)
        store.close()


if __name__ == "__main__":
    main()
