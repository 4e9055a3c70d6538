"""The Analyst's accuracy on the labelled logs, and its time as the input grows."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

from agents.incidents.analyst.analyst import Analyst
from agents.incidents.analyst.phrases import words
from benchmarks.report import figure, least_cpu_s
from robots.core.recording import Level, LogRecord, Recording
from robots.logs.read import read_recording

CASES = Path(__file__).parents[1] / "tests" / "data" / "incidents"


def accuracy(analyst: Analyst, recordings: list[Recording], causes: list[list[str]]) -> None:
    right = sum(analyst.analyse(each).cause in allowed for each, allowed in zip(recordings, causes, strict=True))
    vocabularies = [{word for record in each.records for word in words(record.message)} for each in recordings]
    by_example = 0
    for n, own in enumerate(vocabularies):
        overlaps = [(len(own & other) / len(own | other), m) for m, other in enumerate(vocabularies) if m != n]
        by_example += causes[max(overlaps)[1]][0] in causes[n]
    figure(
        "causes right (logs used for tuning)",
        f"{right}/{len(causes)}",
        baseline=f"{by_example}/{len(causes)} by the nearest other log's words",
    )


def mixed(pool: list[LogRecord], count: int) -> Recording:
    random = Random(0)
    return Recording("mixed", [random.choice(pool)._replace(at_s=n / 50) for n in range(count)])


def speed(analyst: Analyst, recordings: list[Recording]) -> None:
    minute = mixed([record for each in recordings[:12] for record in each.records], 3000)
    ms = 1000 * least_cpu_s(partial(analyst.analyse, minute))
    figure("analyse one minute (3,000 lines)", f"{ms:.0f} ms", target="under 100 ms", met=ms < 100)

    pool = [record for each in recordings for record in each.records]
    long, longer = mixed(pool, 100_000), mixed(pool, 1_000_000)
    long_s, longer_s = (least_cpu_s(partial(analyst.analyse, each)) for each in (long, longer))
    counting = f"{least_cpu_s(lambda: Counter(record.message for record in long.records)):.3f} s to count equal lines"
    figure("analyse 100,000 lines", f"{long_s:.2f} s", baseline=counting, target="under 1 s", met=long_s < 1)
    growth = longer_s / long_s
    figure("analyse ten times the lines", f"{growth:.1f} times as long", target="at most about 10", met=growth < 13)

    random = Random(0)
    orders = [LogRecord(n, Level.WARN, "fleet", f"Order {random.getrandbits(128):x} is late") for n in range(100_000)]
    unique_s = least_cpu_s(partial(analyst.analyse, Recording("unique", orders)))
    figure("analyse 100,000 lines, no two alike", f"{unique_s:.2f} s", target="under 1 s", met=unique_s < 1)


def main() -> None:
    cases = [json.loads(line) for line in (CASES / "labels.jsonl").read_text("utf-8").splitlines()]
    recordings = [read_recording(CASES / case["file"]) for case in cases]
    analyst = Analyst()
    accuracy(analyst, recordings, [[case["cause"], *case["also_ok"]] for case in cases])
    speed(analyst, recordings)


if __name__ == "__main__":
    main()
