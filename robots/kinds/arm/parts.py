"""Where a bench's arms and things are in the arrays of its compiled model."""

from typing import Any

import numpy as np

from robots.kinds.arm.bench import Bench, lid_of
from robots.kinds.arm.design import GAP, JOINTS
from robots.kinds.arm.sight import Array

AXES = JOINTS + 2
"""Of each arm: its joints, and each finger. The arms come first in `qpos`."""


class Parts:
    def __init__(self, bench: Bench, model: Any) -> None:
        self.arms = list(bench.arms)
        count = len(self.arms)
        self.tools = [model.body(f"tool{n}").id for n in range(count)]
        self.elbows = [model.body(f"elbow{n}").id for n in range(count)]
        self.fingers = [[model.body(f"finger{n}.{j}").geomadr[0] for j in range(JOINTS, AXES)] for n in range(count)]
        self.bodies = {name: model.body(f"item{n}").id for n, name in enumerate(bench.items)}
        for n, item in enumerate(bench.items.values()):
            if item.shape == "box":
                self.bodies[lid_of(item.name)] = model.body(f"lid{n}").id
        self.addresses = {name: int(model.jnt_qposadr[model.body_jntadr[body]]) for name, body in self.bodies.items()}
        roots = {model.body(f"base{n}").id: n for n in range(count)}
        self.arm_of_geom = np.array([roots.get(root, -1) for root in model.body_rootid[model.geom_bodyid]])
        names = {body: name for name, body in self.bodies.items()}
        self.thing_of_geom = [names.get(body, "") for body in model.geom_bodyid]

    def postures(self, qpos: Array) -> Array:
        axes = qpos[: len(self.arms) * AXES].reshape(-1, AXES)
        return np.column_stack([axes[:, :JOINTS], axes[:, JOINTS:].sum(axis=1)])


def as_axes(postures: Array) -> Array:
    """Postures by arm, in the last two dimensions, as their part of `qpos`."""
    half = postures[..., GAP:] / 2
    return np.concatenate([postures[..., :JOINTS], half, half], axis=-1).reshape(*postures.shape[:-2], -1)
