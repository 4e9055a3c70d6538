"""The simulated drone."""

from typing import Any

from robots.plugin import LOWEST_HEIGHT_M, Level, Twin, Work

TAKEOFF_HEIGHT_M = 1.0
AUTO_LAND_S = 15.0
_CLIMB_M_S = 0.5


class DroneTwin(Twin):
    """A twin that flies, and lands by itself once its link has been lost for long."""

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
