"""Who, among the people in view, is the one to follow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from robots.perception.tracking.identity import CLEARLY_FARTHER
from robots.perception.tracking.tracker import PersonTrack, relative

if TYPE_CHECKING:
    from robots.core.inference_workers import PendingResult
    from robots.core.state import RobotState
    from robots.skills.camera_feed import CameraFeed

SEEN_HELD = 2
"""In how many pictures a person must hold the thing: a detector's single sighting is often wrong."""
ALIKE, ALIKE_EMPTY_HANDED = 0.75, 0.9
"""The likeness at which the operator is asked whether someone is the lost person."""
MOST_QUESTIONS = 3


class TargetSelector:
    """By the thing that they hold, if the detector knows it; if not, by a model's choice among the detections."""

    def __init__(self, description: str, labels: Sequence[str], camera_feed: CameraFeed) -> None:
        self.rivals = 0
        """How many others would have fitted."""
        self._description, self._labels, self._camera_feed = description, labels, camera_feed
        self._answer: PendingResult[int | None] | None = None
        self._questions = 0
        self._chosen: int | None = None

    @property
    def asking(self) -> bool:
        return self._answer is not None

    def pick(self, people: Sequence[PersonTrack], state: RobotState) -> PersonTrack | None:
        """Return the only person who fits, or the one who is clearly the nearest of those who do."""
        if self._labels:
            fitting = [track for track in people if self._holds(track, pictures=1)]
        else:
            fitting = self._named_by_model(people, state)
        ranges_m = {track: abs(relative(track.spot, self._camera_feed.robot, state)) for track in fitting}
        self.rivals = max(0, len(fitting) - 1)
        if not fitting:
            return None
        nearest, *others = sorted(fitting, key=ranges_m.__getitem__)
        if others and ranges_m[others[0]] < CLEARLY_FARTHER * ranges_m[nearest]:
            return None
        return nearest if not self._labels or self._holds(nearest, pictures=SEEN_HELD) else None

    def resembles(self, track: PersonTrack, lost: PersonTrack) -> bool:
        """Whether someone could be the lost person. Those who were seen beside that person cannot."""
        if track.number in lost.others or (self._labels and not self._holds(track, pictures=SEEN_HELD)):
            return False
        return track.figure.appearance.likeness(lost.looks) >= (ALIKE if self._labels else ALIKE_EMPTY_HANDED)

    def _holds(self, track: PersonTrack, *, pictures: int) -> bool:
        return any(track.held.count(label) >= pictures for label in self._labels)

    def _named_by_model(self, people: Sequence[PersonTrack], state: RobotState) -> list[PersonTrack]:
        if self._answer and self._answer.done():
            self._chosen, self._answer = self._answer.result(), None
        named = [track for track in people if track.number == self._chosen]
        if people and not named and not self._answer and self._questions < MOST_QUESTIONS:
            self._questions += 1
            self._answer = self._camera_feed.choose(
                self._description, [self._described(track, state) for track in people]
            )
        return named

    def _described(self, track: PersonTrack, state: RobotState) -> dict[str, Any]:
        offset, (upper, lower) = relative(track.spot, self._camera_feed.robot, state), track.figure.appearance.colours
        return {
            "number": track.number,
            "top": upper,
            "legs": lower,
            "holds": sorted(set(track.held)),
            "ahead_m": round(offset.real, 1),
            "left_m": round(offset.imag, 1),
        }
