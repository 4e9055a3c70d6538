"""A twin's camera: it takes a picture only when one is asked for."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from PIL import Image

from backends.errors import InputError
from robots.core.driver import Picture
from robots.core.recording import Level
from robots.core.state import RobotState
from robots.sim.faults import ActiveFaults
from robots.sim.scenery import Viewpoint, draw
from robots.sim.world import World
from robots.site.robot import Robot

if TYPE_CHECKING:
    from robots.sim.playback import Playback

SIZE = 320, 240
NOISE = 3
"""The noise, in grey levels either way. A real sensor never gives the same picture twice."""
DARK_GAIN = 0.03
COVER = 112, 84, 60
"""The colour of a covered lens: brown tape, with the light behind it."""


class CameraCarrier(Protocol):
    """What a camera needs to know of the twin that it sits on."""

    robot: Robot
    world: World
    body: RobotState
    active_faults: ActiveFaults

    @property
    def linked(self) -> bool: ...

    def state(self) -> RobotState: ...

    def log(self, level: Level, source: str, message: str) -> None: ...


class TwinCamera:
    """Draws the floor as a twin sees it, or plays its recording. A subclass draws otherwise by overriding `take`."""

    def __init__(self, twin: CameraCarrier) -> None:
        self._twin = twin
        self.random = np.random.default_rng(abs(twin.world.site.simulation.seed))
        self._last: dict[str, Picture] = {}
        self._reported_s: float | None = None
        self._playback: Playback | None = None
        self.problem = ""
        """Why the camera's `source` cannot be played."""
        self._lock = threading.Lock()

    def pictures(self) -> Mapping[str, Picture]:
        """Return the newest pictures.

        There is a new one for each report of the twin, and none while its link is down.
        """
        with self._lock:
            camera, at_s = self._twin.robot.camera, self._twin.state().at_s
            if at_s is not None and self._twin.linked and at_s != self._reported_s:
                taken = self._played(at_s) if camera.source else {camera.name: self.take(camera.name, at_s)}
                self._last = {name: self._spoilt(picture) for name, picture in taken.items()}
                self._reported_s = at_s
            return self._last

    def take(self, name: str, at_s: float) -> Picture:
        robot, body = self._twin.robot, self._twin.body
        lens = robot.camera.lens(SIZE)
        pixels = draw(
            robot.zone, self._twin.world.people.within(robot.zone.name), Viewpoint.of(robot, body), lens, SIZE
        )
        noisy = np.asarray(pixels, np.int16) + self.random.integers(-NOISE, NOISE + 1, (*SIZE[::-1], 1), np.int16)
        return Picture(name, at_s, Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), lens)

    def _played(self, at_s: float) -> Mapping[str, Picture]:
        from robots.sim.playback import Playback

        camera = self._twin.robot.camera
        if self.problem and self._playback is None:
            return {}
        try:
            self._playback = self._playback or Playback(Path(camera.source), camera.name, at_s)
            return self._playback.pictures(at_s)
        except InputError as error:
            if not self.problem:
                self._twin.log(Level.ERROR, "camera", str(error))
            self.problem = str(error)
            return {}

    def _spoilt(self, picture: Picture) -> Picture:
        faults = self._twin.active_faults.lens
        if "frozen" in faults and picture.camera in self._last:
            return replace(self._last[picture.camera], at_s=picture.at_s)
        if not faults & {"covered", "dark"}:
            return picture
        if "covered" in faults:
            glow = picture.image.resize((2, 2), Image.Resampling.BOX).resize(
                picture.image.size, Image.Resampling.BICUBIC
            )
            light = np.asarray(glow) / 255 * COVER
        else:
            light = np.asarray(picture.image) * DARK_GAIN
        noisy = light + self.random.integers(0, NOISE + 1, (*light.shape[:2], 1))
        return replace(picture, image=Image.fromarray(noisy.astype(np.uint8)), depth_m=None)
