"""Each skill as scripts, the likeliest first. The arm is brought to a script's first frame by the search."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from robots.kinds.arm.bench import HANDLE_M, Item, lid_of
from robots.kinds.arm.design import DOWN, GAP, HIGHEST_M, LEVEL, WIDEST_M, Arm, Vector, wrapped
from robots.kinds.arm.motion import STEADY
from robots.kinds.arm.places import Lane, landings, lanes, strays
from robots.kinds.arm.planning.ik import Aim, Solver, from_above
from robots.kinds.arm.planning.script import OPENING_M, Script
from robots.kinds.arm.sight import Array, Sight
from robots.plugin import Args

Draft = Callable[[], Script]
"""Raises `Unsolved`."""
HOVER_M = 0.07
HELD_OUT_M = 0.04
REST_GAP_M = 0.06
_DROP_M = 0.0008
_LANDING_M_S = 0.12
"""At full speed the tool overshoots, and presses on the stack."""
_MOST_LANDINGS = 6
_POURED_RAD = math.radians(125)


def resting(
    solver: Solver, bearing_rad: float, pitch: float = DOWN, gap_m: float = REST_GAP_M, roll: float = 0
) -> Script:
    """Folded up above its own base."""
    at = solver.arm.towards(bearing_rad, 0.17 if pitch == DOWN else 0.3)
    return Script.at(solver, Aim((*at, HIGHEST_M - 0.02), pitch, roll), gap_m)


@dataclass(frozen=True)
class Hand:
    """One arm, about to work."""

    sight: Sight
    solver: Solver
    posture: Array

    @property
    def arm(self) -> Arm:
        return self.solver.arm

    @property
    def held(self) -> Item:
        return self.sight.bench.items[self.sight.held[self.arm.id]]

    def stays_for(self, skill: str, args: Args) -> bool:
        """The skill is done from where the arm is."""
        if self.arm.id not in self.sight.held or "over" in args or "onto" in args:
            return False
        steady = self.arm.id in self.sight.steady
        return (
            skill == "hold" or (skill == "wait" and steady) or (skill == "place" and self.sight.stands(self.held.name))
        )

    def drafts(self, skill: str, args: Args) -> Iterator[Draft]:
        if self.stays_for(skill, args):
            return iter(
                [partial(self._let_go if skill == "place" else self._keep, Script.here(self.solver, self.posture))]
            )
        drafts: Iterator[Draft] = getattr(self, f"_{skill}")(**args)
        return drafts

    def _keep(self, script: Script) -> Script:
        return script.cue(STEADY)

    def _let_go(self, script: Script) -> Script:
        return script.release().rise(self._hover_m(self.held))

    def _hover_m(self, item: Item) -> float:
        return item.size_m[2] / 2 + 0.035 if item.shape == "vessel" else HOVER_M

    def _wait(self) -> Iterator[Draft]:
        pitch = self.held.pitch if self.arm.id in self.sight.held else DOWN
        roll = float(self.posture[4]) if pitch == DOWN else 0.0
        for turn_deg in (0, 90, -90, 180):
            bearing = self.arm.facing_rad + self.posture[0] + math.radians(turn_deg)
            yield partial(resting, self.solver, bearing, pitch, self.posture[GAP], roll)

    def _gripping(self, thing: str) -> Iterator[Draft]:
        item, at = self.sight.bench.items[thing], self.sight.grip_m(thing)
        heading, (length, width, _) = self.sight.poses[thing].heading_rad, item.size_m
        if item.shape == "vessel":
            ways = [(Aim(at, LEVEL), width)]
        else:
            ways = [(from_above(self.arm, at, heading), HANDLE_M if item.shape == "box" else width)]
        if item.shape == "block" and length <= WIDEST_M - OPENING_M:
            ways.append((from_above(self.arm, at, heading + math.pi / 2), length))
        for aim, width_m in sorted(ways, key=lambda way: abs(way[0].roll_rad)):
            yield partial(self._grip, thing, aim, width_m, self._hover_m(item))

    def _grip(self, thing: str, aim: Aim, width_m: float, hover_m: float) -> Script:
        return Script.at(self.solver, aim.raised(hover_m), width_m + OPENING_M).line(aim).grip(thing, width_m)

    def _pick(self, thing: str) -> Iterator[Draft]:
        def lifted(grip: Draft) -> Script:
            return grip().rise(self._hover_m(self.sight.bench.items[thing]))

        return (partial(lifted, grip) for grip in self._gripping(thing))

    def _hold(self, thing: str, over: str = "") -> Iterator[Draft]:
        def steadied(draft: Draft) -> Script:
            return draft().cue(STEADY)

        if over:
            aims = self._carrying((*self.sight.bench.areas[over].at_m, HELD_OUT_M), 0.0)
            return (partial(steadied, partial(Script.at, self.solver, aim, self.posture[GAP])) for aim in aims)
        return (partial(steadied, grip) for grip in self._gripping(thing))

    def _carrying(self, underside: Vector, heading: float) -> list[Aim]:
        """Poses of the tool that put the held thing's underside there, square to `heading`."""
        at = (underside[0], underside[1], underside[2] + self.held.size_m[2] / 2 + self.held.grip_m[2])
        if self.held.pitch == LEVEL:
            return [Aim(at, LEVEL)]
        aims = [from_above(self.arm, at, heading + turn) for turn in (0, math.pi / 2)]
        return sorted(aims, key=lambda aim: abs(aim.roll_rad))

    def _place(self, thing: str, onto: str = "") -> Iterator[Draft]:
        def placing(aim: Aim) -> Script:
            start = Script.at(self.solver, aim.raised(self._hover_m(self.held)), self.posture[GAP])
            return self._let_go(start.line(aim, _LANDING_M_S))

        area = self.sight.bench.areas.get(onto)
        for x, y, z in islice(landings(self.sight, self.arm, self.held, area), _MOST_LANDINGS):
            tower = self.sight.tower(area) if area and z else []
            heading = self.sight.poses[tower[-1]].heading_rad if tower else 0.0
            yield from (partial(placing, aim) for aim in self._carrying((x, y, z + _DROP_M), heading))

    def _open(self, thing: str) -> Iterator[Draft]:
        def opening() -> Script:
            box, pose = self.sight.bench.items[thing], self.sight.poses[thing]
            start = from_above(self.arm, self.sight.knob_m(thing), pose.heading_rad)
            end = from_above(self.arm, pose.offset(box.knob_m(box.travel_m)), pose.heading_rad, start.roll_rad)
            # An arm that steadies the box in the same round has gripped it by the end of the dwell.
            script = self._grip(lid_of(thing), start, HANDLE_M, HOVER_M).dwell(0.3)
            return script.line(end, 0.12).release().rise(HOVER_M)

        yield opening

    def _pour(self, thing: str, into: str) -> Iterator[Draft]:
        return (partial(self._pouring, into, side) for side in (1, -1))

    def _pouring(self, into: str, side: int) -> Script:
        """The jug turns about its lip, which comes down as the jug's foot swings clear of the cup."""
        cup, radius_m, height_m = self.sight.poses[into].point, self.held.radius_m, self.held.size_m[2]
        short_m = 0.3 * self.sight.bench.items[into].radius_m

        def tilted(tilt: float) -> Aim:
            cos, sin = math.cos(tilt), math.sin(tilt)
            aside_m = short_m + radius_m * cos + height_m / 2 * sin
            lip_m = self.sight.top_m(into) + 0.02 + height_m * max(0.0, cos)
            bearing = self.arm.bearing_rad(cup) + side * math.asin(aside_m / self.arm.distance_m(cup))
            at = self.arm.towards(bearing, math.sqrt(self.arm.distance_m(cup) ** 2 - aside_m**2))
            return Aim((*at, lip_m + radius_m * sin - height_m / 2 * cos), LEVEL, side * tilt)

        level = [tilted(tilt) for tilt in np.linspace(0, math.radians(80), 8)]
        steep = [tilted(tilt) for tilt in np.linspace(math.radians(80), _POURED_RAD, 6)]
        script = Script.at(self.solver, level[0], self.posture[GAP]).through(level[1:], 1.0)
        return script.through(steep[1:], 2.5).dwell(0.4).through(steep[-2::-1], 0.5).through(level[-2::-1], 0.9)

    def _wipe(self, thing: str, into: str) -> Iterator[Draft]:
        area = self.sight.bench.areas[into]
        found = [lane for lane in lanes(strays(self.sight, thing, area), area, self.held) if self.arm.reaches(lane[0])]
        if found:
            yield partial(self._wiping, found)
        yield from (partial(self._wiping, [lane]) for lane in found)

    def _wiping(self, found: list[Lane]) -> Script:
        z_m = self.held.size_m[2] / 2 + self.held.grip_m[2] + 0.0015
        script: Script | None = None
        for start, end in found:
            across = math.atan2(end[1] - start[1], end[0] - start[0]) + math.pi / 2
            first = from_above(self.arm, (*start, z_m), across)
            turn = wrapped(self.arm.bearing_rad(end) - self.arm.bearing_rad(start))
            above = first.raised(0.04)
            script = script.line(above, 0.4) if script else Script.at(self.solver, above, self.posture[GAP])
            script.line(first).line(Aim((*end, z_m), DOWN, first.roll_rad + turn), 0.15).rise(0.04)
        assert script
        return script
