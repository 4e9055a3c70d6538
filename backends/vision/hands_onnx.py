"""Runs MediaPipe's hand networks: one finds palms, the other reads each hand from an upright crop."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from backends.errors import first_line
from backends.onnx_session import open_session
from backends.vision.detection import Hand, VisionUnavailable

MOST_HANDS = 4
MIN_PALM_SCORE, MIN_HAND_SCORE = 0.5, 0.8
TILE, TILE_STEP = 0.42, 0.34
"""A tile's size and step, as shares of the picture's longer side. Tiles find palms too small for the whole view."""
CROP_PALMS, CROP_AHEAD_PALMS = 2.6, 0.5
"""The crop that the landmark network was trained on: its side, and how far it is moved towards the fingers."""
_ANCHORS = ((8, 2), (16, 6))
"""The stride of each of the palm network's grids, and the anchors in each cell."""
_PALM_NUMBERS, _HAND_NUMBERS = 18, 63

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class _Square:
    """A square part of the picture, which may be rotated."""

    centre: Floats
    side: float
    turn: float = 0.0
    """The rotation, clockwise in radians."""

    def to_picture(self, shares: Floats) -> Floats:
        """Convert points from shares of the square's side, counted from its top left, to the picture's pixels."""
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        offsets: Floats = (shares - 0.5) @ np.array([[cos, sin], [-sin, cos]])
        return self.centre + offsets * self.side

    def cut(self, image: Image.Image, pixels: int) -> Image.Image:
        # An affine transform does not average, so a large picture would alias.
        shrink = max(1, int(self.side / pixels))
        corner, across, down = self.to_picture(np.array([[0.0, 0], [1, 0], [0, 1]])) / shrink
        matrix = np.column_stack([(across - corner) / pixels, (down - corner) / pixels, corner]).ravel().tolist()
        small = image.reduce(shrink) if shrink > 1 else image
        return small.transform((pixels, pixels), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)


class _Network:
    def __init__(self, weights: Path) -> None:
        self._weights = weights
        try:
            self._session = open_session(weights)
            (self._input,) = self._session.get_inputs()
            self._planes, self.side = self._input.shape[1] == 3, int(self._input.shape[2])
            self.shapes = [output.shape for output in self.run(Image.new("RGB", (self.side, self.side)))]
        except Exception as error:  # noqa: BLE001 - onnxruntime's errors share no base class
            raise VisionUnavailable(f"{weights} is not a usable hand model ({first_line(error)}).") from None

    def run(self, square: Image.Image) -> list[NDArray[Any]]:
        pixels = np.asarray(square, np.float32)[None] / 255
        feed = np.ascontiguousarray(pixels.transpose(0, 3, 1, 2)) if self._planes else pixels
        return [np.asarray(output[0], np.float64) for output in self._session.run(None, {self._input.name: feed})]

    def output(self, shape: tuple[int, ...], role: str) -> int:
        """Return the index of the first output of this shape. Raises `VisionUnavailable` if there is none."""
        if shape not in self.shapes:
            raise VisionUnavailable(f"{self._weights} is not MediaPipe's {role} network. Check [vision.gestures].")
        return self.shapes.index(shape)


class OnnxHands:
    """A `HandFinder` that runs MediaPipe's networks through ONNX Runtime."""

    def __init__(self, palms: Path, landmarks: Path) -> None:
        self._palms, self._landmarks = _Network(palms), _Network(landmarks)
        self._anchors = np.concatenate([_grid(self._palms.side // stride, each) for stride, each in _ANCHORS])
        self._boxes, self._logits = (self._palms.output((len(self._anchors), n), "palm") for n in (_PALM_NUMBERS, 1))
        self._points, self._presence = (self._landmarks.output((n,), "landmark") for n in (_HAND_NUMBERS, 1))

    def find(self, image: Image.Image) -> tuple[Hand, ...]:
        image = image.convert("RGB")
        views = _views(image.size, self._palms.side)
        palms = np.concatenate([self._palms_in(image, view) for view in views])
        hands: list[Hand] = []
        for hand in sorted((self._read(image, crop) for crop in _crops(palms)), key=lambda hand: -hand.score):
            if hand.score >= MIN_HAND_SCORE and not any(_lies_on(hand, surer) for surer in hands):
                hands.append(hand)
        return tuple(hands)

    def _palms_in(self, image: Image.Image, view: _Square) -> Floats:
        """Return a row for each anchor that sees a palm: score, size, and the x and y of centre, wrist and knuckle."""
        outputs = self._palms.run(view.cut(image, self._palms.side))
        scores = 1 / (1 + np.exp(-outputs[self._logits][:, 0].clip(-50, 50)))
        seen = scores >= MIN_PALM_SCORE
        pairs = outputs[self._boxes][seen].reshape(-1, _PALM_NUMBERS // 2, 2) / self._palms.side
        places = view.to_picture(pairs[:, (0, 2, 4)] + self._anchors[seen, None])
        rows = np.column_stack([scores[seen], pairs[:, 1].max(axis=1) * view.side, places.reshape(-1, 6)])
        return rows[np.isfinite(rows).all(axis=1) & (rows[:, 1] > 1)]

    def _read(self, image: Image.Image, crop: _Square) -> Hand:
        outputs = self._landmarks.run(crop.cut(image, self._landmarks.side))
        shares = outputs[self._points].reshape(-1, 3) / self._landmarks.side
        points = np.column_stack([crop.to_picture(shares[:, :2]), shares[:, 2] * crop.side])
        return Hand(tuple((x, y, z) for x, y, z in points.tolist()), float(outputs[self._presence][0]))


def _lies_on(hand: Hand, other: Hand) -> bool:
    """Tell whether one hand's middle is within another, as when a tile that cuts a hand finds it again."""
    middle, points = np.mean(hand.points, axis=0)[:2], np.array(other.points)[:, :2]
    return bool(((points.min(axis=0) <= middle) & (middle <= points.max(axis=0))).all())


def _views(size: tuple[int, int], pixels: int) -> list[_Square]:
    whole = _Square(np.array(size) / 2, max(size))
    if whole.side <= pixels:
        return [whole]
    tile, step = whole.side * TILE, whole.side * TILE_STEP
    across, down = (np.linspace(tile / 2, n - tile / 2, 1 + max(0, math.ceil((n - tile) / step))) for n in size)
    return [whole, *(_Square(np.array([x, y]), tile) for x in across for y in down)]


def _grid(cells: int, each: int) -> Floats:
    middles = (np.arange(cells) + 0.5) / cells
    return np.repeat(np.stack(np.meshgrid(middles, middles), axis=-1).reshape(-1, 2), each, axis=0)


def _crops(palms: Floats) -> list[_Square]:
    """Merge the anchors that see the same palm, and return an upright crop for each, highest score first."""
    crops: list[_Square] = []
    while len(palms) and len(crops) < MOST_HANDS:
        best = palms[palms[:, 0].argmax()]
        apart = np.linalg.norm(palms[:, 2:4] - best[2:4], axis=1) / np.maximum(palms[:, 1], best[1])
        same = apart < 0.4
        palm = np.average(palms[same], axis=0, weights=palms[same, 0])
        size, (centre, wrist, knuckle) = palm[1], palm[2:].reshape(3, 2)
        turn = math.atan2(knuckle[0] - wrist[0], wrist[1] - knuckle[1])
        ahead = np.array([math.sin(turn), -math.cos(turn)]) * size * CROP_AHEAD_PALMS
        crops.append(_Square(centre + ahead, size * CROP_PALMS, turn))
        palms = palms[apart >= 0.7]
    return crops
