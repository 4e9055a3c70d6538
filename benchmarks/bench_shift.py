"""Eight simulated hours of the whole station over 200 robots: whether an alert is lost, and whether memory grows."""

import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from agents.alerts.lifecycle import HELP, LINK
from benchmarks.busy_floor import Disturbance, write_site
from benchmarks.report import figure
from console.protocol.events import FleetUpdate
from console.protocol.requests import Acknowledge, Confirm, MarkStep
from console.station.simulated import SimulatedStation
from memory.store import Store
from robots.loader.site import load_site
from robots.sim import simulator
from tests.support.terminal import resident_mb

ROBOTS, CHARGERS = 200, 40
HOURS, STEP_S = 8, 10.0
FAULT_EVERY_S, LOOK_EVERY_S = 60.0, 30.0
LEVEL_WITHIN, LEAST_WORKING = 0.05, 100


class LongShift:
    """A shift whose supervisor says yes to every card, does a person's steps, and acknowledges every alert."""

    def __init__(self, folder: Path, store: Store) -> None:
        site = load_site(write_site(folder, ROBOTS, CHARGERS))
        self.simulated = SimulatedStation(site, unasked=True, quiet=False, store=store)
        self.disturbance = Disturbance(self.simulated.station, FAULT_EVERY_S)
        self.faults: Counter[str] = Counter()
        self._shown: dict[tuple[str, int], int] = {}

    def run(self, seconds: float, *, faults: bool = True) -> None:
        for _ in range(round(seconds / LOOK_EVERY_S)):
            for _ in range(round(LOOK_EVERY_S / STEP_S)):
                self._step(faults=faults)
            self._look()

    def alerts_shown(self) -> Counter[str]:
        return Counter(robot for (robot, _), times in self._shown.items() for _ in range(times))

    def _step(self, *, faults: bool) -> None:
        simulated = self.simulated
        simulated.clock.advance(STEP_S)
        self.disturbance.write_logs()
        if faults and (robot := self.disturbance.break_one()):
            self.faults[robot] += 1
        simulated.station.tick()
        simulated.station.run_tasks()
        simulated.session.publish_card()
        # Only now: before the tick every robot's state is a whole step old, and a yes would be refused.
        if simulated.card:
            simulated.send(Confirm(simulated.card.id))

    def _look(self) -> None:
        simulated = self.simulated
        simulated.events.clear()
        simulated.consoles.publish()
        fleet = next(event for event in simulated.events if isinstance(event, FleetUpdate))
        self._shown |= {(a.robot, a.id): a.count for a in fleet.alerts if a.topic in (HELP, LINK)}
        if new := [alert.id for alert in fleet.alerts if alert.unanswered]:
            simulated.send(Acknowledge(new[0], tuple(new[1:])))
        for robot in fleet.robots:
            if robot.awaits_person:
                simulated.send(MarkStep(True, robot.id))


def main(hours: int = HOURS) -> None:
    simulator.LONGEST_STEP_S = STEP_S
    with tempfile.TemporaryDirectory() as folder:
        shift, hourly_mb = LongShift(Path(folder), store := Store(Path(folder) / "store.duckdb")), []
        for hour in range(1, hours + 1):
            shift.run(3600)
            working = sum(agent.run is not None for agent in shift.simulated.station.fleet.agents.values())
            hourly_mb.append(resident_mb(os.getpid()))
            figure(
                f"hour {hour}",
                f"{hourly_mb[-1]:.0f} MB, {sys.getallocatedblocks():,} Python objects, {working} robots at work",
            )
        shift.run(300, faults=False)
        peak_mb = resident_mb(os.getpid(), peak=True)
        entries = Counter(dict(store.rows("SELECT kind, count(*) FROM journal GROUP BY kind")))
        [(recovered,)] = store.rows("SELECT count(*) FROM journal WHERE kind = 'incident' AND text = 'recovered'")
        shift.simulated.close()
        store.close()
    figure("orders, and incidents recovered", f"{entries['confirmed']:,}, {recovered}")
    figure("log lines, and journal entries", f"{shift.disturbance.lines:,}, {entries.total():,}")
    lost = (shift.faults - shift.alerts_shown()).total()
    figure("faults that the console got no alert for", f"{lost} of {shift.faults.total()}", target="0", met=lost == 0)
    least = f"{LEAST_WORKING}, or the shift was idle"
    figure("robots at work at the end", str(working), target=least, met=working >= LEAST_WORKING)
    figure("peak memory", f"{peak_mb:.0f} MB", target="700 MB", met=peak_mb < 700)
    growth = max(hourly_mb[hours // 2 :]) / max(hourly_mb[: hours // 2]) - 1
    level = f"under {LEVEL_WITHIN:.0%}"
    figure("the second half's highest against the first's", f"{growth:+.1%}", target=level, met=growth < LEVEL_WITHIN)
    figure("CPU time", f"{time.process_time():.0f} s")


if __name__ == "__main__":
    main()
