"""Every kind that stays on the ground docks, and the dispatcher charges it and takes it back to work."""

import pytest

from agents.dispatch.requests import JobRequest
from tests.support.floors import SCRIPTS, UPKEEP, drawn_site

HALL = """
    1a....b
    .......
    x..2...
"""
KINDS = ("delivery", "forklift", "legged")


@pytest.fixture
def hall(yard):
    approvals = (SCRIPTS | {"skills": ["goto"]}, UPKEEP)
    return lambda kind: yard(HALL, approvals=approvals, charger="x", kinds={"r1": kind, "r2": kind})


@pytest.mark.parametrize("kind", KINDS)
def test_a_low_robot_charges_and_then_does_its_job(hall, kind):
    yard = hall(kind)
    (twin := yard.twin("r1")).place(battery=20.05)
    yard.station.dispatcher.submit([JobRequest("goto", {"place": "b"}, "r1")], "script", "a script")
    yard.until(lambda: twin.body.charging)
    assert twin.body.cell == (2, 0) and yard.job(1).state == "waiting"
    assert yard.finish() == [("done", "r1")]
    assert twin.body.cell == (0, 6) and twin.body.battery > 55 and not twin.body.charging
    assert yard.card is None and not yard.alerts()


@pytest.mark.parametrize("kind", KINDS)
def test_one_that_has_enough_is_moved_off_the_charger_for_one_that_needs_it(hall, kind):
    yard = hall(kind)
    yard.go("r1", "dock")
    yard.finish()
    yard.twin("r2").place(battery=25)
    yard.until(lambda: yard.twin("r2").body.charging, 60)
    assert yard.twin("r1").body.posture == ("standing" if kind == "legged" else None)


def test_a_robot_that_leaves_for_a_job_frees_its_charger_at_once(hall):
    yard = hall("forklift")
    yard.twin("r1").place(position=(2, 0), charging=True, battery=40)
    yard.twin("r2").place(battery=25)
    yard.go("r1", "deliver", pickup="b", dropoff="a")
    yard.until(lambda: yard.twin("r2").body.charging)
    assert yard.job(1).state == "running"


@pytest.mark.parametrize("kind", ["forklift", "legged", "drone"])
def test_dock_is_offered_only_with_a_charger_that_the_robot_can_get_to(tmp_path, kind):
    without, with_one = (drawn_site(tmp_path, HALL, kinds={"r1": kind}, **zone) for zone in ({}, {"charger": "x"}))
    assert "dock" not in without.robots["r1"].skills
    assert ("dock" in with_one.robots["r1"].skills) == (kind != "drone")


def test_a_legged_robot_leaves_its_dock_for_a_route_or_a_stand_and_for_nothing_else(hall):
    yard = hall("legged")
    (twin := yard.twin("r1")).place(position=(2, 0), posture="docked", battery=5)
    yard.drop_link("r1", 5)
    yard.run(60)
    assert twin.body.posture == "docked" and twin.body.battery > 30
    assert "is on its dock" in yard.order("r1", "move", direction="forward", meters=1).text
    assert "already docked" in yard.order("r1", "sit").text
    for skill, args in (("goto", {"place": "b"}), ("stand", {})):
        assert "leaves its dock first" in yard.order("r1", skill, **args).text
    yard.confirm()
    yard.finish()
    assert (twin.body.posture, twin.body.charging) == ("standing", False)
