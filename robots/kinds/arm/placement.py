"""Where on the bench a thing can be put down, and the lanes along which crumbs are wiped."""

import math
from collections.abc import Iterator
from itertools import product

from robots.kinds.arm.bench import FINGER_ROOM_M, HAND_ROOM_M, Area, Arm, Item, Point, Vector
from robots.kinds.arm.state import BenchState

Lane = tuple[Point, Point]
MOST_LANES = 4
_GRID_M = 0.03


def slots(area: Area, item: Item) -> list[Point]:
    """List the points at which the whole item is within an area, from the corners inwards, which wastes least room."""
    if area.stack or area.handover:
        return [area.at_m]
    axes = []
    for at_m, side_m in zip(area.at_m, area.size_m, strict=True):
        play_m = max(0.0, side_m / 2 - item.radius_m)
        steps = min(int(play_m / _GRID_M), 8)
        axes.append([at_m + play_m * step / (steps or 1) for step in range(-steps, steps + 1)])
    return sorted(product(axes[0], axes[1]), key=lambda point: -round(math.dist(point, area.at_m), 4))


def is_free(state: BenchState, item: Item, point: Point, *arms: Arm) -> bool:
    """Say whether there is room for the item, and for the hand of each of these arms."""
    return state.room_m(point, but=item.name) >= item.radius_m + FINGER_ROOM_M - 0.002 and all(
        state.room_m(at, but=item.name) >= HAND_ROOM_M for arm in arms for at in item.approach(point, arm)
    )


def landings(state: BenchState, arm: Arm, item: Item, area: Area | None) -> Iterator[Vector]:
    """List where this arm could rest the item's underside, the best first."""
    if area and area.stack and (tower := [name for name in state.tower(area) if name != item.name]):
        # Above the foot, because errors would add up from each top to the next.
        if arm.reaches(point := state.poses[tower[0]].point, item.pitch):
            yield *point, state.top_m(tower[-1])
        return
    for point in slots(area, item) if area else _aside(state, arm, item):
        if arm.reaches(point, item.pitch) and is_free(state, item, point, arm):
            yield *point, 0.0


def _aside(state: BenchState, arm: Arm, item: Item) -> Iterator[Point]:
    """List places out of the way of other work: where the item belongs, and then those near where it is."""
    bench, here = state.bench, state.poses[item.name].point
    around = [arm.towards(math.radians(degrees), cm / 100) for degrees in range(0, 360, 12) for cm in range(28, 90, 7)]
    crumbs = [state.poses[other.name].point for other in bench.items.values() if other.shape == "crumb"]
    home = [item.at_m] if item.at_m and item.shape != "block" else []
    for point in (*home, *sorted(around, key=lambda point: math.dist(point, here))):
        if (
            bench.holds(point, item.radius_m)
            and all(area.outside_m(point) > item.radius_m + FINGER_ROOM_M for area in bench.areas.values())
            and all(other.distance_m(point) > 0.26 for other in bench.arms.values())
            and all(math.dist(crumb, point) > item.radius_m + 0.02 for crumb in crumbs)
        ):
            yield point


def strays(state: BenchState, sort: str, area: Area) -> list[Point]:
    """List the crumbs that are not in the area yet."""
    points = [state.poses[item.name].point for item in state.bench.of_sort(sort)]
    return [point for point in points if area.outside_m(point) > 0]


def lanes(crumbs: list[Point], area: Area, sponge: Item) -> list[Lane]:
    """Plan the lanes to wipe.

    Each starts behind the farthest crumb that is left, so the sponge never comes down on one.
    """
    found: list[Lane] = []
    left = sorted(crumbs, key=lambda point: math.dist(point, area.at_m))
    length_m, width_m, _ = sponge.size_m
    while left and len(found) < MOST_LANES:
        far_m = math.dist(left[-1], area.at_m)
        out_x, out_y = (left[-1][0] - area.at_m[0]) / far_m, (left[-1][1] - area.at_m[1]) / far_m
        start, end = ((area.at_m[0] + m * out_x, area.at_m[1] + m * out_y) for m in (far_m + width_m / 2 + 0.02, 0.02))
        found.append((start, end))
        left = [p for p in left if abs((p[0] - start[0]) * out_y - (p[1] - start[1]) * out_x) > length_m / 2 - 0.015]
    return found
