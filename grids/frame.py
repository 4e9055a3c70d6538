"""Converts between cells and metres, and between the map and a robot's own frames.

Metres follow ROS: x and y are right-handed, and a heading is anticlockwise from x.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

from grids.grid import Cell

Point = tuple[float, float]
"""(x, y) in metres."""
Position = tuple[float, float]
"""(row, column); whole numbers are the centres of cells."""


def shortest_turn_deg(turn_deg: float) -> float:
    """Wrap an angle into the range from -180 up to 180."""
    return (turn_deg + 180) % 360 - 180


@dataclass(frozen=True)
class Pose:
    """A position and heading in metres. It is also the frame of whatever stands there: x ahead, y to its left."""

    x_m: float = 0.0
    y_m: float = 0.0
    heading_deg: float = 0.0

    @property
    def point(self) -> Point:
        return self.x_m, self.y_m

    def to_own(self, point: Point) -> Point:
        """Convert a point into this pose's frame: how far ahead and to the left it lies."""
        return _rotated((point[0] - self.x_m, point[1] - self.y_m), -self.heading_deg)

    def from_own(self, point: Point) -> Point:
        """Convert a point out of this pose's frame."""
        x_m, y_m = _rotated(point, self.heading_deg)
        return self.x_m + x_m, self.y_m + y_m

    def pose_to_own(self, other: "Pose") -> "Pose":
        return Pose(*self.to_own(other.point), shortest_turn_deg(other.heading_deg - self.heading_deg))

    def pose_from_own(self, other: "Pose") -> "Pose":
        return Pose(*self.from_own(other.point), shortest_turn_deg(other.heading_deg + self.heading_deg))


@dataclass(frozen=True)
class Frame:
    """The transform between a grid's cells and the world's metres."""

    rows: int
    cell_m: float
    origin: Pose = Pose()
    """The outer corner of the bottom left cell, facing along the bottom row."""

    def to_metres(self, position: Position) -> Point:
        row, col = position
        return self.origin.from_own(((col + 0.5) * self.cell_m, (self.rows - row - 0.5) * self.cell_m))

    def to_position(self, point: Point) -> Position:
        x_m, y_m = self.origin.to_own(point)
        return self.rows - 0.5 - y_m / self.cell_m, x_m / self.cell_m - 0.5

    def to_cell(self, point: Point) -> Cell:
        """Return the cell that holds a point. It may be off the map."""
        row, col = self.to_position(point)
        return math.floor(row + 0.5), math.floor(col + 0.5)

    def cells_over(self, other: "Frame", cell: Cell) -> Iterator[Cell]:
        """Yield the cells of the rectangle that covers a cell of another frame. They may be off the map."""
        corners = product(*((middle - 0.499, middle + 0.499) for middle in cell))
        rows, cols = zip(*(self.to_cell(other.to_metres((row, col))) for row, col in corners), strict=True)
        return product(range(min(rows), max(rows) + 1), range(min(cols), max(cols) + 1))

    def to_pose(self, position: Position, heading_deg: float) -> Pose:
        """Convert a position and a heading as the map is drawn (0 to the right, 90 to the top) to a world pose."""
        return Pose(*self.to_metres(position), shortest_turn_deg(heading_deg + self.origin.heading_deg))

    def from_pose(self, pose: Pose) -> tuple[Position, float]:
        """Convert a world pose to a position and a heading as the map is drawn."""
        return self.to_position(pose.point), (pose.heading_deg - self.origin.heading_deg) % 360

    def seen_from(self, pose: Pose, cell: Cell) -> Point:
        """Return how many metres ahead and to the left of a pose a cell lies."""
        return pose.to_own(self.to_metres(cell))


@dataclass(frozen=True)
class OdometryFrame:
    """The transform from a robot's odometry to the world. Odometry drifts, and a position fix corrects it."""

    origin: Pose = Pose()

    @classmethod
    def anchored(cls, reported: Pose, actual: Pose) -> Self:
        """Make the frame from a moment at which the robot reported one pose and was known to stand at the other."""
        return cls(actual.pose_from_own(reported.pose_to_own(Pose())))

    def to_world(self, reported: Pose) -> Pose:
        return self.origin.pose_from_own(reported)

    def from_world(self, pose: Pose) -> Pose:
        """Convert a world pose, such as a goal, to the robot's odometry."""
        return self.origin.pose_to_own(pose)

    def drift_m(self, reported: Pose, actual: Pose) -> float:
        return math.dist(self.to_world(reported).point, actual.point)

    def corrected(self, reported: Pose, actual: Pose, trust: float = 1.0) -> Self:
        """Return the frame after a position fix. `trust`, from 0 to 1, is the share of the drift to take out."""
        believed = self.to_world(reported)
        blend = Pose(
            believed.x_m + trust * (actual.x_m - believed.x_m),
            believed.y_m + trust * (actual.y_m - believed.y_m),
            believed.heading_deg + trust * shortest_turn_deg(actual.heading_deg - believed.heading_deg),
        )
        return self.anchored(reported, blend)


def nearest_cell(position: Position) -> Cell:
    return math.floor(position[0] + 0.5), math.floor(position[1] + 0.5)


def heading_between(start: Position, end: Position) -> float:
    """Return the heading from one position to another, in degrees: 0 to the right of the map, 90 to its top."""
    return math.degrees(math.atan2(start[0] - end[0], end[1] - start[1])) % 360


def ahead(position: Position, bearing_deg: float, cells: float) -> Position:
    """Return the position that lies so many cells away along a bearing."""
    bearing = math.radians(bearing_deg)
    return round(position[0] - math.sin(bearing) * cells, 6), round(position[1] + math.cos(bearing) * cells, 6)


def between(start: Position, end: Position, share: float) -> Position:
    """Return the position that lies this share of the way from `start` to `end`."""
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _rotated(point: Point, angle_deg: float) -> Point:
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return point[0] * cos - point[1] * sin, point[0] * sin + point[1] * cos
