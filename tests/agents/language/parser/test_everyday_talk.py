"""Dictation, asides and turns of phrase around an order."""

import pytest


@pytest.mark.parametrize(
    ("said", "proposed"),
    [
        ("courier 1 comma go to the pharmacy period", "courier-1 goto pharmacy"),
        ("spot forward for a period of 2 seconds", "spot-1 move forward 2"),
        ("courier 1 say the grace period is over period", "courier-1 play_audio the grace period is over"),
        ("Lunch time. Send the forklift to the truck.", "forklift-1 goto truck"),
        ("spot go to A, somebody dropped keys", "spot-1 goto A"),
        ("spot visit B, A in that order with no square repeated", "spot-1 route ['B', 'A'] True True"),
        ("courier 1 forward 2 m at speed 0.4", "courier-1 move forward 2"),
        ("spot lie down and rest", "spot-1 sit"),
        ("courier 1 forward another meter and a half", "courier-1 move forward 1.5"),
        ("spot visit A and C in whichever order's easiest", "spot-1 route ['A', 'C']"),
        ("spot visit A and C in whatever order is fastest", "spot-1 route ['A', 'C']"),
        ("leva a pilha 1 do corredor 1 inteirinha pro caminhão", "forklift-1 move_pile_to_truck 1 1"),
        ("spot forward 2 m at a speed of 0.4", "spot-1 move forward 2"),
        ("courier 1 back 1 m at a velocity of about 0.3", "courier-1 move backward 1"),
        ("spot do a quarter turn on the right", "spot-1 turn right 90"),
        ("there is a ladder on (0,4), so spot go to C avoiding (0,4)", "spot-1 route ['C'] [[0, 4]]"),
        ("Right, the next bale for the truck is aisle 1 pile 2", "forklift-1 load 1 2"),
        ("Right, next one for the truck is the top bale in aisle 3, pile 5", "forklift-1 load 3 5"),
        ("courier 1, dá um pulo na farmácia", "courier-1 goto pharmacy"),
    ],
)
def test_the_order_is_found(converse, said, proposed):
    assert converse(said) == ("proposal", proposed)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("yes period", "executed"),
        ("Please.", "executed"),
        ("please?", "clarify"),
        ("yes question mark", "clarify"),
    ],
)
def test_a_reply_to_a_card(converse, reply, kind):
    assert converse("spot go to A", reply)[0] == kind


@pytest.mark.parametrize("said", ["has the forklift got enough charge for a load"])
def test_a_question_needs_no_mark(converse, said):
    assert converse(said) == ("answer", "")


@pytest.mark.parametrize(
    "said",
    [
        "spot go to B, is forbidden the cell (0,4)",
        "spot go to B, (0,4) is prohibited",
        "spot vai pro B, é proibida a célula (0,4)",
    ],
)
def test_a_forbidden_cell_is_avoided(converse, said):
    assert converse(said) == ("proposal", "spot-1 route ['B'] [[0, 4]]")


def test_a_cell_that_is_warned_of_is_never_passed_over(converse):
    assert converse("spot go to B, spot is banned from (0,4)") == ("proposal", "spot-1 route ['B'] [[0, 4]]")
    both = converse("somebody is on (0,4), spot go to C avoiding (6,5)")
    assert both[0] == "proposal" and "[6, 5]" in both[1] and "[0, 4]" in both[1]


@pytest.mark.parametrize(
    ("replies", "sent"),
    [
        (["battery?", "ok then send it to the bookshop"], "goto bookshop"),
        (["battery?", "well then send it to the pharmacy"], "goto pharmacy"),
        (["ok then send it to the bookshop"], "goto bookshop"),
        (["battery?", "and then send it to the pharmacy"], "route ['bookshop', 'pharmacy'] True"),
    ],
)
def test_a_then_that_concludes_adds_no_step(converse, replies, sent):
    assert converse("courier 1 go to the bookshop", *replies, "yes") == ("executed", f"courier-1 {sent}")


@pytest.mark.parametrize(
    "said",
    [
        "somebody is on (0,4), spot go to C via (0,4)",
        "the next bale for the truck is not aisle 1 pile 2",
        "the next bale for the truck is wet",
    ],
)
def test_what_is_only_told_is_not_proposed(converse, said):
    assert converse(said)[0] in ("answer", "clarify", "refusal")


def test_an_idiom_for_going_is_literal_with_nowhere_to_go(converse):
    assert converse("courier 1, dê um pulo") == ("refusal", "")


@pytest.mark.parametrize(
    ("asked", "said", "outcome"),
    [
        ("battery of courier 2?", "take it to the bookshop", ("proposal", "courier-2 goto bookshop")),
        ("where is spot", "bring it to B", ("proposal", "spot-1 goto B")),
        ("where is courier 2", "I have a parcel, take it to the bookshop", ("clarify", "")),
        (
            "where is courier 2",
            "take it from the pharmacy to the bookshop",
            ("proposal", "courier-2 deliver pharmacy bookshop"),
        ),
    ],
)
def test_it_is_the_robot_just_asked_about_unless_something_is_carried(converse, asked, said, outcome):
    assert converse(asked, said) == outcome
