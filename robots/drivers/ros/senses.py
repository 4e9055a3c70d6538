"""What the robot publishes, turned into its state and its log."""

import math
import re
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from robots.core.recording import Level
from robots.drivers.remote import RemoteDriver
from robots.drivers.ros import messages
from robots.drivers.ros.battery import Battery
from robots.drivers.ros.bridge import Bridge
from robots.drivers.ros.goals import Goals
from robots.drivers.ros.health import Health
from robots.drivers.ros.whereabouts import Whereabouts
from robots.drivers.running_time import running_s
from robots.logs import levels

ODOMETRY_MS, POSE_MS, BATTERY_MS = 50, 100, 500
CHARGING, FULL = 1, 4
LOST_M2 = 1.0
GRUMBLE_S = 30.0
_OUR_OWN_DOING = re.compile(r"\[id: watchfloor-\w{32}\] call_service.{0,80}/rosapi/")
"""On a robot without rosapi every stop logs this error, which is no evidence of anything."""
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class _Topic(NamedTuple):
    name: str | None
    message_type: str
    model: type[BaseModel]
    take: Callable[[Any], None]
    every_ms: int = 0


class Senses:
    def __init__(self, driver: RemoteDriver, bridge: Bridge, goals: Goals, health: Health) -> None:
        self._driver, self._bridge, self._goals, self._health = driver, bridge, goals, health
        self.whereabouts = Whereabouts()
        self.odometry_heard_s: float | None = None
        """In running time, on this connection."""
        self._battery = Battery()
        self._grumbled_s: dict[str, float] = {}
        self._telling = threading.Lock()
        options, dialect, action = bridge.options, bridge.dialect, bridge.action
        pose_type = f"{'nav' if options.pose_type == 'Odometry' else 'geometry'}_msgs/{options.pose_type}"
        ros1 = dialect.version == 1
        self._topics = [
            _Topic(options.logs, dialect.log_type, messages.Log, self._on_log),
            _Topic(options.diagnostics, "diagnostic_msgs/DiagnosticArray", messages.Diagnostics, self._on_diagnostics),
            _Topic(options.battery, "sensor_msgs/BatteryState", messages.Battery, self._on_battery, BATTERY_MS),
            _Topic(options.parcel, "std_msgs/Bool", messages.Flag, lambda flag: driver.amend(carrying=int(flag.data))),
            _Topic(
                f"{action}/status" if ros1 else f"{action}/_action/status",
                f"{'actionlib' if ros1 else 'action'}_msgs/GoalStatusArray",
                messages.GoalStatuses,
                goals.on_statuses,
            ),
            _Topic(
                f"{action}/result" * ros1, f"{dialect.action_type}ActionResult", messages.GoalResult, goals.on_result
            ),
            _Topic(options.pose, pose_type, messages.Located, self._on_pose, POSE_MS),
            _Topic(options.odometry, "nav_msgs/Odometry", messages.Odometry, self._on_odometry, ODOMETRY_MS),
        ]

    def subscribe(self) -> None:
        # The robot may have been restarted, or carried elsewhere, since the last connection.
        self.whereabouts, self.odometry_heard_s = Whereabouts(), None
        for topic in self._topics:
            if topic.name:
                self._bridge.subscribe(topic.name, topic.message_type, topic.every_ms)

    def take(self, name: str, message: object) -> None:
        for topic in (topic for topic in self._topics if topic.name == name):
            try:
                checked = topic.model.model_validate(message)
            except ValidationError as failure:
                field = ".".join(map(str, failure.errors()[0]["loc"])) or "message"
                self.grumble(name, f"Ignored a message on {name}: its {field} is not usable")
            else:
                topic.take(checked)
        self.tell()

    def tell(self) -> None:
        """Brings up to date what does not depend on odometry."""
        with self._telling:
            battery, health = self._battery.percent(running_s()), self._health
            self._driver.amend(
                busy=self._goals.busy, trouble=health.trouble, gave_up=health.has_given_up, battery=battery
            )

    def grumble(self, topic: str, message: str) -> None:
        if running_s() - self._grumbled_s.get(topic, -math.inf) >= GRUMBLE_S:
            self._grumbled_s[topic] = running_s()
            self._driver.log(Level.WARN, topic, message)

    def _on_log(self, line: messages.Log) -> None:
        if _OUR_OWN_DOING.search(line.msg):
            return
        ros2 = self._bridge.dialect.version == 2
        level = levels.ros2(line.level) if ros2 else levels.ROS1.get(line.level, Level.INFO)
        self._driver.log(level, line.name, _COLOUR.sub("", line.msg).strip())
        if level >= Level.ERROR:
            self._bridge.overhear(line.msg)

    def _on_diagnostics(self, diagnostics: messages.Diagnostics) -> None:
        for status in diagnostics.status:
            self._health.diagnose(status, running_s())

    def _on_battery(self, battery: messages.Battery) -> None:
        self._driver.amend(charging=battery.power_supply_status in (CHARGING, FULL))
        self._battery.read(battery.percentage, running_s())

    def _on_pose(self, fix: messages.Located) -> None:
        options, frame = self._bridge.options, fix.header.frame_id[:100]
        if frame.lstrip("/") != options.map_frame.lstrip("/"):
            self.grumble(options.pose, f"Ignored a pose in the frame '{frame}', which is not `map_frame`")
            return
        if fix.variance_m2 > LOST_M2:
            self.grumble(options.pose, f"Pose covariance is high: {fix.variance_m2:.2f} m^2")
        self.whereabouts.fix(fix)

    def _on_odometry(self, odometry: messages.Odometry) -> None:
        where, self.odometry_heard_s = self.whereabouts, running_s()
        where.count(odometry, time.monotonic())
        assert where.latest is not None
        self._health.travel(where.latest.pose.point, has_goal=self._goals.busy)
        if self._bridge.ready:
            frame, pose = self._driver.robot.zone.frame, where.pose
            position, heading_deg = frame.from_pose(pose) if pose else (None, where.latest.pose.heading_deg % 360)
            self.tell()
            self._driver.report(position=position, heading_deg=heading_deg, moving=where.moving)
