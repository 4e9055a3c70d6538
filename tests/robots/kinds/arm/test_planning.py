from itertools import product

import numpy as np
import pytest

from robots.core.workspace import Move, RoundPlan
from robots.kinds.arm.mjcf import as_axes

pytestmark = pytest.mark.full
CROSSING = """[areas]
top = { at = [0.8, 0.9], size = [0.06, 0.06] }
bottom = { at = [0.8, 0.3], size = [0.06, 0.06] }
[things]
low = { at = [0.72, 0.2] }
high = { at = [0.88, 1.0] }
"""
CROSS = {
    "arm-1": Move("place", {"thing": "low", "onto": "top"}),
    "arm-2": Move("place", {"thing": "high", "onto": "bottom"}),
}


def pick(thing):
    return Move("pick", {"thing": thing})


def told(setbacks):
    assert not isinstance(setbacks, RoundPlan)
    return [(set(setback.robots), str(setback.reason)) for setback in setbacks]


@pytest.fixture
def crossing(cell_of, scene):
    cell = cell_of(scene(CROSSING))
    cell.do({"arm-1": pick("low"), "arm-2": pick("high")})
    return cell


def test_arms_whose_ways_cross_get_past_each_other(crossing, mujoco):
    physics = crossing.physics
    frames = crossing.plan(CROSS).commands["arm-1"].args["motion"].frames
    data, arm_of = mujoco.MjData(physics.model), physics.parts.arm_of_geom

    def nearest_m(postures):
        data.qpos[:14] = as_axes(postures)
        mujoco.mj_kinematics(physics.model, data)
        pairs = product(np.flatnonzero(arm_of == 0), np.flatnonzero(arm_of == 1))
        return min(mujoco.mj_geomDistance(physics.model, data, a, b, 0.2, None) for a, b in pairs)

    assert min(map(nearest_m, np.linspace(frames[0], frames[-1], 60))) < 0
    assert min(map(nearest_m, frames)) > 0.015
    crossing.do(CROSS)
    assert crossing.look().contacts == 0
    assert crossing.state.poses["low"].point == pytest.approx((0.8, 0.9), abs=0.003)


def test_the_same_round_is_planned_the_same_way_and_in_slices(crossing):
    first, second = (crossing.plan(CROSS).commands["arm-1"].args["motion"].frames for _ in range(2))
    assert np.array_equal(first, second)
    assert len(list(crossing.look().plan(CROSS, frozenset(), 0))) > 5


def test_a_way_that_the_search_got_wrong_is_caught_before_it_runs(crossing, monkeypatch):
    from robots.kinds.arm.planning import rrt

    def straight(checker, start, goal, sample, random):
        yield
        return [start, goal]

    monkeypatch.setattr(rrt, "connect", straight)
    [(robots, reason)] = told(crossing.plan(CROSS))
    assert robots == {"arm-1", "arm-2"}
    assert "would collide" in reason


def test_what_an_arm_carries_is_kept_clear_too(cell_of, scene):
    """The hand alone would pass over the post."""
    cell = cell_of(
        scene("""[areas]\nmat = { at = [0.75, 0.95], size = [0.06, 0.06] }\n[things]
        tall = { at = [0.75, 0.25], size = [0.04, 0.04, 0.15] }
        post = { at = [0.895, 0.6], size = [0.04, 0.04, 0.15] }""")
    )
    cell.do({"arm-1": pick("tall")})
    cell.do({"arm-1": Move("place", {"thing": "tall", "onto": "mat"})})
    assert cell.state.poses["post"].point == pytest.approx((0.895, 0.6), abs=1e-4)
    assert cell.state.poses["post"].upright


def test_reach_is_a_reason(cell_of, scene):
    cell = cell_of(scene("[things]\ncube = { at = [1.3, 0.2] }"))
    assert told(cell.plan({"arm-1": pick("cube")})) == [
        ({"arm-1"}, "cube is 0.98 m from arm-1, which reaches from 0.2 to 0.6 m. Within reach of: arm-2.")
    ]


def test_a_pose_that_the_joints_cannot_take_is_a_reason(cell_of, scene):
    cell = cell_of(
        scene("""[areas]\npile = { at = [0.2, 0.05], size = [0.06, 0.06], stack = true }\n[things]
        post = { at = [0.4, 0.95], size = [0.06, 0.06, 0.15], count = 4, scatter = [0.6, 0.3] }""")
    )
    for number in (1, 2, 3, 4):
        cell.do({"arm-1": pick(f"post {number}")})
        place = {"arm-1": Move("place", {"thing": f"post {number}", "onto": "pile"})}
        if not isinstance(plan := cell.plan(place), RoundPlan):
            break
        cell.do(place)
    assert number > 2
    assert told(plan) == [({"arm-1"}, f"No angles of the joints of arm-1 fit its step: place post {number}.")]


def test_a_thing_in_the_way_is_a_reason(cell_of, scene):
    post = "post = { at = [0.4, 0.22], size = [0.04, 0.04, 0.1] }"
    cell = cell_of(scene("[things]\ncup = { shape = 'vessel', at = [0.4, 0.1] }\n" + post))
    assert told(cell.plan({"arm-1": pick("cup")})) == [({"arm-1"}, "arm-1 (pick cup) would hit post.")]


def test_two_arms_in_one_place_are_a_reason_until_one_waits(crossing):
    moves = {"arm-1": CROSS["arm-1"], "arm-2": Move("place", {"thing": "high", "onto": "top"})}
    assert told(crossing.plan(moves)) == [
        ({"arm-1", "arm-2"}, "arm-1 (place low) would collide with arm-2 (place high).")
    ]
    crossing.do({"arm-2": moves["arm-2"]})


def test_an_idle_arm_makes_way_unless_it_must_keep_still(cell_of, scene):
    cell = cell_of(scene("[things]\ncube = { at = [0.4, 0.2] }"))
    cell.do({"arm-1": pick("cube")})
    cell.do({"arm-1": Move("place", {"thing": "cube", "onto": "spot 1"})})
    assert told(cell.plan({"arm-2": pick("cube")}, still=["arm-1"])) == [
        ({"arm-2"}, "arm-2 (pick cube) would collide with arm-1 (standing by).")
    ]
    cell.do({"arm-2": pick("cube")})
    assert (cell.state.held, cell.look().contacts) == ({"arm-2": "cube"}, 0)
