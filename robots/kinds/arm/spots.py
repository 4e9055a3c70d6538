"""The spots by which things pass from one arm to the next: each is within the reach of both."""

import math
from collections.abc import Iterator
from itertools import combinations

from robots.kinds.arm.bench import Area, Bench, Item
from robots.kinds.arm.design import LEVEL, Arm, Point

SPOTS_A_PAIR = 3
SPOT_M = 0.08
_APART_M = 0.13
_FROM_BASES_M = 0.3
_STEP_M = 0.02


def handover_spots(bench: Bench) -> dict[str, Area]:
    spots: list[Area] = []
    fixed = [item for item in bench.items.values() if item.at_m and not any(item.scatter_m)]
    large = [item for item in bench.items.values() if item.at_m and item.shape != "block"]
    for one, other in combinations(bench.arms.values(), 2):
        before = len(spots)
        # Scattered things keep off the spots, but the large ones crowd them, so their ground is the last resort.
        for avoided in ([*fixed, *large], fixed):
            for point in _between(one, other):
                if len(spots) < before + SPOTS_A_PAIR and _is_clear(bench, point, spots, avoided):
                    spots.append(Area(f"spot {len(spots) + 1}", point, (SPOT_M, SPOT_M), handover=True))
            if len(spots) > before:
                break
    return {spot.name: spot for spot in spots}


def _between(one: Arm, other: Arm) -> Iterator[Point]:
    """Along the line that is as far from one as from the other, from the middle outwards."""
    across = one.bearing_rad(other.at_m) + math.pi / 2
    x, y = one.towards(across - math.pi / 2, one.distance_m(other.at_m) * one.reach_m / (one.reach_m + other.reach_m))
    for step in sorted(range(-45, 46), key=abs):
        point = x + step * _STEP_M * math.cos(across), y + step * _STEP_M * math.sin(across)
        if one.reaches(point, LEVEL, 0.01) and other.reaches(point, LEVEL, 0.01):
            yield point


def _is_clear(bench: Bench, point: Point, spots: list[Area], avoided: list[Item]) -> bool:
    return (
        bench.holds(point, SPOT_M)
        and all(arm.distance_m(point) >= _FROM_BASES_M for arm in bench.arms.values())
        and all(area.outside_m(point) >= 0.1 for area in bench.areas.values())
        and all(math.dist(spot.at_m, point) >= _APART_M for spot in spots)
        and all(
            Area("", item.at_m or point, item.scatter_m).outside_m(point) >= item.radius_m + SPOT_M for item in avoided
        )
    )
