"""Where each simulated bale and the truck truly stand. Only twins, and whoever judges them, may look here."""

from __future__ import annotations

import math
import threading
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING

from grids.frame import Frame, Pose
from robots.kinds.forklift.storage import storage_in

if TYPE_CHECKING:
    from robots.kinds.forklift.settings import BaleSettings
    from robots.plugin import Stack, World, Zone

TRUCK_M, TRUCK_DEG = 0.05, 2.0
"""How far from its proper place the truck may be parked."""
STACK_M, STACK_DEG = 0.02, 3.0
BALE_M = 0.01
"""How untidily the stacks, and the bales within one, stand at the start."""
REACH_SHARE = 0.6
"""The share of the mast's reach at which the truck's bales stand."""


@dataclass(frozen=True)
class Bale:
    """Where one simulated bale truly is."""

    pose: Pose
    """The pose of the bale's middle, facing away from the forklift that stacked it."""
    up_m: float


def random_offset(random: Random, meters: float, degrees: float) -> Pose:
    return Pose(random.uniform(-meters, meters), random.uniform(-meters, meters), random.uniform(-degrees, degrees))


class Yard:
    """The true bales and truck of one zone. A stack whose count in the world was changed from outside is built anew."""

    def __init__(self, world: World, zone: Zone, settings: BaleSettings) -> None:
        storage = storage_in(zone)
        assert storage is not None
        self._world, self._zone, self._settings, self._storage = world, zone, settings, storage
        self.frame = Frame(zone.grid.rows, zone.cell_m)
        self._seed = f"{world.site.simulation.seed} {zone.name}"
        ahead_m = settings.mast.clamp_m + REACH_SHARE * settings.mast.reach_m - settings.length_m / 2
        edge = self._middle(storage.truck).pose_from_own(Pose(ahead_m - settings.truck.inset_m))
        self.truck: Pose | None = edge.pose_from_own(random_offset(Random(self._seed), TRUCK_M, TRUCK_DEG))
        """The pose of the truck's marker, facing into the truck. None while the truck is away."""
        self._bales: dict[str, tuple[Bale, ...]] = {}
        self._lock = threading.RLock()

    def bales(self, stack: str) -> tuple[Bale, ...]:
        with self._lock:
            if len(self._bales.setdefault(stack, ())) != (count := self._world.stock[self._zone.name][stack]):
                self._bales[stack] = self._built(self._zone.stacks[stack], count)
            return self._bales[stack]

    def arrange(self, stack: str, bales: tuple[Bale, ...]) -> None:
        with self._lock:
            self._bales[stack], self._world.stock[self._zone.name][stack] = bales, len(bales)

    def near(self, pose: Pose, within_m: float) -> list[tuple[str, Bale]]:
        """List each bale of the stacks within this distance, with its stack's name."""
        stacks = (s for s in self._storage.stacks if self._gap_m(s, pose) <= within_m)
        return [(stack.name, bale) for stack in stacks for bale in self.bales(stack.name)]

    def stack_at(self, pose: Pose) -> str:
        if self.is_over_bed(pose):
            return self._storage.truck.name
        return min(self._storage.stacks, key=lambda stack: self._gap_m(stack, pose)).name

    def slots(self) -> list[Pose]:
        """List where the truck's stacks belong, the leftmost first."""
        back_m, truck = self._settings.truck.inset_m + self._settings.length_m / 2, self.truck
        return [truck.pose_from_own(Pose(back_m, left_m)) for left_m in self._settings.slots_m] if truck else []

    @property
    def bed_m(self) -> tuple[float, float]:
        """The length of the truck's bed, away from the forklift, and its width."""
        settings = self._settings
        return settings.truck.inset_m + 2 * settings.length_m, 2 * (settings.slots_m[0] + settings.width_m)

    def is_over_bed(self, pose: Pose) -> bool:
        if self.truck is None:
            return False
        back_m, left_m = self.truck.to_own(pose.point)
        return 0 < back_m < self.bed_m[0] and abs(left_m) < self.bed_m[1] / 2

    def _gap_m(self, stack: Stack, pose: Pose) -> float:
        where = self.truck if stack is self._storage.truck else self._middle(stack)
        return math.dist(where.point, pose.point) if where else math.inf

    def _middle(self, stack: Stack) -> Pose:
        return self.frame.to_pose(stack.cell, stack.heading_deg or 0.0)

    def _built(self, stack: Stack, count: int) -> tuple[Bale, ...]:
        """Build a stack of so many bales.

        The truck is filled from the left. A pile's bales are shared at random among the stacks that fit.
        """
        settings, random = self._settings, Random(f"{self._seed} {stack.name} {count}")
        if stack is self._storage.truck:
            feet, floor_m = self.slots(), settings.truck.bed_m
            chosen = [number // settings.layers for number in range(count)] if feet else []
        else:
            pitch_m = settings.width_m + settings.truck.gap_m
            wide = max(1, int(min(settings.pile_m, self._zone.cell_m) / pitch_m + 1e-9))
            feet = [self._middle(stack).pose_from_own(Pose(0, ((wide - 1) / 2 - n) * pitch_m)) for n in range(wide)]
            feet, floor_m = [foot.pose_from_own(random_offset(random, STACK_M, STACK_DEG)) for foot in feet], 0.0
            chosen = random.sample(list(range(wide)) * max(settings.layers, math.ceil(count / wide)), count)
        return tuple(
            Bale(
                feet[column % len(feet)].pose_from_own(random_offset(random, BALE_M, 1.0)),
                floor_m + (chosen[:number].count(column) + 0.5) * settings.height_m,
            )
            for number, column in enumerate(chosen)
        )
