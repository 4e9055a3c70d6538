"""Examines stills: whether each camera's picture is sound, and what the site's detector finds in it."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from backends.vision.detection import PERSON, VisionUnavailable
from backends.vision.models import locate
from robots.core.inference_workers import InferenceWorkers
from robots.core.message import Message, msg
from robots.perception.people import FindPeople, PeopleInView
from robots.perception.picture_quality import Flaw, flaw_among, flaw_of
from robots.perception.stills import Still
from robots.site.robot import Robot

MOST_CAMERAS = 8
MOST_DETECTIONS = 6
"""The most stills that the detector reads for one report, shared among the cameras; each gets at least one."""
MOST_THINGS = 6
ASIDE_DEG = 12.0
FLAWS: Mapping[Flaw, Message] = {
    "dark": msg("the picture is dark"),
    "covered": msg("the picture has no detail: the lens is covered, or faces a blank surface"),
    "walled": msg("the picture has no detail, and the map has a wall just ahead"),
    "frozen": msg("the picture is frozen: not one pixel changes"),
    "unmoved": msg("the picture stays the same while the robot says it moves: it is frozen, or the wheels slip"),
    "silent": msg("its pictures have stopped"),
}
_one_at_a_time = threading.Lock()
"""The detector's lane also serves robots that move by it, and they must not wait behind a queue of these."""


@dataclass(frozen=True)
class FrameSet:
    """The stills around some moments."""

    stills: Mapping[str, Sequence[Still]] = field(default_factory=dict)
    """The stills of each camera, oldest first."""
    silent: frozenset[str] = frozenset()
    """The cameras that had stopped sending."""
    notices: tuple[str, ...] = ()

    def since(self, first_s: float) -> "FrameSet":
        later = {camera: [still for still in own if still.at_s > first_s] for camera, own in self.stills.items()}
        return replace(self, stills={camera: own for camera, own in later.items() if own})


@dataclass(frozen=True)
class Bystander:
    """A person in a picture, and where they stand."""

    range_m: float
    bearing_deg: float
    """The angle to the left of the picture's middle."""


@dataclass(frozen=True)
class CameraDetections:
    """What one camera showed."""

    camera: str
    flaw: Flaw | None
    still: Still | None
    """The still that tells most."""
    span_s: float = 0.0
    searched: bool = False
    """The detector has read the still."""
    people: tuple[Bystander, ...] = ()
    """The people in view, the nearest first."""
    things: tuple[str, ...] = ()


@dataclass(frozen=True)
class CameraReport:
    """What all of a robot's cameras showed."""

    cameras: tuple[CameraDetections, ...] = ()
    no_detector: str = ""
    """Why no detector could look for people."""
    notices: tuple[str, ...] = ()
    opinion: str = ""
    """A multimodal model's opinion, in its own words."""


def examine(
    frames: FrameSet,
    moments_s: Sequence[float],
    robot: Robot,
    inference_workers: InferenceWorkers,
    height_m: float = 0.0,
) -> CameraReport:
    """Check each camera, and run the detector on the stills nearest to the moments, the first above all. It blocks."""
    cameras, no_detector = [], ""
    names = sorted({*frames.stills, *frames.silent})
    for camera in names[:MOST_CAMERAS]:
        stills = frames.stills.get(camera, ())
        flaw = "silent" if camera in frames.silent else flaw_among(stills)
        telling = [still for still in stills if flaw_of(still) == flaw] or stills
        key = list(dict.fromkeys(min(telling, key=lambda s: abs(s.at_s - at_s)) for at_s in moments_s if telling))
        span_s = stills[-1].at_s - stills[0].at_s if stills else 0.0
        seen = CameraDetections(camera, flaw, next(iter(key), None), span_s)
        # A frozen picture shows who was there once, and a dark one shows nobody whoever is there.
        readable = [] if flaw or no_detector else key
        try:
            found = [
                _searched(seen, s, robot, inference_workers, height_m)
                for s in readable[: MOST_DETECTIONS // len(names) or 1]
            ]
            seen = min(found, key=lambda each: each.people[0].range_m if each.people else 1e9, default=seen)
        except VisionUnavailable as unavailable:
            no_detector = str(unavailable)
        cameras.append(seen)
    more = [f"Only the first {MOST_CAMERAS} of {len(names)} cameras were looked at."] * (len(names) > MOST_CAMERAS)
    return CameraReport(tuple(cameras), no_detector, (*frames.notices, *more))


def described(seen: CameraDetections) -> Message:
    """Put what one camera showed into words."""
    if seen.flaw:
        return FLAWS[seen.flaw]
    if not seen.searched:
        return msg("the picture is neither dark nor covered")
    things = [
        msg("{title} ×{count}", title=Message(label), count=count) if count > 1 else Message(label)
        for label, count in Counter(seen.things).most_common(MOST_THINGS)
    ]
    people = msg("{parts}", parts=list(_people(seen.people)))
    return msg("{people}; objects: {things}", people=people, things=things) if things else people


def _people(people: Sequence[Bystander]) -> Iterator[Message]:
    if not people:
        yield msg("nobody in view")
        return
    range_m, bearing_deg = max(0.5, round(people[0].range_m * 2) / 2), people[0].bearing_deg
    if len(people) == 1:
        yield msg("one person about {range:g} m away", range=range_m)
    else:
        yield msg("{count} people, the nearest about {range:g} m away", count=len(people), range=range_m)
    if abs(bearing_deg) > ASIDE_DEG:
        yield msg("on the left of the picture") if bearing_deg > 0 else msg("on the right of the picture")


def _searched(
    seen: CameraDetections, still: Still, robot: Robot, inference_workers: InferenceWorkers, height_m: float
) -> CameraDetections:
    locate(robot.vision.detector)  # so that no process is started only to find that there is none
    picture, finder = still.picture(), FindPeople(robot.vision.detector, robot.vision.min_score)
    picture = replace(picture, lens=picture.lens or robot.camera.lens(picture.image.size))
    with _one_at_a_time:
        sight: PeopleInView = inference_workers.run(finder.worker, partial(finder, picture))
    mount = robot.camera.model_copy(update={"yaw_deg": 0.0})
    people = (Bystander(sight.range_m(p, mount, height_m), sight.bearing_deg(p, mount)) for p in sight.people)
    things = tuple(detection.label for detection in sight.detections if detection.label != PERSON)
    nearest_first = tuple(sorted(people, key=lambda person: person.range_m))
    return replace(seen, still=still, searched=True, people=nearest_first, things=things)
