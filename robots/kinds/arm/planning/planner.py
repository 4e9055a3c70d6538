"""Plans a round in three parts: arms that are close to something withdraw, all travel together, and all work."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from robots.kinds.arm.bench import DOWN, HIGHEST_M, JOINTS, RANGES_DEG, box_of
from robots.kinds.arm.mjcf import ModelIndex
from robots.kinds.arm.planning import rrt
from robots.kinds.arm.planning.collision import (
    CLOSE_WORK,
    SEARCH,
    TRAVEL,
    WITHDRAWAL,
    Collision,
    CollisionChecker,
    Payload,
    load_of,
)
from robots.kinds.arm.planning.ik import IkSolver, Unsolved
from robots.kinds.arm.planning.primitives import HOVER_M, MotionPrimitives, resting
from robots.kinds.arm.planning.trajectory import JOINT_RAD_S, Trajectory, eased
from robots.kinds.arm.refusals import refusal
from robots.kinds.arm.state import Array, BenchState, Cue, Motion
from robots.plugin import Message, Move, Setback, msg

SEARCHES = 2
_LIMITS = np.radians(RANGES_DEG).T


@dataclass(frozen=True)
class MotionPlanner:
    """Plans the motion of all the arms of one bench."""

    model: Any
    parts: ModelIndex
    solvers: Sequence[IkSolver]

    def __call__(
        self, state: BenchState, moves: Mapping[str, Move], attempt: int
    ) -> Generator[None, None, Motion | tuple[Setback, ...]]:
        """Plan one round, in which arms without a move stay where they are."""
        arms = state.bench.arms
        refused = {arm: refusal(state, arms[arm], move.skill, move.args) for arm, move in moves.items()}
        if setbacks := tuple(Setback((arm,), reason) for arm, reason in refused.items() if reason):
            return setbacks
        return (yield from _Round(self, state, moves, attempt).planned())


class _Round:
    def __init__(self, planner: MotionPlanner, state: BenchState, moves: Mapping[str, Move], attempt: int) -> None:
        self.state, self.names, self.solvers = state, planner.parts.arms, planner.solvers
        self.checker = CollisionChecker(state, planner.model, planner.parts)
        self.random = np.random.default_rng(attempt)
        self.start = planner.parts.postures(state.qpos)
        self.moves = {self.names.index(arm): move for arm, move in moves.items()}
        self.held = {
            n: Payload(state.held[arm], self.start[n]) for n, arm in enumerate(self.names) if arm in state.held
        }
        self.travelling = [
            n for n, m in self.moves.items() if not self._primitives(n, self.start).stays_for(m.skill, m.args)
        ]

    def _primitives(self, n: int, postures: Array) -> MotionPrimitives:
        return MotionPrimitives(self.state, self.solvers[n], postures[n])

    def planned(self) -> Generator[None, None, Motion | tuple[Setback, ...]]:
        leaving = yield from self._withdrawals()
        withdrawal = _together(self.start, leaving)
        self.checker.watch(list(leaving), self.held, WITHDRAWAL)
        if leaving and (collision := (yield from self.checker.along(withdrawal))):
            return (self._setback(collision),)
        start, trajectories, setbacks = withdrawal[-1], dict[int, Trajectory](), list[Setback]()
        for n in sorted(self.moves, key=lambda n: (n in self.travelling, self.moves[n].skill == "wait")):
            found = yield from self._trajectory(n, start, trajectories)
            if isinstance(found, Trajectory):
                trajectories[n] = found
            else:
                setbacks.append(found)
        if setbacks:
            return tuple(setbacks)
        work = _together(start, trajectories)
        travel = yield from self._travel(start, work[0])
        if isinstance(travel, Collision):
            return (self._setback(travel),)
        cues = [(n, cue) for n, trajectory in leaving.items() for cue in trajectory.cues]
        delay = len(withdrawal) + len(travel)
        cues += [
            (n, Cue(c.frame + delay, c.kind, c.thing))
            for n, trajectory in trajectories.items()
            for c in trajectory.cues
        ]
        frames = np.concatenate([withdrawal, travel, work])
        return Motion(frames, tuple(cues), frozenset(self.names[n] for n in self.moves), self.state)

    def _withdrawals(self) -> Generator[None, None, dict[int, Trajectory]]:
        """Raise the arms that were stopped at their work, since the search needs room around its start."""
        leaving = {}
        for n in self.travelling:
            self.checker.watch([n], self.held, SEARCH, absent=[m for m in range(len(self.names)) if m != n])
            hand = self._primitives(n, self.start)
            if self.checker.collision(self.start):
                trajectory = Trajectory.here(hand.solver, hand.posture)
                try:
                    leaving[n] = (trajectory if n in self.held else trajectory.release()).rise(
                        min(HOVER_M + 0.02, HIGHEST_M - trajectory.aim.at_m[2])
                    )
                except Unsolved:
                    continue
            yield
        return leaving

    def _trajectory(
        self, n: int, start: Array, chosen: dict[int, Trajectory]
    ) -> Generator[None, None, Trajectory | Setback]:
        """Find the first way to do the move that is clear of the scene, and of the arms that have theirs."""
        move, failures = self.moves[n], []
        for draft in self._primitives(n, start).drafts(move.skill, move.args):
            try:
                trajectory = draft()
            except Unsolved:
                continue
            finally:
                yield
            trajectories = {**chosen, n: trajectory}
            frames, absent = _together(start, trajectories), [m for m in self.moves if m not in trajectories]
            collision = None
            if n in self.travelling:
                self.checker.watch([m for m in trajectories if m in self.travelling], self.held, SEARCH, absent)
                collision = self.checker.collision(frames[0])
            if not collision:
                loads = {m: load for m, s in trajectories.items() if (load := load_of(s, self.held.get(m)))}
                self.checker.watch(list(trajectories), loads, CLOSE_WORK, absent)
                collision = yield from self.checker.along(frames)
            if not collision:
                return trajectory
            failures.append(self._setback(collision))
        unsolved = msg(
            "No angles of the joints of {robot} fit its step: {step}.", robot=self.names[n], step=self._step(n)
        )
        # A clash with an arm may be gone in the next round, so it is the more hopeful news.
        return max(failures, key=lambda setback: len(setback.robots), default=Setback((self.names[n],), unsolved))

    def _travel(self, start: Array, goal: Array) -> Generator[None, None, Array | Collision]:
        movers = [n for n in self.travelling if np.abs(goal[n] - start[n]).max() > 1e-3]
        folded = {n: self._folded(n) for n in movers}
        failure = None
        for _ in range(SEARCHES):
            self.checker.watch(movers, self.held, TRAVEL)
            if failure := self.checker.collision(start):
                break
            # Arms that were stopped may stand closer than the search would bring them.
            self.checker.watch(movers, self.held, SEARCH)
            if self.checker.collision(start):
                self.checker.watch(movers, self.held, TRAVEL)
            way = yield from rrt.connect(
                self.checker, start, goal, lambda: self._sample(start, goal, folded), self.random
            )
            if isinstance(way, Collision):
                return way
            legs = [eased(np.array([a, b]), 0.2 + np.abs(b - a).max() / JOINT_RAD_S) for a, b in pairwise(way)]
            frames = np.concatenate([start[None], *legs])
            self.checker.watch(movers, self.held, TRAVEL)
            if not (failure := (yield from self.checker.along(frames))):
                return frames
        assert failure
        return failure

    def _folded(self, n: int) -> Array:
        hand = self._primitives(n, self.start)
        folded: Array = resting(hand.solver, hand.arm.facing_rad, hand.held.pitch if n in self.held else DOWN).frames[0]
        return folded

    def _sample(self, start: Array, goal: Array, folded: Mapping[int, Array]) -> Array:
        """Draw a posture for the search.

        Uniform samples of 25 joints are nearly all useless, so each arm is drawn between its way and its rest. The tool
        keeps the pitch that it has on its way, and with it a vessel stays upright on every edge.
        """
        sample, random = start.copy(), self.random
        for n, rest in folded.items():
            share = float(np.clip(random.uniform(-0.5, 1.5), 0, 1))
            posture = start[n] + share * (goal[n] - start[n])
            pitch = posture[1:4].sum()
            posture[1:3] += min(1.0, random.uniform(0, 1.6)) * (rest[1:3] - posture[1:3])
            posture[:3] += random.normal(0, 0.12, 3)
            posture[:JOINTS] = np.clip(posture[:JOINTS], *_LIMITS)
            posture[3] = np.clip(pitch - posture[1:3].sum(), *_LIMITS[:, 3])
            sample[n] = posture
        return sample

    def _step(self, n: int) -> Message:
        move = self.moves.get(n)
        if move is None or "thing" not in move.args:
            return msg("standing by")
        return msg("{skill} {name}", skill=Message(move.skill), name=move.args["thing"])

    def _setback(self, collision: Collision) -> Setback:
        robot, step = self.names[collision.arm], self._step(collision.arm)
        if collision.other is None:
            what = box_of(collision.thing) or msg("the bench")
            return Setback((robot,), msg("{robot} ({step}) would hit {what}.", robot=robot, step=step, what=what))
        other = self.names[collision.other]
        reason = msg(
            "{robot} ({step}) would collide with {other} ({its_step}).",
            robot=robot,
            step=step,
            other=other,
            its_step=self._step(collision.other),
        )
        return Setback((robot, other), reason)


def _together(postures: Array, trajectories: Mapping[int, Trajectory]) -> Array:
    """Merge the arms' trajectories. An arm whose trajectory is over, or that has none, stands still."""
    frames = np.repeat(
        postures[None], max((len(trajectory.frames) for trajectory in trajectories.values()), default=1), axis=0
    )
    for n, trajectory in trajectories.items():
        frames[:, n] = trajectory.frames[-1]
        frames[: len(trajectory.frames), n] = trajectory.frames
    return frames
