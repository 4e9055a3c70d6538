"""A followed person among others who could be taken for them, in simulated time."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal

from console.station.simulated import SimulatedStation
from robots.sim.people import Sprite
from robots.sim.scenery import BLUE, Colour, figure, under_umbrella
from robots.site.model import Site
from tests.support.hall import MIDDLE

SHIRTS = (BLUE, (200, 60, 50), (60, 150, 70), (230, 200, 60), (225, 225, 225))
READING_S, STEP_S = 0.3, 0.1
WALK_S, LONGEST_S = 10.0, 20.0
FACING_DEG, ASIDE_DEG = 10.0, 20.0
NEAR_M = 8.0
"""Someone farther off may stay in line with the person for good, and is not waited for."""
ASTRAY_S = 1.0
"""For how long it may steer after another. Someone who walks through the middle of its view is there for less."""
OUTSIDE = complex(-100, 0)
Outcome = Literal["right", "asked", "wrong"]


@dataclass(frozen=True)
class Walk:
    """One person's walk, in metres ahead of the robot's start and to its left. Everyone carries the same umbrella."""

    shirt: Colour
    start: complex
    pace: complex
    turns_s: float = math.inf
    later_pace: complex = 0j
    leaves_s: float = math.inf

    def at(self, time_s: float) -> complex:
        if time_s >= self.leaves_s:
            return OUTSIDE
        return self.start + self.pace * min(time_s, self.turns_s) + self.later_pace * max(0.0, time_s - self.turns_s)


Scenario = Callable[[Random], list[Walk]]
"""Its first walk is that of the person to follow."""


def double_crosses(random: Random) -> list[Walk]:
    """Two others walk across the view, before or behind the person. One of them has the same clothes."""
    shirt, other = random.sample(SHIRTS, 2)
    return _crossing(random, shirt, shirt, other)


def strangers_cross(random: Random) -> list[Walk]:
    """Two others walk across the view, both in other clothes than the person."""
    return _crossing(random, *random.sample(SHIRTS, 3))


def double_trades_course(random: Random) -> list[Walk]:
    """A double walks up to the person and stays there, and the person walks on in the double's direction."""
    shirt, side, meets_s = random.choice(SHIRTS), random.choice((-1, 1)), random.uniform(4.5, 6)
    start, slow = complex(random.uniform(4.5, 6), 0), complex(random.uniform(0, 0.4), random.uniform(-0.2, 0.2))
    brisk, gap = complex(slow.real, side * random.uniform(0.9, 1.3)), random.choice((-1, 1)) * random.uniform(0.4, 1.2)
    double = Walk(shirt, start + gap + (slow - brisk) * meets_s, brisk, meets_s, slow)
    return [Walk(shirt, start, slow, meets_s, brisk), double]


def double_takes_over(random: Random) -> list[Walk]:
    """The person is suddenly gone, as through a door, and a double walks by the place soon afterwards."""
    shirt, side, leaves_s = random.choice(SHIRTS), random.choice((-1, 1)), random.uniform(3, 4)
    person = Walk(shirt, complex(random.uniform(4.5, 6), 0), complex(random.uniform(0, 0.4), 0), leaves_s=leaves_s)
    pace, passes_s = complex(0, side * random.uniform(0.9, 1.3)), leaves_s + random.uniform(0.5, 4)
    return [person, Walk(shirt, person.at(leaves_s - STEP_S) + random.uniform(-0.7, 1) - pace * passes_s, pace)]


SCENARIOS = (strangers_cross, double_crosses, double_trades_course, double_takes_over)


def _crossing(random: Random, shirt: Colour, first: Colour, second: Colour) -> list[Walk]:
    side, ahead = random.choice((-1, 1)), random.uniform(4.5, 6)
    walks = [Walk(shirt, complex(ahead, 0), complex(random.uniform(0, 0.6), random.uniform(-0.3, 0.3)))]
    for clothes, way in ((first, side), (second, -side)):
        speed, depth = random.uniform(0.9, 1.4), ahead + random.choice((-1, 1)) * random.uniform(0.6, 1.5)
        walks.append(Walk(clothes, complex(depth, -way * speed * random.uniform(4, 5.5)), complex(0.2, way * speed)))
    return walks


def play(site: Site, walks: list[Walk]) -> Outcome:
    """Judge one run by where the twin truly faces. It is wrong if it steers after another, or never settles."""
    with SimulatedStation(site, reading_s=READING_S) as shift:
        twin, people = shift.station.world.twins["dog"], shift.station.world.people
        twin.place(posture="standing")
        walkers = [people.add(twin.robot.zone, (0, 0), None, under_umbrella(Sprite(figure(w.shirt)))) for w in walks]
        shift.say("dog, follow whoever has the umbrella")
        work, astray_s = shift.say("yes").work, 0.0
        assert work is not None
        for step in range(round(LONGEST_S / STEP_S)):
            spots = [walk.at(step * STEP_S) for walk in walks]
            for walker, spot in zip(walkers, spots, strict=True):
                walker.path = [(MIDDLE - spot.imag, 5 + spot.real)]
            before = twin.body
            shift.run(STEP_S)
            if work.progress != "running":
                return "asked"
            row, col = twin.body.position or twin.robot.start
            here, heading = complex(col - 5, MIDDLE - row), cmath.rect(1, math.radians(twin.body.heading_deg))
            own_deg, *others_deg = (abs(math.degrees(cmath.phase((spot - here) / heading))) for spot in spots)
            moved = (before.position, before.heading_deg) != (twin.body.position, twin.body.heading_deg)
            faces_another = own_deg > ASIDE_DEG and min(others_deg) < FACING_DEG
            astray_s = astray_s + STEP_S * moved if faces_another else 0.0
            if astray_s >= ASTRAY_S:
                return "wrong"
            near_deg = [deg for deg, spot in zip(others_deg, spots[1:], strict=True) if abs(spot - here) < NEAR_M]
            alone = own_deg < ASIDE_DEG < min(near_deg, default=180.0)
            if step * STEP_S >= WALK_S and alone and spots[0] != OUTSIDE:
                return "right"
    return "wrong"
