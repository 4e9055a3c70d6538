"""Decides whether a track is still surely the person that it began with."""

from dataclasses import dataclass, replace
from statistics import fmean

from robots.core.message import Message, msg
from robots.perception.people import WIDTH_M
from robots.perception.tracking.tracker import CLEAR_SIGHTINGS, FORGET_S, HIDDEN_S, SLACK_M, PersonTrack, PersonTracker

LOST_AFTER_S = 1.0
SAME_LOOKS = 0.8
SWERVE_M_S = 0.7
"""How fast someone who is out of sight may stray from their course, and still be taken for the same."""
CLEARLY_FARTHER = 1.15
"""The least ratio of two people's distances at which one camera can tell who is in front."""
NEVER_CONFUSED = 1.8
"""The ratio of distances beyond which two people are too unlike in size to be mixed up."""
MIXED_UP = msg("Someone who looks the same came too close to tell them apart.")
OUT_OF_PLACE = msg("The person that it sees is not where the last one was heading.")
OTHER_LOOKS = msg("The person that it sees has other colours.")


@dataclass(frozen=True)
class _Meeting:
    """Someone who is in line with the person. It is kept for everyone, since true colours may show only afterwards."""

    other: PersonTrack
    began_s: float
    farther_by: float | None
    """The other's distance over the person's, before they met. None if that was never seen."""


class TargetIdentity:
    """Watches that a track stays on the person that it began with.

    The tracker matches people by their course, which fails if two who look alike trade courses as they meet. So the one
    who was clearly in front before such a meeting must be clearly in front after it. A doubt or a loss is never taken
    back: only the operator can say who is meant.
    """

    def __init__(self, track: PersonTrack) -> None:
        self.track = track
        self.doubt: Message | None = None
        """Why the track may now be someone else."""
        self.lost = False
        self._last = replace(track)
        self._meetings: dict[int, _Meeting] = {}
        self._apart: list[PersonTrack] = []
        self._distinct: set[int] = set()
        """Those who have been seen clear of the person. Any other box is mostly a second one around them."""
        self._unlike_count = 0

    @property
    def sure(self) -> bool:
        """Whether the track is surely the person.

        It is False also while the next pictures may still settle who it is.
        """
        among_look_alikes = any(self._looks_alike(meeting.other) for meeting in self._meetings.values())
        return not (self.doubt or self.lost or among_look_alikes or self._unlike_count)

    def update(self, tracker: PersonTracker) -> None:
        """Judge the track again, after each picture that the tracker has taken in."""
        if self.doubt or self.lost:
            return
        track = self.track
        if tracker.between_s >= FORGET_S or track not in tracker.tracks or tracker.at_s - track.known_s > LOST_AFTER_S:
            self.lost = True
            return
        self.doubt = self._judge_meetings(tracker)
        if track.at_s == tracker.at_s:
            self.doubt = self.doubt or self._judge_looks() or self._judge_place(tracker)
            self._last = replace(track)

    def _judge_meetings(self, tracker: PersonTracker) -> Message | None:
        track = self.track
        self._distinct = track.others | (self._distinct & self._meetings.keys())
        others = [other for other in tracker.tracks if other is not track]
        close = [other for other in others if _is_in_line(other, track, tracker)]
        for other in close:
            farther_by = _farther_by(other, track, tracker) if other in self._apart else None
            self._meetings.setdefault(other.number, _Meeting(other, tracker.at_s, farther_by))
        self._apart = [other for other in others if other not in close]
        for number, meeting in list(self._meetings.items()):
            other = meeting.other
            parted = other not in close and min(track.clear_count, other.clear_count) >= CLEAR_SIGHTINGS
            told_apart = parted and _is_same_order(meeting.farther_by, _farther_by(other, track, tracker))
            overdue = tracker.at_s - meeting.began_s > HIDDEN_S
            if self._looks_alike(other) and (parted or overdue) and not told_apart:
                return MIXED_UP
            if parted or (other not in others and not self._looks_alike(other)):
                del self._meetings[number]
        return None

    def _looks_alike(self, other: PersonTrack) -> bool:
        return other.number in self._distinct and other.appearance.likeness(self.track.appearance) >= SAME_LOOKS

    def _judge_looks(self) -> Message | None:
        """Doubt a person whose colours have changed.

        Only a clear box counts, since one that overlaps holds another's.
        """
        if self.track.detected.appearance.likeness(self._last.appearance) >= SAME_LOOKS:
            self._unlike_count = 0
        elif self.track.clear_count:
            self._unlike_count += 1
        return OTHER_LOOKS if self._unlike_count >= CLEAR_SIGHTINGS else None

    def _judge_place(self, tracker: PersonTracker) -> Message | None:
        """Doubt a person who was missing from a picture, unless they are back where they stood or were heading."""
        spot, last = self.track.spot, self._last
        unseen_s, line = tracker.at_s - last.at_s, (spot - tracker.here) / abs(spot - tracker.here)
        if unseen_s <= 1.5 * tracker.between_s:
            return None
        aside_m = min(abs(((spot - known) / line).imag) for known in (last.spot, last.expected(tracker.at_s)))
        return OUT_OF_PLACE if aside_m > SLACK_M + SWERVE_M_S * unseen_s else None


def _is_in_line(other: PersonTrack, track: PersonTrack, tracker: PersonTracker) -> bool:
    """Say whether someone is so nearly in line with the person that only looks could tell them apart."""
    own, theirs = (each.expected(tracker.at_s) - tracker.here for each in (track, other))
    if (theirs * own.conjugate()).real <= 0:
        return False
    aside_m = abs((theirs * own.conjugate()).imag) / max(abs(own), abs(theirs))
    like_in_size = 1 / NEVER_CONFUSED < (_farther_by(other, track, tracker) or 1.0) < NEVER_CONFUSED
    return like_in_size and aside_m < WIDTH_M + SWERVE_M_S * tracker.between_s


def _farther_by(other: PersonTrack, track: PersonTrack, tracker: PersonTracker) -> float | None:
    if not (other.clear_spots and track.clear_spots):
        return None
    theirs_m, own_m = (fmean(abs(spot - tracker.here) for spot in each.clear_spots) for each in (other, track))
    return theirs_m / max(own_m, 1e-3)


def _is_same_order(before: float | None, after: float | None) -> bool:
    if before is None or after is None:
        return False
    return min(before, after) >= CLEARLY_FARTHER or max(before, after) <= 1 / CLEARLY_FARTHER
