"""Keeps the last few stills of the robots that someone has a reason to look at, and of no other."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial

from agents.incidents.cameras.detections import MOST_CAMERAS, FrameSet
from agents.worker import Worker
from grids.frame import nearest_cell
from robots.core.clock import Clock
from robots.perception.stills import ReportedPose, Still, still_of
from robots.site.zone import Zone
from robots.skills.camera_feed import NO_PICTURE_S, CameraFeed

EVERY_S = 1.0
KEPT_STILLS = 16
"""How many stills are kept of each camera."""
KEPT_S = 60.0
AFTER_ERROR_S, BETWEEN_ERRORS_S = 10.0, 60.0
"""How long stills are taken after a robot logs an error, and the least time between two such runs."""
MOST_AFTER_ERRORS = 4
FRESH_S = 1.0
WALL_M = 1.5
_Ring = defaultdict[str, deque[Still]]


@dataclass(frozen=True)
class _Wait:
    began_s: float
    span_s: float
    then: Callable[[FrameSet], None]


@dataclass
class _Buffer:
    ring: _Ring = field(default_factory=lambda: defaultdict(lambda: deque(maxlen=KEPT_STILLS)))
    waits: list[_Wait] = field(default_factory=list)
    until_s: float = 0.0
    asked_s: float = -EVERY_S
    taking: bool = False


class FrameBuffer:
    """Buffers recent stills. Only the station's loop calls it; the worker fetches and shrinks the pictures."""

    def __init__(self, feeds: Mapping[str, CameraFeed], worker: Worker, clock: Clock) -> None:
        self._worker, self._clock = worker, clock
        self._buffers: dict[str, _Buffer] = {}
        self._error_s: dict[str, float] = {}
        self.follow(feeds)

    def follow(self, feeds: Mapping[str, CameraFeed]) -> None:
        """Take the camera feed of each robot that has cameras."""
        always = (robot for robot, own in feeds.items() if own.robot.camera.evidence == "always")
        kept = {robot: buffer for robot, buffer in self._buffers.items() if robot in feeds}
        self.feeds, self._buffers = feeds, {robot: _Buffer(until_s=float("inf")) for robot in always} | kept

    def may_capture(self, robot: str) -> bool:
        """Decide whether the site lets this robot's pictures be taken without an operator's asking."""
        return robot in self.feeds and self.feeds[robot].robot.camera.evidence != "never"

    def error_logged(self, robot: str) -> None:
        """Take stills for a while, since an error often comes some seconds before the call for help."""
        if not self.may_capture(robot):
            return
        now_s = self._clock.now()
        recent = sum(now_s - since_s < AFTER_ERROR_S for since_s in self._error_s.values())
        if recent < MOST_AFTER_ERRORS and now_s - self._error_s.get(robot, -BETWEEN_ERRORS_S) >= BETWEEN_ERRORS_S:
            self._error_s[robot] = now_s
            buffer = self._buffers.setdefault(robot, _Buffer())
            buffer.until_s = max(buffer.until_s, now_s + AFTER_ERROR_S)

    def capture(self, robot: str, span_s: float, then: Callable[[FrameSet], None]) -> None:
        """Call `then` with the kept stills, once each camera has new ones that span `span_s` or has timed out."""
        buffer = self._buffers.setdefault(robot, _Buffer())
        buffer.waits.append(_Wait(self._clock.now(), span_s, then))
        self._take(robot, buffer)

    def kept(self, robot: str) -> FrameSet:
        """Return the robot's stills of the last minute."""
        return FrameSet(self._buffers.get(robot, _Buffer()).ring).since(self._clock.now() - KEPT_S)

    def tick(self) -> None:
        now_s = self._clock.now()
        for robot, buffer in list(self._buffers.items()):
            idle_s = now_s - buffer.asked_s
            if not (buffer.waits or now_s < buffer.until_s):
                if idle_s > KEPT_S and not buffer.taking:
                    del self._buffers[robot]
            elif buffer.taking:
                self._answer(robot, buffer)
            elif idle_s >= EVERY_S - 1e-5:
                self._take(robot, buffer)

    def _take(self, robot: str, buffer: _Buffer) -> None:
        if not buffer.taking:
            buffer.taking, buffer.asked_s = True, self._clock.now()
            known_s = {camera: stills[-1].at_s for camera, stills in buffer.ring.items()}
            self._worker.run(partial(_stills, self.feeds[robot], known_s), partial(self._taken, robot, buffer))

    def _taken(self, robot: str, buffer: _Buffer, stills: Future[list[Still]]) -> None:
        buffer.taking = False
        try:
            for still in stills.result():
                buffer.ring[still.camera].append(still)
        finally:
            if robot in self.feeds:
                self._answer(robot, buffer)

    def _answer(self, robot: str, buffer: _Buffer) -> None:
        own, now_s = self.feeds[robot].robot, self._clock.now()
        named = () if own.simulated else getattr(own.options, "cameras", ())
        cameras = sorted({*buffer.ring, *named})[:MOST_CAMERAS]
        for wait in list(buffer.waits):
            fresh_s = {c: [s.at_s for s in buffer.ring.get(c, ()) if s.at_s >= wait.began_s - FRESH_S] for c in cameras}
            whole = cameras and all(ts and ts[-1] - ts[0] >= wait.span_s for ts in fresh_s.values())
            if wait in buffer.waits and (whole or now_s - wait.began_s >= wait.span_s + NO_PICTURE_S):
                buffer.waits.remove(wait)
                silent = frozenset(camera for camera, times_s in fresh_s.items() if not times_s)
                wait.then(FrameSet(self.kept(robot).stills, silent))


def _stills(feed: CameraFeed, known_s: Mapping[str, float]) -> list[Still]:
    robot, state, pictures = feed.robot, feed.state(), feed.pictures()
    stills = [still_of(pictures[c]) for c in sorted(pictures)[:MOST_CAMERAS] if pictures[c].at_s != known_s.get(c)]
    # A twin that plays a recording moves without its picture.
    if state.position is None or robot.camera.source:
        return stills
    (row, col), cell_m = state.position, robot.zone.cell_m
    odometry = ReportedPose(col * cell_m, row * cell_m, state.height_m, state.heading_deg)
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
