"""The workspace that a bench's twins share: it runs one round at a time, and ends it for all if one arm leaves it."""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from robots.kinds.arm.bench import Bench
from robots.kinds.arm.mjcf import FRAME_S
from robots.kinds.arm.physics import Physics
from robots.kinds.arm.state import Motion
from robots.kinds.arm.survey import BenchSurvey
from robots.plugin import Move, Setback

SLICES_A_TICK = 6
"""How much planning a tick does. It is a count and not a time, so that a drill comes out the same on any machine."""
GATHER_S = 1.0
_MOVED_M, _MOVED_RAD = 0.004, 0.01


@dataclass(eq=False)
class ArmOrder:
    """One arm's command. If it brings no motion, the workspace plans one when its turn comes."""

    arm: str
    move: Move
    motion: Motion | None
    failure: str | None = None
    """Why the order failed: None until it is over, and empty if it went well."""
    waited_s: float = 0.0


class BenchWorkspace:
    """The `Workspace` of a bench."""

    def __init__(self, bench: Bench, seed: int) -> None:
        self.physics = Physics(bench, seed)
        self._waiting: list[ArmOrder] = []
        self._round: list[ArmOrder] = []
        self._planning: Generator[None, None, Motion | tuple[Setback, ...]] | None = None
        self._due_s = 0.0
        self._survey = BenchSurvey(self.physics.state(), 0, self.physics.planner)

    def look(self) -> BenchSurvey:
        return self._survey

    def submit(self, arm: str, move: Move, motion: Motion | None = None) -> ArmOrder:
        self._waiting.append(ArmOrder(arm, move, motion))
        return self._waiting[-1]

    def withdraw(self, order: ArmOrder) -> None:
        """Take an order back.

        If it is under way all arms halt, since their paths were clear only while it kept to its own.
        """
        if order in self._waiting:
            self._waiting.remove(order)
        elif order in self._round:
            self.physics.halt()
            self._end("an arm that was to move with it was stopped")

    def advance(self, seconds: float) -> None:
        physics = self.physics
        if not self._round and self._waiting and physics.at_rest:
            self._begin(seconds)
        if self._planning:
            self._plan(self._planning)
        if not physics.at_rest:
            contacts = physics.contacts
            self._due_s += seconds
            while self._due_s > FRAME_S / 2 and not physics.at_rest:
                self._due_s -= FRAME_S
                physics.step()
            if physics.contacts > contacts:
                physics.halt()
                self._end("arms have touched each other")
            self._survey = BenchSurvey(physics.state(), physics.contacts, physics.planner)
        if physics.at_rest:
            self._due_s = 0.0
            if not self._planning:
                for order in self._round:
                    order.failure = self._shortfall(order)
                self._round = []

    def _begin(self, seconds: float) -> None:
        first = self._waiting[0]
        together = [t for t in self._waiting if t.motion is first.motion] if first.motion else [first]
        absent = first.motion and first.motion.arms - {order.arm for order in together}
        first.waited_s += seconds
        if absent and first.waited_s < GATHER_S:
            return
        self._round, self._waiting = together, [order for order in self._waiting if order not in together]
        if first.motion is None:
            self._planning = self.physics.planner(self.physics.state(), {first.arm: first.move}, 0)
        elif absent:
            self._end("an arm that was to move with it did not join")
        elif not self._is_as_planned(first.motion):
            self._end("the bench has changed since the motion was planned")
        else:
            self.physics.play(first.motion)

    def _plan(self, planning: Generator[None, None, Motion | tuple[Setback, ...]]) -> None:
        try:
            for _ in range(SLICES_A_TICK):
                next(planning)
        except StopIteration as end:
            self._planning = None
            if isinstance(end.value, Motion):
                self.physics.play(end.value)
            else:
                self._end(" ".join(str(setback.reason) for setback in end.value).rstrip("."))

    def _is_as_planned(self, motion: Motion) -> bool:
        now, then, postures = self.physics.state(), motion.start, self.physics.parts.postures
        things = [(now.poses[item.name], then.poses[item.name]) for item in now.standing]
        return (
            now.held == then.held
            and bool(np.abs(postures(now.qpos) - postures(then.qpos)).max() < _MOVED_RAD)
            and all(math.dist((*a.point, a.z_m), (*b.point, b.z_m)) < _MOVED_M for a, b in things)
        )

    def _shortfall(self, order: ArmOrder) -> str:
        if order.arm in self.physics.missed:
            return "its fingers closed on nothing"
        if order.move.skill == "open" and not self.physics.state().is_open(order.move.args["thing"]):
            return "the lid did not open"
        return ""

    def _end(self, failure: str) -> None:
        for order in self._round:
            order.failure = failure
        self._round, self._planning = [], None
