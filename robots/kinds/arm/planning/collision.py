"""Checks that arms, and what they carry, keep clear of each other and of the scene. MuJoCo finds the distances."""

from collections.abc import Generator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from robots.kinds.arm.bench import GAP, JOINTS, Bench, box_of
from robots.kinds.arm.mjcf import AXES, EVERYTHING, ModelIndex, as_axes
from robots.kinds.arm.planning.trajectory import Trajectory
from robots.kinds.arm.state import GRIP, RELEASE, Array, BenchState

CHECKS_A_SLICE = 40


@dataclass(frozen=True)
class Margins:
    """The least distances that a motion must keep."""

    arms_m: float
    scene_m: float
    load_m: float
    """The distance of a carried thing from the scene, on which it may have to rest."""
    stride_m: float
    """No part of an arm moves farther than this between two checks."""


SEARCH = Margins(0.03, 0.012, 0.012, 0.04)
TRAVEL = Margins(0.02, 0.003, 0.003, 0.015)
CLOSE_WORK = Margins(0.02, 0.001, -0.003, 0.015)
WITHDRAWAL = Margins(0.01, -0.003, -0.004, 0.015)


@dataclass(frozen=True)
class Collision:
    """An arm that comes too near to another arm, a thing or the bench."""

    arm: int
    other: int | None = None
    thing: str = ""
    """The thing that is hit. With neither another arm nor a thing, the bench is."""


@dataclass(frozen=True)
class Payload:
    """A thing that moves with an arm's tool from one frame to another, and is at rest before and after."""

    thing: str
    gripped: Array
    """The arm's posture at which the thing is where the bench's state has it."""
    first: int = 0
    last: int | None = None


def load_of(trajectory: Trajectory, held: Payload | None) -> Payload | None:
    release = next((cue.frame for cue in trajectory.cues if cue.kind == RELEASE), None)
    if grip := next((cue for cue in trajectory.cues if cue.kind == GRIP), None):
        return Payload(grip.thing, trajectory.frames[grip.frame], grip.frame, release)
    return held and Payload(held.thing, held.gripped, 0, release)


def checking_model(bench: Bench, model: Any, parts: ModelIndex) -> Any:
    """Copy a model for collision checks. Things meet nothing until an arm carries them, and loose ones never."""
    model = copy(model)
    model.opt.enableflags = 0
    model.geom_contype[:] = model.body_contype[:] = 0
    for item in bench.items.values():
        if item.loose:
            body = parts.bodies[item.name]
            model.geom_conaffinity[model.geom_bodyid == body] = model.body_conaffinity[body] = 0
    return model


class CollisionChecker:
    """Checks the postures of one round. `watch` says which arms move, and only what they touch is looked for."""

    def __init__(self, state: BenchState, model: Any, parts: ModelIndex) -> None:
        self._state, self._parts = state, parts
        self._model = copy(model)
        self._data = mujoco.MjData(self._model)
        self._qpos = self._data.qpos
        self._links = np.where(model.body_weldid[model.geom_bodyid] > 0, parts.arm_of_geom, -1)
        self._arm_of: list[int] = parts.arm_of_geom.tolist()
        self._affinity = model.geom_conaffinity.copy()
        self._margins = SEARCH
        self._loads: dict[int, tuple[Payload, Array, Array]] = {}
        self._carrier: dict[str, int] = {}
        self._moving: Sequence[int] = ()
        self._checks = 0
        reach_m = np.array([arm.reach_m for arm in state.bench.arms.values()])
        self._levers_m = np.outer(reach_m, (1.1, 1.1, 0.7, 0.0, 0.0)) + np.array((0, 0, 0, 0.2, 0.07))

    def watch(
        self, moving: Sequence[int], loads: Mapping[int, Payload], margins: Margins, absent: Sequence[int] = ()
    ) -> None:
        """Choose the arms to check. The `absent` ones will be elsewhere, and it is not yet known where."""
        model, parts = self._model, self._parts
        self._moving, self._margins = moving, margins
        self._carrier = {thing: parts.arms.index(arm) for arm, thing in self._state.held.items()}
        self._carrier |= {load.thing: arm for arm, load in loads.items()}
        owners = self._links.copy()
        for thing, arm in self._carrier.items():
            owners[model.geom_bodyid == parts.bodies[thing]] = arm
        bits = np.where(owners >= 0, 1 << np.maximum(owners, 0), 0)
        model.geom_contype[:] = np.where(np.isin(owners, moving), bits, 0)
        model.geom_conaffinity[:] = np.where(
            np.isin(owners, absent), 0, np.where(bits, EVERYTHING - bits, self._affinity)
        )
        model.geom_margin[:] = np.where(model.geom_contype, margins.arms_m, 0)
        for body_field, geom_field in (
            (model.body_contype, model.geom_contype),
            (model.body_conaffinity, model.geom_conaffinity),
            (model.body_margin, model.geom_margin),
        ):
            body_field[:] = 0
            body_field[model.geom_bodyid] = geom_field
        self._qpos[:] = self._state.qpos
        self._loads = {arm: self._attached(arm, load) for arm, load in loads.items() if arm in moving}

    def collision(self, postures: Array) -> Collision | None:
        return self._collision(as_axes(postures))

    def along(self, frames: Array) -> Generator[None, None, Collision | None]:
        """Find the first collision of a timed trajectory, in which loads come and go."""
        axes, strides = as_axes(frames), np.cumsum(self._meters(np.diff(frames, axis=0))) // self._margins.stride_m
        turning = [frame for load, _, _ in self._loads.values() for frame in (load.first, load.last) if frame]
        for frame in sorted({0, len(frames) - 1, *turning, *(np.flatnonzero(np.diff(strides)) + 1).tolist()}):
            if collision := self._collision(axes[frame], frame):
                return collision
            yield from self._yield_now_and_then()
        return None

    def between(self, start: Array, end: Array) -> Generator[None, None, tuple[float, Collision | None]]:
        """Find the share of the straight way between two postures that is clear, and the collision that ends it."""
        count = int(self._meters(end - start) / self._margins.stride_m) + 1
        for step, axes in enumerate(np.linspace(as_axes(start), as_axes(end), count + 1)[1:]):
            if collision := self._collision(axes):
                return step / count, collision
            yield from self._yield_now_and_then()
        return 1.0, None

    def _yield_now_and_then(self) -> Generator[None, None, None]:
        self._checks += 1
        if self._checks % CHECKS_A_SLICE == 0:
            yield

    def _meters(self, change: Array) -> Any:
        """Estimate how far the fastest arm moves."""
        change = np.abs(change)
        return (np.linalg.norm(change[..., :JOINTS] * self._levers_m, axis=-1) + change[..., GAP]).max(axis=-1)

    def _attached(self, arm: int, load: Payload) -> tuple[Payload, Array, Array]:
        """Return the load with its position and rotation in the tool's frame."""
        self._qpos[arm * AXES : arm * AXES + JOINTS] = load.gripped[:JOINTS]
        mujoco.mj_kinematics(self._model, self._data)
        tool, body = self._parts.tools[arm], self._parts.bodies[load.thing]
        return load, *relative_pose(self._data, tool, body)

    def _collision(self, axes: Array, frame: int = 0) -> Collision | None:
        model, data = self._model, self._data
        self._qpos[: len(axes)] = axes
        mujoco.mj_kinematics(model, data)
        if carried := [arm for arm, (load, _, _) in self._loads.items() if load.first <= frame <= (load.last or frame)]:
            for arm in carried:
                self._carry(arm)
            mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        if not data.ncon:
            return None
        contacts = data.contact
        for (one, other), meters in zip(contacts.geom.tolist(), contacts.dist.tolist(), strict=True):
            if collision := self._judged(one, other, meters):
                return collision
        return None

    def _carry(self, arm: int) -> None:
        (load, offset, turn), data = self._loads[arm], self._data
        tool, at = self._parts.tools[arm], self._parts.addresses[load.thing]
        if load.thing in self._state.bench.items:
            pose = self._qpos[at : at + 7]
            mujoco.mju_mulPose(pose[:3], pose[3:], data.xpos[tool], data.xquat[tool], offset, turn)
        else:
            box = box_of(load.thing)
            along_m = self._state.poses[box].local(tuple(data.site_xpos[arm][:2]))[0]
            self._qpos[at] = along_m - self._state.bench.items[box].knob_m(0)[0]

    def _judged(self, one: int, other: int, meters: float) -> Collision | None:
        margins, things = self._margins, self._parts.thing_of_geom
        owners = [self._carrier.get(things[geom], self._arm_of[geom]) for geom in (one, other)]
        if owners[0] not in self._moving or (things[one] and not things[other] and owners[1] in self._moving):
            one, other, owners = other, one, owners[::-1]
        if self._arm_of[one] >= 0 and self._arm_of[other] >= 0:
            least_m = margins.arms_m if owners[0] != owners[1] else 0.0
        elif owners[1] not in (-1, owners[0]):
            least_m = margins.arms_m / 2
        else:
            least_m = margins.load_m if things[one] else margins.scene_m
        if meters >= least_m:
            return None
        return Collision(owners[0], owners[1] if owners[1] not in (-1, owners[0]) else None, things[other])


def relative_pose(data: Any, parent: int, child: int) -> tuple[Array, Array]:
    back, unturn, offset, turn = np.zeros(3), np.zeros(4), np.zeros(3), np.zeros(4)
    mujoco.mju_negPose(back, unturn, data.xpos[parent], data.xquat[parent])
    mujoco.mju_mulPose(offset, turn, back, unturn, data.xpos[child], data.xquat[child])
    return offset, turn
