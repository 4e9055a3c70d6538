import pytest

from console.protocol.requests import ReleaseHazard
from tests.support.polling import eventually


def test_from_a_sentence_to_the_wire_and_back(emulated, start_live_shift):
    started = emulated("spot")
    shift, emulator = start_live_shift(started), started.emulator
    assert "Stand it up first" in shift.say("spot-1 go to (1,0)").text
    assert shift.say("spot-1 stand up").kind == "proposal"
    assert shift.say("no").kind == "cancelled" and not emulator.leases.owner
    assert shift.order("spot-1 stand up").kind == "success"
    assert shift.order("spot-1 go to (1,0)").kind == "success"
    command = [each.request.command for each in list(emulator.heard) if each.method == "RobotCommand"][-1]
    goal = command.synchronized_command.mobility_command.se2_trajectory_request.trajectory.points[0].pose.position
    assert (goal.x, goal.y) == pytest.approx((1.14, 0), abs=1e-3) and emulator.body.cell == (1, 0)
    emulator.mishaps()["tablet"][1]()
    assert "bosdyn.android.spotapp" in shift.order("spot-1 turn left 90 degrees").text


def test_ending_the_station_sits_it_down_and_frees_it(emulated, start_live_shift):
    started = emulated("spot")
    shift, emulator = start_live_shift(started), started.emulator
    assert shift.order("spot-1 stand up").kind == "success"
    shift.live.shut_down()
    assert not (emulator.controller.powered or emulator.leases.owner or emulator.leases.policies)


@pytest.mark.parametrize(
    ("mishap", "cause"), [("fall", "hazard"), ("overheat", "overheating"), ("estop", "emergency_stop")]
)
def test_the_analyst_reads_its_faults(emulated, start_live_shift, mishap, cause):
    started = emulated("spot")
    shift = start_live_shift(started)
    started.emulator.mishaps()[mishap][1]()
    assert eventually(shift.diagnoses)[0].cause == cause
    assert ("is held for a hazard" in shift.say("spot-1 go to (1,0)").text) == (mishap == "fall")


def test_a_fall_is_a_hazard_and_is_over_once_it_is_released_and_stands(emulated, start_live_shift):
    started = emulated("spot")
    shift = start_live_shift(started)
    started.emulator.mishaps()["fall"][1]()
    eventually(lambda: shift.card)
    assert "clear 2 m" in str(shift.card) and "wheel" not in str(shift.card)
    assert shift.say("spot-1 stand up").kind == "refusal"
    alert = eventually(lambda: shift.live.station.health.board.active("spot-1", "hazard"))
    shift.session.send(ReleaseHazard("spot-1", alert.text, "it has room"))
    eventually(lambda: any("released spot-1" in said.text for said in shift.said()))
    assert shift.order("spot-1 stand up").kind == "success"
    eventually(lambda: any("Recovered" in said.text for said in shift.said()))
