import time

import pytest

from console.protocol.requests import Steer
from robots.skills.motion import BEARINGS_DEG


def velocities(shift):
    return [command.args for _, command in shift.sent if command.name == "velocity"]


def test_a_key_that_waited_for_the_station_is_dropped(shift):
    shift.do("courier-1", "set_mode", mode="keyboard")
    shift.send(Steer("courier-1", forward=1, pressed_s=time.monotonic() - 0.5))
    shift.send(Steer("courier-1", forward=1, pressed_s=time.monotonic() + 60))
    assert [args["seconds"] for args in velocities(shift)] == [0.4]


def test_one_console_steers_at_a_time_even_under_one_name(shift):
    shift.do("courier-1", "set_mode", mode="keyboard")
    other = shift.consoles.attach("supervisor", lambda event: None)
    shift.send(Steer("courier-1", forward=1))
    other.send(Steer("courier-1", forward=-1))
    shift.run(3)
    other.send(Steer("courier-1", forward=-0.5))
    shift.run(0.1)
    assert [args["forward"] for args in velocities(shift)] == pytest.approx([0.8, -0.4])


@pytest.mark.parametrize(("height_m", "climbs"), [(3.9, [0, -0.5]), (0.3, [0.5, 0])])
def test_a_drone_is_kept_between_the_floor_and_its_ceiling(shift, height_m, climbs):
    shift.do("tello-1", "takeoff")
    shift.twin("tello-1").set(height_m=height_m)
    shift.do("tello-1", "set_mode", mode="keyboard")
    shift.send(Steer("tello-1", up=1))
    shift.send(Steer("tello-1", up=-1))
    assert [args["up"] for args in velocities(shift)] == climbs


@pytest.mark.parametrize(
    ("way", "stick"), [("forward", {"forward": 1}), ("backward", {"forward": -1}), ("left", {"left": 1})]
)
def test_no_velocity_goes_out_towards_a_wall_of_the_map(shift, way, stick):
    """The twin would halt at the wall by itself, and a real robot would not."""
    shift.twin("spot-1").place(position=(3, 0), heading_deg=180 - BEARINGS_DEG[way])
    shift.do("spot-1", "set_mode", mode="keyboard")
    shift.send(Steer("spot-1", **stick))
    assert not velocities(shift) and shift.said("refusal") == ["The map has an obstacle in the way."]
    shift.send(Steer("spot-1", **{axis: -share for axis, share in stick.items()}))
    assert velocities(shift)


def test_a_robot_that_the_map_puts_inside_a_wall_can_still_be_steered(shift):
    shift.twin("spot-1").place(position=(3, -4))
    shift.do("spot-1", "set_mode", mode="keyboard")
    shift.send(Steer("spot-1", forward=1))
    assert velocities(shift)
