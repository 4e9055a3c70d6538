"""The people in a picture: where they stand, what they hold, and how they look."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from backends.vision.detection import PERSON, Box, Detection
from backends.vision.models import load_detector

if TYPE_CHECKING:
    from robots.core.driver import Lens, Picture
    from robots.perception.appearance import Appearance
    from robots.site.settings import CameraSettings

DETECTOR_WORKER = "detector"
HEIGHT_M, WIDTH_M = 1.6, 0.5
"""The size of a small adult, so that most people are judged nearer than they are."""
EDGE_SHARE = 0.02
LEAST_HELD_SHARE = 0.5
REACH_WIDTHS, REACH_HEIGHTS = 0.25, 0.6
"""How far outside a person's box their things may be: an open umbrella is above it."""
PART_SHARE, LOWER_SHARE = 0.6, 0.15
LEAST_DIP_DEG = 3.0


@dataclass(frozen=True)
class DetectedPerson:
    """One person in one picture."""

    box: Box
    holds: tuple[str, ...]
    appearance: Appearance
    depth_m: float | None = None


@dataclass(frozen=True)
class PeopleInView:
    """What the detector found in one picture, and where the people in it stand."""

    detections: tuple[Detection, ...]
    people: tuple[DetectedPerson, ...]
    size: tuple[int, int]
    lens: Lens
    fingerprint: int = 0
    """A checksum of the pixels."""

    def bearing_deg(self, detected: DetectedPerson, camera: CameraSettings) -> float:
        """Return the angle at which a person stands to the left of the robot's heading."""
        return camera.yaw_deg + math.degrees(math.atan2(self.lens.cx - detected.box.centre[0], self.lens.fx))

    def range_m(self, detected: DetectedPerson, camera: CameraSettings, robot_height_m: float = 0.0) -> float:
        """Estimate a person's distance as the least of several guesses, since a partly hidden one looks farther."""
        box, lens = detected.box, self.lens
        guesses = [HEIGHT_M * lens.fy / max(box.height, 1), WIDTH_M * lens.fx / max(box.width, 1)]
        dip_deg = camera.pitch_deg + math.degrees(math.atan2(box.bottom - lens.cy, lens.fy))
        if LEAST_DIP_DEG < dip_deg < 90 and (above_m := camera.above_floor_m(robot_height_m)) > 0:
            guesses.append(above_m / math.tan(math.radians(dip_deg)))
        ahead_m = detected.depth_m or min(guesses)
        return ahead_m * math.hypot(1, (box.centre[0] - lens.cx) / lens.fx)

    def cuts_off(self, detected: DetectedPerson) -> bool:
        """Say whether the person reaches out of the picture's left or right side."""
        edge = EDGE_SHARE * self.size[0]
        return detected.box.left <= edge or detected.box.right >= self.size[0] - edge

    def fills_view(self, detected: DetectedPerson) -> bool:
        """Say whether neither head nor feet show, so that the person may be any distance nearer than they look."""
        edge = EDGE_SHARE * self.size[1]
        return detected.depth_m is None and detected.box.top <= edge and detected.box.bottom >= self.size[1] - edge


@dataclass(frozen=True)
class FindPeople:
    """A `PictureReader` of people, and of everything else that the site's detector knows."""

    detector: str
    min_score: float
    worker: str = DETECTOR_WORKER

    def __call__(self, picture: Picture) -> PeopleInView:
        return people_in_view(picture, load_detector(self.detector).detect(picture.image, self.min_score))


def people_in_view(picture: Picture, detections: Sequence[Detection]) -> PeopleInView:
    from robots.perception.appearance import appearance_of, depth_of

    assert picture.lens is not None
    boxes = _whole_people([detection.box for detection in detections if detection.label == PERSON])
    held = [(d.label, _holder(d.box, boxes)) for d in detections if d.label != PERSON]
    people = tuple(
        DetectedPerson(
            box,
            tuple(dict.fromkeys(label for label, holder in held if holder is box)),
            appearance_of(picture.image, box),
            depth_of(picture, box),
        )
        for box in boxes
    )
    return PeopleInView(
        tuple(detections), people, picture.image.size, picture.lens, zlib.crc32(picture.image.tobytes())
    )


def _whole_people(boxes: Sequence[Box]) -> list[Box]:
    """Drop the second boxes around someone.

    One that reaches well lower is kept, as it may be a child in front of them.
    """

    def repeats(box: Box, surer: Box) -> bool:
        return box.share_within(surer) > PART_SHARE and box.bottom <= surer.bottom + LOWER_SHARE * surer.height

    kept: list[Box] = []
    for box in boxes:
        if not any(repeats(box, surer) for surer in kept):
            kept.append(box)
    return kept


def _holder(thing: Box, people: Sequence[Box]) -> Box | None:
    """Find the person whose box holds most of a thing; of two that hold it alike, the one whose middle is nearer."""

    def reach(box: Box) -> Box:
        aside = REACH_WIDTHS * box.width
        return Box(box.left - aside, box.top - REACH_HEIGHTS * box.height, box.right + aside, box.bottom)

    def claim(box: Box) -> tuple[float, float]:
        return round(thing.share_within(box), 1), -abs(thing.centre[0] - box.centre[0]) / box.width

    return max((box for box in people if thing.share_within(reach(box)) >= LEAST_HELD_SHARE), key=claim, default=None)
