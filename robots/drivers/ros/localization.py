"""Tracks a ROS robot's pose: its last fix on the map, carried forward by odometry until the next."""

import math
from collections import deque
from typing import NamedTuple

from grids.frame import OdometryFrame, Pose, shortest_turn_deg
from robots.drivers.ros import messages

STILL_M_S, STILL_DEG_S = 0.02, 2.0
STILL_OVER_S = 0.25
JUMP_M, FASTEST_M_S = 0.2, 3.0
JUMP_DEG, FASTEST_DEG_S = 20.0, 360.0
FIX_AFTER_M, FIX_AFTER_DEG = 0.3, 35.0
"""How far a robot may go before its localizer publishes again."""
SURE_M2 = 0.5
HISTORY = 200


class OdometrySample(NamedTuple):
    """One odometry pose, with when it was measured and when it arrived."""

    stamp_s: float
    """The time of the measurement, by the robot's clock."""
    heard_s: float
    pose: Pose


class Localization:
    """The robot's pose during one connection. One thread writes, and any may read."""

    def __init__(self, before: "Localization | None" = None) -> None:
        """`before` is that of the last connection."""
        self.latest: OdometrySample | None = None
        """The newest odometry. It never jumps, even when a restarted base counts from zero again."""
        self.moving = False
        self.fixes = 0
        self._history: deque[OdometrySample] = deque(maxlen=HISTORY)
        self._spliced = OdometryFrame()
        self._map: OdometryFrame | None = None
        self._sure: OdometryFrame | None = None
        self._early: messages.StampedPose | None = None
        self._earlier_frames: tuple[OdometryFrame, OdometryFrame] | None = None
        if before:
            self._earlier_frames = (before._spliced, before._map) if before._map else before._earlier_frames

    @property
    def pose(self) -> Pose | None:
        return self._map.to_world(self.latest.pose) if self._map and self.latest else None

    @property
    def sure_pose(self) -> Pose | None:
        """The pose as carried forward from the last fix that had a small covariance."""
        return self._sure.to_world(self.latest.pose) if self._sure and self.latest else None

    def add_odometry(self, odometry: messages.OdometryMessage, now_s: float) -> None:
        sample = OdometrySample(odometry.header.at_s, now_s, self._spliced.to_world(odometry.pose))
        if self.latest and _differ(self.latest, sample, FASTEST_M_S, FASTEST_DEG_S, JUMP_M, JUMP_DEG):
            self._spliced = OdometryFrame.anchored(odometry.pose, self.latest.pose)
            sample = sample._replace(pose=self.latest.pose)
        linear, turn_deg_s = odometry.twist.linear, math.degrees(odometry.twist.angular.z)
        # Some sources of odometry leave the twist at zero, so the poses have a say too.
        earlier = next((old for old in reversed(self._history) if now_s - old.heard_s >= STILL_OVER_S), None)
        self.moving = (
            math.hypot(linear.x, linear.y) > STILL_M_S
            or abs(turn_deg_s) > STILL_DEG_S
            or (earlier is not None and _differ(earlier, sample, STILL_M_S, STILL_DEG_S))
        )
        self._history.append(sample)
        self.latest = sample
        if early := self._early:
            self._early = None
            self.add_fix(early)

    def add_fix(self, fix: messages.StampedPose) -> None:
        """Anchor the odometry to a pose from the robot's localizer."""
        if not self._history:
            self._early = fix
            return
        # The fix tells where the robot was at its stamp, which may be a second ago.
        then = min(reversed(self._history), key=lambda sample: abs(sample.stamp_s - fix.header.at_s))
        pose = self._carried_over(then, fix) or fix.pose
        self._map = OdometryFrame.anchored((then if fix.header.at_s else self._history[-1]).pose, pose)
        self._sure = self._map if fix.variance_m2 <= SURE_M2 else self._sure
        self.fixes += 1

    def _carried_over(self, sample: OdometrySample, fix: messages.StampedPose) -> Pose | None:
        """Return the pose by the last connection's frames, if a latched fix is old and they still agree with it.

        A localizer is silent until the robot has gone some way, and taking its old fix for now would lose that way.
        """
        if self.fixes or not self._earlier_frames or not 0 < fix.header.at_s < self._history[0].stamp_s:
            return None
        spliced, on_map = self._earlier_frames
        pose = on_map.to_world(spliced.to_world(sample.pose))
        turned_deg = abs(shortest_turn_deg(pose.heading_deg - fix.pose.heading_deg))
        return pose if math.dist(pose.point, fix.pose.point) <= FIX_AFTER_M and turned_deg <= FIX_AFTER_DEG else None


def _differ(
    old: OdometrySample, new: OdometrySample, m_s: float, deg_s: float, slack_m: float = 0, slack_deg: float = 0
) -> bool:
    """Tell whether two samples are further apart than these speeds explain."""
    seconds = max(new.stamp_s - old.stamp_s, new.heard_s - old.heard_s)
    turned_deg = abs(shortest_turn_deg(new.pose.heading_deg - old.pose.heading_deg))
    return (
        math.dist(old.pose.point, new.pose.point) > slack_m + m_s * seconds or turned_deg > slack_deg + deg_s * seconds
    )
