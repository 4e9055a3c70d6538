from concurrent.futures import Future

import pytest

from console.protocol.events import TreeUpdate
from console.protocol.requests import Stop, WatchTree
from robots.core.action import Action


def tree(shift):
    update = [event for event in shift.events if isinstance(event, TreeUpdate)][-1]
    return {node.name: node.status for node in update.nodes}


def test_an_action_runs_in_a_tree_under_guards_and_a_failure_names_its_node(shift):
    shift.send(WatchTree("spot-1"))
    shift.orders(Action("spot-1", "goto", {"place": "B"}), Action("spot-1", "sit"))
    shift.confirm()
    shift.run(2)
    assert {"connected": "success", "battery": "success", "control mode": "success"}.items() <= tree(shift).items()
    assert (tree(shift)["go to B"], tree(shift)["sit down"]) == ("running", "invalid")
    shift.twin("spot-1").set(battery=8)
    shift.run(0.5)
    assert tree(shift)["battery"] == "failure"
    assert "under the critical 10 %" in shift.said("failure")[-1]
    assert not shift.twin("spot-1").body.moving
    assert shift.commands() == [("spot-1", "follow")]


def test_a_manual_mode_keeps_autonomous_work_out(shift):
    shift.do("spot-1", "set_mode", mode="keyboard")
    assert "Switch it to autonomous" in shift.order("spot-1", "goto", place="A").text
    shift.do("spot-1", "set_mode", mode="autonomous")
    assert shift.do("spot-1", "goto", place="A").progress == "succeeded"


def test_a_command_that_never_ends_is_halted_at_the_end_of_its_envelope(shift):
    shift.twin("spot-1").start = lambda command: Future()
    work = shift.do("spot-1", "turn", direction="left", degrees=90)
    assert "longer than the 23 s" in str(work.reason)
    assert shift.halts == ["spot-1"]


@pytest.mark.parametrize(("queue", "first_ends"), [(False, "cancelled"), (True, "succeeded")])
def test_an_order_to_a_busy_robot_says_what_it_interrupts_and_can_be_queued(shift, queue, first_ends):
    shift.order("courier-1", "deliver", pickup="pharmacy", dropoff="bookshop")
    first = shift.confirm().work
    shift.run(3)
    shift.order("courier-1", "goto", place="food court")
    assert shift.card.can_queue
    assert "interrupts courier-1: deliver from pharmacy to bookshop" in shift.card.warnings[0]
    second = shift.confirm(queue).work
    shift.settle()
    assert (first.progress, second.progress) == (first_ends, "succeeded")
    assert shift.twin("courier-1").body.cell == (2, 2)


def test_steps_on_different_robots_run_in_turn_unless_they_are_together(shift):
    actions = Action("spot-1", "goto", {"place": "C"}), Action("tello-1", "takeoff")
    for together, started in ((False, ["spot-1"]), (True, ["spot-1", "tello-1"])):
        shift.sent.clear()
        shift.orders(*actions, together=together)
        shift.confirm()
        shift.run(1)
        assert sorted(robot for robot, _ in shift.sent) == started
        shift.send(Stop("spot-1"))
        shift.settle()
        assert (shift.twin("tello-1").body.posture == "flying") == together


def test_a_stopped_delivery_is_taken_up_where_it_was(shift):
    shift.order("courier-1", "deliver", pickup="food court", dropoff="bookshop")
    shift.confirm()
    shift.run_until(lambda: shift.twin("courier-1").body.carrying)
    shift.run(2)
    shift.send(Stop("courier-1"))
    shift.run(1)
    shift.sent.clear()
    shift.do("courier-1", "retry_mission")
    assert [name for robot, name in shift.commands() if robot == "courier-1" and name != "follow"] == ["hand_over"]


def test_a_bale_left_on_the_forks_by_a_stop_is_not_lost(shift):
    shift.order("forklift-1", "load", aisle=2, pile=3)
    shift.confirm()
    shift.run_until(lambda: shift.twin("forklift-1").body.carrying)
    shift.send(Stop())
    shift.run(1)
    shift.order("forklift-1", "load", aisle=2, pile=3)
    shift.confirm()
    shift.settle()
    assert [name for _, name in shift.commands()].count("pick") == 1 and not shift.station.fleet.board.open
    assert shift.station.fleet.stock == shift.station.world.stock
    assert sum(shift.station.fleet.stock["warehouse"].values()) == 102
