"""`watchfloor`, with a stopwatch on its twins' commands and halts, and on the pictures that it has read.

python -m benchmarks.vision_probe READINGS.json ARGUMENT...
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from console.cli.main import run
from robots.perception.tracking.tracker import PersonTracker
from robots.sim.twin import Twin


def main(readings_file: str, *arguments: str) -> None:
    readings: dict[str, list[float]] = {}

    def stamp(name: str, owner: type, method: str, when: Callable[..., bool] = lambda *_: True) -> None:
        own, times_s = getattr(owner, method), readings.setdefault(name, [])

        def stamped(*given: Any) -> Any:
            if when(*given):
                times_s.append(time.monotonic())
            return own(*given)

        setattr(owner, method, stamped)

    stamp("halts", Twin, "halt", lambda twin: twin.robot.id == "dog")
    stamp("velocities", Twin, "start", lambda twin, command: command.name == "velocity")
    stamp("moves", Twin, "start", lambda twin, command: command.name == "move")
    stamp("pictures", PersonTracker, "update")
    status = run(list(arguments))
    Path(readings_file).write_text(json.dumps(readings))
    os._exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
