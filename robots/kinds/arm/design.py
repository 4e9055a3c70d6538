"""Our arm: a turret, three pitch joints, a roll joint and two fingers. Its links are as long as its reach needs."""

import math
from dataclasses import dataclass

Point = tuple[float, float]
Vector = tuple[float, float, float]

SHOULDER_M = 0.22
PEDESTAL_M, PEDESTAL_RADIUS_M = 0.15, 0.05
TOOL_M = 0.14
"""From the wrist to the point between the fingers."""
FINGER_M, FINGERTIP_M = 0.06, 0.012
"""A finger's length, and how much of it lies beyond that point."""
WIDEST_M = 0.105
HIGHEST_M = 0.45
DOWN, LEVEL = math.pi / 2, 0.0
"""Pitches of the tool. A vessel is gripped from the side, so that the roll joint pours it."""
NEAREST_M = {DOWN: 0.2, LEVEL: 0.34}
RANGES_DEG = ((-200, 200), (-150, 20), (5, 155), (-135, 135), (-200, 200))
JOINTS = len(RANGES_DEG)
GAP = JOINTS
"""A posture is the joints' angles and then, at this index, the gap between the fingers."""


@dataclass(frozen=True)
class Arm:
    id: str
    at_m: Point
    facing_rad: float
    reach_m: float

    @property
    def link_m(self) -> float:
        return 0.515 * math.hypot(self.reach_m, HIGHEST_M + TOOL_M - SHOULDER_M)

    def distance_m(self, point: Point) -> float:
        return math.dist(self.at_m, point)

    def reaches(self, point: Point, pitch: float = DOWN, spare_m: float = 0.0) -> bool:
        return NEAREST_M[pitch] + spare_m <= self.distance_m(point) <= self.reach_m - spare_m

    def bearing_rad(self, point: Point) -> float:
        return math.atan2(point[1] - self.at_m[1], point[0] - self.at_m[0])

    def towards(self, bearing_rad: float, meters: float) -> Point:
        return self.at_m[0] + meters * math.cos(bearing_rad), self.at_m[1] + meters * math.sin(bearing_rad)


def wrapped(angle: float, period: float = math.tau) -> float:
    return (angle + period / 2) % period - period / 2
