"""Bales moved from pixels, from the sentence to where they truly end up, beside a forklift that looks only once.

Both have the same starts. `WATCHFLOOR_FIRST_SEED` runs other ones; the controller was tuned on those from 1000.
"""

import math
import os
import sys
from importlib.util import find_spec
from random import Random
from statistics import median

from benchmarks.report import figure
from console.station.simulated import SimulatedStation
from robots.kinds.forklift.simulation.mast_twin import MastTwin
from robots.kinds.forklift.storage import BaleStorage
from tests.support.barn import FORKLIFT, ExpectedLoad, barn

STARTS, WITHIN_M = 30, 0.02
READING_S = 0.3


def errors_m(seed: int, bales: dict[str, int]) -> list[float]:
    """Measure two loads in a row: one that begins a stack, by the marker, and one onto that bale."""
    random, errors = Random(seed), []
    start = {"start": [random.choice((2, 3, 5, 6)), random.randint(1, 7)], "heading_deg": random.uniform(0, 360)}
    site = barn(seed, bales, start, pile_bales=random.randint(2, 4), truck_bales=random.choice((0, 4, 8)))
    with SimulatedStation(site, reading_s=READING_S) as shift:
        twin = shift.station.world.twins[FORKLIFT]
        assert isinstance(twin, MastTwin)
        for _ in range(2):
            expected = ExpectedLoad.of(twin, BaleStorage.pile_name(random.randint(1, 2), random.randint(1, 4)))
            shift.say(f"take a bale from {expected.pile} to the truck")
            work = shift.say("yes").work
            shift.settle()
            errors.append(expected.error_m() if work and work.progress == "succeeded" else math.inf)
    return errors


def summary(errors: list[float]) -> str:
    placed = [error for error in errors if math.isfinite(error)]
    parts = [f"{sum(error <= WITHIN_M for error in errors)} of {len(errors)} within {100 * WITHIN_M:g} cm"]
    if placed:
        parts.append(f"median {100 * median(placed):.1f} cm, worst {100 * max(placed):.1f} cm")
    return ", ".join((*parts, f"{len(errors) - len(placed)} not placed"))


def main() -> None:
    if not find_spec("cv2"):
        sys.exit("This needs OpenCV: pip install 'watchfloor[vision]'.")
    first = os.environ.get("WATCHFLOOR_FIRST_SEED", "0")
    if not first.isdecimal():
        sys.exit(f"WATCHFLOOR_FIRST_SEED must be a whole number, not `{first}`.")
    seeds = range(int(first), int(first) + STARTS)
    print("In the simulator, with its bales found by colour. The baseline aligns by one look, and does not look again.")
    ours, once = ([errors_m(seed, bales) for seed in seeds] for bales in ({}, {"looks": 1}))
    for number, name in enumerate(("first bale, by the marker", "next bale, on the one below")):
        errors, baseline = [run[number] for run in ours], summary([run[number] for run in once])
        figure(name, summary(errors), baseline=baseline, target="all within 2 cm", met=max(errors) <= WITHIN_M)


if __name__ == "__main__":
    main()
