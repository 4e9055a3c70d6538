"""The example barn, and a judge who reads the twin's true state."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robots.kinds.forklift.simulation.mast_twin import MastTwin
from robots.kinds.forklift.simulation.yard import Bale
from robots.loader.site import site_from
from robots.site.model import Site
from robots.site.tomlfile import read_toml

SITE = Path(__file__).parents[2] / "examples" / "bales" / "site.toml"
FORKLIFT, TRUCK = "forklift-1", "truck"


def barn(seed: int, bales: dict[str, Any] | None = None, robot: dict[str, Any] | None = None, **storage: int) -> Site:
    data = read_toml(SITE)
    data["simulation"]["seed"] = seed
    data["vision"]["bales"] |= bales or {}
    data["robots"][FORKLIFT] |= robot or {}
    data["zones"]["barn"]["storage"] |= storage
    return site_from(SITE, data)


@dataclass(frozen=True)
class ExpectedLoad:
    """What one `load` should do, worked out beforehand."""

    twin: MastTwin
    pile: str
    taken: Bale
    placed: Bale
    on_truck: int

    @classmethod
    def of(cls, twin: MastTwin, pile: str) -> "ExpectedLoad":
        size, bales, loaded = twin.settings, twin.yard.bales(pile), twin.yard.bales(TRUCK)
        lefts_m = [bales[0].pose.to_own(bale.pose.point)[1] for bale in bales]
        leftmost = (b for b, left_m in zip(bales, lefts_m, strict=True) if left_m > max(lefts_m) - size.width_m / 2)
        stacks = (
            (slot, [bale for bale in loaded if math.dist(bale.pose.point, slot.point) < size.width_m / 2])
            for slot in twin.yard.slots()
        )
        slot, stack = next((slot, stack) for slot, stack in stacks if len(stack) < size.layers)
        below = max(stack, key=lambda bale: bale.up_m, default=Bale(slot, size.truck.bed_m - size.height_m / 2))
        placed = Bale(below.pose, below.up_m + size.height_m)
        return cls(twin, pile, max(leftmost, key=lambda bale: bale.up_m), placed, len(loaded))

    def error_m(self) -> float:
        """Measure how far the placed bale is from where it belongs: infinity unless the right bale got there."""
        loaded = self.twin.yard.bales(TRUCK)
        if len(loaded) != self.on_truck + 1 or self.taken in self.twin.yard.bales(self.pile):
            return math.inf
        return math.dist((*loaded[-1].pose.point, loaded[-1].up_m), (*self.placed.pose.point, self.placed.up_m))
