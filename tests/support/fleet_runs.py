"""One seeded goal on the simulator, with delays, surprise obstacles and a robot that fails, judged from the twins."""

import json
import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from agents.dialogue.session import Utterance
from agents.dispatch.goals.run import GoalRun
from agents.dispatch.message_log import MessageCounts
from agents.safety.envelope import Goal, GoalTask, Teamwork
from console.protocol.requests import Confirm
from console.station.simulated import SimulatedStation
from grids.grid import Cell, Grid
from grids.search.search_grid import direct_path
from robots.core.message import Message
from robots.loader.site import site_from
from robots.sim.faults import known_faults
from robots.sim.twin import Twin
from robots.site.model import Site

TICK_S = 0.25
COLLISION_CELLS = 0.7
DELAY_EVERY_S, DELAY_S = 30.0, (1.0, 6.0)
GLITCH_EVERY_S = 60.0
TASKS_A_ROBOT = 2


@dataclass(frozen=True)
class Outcome:
    tasks: int
    done: int
    missed: int
    """Not done, although a robot that is sound and free can reach both of its places, or a sound one that has its
    parcel can reach the drop-off."""
    done_twice: int
    collisions: int
    pool_faults: int
    deadlocks: int
    tally: MessageCounts


def floor(robots: int, seed: int, folder: Path) -> Site:
    """Shelves with gangways of one cell between them. One robot in five is legged, and cannot deliver."""
    dice, blocks = Random(seed), 2 + math.isqrt(robots) // 2
    rows, cols = 3 * blocks + 5, 5 * blocks + 5

    def is_shelf(row: int, col: int) -> bool:
        inside = 3 <= row < rows - 3 and 3 <= col < cols - 3 and row % 3 != 2 and col % 5 != 2
        return inside or row in (0, rows - 1) or col in (0, cols - 1)

    drawing = "\n".join("".join("#" if is_shelf(row, col) else "." for col in range(cols)) for row in range(rows))
    (folder / "floor.txt").write_text(drawing)
    free = [[row, col] for row in range(rows) for col in range(cols) if not is_shelf(row, col)]
    cells = dice.sample(free, robots + 4 + robots // 2)
    fleet = {
        f"robot-{n + 1}": {
            "kind": "legged" if n % 5 == 4 else "delivery",
            "driver": "sim",
            "zone": "floor",
            "start": cells[n],
            "limits": {"speed_m_s": dice.choice([0.8, 1.0, 1.2])},
        }
        for n in range(robots)
    }
    zone = {
        "map": "floor.txt",
        "cell_m": 1.0,
        "places": {f"bay {n + 1}": cell for n, cell in enumerate(cells[robots:])},
    }
    data = {"version": 1, "name": "floor", "simulation": {"seed": seed}, "zones": {"floor": zone}, "robots": fleet}
    return site_from(folder / "site.toml", data)


class Trial:
    def __init__(self, shift: SimulatedStation, seed: int) -> None:
        self.shift, self._dice, self._world = shift, Random(seed), shift.station.world
        self._zone, self._twins = shift.station.site.zones["floor"], shift.station.world.twins
        couriers = [twin for twin in self._twins.values() if "deliver" in twin.robot.skills]
        self._orders = [
            tuple(self._dice.sample(list(self._zone.places), 2)) for _ in range(TASKS_A_ROBOT * len(couriers))
        ]
        self._failing, self._fails_s = self._dice.choice(couriers), self._dice.uniform(5, 40)
        self._obstacles_s = sorted(self._dice.uniform(2, 50) for _ in range(2 + len(self._twins) // 8))
        self._delivered: Counter[tuple[str | None, ...]] = Counter()
        self._loaded: dict[str, str | None] = {}
        self._delayed_s = dict.fromkeys(self._twins, 0.0)
        self._touching: set[tuple[str, str]] = set()
        self._collisions = self._pool_faults = 0
        for twin in self._twins.values():
            twin.place(battery=self._dice.uniform(45, 95))
            self._tamper_with(twin)

    def run(self, teamwork: Teamwork) -> Outcome:
        shift, manager = self.shift, self.shift.station.manager
        manager.teamwork = teamwork
        tasks = tuple(GoalTask("deliver", {"pickup": pickup, "dropoff": dropoff}) for pickup, dropoff in self._orders)
        shift.session.dialogue.press(Utterance("a goal"), Goal(Message("the orders"), "floor", tasks))
        shift.session.publish_card()
        assert shift.card is not None, shift.session.last_turn
        shift.send(Confirm(shift.card.id))
        began_s = shift.clock.now()
        while manager.runs:
            self._disturb(shift.clock.now() - began_s)
            shift.clock.advance(TICK_S)
            shift.station.tick()
            shift.station.run_tasks()
            self._judge_distances()
        assert isinstance(manager.last, GoalRun)
        wanted, crew = Counter[tuple[str | None, ...]](self._orders), manager.last.crew
        stranded = [task for task in manager.last.ledger.tasks if task.status == "stranded"]
        laden = [(self._orders[task.number], self._twins[task.robot or ""]) for task in stranded]
        laden = [(order, twin) for order, twin in laden if twin.body.carrying]
        aboard = [order for order, _ in laden]
        undone = wanted - self._delivered - Counter(aboard)
        return Outcome(
            tasks=len(tasks),
            done=(wanted & self._delivered).total(),
            missed=sum(count for order, count in undone.items() if self._can_be_done(order))
            + sum(self._could_go_on(twin, order) for order, twin in laden),
            done_twice=(self._delivered - wanted).total(),
            collisions=self._collisions,
            pool_faults=self._audit_pool(crew.number) if teamwork.pool else 0,
            deadlocks=crew.traffic.deadlocks,
            tally=crew.messages.tally,
        )

    def _could_go_on(self, twin: Twin, order: tuple[str, ...]) -> bool:
        dropoff = self._zone.places[order[1]].cell
        return not twin.active_faults and bool(direct_path(self._open_floor(), twin.body.cell or dropoff, dropoff))

    def _open_floor(self) -> Grid:
        broken = [twin for twin in self._twins.values() if twin.active_faults]
        wrecks = [cell for twin in broken for cell in _touched(twin.body.position or (0, 0))]
        return self._zone.grid.with_obstacles([*wrecks, *(cell for _, cell in self._world.obstacles)])

    def _tamper_with(self, twin: Twin) -> None:
        name, advance, state = twin.robot.id, twin.advance, twin.state
        glitch: list[Any] = [None]

        def delayed(seconds: float) -> None:
            self._delayed_s[name] -= seconds
            before = twin.body.carrying
            advance(0.0 if self._delayed_s[name] > 0 else seconds)
            if twin.body.carrying > before:
                self._loaded[name] = self._zone.place_at(twin.body.cell)
            elif twin.body.carrying < before:
                self._delivered[self._loaded[name], self._zone.place_at(twin.body.cell)] += 1
            lost = twin.body.moving and self._dice.random() < seconds / GLITCH_EVERY_S
            glitch[0] = (
                (self._dice.randrange(self._zone.grid.rows), self._dice.randrange(self._zone.grid.cols))
                if lost
                else None
            )

        def reported() -> Any:
            return replace(state(), position=glitch[0]) if glitch[0] else state()

        twin.advance, twin.state = delayed, reported  # type: ignore[method-assign]

    def _disturb(self, elapsed_s: float) -> None:
        for name in self._twins:
            if self._dice.random() < TICK_S / DELAY_EVERY_S:
                self._delayed_s[name] = self._dice.uniform(*DELAY_S)
        if elapsed_s >= self._fails_s:
            self._fails_s = math.inf
            self._world.inject(self._failing.robot.id, known_faults()["controller"])
        if self._obstacles_s and elapsed_s >= self._obstacles_s[0]:
            # On a route, so that it is met; not on a place, and not under a robot.
            routes = [cell for agent in self.shift.station.fleet.agents.values() for cell in agent.route]
            if cells := [cell for cell in routes if not self._zone.place_at(cell) and self._is_clear(cell)]:
                self._world.obstacles.add(("floor", self._dice.choice(cells)))
                del self._obstacles_s[0]

    def _is_clear(self, cell: Cell) -> bool:
        return all(math.dist(cell, twin.body.position or cell) >= 1.5 for twin in self._twins.values())

    def _judge_distances(self) -> None:
        places = sorted((twin.body.position or (0.0, 0.0), name) for name, twin in self._twins.items())
        touching = {
            (min(one, other), max(one, other))
            for (here, one), (there, other) in combinations(places, 2)
            if there[0] - here[0] < 1 and math.dist(here, there) < COLLISION_CELLS
        }
        self._collisions += len(touching - self._touching)
        self._touching = touching

    def _can_be_done(self, order: tuple[str | None, ...]) -> bool:
        grid = self._open_floor()
        pickup, dropoff = (self._zone.places[name or ""].cell for name in order)
        sound = [
            t
            for t in self._twins.values()
            if not t.active_faults and "deliver" in t.robot.skills and not t.body.carrying
        ]
        reached = any(direct_path(grid, twin.body.cell or pickup, pickup) for twin in sound)
        return reached and bool(direct_path(grid, pickup, dropoff))

    def _audit_pool(self, goal: int) -> int:
        """From the stored versions alone: doubled versions, jumps, two robots in a cell, and tasks told wrongly."""
        rows = self.shift.store.rows("SELECT section, key, version, at_s, value FROM pool ORDER BY at_s, version")
        faults = len(rows) - len({row[:3] for row in rows})
        robots: dict[str, Any] = {}
        newest: dict[str, Any] = {}
        for _, changes in groupby(rows, key=lambda row: row[3]):
            for section, key, _, _, text in changes:
                newest[key] = fact = json.loads(text)
                if section == "robots" and fact:
                    before, robots[key] = robots.get(key, fact), fact
                    faults += math.dist(before["cell"], fact["cell"]) > 1.5 * (fact["at_s"] - before["at_s"]) + 1.5
            faults += len(robots) - len({tuple(fact["cell"]) for fact in robots.values()})
        told_done = sum(fact["status"] == "done" for key, fact in newest.items() if key.startswith(f"task {goal}."))
        blocked = {tuple(fact["cell"]) for fact in newest.values() if fact and "seen_by" in fact}
        return faults + abs(told_done - self._delivered.total()) + len(blocked - {c for _, c in self._world.obstacles})


def _touched(position: tuple[float, float]) -> set[Cell]:
    rows, cols = ({math.floor(value + 0.25), math.ceil(value - 0.25)} for value in position)
    return {(row, col) for row in rows for col in cols}


def run_fleet(robots: int, seed: int, teamwork: Teamwork) -> Outcome:
    with TemporaryDirectory() as folder, SimulatedStation(floor(robots, seed, Path(folder))) as shift:
        return Trial(shift, seed).run(teamwork)
