"""The emulated Spot's power and command services: its motors, its posture and the command that it is carrying out."""

import math
from typing import Any

from bosdyn.api import power_pb2
from bosdyn.api.basic_command_pb2 import RobotCommandFeedbackStatus as Progress
from bosdyn.api.robot_state_pb2 import BehaviorFault, SystemFault
from bosdyn.api.spot.robot_command_pb2 import MobilityParams

from grids.frame import OdometryFrame, Pose, shortest_turn_deg
from robots.emulators.body import Body
from robots.emulators.spot.auth import AuthService
from robots.emulators.spot.lease import LeaseService

POWER_ON_S, RISE_S, SELF_RIGHT_S = 0.3, 0.5, 1.0
FARTHEST_END_S = 300.0
TOP_M_S, TOP_RAD_S = 1.6, 1.5
DOCKING = "docking"
_LAST_DEG = 12.0
_GOAL, _VELOCITY = "se2_trajectory_request", "se2_velocity_request"
_UPRIGHT = ("stand_request", _GOAL, _VELOCITY)
_FULL_BODY = ("stop_request", "selfright_request", "safe_power_off_request")


def unpacked(command: Any) -> tuple[str, Any]:
    """Return the name of the request in a `RobotCommand`, and the request."""
    whole = command.HasField("full_body_command")
    holder = command.full_body_command if whole else command.synchronized_command.mobility_command
    name = holder.WhichOneof("command") or ""
    return name, getattr(holder, name, None)


class SpotController:
    """Carries out power and robot commands on the body."""

    def __init__(self, body: Body, auth: AuthService, leases: LeaseService) -> None:
        self.body, self._auth, self._leases = body, auth, leases
        self.estopped = self.locked_out = self.plugged_in = self.docked = self.battery_missing = self.on_side = False
        self.admits_block = True
        """Whether the feedback says so when the way is blocked."""
        self.behavior_faults: list[Any] = []
        self.system_faults: list[Any] = []
        self._command_id, self._params = 0, MobilityParams()
        self._request: Any = None
        self.boot()

    def boot(self) -> None:
        self.vision = OdometryFrame(self.body.pose)
        self.cut_power()

    def cut_power(self) -> None:
        """Switch the motors off. `height` runs from 0, sitting, to 1, standing."""
        self.powered, self.powering_until_s, self.doing = False, math.inf, ""
        self.height = self._wanted_height = 0.0
        self._began_s = 0.0
        self.body.stop()

    def stand_by(self) -> None:
        """Stand the robot up at once, as if another client had."""
        self.powered, self.height, self._wanted_height, self.doing = True, 1.0, 1.0, ""
        self.body.stop()

    def begin_docking(self) -> None:
        """Stand the robot up and leave its body to the docking service, until the next command."""
        self.doing, self._wanted_height = DOCKING, 1.0
        self.body.stop()

    def fall(self) -> None:
        self.cut_power()
        self.on_side, fault_id = True, self._command_id + 7
        self.behavior_faults = [
            BehaviorFault(behavior_fault_id=fault_id, cause="CAUSE_FALL", status="STATUS_CLEARABLE")
        ]

    @property
    def critical_faults(self) -> list[Any]:
        return [fault for fault in self.system_faults if fault.severity == SystemFault.SEVERITY_CRITICAL]

    def tick(self, seconds: float) -> None:
        now_s = self._auth.now_s()
        if self.estopped or self.locked_out:
            self.cut_power()
        if now_s >= self.powering_until_s:
            self.powered, self.powering_until_s = True, math.inf
        if self.powered and (self._leases.wants_motors_off or self.critical_faults):
            self.doing, self._wanted_height = "safe_power_off_request", 0.0
        step = seconds / RISE_S
        self.height = min(max(self._wanted_height, self.height - step), self.height + step)
        if self.doing == "safe_power_off_request" and not self.height:
            self.cut_power()
        if self.doing == "selfright_request" and now_s > self._began_s + SELF_RIGHT_S:
            self.on_side = False
        if self.doing == DOCKING:
            return
        if self.doing not in (_GOAL, _VELOCITY) or self.height < 1 or self._left_s() <= 0:
            self.body.stop()
        elif self.doing == _GOAL:
            self._approach()
        else:
            velocity = self._request.velocity
            self.body.drive(velocity.linear.x, velocity.linear.y, math.degrees(velocity.angular), self._left_s())

    def switch(self, request: Any, response: Any) -> None:
        """Answer a power command."""
        if not self._leases.accepts(request.lease, response.lease_use_result):
            return
        refusals = (
            (request.request != request.REQUEST_ON_MOTORS, power_pb2.STATUS_INTERNAL_ERROR),
            (self.estopped or self.locked_out, power_pb2.STATUS_ESTOPPED),
            (self.plugged_in, power_pb2.STATUS_SHORE_POWER_CONNECTED),
            (self.battery_missing, power_pb2.STATUS_BATTERY_MISSING),
            (self._leases.wants_motors_off, power_pb2.STATUS_KEEPALIVE_MOTORS_OFF),
            (self.critical_faults, power_pb2.STATUS_FAULTED),
        )
        response.status = next((status for holds, status in refusals if holds), power_pb2.STATUS_IN_PROGRESS)
        response.blocking_faults.extend(self.critical_faults)
        if response.status == power_pb2.STATUS_IN_PROGRESS:
            response.power_command_id, self.powering_until_s = 1, self._auth.now_s() + POWER_ON_S

    def switch_feedback(self, request: Any, response: Any) -> None:
        ended = power_pb2.STATUS_SUCCESS if self.powered else power_pb2.STATUS_ESTOPPED
        response.status = power_pb2.STATUS_IN_PROGRESS if math.isfinite(self.powering_until_s) else ended

    def clear_fault(self, request: Any, response: Any) -> None:
        if self._leases.accepts(request.lease, response.lease_use_result):
            cleared = (request.behavior_fault_id, BehaviorFault.STATUS_CLEARABLE)
            kept = [fault for fault in self.behavior_faults if (fault.behavior_fault_id, fault.status) != cleared]
            response.status = response.STATUS_NOT_CLEARED if kept == self.behavior_faults else response.STATUS_CLEARED
            self.behavior_faults = kept

    def command(self, request: Any, response: Any) -> None:
        if not self._leases.accepts(request.lease, response.lease_use_result):
            return
        name, detail = unpacked(request.command)
        timed = name in (_GOAL, _VELOCITY)
        left_s = detail.end_time.ToNanoseconds() / 1e9 - self._auth.now_s() if timed else 1.0
        refusals = (
            (name not in (*_UPRIGHT, *_FULL_BODY, "sit_request"), response.STATUS_UNSUPPORTED),
            (not self._auth.in_sync(request.clock_identifier), response.STATUS_NO_TIMESYNC),
            (left_s <= 0, response.STATUS_EXPIRED),
            (left_s > FARTHEST_END_S, response.STATUS_TOO_DISTANT),
            (not self.powered, response.STATUS_NOT_POWERED_ON),
            (self.behavior_faults and name != "safe_power_off_request", response.STATUS_BEHAVIOR_FAULT),
            (self.docked and name in _UPRIGHT, response.STATUS_DOCKED),
            (name == _GOAL and detail.se2_frame_name != "vision", response.STATUS_UNKNOWN_FRAME),
        )
        response.status = next((status for holds, status in refusals if holds), response.STATUS_OK)
        if response.status != response.STATUS_OK:
            return
        self.doing, self._request, self._began_s = name, detail, self._auth.now_s()
        self._params = MobilityParams.FromString(request.command.synchronized_command.mobility_command.params.value)
        response.robot_command_id = self._command_id = self._command_id + 1
        if name != "stop_request":
            self._wanted_height = float(name in _UPRIGHT and not self.on_side)
        self.tick(0.0)

    def feedback(self, request: Any, response: Any) -> None:
        whole = self.doing in _FULL_BODY and request.robot_command_id == self._command_id
        told = response.feedback
        told = told.full_body_feedback if whole else told.synchronized_feedback.mobility_command_feedback
        told.status = Progress.STATUS_PROCESSING
        if request.robot_command_id != self._command_id or not self.doing:
            told.status = Progress.STATUS_COMMAND_OVERRIDDEN
        elif self.doing in (_GOAL, _VELOCITY) and self._left_s() <= 0:
            told.status = Progress.STATUS_COMMAND_TIMED_OUT
        elif self.doing == "selfright_request":
            righting = told.selfright_feedback
            righting.status = righting.STATUS_IN_PROGRESS if self.on_side else righting.STATUS_COMPLETED
        elif self.doing == _GOAL:
            self._tell_progress(told.se2_trajectory_feedback)

    def _tell_progress(self, told: Any) -> None:
        stopped = self.body.blocked or self._gaps() == (0, 0)
        told.status = told.STATUS_STOPPED if stopped else told.STATUS_IN_PROGRESS
        told.body_movement_status = told.BODY_STATUS_SETTLED if stopped else told.BODY_STATUS_MOVING
        blocked = self.body.blocked and self.admits_block
        told.final_goal_status = told.FINAL_GOAL_STATUS_BLOCKED if blocked else told.FINAL_GOAL_STATUS_ACHIEVABLE

    def _left_s(self) -> float:
        return float(self._request.end_time.ToNanoseconds() / 1e9 - self._auth.now_s())

    def _goal(self) -> Pose:
        pose = self._request.trajectory.points[-1].pose
        return self.vision.to_world(Pose(pose.position.x, pose.position.y, math.degrees(pose.angle)))

    def _gaps(self) -> tuple[float, float]:
        """Return the metres and degrees to the goal."""
        goal, pose = self._goal(), self.body.pose
        turn_deg = shortest_turn_deg(goal.heading_deg - pose.heading_deg)
        return round(math.dist(goal.point, pose.point), 3), round(turn_deg, 1)

    def _approach(self) -> None:
        (gap_m, gap_deg), goal, most = self._gaps(), self._goal(), self._params.vel_limit.max_vel
        if abs(gap_deg) > _LAST_DEG:
            rate_deg_s = math.degrees(min(most.angular or TOP_RAD_S, TOP_RAD_S))
            self.body.drive(0.0, 0.0, math.copysign(rate_deg_s, gap_deg), abs(gap_deg) / rate_deg_s)
        else:
            speed_m_s = min(most.linear.x or TOP_M_S, TOP_M_S)
            self.body.go([goal.point] * bool(gap_m), speed_m_s, goal.heading_deg if gap_deg else None, facing=False)
