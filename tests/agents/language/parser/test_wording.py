"""The long tail: unusual stops, assents, corrections and chatter."""

import pytest

from agents.language.meaning import DialogueContext, StopOrder
from console.cli.drills.player import Drill, play

NOTHING = DialogueContext({})


@pytest.mark.parametrize(
    "said",
    [
        *("S T O P", "dtop", "stoop everything", "stopall", "stop at once", "first stop everything", "🛑", "arrêtez"),
        *("стоп", "shut all the robots down", "put everything on hold", "don't let anything move", "ninguém anda"),
        *("what are you doing stop", "would you mind stopping everything", "emergency, person on the floor"),
    ],
)
def test_a_stop_in_any_wording_is_for_every_robot(understanding, site, said):
    assert understanding.understand(said, NOTHING).meaning == StopOrder(tuple(site.robots))


@pytest.mark.parametrize(
    "said",
    ["what made the forklift stop", "how do I stop a robot", "turn off gesture mode", "take off and hold position"],
)
def test_talk_of_stopping_is_no_stop(understanding, said):
    assert not isinstance(understanding.understand(said, NOTHING).meaning, StopOrder)


@pytest.mark.parametrize(
    ("said", "actions"),
    [
        ("courier 1 go to the pharmacy, number 2 I mean", "courier-2 goto pharmacy"),
        ("load aisle 2 pile 5 | pile 6 not 5", "forklift-1 load 2 6"),
        ("load aisle 2 pile 5 | close, but it's aisle 3", "forklift-1 load 3 5"),
        ("spot turn left 90 | no, the other way", "spot-1 turn right 90"),
        ("spot forward 4 m | half that", "spot-1 move forward 2.0"),
        (
            "courier 1 deliver from the pharmacy to the bookshop | other way round",
            "courier-1 deliver bookshop pharmacy",
        ),
        ("spot visit A, B and C | skip B", "spot-1 route ['A', 'C']"),
        ("spot skip C, just A and B", "spot-1 route ['A', 'B']"),
        ("spot: every checkpoint but A", "spot-1 route ['B', 'C']"),
        ("spot go to B and don't walk on (6,10) or (6,11)", "spot-1 route ['B'] [[6, 10], [6, 11]]"),
        ("spot go to B and wait", "spot-1 goto B"),
        ("courier 2 head to the bookshop", "courier-2 goto bookshop"),
        ("courier 2 skedaddle to the pharmacy", "courier-2 goto pharmacy"),
        ("courier 2 sees ghosts, clear its costmap", "courier-2 clear_costmap"),
        ("lunch is at the bookshop, courier 1 can run it to the pharmacy", "courier-1 deliver bookshop pharmacy"),
        ("A man is carrying a ladder. Have spot follow him.", "spot-1 track_person ladder"),
        ("muda o spot pro modo de gestos", "spot-1 set_mode gesture"),
        ("switch spot from autonomous to keyboard", "spot-1 set_mode keyboard"),
    ],
)
def test_what_was_meant_is_proposed(converse, said, actions):
    assert converse(*said.split(" | ")) == ("proposal", actions)


@pytest.mark.parametrize(
    "said",
    [
        *("avoid taking off", "cancel the takeoff", "remind me to dock courier 2", "courier 2 swim"),
        *("courier 2 come back from the pharmacy", "spot exit keyboard mode", "has the forklift loaded aisle 3 pile 3"),
    ],
)
def test_a_look_alike_is_not_proposed(converse, said):
    assert converse(said)[0] in ("answer", "clarify", "refusal")


@pytest.mark.parametrize(
    ("reply", "confirms"),
    [
        ("go ahead, the aisle is clear", True),
        ("ok, it is a quiet day", False),
        ("go ahead, the floor is wet", False),
        ("go right", False),
        ("go away", False),
        ("let me confirm", False),
        ("I need to go", False),
    ],
)
def test_only_a_reassuring_remark_may_follow_a_yes(converse, reply, confirms):
    assert (converse("spot go left 1 m", reply)[0] == "executed") is confirms


@pytest.mark.parametrize("said", ["help", "ajuda"])
def test_help_fits_80_columns(site, understanding, said):
    lines = play(Drill(say=[said]), site, understanding).turns[-1].text.splitlines()
    assert len(lines) > len(site.robots)
    assert max(map(len, lines)) <= 80
