"""The fixed facts of a bench: the arms' dimensions, and the areas, items and jobs of its scene file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

Point = tuple[float, float]
Vector = tuple[float, float, float]

SHOULDER_M = 0.22
PEDESTAL_M, PEDESTAL_RADIUS_M = 0.15, 0.05
TOOL_M = 0.14
"""The length from the wrist to the point between the fingers."""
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
    """One arm: a turret, three pitch joints, a roll joint and two fingers. Its links are as long as its reach needs."""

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
    """Whether things go on top of each other here, and not side by side."""
    handover: bool = False
    aliases: tuple[str, ...] = ()

    def outside_m(self, point: Point) -> float:
        """Return how far the point is beyond the nearest edge; negative within."""
        return max(abs(point[axis] - self.at_m[axis]) - self.size_m[axis] / 2 for axis in (0, 1))


@dataclass(frozen=True)
class Item:
    """One movable object of the scene file."""

    name: str
    sort: str
    """The item's entry in the file. Where that has a count, the items' names are numbered."""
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
        """Whether the item is too small to grip, and so is poured or wiped."""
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
        """Where the item is gripped, from its centre."""
        length, _, height = self.size_m
        if self.shape == "box":
            return -length / 2 - 1.5 * HANDLE_M, 0.0, height / 2 - HANDLE_M / 2
        return 0.0, 0.0, 0.0 if self.shape == "vessel" else max(height / 2 - 0.02, 0.015 - height / 2)

    def approach(self, point: Point, arm: Arm) -> list[Point]:
        """List where the hand lies, from above, if it grips from the side. It needs `HAND_ROOM_M` around each point."""
        away_m, bearing = arm.distance_m(point), arm.bearing_rad(point)
        return [arm.towards(bearing, away_m - back_m) for back_m in (0.055, 0.1, 0.145) if self.pitch == LEVEL]

    def knob_m(self, slid_m: float) -> Vector:
        length, _, height = self.size_m
        return length / 2 - HANDLE_M + slid_m, 0.0, height / 2 + WALL_M + 0.7 * HANDLE_M

    @property
    def travel_m(self) -> float:
        return LID_TRAVEL * self.size_m[0]


@dataclass(frozen=True)
class BenchStep:
    """One step of a job: put, open, pour or wipe all the items of one sort."""

    verb: str
    sort: str
    target: str = ""
    """The area of a `put` or a `wipe`, or the vessel of a `pour`."""
    over: str = ""
    """The area above which that vessel is held."""


@dataclass(frozen=True)
class BenchJob:
    """A job that the scene file declares, with the phrases that ask for it."""

    name: str
    phrases: Mapping[str, tuple[str, ...]]
    steps: tuple[BenchStep, ...]


@dataclass(frozen=True, eq=False)
class Bench:
    """A scene file, read and checked."""

    path: Path
    size_m: Point
    arms: Mapping[str, Arm]
    areas: Mapping[str, Area]
    items: Mapping[str, Item]
    jobs: Mapping[str, BenchJob]

    def of_sort(self, sort: str) -> list[Item]:
        return [item for item in self.items.values() if sort in (item.sort, item.name)]

    def holds(self, point: Point, spare_m: float = 0.0) -> bool:
        return all(spare_m <= point[axis] <= self.size_m[axis] - spare_m for axis in (0, 1))


def lid_of(box: str) -> str:
    return f"{box}/lid"


def box_of(name: str) -> str:
    """Return the name of a lid's box. Any other name stays as it is."""
    return name.removesuffix("/lid")
