"""What the pixels inside a person's box say: their colours, and their depth."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from backends.vision.detection import Box
from robots.core.driver import Picture

_HUES = ("red", "orange", "yellow", "green", "blue", "purple", "red")
_HUE_ENDS_DEG = (12, 42, 70, 170, 260, 335)
COLOURS = (*_HUES[:-1], "black", "grey", "white")
_UPPER, _LOWER = (0.2, 0.55), (0.55, 0.9)
_MARGIN = 0.2
"""The share of a box's width, on each side, that is mostly background."""


@dataclass(frozen=True)
class Appearance:
    """A person's clothes, as the share of each of `COLOURS` above and below the waist."""

    upper: tuple[float, ...]
    lower: tuple[float, ...]

    @property
    def colours(self) -> tuple[str, str]:
        return COLOURS[int(np.argmax(self.upper))], COLOURS[int(np.argmax(self.lower))]

    def likeness(self, other: "Appearance") -> float:
        """Return how alike two appearances are, from 0 to 1."""
        pairs = zip(self.upper + self.lower, other.upper + other.lower, strict=True)
        return sum(math.sqrt(own * theirs) for own, theirs in pairs) / 2

    def blended(self, other: "Appearance", share: float) -> "Appearance":
        def mix(own: tuple[float, ...], theirs: tuple[float, ...]) -> tuple[float, ...]:
            return tuple(a + share * (b - a) for a, b in zip(own, theirs, strict=True))

        return Appearance(mix(self.upper, other.upper), mix(self.lower, other.lower))


def appearance_of(image: Image.Image, box: Box) -> Appearance:
    return Appearance(_shares(image.crop(_band(box, _UPPER))), _shares(image.crop(_band(box, _LOWER))))


def depth_of(picture: Picture, box: Box) -> float | None:
    """Return the depth of the nearer part of a person's chest, so that a wall behind does not count."""
    if picture.depth_m is None:
        return None
    left, top, right, bottom = _band(box, _UPPER)
    depths = picture.depth_m[top:bottom, left:right]
    known = depths[np.isfinite(depths) & (depths > 0)]
    return float(np.percentile(known, 25)) if known.size * 2 > depths.size else None


def _band(box: Box, shares: tuple[float, float]) -> tuple[int, int, int, int]:
    left, top = int(box.left + _MARGIN * box.width), int(box.top + shares[0] * box.height)
    right, bottom = int(box.right - _MARGIN * box.width), int(box.top + shares[1] * box.height)
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _shares(patch: Image.Image) -> tuple[float, ...]:
    hue, saturation, value = np.asarray(patch.resize((16, 16)).convert("HSV"), np.float32).reshape(-1, 3).T / 255
    hued = np.digitize(hue * 360, _HUE_ENDS_DEG) % (len(_HUES) - 1)
    plain = len(_HUES) - 1 + np.digitize(value, (0.22, 0.75))
    colours = np.where((saturation > 0.3) & (value > 0.2), hued, plain)
    return tuple(map(float, np.bincount(colours, minlength=len(COLOURS)) / len(colours)))
