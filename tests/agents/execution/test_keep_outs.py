import pytest

from console.protocol.events import Said
from console.protocol.requests import SetKeepOut, Steer, TakeRepair
from memory.journal import Entry


def walk_to_b(shift):
    shift.order("spot-1", "goto", place="B")
    path = shift.card.routes[0].path
    work = shift.confirm().work
    shift.run(3)
    return path, work


def test_routes_go_round_a_keep_out_until_it_is_lifted_and_it_survives_a_restart(shift, start_shift):
    shift.order("spot-1", "goto", place="B")
    direct = shift.card.routes[0].path
    shift.send(SetKeepOut("lab", (direct[6],)))
    later = start_shift(store=shift.store)
    later.order("spot-1", "goto", place="B")
    assert direct[6] not in later.card.routes[0].path
    assert "Keep-out" in later.order("spot-1", "goto", cell=list(direct[6])).text
    later.send(SetKeepOut("lab", (), lift=True))
    later.order("spot-1", "goto", place="B")
    assert later.card.routes[0].path == direct


def cells_driven(shift, work):
    cells = set()
    shift.run_until(lambda: cells.add(shift.twin("spot-1").body.cell) or work.progress != "running")
    return cells


def test_a_robot_goes_round_a_keep_out_ahead_with_no_new_yes(shift):
    path, work = walk_to_b(shift)
    shift.send(SetKeepOut("lab", (path[0], path[8])))
    assert path[8] not in cells_driven(shift, work)
    assert (work.progress, shift.twin("spot-1").body.cell, shift.card) == ("succeeded", (4, 12), None)


def test_a_keep_out_on_a_route_that_is_kept_halts_the_robot_and_the_detour_needs_a_new_yes(start_shift):
    shift = start_shift(unasked=True)
    shift.order("spot-1", "route", visit=["B"])
    path, work = shift.card.routes[0].path, shift.confirm().work
    shift.run(3)
    shift.send(SetKeepOut("lab", (path[8],)))
    shift.run(30)
    assert (work.progress, len(shift.sent)) == ("failed", 1) and shift.twin("spot-1").body.cell in path[:5]
    assert "go on?" in shift.card.title and path[8] not in shift.card.routes[0].path
    shift.confirm()
    shift.settle()
    assert shift.twin("spot-1").body.cell == (4, 12) and not shift.station.fleet.board.open


def test_an_obstacle_that_is_on_no_map_becomes_a_keep_out_and_the_robot_goes_round(shift):
    path, work = walk_to_b(shift)
    shift.station.world.obstacles.add(("lab", path[8]))
    assert path[8] not in cells_driven(shift, work) and work.progress == "succeeded"
    assert shift.station.fleet.keep_outs.cells["lab"] == {path[8]} and "blocked" in shift.said("notice")[-1]


def test_a_robot_can_leave_a_keep_out_and_cannot_be_steered_into_one(shift):
    shift.send(SetKeepOut("lab", ((3, 0),)))
    assert shift.do("spot-1", "goto", cell=[2, 0]).progress == "succeeded"
    shift.do("spot-1", "set_mode", mode="keyboard")
    for _ in range(20):
        shift.send(Steer("spot-1", forward=-1))
        shift.run(0.3)
    assert shift.twin("spot-1").body.cell == (2, 0)


def test_a_cell_off_the_map_is_refused(shift):
    shift.send(SetKeepOut("lab", ((1, 1), (70, 1))))
    assert (shift.said()[-1], shift.station.fleet.keep_outs.cells["lab"]) == ("(70,1) is off the map.", set())


def test_a_faulty_spelled_out_route_is_marked_and_its_repair_is_only_offered(shift):
    turn = shift.order("spot-1", "route", steps=[{"direction": "right", "cells": 3}])
    marked = next(event.route for event in shift.events if isinstance(event, Said) and event.route)
    assert (turn.kind, marked.faults, shift.card) == ("refusal", ((3, 2),), None)
    shift.send(TakeRepair())
    assert shift.card.routes[0].path[-1] == (3, 3)
    assert shift.sent == []


def areas(shift):
    return {area.reason: area for area in shift.station.fleet_update().closed_areas}


def test_overlapping_areas_expire_one_by_one_and_keep_their_terms_over_a_restart(shift, start_shift):
    shift.send(SetKeepOut("lab", ((0, 1), (0, 2)), reason="a spill", for_s=5))
    shift.send(SetKeepOut("lab", ((0, 2), (0, 3)), reason="painting", for_s=3600))
    assert shift.said()[-1].endswith("Reason: painting. It opens again in 60 min.")
    later = start_shift(store=shift.store, clock=shift.clock)
    assert areas(later) == areas(shift) and areas(later)["a spill"].until_s == shift.clock.now() + 5
    later.run(4.5)
    assert len(areas(later)) == 2
    later.run(1)
    assert later.station.fleet.keep_outs.cells["lab"] == {(0, 2), (0, 3)}
    assert "(a spill)" in later.said("notice")[-1] and "(a spill)" in later.journal("keep_out")[-1].text


def test_opening_one_area_leaves_what_another_covers(shift):
    shift.send(SetKeepOut("lab", ((0, 1), (0, 2)), reason="a spill"))
    shift.send(SetKeepOut("lab", ((0, 2),), reason="painting"))
    opening = SetKeepOut("lab", (), lift=True, area=areas(shift)["a spill"].id)
    shift.send(opening)
    shift.send(opening)
    assert shift.said()[-1] == "That area is no longer closed."
    assert shift.station.fleet.keep_outs.cells["lab"] == {(0, 2)}


def test_setting_the_computers_clock_does_not_open_an_area(shift):
    shift.send(SetKeepOut("lab", ((0, 1),), reason="a spill", for_s=600))
    shift.clock.set_by_s = 3600.0
    shift.run(1)
    assert list(areas(shift)) == ["a spill"]


@pytest.mark.parametrize("terms", [{"for_s": 0.0}, {"for_s": float("nan")}, {"for_s": 1e9}, {"reason": "x" * 201}])
def test_an_area_with_impossible_terms_is_refused(shift, terms):
    shift.send(SetKeepOut("lab", ((0, 1),), **terms))
    assert not areas(shift) and not shift.journal("keep_out")


def test_an_older_store_gives_its_keep_outs_with_their_causes(shift, start_shift):
    detail = {"cells": [[0, 1], [0, 2], [0, 3]], "for_hazards": [[0, 2]], "silent": {"spot-1": [[[0, 3]], [[0, 3]]]}}
    shift.station.journal_writer.write_all([Entry(0.0, "keep_out", "ana", "", ref="lab", detail=detail)])
    found = {reason: area.cells for reason, area in areas(start_shift(store=shift.store)).items()}
    assert found == {"": ((0, 1),), "a hazard": ((0, 2),), "a silent robot stood here": ((0, 3),)}
