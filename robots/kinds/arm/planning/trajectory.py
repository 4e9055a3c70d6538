"""One arm's close work, frame by frame: straight strokes of its tool, and what its fingers do between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from robots.kinds.arm.bench import GAP, JOINTS, WIDEST_M
from robots.kinds.arm.mjcf import FRAME_S
from robots.kinds.arm.planning.ik import IkSolver, ToolPose
from robots.kinds.arm.state import GRIP, RELEASE, Array, Cue

JOINT_RAD_S = 1.5
TOOL_M_S = 0.25
_STROKE_M, _STROKE_RAD = 0.035, 0.2
"""Within these, a straight line of the joints is one of the tool to half a millimetre."""
_SQUEEZE_M = 0.004
OPENING_M = 0.02


def eased(waypoints: Array, seconds: float) -> Array:
    """Interpolate frames through evenly spaced waypoints, from rest to rest, without the first."""
    count = max(1, math.ceil(seconds / FRAME_S))
    time = np.arange(1, count + 1) / count
    along = (time - np.sin(math.tau * time) / math.tau) * (len(waypoints) - 1)
    index = np.minimum(along.astype(int), len(waypoints) - 2)
    share = (along - index).reshape(-1, *[1] * (waypoints.ndim - 1))
    frames: Array = waypoints[index] * (1 - share) + waypoints[index + 1] * share
    return frames


@dataclass
class Trajectory:
    """One arm's postures by frame, with its grips and releases. Each method appends a stroke."""

    solver: IkSolver
    frames: Array
    aim: ToolPose
    """The tool's pose in the last frame."""
    cues: list[Cue] = field(default_factory=list)

    @classmethod
    def at(cls, solver: IkSolver, aim: ToolPose, gap_m: float) -> "Trajectory":
        return cls(solver, np.append(solver.solve(aim), min(gap_m, WIDEST_M))[None], aim)

    @classmethod
    def here(cls, solver: IkSolver, posture: Array) -> "Trajectory":
        return cls(solver, posture[None], solver.aim(posture))

    def line(self, to: ToolPose, speed_m_s: float = TOOL_M_S) -> "Trajectory":
        ends = np.array([(*aim.at_m, aim.pitch_rad, aim.roll_rad) for aim in (self.aim, to)])
        meters, radians = math.dist(self.aim.at_m, to.at_m), np.abs(ends[1, 3:] - ends[0, 3:]).max()
        steps = max(1, math.ceil(meters / _STROKE_M), math.ceil(radians / _STROKE_RAD))
        aims = [
            ToolPose((x, y, z), pitch, roll)
            for x, y, z, pitch, roll in np.linspace(ends[0], ends[1], steps + 1)[1:].tolist()
        ]
        return self.through(aims, max(0.3, meters / speed_m_s, radians / JOINT_RAD_S))

    def rise(self, meters: float) -> "Trajectory":
        return self.line(self.aim.raised(meters))

    def through(self, aims: Sequence[ToolPose], seconds: float) -> "Trajectory":
        waypoints = [self.frames[-1]]
        for aim in aims:
            onward = 2 * waypoints[-1] - waypoints[-2] if len(waypoints) > 1 else waypoints[-1]
            waypoints.append(np.append(self.solver.solve(aim, onward), waypoints[-1][GAP]))
        radians = max(np.abs(b - a)[:JOINTS].max() for a, b in pairwise(waypoints)) * len(aims)
        self.aim = aims[-1]
        return self._add(eased(np.array(waypoints), max(seconds, radians / JOINT_RAD_S)))

    def dwell(self, seconds: float) -> "Trajectory":
        return self._add(np.repeat(self.frames[-1:], round(seconds / FRAME_S), axis=0))

    def cue(self, kind: str, thing: str = "") -> "Trajectory":
        self.cues.append(Cue(len(self.frames) - 1, kind, thing))
        return self

    def grip(self, thing: str, width_m: float) -> "Trajectory":
        return self._fingers(width_m - _SQUEEZE_M).dwell(0.08).cue(GRIP, thing)

    def release(self) -> "Trajectory":
        return self.dwell(0.08).cue(RELEASE)._fingers(min(WIDEST_M, self.frames[-1, GAP] + OPENING_M))

    def _fingers(self, gap_m: float) -> "Trajectory":
        return self._add(eased(np.array([self.frames[-1], np.append(self.frames[-1, :JOINTS], gap_m)]), 0.2))

    def _add(self, frames: Array) -> "Trajectory":
        self.frames = np.concatenate([self.frames, frames])
        return self
