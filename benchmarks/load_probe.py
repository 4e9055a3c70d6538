"""`watchfloor`, with a `Disturbance` in its simulator and a stopwatch on its ticks and stops.

python -m benchmarks.load_probe READINGS.json ARGUMENT...
"""

import json
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from agents.execution.fleet import Fleet
from benchmarks.busy_floor import Disturbance
from console.cli.main import run
from console.station.station import Station
from robots.sim.twin import Twin

FAULT_EVERY_S = 5.0


def main(readings_file: str, *arguments: str) -> None:
    readings: dict[str, list[Any]] = {"ticks": [], "stops": [], "faults": []}
    halted: dict[int, dict[str, float]] = defaultdict(dict)
    tick, stop, halt = Station.tick, Fleet.stop, Twin.halt

    @cache
    def disturbance_of(station: Station) -> Disturbance:
        return Disturbance(station, FAULT_EVERY_S)

    def timed_tick(station: Station) -> None:
        at_s, began_s, disturbance = time.monotonic(), time.thread_time(), disturbance_of(station)
        disturbance.write_logs()
        if robot := disturbance.break_one():
            readings["faults"].append((at_s, robot))
        tick(station)
        driving = sum(twin.body.moving for twin in station.world.twins.values())
        readings["ticks"].append((at_s, time.thread_time() - began_s, driving, disturbance.lines))

    def timed_halt(twin: Twin) -> None:
        halt(twin)
        halted[threading.get_ident()][twin.robot.id] = time.monotonic()

    def timed_stop(fleet: Fleet, robots: Iterable[str]) -> None:
        (calls := halted[threading.get_ident()]).clear()
        stop(fleet, robots)
        if len(calls) == len(fleet.agents):
            readings["stops"].append(max(calls.values()))

    Station.tick, Fleet.stop, Twin.halt = timed_tick, timed_stop, timed_halt  # type: ignore[method-assign,assignment]
    status = run(list(arguments))
    Path(readings_file).write_text(json.dumps(readings))
    os._exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
