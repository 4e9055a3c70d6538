"""Orders, stops and faults, against the emulated vehicle."""

import math

import pytest

from tests.support.polling import eventually
from tests.support.vda5050 import START, at_rest, commands, instant_type, north, orders, rewrite, under_way

pytestmark = pytest.mark.full
TO_TRUCK = [*north(4), (6, 16)]


def tell(rig, action_type):
    action = {"actionId": f"other-{action_type}", "actionType": action_type, "blockingType": "HARD"}
    rig.emulator.tell("instantActions", {"version": "2.0.0", "actions": [action]})


def test_a_stop_pauses_first_and_leaves_neither_an_order_nor_a_pause(rig):
    under_way(rig)
    rig.driver.halt()
    rig.until(lambda: "stopPause" in commands(rig.emulator))
    assert commands(rig.emulator)[:2] == ["startPause", "cancelOrder"]
    at_rest(rig)
    assert not rig.emulator.body.under_way and not rig.emulator.vehicle.state()["nodeStates"]
    assert not [record for record in rig.driver.drain() if "noOrderToCancel" in record.message]


def test_a_lost_stop_is_repeated_unasked_and_is_unconfirmed_until_then(rig):
    under_way(rig, speed=0.1)
    lost = []
    rig.emulator.loses = lambda heard: instant_type(heard) in ("startPause", "cancelOrder") and not lost.append(heard)
    rig.driver.halt()
    rig.until(lambda: len(lost) >= 6)
    assert rig.state.busy and rig.emulator.body.under_way
    rig.emulator.loses = lambda heard: False
    at_rest(rig)
    assert not rig.emulator.body.under_way


def test_a_cancel_that_would_run_on_to_the_next_node_is_held_by_the_pause(rig):
    rig.emulator.vehicle.quirks.cancels_at_nodes = True
    under_way(rig, speed=0.4)
    rig.driver.halt()
    at_rest(rig)
    gone_m = rig.emulator.body.travelled_m
    rig.pause(0.7)
    assert rig.emulator.body.travelled_m == gone_m and rig.emulator.vehicle.paused
    path = north(2, rig.state.cell)
    rig.do("follow", path=path, speed=2.0)
    assert rig.emulator.body.cell == path[-1]


def test_a_pause_from_the_vehicles_own_button_is_never_lifted(rig):
    future = under_way(rig)
    rig.emulator.mishaps()["pause"][1]()
    at_s = rig.until(lambda: not rig.state.moving and rig.state.at_s)
    rig.until(lambda: rig.state.at_s > at_s)
    rig.driver.halt()
    assert not rig.result(future).ok
    assert "resume it at the vehicle" in rig.run("follow", path=north(1, rig.state.cell), speed=1.0).reason
    assert "stopPause" not in commands(rig.emulator) and rig.emulator.vehicle.paused


def test_an_order_that_someone_else_cancels_is_no_arrival(rig):
    future = under_way(rig)
    tell(rig, "cancelOrder")
    assert "was cancelled" in rig.result(future).reason


def test_a_lost_order_is_not_sent_again_and_is_cancelled_if_it_turns_up(rig):
    lost = []
    rig.emulator.loses = lambda heard: heard.topic == "order" and not lost.append(heard)
    assert rig.run("follow", path=north(8), speed=0.2).reason == "the vehicle did not take the order"
    rig.until(lambda: "cancelOrder" in commands(rig.emulator))
    at_rest(rig)
    [late] = lost
    rig.emulator.tell(*late)
    rig.until(lambda: not rig.emulator.vehicle.state()["nodeStates"])
    assert rig.emulator.vehicle.order_id == late.message["orderId"] and rig.emulator.body.travelled_m < 2


def test_someone_elses_order_is_left_alone_until_we_have_one(vehicle, connect):
    other = connect(started := vehicle())
    under_way(other, speed=0.1)
    rig = connect(started)
    assert rig.state.busy and not commands(rig.emulator)
    assert "someone else's order" in rig.run("follow", path=north(1), speed=1.0).reason
    at_rest(rig)
    assert len({order["orderId"] for order in orders(rig.emulator)}) == 1


def test_a_failed_pick_says_why_and_its_lingering_warning_fails_no_later_order(rig):
    rig.emulator.vehicle.quirks.handling_s = 0.1
    assert rig.run("pick", stack="truck").reason == "it is not parked at truck"
    rig.do("follow", path=TO_TRUCK, speed=5.0)
    assert rig.run("drop", stack="truck").reason == "it carries nothing"
    rig.emulator.vehicle.station_fails = True
    assert "the station is empty" in rig.run("pick", stack="truck").reason
    rig.emulator.vehicle.station_fails = False
    rig.do("pick", stack="truck")
    assert rig.state.carrying == 1 and rig.emulator.vehicle.state()["errors"]


def test_a_vehicle_that_cannot_sense_its_load_is_believed(rig):
    rig.emulator.vehicle.quirks.senses_loads, rig.emulator.vehicle.quirks.handling_s = False, 0.1
    rig.do("follow", path=TO_TRUCK, speed=5.0)
    rig.do("pick", stack="truck")
    assert rig.state.carrying == 1
    rig.do("drop", stack="truck")
    assert rig.state.carrying == 0


def test_no_order_goes_to_a_vehicle_that_cannot_take_one(rig):
    for word, told, needs_help in (
        ("manual", "mode is MANUAL", False),
        ("block", "Obstacle", False),
        ("estop", "Emergency stop active (MANUAL)", True),
        ("fault", "driveError: motor controller fault", True),
        ("lost", "Localization lost", True),
    ):
        rig.emulator.mishaps()[word][1]()
        assert told in rig.run("follow", path=north(1), speed=1.0).reason
        assert bool(rig.state.trouble) == needs_help
        assert any(told in record.message for record in rig.driver.drain())
        rig.emulator.restore()
        rig.until(lambda: not rig.state.trouble)
    assert rig.run("follow", path=north(1, (5, 15)), speed=1.0).reason == "it is not at the start of the route"
    assert not orders(rig.emulator)


def test_a_position_on_another_map_is_unknown(vehicle, connect):
    rewrite(started := vehicle(), 'map_id = "floor"', 'map_id = "cellar"')
    state = connect(started).state
    assert state.position is None and "`floor`" in state.trouble and "`cellar`" in state.trouble


def test_a_sentence_reaches_the_wire_as_orders_and_its_reply_follows_the_drop(vehicle, start_live_shift):
    started = vehicle()
    rewrite(started, "speed_m_s = 1.0", "speed_m_s = 4.0\nmax_speed_m_s = 4.0")
    shift, emulator = start_live_shift(started), started.emulator
    assert shift.say("forklift-1 move forward 1 meter").kind == "refusal"
    assert not orders(emulator)
    outcome = shift.order("forklift-1 load aisle 5 pile 10")
    assert outcome.kind == "success", outcome.text
    assert emulator.body.cell == (6, 16) and not emulator.vehicle.loaded
    (at_pile, pick), (_, drop) = [(n, a) for order in orders(emulator) for n in order["nodes"] for a in n["actions"]]
    assert (pick["actionType"], drop["actionType"]) == ("pick", "drop")
    assert {pair["key"]: pair["value"] for pair in pick["actionParameters"]} == {
        "stationType": "floor",
        "stationName": "aisle 5 pile 10",
        "loadType": "EPAL",
    }
    assert at_pile["nodePosition"] == {"x": 12.5, "y": 2.5, "mapId": "floor", "theta": pytest.approx(math.pi / 2, 1e-3)}
    assert [order["headerId"] for order in orders(emulator)] == list(range(len(orders(emulator))))


@pytest.mark.parametrize(
    ("word", "cause"), [("estop", "emergency_stop"), ("fault", "drive_fault"), ("lost", "localization")]
)
def test_a_fault_in_mid_route_is_diagnosed_and_its_end_resumes_nothing(vehicle, start_live_shift, word, cause):
    shift = start_live_shift(started := vehicle())
    emulator, since = started.emulator, shift.begin("forklift-1 go to the truck")
    eventually(lambda: emulator.body.moving)
    emulator.mishaps()[word][1]()
    assert shift.outcome(since).kind == "failure"
    assert eventually(shift.diagnoses)[0].cause == cause
    eventually(lambda: not emulator.vehicle.state()["nodeStates"])
    emulator.restore()
    eventually(lambda: not shift.station.fleet.agents["forklift-1"].link.state().trouble)
    assert not emulator.body.under_way and math.dist(emulator.body.cell, START) < 4


def test_a_stop_after_a_finished_job_does_not_strand_the_next_station(vehicle, connect):
    rig = connect(started := vehicle())
    rig.do("follow", path=north(1), speed=5.0)
    rig.driver.halt()
    rig.until(lambda: "cancelOrder" in commands(rig.emulator))
    rig.driver.close()
    connect(started).do("follow", path=north(1, (9, 15)), speed=5.0)
