"""The emulated Spot's docking service. Each dock stands behind its charger's cell, on the side of a wall."""

import math
from typing import Any

from bosdyn.api.docking import docking_pb2
from bosdyn.api.docking.docking_pb2 import DockingCommandFeedbackResponse as Feedback

from grids.frame import Point
from robots.emulators.spot.auth import AuthService
from robots.emulators.spot.controller import DOCKING, SpotController
from robots.emulators.spot.lease import LeaseService
from robots.site.robot import Robot

SIGHT_M = 3.0
SPEED_M_S = 1.0


class DockingService:
    """Moves the body between a dock and the pose before it. Any robot command takes a manoeuvre's place."""

    def __init__(self, robot: Robot, controller: SpotController, auth: AuthService, leases: LeaseService) -> None:
        self._controller, self._auth, self._leases = controller, auth, leases
        self.docks = {dock_id: _points(robot, name) for name, dock_id in robot.options.docks.items()}
        """The point before each dock, and the dock's own."""
        self._command_id, self._end_s, self._leaving = 0, 0.0, False
        self._status: Any = Feedback.STATUS_UNKNOWN
        self._way: list[Point] = []

    def command(self, request: Any, response: Any) -> None:
        if not self._leases.accepts(request.lease, response.lease_use_result):
            response.status = response.STATUS_ERROR_LEASE
            return
        controller, leaving = self._controller, request.prep_pose_behavior == docking_pb2.PREP_POSE_UNDOCK
        dock_id = self._dock_in_sight()
        is_found = dock_id and (leaving or dock_id == request.docking_station_id)
        refusals = (
            (leaving and not controller.docked, response.STATUS_ERROR_NOT_DOCKED),
            (not is_found, response.STATUS_ERROR_DOCK_NOT_FOUND),
            (not (controller.powered and self._auth.in_sync(request.clock_identifier)), response.STATUS_ERROR_SYSTEM),
        )
        response.status = next((status for holds, status in refusals if holds), response.STATUS_OK)
        if response.status == response.STATUS_OK:
            response.docking_command_id = self._command_id = self._command_id + 1
            self._way, self._leaving = list(self.docks[dock_id][: 1 if leaving else 2]), leaving
            self._status, self._end_s = Feedback.STATUS_IN_PROGRESS, request.end_time.ToNanoseconds() / 1e9
            controller.begin_docking()

    def feedback(self, request: Any, response: Any) -> None:
        is_newest = request.docking_command_id == self._command_id
        if is_newest and request.HasField("update_docking_params"):
            self._end_s = request.update_docking_params.end_time.ToNanoseconds() / 1e9
        response.status = self._status if is_newest else Feedback.STATUS_OLD_DOCKING_COMMAND

    def state(self, request: Any, response: Any) -> None:
        state = response.dock_state
        if self._status == Feedback.STATUS_IN_PROGRESS:
            state.status = state.DOCK_STATUS_UNDOCKING if self._leaving else state.DOCK_STATUS_DOCKING
        elif self._controller.docked:
            state.status, state.dock_id = state.DOCK_STATUS_DOCKED, self._dock_in_sight()
        else:
            state.status = state.DOCK_STATUS_UNDOCKED

    def tick(self) -> None:
        controller, body = self._controller, self._controller.body
        if self._status != Feedback.STATUS_IN_PROGRESS:
            return
        if controller.doing != DOCKING:
            self._status = Feedback.STATUS_ERROR_LEASE
        elif self._auth.now_s() > self._end_s:
            self._end(Feedback.STATUS_ERROR_COMMAND_TIMED_OUT)
        elif body.blocked:
            self._end(Feedback.STATUS_ERROR_STUCK)
        elif controller.height < 1 or body.under_way:
            return
        elif self._way:
            controller.docked = False
            body.go([self._way.pop(0)], SPEED_M_S, facing=False)
        elif self._leaving:
            self._end(Feedback.STATUS_AT_PREP_POSE)
        else:
            self._end(Feedback.STATUS_DOCKED)
            controller.cut_power()
            controller.docked = True

    def _end(self, status: Any) -> None:
        self._status, self._controller.doing = status, ""

    def _dock_in_sight(self) -> int:
        gaps_m = {dock_id: math.dist(self._controller.body.pose.point, at) for dock_id, (_, at) in self.docks.items()}
        return min((dock_id for dock_id in gaps_m if gaps_m[dock_id] <= SIGHT_M), key=gaps_m.__getitem__, default=0)


def _points(robot: Robot, charger: str) -> tuple[Point, Point]:
    """The body cannot enter an obstacle, so the dock lies just short of one."""
    zone, (row, col) = robot.zone, robot.zone.places[charger].cell
    sides = ((0, -1), (0, 1), (-1, 0), (1, 0))
    down, right = next((side for side in sides if not zone.grid.is_free((row + side[0], col + side[1]))), (0, 0))
    return zone.frame.to_metres((row, col)), zone.frame.to_metres((row + 0.45 * down, col + 0.45 * right))
