"""`watchfloor simulate`: run a jobs file on twins, to size a fleet."""

from __future__ import annotations

import csv
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, TextIO

import click

from backends.errors import InputError
from console.cli.options import Choices, json_option, print_json, print_text, site_options
from robots.core.text import csv_cell

if TYPE_CHECKING:
    from console.station.shift_simulation import ShiftFigures, ShiftSimulation

TRACE_COLUMNS = ("t_s", "robot", "row", "col", "heading_deg", "battery", "carrying")
MOST_LISTED = 10
_WORDS = {"working": "working", "in_traffic": "waiting in traffic", "charging": "charging", "idle": "idle"}


@click.command("simulate")
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@click.option("--minutes", type=click.FloatRange(0, 10_080, min_open=True), default=480, help="Stop after so long.")
@click.option(
    "--delays", type=click.FloatRange(0, 0.9), default=0.0, help="Hold each twin still for this share of its time."
)
@click.option("--trace", type=click.Path(path_type=Path, dir_okay=False), help="Write where every twin is, as CSV.")
@json_option
@site_options
def command(choices: Choices, file: Path, minutes: float, delays: float, trace: Path | None, as_json: bool) -> None:
    """Run a jobs file on a simulated copy of the site, and print throughput, waits and utilisation."""
    from agents.dispatch.requests import BadJobRequest
    from console.cli.jobs_file import read_jobs
    from console.station.shift_simulation import ShiftSimulation

    site, jobs = choices.load(), read_jobs(file)
    with ExitStack() as stack:
        try:
            simulation = stack.enter_context(closing(ShiftSimulation(site, jobs.requests, delays)))
        except BadJobRequest as bad:
            raise jobs.error(bad) from None
        began_s = time.perf_counter()
        _run(simulation, minutes * 60, stack.enter_context(_opened(trace, (file, site.path))) if trace else None)
        figures, took_s = simulation.figures(), time.perf_counter() - began_s
    if as_json:
        print_json(asdict(figures) | {"took_s": round(took_s, 2)})
    else:
        print_text("\n".join(_lines(figures, took_s)))


def _opened(path: Path, inputs: tuple[Path, ...]) -> TextIO:
    if any(path.resolve() == other.resolve() for other in inputs):
        raise InputError(path, "", "the trace would overwrite an input", "Give --trace another name.")
    try:
        return path.open("w", newline="", encoding="utf-8")
    except OSError as error:
        raise InputError(path, "", f"cannot be written ({error.strerror})", "Check the folder.") from None


def _run(simulation: ShiftSimulation, most_s: float, trace: TextIO | None) -> None:
    writer, shown = csv.writer(trace) if trace else None, 0
    names = {name: csv_cell(name) for name in simulation.station.site.robots}
    if writer:
        writer.writerow(TRACE_COLUMNS)
    hidden = not sys.stderr.isatty()
    with click.progressbar(length=1000, label="Simulating", file=sys.stderr, hidden=hidden, show_eta=True) as bar:
        for number, states in enumerate(simulation.samples(most_s)):
            at_s = round(simulation.elapsed_s, 2)
            for name, state in states.items() if writer else ():
                where = (round(x, 4) for x in (*(state.position or (0, 0)), state.heading_deg, state.battery or 0.0))
                writer.writerow((at_s, names[name], *where, state.carrying))  # type: ignore[union-attr]
            if number % 50 == 0:
                share = max(at_s / most_s, 1 - len(simulation.open_jobs) / simulation.total)
                bar.update(max(0, round(1000 * share) - shown))
                shown = max(shown, round(1000 * share))
        bar.update(1000 - shown)


def _lines(figures: ShiftFigures, took_s: float) -> Iterator[str]:
    from agents.safety.card_text import span

    states = ", ".join(f"{count} {state}" for state, count in Counter(job.state for job in figures.jobs).most_common())
    speed = f"{figures.simulated_s / max(took_s, 1e-3):.0f} times real time"
    yield f"{len(figures.jobs)} jobs in {span(figures.simulated_s)} on twins ({speed}): {states}."
    yield f"Throughput     {figures.jobs_an_hour:g} jobs an hour, with {len(figures.utilisation)} robots"
    yield "Job waits      " + ", ".join(f"{name} {span(seconds)}" for name, seconds in figures.wait_s.items())
    if shares := list(figures.utilisation.values()):
        means = {state: fmean(own[state] for own in shares) for state in shares[0]}
        shown = (state for state, mean in means.items() if state in _WORDS or mean >= 0.005)
        words = (f"{means[state]:.0%} {_WORDS.get(state, state.replace('_', ' '))}" for state in shown)
        yield "Robots' time   " + ", ".join(words)
    for place, spot in enumerate(figures.worst_spots):
        where = f"({spot.cell[0]},{spot.cell[1]}) in {spot.zone}" + f", near {spot.near}" * bool(spot.near)
        yield f"{'Worst spots' * (not place):<15}{span(spot.waited_s)} of waiting at {where}"
    undone = [job for job in figures.jobs if job.state != "done"]
    for job in undone[:MOST_LISTED]:
        yield f"Job {job.ref or job.id} is {job.state}. {job.reason}".strip()
    if undone[MOST_LISTED:]:
        yield f"{len(undone) - MOST_LISTED} more are not done; --json lists them."
