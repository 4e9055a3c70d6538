"""Reads the stills around a recorded incident's key moments, from its bag or from a video beside its log."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from agents.incidents.analysis import Analysis
from agents.incidents.cameras.comparison import key_moments
from agents.incidents.cameras.detections import MOST_CAMERAS, FrameSet
from robots.core.recording import Recording, Series
from robots.logs.footage import Footage, NoCamera
from robots.perception.stills import ReportedPose, still_of

AROUND_S = (-3.0, -1.0, 0.0, 1.0, 3.0)
NEAR_S = 5.0
"""A picture that is farther than this from every key moment says nothing of the incident."""
SILENT_PERIODS = 5
VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi")


@dataclass(frozen=True)
class RecordedFrames:
    """Where a recording's pictures are, and when to look. It is picklable, for a worker process."""

    path: Path
    moments_s: tuple[float, ...]
    """The key moments. A log without times has none, and then the video's end is looked at."""
    start_s: float | None = None
    """When a video began, by the log's clock; None for a bag."""
    speed: Series | None = None

    @classmethod
    def of(
        cls, recording: Recording, analysis: Analysis, video: Path | None = None, offset_s: float = 0.0
    ) -> Self | None:
        """Find the recording's pictures; None if it has none. `offset_s` is from its beginning to the video's."""
        path, video = Path(recording.name), video or _video_beside(recording)
        if not (video or (recording.cameras and (path.is_file() or path.is_dir()))):
            return None
        stamps_s = [at_s for topic in recording.activity for at_s in (topic.first_s, topic.last_s)]
        stamps_s = stamps_s or [record.at_s for record in recording.records if record.at_s is not None]
        moments_s = tuple(key_moments(analysis, min(stamps_s), max(stamps_s))) if stamps_s else ()
        speed = next((series for series in recording.series if series.quantity == "measured_speed_m_s"), None)
        began_s = min(stamps_s, default=0.0) if recording.began_s is None else recording.began_s
        return cls(video or path, moments_s, began_s + offset_s if video else None, speed)

    def __call__(self) -> tuple[FrameSet, Sequence[float]]:
        """Decode the stills, and return them with the moments. Raises `InputError`."""
        try:
            return self._decode()
        except NoCamera:
            if self.start_s is not None:
                raise
            return FrameSet(), ()

    def _decode(self) -> tuple[FrameSet, Sequence[float]]:
        from robots.logs.frames import open_footage

        with open_footage(self.path, start_s=self.start_s or 0.0) as footage:
            moments_s = self.moments_s or (max(times_s[-1] for times_s in footage.times_s.values()),)
            stills, silent, notices = {}, set(), []
            for camera in list(footage.times_s)[: MOST_CAMERAS + 1]:
                pictures = filter(None, (footage.picture(camera, n) for n in _wanted(footage, camera, moments_s)))
                if found := [still_of(picture, self._odometry(picture.at_s)) for picture in pictures]:
                    stills[camera] = found
                # A video that ends has only been switched off.
                if self.start_s is None and any(_has_stopped(footage, camera, at_s) for at_s in moments_s):
                    silent.add(camera)
                elif not found and not footage.notices:
                    notices.append(f"{camera} has no picture within {NEAR_S:g} s of the key moments.")
            return FrameSet(stills, frozenset(silent), (*notices, *footage.notices)), moments_s

    def _odometry(self, at_s: float) -> ReportedPose | None:
        if self.speed is None or not len(self.speed.times_s):
            return None
        times_s = np.asarray(self.speed.times_s)
        travelled_m = np.cumsum(np.abs(self.speed.values) * np.diff(times_s, prepend=times_s[0]).clip(0, 1))
        return ReportedPose(float(np.interp(at_s, times_s, travelled_m)))


def _video_beside(recording: Recording) -> Path | None:
    path = Path(recording.name)
    if recording.cameras or not path.is_file():
        return None
    named = (path.with_suffix(case(suffix)) for suffix in VIDEO_SUFFIXES for case in (str.lower, str.upper))
    return next((video for video in named if video != path and video.is_file()), None)


def _wanted(footage: Footage, camera: str, moments_s: Sequence[float]) -> list[int]:
    times_s = np.asarray(footage.times_s[camera])
    numbers = {int(np.abs(times_s - (at_s + aside_s)).argmin()) for at_s in moments_s for aside_s in AROUND_S}
    return sorted(n for n in numbers if min(abs(times_s[n] - at_s) for at_s in moments_s) <= NEAR_S)


def _has_stopped(footage: Footage, camera: str, at_s: float) -> bool:
    before_s = np.asarray(footage.times_s[camera][: footage.number_at(camera, at_s) + 1][-50:])
    if len(before_s) <= SILENT_PERIODS:
        return False
    return bool(at_s - before_s[-1] > max(NEAR_S, SILENT_PERIODS * np.median(np.diff(before_s))))
