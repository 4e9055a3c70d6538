"""Keeps the last few stills of the robots that someone has a reason to look at, and of no other."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial

from agents.incidents.cameras.detections import MOST_CAMERAS, FrameSet
from agents.worker import Worker
from robots.core.clock import Clock
from robots.core.state import nearest_cell
from robots.perception.camera_feed import NO_PICTURE_S, CameraFeed
from robots.perception.stills import Odometry, Still, still_of
from robots.site.model import Zone

EVERY_S = 1.0
KEPT_STILLS = 16
"""Of each camera."""
KEPT_S = 60.0
UNEASY_S, UNEASY_AGAIN_S = 10.0, 60.0
"""After an error in its log a robot is filmed this long, and not again for that long: some log errors all day."""
MOST_UNEASY = 4
FRESH_S = 1.0
WALL_M = 1.5
_Ring = defaultdict[str, deque[Still]]


@dataclass(frozen=True)
class _Wait:
    began_s: float
    span_s: float
    then: Callable[[FrameSet], None]


@dataclass
class _Subject:
    ring: _Ring = field(default_factory=lambda: defaultdict(lambda: deque(maxlen=KEPT_STILLS)))
    waits: list[_Wait] = field(default_factory=list)
    until_s: float = 0.0
    asked_s: float = -EVERY_S
    taking: bool = False


class FrameBuffer:
    """Only the station's loop calls it. Pictures are asked for and shrunk by the worker."""

    def __init__(self, eyes: Mapping[str, CameraFeed], worker: Worker, clock: Clock) -> None:
        """`eyes` are of the robots that have cameras."""
        self.eyes, self._worker, self._clock = eyes, worker, clock
        always = (robot for robot, own in eyes.items() if own.robot.camera.evidence == "always")
        self._subjects = {robot: _Subject(until_s=float("inf")) for robot in always}
        self._uneasy_s: dict[str, float] = {}

    def may_film(self, robot: str) -> bool:
        """Unasked."""
        return robot in self.eyes and self.eyes[robot].robot.camera.evidence != "never"

    def erred(self, robot: str) -> None:
        """An error often comes some seconds before the call for help."""
        if not self.may_film(robot):
            return
        now_s = self._clock.now()
        recent = sum(now_s - since_s < UNEASY_S for since_s in self._uneasy_s.values())
        if recent < MOST_UNEASY and now_s - self._uneasy_s.get(robot, -UNEASY_AGAIN_S) >= UNEASY_AGAIN_S:
            self._uneasy_s[robot] = now_s
            subject = self._subjects.setdefault(robot, _Subject())
            subject.until_s = max(subject.until_s, now_s + UNEASY_S)

    def film(self, robot: str, span_s: float, then: Callable[[FrameSet], None]) -> None:
        """`then` gets all that is kept, once each camera has new stills that span this long, or has had its time."""
        subject = self._subjects.setdefault(robot, _Subject())
        subject.waits.append(_Wait(self._clock.now(), span_s, then))
        self._take(robot, subject)

    def kept(self, robot: str) -> FrameSet:
        return FrameSet(self._subjects.get(robot, _Subject()).ring).since(self._clock.now() - KEPT_S)

    def tick(self) -> None:
        now_s = self._clock.now()
        for robot, subject in list(self._subjects.items()):
            idle_s = now_s - subject.asked_s
            if not (subject.waits or now_s < subject.until_s):
                if idle_s > KEPT_S and not subject.taking:
                    del self._subjects[robot]
            elif subject.taking:
                self._answer(robot, subject)
            elif idle_s >= EVERY_S - 1e-5:
                self._take(robot, subject)

    def _take(self, robot: str, subject: _Subject) -> None:
        if not subject.taking:
            subject.taking, subject.asked_s = True, self._clock.now()
            known_s = {camera: stills[-1].at_s for camera, stills in subject.ring.items()}
            self._worker.run(partial(_stills, self.eyes[robot], known_s), partial(self._taken, robot, subject))

    def _taken(self, robot: str, subject: _Subject, stills: Future[list[Still]]) -> None:
        subject.taking = False
        try:
            for still in stills.result():
                subject.ring[still.camera].append(still)
        finally:
            self._answer(robot, subject)

    def _answer(self, robot: str, subject: _Subject) -> None:
        own, now_s = self.eyes[robot].robot, self._clock.now()
        named = () if own.simulated else getattr(own.options, "cameras", ())
        cameras = sorted({*subject.ring, *named})[:MOST_CAMERAS]
        for wait in list(subject.waits):
            fresh_s = {
                c: [s.at_s for s in subject.ring.get(c, ()) if s.at_s >= wait.began_s - FRESH_S] for c in cameras
            }
            whole = cameras and all(ts and ts[-1] - ts[0] >= wait.span_s for ts in fresh_s.values())
            if wait in subject.waits and (whole or now_s - wait.began_s >= wait.span_s + NO_PICTURE_S):
                subject.waits.remove(wait)
                silent = frozenset(camera for camera, times_s in fresh_s.items() if not times_s)
                wait.then(FrameSet(self.kept(robot).stills, silent))


def _stills(eyes: CameraFeed, known_s: Mapping[str, float]) -> list[Still]:
    robot, state, pictures = eyes.robot, eyes.state(), eyes.pictures()
    stills = [still_of(pictures[c]) for c in sorted(pictures)[:MOST_CAMERAS] if pictures[c].at_s != known_s.get(c)]
    # A twin that plays a recording moves without its picture.
    if state.position is None or robot.camera.source:
        return stills
    (row, col), cell_m = state.position, robot.zone.cell_m
    odometry = Odometry(col * cell_m, row * cell_m, state.height_m, state.heading_deg)
    walled = _faces_a_wall(robot.zone, state.position, state.heading_deg + robot.camera.yaw_deg)
    return [
        replace(still, odometry=odometry, walled=walled and still.camera == robot.camera.name)
        if abs(still.at_s - (state.at_s or 0.0)) <= FRESH_S
        else still
        for still in stills
    ]


def _faces_a_wall(zone: Zone, position: tuple[float, float], heading_deg: float) -> bool:
    down, across = -math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg))
    reach = (half_cells / 2 for half_cells in range(1, math.ceil(2 * WALL_M / zone.cell_m) + 2))
    return not all(zone.grid.is_free(nearest_cell((position[0] + down * n, position[1] + across * n))) for n in reach)
