"""What a detector finds in a picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from backends.errors import WatchfloorError

if TYPE_CHECKING:
    from PIL.Image import Image

PERSON = "person"
INSTALL = "Install it with `pip install 'watchfloor[vision]'`."


class VisionUnavailable(WatchfloorError):
    """Its text is one line: why, and the remedy."""


@dataclass(frozen=True)
class Box:
    """In pixels, from the top left."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return max(0.0, self.right - self.left)

    @property
    def height(self) -> float:
        return max(0.0, self.bottom - self.top)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def share_within(self, other: Box) -> float:
        return self._common_area(other) / self.area if self.area else 0.0

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        common = self._common_area(other)
        return common / (self.area + other.area - common) if common else 0.0

    def _common_area(self, other: Box) -> float:
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom)).area


@dataclass(frozen=True)
class Detection:
    label: str
    """In lower case."""
    score: float
    box: Box


class Detector(Protocol):
    def detect(self, image: Image, min_score: float) -> tuple[Detection, ...]:
        """The surest first."""
