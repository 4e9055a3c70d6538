"""The parts that need neither the SDK nor an emulator."""

from dataclasses import replace

import pytest

from backends.errors import InputError
from grids.frame import Frame, Pose
from robots.core.state import RobotState
from robots.drivers.spot.localization import SpotLocalization
from robots.drivers.spot.segments import TurnSegment, WalkSegment, route_segments
from robots.loader.site import load_site
from robots.site.robot import Scene

FRAME = Frame(7, 0.5, Pose(4, -2, 30))


@pytest.fixture
def spot_site(site_file):
    def robot(options=""):
        table = "[robots.spot-1]\n"
        return load_site(site_file((table, f'{table}like = "spot"\noptions = {{ {options} }}\n'))).robots["spot-1"]

    return robot


def test_a_path_becomes_one_walk_a_leg_with_turns_between():
    way = route_segments(FRAME.to_pose((3, 0), 90), [(3, 0), (2, 0), (1, 0), (1, 1), (2, 1)], FRAME, 0.5, 45)
    assert [type(each) for each in way] == [WalkSegment, TurnSegment, WalkSegment, TurnSegment, WalkSegment]
    assert [each.degrees for each in way[1::2]] == pytest.approx([-90, -90])
    assert [FRAME.to_cell(each.end) for each in way[::2]] == [(1, 0), (1, 1), (2, 1)]


@pytest.mark.parametrize(("position", "count"), [((3, 0.4), 2), ((2.6, 0), 1), ((3.1, 0.1), 1), ((3.4, 0), 2)])
def test_it_first_steps_to_the_centre_of_its_cell_unless_it_is_on_the_way(position, count):
    assert len(route_segments(FRAME.to_pose(position, 90), [(3, 0), (2, 0)], FRAME, 0.5, 45)) == count


def test_a_path_of_one_cell_asks_for_nothing():
    assert route_segments(FRAME.to_pose((3, 0), 90), [(3, 0)], FRAME, 0.5, 45) == []


def test_a_short_walk_or_turn_is_not_done_before_it_begins():
    assert not WalkSegment(Pose(), (0.1, 0), 0.5).arrived(Pose())
    assert not TurnSegment(Pose(), 5, 45).arrived(Pose())


def test_a_turn_counts_on_past_a_full_circle():
    turn, done_s = TurnSegment(Pose(heading_deg=170), -450, 45), 0.0
    for turned_deg in range(0, 451, 50):
        done_s = turn.done_s(Pose(heading_deg=(170 - turned_deg) % 360), done_s)
    assert done_s == pytest.approx(turn.duration_s)


def test_the_vision_frame_begins_at_the_start(spot_site):
    robot = spot_site()
    position, heading_deg = robot.zone.frame.from_pose(SpotLocalization(robot).on_map(Pose(1.14, -0.57, -90)))
    assert (*position, heading_deg) == pytest.approx((1, 1, 0))


@pytest.mark.parametrize(("last", "known"), [(Pose(0.1, 0, 2), True), (Pose(1, 0, 0), False), (Pose(0, 0, 90), False)])
def test_only_a_reboot_at_the_start_keeps_its_place(spot_site, last, known):
    placement = SpotLocalization(spot_site("fiducials = [{ id = 7, at = [-0.5, 0], facing_deg = 270 }]"))
    placement.on_map(last)
    placement.rebooted()
    assert (placement.on_map(Pose()) is not None) == known == (not placement.trouble)
    placement.sighted(7, Pose(1, 0, 180))
    assert placement.on_map(Pose()) and not placement.trouble


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("booted_at_start = false", "needs `fiducials`"),
        ("fiducials = [{ id = 1, at = [0, 0], facing_deg = 0 }, { id = 1, at = [1, 0], facing_deg = 0 }]", "same id"),
        ("sit_after_s = 0", "sit_after_s"),
        ('cameras = ["top"]', "frontleft"),
        ('certificate = "none.pem"', "none.pem"),
    ],
)
def test_options_that_cannot_work_are_refused(spot_site, options, complaint):
    with pytest.raises(InputError, match=complaint):
        spot_site(options)


def test_the_time_for_a_route_counts_its_halts_and_turns(spot_site):
    twin = spot_site()
    state = RobotState(0.0, True, 80, "standing", twin.start, twin.heading_deg)
    quick, slow = (
        robot.skills["goto"].forecast(Scene(robot, state, 0.0), {"cell": [3, 1]}).duration_s
        for robot in (twin, replace(twin, driver="spot"))
    )
    assert slow - quick == pytest.approx(2)
