"""A verified route, as one goal for each straight leg. The robot's own planner drives a leg, and is watched."""

import math
from collections.abc import Sequence

from grids.frame import Pose, heading_between
from robots.core.action import Aborted
from robots.drivers.errand import POLL_S, Errand
from robots.drivers.ros.bridge import Bridge
from robots.drivers.ros.goals import Ending, Goal, Goals
from robots.drivers.ros.health import Health
from robots.drivers.ros.legs import Leg, cells_outside, legs
from robots.drivers.ros.steering import Progress
from robots.drivers.ros.whereabouts import Whereabouts
from robots.drivers.running_time import running_s
from robots.site.zone import Zone

ACCEPT_S = 5.0
CATCH_UP_S = 3.0
"""The result of a goal may overtake the odometry and the statuses."""
PROGRESS_M = 0.05


class Following:
    def __init__(
        self, errand: Errand, zone: Zone, bridge: Bridge, goals: Goals, health: Health, where: Whereabouts
    ) -> None:
        self._errand, self._zone, self._bridge = errand, zone, bridge
        self._goals, self._health, self._where = goals, health, where

    def follow(self, path: Sequence[Sequence[int]]) -> None:
        route = legs(path)
        if route and self._strays(route[0]):
            raise Aborted("it is no longer at the start of the route")
        for place, leg in enumerate(route):
            # At a corner it ends up facing along the next leg, so that it turns on the spot and not in an arc.
            facing_deg = heading_between(*route[min(place + 1, len(route) - 1)])
            self._go(self._zone.frame.to_pose(leg[1], facing_deg), leg)
        self._settle()

    def stay(self) -> None:
        """A goal at the robot's own pose, which shows that its navigation works."""
        cell = self._zone.frame.to_cell((pose := self._pose()).point)
        self._go(pose, (cell, cell))
        self._settle()

    def _settle(self) -> None:
        self._errand.comes_true(lambda: not self._where.moving and not self._goals.pursued, CATCH_UP_S)

    def _go(self, target: Pose, leg: Leg) -> None:
        self._errand.check()
        ending, dialect = self._watch(self._goals.navigate(target), target, leg), self._bridge.dialect
        self._errand.check()
        if ending.status in dialect.failed or (ending.status is None and not self._reaches(target)):
            raise self._given_up(dialect.explained(ending.outcome))
        if ending.status not in (dialect.succeeded, None):
            raise Aborted("its goal was cancelled, or replaced by someone else's")
        if not self._reaches(target):
            raise self._given_up(f"navigation reported success {self._gap_m(target):.1f} m from its goal")
        self._health.arrived()

    def _watch(self, goal: Goal, target: Pose, leg: Leg) -> Ending:
        bridge, sent_s, accepted = self._bridge, running_s(), False
        progress = Progress(PROGRESS_M, bridge.options.patience_s)
        while not self._errand.comes_true(goal.ending.done, POLL_S):
            accepted = accepted or self._goals.pursued or self._where.moving
            if goal.connection.problem:
                raise Aborted("the link was lost")
            if not accepted and running_s() - sent_s > ACCEPT_S:
                why = bridge.complaint(f"{goal.action}/goal") or "; check `action`, and that its navigation runs"
                raise Aborted(f"nothing on {goal.action} took up the goal{why}")
            if self._strays(leg):
                raise self._given_up("navigation left the confirmed route")
            if progress.stalled(self._gap_m(target)):
                raise self._given_up(f"navigation failed to make progress for {bridge.options.patience_s:g} s")
        return goal.ending.result()

    def _reaches(self, target: Pose) -> bool:
        return self._errand.comes_true(lambda: self._gap_m(target) <= self._bridge.options.arrive_m, CATCH_UP_S)

    def _strays(self, leg: Leg) -> bool:
        position = self._zone.frame.to_position(self._pose().point)
        return cells_outside(position, leg) * self._zone.cell_m > self._bridge.options.stray_m

    def _gap_m(self, target: Pose) -> float:
        return math.dist(self._pose().point, target.point)

    def _pose(self) -> Pose:
        if (pose := self._where.pose) is None:
            raise Aborted(f"it has published no pose on {self._bridge.options.pose}")
        return pose

    def _given_up(self, why: str) -> Aborted:
        self._health.gave_up(why)
        return Aborted(why)
