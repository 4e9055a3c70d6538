"""Finds the simulator's bales by their colour, so that a twin needs no model. It is no use on real ones."""

from typing import Any

import numpy as np
from PIL.Image import Image

from robots.kinds.forklift.markers import opencv
from robots.plugin.vision import Box, Detection

LEAST_SIDE = 8


class ColourDetector:
    """A detector of straw-coloured patches."""

    def __init__(self, label: str) -> None:
        self._label = label

    def detect(self, image: Image, min_score: float) -> tuple[Detection, ...]:
        """Find the patches. The score is the share of a box that is straw."""
        red, green, blue = np.asarray(image, np.int16).transpose(2, 0, 1)
        straw = (red > 125) & (green - blue > 45) & (red > green)
        patches: Any = opencv().connectedComponentsWithStats(straw.astype(np.uint8), connectivity=4)[2][1:]
        found = (
            Detection(self._label, area / (width * height), Box(left, top, left + width, top + height))
            for left, top, width, height, area in patches.tolist()
            if min(width, height) >= LEAST_SIDE
        )
        return tuple(sorted((one for one in found if one.score >= min_score), key=lambda one: -one.score))
