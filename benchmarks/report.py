"""What the benchmarks share: printing a figure beside its baseline and target, and timing."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path


def figure(name: str, measured: str, *, baseline: str = "", target: str = "", met: bool | None = None) -> None:
    """Print one figure on a line, with whether it met its target."""
    verdict = "" if met is None else "met" if met else "MISSED"
    parts = [measured, baseline and f"baseline: {baseline}", target and f"target: {target}", verdict]
    print(f"{name:<44} {' | '.join(filter(None, parts))}", flush=True)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def samples() -> Path | None:
    """Return the folder of public recordings and maps, which are not part of the project, if one is named."""
    if folder := os.environ.get("WATCHFLOOR_SAMPLES"):
        return Path(folder)
    print("Figures that need the public samples are skipped: WATCHFLOOR_SAMPLES is not set.")
    return None


def least_cpu_s(work: Callable[[], object], runs: int = 3) -> float:
    """Return the processor time of the fastest of some runs."""
    spent = []
    for _ in range(runs):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent)
