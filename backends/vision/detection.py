"""What the vision models find in a picture, and the protocols that they follow."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from backends.errors import WatchfloorError

if TYPE_CHECKING:
    from PIL.Image import Image


PERSON = "person"
INSTALL = "Install it with `pip install 'watchfloor[vision]'`."


class VisionUnavailable(WatchfloorError):
    """A vision model or library is missing or does not work. The text gives the cause and the remedy."""


@dataclass(frozen=True)
class Box:
    """A rectangle in a picture, in pixels from the top left."""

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
        """Return the share of this box's area that lies inside the other."""
        return self._common_area(other) / self.area if self.area else 0.0

    def overlap(self, other: Box) -> float:
        """Return the two boxes' intersection over union."""
        common = self._common_area(other)
        return common / (self.area + other.area - common) if common else 0.0

    def _common_area(self, other: Box) -> float:
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom)).area


@dataclass(frozen=True)
class Detection:
    """One object that a detector found."""

    label: str
    """The object's class, in lower case."""
    score: float
    box: Box


class Detector(Protocol):
    """A model that finds objects in a picture."""

    def detect(self, image: Image, min_score: float) -> tuple[Detection, ...]:
        """Find the objects that score at least `min_score`, highest score first."""


Point = tuple[float, float, float]


@dataclass(frozen=True)
class Hand:
    """One hand that was found, as 21 landmarks."""

    points: tuple[Point, ...]
    """The landmarks in pixels: right, down and away from the camera. Depth counts from the wrist."""
    score: float = 1.0


class HandFinder(Protocol):
    """A model that finds hands in a picture."""

    def find(self, image: Image) -> tuple[Hand, ...]: ...


@dataclass(frozen=True)
class DetectorFiles:
    """A detector's weights, and what the files beside them say."""

    weights: Path
    labels: tuple[str, ...]
    """The class names by number. A number that is not used has an empty name."""
    config: dict[str, Any]
    preprocessing: dict[str, Any]
