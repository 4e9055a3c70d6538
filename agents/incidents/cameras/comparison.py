"""Compares what the cameras showed with what the logs say. It changes neither the cause nor the plan."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from agents.incidents.analysis import Analysis
from agents.incidents.cameras.detections import CameraDetections, CameraReport, described
from agents.incidents.translatable import (
    english,
    joined,
    message_of,
    name_of,
)
from robots.core.message import Message, msg
from robots.perception.picture_quality import FROZEN_S

Stance = Literal["agrees", "disagrees", "neutral"]
CLOSE_M = 2.5
MOST_MOMENTS = 3
SAME_MOMENT_S = 2.0
_PEOPLE = re.compile(r"people|person|pedestrian|human|crowd", re.IGNORECASE)
_CAMERA = re.compile(r"camera|(?<![a-z])(cam|lens|images?|video|rgbd?)(?![a-z])|realsense", re.IGNORECASE)
_LEADS = {"agrees": [msg("Agrees with the logs.")], "disagrees": [msg("Disagrees with the logs.")], "neutral": []}


@dataclass(frozen=True)
class CameraNote:
    """What one camera showed, and whether that agrees with the logs."""

    camera: str
    at_s: float | None
    stance: Stance
    text: str
    telling: bool = True
    """False where it only says that nothing was amiss."""

    @property
    def line(self) -> Message:
        seen = msg("{camera}: {text}", camera=name_of(self.camera), text=message_of(self.text))
        return joined([*_LEADS[self.stance], seen])

    def __str__(self) -> str:
        return str(self.line)


def key_moments(analysis: Analysis, first_s: float, last_s: float) -> list[float]:
    """Return the times of the strongest line, the first sign and the end. Stamps from another clock are left out."""
    stamps_s = [e.at_s for e in analysis.evidence if e.at_s is not None and first_s - 1 <= e.at_s <= last_s + 1]
    moments_s: list[float] = []
    for at_s in (*stamps_s[:1], *sorted(stamps_s)[:1], *stamps_s[1:2], last_s):
        if all(abs(at_s - other_s) > SAME_MOMENT_S for other_s in moments_s):
            moments_s.append(at_s)
    return moments_s[:MOST_MOMENTS]


def compared(report: CameraReport, analysis: Analysis) -> tuple[CameraNote, ...]:
    """Return a note for each camera, those that disagree with the logs first."""
    notes = []
    for seen in report.cameras:
        stance, remark = next(_verdicts(seen, report, analysis), ("neutral", None))
        text = english(joined(filter(None, (msg("{text}.", text=described(seen)), remark))))
        at_s = seen.still.at_s if seen.still else None
        notes.append(CameraNote(seen.camera, at_s, stance, text, stance != "neutral" or _is_crowded(seen)))
    return tuple(
        sorted(notes, key=lambda note: (note.stance != "disagrees", note.stance != "agrees", not note.telling))
    )


def caveats(report: CameraReport) -> tuple[str, ...]:
    """Return notices of what could not be looked for or looked at."""
    unsearched = [f"People were not looked for. {report.no_detector}"] * bool(report.no_detector)
    return *unsearched, *report.notices


def _is_crowded(seen: CameraDetections) -> bool:
    return bool(seen.people) and seen.people[0].range_m <= CLOSE_M


def _verdicts(
    seen: CameraDetections, report: CameraReport, analysis: Analysis
) -> Iterator[tuple[Stance, Message | None]]:
    """Yield the ways in which a camera agrees or disagrees with the logs, the most important first."""
    causes = {analysis.cause, *analysis.contributing}
    lines = "\n".join(f"{item.source} {item.message}" for item in analysis.evidence)
    blames_a_camera = "sensor_fault" in causes and _CAMERA.search(lines)
    if seen.flaw == "walled":
        return
    if seen.flaw:
        if blames_a_camera or (seen.flaw in ("silent", "frozen") and "network" in causes):
            yield "agrees", None
        if seen.flaw in ("covered", "dark") and "obstruction" in causes:
            if seen.flaw == "covered":
                yield "disagrees", msg("The obstacle in the logs may be something on the lens.")
            yield "disagrees", msg("The logs blame an obstacle, which this camera cannot have seen.")
        if "localization" in causes:
            yield "disagrees", msg("The logs report no camera fault, and it may be why the robot is lost.")
        yield "disagrees", msg("The logs report no camera fault.")
    if _is_crowded(seen):
        if "obstruction" in causes:
            yield "agrees", None
        if analysis.cause in ("unknown", "unreachable_goal"):
            yield "disagrees", msg("The logs report nobody in the way.")
    # One sound camera says nothing of the others, or of who is behind the robot.
    if any(other.flaw for other in report.cameras) or seen is not report.cameras[0]:
        return
    if blames_a_camera and all(other.span_s >= FROZEN_S for other in report.cameras):
        yield "disagrees", msg("The logs blame a camera, but every picture that came is sound.")
    nobody = all(other.searched and not other.people for other in report.cameras)
    if nobody and "obstruction" in causes and _PEOPLE.search(lines):
        yield "disagrees", msg("The logs speak of people, and no camera shows any.")
