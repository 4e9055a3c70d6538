"""Where things lie at the start. The seed varies it, within what the scene file allows."""

import math
from contextlib import suppress
from random import Random

from robots.kinds.arm.bench import FINGER_ROOM_M, FLOOR_M, HAND_ROOM_M, WALL_M, Bench, Item, Point
from robots.kinds.arm.state import ItemPose
from robots.plugin import InputError

_FROM_BASES_M = 0.26
_FROM_STACKS_M = 0.08
_TRIES, _TRIAL_SEEDS = 2000, 3


def scattered(bench: Bench, seed: int) -> dict[str, ItemPose]:
    """Place every item: first those with a place of their own, and last those inside others."""
    random = Random(seed)
    poses: dict[str, ItemPose] = {}
    for item in sorted(bench.items.values(), key=lambda item: (item.at_m is None, math.prod(item.scatter_m))):
        poses[item.name] = _on_bench(bench, item, poses, random) if item.at_m else _inside(bench, item, poses, random)
    return poses


def check_room(bench: Bench) -> None:
    """Refuse a bench that no trial seed can lay out. One that only some seeds overfill is refused when it is opened."""
    for seed in range(1, _TRIAL_SEEDS):
        with suppress(InputError):
            scattered(bench, seed)
            return
    scattered(bench, 0)


def _on_bench(bench: Bench, item: Item, poses: dict[str, ItemPose], random: Random) -> ItemPose:
    assert item.at_m
    for _ in range(_TRIES if any(item.scatter_m) else 1):
        x, y = (at + random.uniform(-0.5, 0.5) * side for at, side in zip(item.at_m, item.scatter_m, strict=True))
        if _is_apart(bench, item, (x, y), poses) and (not any(item.scatter_m) or _is_handy(bench, item, (x, y))):
            heading = item.heading_rad + random.uniform(-0.5, 0.5) * item.scatter_rad
            return ItemPose(x, y, item.size_m[2] / 2, heading)
    remedy = "Move it or widen its `scatter`: it must be clear of things, areas and arms, and within an arm's reach."
    raise InputError(bench.path, f"things.{item.sort}", f"there is no room for {item.name}", remedy)


def _is_apart(bench: Bench, item: Item, point: Point, poses: dict[str, ItemPose]) -> bool:
    for name, pose in poses.items():
        other = bench.items[name]
        room_m = 0.0 if item.loose and other.loose else FINGER_ROOM_M
        if math.dist(pose.point, point) < item.radius_m + other.radius_m + room_m:
            return False
        if any(item.scatter_m) and (
            _blocks(bench, item, point, other, pose.point) or _blocks(bench, other, pose.point, item, point)
        ):
            return False
    return all(arm.distance_m(point) > item.radius_m + 0.06 for arm in bench.arms.values())


def _blocks(bench: Bench, item: Item, point: Point, other: Item, other_point: Point) -> bool:
    """Say whether the item lies where a hand would, to grip the other."""
    arms = [arm for arm in bench.arms.values() if other.shape == "vessel" and arm.reaches(other_point, other.pitch)]
    hands = [at for arm in arms for at in other.approach(other_point, arm)]
    return not item.loose and any(math.dist(at, point) < item.radius_m + HAND_ROOM_M for at in hands)


def _is_handy(bench: Bench, item: Item, point: Point) -> bool:
    return (
        bench.holds(point, item.radius_m)
        and any(arm.reaches(point, item.pitch, 0.02) for arm in bench.arms.values())
        and all(arm.distance_m(point) >= _FROM_BASES_M for arm in bench.arms.values())
        and all(
            area.outside_m(point) >= (_FROM_STACKS_M if area.stack else item.radius_m + FINGER_ROOM_M)
            for area in bench.areas.values()
        )
    )


def _inside(bench: Bench, item: Item, poses: dict[str, ItemPose], random: Random) -> ItemPose:
    """Place an item in its container. Beads lie in layers of four, and blocks in a row along their box."""
    assert item.inside
    container, pose = bench.items[item.inside], poses[item.inside]
    company = [other for other in bench.items.values() if other.inside == item.inside]
    index, (length, width, height) = company.index(item), container.size_m
    if item.loose:
        pitch_m = 1.05 * max(other.size_m[0] for other in company)
        angle = index * math.pi / 2 + index // 4 * math.pi / 4 + random.uniform(-0.02, 0.02)
        x, y, lift_m = 0.72 * pitch_m * math.cos(angle), 0.72 * pitch_m * math.sin(angle), index // 4 * pitch_m
        fits = 1.22 * pitch_m < width / 2 - WALL_M and lift_m + pitch_m < height * 0.6
    else:
        slot_m = (0.85 * length - 2 * WALL_M) / len(company)
        play_m = (width - item.size_m[1]) / 2 - WALL_M - FINGER_ROOM_M
        x, y, lift_m = WALL_M - length / 2 + (index + 0.5) * slot_m, random.uniform(-1, 1) * play_m, 0.0
        fits = item.size_m[0] + 0.01 < slot_m and play_m >= 0 and item.size_m[2] < height - FLOOR_M - 0.004
    if not fits:
        remedy = f"Use fewer or smaller things, or a larger {container.shape}."
        raise InputError(bench.path, f"things.{item.sort}", f"{item.name} does not fit inside {item.inside}", remedy)
    return ItemPose(*pose.offset((x, y, FLOOR_M + lift_m + (item.size_m[2] - height) / 2)), pose.heading_rad)
