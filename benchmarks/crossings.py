"""A followed person among others who cross before and behind them, in simulated time."""

import cmath
import math
from dataclasses import dataclass
from random import Random

from benchmarks.hall import MIDDLE
from console.station.rehearsal import Rehearsal
from robots.sim.figures import BLUE, figure, under_umbrella
from robots.sim.people import Looks
from robots.site.model import Site

SHIRTS = (BLUE, (200, 60, 50), (60, 150, 70), (230, 200, 60), (225, 225, 225))
READING_S, STEP_S = 0.3, 0.1
ALONE_S, AMONG_OTHERS_S, AFTER_S = 2.0, 6.0, 2.0
FACING_DEG = 10.0


@dataclass(frozen=True)
class Outcome:
    kept: bool
    """It ends facing its person."""
    nearest_kept: bool
    """Its person was at all times the nearest with an umbrella."""


def cross(site: Site, seed: int) -> Outcome:
    """Two others walk across its view, each under the same umbrella. One of them also has the same clothes."""
    dice = Random(seed)
    shirt, other = dice.sample(SHIRTS, 2)
    with Rehearsal(site, reading_s=READING_S) as shift:
        twin, people = shift.station.world.twins["dog"], shift.station.world.people
        twin.place(posture="standing")
        side, ahead = dice.choice((-1, 1)), dice.uniform(4.5, 6)
        walks = [(shirt, complex(ahead, 0), complex(dice.uniform(0, 0.6), dice.uniform(-0.3, 0.3)))]
        for clothes, way in ((shirt, side), (other, -side)):
            speed, depth = dice.uniform(0.9, 1.4), ahead + dice.choice((-1, 1)) * dice.uniform(0.6, 1.5)
            walks.append((clothes, complex(depth, -way * speed * dice.uniform(4, 5.5)), complex(0.2, way * speed)))
        walkers = [people.add(twin.robot.zone, (0, 0), None, under_umbrella(Looks(figure(w[0])))) for w in walks]
        shift.say("dog, follow whoever has the umbrella")
        shift.say("yes")
        nearest_kept = True
        for step in range(round((ALONE_S + AMONG_OTHERS_S + AFTER_S) / STEP_S)):
            spots = [start + pace * step * STEP_S for _, start, pace in walks]
            for walker, spot in zip(walkers, spots, strict=True):
                walker.beat = [(MIDDLE - spot.imag, 5 + spot.real)]
            shift.run(STEP_S)
            row, col = twin.body.position or twin.robot.start
            own, *others = (spot - complex(col - 5, MIDDLE - row) for spot in spots)
            nearest_kept &= abs(own) < min(map(abs, others))
        off_deg = math.degrees(cmath.phase(own / cmath.rect(1, math.radians(twin.body.heading_deg))))
    return Outcome(abs(off_deg) < FACING_DEG, nearest_kept)
