"""The state of a bench at one moment, what geometry can tell from it, and the motions that change it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robots.kinds.arm.bench import Area, Bench, Item, Point, Vector

Array = NDArray[np.float64]
OPEN_SHARE = 0.9
_TOUCHING_M = 0.004


@dataclass(frozen=True)
class ItemPose:
    """The position and heading of an item's centre."""

    x_m: float
    y_m: float
    z_m: float
    heading_rad: float = 0.0
    upright: bool = True

    @property
    def point(self) -> Point:
        return self.x_m, self.y_m

    def offset(self, by_m: Vector) -> Vector:
        cos, sin = math.cos(self.heading_rad), math.sin(self.heading_rad)
        return self.x_m + cos * by_m[0] - sin * by_m[1], self.y_m + sin * by_m[0] + cos * by_m[1], self.z_m + by_m[2]

    def local(self, point: Point) -> Point:
        cos, sin = math.cos(self.heading_rad), math.sin(self.heading_rad)
        x, y = point[0] - self.x_m, point[1] - self.y_m
        return cos * x + sin * y, cos * y - sin * x


@dataclass(frozen=True, eq=False)
class BenchState:
    """Where every item and arm of a bench is at one moment."""

    bench: Bench
    poses: Mapping[str, ItemPose]
    slid_m: Mapping[str, float] = field(default_factory=dict)
    """How far each box's lid is open."""
    held: Mapping[str, str] = field(default_factory=dict)
    """What each arm has in its grip."""
    steady: frozenset[str] = frozenset()
    """The arms that keep what they hold where it is."""
    joints_m: Mapping[str, tuple[Vector, ...]] = field(default_factory=dict)
    """Each arm's elbow, wrist and tool."""
    qpos: Array = field(default_factory=lambda: np.zeros(0))

    def holder(self, name: str) -> str | None:
        return next((arm for arm, held in self.held.items() if held == name), None)

    def bottom_m(self, name: str) -> float:
        return self.poses[name].z_m - self.bench.items[name].size_m[2] / 2

    def top_m(self, name: str) -> float:
        return self.poses[name].z_m + self.bench.items[name].size_m[2] / 2

    def stands(self, name: str) -> bool:
        """Say whether the item is on the bench itself."""
        return self.bottom_m(name) < _TOUCHING_M

    def grip_m(self, name: str) -> Vector:
        return self.poses[name].offset(self.bench.items[name].grip_m)

    def knob_m(self, box: str) -> Vector:
        return self.poses[box].offset(self.bench.items[box].knob_m(self.slid_m[box]))

    def is_open(self, box: str) -> bool:
        return self.slid_m[box] >= OPEN_SHARE * self.bench.items[box].travel_m

    def is_inside(self, name: str, container: str) -> bool:
        pose, size = self.poses[container], self.bench.items[container].size_m
        x, y = pose.local(self.poses[name].point)
        return abs(x) < size[0] / 2 and abs(y) < size[1] / 2 and abs(self.poses[name].z_m - pose.z_m) < size[2] / 2

    def shut_in(self, name: str) -> str | None:
        return next((b for b in self.slid_m if b != name and not self.is_open(b) and self.is_inside(name, b)), None)

    @cached_property
    def standing(self) -> list[Item]:
        """The items that could be gripped, and are not."""
        return [item for item in self.bench.items.values() if not item.loose and item.name not in self.held.values()]

    @cached_property
    def on_top(self) -> Mapping[str, str]:
        """The item that rests on each item, by name."""
        return {
            lower.name: upper.name
            for upper in self.standing
            if not self.stands(upper.name)
            for lower in self.standing
            if abs(self.bottom_m(upper.name) - self.top_m(lower.name)) < _TOUCHING_M
            and math.dist(self.poses[upper.name].point, self.poses[lower.name].point) < lower.size_m[0] / 2
        }

    def tower(self, area: Area) -> list[str]:
        """List the stack in an area, from the bottom up."""
        feet = [i.name for i in self.standing if self.stands(i.name) and area.outside_m(self.poses[i.name].point) < 0]
        feet.sort(key=lambda name: (name not in self.on_top, math.dist(self.poses[name].point, area.at_m)))
        tower = feet[:1]
        while tower and tower[-1] in self.on_top:
            tower.append(self.on_top[tower[-1]])
        return tower

    def room_m(self, point: Point, but: str = "") -> float:
        """Return how far the nearest thing is from this point of the bench."""
        gaps = [self._gap_m(item, point) for item in self.standing if item.name != but]
        return min(gaps, default=math.inf)

    def _gap_m(self, item: Item, point: Point) -> float:
        pose = self.poses[item.name]
        if item.shape != "box":
            return math.dist(pose.point, point) - item.radius_m
        x, y = pose.local(point)
        return max(item.grip_m[0] - x, x - item.size_m[0] / 2 - item.travel_m, abs(y) - item.size_m[1] / 2)


GRIP, RELEASE, STEADY = "grip", "release", "steady"


@dataclass(frozen=True)
class Cue:
    """A grip, a release or a steady hold, at one frame of a motion."""

    frame: int
    kind: str
    thing: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    """A planned round, as the planner hands it to the physics."""

    frames: Array
    """The postures, by frame and arm."""
    cues: tuple[tuple[int, Cue], ...]
    """The cues, each with its arm's number."""
    arms: frozenset[str]
    start: BenchState
    """The state for which the motion was checked."""
