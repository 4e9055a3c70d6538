import json

import pytest

from robots.core.recording import Level, LogRecord, Recording, Series, TopicActivity
from robots.logs.read import read_recording

SCAN, ODOM = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"


def series(topic, quantity, before, after):
    """Twenty seconds at 5 Hz, with a step in the middle."""
    return Series(topic, quantity, [n / 5 for n in range(100)], [before] * 50 + [after] * 50)


def driven(measured_m_s, namespace=""):
    return [
        series(f"{namespace}/cmd_vel", "commanded_speed_m_s", 0.5, 0.5),
        series(f"{namespace}/odom", "measured_speed_m_s", 0.5, measured_m_s),
    ]


@pytest.mark.parametrize(
    ("measured", "cause"),
    [
        ([series("/battery", "battery_percent", 30, 4)], "power"),
        ([series("/battery", "battery_percent", 80, 78)], "none"),
        ([series("/battery", "battery_percent", 0, 0)], "none"),
        ([series("/battery", "battery_percent", 4, 8)], "none"),
        ([series("/battery", "battery_volts", 25, 18)], "power"),
        ([series("/motor", "temperature_c", 60, 104)], "overheating"),
        ([series("/motor", "temperature_c", 127, 127)], "none"),
        ([series("/amcl_pose", "position_variance_m2", 0.05, 6)], "localization"),
        ([series("/amcl_pose", "position_variance_m2", 6, 0.05)], "none"),
        ([series("/odom", "position_variance_m2", 0.05, 6)], "none"),
        ([series("/scan", "valid_range_share", 0.9, 0)], "sensor_fault"),
        ([series("/scan", "nearest_range_m", 2, 0.2)], "none"),
        ([series("/scan", "nearest_range_m", 0.2, 0.2)], "none"),
        ([series("/scan", "nearest_range_m", float("inf"), float("nan"))], "none"),
        (driven(0), "drive_fault"),
        (driven(0.45), "none"),
        ([*driven(0), series("/scan", "nearest_range_m", 2, 0.2)], "obstruction"),
        ([*driven(0, "/a"), *driven(0.5, "/b")], "drive_fault"),
        ([*driven(0), series("/cmd_vel_out", "commanded_speed_m_s", 0.5, 0)], "none"),
    ],
)
def test_measurements_alone(analyst, measured, cause):
    assert analyst.analyse(Recording("bag", series=measured)).cause == cause


@pytest.mark.parametrize(
    ("kind", "last_s", "cause"),
    [(SCAN, 30, "sensor_fault"), (ODOM, 30, "drive_fault"), (SCAN, 59.9, "none"), ("nav_msgs/msg/Path", 30, "none")],
)
def test_a_devices_topic_that_falls_silent_while_others_go_on(analyst, kind, last_s, cause):
    activity = [TopicActivity("/tf", "TFMessage", 600, 0, 60, 0.1), TopicActivity("/it", kind, 300, 0, last_s, 0.2)]
    assert analyst.analyse(Recording("bag", activity=activity)).cause == cause


@pytest.mark.parametrize(("percent", "cause"), [(100, "none"), (25, "power")])
def test_a_warning_of_a_low_battery_is_checked_against_the_charge(analyst, percent, cause):
    warning = LogRecord(1.0, Level.WARN, "diagnostics", "Battery low")
    charge = series("/battery", "battery_percent", percent, percent)
    assert analyst.analyse(Recording("bag", statuses=[warning], series=[charge])).cause == cause


def test_something_close_explains_an_alert(analyst):
    recording = Recording("bag", series=[series("/scan", "nearest_range_m", 2, 0.2)])
    assert analyst.analyse(recording, "needs help").cause == "obstruction"


def test_heat_and_low_power_are_two_faults(analyst, log):
    analysis = analyst.analyse(log("WARN system_status Motor drivers too hot", *["ERROR power_status Low power"] * 9))
    assert {analysis.cause, *analysis.contributing} == {"power", "overheating"}


def test_public_bags_with_a_known_cause(analyst, samples):
    cases = [json.loads(line) for line in (samples / "bags/index.jsonl").read_text().splitlines()]
    known = {case["file"]: case["causes"] for case in cases if "causes" in case}
    found = {name: analyst.analyse(read_recording(samples / "bags" / name)).cause for name in known}
    assert found
    assert {name: cause for name, cause in found.items() if cause not in known[name]} == {}
