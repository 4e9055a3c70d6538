"""The twin of a forklift that handles bales by sight. Its mast does as it is told, and knows of no target."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING

from grids.curves import Waypose
from grids.frame import Pose, Position
from robots.kinds.forklift.settings import CLEAR_M, BaleSettings
from robots.kinds.forklift.simulation.yard import Bale, Yard, random_offset
from robots.kinds.forklift.twin import ForkliftTwin
from robots.plugin import Aborted, Level, Work

if TYPE_CHECKING:
    from robots.plugin import Robot, World

PARKING_M, PARKING_DEG = 0.06, 2.0
"""How far the forklift may truly stand from where it reports."""
SHIFT_SHARE, AXIS_M = 0.04, 0.002
"""The standard deviations of the mast's moves. The side shift has no encoder, so its error grows with the move."""
JAWS_M = 0.1, 0.04, 0.08
"""How far a bale's middle may be from the clamp's: ahead, aside and up. It is held where it was gripped."""
JAWS_S = 1.0
RESTS_M = 0.005
GIVE_M = 0.005
"""How far straw yields when it is pressed."""
NEAR_M = 2.5


class MastTwin(ForkliftTwin):
    """A forklift twin with a mast and a clamp, which have the errors of real ones."""

    def __init__(self, robot: Robot, world: World, settings: BaleSettings) -> None:
        super().__init__(robot, world)
        self.settings = settings
        if (key := (Yard, robot.zone.name)) not in world.shared:
            world.shared[key] = Yard(world, robot.zone, settings)
        self.yard: Yard = world.shared[key]
        self._errors = Random(f"{world.site.simulation.seed} {robot.id} mast")
        self.slip = random_offset(self._errors, PARKING_M, PARKING_DEG)
        self.side_m, self.lift_m, self.reach_m = 0.0, self.settings.carry_m, 0.0
        self._grip = 0.0, 0.0, 0.0

    @property
    def pose(self) -> Pose:
        """The forklift's true pose, which differs from the one that it reports."""
        return self.yard.frame.to_pose(self.position, self.body.heading_deg).pose_from_own(self.slip)

    @property
    def load(self) -> Bale | None:
        if not self.body.carrying:
            return None
        return Bale(self._clamp.pose_from_own(Pose(*self._grip[:2])), self.lift_m + self._grip[2])

    def do_follow(
        self, path: Sequence[Position], speed: float, heading_deg: float | None = None, curve: Sequence[Waypose] = ()
    ) -> Work:
        yield from self._ready_to_drive()
        if len(path) > 1:
            self.slip = random_offset(self._errors, PARKING_M, PARKING_DEG)
        yield from super().do_follow(path, speed, heading_deg, curve)

    def do_move(self, direction: str, meters: float, speed: float) -> Work:
        yield from self._ready_to_drive()
        yield from super().do_move(direction, meters, speed)

    def do_turn(self, degrees: float, rate_deg_s: float) -> Work:
        yield from self._ready_to_drive()
        yield from super().do_turn(degrees, rate_deg_s)

    def do_velocity(self, forward: float, left: float, up: float, turn_deg_s: float, seconds: float) -> Work:
        if (self.side_m, self.lift_m, self.reach_m) == (0.0, self.settings.carry_m, 0.0):
            yield from super().do_velocity(forward, left, up, turn_deg_s, seconds)
            return
        stowing = self._ready_to_drive()  # for no longer than the velocity is good
        next(stowing, None)
        while seconds > 0:
            seconds -= (passed := (yield))
            try:
                stowing.send(passed)
            except StopIteration:
                return

    def do_stow(self, speed: float) -> Work:
        """Lift any load clear of the stack, then draw the mast in, lower it and centre it."""
        if self.reach_m and (load := self.load):
            yield from self._travel("lift_m", self.lift_m + max(0.0, CLEAR_M - self._fall_m(load)), speed)
        for axis, home_m in (("reach_m", 0.0), ("lift_m", self.settings.carry_m), ("side_m", 0.0)):
            yield from self._travel(axis, home_m, speed)

    def do_side_shift(self, meters: float, speed: float) -> Work:
        goal_m, most_m = self.side_m + meters * self._errors.gauss(1, SHIFT_SHARE), self.settings.mast.side_m
        yield from self._travel("side_m", max(-most_m, min(most_m, self._about(goal_m))), speed)

    def do_lift(self, height_m: float, speed: float) -> Work:
        lowest_m = self.lift_m - self._fall_m(load) if (load := self.load) else 0.0
        yield from self._travel("lift_m", max(lowest_m, min(self.settings.mast.lift_m, self._about(height_m))), speed)

    def do_reach(self, meters: float, speed: float) -> Work:
        yield from self._travel("reach_m", max(0.0, min(self.settings.mast.reach_m, self._about(meters))), speed)

    def do_clamp(self, speed: float) -> Work:
        yield from self.able_for()
        yield from self.pause(JAWS_S)
        if self.body.carrying:
            raise Aborted("its forks are not free")
        clamp = self._clamp
        for stack, bale in self.yard.near(clamp, NEAR_M):
            grip = *clamp.to_own(bale.pose.point), bale.up_m - self.lift_m
            if all(abs(off_m) <= most_m for off_m, most_m in zip(grip, JAWS_M, strict=True)):
                if any(other.up_m > bale.up_m for other in self._in_line(bale)):
                    raise Aborted("another bale lies on that one")
                self.yard.arrange(stack, tuple(other for other in self.yard.bales(stack) if other is not bale))
                self._grip = grip
                self.set(carrying=1)
                self.log(Level.INFO, "mast_controller", f"Bale lifted from {stack}")
                return
        raise Aborted("there is no bale between its jaws")

    def do_release(self, speed: float) -> Work:
        yield from self.able_for()
        yield from self.pause(JAWS_S)
        if (load := self.load) is None:
            raise Aborted("it carries no bale")
        if self._fall_m(load) > RESTS_M:
            raise Aborted("the bale does not rest on anything")
        stack = self.yard.stack_at(load.pose)
        self.yard.arrange(stack, (*self.yard.bales(stack), Bale(load.pose, load.up_m - self._fall_m(load))))
        self._grip = 0.0, 0.0, 0.0
        self.set(carrying=0)
        self.log(Level.INFO, "mast_controller", f"Bale placed on {stack}")

    @property
    def _clamp(self) -> Pose:
        return self.pose.pose_from_own(Pose(self.settings.mast.clamp_m + self.reach_m, self.side_m))

    def _ready_to_drive(self) -> Work:
        """Stow the mast, which a stop may have left out."""
        return self.do_stow(min(self.settings.mast.speed_m_s, self.robot.limits.speed_m_s))

    def _about(self, meters: float) -> float:
        return self._errors.gauss(meters, AXIS_M)

    def _travel(self, axis: str, goal_m: float, speed: float) -> Work:
        """Move one axis of the mast. It slows and waits for a person ahead, as the forklift does when it drives."""
        while (now_m := getattr(self, axis)) != goal_m:
            step_m = (yield from self.able_for()) * speed * self.pace_towards("forward", self.settings.mast.reach_m)
            left_m = goal_m - now_m
            setattr(self, axis, goal_m if abs(left_m) <= step_m else now_m + math.copysign(step_m, left_m))
            if axis == "reach_m" and left_m > 0 and (load := self.load) and self._fall_m(load) < -GIVE_M:
                self.reach_m = now_m
                raise Aborted("its load struck something")

    def _in_line(self, bale: Bale) -> list[Bale]:
        """List the bales that this one overlaps, seen from above."""
        length_m, width_m = self.settings.length_m - GIVE_M, self.settings.width_m - GIVE_M
        near = ((other, bale.pose.to_own(other.pose.point)) for _, other in self.yard.near(bale.pose, NEAR_M))
        return [other for other, (x_m, y_m) in near if abs(x_m) < length_m and abs(y_m) < width_m]

    def _fall_m(self, load: Bale) -> float:
        """Return how far the load is above what would bear it."""
        height_m = self.settings.height_m
        over_bed = self.yard.is_over_bed(load.pose.pose_from_own(Pose(self.settings.length_m / 2)))
        tops_m = (other.up_m + height_m / 2 for other in self._in_line(load))
        return load.up_m - height_m / 2 - max((self.settings.truck.bed_m * over_bed, *tops_m))
