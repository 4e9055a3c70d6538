"""Every motion on the ground is released only into floor that is reserved for the robot's whole footprint.

`Yard` fails any test in which two robots touch.
"""

import math
from types import SimpleNamespace

import pytest

from agents.worker import run_to_future
from console.protocol.requests import SetKeepOut, Steer, Stop, TakeOutOfService

LANE = "1.........2 #####.#####"
ROOM = "1.........2 ........... ..........."


def cell(yard, robot):
    return yard.twin(robot).body.cell


def test_two_orders_head_on_in_a_single_lane_pass_at_its_bay(yard):
    yard = yard(LANE)
    yard.go("r1", "goto", cell=[0, 10])
    yard.go("r2", "goto", cell=[0, 0])
    assert yard.finish() == [("done", "r1"), ("done", "r2")]


def test_wide_robots_keep_their_whole_footprints_apart(yard):
    yard = yard(ROOM, robot_radius_m=0.45, clearance_m=0.6)
    yard.go("r1", "goto", cell=[0, 10])
    yard.go("r2", "goto", cell=[0, 0])
    gaps = []
    yard.until(
        lambda: (
            gaps.append(math.dist(*(t.body.position for t in yard.station.world.twins.values()))) or not yard.board.open
        )
    )
    assert min(gaps) >= 1.5


def test_robots_leave_a_dead_end_in_the_right_order(yard):
    yard = yard("....#### ...123.a ....####")
    yard.go("r1", "goto", place="a")
    assert yard.finish() == [("done", "r1")]
    aside = [(entry.robot, entry.who) for entry in yard.journal("dispatched") if entry.text == "make way"]
    assert set(aside) == {("r2", "supervisor"), ("r3", "supervisor")}
    yard.run(3)
    assert not yard.station.journal_writer.journal.unfinished()


@pytest.mark.parametrize("late", ["r1", "r2"])
def test_a_late_robot_causes_waiting_and_no_contact(yard, late):
    yard = yard("1ad.....bc2 #####.#####")
    yard.add("ab", "cd")
    yard.until(lambda: yard.twin(late).body.carrying)
    yard.run(1.5)
    yard.twin(late).delayed = True
    yard.run(12)
    yard.twin(late).delayed = False
    assert {state for state, _ in yard.finish()} == {"done"}


def test_others_go_round_a_robot_that_stays_late(yard):
    yard = yard("1.2.......... .............")
    yard.go("r2", "goto", cell=[0, 12])
    work = yard.go("r1", "goto", cell=[0, 11])
    yard.run(1)
    yard.twin("r2").delayed = True
    yard.until(lambda: work.progress == "succeeded", 30)


def test_plans_that_come_late_cause_no_contact(yard):
    yard, waiting = yard("1ad.....bc2 #####.##### #####3#####"), []
    late = SimpleNamespace(run=lambda job, then: waiting.append((then, run_to_future(job))))
    yard.station.traffic.zones["yard"]._worker = late
    yard.add("ab", "cd", "ab", "cd")
    for _ in range(400):
        yard.run(1.5 * bool(yard.board.open))
        for then, outcome in [waiting.pop()] if waiting else ():
            then(outcome)
    assert not yard.board.open


def test_a_robot_that_loses_the_station_stops_within_its_own_floor_and_keeps_it(yard):
    yard = yard(ROOM)
    yard.go("r1", "goto", cell=[0, 9])
    yard.until(lambda: yard.twin("r1").body.position[1] > 3)
    held = yard.station.traffic.zones["yard"].floor.reservations.held
    yard.twin("r1").set(connected=False)
    yard.run(5)
    assert cell(yard, "r1") in held("r1") and max(col for _, col in held("r1")) <= 6
    yard.do("r2", "goto", cell=[0, 0])
    assert cell(yard, "r2") == (0, 0)


def test_a_held_robot_is_never_moved_and_is_named_as_the_blocker(yard):
    yard = yard("1...2...")
    yard.send(Stop("r2"))
    yard.go("r1", "goto", cell=[0, 7])
    yard.run(25)
    assert "r2" not in yard.senders("follow")
    assert yard.alerts() == [("r1", "r2 is in its way, and cannot be moved aside.")]


def test_where_no_way_exists_the_alert_names_who_waits_for_whom(yard):
    yard = yard("1....2")
    yard.go("r1", "goto", cell=[0, 5])
    yard.go("r2", "goto", cell=[0, 0])
    yard.run(5)
    yard.until(lambda: yard.alerts() or not yard.board.open, 200)
    assert not yard.board.open or "waits for" in yard.alerts()[0][1]


def test_a_robot_whose_position_is_unknown_keeps_all_the_floor_until_it_is_taken_out(yard):
    yard = yard(ROOM)
    yard.twin("r2").place(position=None, connected=False)
    yard.go("r1", "goto", cell=[2, 2])
    yard.run(25)
    assert yard.sent == [] and ("r1", "r2 could be anywhere. Connect it, or take it out of service.") in yard.alerts()
    yard.send(TakeOutOfService("r2", "in the workshop"))
    assert yard.finish() == [("done", "r1")]


def test_a_spelled_out_route_is_kept_and_waits_until_it_has_been_cleared(yard):
    yard, cells = yard("1...2...... ........... ..........."), []
    yard.go("r1", "route", steps=[{"direction": "right", "cells": 8}])
    yard.until(lambda: cells.append(cell(yard, "r1")) or not yard.board.open)
    assert list(dict.fromkeys(cells)) == [(0, col) for col in range(9)] and cell(yard, "r2")[0] > 0


def test_a_move_into_a_robot_that_cannot_give_way_is_never_sent(yard):
    yard = yard("1..2..")
    yard.send(Stop("r2"))
    work = yard.do("r1", "move", direction="forward", meters=4)
    assert work.progress == "failed" and "r2 is in the way" in str(work.reason) and yard.sent == []


def test_a_steered_robot_is_kept_from_others_and_they_from_it(yard):
    yard = yard("1...2...... ...........")
    yard.do("r1", "set_mode", mode="keyboard")
    for _ in range(40):
        yard.send(Steer("r1", forward=1))
        yard.run(0.2)
    assert "r2 is in the way." in yard.said("refusal") and cell(yard, "r2") == (0, 4)
    assert yard.do("r2", "goto", cell=[0, 0]).progress == "succeeded"


def test_a_robot_that_strays_near_another_s_floor_halts_both_and_they_plan_again(yard):
    yard = yard("1.......... 2.......... ...........")
    yard.go("r1", "goto", cell=[0, 10])
    yard.go("r2", "goto", cell=[1, 10])
    yard.until(lambda: yard.twin("r1").body.position[1] > 3)
    yard.twin("r1").set(position=(0.35, yard.twin("r1").body.position[1]))
    yard.run(0.2)
    assert {"r1", "r2"} <= set(yard.halts)
    assert {state for state, _ in yard.finish()} == {"done"}


def test_robots_that_stand_too_near_each_other_part_and_both_work(yard):
    yard = yard("1a.......b .......... 2c.......d")
    yard.twin("r1").place(position=(0.6, 1))
    yard.twin("r2").place(position=(1.4, 1))
    yard.add("ab", "cd")
    assert {state for state, _ in yard.finish()} == {"done"}


def test_a_keep_out_halts_a_leg_that_is_under_way(yard):
    yard, cells = yard(ROOM), set()
    yard.go("r1", "goto", cell=[0, 8])
    yard.until(lambda: yard.twin("r1").body.position[1] > 2.9)
    yard.send(SetKeepOut("yard", ((0, 4),)))
    yard.until(lambda: cells.add(cell(yard, "r1")) or not yard.board.open)
    assert (0, 4) not in cells and cell(yard, "r1") == (0, 8)


def test_a_landed_drone_is_an_obstacle(shift):
    cells = set()
    shift.order("forklift-1", "goto", cell=[2, 15])
    work = shift.confirm().work
    shift.run_until(lambda: cells.add(shift.twin("forklift-1").body.cell) or work.progress != "running")
    assert work.progress == "succeeded" and shift.twin("tello-1").body.cell not in cells
