"""The world that a site's twins move in."""

from random import Random

from grids.grid import Cell
from robots.core.clock import Clock
from robots.sim.faults import Fault, known_faults
from robots.sim.people import People
from robots.sim.twin import Twin
from robots.sim.yard import Yard
from robots.site.model import Site, Zone

LONGEST_STEP_S = 0.25


class World:
    def __init__(self, site: Site, clock: Clock) -> None:
        self.site, self.clock = site, clock
        self.stock = {name: zone.initial_stock() for name, zone in site.zones.items()}
        self.workspaces = {
            name: zone.layout.open(site.simulation.seed) for name, zone in site.zones.items() if zone.layout
        }
        self.yards: dict[str, Yard] = {}
        """By zone, where forklifts work by sight."""
        self.twins: dict[str, Twin] = {
            robot.id: robot.kind.twin(robot, self) for robot in site.robots.values() if robot.simulated
        }
        self.obstacles: set[tuple[str, Cell]] = set()
        """Things in the way that are on no map, by zone and cell."""
        self.people = People()
        for person in site.simulation.people:
            from robots.sim.figures import looks_of

            self.people.add(site.zones[person.zone], person.cell, person.walks_to, looks_of(person))
        self._now_s = clock.now()
        self._random = Random(site.simulation.seed)
        self._unused_faults: list[Fault] = []
        first_s = site.simulation.first_fault_s
        self._next_fault_s = None if first_s is None else self._now_s + first_s

    def is_passable(self, zone: Zone, cell: Cell) -> bool:
        return zone.grid.is_free(cell) and (zone.name, cell) not in self.obstacles

    def advance(self) -> None:
        """Catch up with the clock. After a long stall the twins take one short step, never a leap."""
        now_s = self.clock.now()
        seconds, self._now_s = min(now_s - self._now_s, LONGEST_STEP_S), now_s
        if self._next_fault_s is not None and now_s >= self._next_fault_s:
            self._break_something()
        self.people.advance(seconds)
        for twin in self.twins.values():
            twin.advance(seconds)
        for workspace in self.workspaces.values():
            workspace.advance(seconds)

    def inject(self, robot: str, fault: Fault) -> None:
        self.twins[robot].ailments.add(fault)

    def count(self, zone: str, stack: str, bales: int) -> None:
        """What the supervisor has counted is the truth of a simulated floor."""
        self.stock[zone][stack] = bales

    def person_did(self, robot: str, step: str) -> None:
        if robot in self.twins:
            self.twins[robot].ailments.treat(step)

    def _break_something(self) -> None:
        """One fault at a time, on a robot under way, and each kind of fault before any comes again."""
        under_way = [twin for twin in self.twins.values() if twin.body.moving and "retry_mission" in twin.robot.skills]
        if not under_way or any(twin.ailments for twin in self.twins.values()):
            return
        if not self._unused_faults:
            self._unused_faults = sorted(known_faults().values(), key=lambda f: (not f.silences, self._random.random()))
        self._random.choice(under_way).ailments.add(self._unused_faults.pop())
        every_s = self.site.simulation.fault_every_s
        self._next_fault_s = None if every_s is None else self._now_s + every_s
