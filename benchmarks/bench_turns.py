"""The time of a built-in turn, from the sentence to its checked reply."""

import time
from pathlib import Path

from agents.language.meaning import DialogueContext
from agents.language.parser.builtin import Understanding
from benchmarks.report import figure, percentile
from console.cli.drills.player import play, read_drills
from console.protocol.home import DEMO_SITE
from robots.loader.site import load_site

DRILLS = Path(__file__).parents[1] / "tests/data/commands/drills.jsonl"
TURN_TARGET_MS = 15


def main() -> None:
    site = load_site(DEMO_SITE)
    began = time.process_time()
    understanding = Understanding(site)
    figure("understanding: start", f"{(time.process_time() - began) * 1000:.0f} ms of CPU")
    began = time.perf_counter()
    understanding.prepare()
    figure("tagger: load, off the station's loop", f"{(time.perf_counter() - began) * 1000:.0f} ms")
    drills = read_drills(DRILLS, site)
    turns_ms = [turn.ms for drill in drills for turn in play(drill, site, understanding).turns]
    p95_ms = percentile(turns_ms, 0.95)
    figure(
        f"built-in turn, with its checks ({len(turns_ms)})",
        f"p50 {percentile(turns_ms, 0.5):.1f} ms, p95 {p95_ms:.1f} ms",
        baseline="1,700 ms and more, published for a hosted model",
        target=f"p95 {TURN_TARGET_MS} ms",
        met=p95_ms <= TURN_TARGET_MS,
    )
    reflexes_ms = []
    for text in (text for drill in drills for text in drill.say):
        began = time.thread_time()
        if understanding.reflex(text, DialogueContext({})):
            reflexes_ms.append((time.thread_time() - began) * 1000)
    figure(
        f"stop, yes or no ({len(reflexes_ms)})",
        f"p50 {percentile(reflexes_ms, 0.5):.2f} ms, p95 {percentile(reflexes_ms, 0.95):.2f} ms of CPU",
    )


if __name__ == "__main__":
    main()
