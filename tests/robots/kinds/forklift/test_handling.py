"""The loop from a twin's pixels to its mast, judged by where the bales truly end up."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

from console.protocol.requests import Stop
from grids.frame import Pose
from robots.kinds.forklift.simulation import mast_twin as mast
from robots.kinds.forklift.simulation.yard import Bale
from robots.kinds.forklift.vision import handling as tree
from robots.kinds.forklift.vision.colour_detector import ColourDetector
from tests.support.barn import FORKLIFT, TRUCK, ExpectedLoad

PILE = "aisle 2 pile 2"
full = pytest.mark.full


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(tree, "PATIENCE_S", 0.2)


@full
def test_an_order_in_words_puts_the_top_left_bale_by_the_marker_and_the_next_on_it(open_barn):
    barn = open_barn(options={"unasked": True})
    left, right = barn.stack(2, 2)
    for remaining in ((left[0], *right), tuple(right)):
        due = ExpectedLoad.of(barn.twin, PILE)
        sent = len(barn.commands)
        assert "by sight" in barn.shift.say("take a bale from aisle 2 pile 2 to the truck").text
        barn.shift.run(1)
        assert len(barn.commands) == sent
        barn.work = barn.shift.say("yes").work
        assert barn.finish() == "succeeded", barn.failure
        assert barn.yard.bales(PILE) == remaining
        assert due.error_m() < 0.02
    assert re.match("stow( side_shift){2,} lift reach clamp stow", " ".join(barn.commands))
    assert [round(bale.up_m, 2) for bale in barn.yard.bales(TRUCK)] == [0.55, 0.85]
    assert (barn.stock[PILE], barn.stock[TRUCK]) == (2, 2)


@full
def test_a_low_stack_on_the_left_comes_before_a_high_one_and_the_next_pile_is_left_alone(open_barn):
    barn = open_barn()
    _, right = barn.stack(1, 3)
    neighbours = barn.stack(0, 4, pile="aisle 2 pile 1")[1]
    barn.begin().until("stow", 2)
    assert barn.yard.bales(PILE) == tuple(right)
    assert barn.yard.bales("aisle 2 pile 1") == tuple(neighbours)


@full
def test_it_goes_by_the_marker_wherever_the_truck_is(open_barn):
    barn = open_barn().at_truck()
    barn.yard.truck = barn.yard.truck.pose_from_own(Pose(0.2, -0.35, 5))
    assert barn.begin().finish() == "succeeded", barn.failure
    assert math.dist(barn.yard.bales(TRUCK)[0].pose.point, barn.yard.slots()[0].point) < 0.02


@full
def test_it_goes_by_the_bale_below_and_not_by_where_that_belongs(open_barn):
    barn = open_barn().at_truck()
    below = Bale(barn.yard.slots()[0].pose_from_own(Pose(0.08, 0.09, -4)), 0.55)
    barn.yard.arrange(TRUCK, (below,))
    assert barn.begin().finish() == "succeeded", barn.failure
    assert math.dist(barn.yard.bales(TRUCK)[1].pose.point, below.pose.point) < 0.02


@full
@pytest.mark.parametrize(("looks", "outcome"), [(5, "succeeded"), (1, "failed")])
def test_the_second_look_makes_up_for_a_side_shift_that_falls_short(open_barn, looks, outcome):
    barn = open_barn(bales={"looks": looks})
    barn.stack(2, 1)
    shift = barn.twin.do_side_shift
    barn.twin.do_side_shift = lambda meters, speed: shift(0.7 * meters, speed)
    assert barn.begin().finish() == outcome
    assert ("no bale between its jaws" in barn.failure) == (outcome == "failed")


@full
def test_a_side_shift_that_is_stuck_is_given_up(open_barn):
    barn = open_barn()
    barn.stack(2, 0)
    barn.twin.slip = Pose(0, 0.2)
    shift = barn.twin.do_side_shift
    barn.twin.do_side_shift = lambda meters, speed: shift(0.0, speed)
    assert barn.begin().finish() == "failed"
    assert "out of line after 5 looks" in barn.failure
    assert "reach" not in barn.commands


@full
@pytest.mark.parametrize("camera", [{"pitch_deg": 12, "height_m": 1.1}, {"yaw_deg": -8, "left_m": 0.2}])
def test_a_camera_may_sit_anywhere(open_barn, camera):
    barn = open_barn(robot={"camera": {"height_m": 0.85, "forward_m": -0.4, "fov_deg": 100, **camera}}, truck_bales=1)
    due = ExpectedLoad.of(barn.twin, PILE)
    assert barn.begin().finish() == "succeeded", barn.failure
    assert due.error_m() < 0.02


@full
@pytest.mark.parametrize("heights", [(0, 0), (0, 2)])
def test_it_unloads_onto_a_pile(open_barn, heights):
    barn = open_barn(truck_bales=6)
    _, right = barn.stack(*heights)
    loaded = barn.yard.bales(TRUCK)
    assert barn.begin("unload").finish() == "succeeded", barn.failure
    assert barn.yard.bales(TRUCK) == (*loaded[:3], *loaded[4:])
    placed = barn.yard.bales(PILE)[-1]
    assert placed.up_m == pytest.approx(0.15 + 0.3 * len(right))
    goal, within_m = (right[-1].pose.point, 0.02) if right else ((3.5, 3.5), 2 * mast.PARKING_M)
    assert math.dist(placed.pose.point, goal) < within_m


@full
def test_a_whole_pile_goes_with_a_stop_on_the_way_and_no_alert(open_barn):
    barn = open_barn(options={"unasked": True}, bales={"mast": {"speed_m_s": 0.15}}, truck_bales=2)
    barn.begin("move_pile_to_truck").until("reach")
    barn.shift.send(Stop())
    barn.shift.run(2)
    assert barn.shift.say("resume the mission").kind == "proposal"
    barn.work = barn.shift.say("yes").work
    assert barn.finish() == "succeeded", barn.failure
    assert (len(barn.yard.bales(PILE)), barn.stock[PILE], barn.stock[TRUCK]) == (0, 0, 5)
    assert [round(bale.up_m, 2) for bale in barn.yard.bales(TRUCK)] == [0.55, 0.85, 1.15, 1.45, 0.55]
    assert not barn.shift.journal("alert")


@full
def test_a_goal_is_worked_by_sight_too(open_barn):
    barn = open_barn()
    assert barn.shift.say("load 2 bales from aisle 2 onto the truck").kind == "proposal", barn.shift.said()
    barn.work = barn.shift.say("yes").work
    assert barn.work.authorisation.proposal.envelope
    assert barn.finish() == "succeeded", barn.shift.said()
    assert (len(barn.yard.bales(TRUCK)), barn.stock[TRUCK], barn.commands.count("clamp")) == (2, 2, 2)
    assert "pick" not in barn.commands


@pytest.mark.parametrize(
    ("command", "times"),
    [
        ("reach", 1),
        *(
            pytest.param(*at, marks=full)
            for at in (("side_shift", 1), ("clamp", 1), ("stow", 2), ("release", 1), ("stow", 4))
        ),
    ],
)
def test_a_stop_halts_the_mast_and_the_stock_stays_true(open_barn, command, times):
    barn = open_barn()
    barn.begin().until(command, times)
    barn.shift.run(0.2)
    assert barn.shift.say("stop").kind == "stopped"
    twin, sent = barn.twin, len(barn.commands)
    stood = twin.side_m, twin.lift_m, twin.reach_m, twin.body.carrying
    barn.shift.run(3)
    assert (twin.side_m, twin.lift_m, twin.reach_m, twin.body.carrying) == stood
    is_delivered = "release" in barn.commands and not twin.body.carrying
    assert (barn.work.progress, len(barn.commands)) == ("succeeded" if is_delivered else "cancelled", sent)
    assert barn.stock == barn.shift.station.world.stock["barn"]
    assert barn.shift.do(FORKLIFT, "goto", place="rest").progress == "succeeded"
    assert (twin.side_m, twin.reach_m) == (0, 0)


def test_a_guard_ends_it_and_no_picture_is_read_afterwards(open_barn, monkeypatch):
    barn = open_barn()
    barn.begin().until("side_shift")
    barn.twin.set(battery=5.0)
    monkeypatch.setattr(barn.twin.camera, "take", lambda *_: pytest.fail("it looked"))
    assert barn.finish() == "failed"
    barn.shift.run(2)
    assert "battery" in barn.failure
    assert barn.commands == ["stow", "side_shift"]
    assert abs(barn.twin.side_m) < 0.11


def test_it_says_when_it_sees_no_bale(open_barn):
    barn = open_barn()
    barn.yard.arrange(PILE, ())
    assert barn.begin().finish() == "failed"
    assert "It sees no bale there" in barn.failure
    assert (barn.commands, barn.stock[PILE]) == (["stow"], 3)


def test_it_says_when_it_sees_no_marker(open_barn):
    barn = open_barn().at_truck()
    barn.yard.truck = None
    assert barn.begin().finish() == "failed"
    assert "It sees no marker 0 on the truck" in barn.failure
    assert (barn.commands, barn.twin.body.carrying) == (["stow", "lift", "lift"], 1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda depth: None,
        pytest.param(np.zeros_like, marks=full),
        pytest.param(lambda depth: depth[::2, ::2], marks=full),
        pytest.param(lambda depth: np.where(np.arange(480)[:, None] < 365, np.inf, depth), marks=full),
    ],
    ids=["none", "zeros", "another size", "only on the lower bale"],
)
def test_it_says_when_it_has_no_depth(open_barn, spoil):
    barn = open_barn()
    barn.stack(2, 0)
    take = barn.twin.camera.take
    barn.twin.camera.take = lambda *at: replace(picture := take(*at), depth_m=spoil(picture.depth_m))
    assert barn.begin().finish() == "failed"
    assert "gives no depth" in barn.failure
    assert barn.commands == ["stow"]


@full
def test_it_does_not_move_on_a_frozen_picture(open_barn):
    barn = open_barn()
    still = barn.twin.pictures()["front"]
    barn.twin.camera.take = lambda name, at_s: replace(still, at_s=at_s)
    assert barn.begin().finish() == "failed"
    assert "frozen" in barn.failure
    assert barn.commands == ["stow"]


@full
@pytest.mark.parametrize("layer", ["image", "depth_m"])
def test_it_does_not_move_on_colours_or_a_depth_that_froze_during_its_last_move(open_barn, layer):
    barn = open_barn()
    barn.stack(2, 0)
    barn.begin().until("side_shift")
    barn.shift.run(0.6)
    take = barn.twin.camera.take
    frozen = {layer: getattr(take("front", 0), layer)}
    barn.twin.camera.take = lambda *at: replace(take(*at), **frozen)
    assert barn.finish() == "failed"
    assert "frozen" in barn.failure
    assert barn.commands == ["stow", "side_shift"]


@full
def test_a_blind_camera_does_not_take_a_pile_for_empty(open_barn):
    barn = open_barn(truck_bales=1)
    barn.stack(2, 1)
    barn.twin.place(carrying=1)
    take = barn.twin.camera.take
    barn.twin.camera.take = lambda *at: replace(
        picture := take(*at), image=picture.image.point(lambda level: level // 30), depth_m=0 * picture.depth_m
    )
    assert barn.begin("unload").finish() == "failed"
    assert "gives no depth" in barn.failure
    assert barn.commands == ["stow", "lift"]


@full
@pytest.mark.parametrize("truck_stays", [True, False])
def test_it_looks_again_after_a_person_has_held_it_up(open_barn, truck_stays):
    barn = open_barn(options={"unasked": True}).at_truck()
    barn.begin().until("lift", 2)
    people = barn.shift.station.world.people
    people.add(barn.twin.robot.zone, (4, 9)).path = [(4, 8.9)]
    barn.shift.run(40)
    barn.yard.truck = barn.yard.truck.pose_from_own(Pose(0, 0.2)) if truck_stays else None
    people.clear("barn")
    assert barn.finish() == ("succeeded" if truck_stays else "failed"), barn.failure
    if truck_stays:
        assert math.dist(barn.yard.bales(TRUCK)[0].pose.point, barn.yard.slots()[0].point) < 0.02
        assert not barn.shift.journal("alert")
    else:
        assert "no marker" in barn.failure and "reach" not in barn.commands


@full
@pytest.mark.parametrize(("command", "change"), [("clamp", -1), ("release", 1)])
def test_the_stock_is_true_once_a_link_that_was_lost_at_the_jaws_is_back(open_barn, command, change):
    barn = open_barn().at_truck() if command == "release" else open_barn()
    barn.begin().until(command)
    before = sum(barn.stock.values())
    barn.shift.run(0.5)
    barn.twin.place(connected=False)
    barn.shift.run(10)
    barn.twin.place(connected=True)
    barn.shift.run(3)
    assert (barn.work.progress, sum(barn.stock.values())) == ("failed", before + change)
    assert barn.stock == barn.shift.station.world.stock["barn"]


@full
def test_a_count_that_is_corrected_while_the_link_is_down_stands(open_barn):
    barn = open_barn()
    barn.begin().until("clamp")
    barn.shift.run(0.5)
    barn.twin.place(connected=False)
    barn.shift.run(10)
    barn.shift.station.fleet.stock_book.correct("barn", PILE, 2, "ana")
    barn.twin.place(connected=True)
    barn.shift.run(3)
    assert (barn.stock[PILE], barn.twin.body.carrying) == (2, 1)


@full
@pytest.mark.parametrize("skill", ["load", "move_pile_to_truck"])
def test_a_slow_detector_does_not_make_it_overrun_with_its_bale_up(open_barn, skill):
    barn = open_barn(options={"reading_s": 4.8})
    barn.stack(1, 0)
    shift = barn.twin.do_side_shift
    barn.twin.do_side_shift = lambda meters, speed: shift(0.7 * meters, speed)
    assert barn.begin(skill).finish() == "succeeded", barn.failure


@full
def test_it_does_not_move_on_an_old_picture(open_barn):
    barn = open_barn(options={"reading_s": 6.0})
    assert barn.begin().finish() == "failed"
    assert "takes over 5 s a picture" in barn.failure
    assert barn.commands == ["stow"]


@full
def test_it_does_not_clamp_a_bale_under_one_that_the_detector_missed(open_barn, monkeypatch):
    barn = open_barn()
    barn.stack(2, 0)
    detect = ColourDetector.detect
    monkeypatch.setattr(ColourDetector, "detect", lambda *given: [d for d in detect(*given) if d.box.top > 350])
    assert barn.begin().finish() == "failed"
    assert "in the way of its clamp" in barn.failure
    assert barn.commands == ["stow"]


@full
def test_the_mast_waits_for_a_person_ahead(open_barn):
    barn = open_barn()
    barn.begin().until("reach")
    people = barn.shift.station.world.people
    people.add(barn.twin.robot.zone, (5, 4)).path = [(4.6, 3.2)]
    barn.shift.run(5)
    assert barn.twin.reach_m == 0
    people.clear("barn")
    assert barn.finish() == "succeeded"


@full
@pytest.mark.parametrize(
    ("truck", "reason"),
    [({"marker_m": 0.16}, "measures 0.16 m, and the site file says 0.24 m"), ({"marker": 7}, "no marker 0")],
)
def test_another_marker_than_the_site_file_names_is_refused(open_barn, truck, reason):
    barn = open_barn().at_truck()
    settings = barn.twin.settings
    barn.twin.settings = settings.model_copy(update={"truck": settings.truck.model_copy(update=truck)})
    assert barn.begin().finish() == "failed"
    assert reason in barn.failure


@full
def test_a_truck_that_is_full_or_too_far_is_said_so(open_barn):
    barn = open_barn().at_truck()
    barn.shift.station.world.count("barn", TRUCK, 12)
    assert barn.begin().finish() == "failed"
    assert "no room there" in barn.failure
    barn.shift.station.world.count("barn", TRUCK, 0)
    barn.yard.truck = barn.yard.truck.pose_from_own(Pose(0.8))
    assert barn.begin().finish() == "failed"
    assert "Its mast cannot get there: 1." in barn.failure
    assert "reach" not in barn.commands
