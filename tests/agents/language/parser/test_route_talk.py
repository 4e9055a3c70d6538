import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.language.meaning import DialogueContext, KeepOut, Order
from grids.route import NoRoute
from grids.search import planner
from robots.skills import navigation

SPOT = DialogueContext({}, selected="spot-1")
RIGHT_AND_UP = [{"direction": "right", "cells": 1}, {"direction": "up", "cells": 3}]
CORNERS = [{"to": [3, 1]}, {"to": [0, 1]}]


@pytest.fixture
def orders(understanding):
    def read(text, situation=SPOT):
        meaning = understanding.understand(text, situation).meaning
        return [(action.skill, action.args) for action in meaning.actions] if isinstance(meaning, Order) else []

    return read


@pytest.mark.parametrize(
    "said",
    [
        "one right, then three up",
        "spot 1 right, then 3 up",
        "go right 1, up 3",
        "please take one step to the right and then three steps up",
        "have spot head east for one cell, then three cells north",
        "move 1 column right, then up by 3 rows",
        "1 right, 2 up, no, 3 up",
        "spot, uma casa para a direita, depois três para cima",
    ],
)
def test_relative_steps(orders, said):
    assert orders(said) == [("route", {"steps": RIGHT_AND_UP})]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    legs=st.lists(
        st.tuples(st.integers(1, 99), st.sampled_from(["up", "down", "left", "right"])), min_size=2, max_size=30
    ),
    form=st.sampled_from(["{0} {1}", "{1} {0}", "{0} cells {1}"]),
    joint=st.sampled_from([", ", ", then ", " and ", "\n"]),
)
def test_every_leg_is_kept_in_its_order(understanding, legs, form, joint):
    (action,) = understanding.understand("go " + joint.join(form.format(*leg) for leg in legs), SPOT).meaning.actions
    assert [(leg["cells"], leg["direction"]) for leg in action.args["steps"]] == legs


@pytest.mark.parametrize(
    "said",
    [
        "follow this route: (3,1), (0,1)",
        "spot, follow this path exactly: (3,1) -> (0,1)",
        "straight to (3,1), then straight to row 0 column 1",
        "go straight to each of these cells in turn: (3,1), (0,1)",
        "move_to_cell row=3 col=1\r\nmove_to_cell row=0 col=1",
        "```\n1. move_to_cell row=3 col=1\n2. move_to_cell row=0 col=1\n```",
        "siga esta rota: (3,1), (0,1)",
    ],
)
def test_a_spelled_out_route(orders, said):
    assert orders(said) == [("route", {"steps": CORNERS})]


@pytest.mark.parametrize(
    ("said", "args"),
    [
        ("come into A from above", {"visit": ["A"], "enter": [{"stop": "A", "side": "top"}]}),
        ("go to A and approach it from the west", {"visit": ["A"], "enter": [{"stop": "A", "side": "left"}]}),
        ("entre em A por baixo", {"visit": ["A"], "enter": [{"stop": "A", "side": "bottom"}]}),
        (
            "approach B from the left, then go to A",
            {"visit": ["B", "A"], "ordered": True, "enter": [{"stop": "B", "side": "left"}]},
        ),
        ("visit all checkpoints, and keep to the left wall", {"visit": ["A", "B", "C"], "keep_to": "left"}),
        ("hug the top and go to C", {"visit": ["C"], "keep_to": "top"}),
        ("vá para C junto à parede direita", {"visit": ["C"], "keep_to": "right"}),
        ("visit all checkpoints by way of (1,5)", {"visit": ["A", "B", "C"], "via": [[1, 5]]}),
        ("visit A and B with a waypoint at (1,5)", {"visit": ["A", "B"], "via": [[1, 5]]}),
        ("send Spot to C by way of (6,4)", {"visit": [[6, 4], "C"], "ordered": True}),
        ("visit each of these cells in turn: (0,1), (3,1)", {"visit": [[0, 1], [3, 1]], "ordered": True}),
        ("follow this route: C, A, B", {"visit": ["C", "A", "B"], "ordered": True}),
        ("move_to_cell row=-1 col=0", {"steps": [{"to": [-1, 0]}]}),
        ("go to B and keep out of (6,5)", {"visit": ["B"], "avoid": [[6, 5]]}),
    ],
)
def test_hints(orders, said, args):
    assert orders(said) == [("route", args)]


@pytest.mark.parametrize(
    ("said", "skills"),
    [
        ("turn 90 right", ["turn"]),
        ("courier 2 left 90", ["turn"]),
        ("move 2 m left", ["move"]),
        ("drone up 50 cm", ["move"]),
        ("drone 2 up", []),
        ("go straight to (0,1)", ["goto"]),
        ("1 right, then up", []),
        ("don't go 1 right", []),
        ("courier 1 say go 2 left", ["play_audio"]),
        ("go to (3,1), then 3 up, then turn left 90", ["goto", "route", "turn"]),
    ],
)
def test_what_only_looks_like_steps(orders, said, skills):
    assert [skill for skill, _ in orders(said)] == skills


def test_a_bare_number_answers_an_open_turn(converse):
    assert converse("spot turn", "20 left") == ("proposal", "spot-1 turn left 20")


def test_a_hint_amends_the_card_and_is_never_a_yes(converse):
    assert converse("spot go to C", "yes go to C, keep to the top") == ("proposal", "spot-1 route ['C'] top")
    kind, actions = converse("spot visit A and C", "approach C from above")
    assert (kind, actions) == ("proposal", "spot-1 route ['A', 'C'] [{'stop': 'C', 'side': 'top'}]")


@pytest.mark.parametrize("answer", ["(1,5)", "via (1,5)", "try row 1 column 5", "go through (1,5)"])
def test_a_waypoint_answers_a_search_that_ran_out_of_time(converse, monkeypatch, answer):
    plan_route = planner.plan_route
    navigation._planned.cache_clear()
    monkeypatch.setattr(
        planner,
        "plan_route",
        lambda grid, asked, late: plan_route(grid, asked, late) if asked.via else NoRoute("out_of_time"),
    )
    assert converse("spot visit A and B")[0] == "clarify"
    assert converse("spot visit A and B", answer) == ("proposal", "spot-1 route ['A', 'B'] [[1, 5]]")


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("keep out of (2,3) and (2,4) in the mall", KeepOut("mall", ((2, 3), (2, 4)))),
        ("close off row 5 columns 3 to 5 in the mall", KeepOut("mall", ((5, 3), (5, 4), (5, 5)))),
        ("block rows 2-3, column 4", KeepOut("lab", ((2, 4), (3, 4)))),
        ("close (2,2) to (1,1)", KeepOut("lab", ((1, 1), (1, 2), (2, 1), (2, 2)))),
        ("cordon off column 0", KeepOut("lab", tuple((row, 0) for row in range(7)))),
        ("(2,3) is off limits", KeepOut("lab", ((2, 3),))),
        ("lift the keep-out at (2,3)", KeepOut("lab", ((2, 3),), lift=True)),
        ("lift all keep-outs in the warehouse", KeepOut("warehouse", (), lift=True)),
        ("feche a linha 5 colunas 3 a 4 no shopping", KeepOut("mall", ((5, 3), (5, 4)))),
        ("remova todas as interdições do armazém", KeepOut("warehouse", (), lift=True)),
    ],
)
def test_keep_outs(understanding, said, meant):
    assert understanding.understand(said, SPOT).meaning == meant


@pytest.mark.parametrize(
    "said",
    [
        "lift the keep-out",
        "lift all keep-outs except (2,3)",
        "lift all keep-outs tomorrow",
        "don't lift the keep-outs",
        "is (2,3) off limits",
        "(2,3) is open",
        "spot keep out of (2,3)",
        "close off rows 0 to 999999",
        "close off (1.5,2)",
        "close off (2,3) in the lab and the mall",
    ],
)
def test_no_keep_out_changes_on_a_guess(understanding, said):
    assert not isinstance(understanding.understand(said, SPOT).meaning, KeepOut)


def test_the_zone_of_a_keep_out_is_asked_for(converse):
    assert converse("close off (6,4)")[0] == "clarify"
    assert converse("spot go to (6,4)")[0] == "proposal"
    assert converse("close off (6,4)", "the lab", "spot go to (6,4)")[0] == "refusal"


def test_beside_an_open_route_keeping_out_is_for_that_route(converse):
    assert converse("spot go to B", "keep out of (6,5)", selected="spot-1") == (
        "proposal",
        "spot-1 route ['B'] [[6, 5]]",
    )
