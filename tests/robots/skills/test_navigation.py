import pytest

from grids.route import Route
from grids.search import planner
from robots.core.action import Action, NeedsDetail, Unfit
from robots.core.state import RobotState
from robots.site.robot import Scene
from robots.skills import navigation
from robots.skills.check import check_action
from robots.skills.route_faults import FaultyRoute


@pytest.fixture
def route(site):
    state = RobotState(at_s=0, connected=True, battery=80, posture="standing", position=(3, 0))
    navigation._planned.cache_clear()
    yield lambda **args: check_action(Action("spot-1", "route", args), Scene(site.robots["spot-1"], state, 0))
    navigation._planned.cache_clear()


def steps(text):
    return [{"direction": leg.split()[1], "cells": int(leg.split()[0])} for leg in text.split(",")]


def test_unused_hints_stay_out_of_the_action(route):
    assert route(visit=["a"]).action.args == {"visit": ["A"], "ordered": False, "no_revisit": False}


def test_hints_steer_the_route_and_show_in_its_title(route):
    step = route(visit=["A"], via=[[6, 0]], enter=[{"stop": "a", "side": "top"}])
    assert step.forecast.path[-2:] == ((2, 3), (3, 3)) and (6, 0) in step.forecast.path
    assert str(step.title) == "visit A, by way of (6,0), entering A from the top"
    assert (0, 7) in route(visit=["B"], keep_to="top").forecast.path


def test_a_spelled_out_route_is_followed_as_given(route):
    path = route(steps=[*steps("1 down, 1 right"), {"to": [2, 1]}]).forecast.path
    assert path == ((3, 0), (4, 0), (4, 1), (3, 1), (2, 1))


@pytest.mark.parametrize(
    ("args", "said", "marked", "end"),
    [
        ({"steps": steps("2 down, 4 right")}, "Leg 2 runs into an obstacle at (5,2).", ((5, 2), (5, 3)), (5, 4)),
        ({"steps": steps("5 up")}, "Leg 1 ends off the map, at (-2,0).", ((-2, 0),), (0, 0)),
        ({"steps": [{"to": [4, 1]}]}, "Leg 1 is diagonal.", ((4, 1),), (4, 1)),
        ({"steps": steps("3 up"), "visit": ["C"]}, "The route misses the stop at (2,5).", ((2, 5),), (2, 5)),
        ({"steps": steps("2 up, 1 down"), "no_revisit": True}, "Leg 2 enters (2,0) again.", ((2, 0),), None),
    ],
)
def test_a_faulty_leg_is_marked_and_a_sound_repair_is_offered(route, args, said, marked, end):
    with pytest.raises(FaultyRoute) as refusal:
        route(**args)
    assert (str(refusal.value.reasons[0]), refusal.value.cells) == (said, marked)
    assert route(**refusal.value.repaired).forecast.path[-1] == (end or (1, 0))


@pytest.mark.parametrize(
    "args",
    [
        {"steps": "down"},
        {"steps": [{"direction": "down", "cells": 0}]},
        {"steps": [{"direction": "down", "cells": float("nan")}]},
        {"steps": [{"to": [1]}]},
        {"visit": ["A"], "enter": [{"stop": "A", "side": "inside"}]},
        {"visit": ["A"], "via": [[0, 0]] * 7},
    ],
)
def test_malformed_hints_are_refused(route, args):
    with pytest.raises(Unfit) as refusal:
        route(**args)
    assert type(refusal.value) is Unfit


def test_with_neither_stops_nor_steps_it_asks(route):
    with pytest.raises(NeedsDetail, match="Which places"):
        route()


def test_out_of_time_it_asks_for_a_waypoint(route, monkeypatch):
    monkeypatch.setattr(navigation, "SEARCH_S", -1)
    with pytest.raises(NeedsDetail, match="waypoint") as question:
        route(visit=["A", "B"])
    assert question.value.argument == "via"


def test_a_stop_that_bars_the_way_is_crossed_early_with_a_warning(route):
    assert "before its turn" in str(route(visit=["B", [3, 12], [5, 12]], ordered=True).forecast.warnings[0])


def test_a_planner_that_goes_wrong_is_caught_by_the_verifier(route, monkeypatch):
    monkeypatch.setattr(planner, "plan_route", lambda *_: Route(((3, 0), (3, 1), (3, 2), (3, 3))))
    with pytest.raises(Unfit, match="did not pass verification"):
        route(visit=["A"])
