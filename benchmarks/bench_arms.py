"""The four example cells of arms, from the sentence to the physics' verdict, beside two other ways to decide.

All three have the same seeds, physics, motion planner and station.
A trial of a few seeds: `python -m benchmarks.bench_arms drink --seeds 4 --first 100 --only agents --each`.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from itertools import repeat
from statistics import fmean

from benchmarks.report import figure
from tests.support.workcell_runs import AGENTS, CENTRAL, NO_POOL, WorkcellOutcome, run_cell

SITES = ("unboxing", "clear-table", "drink", "sort-cubes")
SEEDS, LEAST_SHARE = 24, 0.95
LACKS = {
    CENTRAL: "all rounds are fixed beforehand by the same rules, on an ideal bench. A refused round is made move by "
    "move; a move that is refused alone or fails is passed over",
    NO_POOL: "the arms see the bench, claim and object each round, but no assignment is kept and no spot stays "
    "reserved from one round to the next",
}


def summary(runs: list[WorkcellOutcome]) -> str:
    done = [run for run in runs if run.completed]
    parts = [
        f"{len(done)} of {len(runs)} completed ({len(done) / len(runs):.0%})",
        f"{sum(run.contacts for run in runs)} contacts",
    ]
    if rounds := [run.rounds for run in done]:
        parts.append(f"{fmean(rounds):.1f} rounds ({min(rounds)} to {max(rounds)})")
        parts.append(f"{fmean(run.seconds for run in done):.0f} s")
    return ", ".join((*parts, f"{sum(run.refused_plans for run in runs)} plans refused"))


def _asked() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs="?", choices=SITES, help="this site alone")
    parser.add_argument("--seeds", type=int, default=SEEDS, help="how many")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--only", choices=(AGENTS, CENTRAL, NO_POOL), help="this way to decide alone")
    parser.add_argument("--jobs", type=int, default=min(4, os.cpu_count() or 1), help="runs at a time")
    parser.add_argument("--each", action="store_true", help="a line for each run, with its objections")
    asked = parser.parse_args()
    if min(asked.seeds, asked.jobs) < 1 or asked.first < 0:
        parser.error("--seeds and --jobs count from 1, and --first from 0")
    return asked


def main() -> None:
    asked = _asked()
    if not find_spec("mujoco"):
        sys.exit("This needs the arms: pip install 'watchfloor[mujoco]'.")
    seeds = range(asked.first, asked.first + asked.seeds)
    print(f"Seeds {seeds[0]} to {seeds[-1]}. A run is completed if the physics shows the job done and no contact")
    print("between arms. Rounds and simulated seconds are means over the completed runs.")
    for name, lacks in LACKS.items():
        print(f"Baseline {name}: {lacks}.")
    with ProcessPoolExecutor(asked.jobs) as pool:
        for site in [asked.site] if asked.site else SITES:
            for deciding in [asked.only] if asked.only else (AGENTS, CENTRAL, NO_POOL):
                runs = list(pool.map(run_cell, repeat(site), seeds, repeat(deciding)))
                met = fmean(run.completed for run in runs) >= LEAST_SHARE and not any(run.contacts for run in runs)
                target = f"{LEAST_SHARE:.0%} completed, no contact" * (deciding == AGENTS)
                figure(f"{site}, {deciding}", summary(runs), target=target, met=met if target else None)
                for seed, run in zip(seeds, runs, strict=True) if asked.each else ():
                    verdict = f"  seed {seed}: {'completed' if run.completed else 'FAILED'} in {run.rounds} rounds"
                    print(verdict, *run.remarks, sep="\n    ")


if __name__ == "__main__":
    main()
