"""Figures and replay over 30 days of 50 robots, through the socket of a running station, and the history's size."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random

from benchmarks import long_history
from benchmarks.bench_load import attached
from benchmarks.report import figure, percentile
from console.protocol import records
from console.protocol.client import StationClient
from console.protocol.events import Event, Moment
from console.protocol.figures import FIGURES, FigureRead, FigureRefused, ReadFigure, Scope
from console.protocol.home import Home, find_home
from console.protocol.replay import ReadMoment, ReplayRefused
from console.protocol.requests import Request
from memory.history import SUMS
from memory.store import Store
from tests.support.terminal import PATIENCE_S, Terminal, on_a_terminal, running

DAYS, ROBOTS = 30, 50
JUMPS, SCREEN_JUMPS = 100, 30
REPLAY_KEY, PAGE_UP = "\x0c", "\x1b[5~"
HISTORY_TABLES = ("spans", *SUMS, "ended_jobs", "failures")
WATCHFLOOR = str(Path(sys.executable).with_name("watchfloor"))
Ask = Callable[[Request, type], float]


def answer_ms(client: StationClient, events: Iterator[Event], request: Request, expected: type) -> float:
    began_s = time.monotonic()
    client.send(request)
    answer = next(event for event in events if isinstance(event, (expected, FigureRefused, ReplayRefused)))
    assert isinstance(answer, expected), answer
    return 1000 * (time.monotonic() - began_s)


def report_size(path: Path, days: float) -> None:
    with closing(Store(path)) as store:
        store.rows(f"ATTACH '{(alone := path.with_name('history.duckdb'))}' AS alone")
        for table in HISTORY_TABLES:
            store.rows(f"CREATE TABLE alone.{table} AS FROM {table}")
        store.rows("DETACH alone")
        [(spans,)], [(entries,)] = (store.rows(f"SELECT count(*) FROM {table}") for table in ("spans", "journal"))
    history_mb, all_mb = (file.stat().st_size / 1e6 / days / ROBOTS for file in (alone, path))
    figure("spans, and journal entries", f"{spans:,}, {entries:,}")
    raw = f"{86_400 * 10 * 24 / 1e6:.0f} MB for time, pose and battery in 24 bytes at 10 Hz"
    figure("history, a robot a day", f"{history_mb:.2f} MB", baseline=raw, target="1 MB", met=history_mb <= 1)
    figure("the whole store, with the journal", f"{all_mb:.2f} MB")


def unsummed_ms(path: Path) -> float:
    """Time the least that a figure would take without the sums by the hour: one pass over the spans."""
    with closing(Store(path)) as store:
        began_s = time.monotonic()
        store.rows("SELECT robot, state, sum(ms), sum(driven_cm), min(battery) FROM spans GROUP BY ALL")
        return 1000 * (time.monotonic() - began_s)


def report_figures(ask: Ask, whole: Scope, baseline_ms: float) -> None:
    scopes = {
        "all robots": whole,
        "one robot": replace(whole, robot="courier-7"),
        "one place": replace(whole, place="bay 9"),
        "as a series": replace(whole, bucket_s=86_400),
    }
    for title, scope in scopes.items():
        names = [name for name, declared in FIGURES.items() if declared.has_series or not scope.bucket_s]
        took_ms = {n: statistics.median(ask(ReadFigure(1, n, scope), FigureRead) for _ in range(3)) for n in names}
        worst_ms, worst = max((ms, name) for name, ms in took_ms.items())
        measured = f"median {statistics.median(took_ms.values()):.0f} ms, slowest {worst_ms:.0f} ms ({worst})"
        baseline = f"one pass over the spans {baseline_ms:.0f} ms"
        figure(f"{len(names)} figures, {title}", measured, baseline=baseline, target="200 ms", met=worst_ms <= 200)
    figure(
        "the handover", f"{statistics.median(ask(records.ShowHandover(), records.Handover) for _ in range(3)):.0f} ms"
    )


def report_jumps(name: str, took_ms: Sequence[float]) -> None:
    p95_ms = percentile(took_ms, 0.95)
    measured = f"median {statistics.median(took_ms):.0f} ms, p95 {p95_ms:.0f} ms"
    figure(f"{len(took_ms)} jumps in replay, {name}", measured, target="p95 100 ms", met=p95_ms <= 100)


def drawn_ms(terminal: Terminal, key: str, moment: datetime) -> float:
    time.sleep(0.4)
    at_s = terminal.press(key)
    return 1000 * (terminal.drawn_s(f"{moment:%H:%M:%S} ·") - at_s)


def screen_jumps_ms(home: Home, times_s: list[float]) -> Iterator[tuple[float, float]]:
    """Type each time in the real console, and then go back ten minutes by key. Time both until the banner shows it."""
    with on_a_terminal([WATCHFLOOR, f"--site={home.site}"]) as terminal:
        terminal.drawn_s("courier-")
        terminal.press(REPLAY_KEY)
        terminal.drawn_s("REPLAY")
        for moment in map(datetime.fromtimestamp, times_s):
            time.sleep(0.4)
            terminal.press("t")
            time.sleep(0.4)
            terminal.press(f"{moment:%Y-%m-%d %H:%M:%S}")
            yield drawn_ms(terminal, "\r", moment), drawn_ms(terminal, PAGE_UP, moment - timedelta(minutes=10))


def main(days: float = DAYS) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WATCHFLOOR_HOME"] = folder
        _, until_s = long_history.build(path := Path(folder, "built.duckdb"), days, ROBOTS)
        report_size(path, days)
        baseline_ms, dice = unsummed_ms(path), Random(1)
        (home := find_home(Path(folder, "site.toml"))).create()
        path.replace(home.store)
        times_s = [dice.uniform(long_history.BEGINS_S, until_s) for _ in range(JUMPS)]
        with running([WATCHFLOOR, f"--site={home.site}", "serve"]):
            with attached(home) as client:
                ask = partial(answer_ms, client, client.events(PATIENCE_S))
                deadline_s = time.monotonic() + 20  # The station loads its planners and models first.
                while time.monotonic() < deadline_s:
                    ask(ReadFigure(0, "jobs"), FigureRead)
                    time.sleep(0.5)
                report_figures(ask, Scope(since_s=long_history.BEGINS_S + 1234, until_s=until_s - 567), baseline_ms)
                report_jumps("to the answer", [ask(ReadMoment(1, at_s, "courier-7"), Moment) for at_s in times_s])
            others_s = [dice.uniform(long_history.BEGINS_S + 600, until_s) for _ in range(SCREEN_JUMPS)]
            typed_ms, by_key_ms = zip(*screen_jumps_ms(home, others_s), strict=True)
            report_jumps("by key, to the screen", by_key_ms)
            report_jumps("typed, to the screen", typed_ms)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
