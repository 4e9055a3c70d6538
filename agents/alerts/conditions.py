"""Judges from a robot's reports which alert conditions hold for it."""

import math

from agents.alerts.board import AlertBoard
from agents.alerts.lifecycle import BATTERY, HAZARD, HELP, LINK, STOP, STUCK, UNSAFE, Priority
from agents.execution.robot_agent import RobotAgent
from robots.core.state import WAITING, RobotState
from robots.skills.single_command import stated_s

FIRST_CONTACT_S = 10.0
UNCONFIRMED_STOP_S = 2.0
BATTERY_MARGIN = 2.0
"""A battery alert clears this many points above its threshold, so that it does not chatter."""
PROGRESS_M, PROGRESS_DEG = 0.25, 15.0
STUCK_HIGH_FACTOR = 3
GIVING_WAY_FACTOR = 4
"""A robot may wait for a person this many times longer than it may be stuck."""
MOST_CHARACTERS = 300
ActiveConditions = dict[str, tuple[Priority, str]]
"""The priority and the text of each condition that holds, by topic."""


class AlertConditions:
    """Tracks one robot's alert conditions from tick to tick."""

    def __init__(self, agent: RobotAgent, board: AlertBoard, stuck_s: float, now_s: float) -> None:
        self._agent, self._board, self.stuck_s, self._began_s = agent, board, stuck_s, now_s
        self._halting_s: float | None = None
        self._anchor: RobotState | None = None
        """The robot's state when it last made progress."""
        self._anchor_s = self._unhindered_s = now_s
        self._stalled_s = agent.stalled_s

    def judge(self, state: RobotState, now_s: float) -> ActiveConditions:
        """Return the conditions that hold now."""
        robot, active = self._agent.robot, ActiveConditions()
        limits, fresh = robot.limits, state.is_fresh(now_s, robot.limits.stale_s)
        self._leave_out_stalls()
        if self._agent.hazard:
            active[HAZARD] = Priority.CRITICAL, f"hazard: {self._agent.hazard}"
        if state.trouble:
            active[HELP] = Priority.HIGH, state.trouble[:MOST_CHARACTERS]
        if state.at_s is None:
            if now_s - self._began_s > FIRST_CONTACT_S:
                active[LINK] = Priority.HIGH, state.link_problem[:MOST_CHARACTERS] or "no data since the start"
        elif not fresh:
            active[LINK] = Priority.HIGH, "no data"
        if state.battery is not None and not state.charging:
            margin = BATTERY_MARGIN if self._board.active(robot.id, BATTERY) else 0.0
            if state.battery < limits.critical_battery:
                active[BATTERY] = Priority.HIGH, f"battery under {limits.critical_battery:g} %"
            elif state.battery < limits.low_battery + margin:
                active[BATTERY] = Priority.MEDIUM, f"battery under {limits.low_battery:g} %"
        if self._ignores_stop(now_s, fresh=fresh):
            active[STOP] = Priority.HIGH, "has not confirmed the stop"
        if stuck := self._stuck(state, now_s, fresh=fresh):
            active[STUCK] = stuck, "stuck"
        if state.giving_way != WAITING or not fresh:
            self._unhindered_s = now_s
        elif now_s - self._unhindered_s >= (patience_s := self.stuck_s * GIVING_WAY_FACTOR):
            active[STUCK] = Priority.MEDIUM, f"has waited over {patience_s:g} s for a person in its way"
        if jam := self._agent.gave_up or (self._agent.traffic and self._agent.traffic.no_way):
            active[STUCK] = Priority.HIGH, str(jam)[:MOST_CHARACTERS]
        if unsafe := self._left_unsafe(state):
            active[UNSAFE] = Priority.HIGH, unsafe
        return active

    def _leave_out_stalls(self) -> None:
        """Move the timers on by the station's own stalls, which count against no robot."""
        lost_s, self._stalled_s = self._agent.stalled_s - self._stalled_s, self._agent.stalled_s
        if lost_s:
            self._began_s += lost_s
            self._anchor_s += lost_s
            self._unhindered_s += lost_s
            self._halting_s = self._halting_s and self._halting_s + lost_s

    def _left_unsafe(self, state: RobotState) -> str:
        """Describe an unsafe state that no work is passing through. Once it is an alert, only its end clears it."""
        agent = self._agent
        if agent.monitor is None or (unsafe := agent.monitor.unsafe(state)) is None:
            return ""
        working = agent.doing is not None and not agent.doing.skill.by_person
        return "" if working and not self._board.active(agent.robot.id, UNSAFE) else str(unsafe)[:MOST_CHARACTERS]

    def _ignores_stop(self, now_s: float, *, fresh: bool) -> bool:
        """Decide whether a stop is overdue. The time of a robot out of service runs only once it is heard again."""
        if not self._agent.link.stopping or (self._agent.out_of_service and not fresh):
            self._halting_s = None
            return False
        if self._halting_s is None:
            self._halting_s = now_s
        return now_s - self._halting_s > UNCONFIRMED_STOP_S or bool(self._board.active(self._agent.robot.id, STOP))

    def _stuck(self, state: RobotState, now_s: float, *, fresh: bool) -> Priority | None:
        """Return the priority of a stuck alert, if any.

        A robot stays stuck until it moves, even if its job has timed out.
        """
        alert, step = self._board.active(self._agent.robot.id, STUCK), self._agent.doing
        should_move = step and step.skill.moves and not step.skill.by_person and step.forecast.duration_s is not None
        if self._agent.traffic and self._agent.traffic.is_waiting:
            should_move = False  # Traffic has its own patience.
        should_move = should_move and state.giving_way != WAITING
        if not fresh or not (alert or should_move):
            self._anchor = self._anchor if alert else None
            return alert.priority if alert else None
        if self._anchor is None or state.giving_way == WAITING:
            self._anchor, self._anchor_s = state, now_s
        elif self._made_progress(self._anchor, state, on_route=bool(step and len(step.forecast.path) > 1)):
            self._anchor, self._anchor_s = state, now_s
            return None
        if not alert and self._within_stated_time(now_s):
            self._anchor_s = now_s
        if now_s - self._anchor_s >= self.stuck_s * STUCK_HIGH_FACTOR:
            return Priority.HIGH
        return Priority.MEDIUM if alert or now_s - self._anchor_s >= self.stuck_s else None

    def _within_stated_time(self, now_s: float) -> bool:
        if (given := self._agent.link.in_hand) is None:
            return False
        usual_s = stated_s(self._agent.robot, given.command.name, given.state) or given.command.stands_s
        return now_s - given.at_s < usual_s

    def _made_progress(self, before: RobotState, now: RobotState, *, on_route: bool) -> bool:
        """Decide whether the robot made progress. On a route, turning on the spot is none."""
        if before.position is None or now.position is None or now.survey:
            moved = now.moving
        else:
            moved = math.dist(before.position, now.position) * self._agent.robot.zone.cell_m >= PROGRESS_M
        turned = abs((now.heading_deg - before.heading_deg + 180) % 360 - 180) >= PROGRESS_DEG
        return (
            moved
            or (turned and not on_route)
            or abs(now.height_m - before.height_m) >= PROGRESS_M
            or (now.posture, now.carrying, now.charging) != (before.posture, before.carrying, before.charging)
        )
