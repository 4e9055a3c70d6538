"""A bench as a MuJoCo model. Bodies and joints are numbered, so that no name from a file is ever part of its XML."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from robots.kinds.arm import bench as design
from robots.kinds.arm.bench import FLOOR_M, GAP, HANDLE_M, JOINTS, WALL_M, Arm, Bench, Item, lid_of
from robots.kinds.arm.scene_file import MAX_ARMS
from robots.kinds.arm.state import Array, ItemPose

FRAME_S = 0.01
"""The servos get a new target this often."""
ARMATURE, STIFFNESS, DAMPING = 1.0, 1500.0, 60.0
LID_FRICTION_N = 5.0
"""The force that slides a lid. It is more than the bench's friction on a box, so the box must be held."""
THINGS = 1 << MAX_ARMS
EVERYTHING = 2 * THINGS - 1
"""Collision bits: one for each arm, so that it meets all but itself, and one for things."""
_AXES = ("0 0 1", "0 1 0", "0 1 0", "0 1 0", "1 0 0")
_WALLS = 10
_DENSITY = 600
_ADDED_INERTIA = 2


def bench_xml(bench: Bench, poses: Mapping[str, ItemPose]) -> str:
    # A falling bead crosses a vessel's floor within one long step.
    step_s = FRAME_S / 2 if any(item.shape == "bead" for item in bench.items.values()) else FRAME_S
    arms = range(len(bench.arms))
    bodies = [_arm(arm, n, fingers=True) for n, arm in enumerate(bench.arms.values())]
    bodies += [_item(item, n, poses[item.name]) for n, item in enumerate(bench.items.values())]
    joints = [f"j{n}.{joint}" for n in arms for joint in range(design.JOINTS + 2)]
    servos = [f'<position joint="{j}" kp="{STIFFNESS}" kv="{DAMPING}" forcerange="-80 80"/>' for j in joints]
    grasps = [
        f'<weld body1="tool{n}" active="false" torquescale="0.1" solref="0.02 1" solimp="0.99 0.999 0.001"/>'
        for n in arms
    ]
    return f"""<mujoco>
        <option timestep="{step_s}" integrator="implicitfast" tolerance="1e-6" sleep_tolerance="0.002">
            <flag sleep="enable"/>
        </option>
        <default>
            <geom contype="{THINGS}" conaffinity="{EVERYTHING}" friction="0.6" density="{_DENSITY}"
                  solref="{2 * step_s} 1" solimp="0.98 0.995 0.001"/>
        </default>
        <worldbody><geom type="plane" size="0 0 1"/>{"".join(bodies)}</worldbody>
        <actuator>{"".join(servos)}</actuator>
        <equality>{"".join(grasps)}</equality>
    </mujoco>"""


def arm_xml(arm: Arm) -> str:
    """Write the model of one arm alone, for inverse kinematics."""
    return f"<mujoco><worldbody>{_arm(arm, 0, fingers=False)}</worldbody></mujoco>"


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.6f}" for value in values)


def _box(centre: Iterable[float], size: Iterable[float], more: str = "") -> str:
    return f'<geom type="box" pos="{_numbers(centre)}" size="{_numbers(side / 2 for side in size)}" {more}/>'


def _arm(arm: Arm, n: int, *, fingers: bool) -> str:
    bits = f'contype="{1 << n}" conaffinity="{EVERYTHING - (1 << n)}"'
    palm_m = design.TOOL_M + design.FINGERTIP_M - design.FINGER_M

    def link(length_m: float, radius_m: float) -> str:
        return f'<geom type="capsule" fromto="0 0 0 {length_m} 0 0" size="{radius_m}" {bits}/>'

    def finger(side: int, joint: int) -> str:
        pad = _box((palm_m + design.FINGER_M / 2, side * 0.003, 0), (design.FINGER_M, 0.006, 0.018), bits)
        return f"""<body name="finger{n}.{joint}" gravcomp="1">{pad}
            <joint name="j{n}.{joint}" type="slide" axis="0 {side} 0" armature="{ARMATURE}"/></body>"""

    hand = link(palm_m - 0.04, 0.022) + _box((palm_m - 0.012, 0, 0), (0.024, design.WIDEST_M, 0.036), bits)
    hand += f'<site name="tool{n}" pos="{design.TOOL_M} 0 0"/>'
    hand += finger(1, design.JOINTS) + finger(-1, design.JOINTS + 1) if fingers else ""
    weight = '<inertial pos="0 0 0" mass="0.2" diaginertia="1e-3 1e-3 1e-3"/>'
    parts = (
        ("turret", (0, 0, design.SHOULDER_M), weight),
        ("upper", (0, 0, 0), link(arm.link_m, 0.03)),
        ("elbow", (arm.link_m, 0, 0), link(arm.link_m, 0.025)),
        ("wrist", (arm.link_m, 0, 0), weight),
        ("tool", (0, 0, 0), hand),
    )
    chain = "".join(
        f"""<body name="{name}{n}" pos="{_numbers(offset)}" gravcomp="1">{content}
        <joint name="j{n}.{j}" axis="{_AXES[j]}" range="{_numbers(design.RANGES_DEG[j])}" armature="{ARMATURE}"/>"""
        for j, (name, offset, content) in enumerate(parts)
    )
    radius_m = design.PEDESTAL_RADIUS_M
    return f"""<body name="base{n}" pos="{_numbers(arm.at_m)} 0" euler="0 0 {math.degrees(arm.facing_rad)}">
        <geom type="capsule" fromto="0 0 0 0 0 {design.PEDESTAL_M - radius_m}" size="{radius_m}" contype="0"/>
        {chain}{"</body>" * len(parts)}</body>"""


def _item(item: Item, n: int, pose: ItemPose) -> str:
    match item.shape:
        case "bead":
            geoms = f'<geom type="sphere" size="{item.size_m[0] / 2}" density="1000"/>'
        case "vessel":
            geoms = _vessel(item)
        case "box":
            geoms = _box_with_lid(item, n)
        case _:
            geoms = _box((0, 0, 0), item.size_m)
    place = f'pos="{_numbers((*pose.point, pose.z_m))}" euler="0 0 {math.degrees(pose.heading_rad)}"'
    return f'<body name="item{n}" {place}>{_free_joint(item)}{geoms}</body>'


def _free_joint(item: Item) -> str:
    if item.loose:
        # Without damping a bead would spin on the spot for ever.
        return '<joint type="free" damping="2e-6"/>'
    if item.shape == "block":
        # With only their own inertia, stacked blocks rock ever harder at this time step. It moves no balance point.
        inertia = _DENSITY * math.prod(item.size_m) * min(item.size_m) ** 2 / 6
        return f'<joint type="free" armature="{_ADDED_INERTIA * inertia}"/>'
    return "<freejoint/>"


def _vessel(item: Item) -> str:
    radius_m, height_m = item.size_m[0] / 2, item.size_m[2]
    floor = f'size="{radius_m - 0.001} {FLOOR_M / 2}" pos="0 0 {(FLOOR_M - height_m) / 2}" density="2000"'
    geoms = f'<geom type="cylinder" {floor}/>'
    for wall in range(_WALLS):
        angle, middle_m = wall * math.tau / _WALLS, radius_m - WALL_M / 2
        centre = middle_m * math.cos(angle), middle_m * math.sin(angle), FLOOR_M / 4
        size = WALL_M, 2 * middle_m * math.tan(math.pi / _WALLS), height_m - FLOOR_M / 2
        geoms += _box(centre, size, f'euler="0 0 {math.degrees(angle)}"')
    return geoms


def _box_with_lid(item: Item, n: int) -> str:
    length, width, height = item.size_m
    geoms = _box((0, 0, (FLOOR_M - height) / 2), (length, width, FLOOR_M))
    for side in (-1, 1):
        geoms += _box((side * (length - WALL_M) / 2, 0, FLOOR_M / 2), (WALL_M, width, height - FLOOR_M))
        geoms += _box((0, side * (width - WALL_M) / 2, FLOOR_M / 2), (length, WALL_M, height - FLOOR_M))
    geoms += _box((-length / 2 - HANDLE_M, 0, item.grip_m[2]), (2 * HANDLE_M, HANDLE_M, HANDLE_M), 'density="200"')
    lid = _box((0, 0, (height + WALL_M) / 2), (length, width, WALL_M), 'density="200"')
    lid += _box((item.knob_m(0)[0], 0, height / 2 + WALL_M + HANDLE_M / 2), (HANDLE_M,) * 3, 'density="200"')
    slide = f'range="0 {item.travel_m + 0.01}" frictionloss="{LID_FRICTION_N}" solimpfriction="0.99 0.999 0.001"'
    return f'{geoms}<body name="lid{n}"><joint type="slide" axis="1 0 0" {slide}/>{lid}</body>'


AXES = JOINTS + 2
"""The number of axes of an arm: its joints, and each finger. The arms come first in `qpos`."""


class ModelIndex:
    """Where a bench's arms and things are in the arrays of its compiled model."""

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
    """Convert postures, which are by arm in the last two dimensions, to their part of `qpos`."""
    half = postures[..., GAP:] / 2
    return np.concatenate([postures[..., :JOINTS], half, half], axis=-1).reshape(*postures.shape[:-2], -1)
