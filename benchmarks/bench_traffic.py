"""Traffic: one-shot plans on the MovingAI maps, and lifelong play beside the League of Robot Runners' records."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

from benchmarks.report import figure, samples
from console.cli.planning.lifelong import step_clock
from grids.formats.load import load_map
from grids.formats.lorr import read_instance
from grids.formats.scenario import read_scenario
from grids.traffic.lockstep import play
from grids.traffic.oneshot.journeys import NoPlan
from grids.traffic.oneshot.planner import load_compiled_planner, plan_traffic
from robots.skills.navigation import deadline

LARGE = "warehouse-20-40-10-2-2"
CASES = (
    (LARGE, 1000, 1.004),
    ("warehouse-10-20-10-2-1", 200, None),
    ("warehouse-10-20-10-2-1", 1000, 2.016),
    ("den520d", 1000, 1.040),
    ("random-32-32-10", 461, 1.888),
    ("room-32-32-4", 341, 4.302),
)
"""A map, its robots, and what LaCAM3 reached in 10 s on the two cores that the documented figures come from."""
STEP_S = 0.1
IMPROVE_S = 10.0
GIVE_UP_S = 20.0


def timed_plan(folder: Path, name: str, robots: int, improve_s: float) -> tuple[float, float]:
    """Return the seconds to a verified plan, and its cost over the sum of the shortest paths (infinite with none)."""
    grid = load_map(folder / f"{name}.map").grid
    trips = read_scenario(folder / f"{name}-random-1.scen", grid, robots)
    load_compiled_planner()
    began_s = time.perf_counter()
    plan = plan_traffic(grid, trips, deadline(GIVE_UP_S), good_enough=deadline(improve_s))
    seconds = time.perf_counter() - began_s
    return seconds, float("inf") if isinstance(plan, NoPlan) else plan.sum_of_costs / plan.lower_bound


def first_plan(folder: Path) -> tuple[float, float, float, float]:
    load_compiled_planner()
    began_cpu_s = time.process_time()
    seconds, ratio = timed_plan(folder, LARGE, 1000, 0)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return seconds, time.process_time() - began_cpu_s, ratio, peak_mb


def thousand_robots(folder: Path) -> None:
    """Plan in a process of its own, so that the peak of memory is this plan's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, cpu_s, ratio, peak_mb = pool.submit(first_plan, folder).result()
    measured = f"{seconds:.2f} s ({cpu_s:.2f} s of CPU), {peak_mb:.0f} MB, {ratio:.3f} x the shortest paths"
    met = seconds <= 3 and peak_mb <= 1000 and ratio < float("inf")
    figure("first plan, 1,000 robots, large warehouse", measured, target="3 s and 1 GB", met=met)


def improvement(folder: Path, name: str, robots: int, lacam3: float | None) -> None:
    first_s, first = timed_plan(folder, name, robots, 0)
    seconds, ratio = timed_plan(folder, name, robots, IMPROVE_S)
    measured = f"{ratio:.3f} x the shortest paths in {seconds:.1f} s"
    baseline = f"first plan {first:.3f} in {first_s:.2f} s"
    target, met = (f"under LaCAM3's {lacam3:.3f}", ratio < lacam3) if lacam3 else ("", None)
    figure(f"{robots:,} robots, {name}", measured, baseline=baseline, target=target, met=met)


def lifelong(folder: Path) -> None:
    """Play each instance of `records.json`, which also gives its steps, its record and the share of that to reach."""
    for case in json.loads((folder / "records.json").read_text()):
        instance = read_instance(folder / case["file"])
        *_, (_, errands) = islice(play(instance, step_clock(STEP_S)), case["steps"])
        share = errands / case["record"]
        figure(
            f"lifelong, {len(instance.starts)} robots, {case['steps']:,} steps",
            f"{errands:,} errands, {share:.0%} of the record",
            baseline=f"the record {case['record']:,}, with ten times as long a step",
            target=f"{case['least_share']:.0%}",
            met=share >= case["least_share"],
        )


def cold_start() -> None:
    script = "from grids.traffic.oneshot.planner import load_compiled_planner as load; load()"
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            began_s = time.perf_counter()
            subprocess.run([sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
            seconds.append(time.perf_counter() - began_s)
    figure("first start, which compiles", f"{seconds[0]:.1f} s", baseline=f"later starts {seconds[1]:.1f} s")


def main() -> None:
    cold_start()
    if folder := samples():
        load_compiled_planner()
        thousand_robots(folder / "grids" / "movingai")
        for case in CASES:
            improvement(folder / "grids" / "movingai", *case)
        lifelong(folder / "grids" / "lorr")


if __name__ == "__main__":
    main()
