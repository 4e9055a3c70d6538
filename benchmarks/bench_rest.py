"""What the demo costs while nobody touches it, beside an empty Textual app."""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.bench_load import EMPTY_APP
from benchmarks.report import figure
from tests.support.terminal import STOP_KEY, Terminal, cpu_s, on_a_terminal

SETTLE_S = 20.0


def cost(terminal: Terminal, seconds: float) -> tuple[float, float]:
    """Percent of a core, and kB a second to the terminal."""
    began_s, used_s, drawn = time.monotonic(), cpu_s(terminal.pid), terminal.bytes_drawn
    time.sleep(seconds)
    seconds = time.monotonic() - began_s
    return (cpu_s(terminal.pid) - used_s) / seconds * 100, (terminal.bytes_drawn - drawn) / seconds / 1000


def main() -> None:
    with on_a_terminal([sys.executable, "-c", EMPTY_APP]) as terminal:
        terminal.drawn_s("irst-frame")
        time.sleep(2.0)
        baseline = "empty app {:.1f} %, {:.1f} kB/s".format(*cost(terminal, 10.0))
    with tempfile.TemporaryDirectory() as home:
        os.environ["WATCHFLOOR_HOME"] = home
        with on_a_terminal([str(Path(sys.executable).with_name("watchfloor")), "--demo"]) as terminal:
            terminal.drawn_s("courier-4")
            time.sleep(SETTLE_S)
            costs = {"untouched: couriers deliver, a card waits": cost(terminal, 60.0)}
            terminal.press(STOP_KEY)
            time.sleep(3.0)
            costs["every robot stopped"] = cost(terminal, 30.0)
    for name, (percent, kb_s) in costs.items():
        measured = f"{percent:.1f} % of a core, {kb_s:.1f} kB/s"
        figure(name, measured, baseline=baseline, target="5 %, 5 kB/s", met=percent < 5 and kb_s < 5)


if __name__ == "__main__":
    main()
