"""The candidate trajectories of each skill, the likeliest first. The search brings the arm to their first frame."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from robots.kinds.arm.bench import DOWN, GAP, HANDLE_M, HIGHEST_M, LEVEL, WIDEST_M, Arm, Item, Vector, lid_of, wrapped
from robots.kinds.arm.placement import Lane, landings, lanes, strays
from robots.kinds.arm.planning.ik import IkSolver, ToolPose, from_above
from robots.kinds.arm.planning.trajectory import OPENING_M, Trajectory
from robots.kinds.arm.state import STEADY, Array, BenchState
from robots.plugin import Args

Draft = Callable[[], Trajectory]
"""Makes one candidate trajectory. Raises `Unsolved`."""
HOVER_M = 0.07
HELD_OUT_M = 0.04
REST_GAP_M = 0.06
_DROP_M = 0.0008
_LANDING_M_S = 0.12
"""The speed at which a thing is put down. At full speed the tool overshoots, and presses on the stack."""
_MOST_LANDINGS = 6
_POURED_RAD = math.radians(125)


def resting(
    solver: IkSolver, bearing_rad: float, pitch: float = DOWN, gap_m: float = REST_GAP_M, roll: float = 0
) -> Trajectory:
    """Return the trajectory of an arm that is folded up above its own base."""
    at = solver.arm.towards(bearing_rad, 0.17 if pitch == DOWN else 0.3)
    return Trajectory.at(solver, ToolPose((*at, HIGHEST_M - 0.02), pitch, roll), gap_m)


@dataclass(frozen=True)
class MotionPrimitives:
    """Drafts the trajectories with which one arm could do a skill."""

    state: BenchState
    solver: IkSolver
    posture: Array

    @property
    def arm(self) -> Arm:
        return self.solver.arm

    @property
    def held(self) -> Item:
        return self.state.bench.items[self.state.held[self.arm.id]]

    def stays_for(self, skill: str, args: Args) -> bool:
        """Say whether the skill is done from where the arm is."""
        if self.arm.id not in self.state.held or "over" in args or "onto" in args:
            return False
        steady = self.arm.id in self.state.steady
        return (
            skill == "hold" or (skill == "wait" and steady) or (skill == "place" and self.state.stands(self.held.name))
        )

    def drafts(self, skill: str, args: Args) -> Iterator[Draft]:
        if self.stays_for(skill, args):
            return iter(
                [partial(self._let_go if skill == "place" else self._keep, Trajectory.here(self.solver, self.posture))]
            )
        drafts: Iterator[Draft] = getattr(self, f"_{skill}")(**args)
        return drafts

    def _keep(self, trajectory: Trajectory) -> Trajectory:
        return trajectory.cue(STEADY)

    def _let_go(self, trajectory: Trajectory) -> Trajectory:
        return trajectory.release().rise(self._hover_m(self.held))

    def _hover_m(self, item: Item) -> float:
        return item.size_m[2] / 2 + 0.035 if item.shape == "vessel" else HOVER_M

    def _wait(self) -> Iterator[Draft]:
        pitch = self.held.pitch if self.arm.id in self.state.held else DOWN
        roll = float(self.posture[4]) if pitch == DOWN else 0.0
        for turn_deg in (0, 90, -90, 180):
            bearing = self.arm.facing_rad + self.posture[0] + math.radians(turn_deg)
            yield partial(resting, self.solver, bearing, pitch, self.posture[GAP], roll)

    def _gripping(self, thing: str) -> Iterator[Draft]:
        item, at = self.state.bench.items[thing], self.state.grip_m(thing)
        heading, (length, width, _) = self.state.poses[thing].heading_rad, item.size_m
        if item.shape == "vessel":
            ways = [(ToolPose(at, LEVEL), width)]
        else:
            ways = [(from_above(self.arm, at, heading), HANDLE_M if item.shape == "box" else width)]
        if item.shape == "block" and length <= WIDEST_M - OPENING_M:
            ways.append((from_above(self.arm, at, heading + math.pi / 2), length))
        for aim, width_m in sorted(ways, key=lambda way: abs(way[0].roll_rad)):
            yield partial(self._grip, thing, aim, width_m, self._hover_m(item))

    def _grip(self, thing: str, aim: ToolPose, width_m: float, hover_m: float) -> Trajectory:
        return Trajectory.at(self.solver, aim.raised(hover_m), width_m + OPENING_M).line(aim).grip(thing, width_m)

    def _pick(self, thing: str) -> Iterator[Draft]:
        def lifted(grip: Draft) -> Trajectory:
            return grip().rise(self._hover_m(self.state.bench.items[thing]))

        return (partial(lifted, grip) for grip in self._gripping(thing))

    def _hold(self, thing: str, over: str = "") -> Iterator[Draft]:
        def steadied(draft: Draft) -> Trajectory:
            return draft().cue(STEADY)

        if over:
            aims = self._carrying((*self.state.bench.areas[over].at_m, HELD_OUT_M), 0.0)
            return (partial(steadied, partial(Trajectory.at, self.solver, aim, self.posture[GAP])) for aim in aims)
        return (partial(steadied, grip) for grip in self._gripping(thing))

    def _carrying(self, underside: Vector, heading: float) -> list[ToolPose]:
        """List the poses of the tool that put the held thing's underside there, square to `heading`."""
        at = (underside[0], underside[1], underside[2] + self.held.size_m[2] / 2 + self.held.grip_m[2])
        if self.held.pitch == LEVEL:
            return [ToolPose(at, LEVEL)]
        aims = [from_above(self.arm, at, heading + turn) for turn in (0, math.pi / 2)]
        return sorted(aims, key=lambda aim: abs(aim.roll_rad))

    def _place(self, thing: str, onto: str = "") -> Iterator[Draft]:
        def placing(aim: ToolPose) -> Trajectory:
            start = Trajectory.at(self.solver, aim.raised(self._hover_m(self.held)), self.posture[GAP])
            return self._let_go(start.line(aim, _LANDING_M_S))

        area = self.state.bench.areas.get(onto)
        for x, y, z in islice(landings(self.state, self.arm, self.held, area), _MOST_LANDINGS):
            tower = self.state.tower(area) if area and z else []
            heading = self.state.poses[tower[-1]].heading_rad if tower else 0.0
            yield from (partial(placing, aim) for aim in self._carrying((x, y, z + _DROP_M), heading))

    def _open(self, thing: str) -> Iterator[Draft]:
        def opening() -> Trajectory:
            box, pose = self.state.bench.items[thing], self.state.poses[thing]
            start = from_above(self.arm, self.state.knob_m(thing), pose.heading_rad)
            end = from_above(self.arm, pose.offset(box.knob_m(box.travel_m)), pose.heading_rad, start.roll_rad)
            # An arm that steadies the box in the same round has gripped it by the end of the dwell.
            trajectory = self._grip(lid_of(thing), start, HANDLE_M, HOVER_M).dwell(0.3)
            return trajectory.line(end, 0.12).release().rise(HOVER_M)

        yield opening

    def _pour(self, thing: str, into: str) -> Iterator[Draft]:
        return (partial(self._pouring, into, side) for side in (1, -1))

    def _pouring(self, into: str, side: int) -> Trajectory:
        """Turn the jug about its lip, which comes down as the jug's foot swings clear of the cup."""
        cup, radius_m, height_m = self.state.poses[into].point, self.held.radius_m, self.held.size_m[2]
        short_m = 0.3 * self.state.bench.items[into].radius_m

        def tilted(tilt: float) -> ToolPose:
            cos, sin = math.cos(tilt), math.sin(tilt)
            aside_m = short_m + radius_m * cos + height_m / 2 * sin
            lip_m = self.state.top_m(into) + 0.02 + height_m * max(0.0, cos)
            bearing = self.arm.bearing_rad(cup) + side * math.asin(aside_m / self.arm.distance_m(cup))
            at = self.arm.towards(bearing, math.sqrt(self.arm.distance_m(cup) ** 2 - aside_m**2))
            return ToolPose((*at, lip_m + radius_m * sin - height_m / 2 * cos), LEVEL, side * tilt)

        level = [tilted(tilt) for tilt in np.linspace(0, math.radians(80), 8)]
        steep = [tilted(tilt) for tilt in np.linspace(math.radians(80), _POURED_RAD, 6)]
        trajectory = Trajectory.at(self.solver, level[0], self.posture[GAP]).through(level[1:], 1.0)
        return trajectory.through(steep[1:], 2.5).dwell(0.4).through(steep[-2::-1], 0.5).through(level[-2::-1], 0.9)

    def _wipe(self, thing: str, into: str) -> Iterator[Draft]:
        area = self.state.bench.areas[into]
        found = [lane for lane in lanes(strays(self.state, thing, area), area, self.held) if self.arm.reaches(lane[0])]
        if found:
            yield partial(self._wiping, found)
        yield from (partial(self._wiping, [lane]) for lane in found)

    def _wiping(self, found: list[Lane]) -> Trajectory:
        z_m = self.held.size_m[2] / 2 + self.held.grip_m[2] + 0.0015
        trajectory: Trajectory | None = None
        for start, end in found:
            across = math.atan2(end[1] - start[1], end[0] - start[0]) + math.pi / 2
            first = from_above(self.arm, (*start, z_m), across)
            turn = wrapped(self.arm.bearing_rad(end) - self.arm.bearing_rad(start))
            above = first.raised(0.04)
            trajectory = (
                trajectory.line(above, 0.4) if trajectory else Trajectory.at(self.solver, above, self.posture[GAP])
            )
            trajectory.line(first).line(ToolPose((*end, z_m), DOWN, first.roll_rad + turn), 0.15).rise(0.04)
        assert trajectory
        return trajectory
