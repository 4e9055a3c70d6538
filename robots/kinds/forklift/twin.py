"""The simulated forklift, which takes and stacks bales without looking."""

import math
from collections import deque
from collections.abc import Sequence

from grids.curves import Waypose, curve_fault
from grids.frame import Position, between, nearest_cell, shortest_turn_deg
from grids.search.lattice import squared
from robots.plugin import Aborted, Level, Twin, Work

HANDLING_S = 2.0


class ForkliftTwin(Twin):
    def do_follow(
        self, path: Sequence[Position], speed: float, heading_deg: float | None = None, curve: Sequence[Waypose] = ()
    ) -> Work:
        if not self.robot.turns_wide:
            yield from super().do_follow(path, speed, heading_deg)
            return
        zone, poses = self.robot.zone, deque(curve[1:])
        driven = [squared(Waypose(*self.position, self.body.heading_deg)), *poses]
        if not curve or curve_fault(zone.grid, driven, self.robot.limits.turning_radius_m / zone.cell_m):
            raise Aborted("it cannot steer that route")
        while poses:
            seconds = (yield from self.able_for()) * self.pace(pose.point for pose in poses)
            reach = seconds * min(speed, zone.ways.limit_m_s(self.position, poses[0].point)) / zone.cell_m
            while poses and reach > 0:
                goal, gap = poses[0], math.dist(self.position, poses[0].point)
                if not self.world.is_passable(zone, cell := nearest_cell(goal.point)):
                    raise Aborted(f"the way is blocked at ({cell[0]},{cell[1]})", cell)
                if gap <= reach:
                    self.set(position=poses.popleft().point, heading_deg=goal.heading_deg)
                else:
                    turn_deg = shortest_turn_deg(goal.heading_deg - self.body.heading_deg) * reach / gap
                    position = between(self.position, goal.point, reach / gap)
                    self.set(position=position, heading_deg=(self.body.heading_deg + turn_deg) % 360)
                reach -= gap

    def do_pick(self, stack: str) -> Work:
        yield from self._handle(stack, -1)

    def do_drop(self, stack: str) -> Work:
        yield from self._handle(stack, 1)

    def _handle(self, name: str, change: int) -> Work:
        """Take or leave a load at a stack, or at a place that is none and so keeps no count."""
        yield from self.able_for()
        yield from self.pause(HANDLING_S)
        zone = self.robot.zone
        stock, stack, place = self.world.stock[zone.name], zone.stacks.get(name), zone.places.get(name)
        if not (where := stack.approach if stack else place) or not zone.is_at(self.position, where):
            raise Aborted(f"it is not parked at {name}")
        if stack and not stack.is_faced(self.body.heading_deg):
            raise Aborted("it is parked facing the wrong way")
        if self.body.carrying - change not in (0, 1):
            raise Aborted("its forks are not free" if change < 0 else "it carries no bale")
        if stack:
            if not 0 <= stock[name] + change <= stack.capacity:
                raise Aborted(f"{name} is {'empty' if change < 0 else 'full'}")
            stock[name] += change
        self.set(carrying=self.body.carrying - change)
        self.log(Level.INFO, "mast_controller", f"Bale {'lifted from' if change < 0 else 'placed on'} {name}")
