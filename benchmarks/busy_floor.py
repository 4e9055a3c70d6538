"""A simulated site of couriers that take orders, write 2,000 log lines a second and break down."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from console.station.station import Station
from robots.core.recording import Level, LogRecord
from robots.sim.faults import known_faults

CELLS_A_ROBOT, PLACES_A_ROBOT = 24, 2
LINES_S = 2000
_LINES = (
    (Level.INFO, "controller_server", "Passing new path to controller, {} poses."),
    (Level.INFO, "wifi_monitor", "wlan0 signal -{} dBm"),
    (Level.INFO, "battery_monitor", "Cell balance OK, {} mV between cells"),
    (Level.DEBUG, "lifecycle_manager", "Bond heartbeat received after {} ms"),
    (Level.DEBUG, "local_costmap", "Map update time: 0.0{} s"),
)


def write_site(folder: Path, robots: int, chargers: int = 1) -> Path:
    """Write the site. It has one zone, so that the map has every robot to draw."""
    rows = round(math.sqrt(CELLS_A_ROBOT * robots * 0.6))
    cols = CELLS_A_ROBOT * robots // rows

    def is_shelf(row: int, col: int) -> bool:
        inside = 3 <= row < rows - 3 and 3 <= col < cols - 3 and row % 4 < 2 and col % 10 > 1
        return inside or row in (0, rows - 1) or col in (0, cols - 1)

    drawing = "\n".join("".join(".#"[is_shelf(row, col)] for col in range(cols)) for row in range(rows))
    (folder / "floor.txt").write_text(drawing)
    free = [[row, col] for row in range(rows) for col in range(cols) if not is_shelf(row, col)]
    cells = Random(1).sample(free, chargers + (1 + PLACES_A_ROBOT) * robots)
    docks, cells = {f"charger {n + 1}": cell for n, cell in enumerate(cells[:chargers])}, cells[chargers:]
    lines = ["version = 1", 'name = "busy"', "simulation = { seed = 1, deliveries = true }"]
    lines += ["[zones.floor]", 'map = "floor.txt"', "cell_m = 1.0", f"charger = {list(docks)}"]
    lines += ["[zones.floor.places]", *(f'"{name}" = {cell}' for name, cell in docks.items())]
    lines += [f'"bay {n + 1}" = {cell}' for n, cell in enumerate(cells[robots:])]
    for n, cell in enumerate(cells[:robots]):
        lines += [f"[robots.courier-{n + 1}]", 'kind = "delivery"', 'driver = "sim"', 'zone = "floor"']
        lines += [f"start = {cell}", "limits = { speed_m_s = 0.8 }"]
    lines += ["[[approvals]]", 'name = "routine work"', 'sources = ["routine", "charging", "parking"]']
    lines += ['robots = ["courier-*"]', 'skills = ["deliver", "dock", "goto"]']
    (site := folder / "site.toml").write_text("\n".join(lines) + "\n")
    return site


class Disturbance:
    """Writes the robots' logs and breaks them, through the twins alone: the station is not told."""

    def __init__(self, station: Station, fault_every_s: float) -> None:
        self._clock, self._twins, self._random = station.clock, list(station.world.twins.values()), Random(2)
        self._began_s, self._fault_every_s = station.clock.now(), fault_every_s
        self._fault_due_s = self._began_s + fault_every_s
        self._lines = [(level, source, text.format(n)) for n in range(41, 70) for level, source, text in _LINES]
        self.lines = 0
        self._unsent: dict[str, list[LogRecord]] = {}
        for twin in self._twins:
            twin.drain = partial(self._drained, twin.robot.id, twin.drain)  # type: ignore[method-assign]
        self._rested_s = dict.fromkeys(station.world.twins, 0.0)

    def write_logs(self) -> None:
        """Write the log lines that are due. A robot with no link cannot send its share, so the others write more."""
        now_s, linked = self._clock.now(), [twin.robot.id for twin in self._twins if twin.linked]
        each = int((now_s - self._began_s) * LINES_S - self.lines) // len(linked)
        records = [LogRecord(now_s, *line) for line in self._random.choices(self._lines, k=each)]
        self._unsent = dict.fromkeys(linked, records)
        self.lines += each * len(linked)

    def break_one(self) -> str | None:
        """If a fault is due, give it to a moving robot whose last alert has surely cleared, and return its id."""
        now_s = self._clock.now()
        if now_s < self._fault_due_s:
            return None
        self._rested_s |= {twin.robot.id: now_s + 180 for twin in self._twins if twin.active_faults}
        if sound := [t for t in self._twins if t.body.moving and now_s >= self._rested_s[t.robot.id]]:
            twin, self._fault_due_s = self._random.choice(sound), now_s + self._fault_every_s
            twin.active_faults.add(self._random.choice(list(known_faults().values())))
            return twin.robot.id
        return None

    def _drained(self, robot: str, own: Callable[[], list[LogRecord]]) -> list[LogRecord]:
        return own() + self._unsent.pop(robot, [])
