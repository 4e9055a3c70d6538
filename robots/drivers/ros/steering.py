"""Drives straight moves and turns on the spot by velocities, measured by odometry."""

import math
import time
from collections.abc import Callable

from grids.frame import Pose, shortest_turn_deg
from robots.core.action import Aborted
from robots.drivers.errand import Errand
from robots.drivers.remote import Velocity
from robots.drivers.ros.bridge import Bridge
from robots.drivers.ros.localization import Localization, OdometrySample
from robots.drivers.running_time import running_s

EVERY_S = 0.05
BLIND_S = 0.5
"""How long the odometry may be missing before the robot is held still."""
STALL_S, REST_S = 3.0, 5.0
GAIN_PER_S = 2.0
NEAR_M, CREEP_M_S = 0.02, 0.08
NEAR_DEG, CREEP_DEG_S = 1.5, 10.0
MOST_CORRECTION_DEG_S = 20.0


class StallDetector:
    """Detects that the distance left has not shrunk by `step` for `patience_s`."""

    def __init__(self, step: float, patience_s: float) -> None:
        self._step, self._patience_s = step, patience_s
        self._least, self._since_s = math.inf, running_s()

    def stalled(self, left: float) -> bool:
        if left <= self._least - self._step:
            self._least, self._since_s = left, running_s()
        return running_s() - self._since_s > self._patience_s


class VelocityController:
    """Runs one command's move or turn in a closed loop."""

    def __init__(self, errand: Errand, bridge: Bridge, localization: Localization) -> None:
        self._errand, self._bridge, self._localization = errand, bridge, localization

    def move(self, meters: float, speed_m_s: float) -> None:
        """Drive straight, backwards if `meters` is negative."""
        start, sign = self._sample().pose, math.copysign(1, meters)

        def step(pose: Pose) -> tuple[float, Velocity]:
            own = start.pose_to_own(pose)
            left_m = abs(meters) - sign * own.x_m
            back_deg_s = max(-MOST_CORRECTION_DEG_S, min(MOST_CORRECTION_DEG_S, -GAIN_PER_S * own.heading_deg))
            return left_m, Velocity(sign * _eased(left_m, speed_m_s, CREEP_M_S), turn_deg_s=back_deg_s)

        self._run(step, NEAR_M, speed_m_s)

    def turn(self, degrees: float, rate_deg_s: float) -> None:
        """Turn on the spot, to the left if `degrees` is positive."""
        last_deg, left_deg, sign = self._sample().pose.heading_deg, abs(degrees), math.copysign(1, degrees)

        def step(pose: Pose) -> tuple[float, Velocity]:
            nonlocal last_deg, left_deg
            left_deg, last_deg = left_deg - sign * shortest_turn_deg(pose.heading_deg - last_deg), pose.heading_deg
            return left_deg, Velocity(turn_deg_s=sign * _eased(left_deg, rate_deg_s, CREEP_DEG_S))

        self._run(step, NEAR_DEG, rate_deg_s)

    def _run(self, step: Callable[[Pose], tuple[float, Velocity]], near: float, rate: float) -> None:
        errand, bridge = self._errand, self._bridge
        progress = StallDetector(min(near, rate * STALL_S / 4), STALL_S)
        while True:
            sample = self._sample()
            left, velocity = step(sample.pose)
            errand.check()
            if left <= near:
                break
            if progress.stalled(left):
                raise Aborted(f"it does not move as told{bridge.error_for(bridge.options.velocity)}")
            bridge.drive(bridge.topics, velocity if time.monotonic() - sample.heard_s < BLIND_S else Velocity())
            errand.wait(EVERY_S)
        bridge.drive(bridge.topics, Velocity())
        ended_s = time.monotonic()
        errand.until(
            lambda: self._sample().heard_s > ended_s and not self._localization.moving, REST_S, "it does not stop"
        )

    def _sample(self) -> OdometrySample:
        if self._localization.latest is None:
            raise Aborted("the link was lost")
        return self._localization.latest


def _eased(left: float, most: float, creep: float) -> float:
    return min(most, max(creep, GAIN_PER_S * left))
