import pytest

from robots.drivers.tello.telemetry import TelloTelemetry
from robots.loader.site import load_site

STATE = {"bat": 80, "h": 0, "tof": 10, "yaw": 0, "time": 7, "vgx": 0, "vgy": 0, "vgz": 0, "temph": 60}


@pytest.mark.parametrize(
    ("skill", "args", "reason"),
    [
        ("move", {"direction": "up", "meters": 0.1}, "less than 0.2 m"),
        ("move", {"direction": "left", "seconds": 0.2}, "less than 0.2 m"),
        ("move", {"direction": "left", "meters": 1, "speed": 1.4}, "0.1 to 1 m/s"),
        ("flip", {"direction": "left"}, "only above 50 %"),
    ],
)
def test_what_a_tello_cannot_do_is_refused_before_the_card(site_file, start_shift, skill, args, reason):
    shift = start_shift(load_site(site_file(('kind = "drone"', 'kind = "drone"\nlike = "tello"'))))
    shift.twin("tello-1").place(posture="flying", battery=50)
    turn = shift.order("tello-1", skill, **args)
    assert turn.kind == "refusal" and reason in turn.text


def test_running_motors_mean_flight_even_with_no_floor_in_sight():
    telemetry = TelloTelemetry(0)
    postures = [
        telemetry.read(STATE | {"time": motor_s}, at_s)["posture"] for at_s, motor_s in ((0, 7), (1, 8), (2, 8), (3, 8))
    ]
    assert postures == ["landed", "flying", "flying", "landed"]


def test_the_wobble_of_a_hover_is_no_motion_and_a_slow_drift_is():
    telemetry = TelloTelemetry(0)
    moving = [
        telemetry.read(STATE | {"h": 80, "tof": 90, "vgx": speed}, 0)["moving"] for speed in (0, 1, 0, -1, -1, -1)
    ]
    assert moving == [False] * 5 + [True]


@pytest.mark.parametrize("fields", [{}, STATE | {"bat": 900}, STATE | {"h": "x"}])
def test_a_broken_state_is_no_state(fields):
    assert TelloTelemetry(0).read(fields, 0) is None
