"""Person tracking with a real detector: its commands and the stop in the real console, and whom it keeps."""

import gc
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from bisect import bisect
from collections import Counter
from itertools import pairwise
from pathlib import Path
from random import Random

from benchmarks.crossings import SCENARIOS, play
from benchmarks.report import figure, percentile
from tests.support.hall import MIDDLE, hall
from tests.support.terminal import STOP_KEY, Terminal, on_a_terminal

ROUNDS, CROSSINGS = 30, range(8000, 8050)
FOLLOW, BACK = "dog, follow whoever has the umbrella", "dog, move backward 3 m"
FOLLOW_S = 2.0
SAME_MS = 1.0
"""Medians that differ by less count as the same."""
PERSON = f'[[simulation.people]]\nzone = "hall"\ncell = [{MIDDLE}, 9]\numbrella = true\n'


def order(terminal: Terminal, sentence: str, begun: str) -> None:
    terminal.press(sentence + "\r")
    time.sleep(0.8)
    terminal.press("yes\r")
    terminal.drawn_s(begun) if begun else time.sleep(0.3)


def stop(terminal: Terminal) -> float:
    at_s = terminal.press(STOP_KEY)
    time.sleep(0.4)
    terminal.press("resume all\r")
    time.sleep(0.6)
    return at_s


def live(folder: Path, detector: Path) -> None:
    """Time rounds in which the robot backs away with no vision and follows with it, each ended by the stop key."""
    os.environ["WATCHFLOOR_HOME"] = str(folder)
    site, file, random = hall(folder, detector, PERSON), folder / "readings.json", Random(1)
    blind_s, spans_s = [], []
    with on_a_terminal([sys.executable, "-m", "benchmarks.vision_probe", str(file), f"--site={site.path}"]) as terminal:
        terminal.drawn_s("tello")
        order(terminal, "dog, stand", "")
        time.sleep(3)
        for _ in range(ROUNDS):
            order(terminal, BACK, "")
            time.sleep(random.uniform(0.2, 0.6))
            blind_s.append(stop(terminal))
            order(terminal, FOLLOW, "follows them")
            began_s = time.monotonic()
            time.sleep(FOLLOW_S + random.uniform(0, 0.3))
            spans_s.append((began_s, stop(terminal)))
    readings = json.loads(file.read_text())
    if len(readings["moves"]) != ROUNDS:
        sys.exit(f"Only {len(readings['moves'])} of the {ROUNDS} moves with no vision were carried out.")
    report_commands(readings["velocities"], readings["pictures"], spans_s)
    report_stops(readings["halts"], [end for _, end in spans_s], blind_s)


def report_commands(sent_s: list[float], read_s: list[float], spans_s: list[tuple[float, float]]) -> None:
    def gaps(times_s: list[float]) -> list[float]:
        return [b - a for began, end in spans_s for a, b in pairwise(t for t in times_s if began <= t <= end)]

    gaps_s, rate = gaps(sent_s), 1 / statistics.mean(gaps(sent_s))
    figure(
        f"{len(gaps_s)} tracking commands",
        f"{rate:.2f} Hz; gaps: p99 {percentile(gaps_s, 0.99) * 1000:.0f} ms, longest {max(gaps_s) * 1000:.0f} ms",
        baseline=f"detections at {1 / statistics.mean(gaps(read_s)):.1f} Hz",
        target="10 Hz, within 2 %",
        met=rate >= 9.8,
    )


def report_stops(halted_s: list[float], seeing_s: list[float], blind_s: list[float]) -> None:
    def delays_ms(keys_s: list[float]) -> list[float]:
        return [(halted_s[bisect(halted_s, key)] - key) * 1000 for key in keys_s]

    def told(times_ms: list[float]) -> str:
        return f"median {statistics.median(times_ms):.1f} ms, worst {max(times_ms):.1f} ms"

    seeing_ms, blind_ms = delays_ms(seeing_s), delays_ms(blind_s)
    figure(
        f"{len(seeing_ms)} stops while the detector runs",
        told(seeing_ms),
        baseline=f"with no vision {told(blind_ms)}",
        target=f"the same median, within {SAME_MS:g} ms, and 50 ms at worst",
        met=statistics.median(seeing_ms) <= statistics.median(blind_ms) + SAME_MS and max(seeing_ms) <= 50,
    )


def among_others(folder: Path, detector: Path) -> None:
    site = hall(folder, detector)
    for scenario in SCENARIOS:
        outcomes = Counter(play(site, scenario(Random(seed))) for seed in CROSSINGS)
        figure(
            f"{len(CROSSINGS)} runs, {scenario.__name__.replace('_', ' ')}",
            f"{outcomes['right']} right, {outcomes['asked']} stopped and asked, {outcomes['wrong']} wrong",
            target="none wrong",
            met=not outcomes["wrong"],
        )


def made_detector() -> str:
    print("The detector is the tests' DETR. The first run downloads and exports it, which takes some minutes.")
    script = 'source .ci/install-vision >&2; echo "$WATCHFLOOR_DETR"'
    return subprocess.check_output(["bash", "-ec", script], cwd=Path(__file__).parents[1], text=True).strip()


def main() -> None:
    detector = os.environ.get("WATCHFLOOR_DETR") or made_detector()
    gc.disable()  # This process is the stopwatch.
    os.environ.pop("OPENAI_API_KEY", None)
    with tempfile.TemporaryDirectory() as folder:
        live(Path(folder), Path(detector))
        gc.enable()
        among_others(Path(folder), Path(detector))


if __name__ == "__main__":
    main()
