"""Names the gesture that a hand makes. In any doubt it names none, and none means stop."""

import math
from collections.abc import Iterable
from itertools import pairwise

from robots.plugin.vision import Hand

Point = tuple[float, float, float]
WRIST = 0
THUMB, INDEX, MIDDLE, RING, LITTLE = (tuple(range(first, first + 4)) for first in (1, 5, 9, 13, 17))
"""Each finger's landmarks, from its root to its tip."""
PALM_M = 0.07
"""From the wrist to the knuckles. It is a child's, so that a hand is judged nearer than it is and never farther."""
STRAIGHT = 0.85
"""From a finger's root to its tip, as a share of the way along its bones."""
OUT_REACH, FOLDED_REACH = 1.12, 1.0
"""From the wrist to a finger's tip, as a multiple of the way to its middle joint."""
THUMB_CLEAR_PALMS = 0.45
VICTORY_GAP_PALMS = 0.4
"""Between the two tips. Two fingers side by side are too like one, or like a hand that holds something."""
AIM_DEG = 30.0
"""How far off one of the four directions a finger may point. The gaps between them are no gesture."""
LEAST_IN_PLANE = 0.6
"""A finger that points at the camera has no direction in the picture."""
_WAYS = ("right", "up", "left", "down")
_RAISED = {"||..": "victory", "|||.": "three", "|..|": "horns"}
"""By the index, middle, ring and little finger: out or folded."""


def gesture_of(hand: Hand) -> str | None:
    """Left and right are those of the picture, and so of the robot."""
    points = hand.points
    if len(points) != LITTLE[-1] + 1 or not all(math.isfinite(n) for point in points for n in point):
        return None
    if (palm := palm_pixels(hand)) <= 0:
        return None
    fingers = "".join(_finger(points, finger) for finger in (INDEX, MIDDLE, RING, LITTLE))
    index_way = _way(points[INDEX[0]], points[INDEX[-1]])
    if fingers == "||||":
        return "open_palm"
    if fingers == "|...":
        return index_way and f"point_{index_way}"
    if fingers == "....":
        if not _thumb_is_out(points, palm):
            return "fist"
        way = _way(points[THUMB[1]], points[THUMB[-1]])
        return way and f"thumb_{way}"
    if _way(points[WRIST], points[MIDDLE[0]]) != "up" or _thumb_is_out(points, palm):
        return None
    if fingers == "||.." and math.dist(points[INDEX[-1]][:2], points[MIDDLE[-1]][:2]) < VICTORY_GAP_PALMS * palm:
        return None
    return _RAISED.get(fingers)


def gestures_shown(hands: Iterable[Hand]) -> tuple[str | None, ...]:
    """One for each hand that is held up."""
    return tuple(gesture_of(hand) for hand in hands if is_raised(hand))


def is_raised(hand: Hand) -> bool:
    """A hand that hangs at a person's side neither orders nor objects."""
    return _way(hand.points[WRIST], hand.points[MIDDLE[0]]) != "down" or gesture_of(hand) == "point_down"


def palm_pixels(hand: Hand) -> float:
    return max(math.dist(hand.points[WRIST], hand.points[finger[0]]) for finger in (INDEX, MIDDLE))


def _finger(points: tuple[Point, ...], finger: tuple[int, ...]) -> str:
    tip, joint = (math.dist(points[WRIST], points[at]) for at in (finger[-1], finger[1]))
    if tip > joint * OUT_REACH and _is_straight(points, finger):
        return "|"
    return "." if tip < joint * FOLDED_REACH else "?"


def _is_straight(points: tuple[Point, ...], joints: tuple[int, ...]) -> bool:
    bones = sum(math.dist(points[a], points[b]) for a, b in pairwise(joints))
    return math.dist(points[joints[0]], points[joints[-1]]) > STRAIGHT * bones


def _thumb_is_out(points: tuple[Point, ...], palm: float) -> bool:
    """Clear of the fingers in the picture itself, since the network is least sure of depth."""
    clear = min(math.dist(points[THUMB[-1]][:2], point[:2]) for point in points[INDEX[0] :])
    return clear > THUMB_CLEAR_PALMS * palm and _is_straight(points, THUMB[1:])


def _way(root: Point, tip: Point) -> str | None:
    right, up = tip[0] - root[0], root[1] - tip[1]
    if not math.hypot(right, up) > LEAST_IN_PLANE * math.dist(root, tip):
        return None
    angle_deg = math.degrees(math.atan2(up, right))
    quarter = round(angle_deg / 90)
    return _WAYS[quarter % 4] if abs(angle_deg - 90 * quarter) <= AIM_DEG else None
