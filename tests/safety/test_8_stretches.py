"""One-way and slow stretches and the headings of places, on a grid."""

from dataclasses import replace
from itertools import pairwise

import pytest

from agents.dispatch.distances import distances_in
from robots.core.state import RobotState
from robots.site.robot import Scene
from tests.support.floors import drawn_site

LOOP = "a1.....b .######. 2......c"
LEFTWARDS = [{"from": [0, 6], "to": [0, 2]}]
SLOW = [{"from": [0, 3], "to": [0, 4], "speed_m_s": 0.25}]


def track(yard, robot):
    """Run the jobs to their end, and list the robot's positions."""
    seen = []
    yard.until(lambda: seen.append(yard.twin(robot).body.position) or not yard.board.open)
    return seen


@pytest.mark.parametrize("drawing", [LOOP, LOOP.replace("2", ".")], ids=["planned", "alone"])
@pytest.mark.parametrize("order", [("goto", {"place": "b"}), ("route", {"visit": ["b"], "no_revisit": True})])
def test_no_motion_goes_against_a_one_way_stretch(yard, drawing, order):
    yard = yard(drawing.replace("......c", ".....c.").replace(".######.", ".###.##."), one_way=LEFTWARDS)
    assert "12 steps" in yard.order("r1", order[0], **order[1]).text
    yard.confirm()
    seen = track(yard, "r1")
    assert seen[-1] == (0, 7) and not any(a[0] == 0 and 1 < a[1] < b[1] for a, b in pairwise(seen))


def test_a_spelled_out_route_against_it_is_refused_and_one_along_it_is_not(yard):
    yard = yard("....1... ........", one_way=LEFTWARDS)
    refusal = yard.order("r1", "route", steps=[{"direction": "right", "cells": 3}])
    assert "Leg 1 goes against a one-way stretch at (0,5)" in refusal.text
    assert yard.order("r1", "route", steps=[{"direction": "left", "cells": 3}]).kind == "proposal"


def test_an_idle_robot_is_not_pushed_past_a_one_way_stretch_that_it_could_not_return_by(yard):
    yard = yard("1...2b... #.#######", one_way=[{"from": [0, 6], "to": [0, 7]}])
    yard.go("r1", "goto", place="b")
    assert max(col for _, col in track(yard, "r2")) <= 5 and yard.twin("r1").body.cell == (0, 5)


@pytest.mark.parametrize("drawing", ["1......b", "1......b 2#######"], ids=["alone", "planned"])
def test_a_twin_goes_slower_on_a_slow_stretch_and_the_card_foresees_it(yard, drawing):
    yard = yard(drawing, slow=SLOW)
    yard.go("r1", "goto", place="b")
    foreseen_s, seen = yard.agent("r1").run.steps[0].forecast.duration_s, track(yard, "r1")
    steps = [(a[1], b[1] - a[1]) for a, b in pairwise(seen)]
    assert max(step for col, step in steps if 2 <= col < 4.9) <= 0.0251 < max(step for _, step in steps)
    assert foreseen_s == 4 + 3 * 4 and yard.job(1).state == "done"


def test_the_dispatchers_estimates_count_both(tmp_path):
    distances = distances_in(drawn_site(tmp_path, LOOP, one_way=LEFTWARDS, slow=SLOW).zones["yard"], (), 0.5)
    assert (distances.steps((0, 0), (0, 7)), distances.steps((0, 7), (0, 0))) == pytest.approx((11, 10))


def test_a_real_robot_gets_a_legs_lowest_limit_or_the_card_says_that_it_cannot(tmp_path):
    twin = drawn_site(tmp_path, LOOP, slow=SLOW).robots["r1"]
    options = twin.kind.drivers["ros"].options
    real = replace(twin, driver="ros", options=options(navigation="nav2"))
    assert [real.leg_speed_m_s([(0, col), (0, col + 1)], 1.0) for col in (1, 2)] == [1.0, 0.25]
    forecast = real.skills["goto"].forecast(Scene(real, RobotState(position=(0, 1)), 0.0), {"place": "b"})
    assert "cannot be told a speed" in str(forecast.warnings[0])


@pytest.mark.parametrize("drawing", ["1...a..b", "1...a..b 2#######"], ids=["alone", "planned"])
def test_a_robot_faces_a_places_heading_when_it_arrives(yard, drawing):
    places = {"a": {"cell": [0, 4], "heading_deg": 90}, "b": {"cell": [0, 7], "heading_deg": 200}}
    yard, faced = yard(drawing, places=places), []
    yard.before_send = lambda robot, command: faced.append((command.name, round(yard.twin(robot).body.heading_deg)))
    yard.add("ab", robot="r1")
    yard.finish()
    assert [each for each in faced if each[0] != "follow"] == [("collect", 90), ("hand_over", 200)]
    yard.twin("r1").place(heading_deg=0)
    yard.do("r1", "goto", place="b")
    assert round(yard.twin("r1").body.heading_deg) == 200
