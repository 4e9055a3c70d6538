"""The twins of the four built-in kinds."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from grids.curves import Waypose, curve_fault
from grids.frame import shortest_turn_deg
from grids.grid import Cell
from grids.search.lattice import squared
from robots.core.action import Aborted
from robots.core.recording import Level
from robots.core.state import nearest_cell
from robots.sim.people import between
from robots.sim.twin import Twin, Work
from robots.skills.motion import LOWEST_HEIGHT_M

HANDLING_S = 2.0
TAKEOFF_HEIGHT_M = 1.0
AUTO_LAND_S = 15.0
_CLIMB_M_S = 0.5


class DeliveryTwin(Twin):
    def do_collect(self) -> Work:
        yield from self._task("delivery_manager", "Parcel loaded, lid locked", carrying=1)

    def do_hand_over(self) -> Work:
        yield from self._task("delivery_manager", "Parcel handed over", carrying=0)

    def do_dock(self) -> Work:
        yield from self._task("docking_server", "Docking was successful, charging", charging=True)

    def do_play_audio(self, text: str) -> Work:
        yield from self._task("sound_play", f"Said: {text}")

    def do_relocalize(self) -> Work:
        yield from self._task("amcl", "Initializing with uniform distribution")

    def do_clear_costmap(self) -> Work:
        yield from self._task("local_costmap", "Received request to clear entirely the local_costmap")

    def do_reset_controllers(self) -> Work:
        yield from self._task("controller_manager", "Reloaded the drive hardware on request")

    def do_reset_sensors(self) -> Work:
        yield from self._task("lifecycle_manager", "Restarted the sensor drivers on request")

    def do_rearm(self) -> Work:
        yield from self.able_for()

    def _task(self, source: str, message: str, **state: object) -> Work:
        yield from self.pause(HANDLING_S)
        self.log(Level.INFO, source, message)
        self.set(**state)


class ForkliftTwin(Twin):
    def do_follow(
        self, path: Sequence[Cell], speed: float, heading_deg: float | None = None, curve: Sequence[Waypose] = ()
    ) -> Work:
        if not self.robot.turns_wide:
            yield from super().do_follow(path, speed, heading_deg)
            return
        zone, poses = self.robot.zone, deque(curve[1:])
        driven = [squared(Waypose(*self._position(), self.body.heading_deg)), *poses]
        if not curve or curve_fault(zone.grid, driven, self.robot.limits.turning_radius_m / zone.cell_m):
            raise Aborted("it cannot steer that route")
        while poses:
            reach = (yield from self.able_for()) * self.pace(pose.point for pose in poses) * speed / zone.cell_m
            while poses and reach > 0:
                goal, gap = poses[0], math.dist(self._position(), poses[0].point)
                if not self.world.is_passable(zone, cell := nearest_cell(goal.point)):
                    raise Aborted(f"the way is blocked at ({cell[0]},{cell[1]})", cell)
                if gap <= reach:
                    self.set(position=poses.popleft().point, heading_deg=goal.heading_deg)
                else:
                    turn_deg = shortest_turn_deg(goal.heading_deg - self.body.heading_deg) * reach / gap
                    position = between(self._position(), goal.point, reach / gap)
                    self.set(position=position, heading_deg=(self.body.heading_deg + turn_deg) % 360)
                reach -= gap

    def do_pick(self, stack: str) -> Work:
        yield from self._handle(stack, -1)

    def do_drop(self, stack: str) -> Work:
        yield from self._handle(stack, 1)

    def _handle(self, name: str, change: int) -> Work:
        yield from self.able_for()
        yield from self.pause(HANDLING_S)
        stock, storage = self.world.stock[self.robot.zone.name], self.robot.zone.storage
        if storage is None or self.body.cell != storage.stacks[name].approach:
            raise Aborted(f"it is not parked at {name}")
        if not storage.stacks[name].is_faced(self.body.heading_deg):
            raise Aborted("it is parked facing the wrong way")
        if self.body.carrying - change not in (0, 1):
            raise Aborted("its forks are not free" if change < 0 else "it carries no bale")
        if not 0 <= stock[name] + change <= storage.stacks[name].capacity:
            raise Aborted(f"{name} is {'empty' if change < 0 else 'full'}")
        stock[name] += change
        self.set(carrying=self.body.carrying - change)
        self.log(Level.INFO, "mast_controller", f"Bale {'lifted from' if change < 0 else 'placed on'} {name}")


class LeggedTwin(Twin):
    idle_percent_s = 0.002

    def do_stand(self) -> Work:
        yield from self.able_for()
        yield from self._take("standing")

    def do_sit(self) -> Work:
        yield from self._take("sitting")

    def on_link_lost(self, for_s: float) -> None:
        super().on_link_lost(for_s)
        self.set(posture="sitting")

    def _take(self, posture: str) -> Work:
        yield from self.pause(1.5)
        self.set(posture=posture)
        self.log(Level.INFO, "body_controller", f"Robot is {posture}")


class DroneTwin(Twin):
    flying_percent_s = 0.12

    def place(self, **state: Any) -> None:
        super().place(height_m=TAKEOFF_HEIGHT_M * (state.get("posture") == "flying"), **state)

    def drain_percent_s(self, moving: bool) -> float:
        return self.flying_percent_s if self.body.posture == "flying" else self.idle_percent_s

    def on_link_lost(self, for_s: float) -> None:
        super().on_link_lost(for_s)
        if for_s > AUTO_LAND_S:
            self.set(posture="landed", height_m=0.0)

    def shift(self, direction: str, meters: float) -> bool:
        if direction not in ("up", "down"):
            return super().shift(direction, meters)
        height_m = round(self.body.height_m + (meters if direction == "up" else -meters), 6)
        if free := min(LOWEST_HEIGHT_M, self.body.height_m) <= height_m <= self.robot.limits.max_height_m:
            self.set(height_m=height_m)
        return free

    def do_takeoff(self) -> Work:
        yield from self.able_for()
        self.set(posture="flying")
        self.log(Level.INFO, "flight_controller", "Takeoff detected")
        while self.body.height_m < TAKEOFF_HEIGHT_M:
            seconds = yield
            self.set(height_m=min(TAKEOFF_HEIGHT_M, self.body.height_m + seconds * _CLIMB_M_S))

    def do_land(self) -> Work:
        while self.body.height_m > 0:
            seconds = yield
            self.set(height_m=max(0.0, self.body.height_m - seconds * _CLIMB_M_S))
        self.set(posture="landed")
        self.log(Level.INFO, "flight_controller", "Landing detected")

    def do_flip(self, direction: str) -> Work:
        yield from self.able_for()
        yield from self.pause(1.5)
        self.log(Level.INFO, "flight_controller", f"Flip {direction} done")
