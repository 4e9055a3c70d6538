"""A twin's camera: it takes a picture only when one is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from robots.driver import Picture
from robots.sim.scenery import Viewpoint, draw

if TYPE_CHECKING:
    from robots.sim.twin import Twin

SIZE = 320, 240
NOISE = 3
"""Grey levels either way. A real sensor never gives the same picture twice."""


class TwinCamera:
    def __init__(self, twin: Twin) -> None:
        self._twin = twin
        self._random = np.random.default_rng(abs(twin.world.site.simulation.seed))
        self._last: dict[str, Picture] = {}

    def pictures(self) -> Mapping[str, Picture]:
        """One for each report of the twin, and none while its link is down."""
        name, at_s = self._twin.robot.camera.name, self._twin.state().at_s
        if at_s is not None and self._twin.linked and (name not in self._last or self._last[name].at_s != at_s):
            self._last = {name: self.take(name, at_s)}
        return self._last

    def take(self, name: str, at_s: float) -> Picture:
        robot, body = self._twin.robot, self._twin.body
        lens = robot.camera.lens(SIZE)
        pixels = draw(
            robot.zone, self._twin.world.people.within(robot.zone.name), Viewpoint.of(robot, body), lens, SIZE
        )
        noisy = np.asarray(pixels, np.int16) + self._random.integers(-NOISE, NOISE + 1, (*SIZE[::-1], 1), np.int16)
        return Picture(name, at_s, Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), lens)
