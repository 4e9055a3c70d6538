"""Inverse kinematics of one arm, by mink."""

import math
from dataclasses import dataclass

import mink
import mujoco
import numpy as np

from robots.kinds.arm.bench import DOWN, JOINTS, Arm, Vector, wrapped
from robots.kinds.arm.mjcf import arm_xml
from robots.kinds.arm.state import Array

_ITERATIONS = 30
_TOLERANCE = 2e-4
_LARGEST_STEP_RAD = 0.6


@dataclass(frozen=True)
class ToolPose:
    """A pose of the tool. With five joints, it always lies in the upright plane through the arm's base."""

    at_m: Vector
    pitch_rad: float
    roll_rad: float = 0.0

    def raised(self, meters: float) -> "ToolPose":
        return ToolPose((self.at_m[0], self.at_m[1], self.at_m[2] + meters), self.pitch_rad, self.roll_rad)


class Unsolved(Exception):
    """No angles of the joints give the tool that pose."""


def from_above(arm: Arm, at_m: Vector, heading_rad: float, near_rad: float = 0.0, period: float = math.pi) -> ToolPose:
    """Make a downward tool pose whose fingers close across `heading_rad`, with the roll that is nearest `near_rad`."""
    return ToolPose(at_m, DOWN, near_rad + wrapped(arm.bearing_rad(at_m[:2]) - heading_rad - near_rad, period))


class IkSolver:
    """Solves one arm's inverse kinematics.

    Each call starts afresh, so plans that are under way at once can share it.
    """

    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        model = mujoco.MjModel.from_xml_string(arm_xml(arm))
        self._configuration = mink.Configuration(model)
        self._task = mink.FrameTask("tool0", "site", position_cost=1.0, orientation_cost=0.3)
        self._limits = [mink.ConfigurationLimit(model)]
        self._low, self._high = model.jnt_range.T

    def solve(self, aim: ToolPose, near: Array | None = None) -> Array:
        bearing = self.arm.bearing_rad(aim.at_m[:2])
        if near is None:
            near = np.array([wrapped(bearing - self.arm.facing_rad), -1.0, 1.8, aim.pitch_rad - 0.8, aim.roll_rad])
        rotation = mink.SO3.from_rpy_radians(aim.roll_rad, aim.pitch_rad, bearing)
        self._task.set_target(mink.SE3.from_rotation_and_translation(rotation, np.array(aim.at_m)))
        joints: Array = near[:JOINTS]
        for _ in range(_ITERATIONS):
            joints = np.clip(joints, self._low, self._high)
            self._configuration.update(joints)
            if np.abs(self._task.compute_error(self._configuration)).max() < _TOLERANCE:
                return joints
            step = mink.solve_ik(self._configuration, [self._task], 1.0, "daqp", damping=1e-5, limits=self._limits)
            joints = joints + step / max(1.0, np.abs(step).max() / _LARGEST_STEP_RAD)
        raise Unsolved

    def frame(self, posture: Array) -> tuple[Array, Array]:
        """Return the tool's position and rotation."""
        self._configuration.update(posture[:JOINTS])
        data = self._configuration.data
        return data.site_xpos[0].copy(), data.site_xmat[0].reshape(3, 3).copy()

    def aim(self, posture: Array) -> ToolPose:
        x, y, z = self.frame(posture)[0].tolist()
        return ToolPose((x, y, z), float(posture[1:4].sum()), float(posture[4]))
