"""Recognises gestures, and times how long one is held. In any doubt it names none, and none means stop."""

import math
import zlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from robots.plugin import Message, Picture, msg
from robots.plugin.vision import REMEMBERED_PICTURES, Hand, HandModel, load_hands

Point = tuple[float, float, float]
WRIST = 0
THUMB, INDEX, MIDDLE, RING, LITTLE = (tuple(range(first, first + 4)) for first in (1, 5, 9, 13, 17))
"""Each finger's landmarks, from its root to its tip."""
PALM_M = 0.07
"""The length from the wrist to the knuckles.

It is a child's, so that a hand is judged nearer than it is and never farther.
"""
STRAIGHT = 0.85
"""The least distance from a straight finger's root to its tip, as a share of the way along its bones."""
OUT_REACH, FOLDED_REACH = 1.12, 1.0
"""The distance from the wrist to a finger's tip, as a multiple of the way to its middle joint."""
THUMB_CLEAR_PALMS = 0.45
VICTORY_GAP_PALMS = 0.4
"""The least gap between the two tips.

Two fingers side by side are too like one, or like a hand that holds something.
"""
AIM_DEG = 30.0
"""How far off one of the four directions a finger may point. The gaps between them are no gesture."""
LEAST_IN_PLANE = 0.6
"""The least share of a finger's length that lies in the picture. One that points at the camera has no direction."""
_WAYS = ("right", "up", "left", "down")
_RAISED = {"||..": "victory", "|||.": "three", "|..|": "horns"}
"""Gestures by their index, middle, ring and little finger: out or folded."""


def gesture_of(hand: Hand) -> str | None:
    """Name a hand's gesture. Left and right are those of the picture, and so of the robot."""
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
    """Name the gesture of each hand that is held up."""
    return tuple(gesture_of(hand) for hand in hands if is_raised(hand))


def is_raised(hand: Hand) -> bool:
    """Say whether a hand is held up. One that hangs at a person's side neither orders nor objects."""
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
    """Say whether the thumb is clear of the fingers in the picture itself, since the network is least sure of depth."""
    clear = min(math.dist(points[THUMB[-1]][:2], point[:2]) for point in points[INDEX[0] :])
    return clear > THUMB_CLEAR_PALMS * palm and _is_straight(points, THUMB[1:])


def _way(root: Point, tip: Point) -> str | None:
    right, up = tip[0] - root[0], root[1] - tip[1]
    if not math.hypot(right, up) > LEAST_IN_PLANE * math.dist(root, tip):
        return None
    angle_deg = math.degrees(math.atan2(up, right))
    quarter = round(angle_deg / 90)
    return _WAYS[quarter % 4] if abs(angle_deg - 90 * quarter) <= AIM_DEG else None


@dataclass(frozen=True)
class RaisedHand:
    """A hand that is held up, with its gesture if it makes one."""

    gesture: str | None
    centre: tuple[float, float]
    """The middle knuckle, in pixels from the top left."""
    palm_px: float


@dataclass(frozen=True)
class HandsInView:
    """The raised hands of one picture, and the distance of the nearest hand."""

    hands: tuple[RaisedHand, ...]
    nearest_m: float
    fingerprint: int
    """A checksum of the pixels."""

    @property
    def gestures(self) -> tuple[str | None, ...]:
        return tuple(hand.gesture for hand in self.hands)


@dataclass(frozen=True)
class FindHands:
    """A `PictureReader` of hands and their gestures."""

    model: HandModel
    worker: str = "hand model"

    def __call__(self, picture: Picture) -> HandsInView:
        assert picture.lens is not None
        hands = load_hands(self.model).find(picture.image)
        ranges_m = (picture.lens.fx * PALM_M / max(1.0, palm_pixels(hand)) for hand in hands)
        fingerprint = zlib.crc32(picture.image.tobytes())
        raised = (RaisedHand(gesture_of(h), h.points[MIDDLE[0]][:2], palm_pixels(h)) for h in hands if is_raised(h))
        return HandsInView(tuple(raised), min(ranges_m, default=math.inf), fingerprint)


class GestureHold:
    """Times how long one gesture has been held. One picture without the gesture ends it."""

    def __init__(self) -> None:
        self.gesture: str | None = None
        self.why_none = msg("waiting for a picture")
        self.frames = 0
        self._first_s = self._last_s = 0.0
        self._fingerprints: deque[int] = deque(maxlen=REMEMBERED_PICTURES)

    @property
    def held_s(self) -> float:
        return self._last_s - self._first_s

    def see(self, hands_in_view: HandsInView, at_s: float) -> None:
        frozen = hands_in_view.fingerprint in self._fingerprints
        self._fingerprints.append(hands_in_view.fingerprint)
        if frozen:
            self.drop(msg("frozen picture"))
        elif not hands_in_view.gestures:
            self.drop(msg("no hand"))
        elif len(set(hands_in_view.gestures)) > 1:
            self.drop(msg("hands disagree"))
        elif hands_in_view.gestures[0] is None:
            self.drop(msg("unknown gesture"))
        elif hands_in_view.gestures[0] == self.gesture:
            self.frames, self._last_s = self.frames + 1, at_s
        else:
            self.gesture, self.frames, self._first_s, self._last_s = hands_in_view.gestures[0], 1, at_s, at_s

    def drop(self, why: Message) -> None:
        self.gesture, self.frames, self.why_none = None, 0, why
