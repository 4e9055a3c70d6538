"""SIGKILL at seeded moments: is everything that the station acknowledged still there?"""

import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.report import figure
from tests.support.job_kills import kill_under_jobs
from tests.support.kills import drop_log, kill_repeatedly

KILLS, CONTROL_KILLS, SEED = 200, 5, 7


def under_jobs() -> bool:
    """Print the figures of the kills under a stream of jobs, and return whether they are as they should be."""
    with tempfile.TemporaryDirectory() as folder:
        control = kill_under_jobs(Path(folder, "control"), CONTROL_KILLS, SEED, drop_log)
        results = kill_under_jobs(Path(folder, "real"), KILLS, SEED)
    baseline = f"{control.lost} of {control.acknowledged} in {CONTROL_KILLS} kills with the log removed"
    measured = f"{results.lost} of {results.acknowledged}"
    figure(f"jobs lost in {KILLS} kills", measured, baseline=baseline, target="0", met=not results.lost)
    figure("loads taken twice, or unasked", str(results.unasked), target="0", met=not results.unasked)
    measured = f"{results.contacts}; the nearest two came was {results.nearest_m:.2f} m"
    figure("contacts", measured, target="0", met=not results.contacts)
    figure("kills with a load aboard", str(results.killed_laden))
    return not (results.lost or results.unasked or results.contacts)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        control = kill_repeatedly(Path(folder, "control"), CONTROL_KILLS, SEED, drop_log)
        tally = kill_repeatedly(Path(folder, "real"), KILLS, SEED)
    baseline = f"{control.lost.total()} of {control.acknowledged.total()} in {CONTROL_KILLS} kills with the log removed"
    measured = f"{tally.lost.total()} of {tally.acknowledged.total()}"
    figure(f"acknowledged, and lost in {KILLS} kills", measured, baseline=baseline, target="0", met=not tally.lost)
    kinds = Counter(str(fact[0]) for fact in tally.acknowledged.elements())
    figure("acknowledged, by kind", ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
    measured = f"{len(tally.faults)}, with {tally.holds_checked} holds checked"
    figure("holds lifted, replays and internal errors", measured, target="0", met=not tally.faults)
    figure("kills during the start", str(tally.killed_starting))
    figure("from the command to a console served", f"median {statistics.median(tally.start_s):.1f} s")
    for problem in [*map(str, tally.lost), *tally.faults][:20]:
        print(f"  {problem}")
    return int(not under_jobs() or bool(tally.lost or tally.faults))


if __name__ == "__main__":
    sys.exit(main())
