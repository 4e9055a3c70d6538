"""A robot's cameras as its behaviours use them: the newest picture, read away from the station's loop."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from backends.vision.detection import VisionUnavailable
from robots.core.message import Message, msg

if TYPE_CHECKING:
    from robots.core.clock import Clock
    from robots.core.driver import Picture
    from robots.core.inference_workers import InferenceWorkers, PendingResult
    from robots.core.link import Link
    from robots.core.state import RobotState
    from robots.site.robot import Robot

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
NO_PICTURE_S = 5.0
"""How long a camera may take to begin streaming, or fall silent."""
REMEMBERED_PICTURES = 8
"""How many pictures to remember in order to know a frozen one, since a stalled decoder may go round its last few."""
STATES_KEPT = 20
"""How many of the robot's states are kept, one a poll, since it may have turned a long way since its newest picture."""


Chooser = Callable[[str, Sequence[Mapping[str, Any]]], "PendingResult[int | None] | None"]
"""Asks a model for the number of the person that a description means. None if there is no model to ask."""


class PictureReader(Protocol[T_co]):
    """Finds something in a picture. It runs in another process, so it and its result must be picklable."""

    @property
    def worker(self) -> str: ...

    def __call__(self, picture: Picture) -> T_co:
        """Read a picture, which always has a lens. Raises `VisionUnavailable`."""


@dataclass(frozen=True)
class Seen(Generic[T]):
    """What a reader found in one picture."""

    found: T
    at_s: float
    """When the picture was taken."""
    state: RobotState
    """The robot's state at about that time."""


class CameraFeed:
    """One robot's cameras, with the workers that read their pictures."""

    def __init__(self, robot: Robot, link: Link, inference_workers: InferenceWorkers, clock: Clock) -> None:
        self.robot, self.inference_workers, self.clock, self._link = robot, inference_workers, clock, link
        self.choose: Chooser = lambda description, people: None

    def pictures(self) -> Mapping[str, Picture]:
        """Return the newest picture of each camera, however old, with a lens.

        Never call this from the station's loop.
        """
        lens = self.robot.camera.lens
        return {n: p if p.lens else replace(p, lens=lens(p.image.size)) for n, p in self._link.pictures().items()}

    def state(self) -> RobotState:
        return self._link.state()

    def stream(self, reader: PictureReader[T], camera: str | None = None) -> PictureStream[T]:
        return PictureStream(self, reader, camera or self.robot.camera.name)


class PictureStream(Generic[T]):
    """Reads one camera's pictures while it is polled: one at a time, with none queued and none from before it began."""

    def __init__(self, camera_feed: CameraFeed, reader: PictureReader[T], camera: str) -> None:
        self.problem: Message | None = None
        """Why no picture can be read, if none can."""
        self._camera_feed, self._reader, self._camera = camera_feed, reader, camera
        self._pending: PendingResult[Seen[T] | None] | None = None
        self._began_s = self._answered_s = camera_feed.clock.now()
        self._taken_s: float | None = None
        self._cameras: list[str] = []
        self._states: deque[tuple[float, RobotState]] = deque(maxlen=STATES_KEPT)

    def poll(self) -> Seen[T] | None:
        """Return a reading that no earlier call has given, if there is one. It never waits."""
        self._states.append((self._camera_feed.clock.now(), self._camera_feed.state()))
        seen = self._collect()
        if self._pending is None:
            self._pending = self._camera_feed.inference_workers.submit(self._reader.worker, self._prepare)
            seen = seen or self._collect()
        return seen

    def _collect(self) -> Seen[T] | None:
        if self._pending is None or not self._pending.done():
            return None
        pending, self._pending, now_s = self._pending, None, self._camera_feed.clock.now()
        try:
            seen = pending.result()
        except VisionUnavailable as unavailable:
            self.problem = msg("{reason}", reason=str(unavailable))
            return None
        if seen:
            self._answered_s, self.problem = now_s, None
        elif now_s - self._answered_s > NO_PICTURE_S:
            self.problem = self._silence()
        return seen

    def _prepare(self) -> Callable[[], Seen[T]] | None:
        states, pictures = (
            [*self._states, (self._camera_feed.clock.now(), self._camera_feed.state())],
            self._camera_feed.pictures(),
        )
        self._cameras = sorted(pictures)
        picture = pictures.get(self._camera)
        if picture is None or picture.at_s < self._began_s or picture.at_s == self._taken_s:
            return None
        self._taken_s = picture.at_s
        # One that is stamped by a clock that runs ahead would never grow old.
        picture = replace(picture, at_s=min(picture.at_s, self._camera_feed.clock.now()))
        _, state = min(reversed(states), key=lambda known: abs(known[0] - picture.at_s))
        return partial(_read, self._reader, picture, state)

    def _silence(self) -> Message:
        if self._cameras and self._camera not in self._cameras:
            return msg(
                "It has no camera “{camera}”. Name one of {cameras} in its `camera` in the site file.",
                camera=self._camera,
                cameras=self._cameras,
            )
        return msg("No picture is coming from its camera “{camera}”.", camera=self._camera)


def _read(reader: PictureReader[T], picture: Picture, state: RobotState) -> Seen[T]:
    return Seen(reader(picture), picture.at_s, state)
