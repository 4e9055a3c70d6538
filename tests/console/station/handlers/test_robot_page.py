"""What the station tells of where robots go, when jobs end, and what one robot senses."""

import math

import pytest

from console.protocol import codec
from console.protocol.events import CameraWatched
from console.protocol.jobs import JobsUpdate, WatchJobs
from console.protocol.robot_page import BatteryHistory, Logged, RobotDetail, Scanned, WatchRobot
from console.station import recorder
from robots.core.recording import Level
from robots.sim.faults import known_faults


def last(shift, kind):
    return next(event for event in reversed(shift.events) if isinstance(event, kind))


def view_of(shift, robot):
    return next(view for view in shift.station.fleet_update().robots if view.id == robot)


def test_a_robot_arrives_and_its_job_ends_about_when_the_screen_said(shift):
    shift.send(WatchJobs())
    shift.order("courier-1", "deliver", pickup="pharmacy", dropoff="bookshop")
    shift.confirm()
    shift.run(2)
    view, said_s, end_s = view_of(shift, "courier-1"), shift.clock.now(), shift.station.outlook.ends_s[1]
    assert view.destination == "pharmacy" and last(shift, JobsUpdate).jobs[0].ends
    shift.run_until(lambda: view_of(shift, "courier-1").destination != "pharmacy")
    assert shift.clock.now() - said_s == pytest.approx(view.arrives_in_s, abs=6)
    shift.run_until(lambda: view_of(shift, "courier-1").destination == "bookshop")
    assert (view_of(shift, "courier-1").carrying, view_of(shift, "courier-1").load_from) == (1, "pharmacy")
    shift.run_until(lambda: not shift.station.fleet.board.open)
    assert shift.station.calendar.now() == pytest.approx(end_s, abs=20)
    shift.run_until(lambda: shift.station.fleet_update().jobs_an_hour, tick_s=1.0)
    assert shift.station.fleet_update().jobs_an_hour == pytest.approx(
        3600 / max(recorder.LEAST_RATE_S, shift.clock.now() - said_s + 2), abs=1
    )


def test_the_battery_history_has_a_gap_where_nothing_was_known(shift):
    shift.run(2)
    shift.clock.advance(180)
    shift.run(2)
    shift.send(WatchRobot("spot-1"))
    assert last(shift, BatteryHistory).percents == (80, None, None, 80)


def test_a_page_that_opens_late_has_the_past_and_a_flood_of_log_lines_is_cut_and_counted(start_shift):
    shift = start_shift(unasked=True)
    shift.run_until(lambda: False, most_s=41, tick_s=0.25)
    for number in range(1000):
        shift.twin("spot-1").log(Level.INFO, "base", f"line {number}")
    shift.run(0.1)
    shift.send(WatchRobot("spot-1"))
    assert last(shift, BatteryHistory).percents == (80,)
    assert last(shift, Logged).skipped >= 800 and "line 999" in [line.message for line in last(shift, Logged).lines]
    events = [last(shift, kind) for kind in (RobotDetail, BatteryHistory, Logged, Scanned, CameraWatched)]
    assert [codec.decode(codec.encode(event), codec.EVENTS) for event in events] == events


def test_a_twins_scan_meets_walls_and_other_robots_and_ends_with_its_sensor(start_shift):
    def ahead_m():
        shift.run(1)
        return next(x for x, y in last(shift, Scanned).points_m if x > 0 and y == 0)

    shift = start_shift(unasked=True)
    zone, (row, col) = shift.twin("courier-1").robot.zone, shift.twin("courier-1").body.cell
    shift.twin("courier-1").place(heading_deg=180.0)
    behind = next(own for own in range(col, -1, -1) if not zone.grid.is_free((row, own)))
    shift.send(WatchRobot("courier-1"))
    assert ahead_m() == pytest.approx(col - behind - 0.5, abs=0.05)
    shift.twin("courier-1").place(heading_deg=0.0)
    shift.twin("courier-2").place(position=(row, col + 2))
    assert ahead_m() == pytest.approx(2 - zone.robot_radius_m)
    assert all(math.hypot(*point) <= 8.01 for point in last(shift, Scanned).points_m)
    shift.station.world.inject("courier-1", known_faults()["sensor"])
    shift.run(1)
    assert last(shift, Scanned) == Scanned("courier-1", problem="No scan is coming from courier-1.")


def test_a_read_only_console_has_the_page_but_switches_no_camera_on(shift):
    heard = []
    shift.consoles.attach("guest", heard.append, readonly=True).send(WatchRobot("spot-1"))
    shift.run(0.1)
    assert any(isinstance(event, Scanned) and event.points_m for event in heard)
    assert [event.thumbnails for event in heard if isinstance(event, CameraWatched)] == [()]
