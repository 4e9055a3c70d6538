"""The bench in MuJoCo. Servos move the arms, and things move only by contact or in a grip."""

import logging
import math
from collections.abc import Mapping

import mujoco
import numpy as np

from robots.kinds.arm import mjcf
from robots.kinds.arm.bench import Bench, box_of, lid_of
from robots.kinds.arm.mjcf import AXES, FRAME_S, ModelIndex, as_axes
from robots.kinds.arm.planning.collision import checking_model, relative_pose
from robots.kinds.arm.planning.ik import IkSolver
from robots.kinds.arm.planning.planner import MotionPlanner
from robots.kinds.arm.planning.primitives import resting
from robots.kinds.arm.planning.trajectory import OPENING_M
from robots.kinds.arm.scatter import scattered
from robots.kinds.arm.state import GRIP, RELEASE, BenchState, Cue, ItemPose, Motion

GRASP_M, TOUCH_M = 0.01, 0.0005
"""How near its grip a thing's point must be, with both fingers touching it, for the grasp to hold."""
_STILL_M_S = 0.01
_STILL_FRAMES = 12
_MOST_SETTLING_FRAMES = 150
_UPRIGHT = math.cos(math.radians(20))
log = logging.getLogger(__name__)


class Physics:
    """Steps one bench in MuJoCo, and plays planned motions on its arms."""

    def __init__(self, bench: Bench, seed: int) -> None:
        # Left alone, MuJoCo prints over the screen and writes a file where it was started.
        mujoco.set_mju_user_warning(log.warning)
        self.bench = bench
        self.model = mujoco.MjModel.from_xml_string(mjcf.bench_xml(bench, scattered(bench, seed)))
        self.data = mujoco.MjData(self.model)
        self.parts = ModelIndex(bench, self.model)
        solvers = [IkSolver(arm) for arm in bench.arms.values()]
        self.planner = MotionPlanner(checking_model(bench, self.model, self.parts), self.parts, solvers)
        self.contacts = 0
        """How often two arms, or things in their grips, have come to touch, looked for at every step."""
        self.missed: set[str] = set()
        """The arms whose fingers closed on nothing in the last motion."""
        self._touching: set[frozenset[int]] = set()
        self._grips: dict[str, str] = {}
        self._owners = self.parts.arm_of_geom.copy()
        self._steady: set[str] = set()
        self._targets = np.zeros((0, 0))
        self._cues: list[tuple[int, Cue]] = []
        self._frame = self._still = self._settling = 0
        self._state: BenchState | None = None
        self._axes = len(bench.arms) * AXES
        self._substeps = round(FRAME_S / self.model.opt.timestep)
        self._velocities = np.flatnonzero(self.model.jnt_type[self.model.dof_jntid] != mujoco.mjtJoint.mjJNT_FREE)
        free = self.model.jnt_dofadr[self.model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]
        self._velocities = np.concatenate([self._velocities, free, free + 1, free + 2])
        rest = np.array([resting(solver, solver.arm.facing_rad).frames[0] for solver in solvers])
        self.data.qpos[: self._axes] = self.data.ctrl[:] = as_axes(rest)
        while not self.at_rest:
            self.step()

    @property
    def playing(self) -> bool:
        return self._frame < len(self._targets)

    @property
    def at_rest(self) -> bool:
        """Whether the motion is over, and things have settled or have had their time to."""
        return not self.playing and (self._still >= _STILL_FRAMES or self._settling >= _MOST_SETTLING_FRAMES)

    def is_moving(self, arm: str) -> bool:
        first = self.parts.arms.index(arm) * AXES
        return not self.at_rest and bool(np.abs(self.data.qvel[first : first + AXES]).max() > _STILL_M_S)

    def play(self, motion: Motion) -> None:
        axes = as_axes(np.concatenate([motion.frames, motion.frames[-1:]]))
        speed = np.gradient(axes, FRAME_S, axis=0)
        # A servo lags by what its damping and its inertia take, so it is asked for that much more.
        lead = (mjcf.DAMPING * speed + mjcf.ARMATURE * np.gradient(speed, FRAME_S, axis=0)) / mjcf.STIFFNESS
        lead[-1] = 0
        targets = (axes + lead).reshape(len(axes), -1, AXES)
        present = self.data.ctrl.reshape(-1, AXES)
        for n, arm in enumerate(self.parts.arms):
            if arm not in motion.arms:
                targets[:, n] = present[n]
            elif arm in self._grips:
                # Planned from where the fingers are, which would let the squeeze go.
                until = min((cue.frame for m, cue in motion.cues if m == n and cue.kind == RELEASE), default=len(axes))
                targets[:until, n, -2:] = present[n, -2:]
        self._steady -= {
            arm for n, arm in enumerate(self.parts.arms) if np.ptp(motion.frames[:, n], axis=0).max() > 0.01
        }
        self._targets, self._cues = targets.reshape(len(axes), -1), sorted(motion.cues, key=lambda c: -c[1].frame)
        self._frame = self._still = self._settling = 0
        self.missed = set()

    def halt(self) -> None:
        """Brake every arm where it is, and leave every grip as it is."""
        if self.playing:
            self.data.ctrl.reshape(-1, AXES)[:, :-2] = self.data.qpos[: self._axes].reshape(-1, AXES)[:, :-2]
            self._frame, self._cues = len(self._targets), []

    def step(self) -> None:
        """Advance the simulation by one frame."""
        data, self._state = self.data, None
        if self.playing:
            data.ctrl[:] = self._targets[self._frame]
            while self._cues and self._cues[-1][1].frame <= self._frame:
                self._take(*self._cues.pop())
            self._frame += 1
        else:
            self._settling += 1
            self._still = self._still + 1 if np.abs(data.qvel[self._velocities]).max() < _STILL_M_S else 0
        for _ in range(self._substeps):
            mujoco.mj_step(self.model, data)
            self._count_contacts()

    def _count_contacts(self) -> None:
        arms = self._owners[self.data.contact.geom]
        pairs = arms[(arms[:, 0] | arms[:, 1]) >= 0].tolist()
        touching = {frozenset(pair) for pair in pairs if pair[0] != pair[1]}
        self.contacts += len(touching - self._touching)
        self._touching = touching

    def _take(self, n: int, cue: Cue) -> None:
        arm = self.parts.arms[n]
        if cue.kind == RELEASE:
            self.data.eq_active[n] = False
            self._owners[(self._owners == n) & (self.parts.arm_of_geom < 0)] = -1
            self._grips.pop(arm, None)
            self._steady.discard(arm)
        elif cue.kind != GRIP:
            self._steady |= {arm} & self._grips.keys()
        elif self._is_between_fingers(n, cue.thing):
            body = self.parts.bodies[cue.thing]
            offset, turn = relative_pose(self.data, self.parts.tools[n], body)
            self.model.eq_obj2id[n] = body
            self.model.eq_data[n, :10] = (0, 0, 0, *offset, *turn)
            self.data.eq_active[n] = True
            self._grips[arm] = cue.thing
            self._owners[self.model.geom_bodyid == body] = n
        else:
            self.missed.add(arm)
            # Closed fingers would drag it along by friction, and drop it anywhere.
            self._targets[self._frame :, (n + 1) * AXES - 2 : (n + 1) * AXES] += OPENING_M / 2

    def _is_between_fingers(self, n: int, thing: str) -> bool:
        model, state = self.model, self.state()
        self._state = None
        geoms = np.flatnonzero(model.geom_bodyid == self.parts.bodies[thing])
        at = state.grip_m(thing) if thing in self.bench.items else state.knob_m(box_of(thing))
        # By distance, because a stiff contact comes and goes from step to step.
        return math.dist(at, self.data.site_xpos[n]) <= GRASP_M and all(
            any(mujoco.mj_geomDistance(model, self.data, finger, geom, 0.01, None) < TOUCH_M for geom in geoms)
            for finger in self.parts.fingers[n]
        )

    def state(self) -> BenchState:
        if self._state is None:
            data, parts, items = self.data, self.parts, self.bench.items
            joints = np.stack([data.xpos[parts.elbows], data.xpos[parts.tools], data.site_xpos], axis=1).tolist()
            self._state = BenchState(
                self.bench,
                self._poses(),
                {box: float(data.qpos[parts.addresses[lid_of(box)]]) for box in items if lid_of(box) in parts.bodies},
                {arm: thing for arm, thing in self._grips.items() if thing in items},
                frozenset(self._steady),
                {arm: tuple(map(tuple, points)) for arm, points in zip(parts.arms, joints, strict=True)},
                data.qpos.copy(),
            )
        return self._state

    def _poses(self) -> Mapping[str, ItemPose]:
        items = self.bench.items
        bodies = [self.parts.bodies[name] for name in items]
        poses = {}
        for item, at, turn in zip(
            items.values(), self.data.xpos[bodies].tolist(), self.data.xmat[bodies].tolist(), strict=True
        ):
            upright = turn[8] > _UPRIGHT
            axis = 0
            if not upright and len(set(item.size_m)) == 1:
                # A cube is the same on any face.
                axis, upright = int(abs(turn[6]) > 0.5), max(map(abs, turn[6:])) > _UPRIGHT
            poses[item.name] = ItemPose(at[0], at[1], at[2], math.atan2(turn[3 + axis], turn[axis]), upright)
        return poses
