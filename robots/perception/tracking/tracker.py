"""Tells the people in view apart from one picture to the next, by where they are heading and how they look."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, field
from itertools import combinations, count
from typing import TYPE_CHECKING

from robots.core.state import RobotState
from robots.perception.people import WIDTH_M, DetectedPerson, PeopleInView
from robots.site.robot import Robot
from robots.skills.camera_feed import Seen

if TYPE_CHECKING:
    from robots.perception.appearance import Appearance

Spot = complex
"""A point on the floor in metres, with the angles of a robot's heading. The robot's own motion does not move it."""

TRUSTED_S = 1.5
"""No robot moves on a picture of people that is older than this."""
FORGET_S = 2.0
HIDDEN_S = 4.0
"""How long someone may be taken to be behind another."""
ECHO_S = 0.7
FASTEST_M_S = 2.5
SLACK_M = 0.5
LEAST_LIKENESS = 0.7
LOOKS_S = 3.0
"""The time over which an appearance is averaged. It changes with the light, and not with one box around two people."""
RANGE_WEIGHT = 0.25
"""The weight of an error in distance. One camera judges a direction far better than a distance."""
LOOKS_WEIGHT = 4.0
TOUCHING_M = 1.0
"""The distance given to someone who fills the view."""
CLEAR_SIGHTINGS = 2
"""The number of clear sightings over which a distance is averaged."""


@dataclass(eq=False)
class PersonTrack:
    """One person, followed from picture to picture."""

    number: int
    detected: DetectedPerson
    appearance: Appearance
    spot: Spot
    at_s: float
    velocity: complex = 0j
    held: list[str] = field(default_factory=list)
    """The label of each thing that the person held, once for each of the last pictures that showed it."""
    apart_s: float = -math.inf
    """When the person was last matched with a box that can only have been theirs."""
    hidden_s: float = -math.inf
    """When the person was last thought to be behind someone."""
    others: set[int] = field(default_factory=set)
    """The numbers of those who have been seen clear of this person. Boxes that overlap may be around one person."""
    clear_spots: tuple[Spot, ...] = ()
    """Where the person was last seen clear of everyone else. Only such a box gives a fair distance."""
    clear_count: int = 0
    """In how many of the latest pictures in a row the person was clear of everyone else."""

    @property
    def known_s(self) -> float:
        return max(self.at_s, self.hidden_s)

    def expected(self, at_s: float) -> Spot:
        return self.spot + self.velocity * min(at_s - self.at_s, FORGET_S)


@dataclass(frozen=True)
class _Sighting:
    detected: DetectedPerson
    spot: Spot
    line: complex
    """The direction in which the robot sees the person."""
    half_width: float
    """Half the angle that the person's box spans, in radians."""

    def aside(self, spot: Spot, here: Spot) -> float:
        return cmath.phase((spot - here) / self.line)

    def covers(self, spot: Spot, here: Spot) -> bool:
        return abs(self.aside(spot, here)) < self.half_width + WIDTH_M / 2 / max(abs(spot - here), TOUCHING_M)


def spot_of(robot: Robot, state: RobotState) -> Spot:
    row, col = state.position or (0, 0)
    return complex(col, -row) * robot.zone.cell_m


def relative(spot: Spot, robot: Robot, state: RobotState) -> complex:
    """Return a spot in the robot's own frame: ahead as the real part, and to its left as the imaginary one."""
    return (spot - spot_of(robot, state)) / cmath.rect(1, math.radians(state.heading_deg))


class PersonTracker:
    """Tracks everyone in view, since someone who was there before cannot be the one who has just been hidden."""

    def __init__(self, robot: Robot) -> None:
        self.tracks: list[PersonTrack] = []
        self._robot, self._numbers = robot, count(1)
        self.at_s, self.between_s = -math.inf, 0.0
        """When the latest picture was taken, and how long after the one before."""
        self.here: Spot = 0j
        """Where the robot was when the latest picture was taken."""

    @property
    def in_view(self) -> list[PersonTrack]:
        return [track for track in self.tracks if track.at_s == self.at_s]

    def beside(self, target: PersonTrack) -> list[PersonTrack]:
        """List the other people, without those that were probably a second box around the target."""
        return [
            track
            for track in self.tracks
            if track.number in target.others or track.hidden_s < self.at_s or self.at_s - track.at_s <= ECHO_S
        ]

    def update(self, seen: Seen[PeopleInView]) -> None:
        # A track outlives one missed picture, however slow the detector is.
        self.tracks = [t for t in self.tracks if seen.at_s - t.known_s <= FORGET_S or t.known_s == self.at_s]
        now_s, here = seen.at_s, spot_of(self._robot, seen.state)
        self.at_s, self.between_s, self.here = now_s, min(now_s - self.at_s, FORGET_S), here
        sightings = [self._sighting(detected, seen) for detected in seen.found.people]
        matched = _match(self.tracks, sightings, now_s)
        shown = {track.number for track in matched.values()}
        missing = [t for t in self.tracks if t.number not in shown and now_s - t.apart_s <= HIDDEN_S]
        clear: list[PersonTrack] = []
        for n, sighting in enumerate(sightings):
            detected, track = sighting.detected, matched.get(n)
            behind = [other for other in missing if sighting.covers(other.expected(now_s), here)]
            for other in behind:
                other.hidden_s = now_s
            if track is None:
                number, held = next(self._numbers), list(detected.holds)
                self.tracks.append(
                    track := PersonTrack(number, detected, detected.appearance, sighting.spot, now_s, held=held)
                )
            elif any(other.number in track.others and _shares_box(other, sighting, here) for other in behind):
                _coast(track, sighting, here, now_s)
            else:
                _follow(track, sighting, now_s)
            if _is_clear(detected, seen.found) and not any(other.number in track.others for other in behind):
                clear.append(track)
        for track in self.tracks:
            _count_clear(track, clear=track in clear)
        fresh = [track for track in self.tracks if track.apart_s == now_s]
        for track in fresh:
            track.others &= {other.number for other in self.tracks}
            track.others |= {other.number for other in fresh if not other.detected.box.overlap(track.detected.box)}

    def _sighting(self, detected: DetectedPerson, seen: Seen[PeopleInView]) -> _Sighting:
        camera, view, state = self._robot.camera, seen.found, seen.state
        range_m = view.range_m(detected, camera, state.height_m)
        range_m = min(range_m, TOUCHING_M) if view.fills_view(detected) else range_m
        own = complex(camera.forward_m, camera.left_m)
        own += cmath.rect(range_m, math.radians(view.bearing_deg(detected, camera)))
        own *= cmath.rect(1, math.radians(state.heading_deg))
        half_width = math.atan2(detected.box.width / 2, view.lens.fx)
        return _Sighting(detected, spot_of(self._robot, state) + own, cmath.rect(1, cmath.phase(own)), half_width)


def _match(tracks: list[PersonTrack], sightings: list[_Sighting], at_s: float) -> dict[int, PersonTrack]:
    """Match a track to each sighting's number: the cheapest pairs first, then any exchange that is cheaper."""
    costs = {(n, t.number): _cost(t, sighting, at_s) for n, sighting in enumerate(sightings) for t in tracks}
    numbers: dict[int, int] = {}
    for n, number in sorted(costs, key=costs.__getitem__):
        if costs[n, number] < math.inf and n not in numbers and number not in numbers.values():
            numbers[n] = number
    for a, b in combinations(numbers, 2):
        if costs[a, numbers[b]] + costs[b, numbers[a]] < costs[a, numbers[a]] + costs[b, numbers[b]]:
            numbers[a], numbers[b] = numbers[b], numbers[a]
    by_number = {track.number: track for track in tracks}
    return {n: by_number[number] for n, number in numbers.items()}


def _could_be(track: PersonTrack, detected: DetectedPerson) -> bool:
    return detected.appearance.likeness(track.appearance) >= LEAST_LIKENESS


def _shares_box(track: PersonTrack, sighting: _Sighting, here: Spot) -> bool:
    """Say whether a hidden person could be in this box. Someone twice as far away is too small for that."""
    return _could_be(track, sighting.detected) and abs(track.spot - here) < 2 * abs(sighting.spot - here)


def _cost(track: PersonTrack, sighting: _Sighting, at_s: float) -> float:
    """Price a match, as infinite if it is impossible. The distance is squared, so that two people keep their order."""
    detected, miss = sighting.detected, (sighting.spot - track.expected(at_s)) / sighting.line
    miss_m = math.hypot(RANGE_WEIGHT * miss.real, miss.imag)
    if not _could_be(track, detected) or miss_m > SLACK_M + FASTEST_M_S * min(at_s - track.at_s, 0.5):
        return math.inf
    same_things = bool(set(detected.holds) & set(track.held))
    unlike = 1 - detected.appearance.likeness(track.appearance)
    return miss_m**2 + LOOKS_WEIGHT * unlike - SLACK_M**2 * same_things


def _follow(track: PersonTrack, sighting: _Sighting, at_s: float) -> None:
    across_m_s = ((sighting.spot - track.spot) / sighting.line).imag / (at_s - track.at_s)
    measured = sighting.line * complex(0, max(-FASTEST_M_S, min(FASTEST_M_S, across_m_s)))
    track.velocity = (track.velocity + measured) / 2
    track.appearance = track.appearance.blended(sighting.detected.appearance, min(at_s - track.at_s, 0.5) / LOOKS_S)
    track.detected, track.spot, track.at_s = sighting.detected, sighting.spot, at_s
    track.apart_s = at_s
    track.held = [*track.held, *set(sighting.detected.holds)][-20:]


def _is_clear(detected: DetectedPerson, view: PeopleInView) -> bool:
    overlaps = any(other is not detected and other.box.overlap(detected.box) for other in view.people)
    return not overlaps and not view.cuts_off(detected)


def _count_clear(track: PersonTrack, *, clear: bool) -> None:
    track.clear_count = track.clear_count + 1 if clear else 0
    if clear:
        # The first boxes of someone who walks into the picture hold mostly background.
        track.appearance = track.appearance if track.clear_spots else track.detected.appearance
        track.clear_spots = (*track.clear_spots, track.spot)[-min(track.clear_count, CLEAR_SIGHTINGS) :]


def _coast(track: PersonTrack, sighting: _Sighting, here: Spot, at_s: float) -> None:
    """Keep a track on its course, since one box for two people who look alike says nothing of either's."""
    expected = track.expected(at_s)
    aside = max(-sighting.half_width, min(sighting.half_width, sighting.aside(expected, here)))
    range_m = min(abs(expected - here), abs(sighting.spot - here))
    track.spot, track.at_s = here + sighting.line * cmath.rect(range_m, aside), at_s
