"""Tracks where Spot's vision frame lies on the map. The frame's origin is the pose in which the robot was booted."""

import math

from grids.frame import OdometryFrame, Pose, shortest_turn_deg
from robots.site.robot import Robot

AT_START_M, AT_START_DEG = 0.2, 5.0


class SpotLocalization:
    """Places Spot on the map from its start or from fiducials.

    Where it stands when the station starts does not matter.
    """

    def __init__(self, robot: Robot) -> None:
        frame, options = robot.zone.frame, robot.options
        self._start = frame.to_pose(robot.zone.position_of(robot.start), robot.heading_deg)
        self._tags = {tag.id: frame.to_pose(tag.at, tag.facing_deg) for tag in options.fiducials}
        self._booted = OdometryFrame(self._start) if options.booted_at_start else None
        self.odometry = self._booted
        """The vision frame's place on the map, or None while that is unknown."""
        self._last: Pose | None = None

    @property
    def trouble(self) -> str:
        if self.odometry or not self._booted:
            return ""
        remedy = "Walk it to a fiducial" if self._tags else "Boot it at its start, and restart the station"
        return f"localization lost: it was rebooted away from its start. {remedy}"

    def on_map(self, seen: Pose) -> Pose | None:
        """Convert the body's pose from the vision frame to the map, if that is possible."""
        odometry = self.odometry
        self._last = odometry.to_world(seen) if odometry else None
        return self._last

    def rebooted(self) -> None:
        """Note a reboot. The frame has moved to wherever the robot lay, which is known only if that was its start."""
        last = self._last
        at_start = (
            last is not None
            and math.dist(last.point, self._start.point) <= AT_START_M
            and abs(shortest_turn_deg(last.heading_deg - self._start.heading_deg)) <= AT_START_DEG
        )
        self.odometry = self._booted if at_start else None

    def knows(self, tag: int) -> bool:
        return tag in self._tags

    def sighted(self, tag: int, seen: Pose) -> float:
        """Take a fix from a tag's pose in the vision frame. Return the drift, which is infinite for a first fix."""
        before, self.odometry = self.odometry, OdometryFrame.anchored(seen, self._tags[tag])
        return before.drift_m(seen, self._tags[tag]) if before else math.inf
