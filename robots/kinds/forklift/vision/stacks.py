"""Bales in the gripper's frame, grouped into stacks."""

from collections.abc import Iterable
from dataclasses import dataclass

from robots.kinds.forklift.settings import BaleSettings


@dataclass(frozen=True)
class Spot:
    """Where the middle of a bale is, or is to be."""

    ahead_m: float
    left_m: float
    up_m: float


def stack_tops(bales: Iterable[Spot], settings: BaleSettings) -> list[Spot]:
    """The top bale of each stack of the front row, the leftmost first."""
    tops: list[Spot] = []
    for bale in sorted(bales, key=lambda bale: -bale.up_m):
        if not any(is_in_line(bale, top, settings) for top in tops):
            tops.append(bale)
    front_m = min((top.ahead_m for top in tops), default=0.0)
    return sorted((top for top in tops if top.ahead_m - front_m < settings.length_m / 2), key=lambda top: -top.left_m)


def is_in_line(one: Spot, other: Spot, settings: BaleSettings) -> bool:
    """One is above the other."""
    aside_m, behind_m = abs(one.left_m - other.left_m), abs(one.ahead_m - other.ahead_m)
    return aside_m < settings.width_m / 2 and behind_m < settings.length_m / 2
