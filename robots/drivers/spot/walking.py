"""Leads Spot along one segment by goals a short way ahead, and judges whether it has arrived."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from bosdyn.api import geometry_pb2
from bosdyn.api.basic_command_pb2 import RobotCommandFeedbackStatus
from bosdyn.api.spot.robot_command_pb2 import HINT_AUTO, MobilityParams
from bosdyn.client.exceptions import TimedOutError
from bosdyn.client.frame_helpers import VISION_FRAME_NAME
from bosdyn.client.robot_command import RobotCommandBuilder

from grids.frame import OdometryFrame, Pose
from robots.core.action import Aborted
from robots.drivers.errand import Errand
from robots.drivers.running_time import has_just_stalled, running_s
from robots.drivers.spot.control import LeaseControl
from robots.drivers.spot.segments import Segment, WalkSegment
from robots.drivers.spot.session import CALL_S, Session
from robots.drivers.spot.telemetry import SpotReading
from robots.site.settings import Limits

POLL_S = 0.08
STUCK_S = 4.0
PROGRESS_S = 0.2
SPARE_S = 5.0
"""What a goal's lifetime adds to twice the time that it should take."""
SHIFTED_M = 0.05
BLOCKED = "the way is blocked"


class Walker:
    """Sends Spot's trajectory goals and watches its progress."""

    def __init__(
        self, session: Session, control: LeaseControl, limits: Limits, reading: Callable[[], SpotReading]
    ) -> None:
        self._session, self._control, self.limits, self._reading = session, control, limits, reading

    def go(self, errand: Errand, segment: Segment, frame: Callable[[], OdometryFrame]) -> None:
        """Walk one segment. `frame` gives the vision frame's place in the segment's, which a fiducial may change."""
        done_s, best_s, gained_s, gained_running_s = 0.0, -math.inf, 0.0, 0.0
        aim_s, goal, command_id = -math.inf, Pose(), 0
        while True:
            self._check_fit()
            odometry, reading = frame(), self._reading()
            pose = odometry.to_world(reading.pose)
            if segment.strays(pose):
                raise Aborted("it was leaving its route, perhaps to go round an obstacle")
            if (done_s := segment.done_s(pose, done_s)) > best_s + PROGRESS_S:
                best_s, gained_s, gained_running_s = done_s, reading.robot_s, running_s()
            nearing = aim_s < segment.duration_s and aim_s - done_s < segment.ahead_s / 2
            if nearing or math.dist(odometry.from_world(segment.at(aim_s)).point, goal.point) > SHIFTED_M:
                aim_s = min(segment.duration_s, done_s + segment.ahead_s)
                goal = odometry.from_world(segment.at(aim_s))
                lasts_s = 2 * abs(aim_s - done_s) + SPARE_S
                command_id = self._control.send(self._command(segment, goal), errand, lasts_s)
            feedback = self._feedback(errand, command_id)
            # The SDK's "at goal" is only another name for "stopped".
            stopped = feedback.status == feedback.STATUS_STOPPED
            blocked = feedback.final_goal_status == feedback.FINAL_GOAL_STATUS_BLOCKED
            if stopped and blocked:
                raise Aborted(BLOCKED)
            settled = stopped and feedback.body_movement_status == feedback.BODY_STATUS_SETTLED and not reading.moving
            if settled and aim_s == segment.duration_s and segment.arrived(pose):
                self._control.goal_until_s = 0.0
                return
            if not 0 <= min(reading.robot_s - gained_s, running_s() - gained_running_s) <= STUCK_S:
                raise Aborted(BLOCKED if blocked else "it failed to make progress")
            errand.wait(POLL_S)

    def _check_fit(self) -> None:
        self._control.require()
        if (reading := self._reading()).posture != "standing":
            raise Aborted(reading.trouble or "it is no longer standing")

    def _feedback(self, errand: Errand, command_id: int) -> Any:
        ask = partial(self._session.clients.command.robot_command_feedback, command_id, timeout=CALL_S)
        try:
            response = ask()
        except TimedOutError:
            if not has_just_stalled():
                raise
            response = ask()
        mobility = response.feedback.synchronized_feedback.mobility_command_feedback
        if mobility.status == RobotCommandFeedbackStatus.STATUS_COMMAND_TIMED_OUT:
            raise Aborted("it did not get there in time")
        if mobility.status != RobotCommandFeedbackStatus.STATUS_PROCESSING:
            # The lease, or the next state, usually tells why.
            self._control.check_in()
            seen = self._reading()
            errand.comes_true(lambda: self._reading() is not seen, CALL_S)
            self._check_fit()
            raise Aborted("it dropped the order")
        return mobility.se2_trajectory_feedback

    def _command(self, segment: Segment, goal: Pose) -> Any:
        if isinstance(segment, WalkSegment):
            speed_m_s, rate_deg_s = segment.speed_m_s, self.limits.turn_deg_s
        else:
            speed_m_s, rate_deg_s = self.limits.speed_m_s, segment.rate_deg_s
        most, least = (
            geometry_pb2.SE2Velocity(
                linear=geometry_pb2.Vec2(x=sign * speed_m_s, y=sign * speed_m_s),
                angular=sign * math.radians(rate_deg_s),
            )
            for sign in (1, -1)
        )
        limit = geometry_pb2.SE2VelocityLimit(max_vel=most, min_vel=least)
        params = MobilityParams(vel_limit=limit, locomotion_hint=HINT_AUTO)
        return RobotCommandBuilder.synchro_se2_trajectory_point_command(
            *goal.point, math.radians(goal.heading_deg), VISION_FRAME_NAME, params
        )
