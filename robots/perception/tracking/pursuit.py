"""The velocity that brings a robot to its distance from a person, and no nearer to anyone."""

import cmath
import math
from collections.abc import Iterable

from robots.perception.tracking.tracker import PersonTrack, relative
from robots.site.robot import Scene
from robots.skills.steering import Stick, obstacle_ahead

CLOSING_PER_S, TURNING_PER_S = 0.8, 1.5
"""The share of the distance, and of the angle, that is made up in a second. More would swing on late video."""
STEADY_M, STEADY_DEG = 0.15, 2.0
AHEAD_DEG = 35.0
"""Beyond this it only turns."""
LANE_M = 1.0
"""Someone this near the robot's line is in its way."""


def towards(target: PersonTrack, others: Iterable[PersonTrack], scene: Scene) -> Stick:
    """It never backs away, since it does not see behind it."""
    robot, state = scene.robot, scene.state
    offset = relative(target.expected(scene.now_s), robot, state)
    bearing_deg = math.degrees(cmath.phase(offset))
    in_lane = [relative(spot, robot, state) for other in others for spot in (other.spot, other.expected(scene.now_s))]
    gaps_m = [abs(spot) for spot in in_lane if spot.real > 0 and abs(spot.imag) < LANE_M]
    room_m = min([abs(relative(target.spot, robot, state)), *gaps_m]) - robot.vision.follow_m
    closing_m_s = CLOSING_PER_S * room_m * (room_m > STEADY_M) * max(0.0, 1 - (bearing_deg / AHEAD_DEG) ** 2)
    turn_deg_s = TURNING_PER_S * bearing_deg * (abs(bearing_deg) > STEADY_DEG)
    return Stick(forward=closing_m_s / robot.limits.speed_m_s, turn=turn_deg_s / robot.limits.turn_deg_s)


def is_barred(scene: Scene) -> bool:
    """Whether the map has an obstacle or a keep-out cell within what two velocities at full speed could cover."""
    return obstacle_ahead(scene, 2 * scene.robot.limits.speed_m_s) is not None
