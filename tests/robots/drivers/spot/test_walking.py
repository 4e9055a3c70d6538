import math
from dataclasses import replace

import pytest

from grids.frame import Pose, shortest_turn_deg

TAG = {"id": 7, "at": [-0.5, 0], "facing_deg": 270}


def off_m(spot):
    """Between where it is and where the station has it."""
    return math.dist(spot.robot.zone.frame.to_metres(spot.state.position), spot.emulator.body.pose.point)


def test_a_route_with_corners_keeps_to_its_cells_in_a_frame_that_is_not_the_maps(spot):
    spot.do("stand")
    path, visited = ((3, 0), (3, 1), (4, 1), (5, 1), (5, 0)), {}
    future = spot.start("follow", path=path, speed=1.0)
    spot.until(lambda: visited.setdefault(spot.emulator.body.cell) or future.done())
    assert future.result().ok, future.result().reason
    assert [cell for cell in path if cell in visited] == list(visited) and spot.state.cell == (5, 0)
    last = spot.commands("se2_trajectory_request")[-1]
    goal = last.trajectory.points[0].pose
    assert last.se2_frame_name == "vision"
    assert (goal.position.x, goal.position.y, goal.angle) == pytest.approx((-1.14, 0, math.pi / 2), abs=1e-3)


def test_a_long_turn_goes_the_way_that_was_asked_and_a_sidestep_keeps_the_heading(spot):
    spot.do("stand")
    future, turned_deg, last_deg = spot.start("turn", degrees=-270, rate_deg_s=90), 0.0, 90.0
    while not future.done():
        spot.pause(0.02)
        now_deg = spot.emulator.body.pose.heading_deg
        turned_deg, last_deg = turned_deg + shortest_turn_deg(now_deg - last_deg), now_deg
    assert future.result().ok and turned_deg == pytest.approx(-270, abs=8)
    spot.do("move", direction="left", meters=0.57, speed=1.0)
    assert spot.emulator.body.cell == (4, 0) and spot.state.heading_deg == pytest.approx(180, abs=2)


@pytest.mark.parametrize(("admits", "reason"), [(True, "the way is blocked"), (False, "it failed to make progress")])
def test_stopped_is_not_arrived_and_its_goal_is_withdrawn(spot, admits, reason):
    spot.emulator.controller.admits_block = admits
    spot.emulator.body.obstacles.add((2, 0))
    result = spot.result(spot.set_off(speed=1.0))
    assert (result.ok, result.reason, result.blocked) == (False, reason, None)
    spot.until(lambda: spot.emulator.controller.doing == "stop_request")


def test_an_overridden_goal_fails_without_waiting_for_its_end(spot):
    future = spot.set_off()
    spot.emulator.controller.doing = ""
    assert spot.result(future).reason == "it dropped the order"


def test_a_robot_that_swerves_out_of_the_routes_cells_is_stopped(spot):
    future, body = spot.set_off(), spot.emulator.body
    with body._lock:
        body.pose = replace(body.pose, x_m=body.pose.x_m + 0.55)
    assert "leaving its route" in spot.result(future).reason
    spot.until(lambda: spot.emulator.controller.doing == "stop_request")


def test_a_route_that_begins_elsewhere_is_refused(spot):
    spot.do("stand")
    assert "where the route begins" in spot.refusal("follow", path=((1, 0), (0, 0)), speed=1.0)
    assert not spot.emulator.body.travelled_m


def test_a_station_that_restarts_in_mid_shift_finds_it_where_it_is(spot, attach):
    spot.do("stand")
    spot.do("follow", path=((3, 0), (3, 1)), speed=1.0)
    spot.driver.close()
    again = attach(spot.started)
    assert again.state.cell == (3, 1) and shortest_turn_deg(again.state.heading_deg) == pytest.approx(0, abs=1)


def test_a_reboot_away_from_the_start_makes_its_place_unknown(spot):
    spot.do("stand")
    spot.step()
    spot.happen("reboot")
    spot.until(lambda: "rebooted away from its start" in spot.state.trouble)
    assert spot.state.position is None
    spot.until(lambda: not spot.driver._control.held)
    spot.do("stand")
    assert spot.refusal("follow", path=((3, 0), (2, 0)), speed=1.0) == "it does not know where it is"
    spot.step()


def test_a_fiducial_takes_out_drift_in_mid_route(spot_with):
    spot = spot_with(fiducials=[TAG])
    future = spot.set_off(speed=0.6)
    spot.happen("drift")
    assert spot.result(future).ok, future.result().reason
    assert math.dist(spot.emulator.body.pose.point, spot.robot.zone.frame.to_metres((0, 0))) < 0.06
    assert off_m(spot) < 0.01


def test_booted_elsewhere_it_has_no_place_until_it_sees_a_fiducial(emulated, attach):
    started = emulated("spot", fiducials=[TAG], booted_at_start=False)
    emulator = started.emulator
    emulator.body.pose = Pose(*emulator.robot.zone.frame.to_metres((1, 1)), 200.0)
    emulator.mishaps()["reboot"][1]()
    tags, emulator.telemetry.tags = emulator.telemetry.tags, {}
    spot = attach(started)
    assert spot.state.position is None and not spot.state.trouble
    emulator.telemetry.tags = tags
    spot.until(lambda: spot.state.position)
    assert off_m(spot) < 0.01 and spot.state.heading_deg == pytest.approx(200, abs=0.1)


def test_a_silence_that_one_call_outlasts_still_ends_the_walk(spot, monkeypatch):
    monkeypatch.setattr("robots.drivers.spot.walking.CALL_S", 60)
    future, polled = spot.set_off(speed=0.1), len(spot.heard("RobotCommandFeedback"))
    spot.until(lambda: len(spot.heard("RobotCommandFeedback")) > polled)
    spot.emulator.cut()
    spot.until(lambda: not spot.fresh)
    spot.emulator.restore()
    assert not spot.result(future).ok
    spot.until(lambda: spot.emulator.controller.doing == "stop_request")
