"""Reads measurements from a bag's messages: battery, speed, position variance, temperature and range."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robots.core.recording import Quantity
from robots.logs.bags.storage import BagChannel

Readings = Iterator[tuple[Quantity, float]]

_POINTS = 4096
_STRAY_SHARE = 0.01
_DEPTHS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_CLOUD_FLOATS = {7: "f4", 8: "f8"}
_FIXED_FRAMES = ("map", "odom", "world")
_COMMANDED = re.compile(r"cmd|command|setpoint|teleop|desired|target|reference|(?:nav|joy|key)_vel")
_MEASURED = re.compile(r"odom|vel|twist|speed|wheel|encoder")
_UNSET_VARIANCE_M2 = 1e5
_NO_HEADING_RAD2 = 9e4


@dataclass(frozen=True)
class Measure:
    """How to read the measurements of one message type, and how often."""

    read: Callable[[Any], Readings]
    period_s: float = 0.1
    """The shortest time between two messages that are decoded."""
    most: int = 36_000
    """About how many messages are decoded at most."""


def _battery(state: Any) -> Readings:
    # A driver that does not measure the charge leaves it at zero or makes it negative.
    if state.percentage > 0 or (state.percentage == 0 and (getattr(state, "present", True) or state.voltage > 0)):
        yield "battery_percent", state.percentage
    if state.voltage > 0:
        yield "battery_volts", state.voltage
    if temperature_c := getattr(state, "temperature", 0):
        yield "temperature_c", temperature_c


def _px4_battery(status: Any) -> Readings:
    if hasattr(status, "voltage_v") and status.remaining >= 0:
        yield "battery_percent", status.remaining
        yield "battery_volts", status.voltage_v


def _speed_m_s(message: Any) -> float:
    while hasattr(message, "twist"):
        message = message.twist
    return math.hypot(message.linear.x, message.linear.y)


def _commanded(message: Any) -> Readings:
    yield "commanded_speed_m_s", _speed_m_s(message)


def _steered(message: Any) -> Readings:
    yield "commanded_speed_m_s", abs(getattr(message, "drive", message).speed)


def _measured(message: Any) -> Readings:
    yield "measured_speed_m_s", _speed_m_s(message)


def _variance(east_m2: float, north_m2: float) -> Readings:
    """Yield the position's variance, unless it is zero, negative or huge, which is how drivers say unknown."""
    if 0 < (variance_m2 := float(max(east_m2, north_m2))) < _UNSET_VARIANCE_M2:
        yield "position_variance_m2", variance_m2


def _pose(message: Any) -> Readings:
    return _variance(message.pose.covariance[0], message.pose.covariance[7])


def _fix(fix: Any) -> Readings:
    return _variance(fix.position_covariance[0], fix.position_covariance[4])


def _odometry(message: Any) -> Readings:
    # A source of position alone, such as a GPS, claims no heading and leaves its twist at zero.
    if (speed_m_s := _speed_m_s(message)) or message.pose.covariance[35] < _NO_HEADING_RAD2:
        yield "measured_speed_m_s", speed_m_s
    yield from _pose(message)


def _temperature(message: Any) -> Readings:
    yield "temperature_c", message.temperature


def _percent(number: Any) -> Readings:
    yield "battery_percent", number.data


def _volts(number: Any) -> Readings:
    yield "battery_volts", number.data


def _degrees(number: Any) -> Readings:
    yield "temperature_c", number.data


def _laser_scan(scan: Any) -> Readings:
    ranges = np.asarray(scan.ranges, np.float32)
    valid = ranges[(ranges >= max(scan.range_min, 1e-6)) & (ranges <= scan.range_max)]
    yield "valid_range_share", len(valid) / len(ranges) if len(ranges) else 0.0
    if len(valid):
        yield "nearest_range_m", float(valid.min())


def _single_range(sensor: Any) -> Readings:
    """Read a range sensor. Infinity is valid: nothing is in range or, if negative, something is too close."""
    distance = sensor.range
    valid = math.isinf(distance) or (distance >= sensor.min_range and distance > 0)
    yield "valid_range_share", float(valid)
    if valid:
        yield "nearest_range_m", min(max(distance, sensor.min_range), sensor.max_range or math.inf)


def _depth_image(image: Any) -> Readings:
    if image.encoding in _DEPTHS:
        kind, unit_m = _DEPTHS[image.encoding]
        pixels = np.frombuffer(image.data, (">" if image.is_bigendian else "<") + kind)
        yield from _of_distances(pixels[:: len(pixels) // _POINTS | 1] * unit_m)


def _point_cloud(cloud: Any) -> Readings:
    # In a fixed frame, a point's distance from the origin says nothing of the robot.
    if cloud.header.frame_id.rpartition("/")[2].startswith(_FIXED_FRAMES):
        return
    axes = [field for field in cloud.fields if field.name in ("x", "y", "z") and field.datatype in _CLOUD_FLOATS]
    if len(axes) < 3 or not cloud.point_step:
        return
    count, order = len(cloud.data) // cloud.point_step, ">" if cloud.is_bigendian else "<"
    squares = np.zeros(len(range(0, count, count // _POINTS | 1)))
    for axis in axes if count else ():
        along = np.ndarray(count, order + _CLOUD_FLOATS[axis.datatype], cloud.data, axis.offset, (cloud.point_step,))
        squares += along[:: count // _POINTS | 1].astype(np.float64) ** 2
    yield from _of_distances(np.sqrt(squares))


def _of_distances(distances_m: NDArray[Any]) -> Readings:
    valid = distances_m[np.isfinite(distances_m) & (distances_m > 0)]
    yield "valid_range_share", len(valid) / len(distances_m) if len(distances_m) else 0.0
    if len(valid):
        # A depth sensor always has a few stray points.
        rank = int(len(valid) * _STRAY_SHARE)
        yield "nearest_range_m", float(np.partition(valid, rank)[rank])


_BY_TYPE = {
    "BatteryState": Measure(_battery),
    "BatteryStatus": Measure(_px4_battery),
    "Odometry": Measure(_odometry),
    "PoseWithCovarianceStamped": Measure(_pose),
    "NavSatFix": Measure(_fix),
    "TwistWithCovarianceStamped": Measure(_measured),
    "AckermannDrive": Measure(_steered),
    "AckermannDriveStamped": Measure(_steered),
    "Temperature": Measure(_temperature),
    "LaserScan": Measure(_laser_scan, period_s=0.2),
    "Range": Measure(_single_range),
    "PointCloud2": Measure(_point_cloud, period_s=1.0, most=120),
}
_NUMBERS = (
    (re.compile(r"temp(?:erature)?(?![a-z])"), _degrees),
    (re.compile(r"batt.*volt|^/?voltage$"), _volts),
    (re.compile(r"batt(?:ery)?(?:[_/](?:percent\w*|level|soc|charge_ratio))?$"), _percent),
)


def measure_for(channel: BagChannel) -> Measure | None:
    """Choose how to measure a channel, by its type. The topic's name decides only for twists, images and numbers."""
    kind, topic = channel.type.rpartition("/")[2], channel.topic.lower()
    if kind in ("Twist", "TwistStamped"):
        if _COMMANDED.search(topic):
            return Measure(_commanded)
        if kind == "Twist":
            return Measure(_measured if re.search(r"odom|measured|encoder|feedback|raw_vel", topic) else _commanded)
        return Measure(_measured) if _MEASURED.search(topic) else None
    if kind == "Image":
        return Measure(_depth_image, period_s=1.0, most=120) if "depth" in topic else None
    if re.fullmatch(r"std_msgs/msg/(?:Float|U?Int)\d+", channel.type):
        return next((Measure(read) for pattern, read in _NUMBERS if pattern.search(topic)), None)
    return _BY_TYPE.get(kind)
