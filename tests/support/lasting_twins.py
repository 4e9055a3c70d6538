"""`watchfloor`, with twins whose bodies outlive the process, as real robots would.

python -m tests.support.lasting_twins BODIES.jsonl ARGUMENT...

Each tick adds a line to the file, before the station has seen any of it, and the next process begins from the last.
"""

import json
import sys
from pathlib import Path

from console.cli.main import run
from robots.kinds.delivery import twin as delivery
from robots.sim.simulator import Simulator

LASTING = ("position", "heading_deg", "battery", "carrying")


def read_bodies(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def main(file: str, *arguments: str) -> None:
    begin, advance, before = Simulator.__init__, Simulator.advance, read_bodies(Path(file))[-1:]
    delivery.HANDLING_S = 0.5

    def begin_where_they_were(world, *given):
        begin(world, *given)
        for name, twin in world.twins.items():
            twin.assume_load = lambda: None  # It senses its load.
            for bodies in before:
                twin.place(**bodies[name] | {"position": tuple(bodies[name]["position"])})

    def advance_on_record(world):
        advance(world)
        bodies = {name: {key: getattr(twin.body, key) for key in LASTING} for name, twin in world.twins.items()}
        record.write(json.dumps(bodies).encode() + b"\n")

    with Path(file).open("ab", buffering=0) as record:
        Simulator.__init__, Simulator.advance = begin_where_they_were, advance_on_record
        run(list(arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
