"""Reads the hands in a picture, and counts for how long a gesture has been held."""

import math
import zlib
from collections import deque
from dataclasses import dataclass

from robots.kinds.gestures.shapes import MIDDLE, PALM_M, gesture_of, is_raised, palm_pixels
from robots.plugin import Message, Picture, msg
from robots.plugin.vision import REMEMBERED_PICTURES, HandModel, load_hands


@dataclass(frozen=True)
class RaisedHand:
    gesture: str | None
    centre: tuple[float, float]
    """The middle knuckle, in pixels from the top left."""
    palm_px: float


@dataclass(frozen=True)
class Signs:
    hands: tuple[RaisedHand, ...]
    nearest_m: float
    fingerprint: int
    """Of the pixels."""

    @property
    def gestures(self) -> tuple[str | None, ...]:
        return tuple(hand.gesture for hand in self.hands)


@dataclass(frozen=True)
class ReadSigns:
    model: HandModel
    worker: str = "hand model"

    def __call__(self, picture: Picture) -> Signs:
        assert picture.lens is not None
        hands = load_hands(self.model).find(picture.image)
        ranges_m = (picture.lens.fx * PALM_M / max(1.0, palm_pixels(hand)) for hand in hands)
        fingerprint = zlib.crc32(picture.image.tobytes())
        raised = (RaisedHand(gesture_of(h), h.points[MIDDLE[0]][:2], palm_pixels(h)) for h in hands if is_raised(h))
        return Signs(tuple(raised), min(ranges_m, default=math.inf), fingerprint)


class Hold:
    """One picture without the gesture ends it."""

    def __init__(self) -> None:
        self.gesture: str | None = None
        self.why_none = msg("waiting for a picture")
        self.frames = 0
        self._first_s = self._last_s = 0.0
        self._fingerprints: deque[int] = deque(maxlen=REMEMBERED_PICTURES)

    @property
    def held_s(self) -> float:
        return self._last_s - self._first_s

    def see(self, signs: Signs, at_s: float) -> None:
        frozen = signs.fingerprint in self._fingerprints
        self._fingerprints.append(signs.fingerprint)
        if frozen:
            self.drop(msg("frozen picture"))
        elif not signs.gestures:
            self.drop(msg("no hand"))
        elif len(set(signs.gestures)) > 1:
            self.drop(msg("hands disagree"))
        elif signs.gestures[0] is None:
            self.drop(msg("unknown gesture"))
        elif signs.gestures[0] == self.gesture:
            self.frames, self._last_s = self.frames + 1, at_s
        else:
            self.gesture, self.frames, self._first_s, self._last_s = signs.gestures[0], 1, at_s, at_s

    def drop(self, why: Message) -> None:
        self.gesture, self.frames, self.why_none = None, 0, why
