"""A scene once its file has been read: everything about the bench that does not change."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from robots.kinds.arm.design import DOWN, LEVEL, Arm, Point, Vector

WALL_M = 0.005
FLOOR_M = 0.012
HANDLE_M = 0.03
"""The side of a box's handle and of the knob on its lid."""
FINGER_ROOM_M, HAND_ROOM_M = 0.025, 0.06
LID_TRAVEL = 0.95
"""How far a lid slides, as a share of its box's length."""


@dataclass(frozen=True)
class Area:
    """A marked part of the bench."""

    name: str
    at_m: Point
    size_m: Point
    stack: bool = False
    """Things go on top of each other here, and not side by side."""
    handover: bool = False
    aliases: tuple[str, ...] = ()

    def outside_m(self, point: Point) -> float:
        """How far the point is beyond the nearest edge; negative within."""
        return max(abs(point[axis] - self.at_m[axis]) - self.size_m[axis] / 2 for axis in (0, 1))


@dataclass(frozen=True)
class Item:
    name: str
    sort: str
    """Its entry in the file. Where that has a count, the items' names are numbered."""
    shape: str
    size_m: Vector
    colour: str
    at_m: Point | None
    scatter_m: Point
    inside: str | None
    heading_rad: float
    scatter_rad: float
    aliases: tuple[str, ...] = ()

    @property
    def loose(self) -> bool:
        """It is too small to grip, and is poured or wiped."""
        return self.shape in ("bead", "crumb")

    @property
    def pitch(self) -> float:
        return LEVEL if self.shape == "vessel" else DOWN

    @property
    def radius_m(self) -> float:
        length, width, _ = self.size_m
        return length / 2 if self.shape == "vessel" else math.hypot(length, width) / 2

    @property
    def grip_m(self) -> Vector:
        """Where it is gripped, from its centre."""
        length, _, height = self.size_m
        if self.shape == "box":
            return -length / 2 - 1.5 * HANDLE_M, 0.0, height / 2 - HANDLE_M / 2
        return 0.0, 0.0, 0.0 if self.shape == "vessel" else max(height / 2 - 0.02, 0.015 - height / 2)

    def approach(self, point: Point, arm: Arm) -> list[Point]:
        """Where the hand lies on the bench's plan, if it grips from the side. It needs `HAND_ROOM_M` around each."""
        away_m, bearing = arm.distance_m(point), arm.bearing_rad(point)
        return [arm.towards(bearing, away_m - back_m) for back_m in (0.055, 0.1, 0.145) if self.pitch == LEVEL]

    def knob_m(self, slid_m: float) -> Vector:
        length, _, height = self.size_m
        return length / 2 - HANDLE_M + slid_m, 0.0, height / 2 + WALL_M + 0.7 * HANDLE_M

    @property
    def travel_m(self) -> float:
        return LID_TRAVEL * self.size_m[0]


@dataclass(frozen=True)
class JobStep:
    verb: str
    sort: str
    target: str = ""
    """The area of a `put` or a `wipe`, or the vessel of a `pour`."""
    over: str = ""
    """The area above which that vessel is held."""


@dataclass(frozen=True)
class Job:
    name: str
    phrases: Mapping[str, tuple[str, ...]]
    steps: tuple[JobStep, ...]


@dataclass(frozen=True, eq=False)
class Bench:
    path: Path
    size_m: Point
    arms: Mapping[str, Arm]
    areas: Mapping[str, Area]
    items: Mapping[str, Item]
    jobs: Mapping[str, Job]

    def of_sort(self, sort: str) -> list[Item]:
        return [item for item in self.items.values() if sort in (item.sort, item.name)]

    def holds(self, point: Point, spare_m: float = 0.0) -> bool:
        return all(spare_m <= point[axis] <= self.size_m[axis] - spare_m for axis in (0, 1))


def lid_of(box: str) -> str:
    return f"{box}/lid"


def box_of(name: str) -> str:
    """Of a lid. Any other name stays as it is."""
    return name.removesuffix("/lid")
