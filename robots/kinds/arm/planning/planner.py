"""A round in three parts: arms that were stopped close to something withdraw, all travel together, and all work."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from robots.kinds.arm.bench import box_of
from robots.kinds.arm.design import DOWN, HIGHEST_M, JOINTS, RANGES_DEG
from robots.kinds.arm.motion import Cue, Motion
from robots.kinds.arm.parts import Parts
from robots.kinds.arm.planning import rrt
from robots.kinds.arm.planning.clearance import CLOSE_WORK, SEARCH, TRAVEL, WITHDRAWAL, Checker, Clash, Load, load_of
from robots.kinds.arm.planning.ik import Solver, Unsolved
from robots.kinds.arm.planning.script import JOINT_RAD_S, Script, eased
from robots.kinds.arm.planning.strokes import HOVER_M, Hand, resting
from robots.kinds.arm.refusals import refusal
from robots.kinds.arm.sight import Array, Sight
from robots.plugin import Message, Move, Setback, msg

SEARCHES = 2
_LIMITS = np.radians(RANGES_DEG).T


@dataclass(frozen=True)
class Planner:
    model: Any
    parts: Parts
    solvers: Sequence[Solver]

    def __call__(
        self, sight: Sight, moves: Mapping[str, Move], attempt: int
    ) -> Generator[None, None, Motion | tuple[Setback, ...]]:
        """Arms without a move stay where they are."""
        arms = sight.bench.arms
        refused = {arm: refusal(sight, arms[arm], move.skill, move.args) for arm, move in moves.items()}
        if setbacks := tuple(Setback((arm,), reason) for arm, reason in refused.items() if reason):
            return setbacks
        return (yield from _Round(self, sight, moves, attempt).planned())


class _Round:
    def __init__(self, planner: Planner, sight: Sight, moves: Mapping[str, Move], attempt: int) -> None:
        self.sight, self.names, self.solvers = sight, planner.parts.arms, planner.solvers
        self.checker = Checker(sight, planner.model, planner.parts)
        self.random = np.random.default_rng(attempt)
        self.start = planner.parts.postures(sight.qpos)
        self.moves = {self.names.index(arm): move for arm, move in moves.items()}
        self.held = {n: Load(sight.held[arm], self.start[n]) for n, arm in enumerate(self.names) if arm in sight.held}
        self.travelling = [n for n, m in self.moves.items() if not self._hand(n, self.start).stays_for(m.skill, m.args)]

    def _hand(self, n: int, postures: Array) -> Hand:
        return Hand(self.sight, self.solvers[n], postures[n])

    def planned(self) -> Generator[None, None, Motion | tuple[Setback, ...]]:
        leaving = yield from self._withdrawals()
        withdrawal = _together(self.start, leaving)
        self.checker.watch(list(leaving), self.held, WITHDRAWAL)
        if leaving and (clash := (yield from self.checker.along(withdrawal))):
            return (self._setback(clash),)
        start, scripts, setbacks = withdrawal[-1], dict[int, Script](), list[Setback]()
        for n in sorted(self.moves, key=lambda n: (n in self.travelling, self.moves[n].skill == "wait")):
            found = yield from self._script(n, start, scripts)
            if isinstance(found, Script):
                scripts[n] = found
            else:
                setbacks.append(found)
        if setbacks:
            return tuple(setbacks)
        work = _together(start, scripts)
        travel = yield from self._travel(start, work[0])
        if isinstance(travel, Clash):
            return (self._setback(travel),)
        cues = [(n, cue) for n, script in leaving.items() for cue in script.cues]
        delay = len(withdrawal) + len(travel)
        cues += [(n, Cue(c.frame + delay, c.kind, c.thing)) for n, script in scripts.items() for c in script.cues]
        frames = np.concatenate([withdrawal, travel, work])
        return Motion(frames, tuple(cues), frozenset(self.names[n] for n in self.moves), self.sight)

    def _withdrawals(self) -> Generator[None, None, dict[int, Script]]:
        """The search needs room around its start, which an arm that was stopped at its work does not have."""
        leaving = {}
        for n in self.travelling:
            self.checker.watch([n], self.held, SEARCH, absent=[m for m in range(len(self.names)) if m != n])
            hand = self._hand(n, self.start)
            if self.checker.clash(self.start):
                script = Script.here(hand.solver, hand.posture)
                try:
                    leaving[n] = (script if n in self.held else script.release()).rise(
                        min(HOVER_M + 0.02, HIGHEST_M - script.aim.at_m[2])
                    )
                except Unsolved:
                    continue
            yield
        return leaving

    def _script(self, n: int, start: Array, chosen: dict[int, Script]) -> Generator[None, None, Script | Setback]:
        """The first way to do the move that is clear of the scene, and of the arms that have theirs."""
        move, failures = self.moves[n], []
        for draft in self._hand(n, start).drafts(move.skill, move.args):
            try:
                script = draft()
            except Unsolved:
                continue
            finally:
                yield
            scripts = {**chosen, n: script}
            frames, absent = _together(start, scripts), [m for m in self.moves if m not in scripts]
            clash = None
            if n in self.travelling:
                self.checker.watch([m for m in scripts if m in self.travelling], self.held, SEARCH, absent)
                clash = self.checker.clash(frames[0])
            if not clash:
                loads = {m: load for m, s in scripts.items() if (load := load_of(s, self.held.get(m)))}
                self.checker.watch(list(scripts), loads, CLOSE_WORK, absent)
                clash = yield from self.checker.along(frames)
            if not clash:
                return script
            failures.append(self._setback(clash))
        unsolved = msg(
            "No angles of the joints of {robot} fit its step: {step}.", robot=self.names[n], step=self._step(n)
        )
        # A clash with an arm may be gone in the next round, so it is the more hopeful news.
        return max(failures, key=lambda setback: len(setback.robots), default=Setback((self.names[n],), unsolved))

    def _travel(self, start: Array, goal: Array) -> Generator[None, None, Array | Clash]:
        movers = [n for n in self.travelling if np.abs(goal[n] - start[n]).max() > 1e-3]
        folded = {n: self._folded(n) for n in movers}
        failure = None
        for _ in range(SEARCHES):
            self.checker.watch(movers, self.held, TRAVEL)
            if failure := self.checker.clash(start):
                break
            # Arms that were stopped may stand closer than the search would bring them.
            self.checker.watch(movers, self.held, SEARCH)
            if self.checker.clash(start):
                self.checker.watch(movers, self.held, TRAVEL)
            way = yield from rrt.connect(
                self.checker, start, goal, lambda: self._sample(start, goal, folded), self.random
            )
            if isinstance(way, Clash):
                return way
            legs = [eased(np.array([a, b]), 0.2 + np.abs(b - a).max() / JOINT_RAD_S) for a, b in pairwise(way)]
            frames = np.concatenate([start[None], *legs])
            self.checker.watch(movers, self.held, TRAVEL)
            if not (failure := (yield from self.checker.along(frames))):
                return frames
        assert failure
        return failure

    def _folded(self, n: int) -> Array:
        hand = self._hand(n, self.start)
        folded: Array = resting(hand.solver, hand.arm.facing_rad, hand.held.pitch if n in self.held else DOWN).frames[0]
        return folded

    def _sample(self, start: Array, goal: Array, folded: Mapping[int, Array]) -> Array:
        """Uniform samples of 25 joints are nearly all useless, so each arm is drawn between its way and its rest.

        The tool keeps the pitch that it has on its way, and with it a vessel stays upright on every edge.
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

    def _setback(self, clash: Clash) -> Setback:
        robot, step = self.names[clash.arm], self._step(clash.arm)
        if clash.other is None:
            what = box_of(clash.thing) or msg("the bench")
            return Setback((robot,), msg("{robot} ({step}) would hit {what}.", robot=robot, step=step, what=what))
        other = self.names[clash.other]
        reason = msg(
            "{robot} ({step}) would collide with {other} ({its_step}).",
            robot=robot,
            step=step,
            other=other,
            its_step=self._step(clash.other),
        )
        return Setback((robot, other), reason)


def _together(postures: Array, scripts: Mapping[int, Script]) -> Array:
    """An arm whose script is over, or that has none, stands still."""
    frames = np.repeat(postures[None], max((len(script.frames) for script in scripts.values()), default=1), axis=0)
    for n, script in scripts.items():
        frames[:, n] = script.frames[-1]
        frames[: len(script.frames), n] = script.frames
    return frames
