"""Jobs an hour as a fleet grows, beside a fleet that is run in openTCS's manner; and how fast `simulate` runs."""

import tempfile
import time
from contextlib import closing
from pathlib import Path
from random import Random

from agents.dispatch.requests import JobRequest
from benchmarks.first_come import FirstComeFleet
from benchmarks.report import figure
from console.station.shift_simulation import ShiftSimulation
from robots.loader.site import site_from
from robots.site.model import Site

FLEETS = (2, 4, 8, 16, 32, 48)
CROWDED = 32
ROWS, COLS, PLACES = 19, 50, 60
SPEED_M_S, TURN_DEG_S = 1.0, 180.0
SHIFT_S = 900.0
JOBS_A_ROBOT = 50
SEEDS = (1, 2)


def store_floor(folder: Path, robots: int, seed: int) -> Site:
    """Make a store of shelves with single lanes between them, and an open strip at each end."""

    def is_shelf(row: int, col: int) -> bool:
        inside = 1 < row < ROWS - 2 and 5 <= col < COLS - 5 and row % 2 == 0 and (col - 4) % 8 != 0
        return inside or row in (0, ROWS - 1) or col in (0, COLS - 1)

    drawing = ("".join(".#"[is_shelf(row, col)] for col in range(COLS)) for row in range(ROWS))
    (folder / "floor.txt").write_text("\n".join(drawing))
    free, dice = [[row, col] for row in range(ROWS) for col in range(COLS) if not is_shelf(row, col)], Random(seed)
    places = {f"bay {n}": cell for n, cell in enumerate(dice.sample(free, PLACES))}
    # The baseline allows one robot in a lane, so all start in the open.
    starts = dice.sample([cell for cell in free if not 4 < cell[1] < COLS - 5], robots)
    courier = {"kind": "delivery", "driver": "sim", "zone": "store"}
    tables = {
        "simulation": {"seed": seed, "battery": 100},
        "limits": {"speed_m_s": SPEED_M_S, "turn_deg_s": TURN_DEG_S},
        "zones": {"store": {"map": "floor.txt", "cell_m": 1.0, "robot_radius_m": 0.4, "places": places}},
        "robots": {f"r{n}": courier | {"start": cell} for n, cell in enumerate(starts)},
    }
    return site_from(folder / "site.toml", {"version": 1, "name": "store", **tables})


def measure(folder: Path, robots: int, seed: int) -> tuple[int, int, float]:
    """Return the jobs that the station and the baseline did in one shift, and the station's times real time."""
    site = store_floor(folder, robots, seed)
    zone, dice = site.zones["store"], Random(seed)
    jobs = [dice.sample(sorted(zone.places), 2) for _ in range(JOBS_A_ROBOT * robots)]
    requests = [JobRequest("deliver", {"pickup": pickup, "dropoff": dropoff}) for pickup, dropoff in jobs]
    with closing(ShiftSimulation(site, requests)) as simulation:
        began_s = time.perf_counter()
        for _ in simulation.samples(SHIFT_S):
            pass
        speed, done = SHIFT_S / (time.perf_counter() - began_s), simulation.figures().done
    starts = [robot.start for robot in site.robots.values()]
    baseline = FirstComeFleet(zone.grid, starts, SPEED_M_S, TURN_DEG_S, seed)
    return done, baseline.run([(zone.places[a].cell, zone.places[b].cell) for a, b in jobs], SHIFT_S), speed


def main() -> int:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for robots in FLEETS:
            ours, theirs, speeds = zip(*(measure(Path(folder), robots, seed) for seed in SEEDS), strict=True)
            an_hour, ratio = 3600 / SHIFT_S / len(SEEDS), sum(ours) / max(1, sum(theirs))
            met = ratio >= 2 if robots >= CROWDED else None
            measured, baseline = f"{sum(ours) * an_hour:.0f} ({ratio:.2f} ×)", f"{sum(theirs) * an_hour:.0f}"
            target = "" if met is None else "2 ×"
            figure(f"jobs an hour, {robots} robots", measured, baseline=baseline, target=target, met=met)
            if robots == 8:
                figure("  simulated", f"{min(speeds):.0f} times real time", target="50", met=min(speeds) >= 50)
            missed |= met is False
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
