"""Goals for fleets of five sizes, with all of the teamwork and with each part of it switched off."""

import os
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

from agents.safety.envelope import Teamwork
from benchmarks.report import figure
from tests.support.fleet_runs import Outcome, run_fleet

SIZES, SEEDS = (2, 3, 5, 8, 50), 24
SETTINGS = {
    "everything on": Teamwork(),
    "no pool": Teamwork(pool=False),
    "no messages between robots": Teamwork(messages=False),
    "no allocation": Teamwork(allocation=False),
}


def summary(runs: list[Outcome]) -> str:
    def total(name: str) -> int:
        return sum(getattr(run, name) if hasattr(run, name) else getattr(run.tally, name) for run in runs)

    done, possible = total("done"), total("done") + total("missed")
    return (
        f"{done} done of {possible} possible and {total('tasks')} given, {total('rounds') / len(runs):.0f} rounds, "
        f"{total('news') / total('messages'):.0%} of {total('messages') / len(runs):.0f} messages new, "
        f"{total('mishaps') / total('actions'):.1%} of actions rejected or failed, {total('collisions')} collisions, "
        f"{total('done_twice')} done twice, {total('pool_faults')} pool faults, {total('deadlocks')} deadlocks"
    )


def main() -> None:
    with ProcessPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        for size in SIZES:
            for name, teamwork in SETTINGS.items():
                runs = list(pool.map(run_fleet, repeat(size), range(SEEDS), repeat(teamwork)))
                flawed = any(run.missed or run.done_twice or run.collisions or run.pool_faults for run in runs)
                whole = teamwork == Teamwork()
                target = "all that is possible, with no collision and no pool fault" * whole
                figure(f"{size} robots, {name}", summary(runs), target=target, met=not flawed if whole else None)


if __name__ == "__main__":
    main()
