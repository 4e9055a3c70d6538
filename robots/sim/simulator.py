"""The simulator: it steps a site's twins and people, and gives robots faults."""

from random import Random
from typing import cast

from robots.core.clock import Clock
from robots.sim.faults import Fault, known_faults
from robots.sim.twin import Twin
from robots.sim.world import World
from robots.site.changes import SiteChange
from robots.site.model import Site

LONGEST_STEP_S = 0.25


class Simulator(World):
    """A world with a twin for each of the site's simulated robots."""

    def __init__(self, site: Site, clock: Clock) -> None:
        super().__init__(site, clock)
        self.twins = {
            robot.id: cast(Twin, robot.kind.twin(robot, self)) for robot in site.robots.values() if robot.simulated
        }
        for person in site.simulation.people:
            from robots.sim.scenery import sprite_of

            self.people.add(site.zones[person.zone], person.cell, person.walks_to, sprite_of(person))
        self._now_s = clock.now()
        self._random = Random(site.simulation.seed)
        self._unused_faults: list[Fault] = []
        first_s = site.simulation.first_fault_s
        self._next_fault_s = None if first_s is None else self._now_s + first_s

    def take_up(self, change: SiteChange) -> None:
        """Follow a changed site. A twin that joins begins at its start, and a redrawn zone without its people."""
        self.site = site = change.new
        for name in change.redrawn:
            self.people.clear(name)
        self.obstacles = {obstacle for obstacle in self.obstacles if obstacle[0] not in change.redrawn}
        self.shared = {k: v for k, v in self.shared.items() if not (isinstance(k, tuple) and change.redrawn & set(k))}
        for name in change.leaving:
            self.twins.pop(name, None)
        for robot in (robot for robot in site.robots.values() if robot.simulated and robot.id in change.joining):
            self.twins[robot.id] = cast(Twin, robot.kind.twin(robot, self))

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
        self.twins[robot].active_faults.add(fault)

    def count(self, zone: str, stack: str, count: int) -> None:
        """Take what the supervisor has counted as the truth of the simulated floor."""
        self.stock[zone][stack] = count

    def person_did(self, robot: str, step: str) -> None:
        if robot in self.twins:
            self.twins[robot].active_faults.treat(step)

    def _break_something(self) -> None:
        """Give a fault to a robot under way: one fault at a time, and each kind of fault before any comes again."""
        under_way = [twin for twin in self.twins.values() if twin.body.moving and "retry_mission" in twin.robot.skills]
        if not under_way or any(twin.active_faults for twin in self.twins.values()):
            return
        if not self._unused_faults:
            self._unused_faults = sorted(known_faults().values(), key=lambda f: (not f.silences, self._random.random()))
        self._random.choice(under_way).active_faults.add(self._unused_faults.pop())
        every_s = self.site.simulation.fault_every_s
        self._next_fault_s = None if every_s is None else self._now_s + every_s
