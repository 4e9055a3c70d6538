import pytest

from agents.dispatch.drafting import draft
from agents.safety.proposal import Intent
from console.protocol.requests import InjectFault, Steer, Stop
from robots.core.action import Action


def silence(shift, robot):
    shift.twin(robot).set(connected=False)
    shift.run(3.2)


@pytest.mark.parametrize(
    ("robot", "skill", "args"),
    [
        ("spot-1", "goto", {"place": "B"}),
        ("spot-1", "move", {"direction": "forward", "meters": 0.5}),
        ("tello-1", "takeoff", {}),
        ("courier-1", "dock", {}),
        ("courier-1", "set_mode", {"mode": "keyboard"}),
        ("forklift-1", "load", {"aisle": 1, "pile": 1}),
    ],
)
def test_stale_state_blocks_motion_though_the_last_report_said_connected(shift, robot, skill, args):
    silence(shift, robot)
    assert shift.agent(robot).link.state().connected
    turn = shift.order(robot, skill, **args)
    assert turn.kind == "refusal"
    assert "not connected" in turn.text


@pytest.mark.parametrize(("robot", "skill"), [("tello-1", "land"), ("spot-1", "sit")])
def test_it_never_blocks_a_stop_a_landing_or_a_sit(shift, robot, skill):
    silence(shift, robot)
    shift.send(Stop(robot))
    assert shift.halts == [robot]
    shift.do(robot, skill)
    assert shift.commands() == [(robot, skill)]


def test_a_running_job_is_halted_when_its_state_goes_stale(shift):
    shift.order("spot-1", "goto", place="B")
    work = shift.confirm().work
    shift.run(1)
    silence(shift, "spot-1")
    assert work.progress == "failed"
    assert "not connected" in shift.said("failure")[-1]
    assert "spot-1" in shift.halts


def test_it_blocks_steering(shift):
    shift.do("spot-1", "set_mode", mode="keyboard")
    silence(shift, "spot-1")
    shift.send(Steer("spot-1", forward=1))
    assert shift.commands() == [("spot-1", "set_mode")]


def test_an_unknown_battery_is_not_a_full_one(shift):
    shift.twin("tello-1").place(battery=None)
    assert "battery" in shift.order("tello-1", "takeoff").text


def test_a_silent_robot_raises_an_alert_and_is_told_to_land_once(start_shift):
    shift = start_shift(unasked=True)
    shift.twin("tello-1").place(posture="flying")
    shift.send(InjectFault("tello-1", "link"))
    shift.run(30)
    assert [(alert.robot, alert.topic) for alert in shift.station.health.board.listed()] == [("tello-1", "link")]
    assert shift.commands() == [("tello-1", "land")]


def test_a_driver_that_raises_makes_its_own_robot_unknown_and_the_others_stay_protected(start_shift):
    shift = start_shift(unasked=True)
    shift.run(1)
    shift.twin("courier-1").drain = shift.twin("courier-1").state = lambda: 1 / 0
    shift.twin("tello-1").place(posture="flying", battery=4)
    shift.run(5)
    assert shift.station.health.board.active("courier-1", "link")
    assert shift.twin("tello-1").body.posture == "landed"


def test_a_recovery_waits_for_a_protective_landing(shift):
    shift.do("tello-1", "takeoff")
    proposals = shift.station.proposals
    landing = proposals.unattended(Intent("protection", "station", "its link is lost", (Action("tello-1", "land"),)))
    shift.run(0.2)
    recovery = Intent("diagnosis", "station", "no link", (Action("tello-1", "inspect", {"note": "its radio"}),))
    proposals.offer(draft(recovery, shift.station.fleet.snapshot()))
    shift.session.publish_card()
    shift.run(1.1)
    assert shift.confirm().text.startswith("Queued")
    shift.run(5)
    assert landing.progress == "succeeded"
