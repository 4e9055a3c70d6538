"""Splits Spot's routes into straight walks and turns on the spot.

Progress along one is counted in seconds at its speed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from grids.frame import Frame, Point, Pose, Position, shortest_turn_deg
from grids.search.manual_route import corners

ARRIVED_M, ARRIVED_DEG = 0.12, 8.0
LEAST_M, LEAST_DEG = 0.03, 2.0
"""The smallest tolerances, since Spot places itself no better."""
LEEWAY_M = 0.3
LEAST_LEEWAY_M = 0.2
AHEAD_S = 2.5
NEAREST_GOAL_M, FARTHEST_GOAL_M, FARTHEST_GOAL_DEG = 0.4, 2.0, 120.0


@dataclass(frozen=True)
class WalkSegment:
    """A straight walk that keeps the heading of `start`."""

    start: Pose
    end: Point
    speed_m_s: float
    leeway_m: float = LEEWAY_M

    @property
    def length_m(self) -> float:
        return math.dist(self.start.point, self.end)

    @property
    def duration_s(self) -> float:
        return self.length_m / self.speed_m_s

    @property
    def ahead_s(self) -> float:
        """How far ahead of the robot a goal is put, and so how far it goes on when the link is lost."""
        return min(max(AHEAD_S * self.speed_m_s, NEAREST_GOAL_M), FARTHEST_GOAL_M) / self.speed_m_s

    def at(self, done_s: float) -> Pose:
        """Return the pose after so many seconds of the walk."""
        return self._line.pose_from_own(
            Pose(done_s * self.speed_m_s, 0.0, self.start.heading_deg - self._line.heading_deg)
        )

    def done_s(self, pose: Pose, before_s: float) -> float:
        """Return how many seconds of the walk a pose has covered."""
        return self._line.to_own(pose.point)[0] / self.speed_m_s

    def strays(self, pose: Pose) -> bool:
        along_m, aside_m = self._line.to_own(pose.point)
        return max(abs(aside_m), -along_m, along_m - self.length_m) > self.leeway_m

    def arrived(self, pose: Pose) -> bool:
        return math.dist(pose.point, self.end) <= min(ARRIVED_M, max(LEAST_M, self.length_m / 2))

    @property
    def _line(self) -> Pose:
        return replace(self.start, heading_deg=_bearing_deg(self.start.point, self.end))


@dataclass(frozen=True)
class TurnSegment:
    """A turn on the spot."""

    start: Pose
    degrees: float
    """The angle to the left, which may be more than a full circle."""
    rate_deg_s: float
    leeway_m: float = LEEWAY_M

    @property
    def duration_s(self) -> float:
        return abs(self.degrees) / self.rate_deg_s

    @property
    def ahead_s(self) -> float:
        """How far ahead a goal is put: under half a circle, because Spot takes the shorter way round."""
        return FARTHEST_GOAL_DEG / self.rate_deg_s

    def at(self, done_s: float) -> Pose:
        return self.start.pose_from_own(Pose(heading_deg=done_s * self._left_deg_s))

    def done_s(self, pose: Pose, before_s: float) -> float:
        return before_s + shortest_turn_deg(pose.heading_deg - self.at(before_s).heading_deg) / self._left_deg_s

    def strays(self, pose: Pose) -> bool:
        return math.dist(pose.point, self.start.point) > self.leeway_m

    def arrived(self, pose: Pose) -> bool:
        off_deg = abs(shortest_turn_deg(pose.heading_deg - self.start.heading_deg - self.degrees))
        return off_deg <= min(ARRIVED_DEG, max(LEAST_DEG, abs(self.degrees) / 2))

    @property
    def _left_deg_s(self) -> float:
        return math.copysign(self.rate_deg_s, self.degrees)


Segment = WalkSegment | TurnSegment


def route_segments(
    pose: Pose,
    path: Sequence[Position],
    frame: Frame,
    speed_m_s: float,
    turn_deg_s: float,
    heading_deg: float | None = None,
) -> list[Segment]:
    """List the segments from a pose in the path's first cell along its points, facing forwards, to a last heading."""
    leeway_m = max(frame.cell_m / 2, LEAST_LEEWAY_M)
    points = [frame.to_metres(cell) for cell in (path[0], *(corners(path) if len(path) > 1 else ()))]
    found: list[Segment] = []
    if math.dist(pose.point, points[0]) > ARRIVED_M and not _heads_along(pose, points):
        found.append(WalkSegment(pose, points[0], speed_m_s, leeway_m))
        pose = Pose(*points[0], pose.heading_deg)
    for start, end in pairwise(points):
        bearing_deg = _bearing_deg(start, end)
        if abs(degrees := shortest_turn_deg(bearing_deg - pose.heading_deg)) > ARRIVED_DEG:
            found.append(TurnSegment(pose, degrees, turn_deg_s, leeway_m))
        found.append(WalkSegment(Pose(*start, bearing_deg), end, speed_m_s, leeway_m))
        pose = Pose(*end, bearing_deg)
    last_deg = pose.heading_deg if heading_deg is None else frame.to_pose(path[-1], heading_deg).heading_deg
    if abs(degrees := shortest_turn_deg(last_deg - pose.heading_deg)) > ARRIVED_DEG:
        found.append(TurnSegment(pose, degrees, turn_deg_s, leeway_m))
    return found


def _heads_along(pose: Pose, points: Sequence[Point]) -> bool:
    """Tell whether the robot is on the first segment already, so that going back to its cell's centre gains nothing."""
    if len(points) < 2:
        return False
    along_m, aside_m = Pose(*points[0], _bearing_deg(*points[:2])).to_own(pose.point)
    return along_m >= 0 and abs(aside_m) <= ARRIVED_M


def _bearing_deg(start: Point, end: Point) -> float:
    return math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
