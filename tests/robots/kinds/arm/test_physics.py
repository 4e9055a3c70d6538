import math
from itertools import product

import numpy as np
import pytest

from robots.core.workspace import Move
from robots.kinds.arm.state import GRIP, Cue, Motion

pytestmark = pytest.mark.full
CUBES = "[things]\nnear = { at = [0.4, 0.2] }\nfar = { at = [1.2, 0.2] }\n"


def move(skill, thing, **more):
    return Move(skill, {"thing": thing, **more})


def postures(cell):
    return cell.physics.parts.postures(cell.physics.data.qpos)


def play(cell, frames, cues=()):
    """Past the planner, which would refuse it."""
    motion = Motion(frames, cues, frozenset(cell.state.bench.arms), cell.state)
    return cell.finish({arm: cell.submit(arm, Move("wait"), motion) for arm in motion.arms})


def test_a_thing_is_carried_by_servos_and_never_jumps(cell_of, scene):
    cell = cell_of(scene("[areas]\nmat = { at = [0.4, 1.0], size = [0.06, 0.06] }\n" + CUBES))
    track = [cell.state.poses["near"]]
    for step in (move("pick", "near"), move("place", "near", onto="mat")):
        ticket = cell.begin({"arm-1": step})["arm-1"]
        while ticket.failure is None:
            cell.advance(0.01)
            track.append(cell.state.poses["near"])
    points = np.array([(*pose.point, pose.z_m) for pose in track])
    assert points[-1] == pytest.approx((0.4, 1.0, 0.02), abs=0.002)
    assert points[:, 2].max() > 0.08
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 0.02
    assert cell.state.held == {}


@pytest.mark.parametrize("side_m", [0.03, 0.04])
def test_the_tallest_stack_stands_still_while_it_is_built(cell_of, scene, side_m):
    cell = cell_of(
        scene(f"""[areas]\npile = {{ at = [0.4, 0.1], size = [0.08, 0.08], stack = true }}\n[things]
        cube = {{ count = 9, size = {[side_m] * 3}, at = [0.4, 0.95], scatter = [0.7, 0.4], scatter_deg = 90 }}""")
    )
    cubes, off_m = [item.name for item in cell.state.bench.of_sort("cube")], []
    for number, cube in enumerate(cubes):
        cell.do({"arm-1": move("pick", cube)})
        ticket = cell.begin({"arm-1": move("place", cube, onto="pile")})["arm-1"]
        while ticket.failure is None:
            cell.advance(0.05)
            off_m += [math.dist(cell.state.poses[lower].point, (0.4, 0.1)) for lower in cubes[:number]]
    assert cell.state.tower(cell.state.bench.areas["pile"]) == cubes
    assert max(off_m) < side_m / 10


@pytest.mark.parametrize(("overhang_m", "falls"), [(0.017, False), (0.023, True)])
def test_a_cube_falls_once_its_centre_is_past_the_edge(cell_of, scene, overhang_m, falls):
    physics = cell_of(scene(CUBES)).physics
    at = physics.parts.addresses["far"]
    physics.data.qpos[at : at + 3] = 0.4 + overhang_m, 0.2, 0.0605
    for _ in range(200):
        physics.step()
    assert physics.state().stands("far") == falls


def test_the_counter_counts_arms_that_are_driven_into_each_other(cell_of, scene):
    cell = cell_of(scene())
    start, stretched = postures(cell), np.tile([0.0, -0.7, 1.2, 0.0, 0.0, 0.06], (2, 1))
    play(cell, np.linspace(start, start + np.array([1.0, 0, 0, 0, 0, 0]), 100))
    assert cell.look().contacts == 0
    play(cell, np.concatenate([np.linspace(postures(cell), start, 100), np.linspace(start, stretched, 150)]))
    assert cell.look().contacts >= 1


def test_a_grasp_does_not_hold_from_afar(cell_of, scene):
    cell = cell_of(scene(CUBES))
    failures = play(cell, np.repeat(postures(cell)[None], 20, axis=0), ((0, Cue(5, GRIP, "near")),))
    assert failures == {"arm-1": "its fingers closed on nothing"}
    assert cell.state.held == {}


def test_a_grasp_does_not_hold_with_open_fingers_around_the_thing(cell_of, scene):
    cell = cell_of(scene(CUBES))
    motion = cell.plan({"arm-1": move("pick", "near")}).commands["arm-1"].args["motion"]
    frames = motion.frames.copy()
    frames[:, 0, -1] = 0.06
    assert play(cell, frames, motion.cues) == {"arm-1": "its fingers closed on nothing"}
    assert cell.state.stands("near")


def test_a_lid_opens_only_while_the_box_is_held(cell_of, example):
    alone, helped = cell_of(example("unboxing")), cell_of(example("unboxing"))
    start = alone.state.poses["box"].point
    assert alone.finish(alone.begin({"arm-2": move("open", "box")})) == {"arm-2": "the lid did not open"}
    assert math.dist(alone.state.poses["box"].point, start) > 0.15
    helped.do({"arm-1": move("hold", "box"), "arm-2": move("open", "box")})
    assert helped.state.is_open("box")
    assert math.dist(helped.state.poses["box"].point, start) < 0.005


def test_beads_fall_into_a_cup_that_another_arm_holds_out(cell_of, example):
    cell = cell_of(example("drink"))
    beads = [item.name for item in cell.state.bench.of_sort("juice")]
    cell.do({"arm-2": move("pick", "cup"), "arm-3": move("pick", "juice jug")})
    cell.do({"arm-2": move("hold", "cup", over="mat")})
    assert all(cell.state.is_inside(bead, "juice jug") for bead in beads)
    cell.do({"arm-3": move("pour", "juice jug", into="cup")})
    assert all(cell.state.is_inside(bead, "cup") for bead in beads)
    assert not cell.state.stands("cup")
    assert cell.look().contacts == 0


@pytest.mark.parametrize("touching", [True, False])
def test_crumbs_move_by_the_sponges_contact_alone(cell_of, example, touching):
    cell = cell_of(example("clear-table"))
    bench, model = cell.state.bench, cell.physics.model
    crumbs = [item.name for item in bench.of_sort("crumb")]
    cell.do({"arm-1": move("pick", "sponge")})
    if not touching:
        sponge = model.body(cell.physics.parts.bodies["sponge"]).geomadr[0]
        model.geom_contype[sponge] = model.geom_conaffinity[sponge] = 0
    cell.do({"arm-1": move("wipe", "crumb", into="pan")})
    swept = sum(bench.areas["pan"].outside_m(cell.state.poses[crumb].point) < 0 for crumb in crumbs)
    assert swept == (len(crumbs) if touching else 0)


def test_a_stop_of_one_arm_halts_the_round_and_they_keep_what_they_hold(cell_of, scene):
    areas = "[areas]\na = { at = [0.4, 1.0], size = [0.1, 0.1] }\nb = { at = [1.2, 1.0], size = [0.1, 0.1] }\n"
    cell = cell_of(scene(areas + CUBES))
    cell.do({"arm-1": move("pick", "near"), "arm-2": move("pick", "far")})
    moves = {"arm-1": move("place", "near", onto="a"), "arm-2": move("place", "far", onto="b")}
    tickets = cell.begin(moves)
    cell.run(1.1)
    assert np.abs(cell.physics.data.qvel[[0, 7]]).min() > 1
    at_stop = cell.state
    cell.withdraw(tickets["arm-1"])
    assert tickets["arm-2"].failure == "an arm that was to move with it was stopped"
    cell.run(0.3)
    assert not any(map(cell.physics.is_moving, moves))
    cell.run(5)
    assert cell.state.held == at_stop.held == {"arm-1": "near", "arm-2": "far"}
    for name in ("near", "far"):
        assert math.dist(cell.state.poses[name].point, at_stop.poses[name].point) < 0.02
        assert not cell.state.stands(name)
    cell.do(moves)


@pytest.mark.parametrize("skill", ["pick", "place"])
def test_work_goes_on_after_a_stop_at_any_moment(cell_of, scene, skill):
    bench = scene("[areas]\nmat = { at = [0.7, 0.3], size = [0.06, 0.06] }\n" + CUBES)
    pick, place = {"arm-1": move("pick", "near")}, {"arm-1": move("place", "near", onto="mat")}
    for tenths in range(3, 30, 2):
        cell = cell_of(bench)
        if skill == "place":
            cell.do(pick)
        ticket = cell.begin(pick if skill == "pick" else place)["arm-1"]
        cell.run(tenths / 10)
        cell.withdraw(ticket)
        cell.run(1)
        if not cell.state.held:
            cell.do(pick)
        cell.do(place)
        assert cell.state.poses["near"].point == pytest.approx((0.7, 0.3), abs=0.003)


def test_a_plan_is_not_run_on_a_bench_that_has_changed(cell_of, scene):
    cell = cell_of(scene(CUBES))
    stale = cell.plan({"arm-1": move("pick", "near")}, still=["arm-2"]).commands["arm-1"].args["motion"]
    cell.do({"arm-2": move("pick", "far")}, still=["arm-1"])
    failures = cell.finish({"arm-1": cell.submit("arm-1", move("pick", "near"), stale)})
    assert failures == {"arm-1": "the bench has changed since the motion was planned"}


def test_no_arm_of_a_round_starts_without_the_others(cell_of, scene):
    cell = cell_of(scene(CUBES))
    before, tickets = postures(cell), cell.begin({"arm-1": move("pick", "near"), "arm-2": move("pick", "far")})
    cell.withdraw(tickets.pop("arm-2"))
    assert cell.finish(tickets) == {"arm-1": "an arm that was to move with it did not join"}
    assert (postures(cell) == before).all()


def test_the_view_from_above_follows_the_physics(cell_of, example):
    cell = cell_of(example("clear-table"))
    cell.do({"arm-1": move("pick", "sponge")})
    view = cell.look().view()
    sponge = next(thing for thing in view.things if thing.name == "sponge")
    assert view.figures[0].holding == "sponge"
    assert view.figures[0].points_m[-1] == pytest.approx(sponge.at_m, abs=0.003)
    assert len({thing.letter for thing in view.things}) == len({thing.sort for thing in view.things}) == 4


@pytest.fixture
def with_bar(cell_of, scene):
    """arm-1 holds a bar that points away from it, and stands as near to arm-2 as it may."""
    head = "version = 1\nbench = [1.6, 1.2]\n[arms]\narm-1 = { at = [0.4, 0.6] }\n"
    head += "arm-2 = { at = [0.95, 0.6], facing_deg = 0 }\n"

    def make(y_m):
        cell = cell_of(scene(f"[things.bar]\nat = [0.4, {y_m}]\nsize = [0.15, 0.04, 0.04]\nheading_deg = 90", head))
        cell.do({"arm-1": move("pick", "bar")})
        return cell

    return make


def test_close_work_keeps_a_carried_thing_clear_of_another_arm(with_bar):
    from robots.kinds.arm.planning.collision import CLOSE_WORK, Collision, CollisionChecker, Payload

    cell = with_bar(0.18)
    checker, beside = CollisionChecker(cell.state, cell.physics.planner.model, cell.physics.parts), postures(cell)
    checker.watch([0], {0: Payload("bar", postures(cell)[0])}, CLOSE_WORK)
    assert checker.collision(beside) is None
    beside[0, 0] = 0
    assert checker.collision(beside) == Collision(0, 1)


def test_a_carried_thing_that_touches_another_arm_is_counted_and_ends_the_motion(with_bar, mujoco):
    cell = with_bar(0.15)
    physics, swung = cell.physics, postures(cell)
    swung[0, 0] = 0.5
    assert set(play(cell, np.linspace(postures(cell), swung, 600)).values()) == {"arms have touched each other"}
    assert cell.look().contacts >= 1
    pairs = product(*(np.flatnonzero(physics.parts.arm_of_geom == n) for n in (0, 1)))
    assert min(mujoco.mj_geomDistance(physics.model, physics.data, a, b, 0.2, None) for a, b in pairs) > 0.005
