from itertools import pairwise

import pytest

from console.protocol.requests import InjectFault
from grids.frame import heading_between, shortest_turn_deg
from robots.core.action import Command
from robots.core.recording import Level
from robots.sim.faults import known_faults

REMEDIES = {
    "people": "play_audio",
    "localization": "relocalize",
    "controller": "reset_controllers",
    "sensor": "reset_sensors",
}


@pytest.mark.parametrize("robot", ["courier-1", "forklift-1", "spot-1", "tello-1"])
def test_every_twin_keeps_the_driver_contract(shift, robot):
    twin = shift.twin(robot)
    twin.place(posture="flying" if robot == "tello-1" else twin.body.posture)
    shift.run(0.1)
    assert twin.start(Command("no_such_command")).result(0).ok is False
    turn = twin.start(Command("turn", {"degrees": 90, "rate_deg_s": 45}))
    shift.run(1)
    assert not turn.done()
    assert twin.state().moving and twin.state().busy
    twin.halt()
    twin.halt()
    shift.run(0.1)
    assert turn.result(0).ok is False
    assert not twin.state().moving and not twin.state().busy
    assert twin.state().at_s == shift.clock.now()


def test_a_twin_moves_in_time_and_drains_faster_when_it_does(shift):
    shift.order("spot-1", "route", visit=["A", "B", "C"])
    headings = [90, *(heading_between(*step) for step in pairwise(shift.card.routes[0].path))]
    turning_s = sum(abs(shortest_turn_deg(b - a)) for a, b in pairwise(headings)) / 45
    work, began_s = shift.confirm().work, shift.clock.now()
    shift.settle()
    assert work.progress == "succeeded" and turning_s > 10
    assert shift.clock.now() - began_s == pytest.approx(27 * 0.57 / 0.5 + turning_s, abs=0.5)
    assert shift.twin("spot-1").body.battery < shift.twin("forklift-1").body.battery < 80


def test_a_forklift_carries_a_bale_from_its_pile_to_the_truck(shift):
    shift.order("forklift-1", "load", aisle=2, pile=3)
    shift.confirm()
    assert shift.run_until(lambda: shift.twin("forklift-1").state().carrying)
    shift.settle()
    for stock in (shift.station.world.stock, shift.station.fleet.stock):
        assert (stock["warehouse"]["aisle 2 pile 3"], stock["warehouse"]["truck"]) == (1, 3)


def test_a_move_halts_before_an_obstacle_as_its_proposal_warned(shift):
    shift.order("spot-1", "move", direction="right", meters=3)
    assert "before an obstacle at (3,2)" in shift.card.warnings[0]
    shift.confirm()
    shift.settle()
    assert shift.twin("spot-1").body.cell == (3, 1)


def test_a_docked_courier_charges(shift):
    shift.do("courier-1", "dock")
    shift.run(10)
    assert shift.twin("courier-1").state().battery > 80


@pytest.mark.parametrize("fault", REMEDIES)
def test_only_the_right_remedy_clears_a_fault(shift, fault):
    shift.send(InjectFault("courier-1", fault))
    wrong = [skill for skill in (*REMEDIES.values(), "clear_costmap") if skill != REMEDIES[fault]]
    for skill, cleared in [*((skill, False) for skill in wrong), (REMEDIES[fault], True)]:
        shift.do("courier-1", skill, **{"text": "excuse me"} if skill == "play_audio" else {})
        turned = shift.do("courier-1", "turn", direction="left", degrees=10)
        assert (turned.progress == "succeeded", not shift.twin("courier-1").state().trouble) == (cleared, cleared)


def test_a_call_for_help_does_not_give_the_hidden_cause_away(shift):
    for robot, fault in zip(("courier-1", "courier-2", "courier-3", "courier-4"), REMEDIES, strict=True):
        shift.send(InjectFault(robot, fault))
    shift.run(5)
    assert len({shift.twin(f"courier-{n}").state().trouble for n in range(1, 5)}) == 1


def test_a_lost_link_freezes_the_state_and_the_logs(shift):
    shift.send(InjectFault("courier-1", "link"))
    shift.run(2)
    twin = shift.twin("courier-1")
    last, _ = twin.state(), twin.drain()
    shift.run(30)
    assert (twin.state(), twin.drain()) == (last, [])


def test_healthy_logs_hold_ordinary_noise_and_no_error(shift):
    for place in ("bookshop", "food court", "pharmacy"):
        shift.do("courier-1", "goto", place=place)
    assert max(record.level for record in shift.twin("courier-1").drain()) == Level.WARN


def test_the_demo_delivers_and_has_its_first_fault_within_15_seconds(start_shift):
    shift = start_shift(unasked=True, quiet=False)
    shift.run(2)
    assert all(shift.twin(f"courier-{n}").body.busy for n in range(1, 5))
    assert shift.run_until(lambda: shift.card, 11)


def test_the_five_faults_can_be_injected():
    assert set(known_faults()) == {*REMEDIES, "link"}
