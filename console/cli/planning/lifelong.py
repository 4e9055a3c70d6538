"""`watchfloor plan --lifelong`: an instance of the League of Robot Runners, played with the station's planner."""

import math
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import click

from console.cli.options import print_json, print_text
from grids.formats.lorr import read_instance
from grids.traffic.lockstep import play

RESERVE_S = 0.003
"""Of each step's time, for the last slice of the search and for writing the step down."""


def step_clock(step_s: float) -> Callable[[], Callable[[], float]]:
    """Make the clock that `play` starts for each step, in real time."""

    def start_step() -> Callable[[], float]:
        end_s = time.perf_counter() + max(step_s - RESERVE_S, step_s / 2)
        return lambda: (end_s - time.perf_counter()) / step_s

    return start_step


def play_instance(path: Path, steps: int, step_s: float, *, as_json: bool) -> None:
    if math.isnan(step_s):
        raise click.UsageError("--step-seconds must be a number of seconds.")
    instance, began_s = read_instance(path), time.perf_counter()
    letters, counts = zip(*islice(play(instance, step_clock(step_s)), steps), strict=True)
    text = f"{len(instance.starts):,} robots finished {counts[-1]:,} errands in {steps:,} steps."
    if as_json:
        actions = ["".join(own) for own in zip(*letters, strict=True)]
        ms = round((time.perf_counter() - began_s) * 1000)
        print_json({"actions": actions, "errands": counts[-1], "text": text, "ms": ms})
    else:
        print_text(f"{text} Add --json for their actions.")
