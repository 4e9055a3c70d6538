import pytest

TABLET = "bosdyn.android.spotapp"
AHEAD = {"direction": "forward", "meters": 0.3, "speed": 1.0}
TAKING = ("AcquireLease", "TakeLease", "ModifyPolicy", "PowerCommand", "RobotCommand")


def steps(spot):
    return [each.method for each in spot.heard(*TAKING, "ReturnLease")]


def test_stand_takes_lease_policy_and_power_in_order_and_closing_gives_them_back(spot):
    spot.do("stand")
    assert steps(spot) == ["AcquireLease", "ModifyPolicy", "PowerCommand", "RobotCommand"]
    spot.driver.close()
    assert steps(spot)[-2:] == ["RobotCommand", "ReturnLease"] and spot.commands()[-1] == "safe_power_off_request"
    controller, leases = spot.emulator.controller, spot.emulator.leases
    assert not (controller.powered or controller.height or leases.owner or leases.policies)


def test_the_tablet_keeps_its_lease_and_every_refusal_names_it(spot):
    spot.happen("tablet")
    assert TABLET in spot.refusal("stand")
    spot.emulator.controller.stand_by()
    spot.until(lambda: spot.state.posture == "standing")
    spot.driver.halt()
    assert TABLET in spot.refusal("move", **AHEAD)
    assert TABLET in spot.refusal("velocity", forward=0.5, left=0.0, up=0.0, turn_deg_s=0.0, seconds=0.4)
    assert TABLET in spot.refusal("sit")
    spot.driver.close()
    assert not steps(spot) and spot.emulator.leases.owner == TABLET


@pytest.mark.parametrize(
    ("owner", "allowed", "taken"), [(TABLET, False, False), (TABLET, True, True), ("watchfloor@gone:1", False, True)]
)
def test_a_stale_lease_is_acquired_only_from_a_station_or_by_the_sites_leave(
    spot_with, monkeypatch, owner, allowed, taken
):
    spot = spot_with(take_stale_lease=allowed)
    monkeypatch.setattr("robots.emulators.spot.lease.STALE_S", 0)
    spot.emulator.leases.hand_to(owner)
    result = spot.run("stand")
    assert result.ok == taken == (spot.emulator.leases.owner != owner)
    assert taken or TABLET in result.reason


def test_when_the_tablet_takes_over_the_walk_fails_and_the_lease_is_not_taken_back(spot):
    future = spot.set_off()
    spot.happen("tablet")
    assert spot.result(future).reason == f"{TABLET} has taken control"
    assert TABLET in spot.refusal("move", **AHEAD)
    spot.happen("restore")
    spot.await_states(8)
    assert len(spot.heard("AcquireLease", "TakeLease")) == 1 and not spot.state.busy
    spot.step()


def test_motors_on_error_cannot_arise_since_no_estop_is_set_up(spot):
    spot.emulator.controller.stand_by()
    spot.until(lambda: spot.state.posture == "standing")
    assert "does not have control" in spot.refusal("sit") and not steps(spot)
    spot.step()
    assert steps(spot)[:3] == ["AcquireLease", "ModifyPolicy", "RobotCommand"]


def test_a_robot_that_sits_with_its_motors_on_is_not_raised_by_a_move(spot):
    spot.do("stand")
    spot.do("sit")
    assert spot.refusal("move", **AHEAD) == "it is not standing"
    assert not spot.run("velocity", forward=0.5, left=0.0, up=0.0, turn_deg_s=0.0, seconds=0.4).ok
    assert spot.emulator.controller.powered and not spot.emulator.controller.height


def test_power_on_refused_by_the_tablets_leftover_policy_names_it_and_leaves_it(spot):
    spot.happen("policy")
    assert f"“tablet-stop” of {TABLET}" in spot.refusal("stand")
    assert [live.policy.name for live in spot.emulator.leases.policies.values()] == ["tablet-stop"]
    assert not spot.emulator.leases.owner


def test_estopped_although_every_estop_reads_clear_points_to_the_lockout(spot):
    spot.happen("lockout")
    assert "motor lockout button" in spot.refusal("stand")
    assert not spot.state.trouble


def test_each_other_refusal_gives_its_remedy(spot):
    for mishap, remedy in (("plug", "unplug"), ("overheat", "hl.kn.motor_temp"), ("dock", "undock it")):
        spot.happen(mishap)
        assert remedy in spot.refusal("stand")
        spot.happen("restore")
    spot.emulator.controller.cut_power()
    spot.emulator.controller.battery_missing = True
    spot.await_states(2)
    assert "insert one" in spot.refusal("stand")


def test_a_policy_whose_reply_was_lost_is_not_left_to_cut_the_power(spot):
    spot.emulator.server.corruptions["ModifyPolicy"].append(lambda response: b"")
    assert not spot.run("stand").ok and not spot.heard("PowerCommand")
    spot.do("stand")
    assert len(spot.emulator.leases.policies) == 1


def test_without_a_link_it_halts_within_one_goal_then_sits_and_stays_down(spot_with):
    spot = spot_with(sit_after_s=3)
    future = spot.set_off(speed=0.3)
    spot.emulator.cut()
    cut_m = spot.emulator.body.travelled_m
    spot.until(lambda: not spot.emulator.controller.powered)
    assert spot.emulator.body.travelled_m - cut_m < 0.8
    spot.emulator.restore()
    spot.until(lambda: spot.fresh and spot.state.posture == "sitting" and not spot.state.busy)
    assert not spot.result(future).ok and len(spot.heard("PowerCommand")) == 1
    assert len(spot.heard("GetAuthToken")) == 1
    spot.until(lambda: not spot.emulator.leases.wants_motors_off)
    spot.do("stand")


def test_check_ins_end_when_the_station_freezes(spot_with, monkeypatch):
    spot = spot_with(sit_after_s=3)
    spot.do("stand")
    spot.until(lambda: spot.heard("CheckIn"))
    monkeypatch.setattr("robots.drivers.spot.driver.FROZEN_S", 0.1)
    spot.driver.drain()
    spot.until(lambda: not spot.emulator.controller.powered)


def test_an_order_that_a_stop_overtook_is_refused_by_the_robot(spot):
    spot.set_off()
    spot.driver.halt()
    spot.until(lambda: spot.commands()[-1] == "stop_request" and not spot.state.busy)
    from bosdyn.api.robot_command_pb2 import RobotCommandResponse

    late, response = spot.heard("RobotCommand")[1].request, RobotCommandResponse()
    with spot.emulator.lock:
        spot.emulator.controller.command(late, response)
    assert response.lease_use_result.status == response.lease_use_result.STATUS_OLDER


def test_a_stop_whose_answer_is_garbled_goes_again(spot):
    spot.do("stand")
    spot.emulator.server.corruptions["RobotCommand"].append(lambda response: b"\xff")
    spot.driver.halt()
    spot.until(lambda: spot.commands().count("stop_request") == 2)
