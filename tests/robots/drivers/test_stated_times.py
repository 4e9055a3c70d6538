"""A real robot stands still over some commands for far longer than a twin does."""

from functools import partial

import pytest

from robots.loader.site import load_site

pytestmark = pytest.mark.slow
COURIER = '[robots.courier-1]\nkind = "delivery"\n'
ROS = 'navigation = "nav2", collect = "/a", hand_over = "/b", handling_s = 120'
VDA = 'manufacturer = "m", serial = "1", map_id = "m", station_type = "floor", load_type = "EPAL", handling_s = 120'
JOBS = {
    "courier-1": ("deliver", {"pickup": "food court", "dropoff": "pharmacy"}, ("collect", "hand_over")),
    "forklift-1": ("load", {"aisle": 1, "pile": 1}, ("pick", "drop")),
}


@pytest.fixture
def shift(site_file, start_shift):
    reset = 'reset_sensors = { service = "/c", seconds = 50 }'
    changes = (
        (COURIER, f'{COURIER}like = "ros"\noptions = {{ {ROS}, {reset} }}\n'),
        ('kind = "forklift"', f'kind = "forklift"\nlike = "vda5050"\noptions = {{ {VDA} }}'),
        ('kind = "legged"', 'kind = "legged"\nlike = "spot"'),
    )
    return start_shift(load_site(site_file(*changes)), unasked=True)


def slowed(twin, commands, seconds):
    def slowly(usual, **args):
        yield from twin.pause(seconds)
        yield from usual(**args)

    for name in commands:
        setattr(twin, f"do_{name}", partial(slowly, getattr(twin, f"do_{name}")))


def outcomes(shift):
    return [entry.detail["outcome"] for entry in shift.journal("result") if "make way" not in entry.text]


@pytest.mark.parametrize("robot", JOBS)
def test_handling_within_its_stated_time_is_neither_late_nor_stuck(shift, robot):
    skill, args, commands = JOBS[robot]
    slowed(shift.twin(robot), commands, 115)
    shift.order(robot, skill, **args)
    shift.confirm()
    shift.run(350)
    assert outcomes(shift) == ["succeeded"] and shift.journal("alert") == []


@pytest.mark.parametrize("robot", JOBS)
def test_past_its_stated_time_it_is_stuck(shift, robot):
    skill, args, commands = JOBS[robot]
    slowed(shift.twin(robot), commands, 1000)
    shift.order(robot, skill, **args)
    shift.confirm()
    shift.run(200)
    assert {entry.ref for entry in shift.journal("alert")} == {"stuck"}


@pytest.mark.parametrize(
    ("robot", "skill", "posture", "seconds"),
    [("spot-1", "stand", "sitting", 27), ("spot-1", "stand", None, 57), ("courier-1", "reset_sensors", None, 45)],
)
def test_powering_on_righting_itself_and_a_slow_call_are_allowed_for(shift, robot, skill, posture, seconds):
    shift.twin(robot).set(posture=posture)
    shift.run(1)
    slowed(shift.twin(robot), [skill], seconds)
    shift.order(robot, skill)
    shift.confirm()
    shift.run(70)
    assert outcomes(shift) == ["succeeded"] and shift.journal("alert") == []
