"""From the command to the first frame, beside an empty Textual app, and from `watchfloor stop` to the station."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from queue import SimpleQueue
from statistics import median

from benchmarks.report import figure
from console.protocol.home import find_home
from console.station.live import LiveStation
from console.station.simulated import simulated_copy
from robots.loader.site import load_site
from tests.support.terminal import on_a_terminal

RUNS = 9
"""Each figure is the median of so many, after one more that fills the caches."""
STOP_TARGET_S = 0.15
WATCHFLOOR = str(Path(sys.executable).with_name("watchfloor"))
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("first-frame")

Empty().run()
"""
BARE_STOP = r"""
import socket, sys

connection = socket.socket(socket.AF_UNIX)
connection.connect(sys.argv[1])
connection.sendall(b'{"type": "Hello", "protocol": 1}\n{"type": "Stop"}\n')
connection.recv(1)
"""


def seconds_until(command: list[str], *texts: str) -> list[float]:
    """Run a command on a terminal, and return how long each text took to be drawn."""
    began_s = time.monotonic()
    with on_a_terminal(command) as terminal:
        return [terminal.drawn_s(text) - began_s for text in texts]


def first_frame(folder: Path) -> None:
    empty, ours = [], []
    for run in range(RUNS + 1):
        os.environ["WATCHFLOOR_HOME"] = str(folder / str(run))
        empty += seconds_until([sys.executable, "-c", EMPTY_APP], "first-frame")
        ours.append(seconds_until([WATCHFLOOR, "--demo"], "STOP ALL", "courier-4"))
    baseline = median(empty[1:])
    first, live = (median(times) for times in zip(*ours[1:], strict=True))
    measured = f"{first:.2f} s, {first / baseline:.2f} x"
    figure("first frame", measured, baseline=f"empty app {baseline:.2f} s", target="2 x", met=first <= 2 * baseline)
    figure("fleet live, with a new store", f"{live:.2f} s")


def stop_command(folder: Path) -> None:
    """Time each client from the start of its process until a live station's fleet is told to stop."""
    os.environ["WATCHFLOOR_HOME"] = str(folder)
    home = find_home(demo=True)
    live = LiveStation(home, simulated_copy(load_site(home.site)))
    arrivals_s: SimpleQueue[float] = SimpleQueue()
    stop = live.station.fleet.stop

    def timed_stop(robots: Iterable[str]) -> None:
        arrivals_s.put(time.monotonic())
        stop(robots)

    def seconds_to_arrive(command: list[str]) -> float:
        time.sleep(0.3)  # The station finishes with the stop before.
        began_s = time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return arrivals_s.get(timeout=10) - began_s

    try:
        live.station.fleet.stop = timed_stop  # type: ignore[method-assign]
        while not live.station.fleet.ready:
            time.sleep(0.1)
        commands = [WATCHFLOOR, "stop", "--demo"], [sys.executable, "-c", BARE_STOP, str(home.socket)]
        runs = [[seconds_to_arrive(command) for command in commands] for _ in range(RUNS + 1)]
    finally:
        live.shut_down()
    ours_s, bare_s = (median(times) for times in zip(*runs[1:], strict=True))
    figure(
        "`watchfloor stop`, to its arrival",
        f"{ours_s:.3f} s",
        baseline=f"bare Python that opens the socket {bare_s:.3f} s",
        target=f"{STOP_TARGET_S} s",
        met=ours_s <= STOP_TARGET_S,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        first_frame(Path(folder))
        stop_command(Path(folder))


if __name__ == "__main__":
    main()
