"""Who, among the people in view, is the one to follow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from robots.vision.tracking.crowd import Track, relative

if TYPE_CHECKING:
    from robots.state import RobotState
    from robots.vision.appearance import Appearance
    from robots.vision.eyes import Eyes
    from robots.vision.lanes import Pending

SEEN_HELD = 2
"""In how many pictures a person must hold the thing: a detector's single sighting is often wrong."""
SAME_LOOKS, SAME_LOOKS_ALONE = 0.75, 0.9
"""The likeness that it takes to be known again, with the thing in hand and without."""
MOST_QUESTIONS = 3


class Choice:
    """By the thing that they hold, if the detector knows it; if not, by a model's choice among the detections."""

    def __init__(self, description: str, labels: Sequence[str], eyes: Eyes) -> None:
        self.rivals = 0
        """How many others would have fitted."""
        self._description, self._labels, self._eyes = description, labels, eyes
        self._looks: Appearance | None = None
        self._answer: Pending[int | None] | None = None
        self._questions = 0
        self._chosen: int | None = None

    @property
    def asking(self) -> bool:
        return self._answer is not None

    def pick(self, people: Sequence[Track], state: RobotState) -> Track | None:
        """Once it has picked someone, only someone who looks like them."""
        if self._labels:
            fitting = [track for track in people if any(track.held.count(n) >= SEEN_HELD for n in self._labels)]
        else:
            fitting = list(people) if self._looks else self._named_by_model(people, state)
        if looks := self._looks:
            least = SAME_LOOKS if self._labels else SAME_LOOKS_ALONE
            alike = [track for track in fitting if track.figure.appearance.likeness(looks) >= least]
            return alike[0] if len(alike) == 1 else None
        nearest = min(fitting, key=lambda track: abs(relative(track.spot, self._eyes.robot, state)), default=None)
        if nearest:
            self._looks, self.rivals = nearest.figure.appearance, len(fitting) - 1
        return nearest

    def _named_by_model(self, people: Sequence[Track], state: RobotState) -> list[Track]:
        if self._answer and self._answer.done():
            self._chosen, self._answer = self._answer.result(), None
        named = [track for track in people if track.number == self._chosen]
        if people and not named and not self._answer and self._questions < MOST_QUESTIONS:
            self._questions += 1
            self._answer = self._eyes.choose(self._description, [self._described(track, state) for track in people])
        return named

    def _described(self, track: Track, state: RobotState) -> dict[str, Any]:
        offset, (upper, lower) = relative(track.spot, self._eyes.robot, state), track.figure.appearance.colours
        return {
            "number": track.number,
            "top": upper,
            "legs": lower,
            "holds": sorted(set(track.held)),
            "ahead_m": round(offset.real, 1),
            "left_m": round(offset.imag, 1),
        }
