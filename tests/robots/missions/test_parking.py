import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.protocol.requests import Stop
from grids.curves import Waypose, curve_fault
from grids.frame import shortest_turn_deg
from grids.grid import Grid
from grids.search.lattice import plan_curve
from robots.core.action import Command
from robots.loader.site import load_site

LIFT = "forklift-1"


@pytest.fixture
def wide(site_file, start_shift):
    def make(radius_m):
        return start_shift(load_site(site_file(("speed_m_s = 1.0", f"speed_m_s = 1.0, turning_radius_m = {radius_m}"))))

    return make


def test_a_load_is_plain_commands_and_each_drive_ends_facing_its_stack(shift):
    (step,) = shift.do(LIFT, "load", aisle=2, pile=3).steps
    assert step.skill.tree is None and step.forecast.tree is None
    drives = [(c.args["path"][-1], c.args["heading_deg"]) for _, c in shift.sent if c.name == "follow"]
    assert drives == [((5, 5), 90), ((6, 16), 0)]


def test_a_twin_that_faces_the_wrong_way_refuses_a_pick(shift):
    (twin := shift.twin(LIFT)).place(position=(5, 5), heading_deg=180)
    results = []
    shift.run(1)
    for command in (
        pick := Command("pick", {"stack": "aisle 2 pile 3"}),
        Command("follow", {"path": ((5, 5),), "speed": 1, "heading_deg": 90}),
        pick,
    ):
        shift.run_until((future := twin.start(command)).done)
        results.append(future.result().reason)
    assert results == ["it is parked facing the wrong way", "", ""]


@pytest.mark.full
def test_a_wide_forklift_reverses_and_never_turns_tighter_than_its_radius(wide):
    shift, seen = wide(1), []
    assert "partly in reverse" in shift.order(LIFT, "move_pile_to_truck", aisle=5, pile=4).text
    work, twin = shift.confirm().work, shift.twin(LIFT)
    shift.run_until(lambda: seen.append(twin.body) or work.progress != "running", tick_s=0.02)
    assert work.progress == "succeeded" and shift.station.world.stock["warehouse"]["truck"] == 4
    for before, after in pairwise(seen):
        assert abs(math.radians(shortest_turn_deg(after.heading_deg - before.heading_deg))) <= 0.02 * 1.02
        assert twin.robot.zone.grid.is_free(after.cell)


def test_a_wide_forklift_that_was_paused_on_a_curve_goes_on(wide):
    shift = wide(1)
    shift.order(LIFT, "move_pile_to_truck", aisle=5, pile=4)
    shift.confirm()
    assert shift.run_until(lambda: 25 < shift.twin(LIFT).body.heading_deg % 90 < 65)
    shift.send(Stop())
    shift.run(1)
    shift.say("resume the mission")
    work = shift.say("yes").work
    shift.settle(0.25)
    assert work.progress == "succeeded" and not shift.said("notice")


def test_what_its_radius_does_not_allow_is_refused_with_the_reason(wide):
    shift = wide(2)
    assert "radius of 2 m, forklift-1 finds no way to (5,5) facing 90°" in shift.say("load aisle 2 pile 3").text
    assert "cannot turn on the spot" in shift.say("forklift, turn left 90 degrees").text
    corner = shift.twin(LIFT).start(Command("follow", {"path": ((10, 15), (10, 16)), "speed": 1}))
    assert corner.result(0).reason == "it cannot steer that route"


@pytest.mark.parametrize(
    ("poses", "fault"),
    [
        ([(3, 3, 0), (3, 3, 90)], "tight"),
        ([(3, 3, 0), (2, 3, 0)], "sideways"),
        ([(3, 3, 0), (3, 2, 0)], "sideways"),
        ([(3, 3, 0), (3, 2, 0, True)], None),
        ([(3, 3, 0), (3, 5, 0)], "gap"),
        ([(0.3, 2, 0), (0.3, 3, 0)], "collision"),
    ],
)
def test_the_verifier_finds_each_fault(poses, fault):
    assert curve_fault(Grid.empty(7, 7).with_obstacles([(1, 3)]), [Waypose(*pose) for pose in poses], 1) == fault


@settings(max_examples=60)
@given(st.floats(9, 11), st.floats(9, 11), st.floats(0, 359.9), st.sampled_from([0.6, 1, 1.5, 3]))
def test_from_any_pose_on_an_open_floor_a_sound_curve_is_found(row, col, heading_deg, radius):
    grid = Grid.empty(21, 21)
    curve = plan_curve(grid, Waypose(row, col, heading_deg), (10, 11), 90, radius, lambda: False)
    assert curve[-1][:3] == (10, 11, 90) and curve_fault(grid, curve, radius) is None
