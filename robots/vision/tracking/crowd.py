"""Tells the people in view apart from one picture to the next, by where they are heading and how they look."""

import cmath
import math
from dataclasses import dataclass, field
from itertools import count

from robots.site.model import Robot
from robots.state import RobotState
from robots.vision.eyes import Seen
from robots.vision.people import Figure, Sight

Spot = complex
"""Metres on the floor, with the angles of a robot's heading. Its own motion does not move a spot."""

FORGET_S = 2.0
FASTEST_M_S = 2.5
SLACK_M = 0.5
LEAST_LIKENESS = 0.7
RANGE_WEIGHT = 0.25
"""One camera judges a direction far better than a distance."""
LOOKS_WEIGHT = 4.0
TOUCHING_M = 1.0
"""The distance given to someone who fills the view."""


@dataclass
class Track:
    number: int
    figure: Figure
    spot: Spot
    at_s: float
    velocity: complex = 0j
    held: list[str] = field(default_factory=list)
    """A label for each of the last pictures in which they held it."""

    def expected(self, at_s: float) -> Spot:
        return self.spot + self.velocity * min(at_s - self.at_s, FORGET_S)


def spot_of(robot: Robot, state: RobotState) -> Spot:
    row, col = state.position or (0, 0)
    return complex(col, -row) * robot.zone.cell_m


def relative(spot: Spot, robot: Robot, state: RobotState) -> complex:
    """Ahead of the robot, and to its left."""
    return (spot - spot_of(robot, state)) / cmath.rect(1, math.radians(state.heading_deg))


class Crowd:
    """Everyone is tracked, since someone who was there before cannot be the one who has just vanished behind them."""

    def __init__(self, robot: Robot) -> None:
        self.tracks: list[Track] = []
        self._robot, self._numbers = robot, count(1)
        self._at_s = -math.inf

    @property
    def in_view(self) -> list[Track]:
        return [track for track in self.tracks if track.at_s == self._at_s]

    def update(self, seen: Seen[Sight]) -> None:
        # A track outlives one missed picture, however slow the detector is.
        self.tracks = [t for t in self.tracks if seen.at_s - t.at_s <= FORGET_S or t.at_s == self._at_s]
        self._at_s, here = seen.at_s, spot_of(self._robot, seen.state)
        new = {n: (figure, self._place(figure, seen)) for n, figure in enumerate(seen.found.people)}
        pairs = [
            (cost, track.number, n, track)
            for track in self.tracks
            for n, (figure, spot) in new.items()
            if (cost := _cost(track, figure, spot, here, seen.at_s)) is not None
        ]
        for _, _, n, track in sorted(pairs):
            if n in new and track.at_s != seen.at_s:
                _follow(track, *new.pop(n), here, seen.at_s)
        self.tracks += [Track(next(self._numbers), f, spot, seen.at_s, held=list(f.holds)) for f, spot in new.values()]

    def _place(self, figure: Figure, seen: Seen[Sight]) -> Spot:
        camera, sight, state = self._robot.camera, seen.found, seen.state
        range_m = sight.range_m(figure, camera, state.height_m)
        range_m = min(range_m, TOUCHING_M) if sight.fills_view(figure) else range_m
        own = complex(camera.forward_m, camera.left_m)
        own += cmath.rect(range_m, math.radians(sight.bearing_deg(figure, camera)))
        return spot_of(self._robot, state) + own * cmath.rect(1, math.radians(state.heading_deg))


def _sight_line(spot: Spot, here: Spot) -> complex:
    return cmath.rect(1, cmath.phase(spot - here))


def _cost(track: Track, figure: Figure, spot: Spot, here: Spot, at_s: float) -> float | None:
    """None if they cannot be the same person."""
    miss = (spot - track.expected(at_s)) / _sight_line(spot, here)
    miss_m, likeness = (
        math.hypot(RANGE_WEIGHT * miss.real, miss.imag),
        figure.appearance.likeness(track.figure.appearance),
    )
    if likeness < LEAST_LIKENESS or miss_m > SLACK_M + FASTEST_M_S * min(at_s - track.at_s, 0.5):
        return None
    same_things = bool(set(figure.holds) & set(track.held))
    return miss_m + LOOKS_WEIGHT * (1 - likeness) - SLACK_M * same_things


def _follow(track: Track, figure: Figure, spot: Spot, here: Spot, at_s: float) -> None:
    line = _sight_line(spot, here)
    across_m_s = ((spot - track.spot) / line).imag / (at_s - track.at_s)
    measured = line * complex(0, max(-FASTEST_M_S, min(FASTEST_M_S, across_m_s)))
    track.velocity = (track.velocity + measured) / 2
    track.figure, track.spot, track.at_s = figure, spot, at_s
    track.held = [*track.held, *set(figure.holds)][-20:]
