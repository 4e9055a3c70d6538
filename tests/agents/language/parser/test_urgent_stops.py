"""While robots move, a cry stops them even in words that no list holds."""

import pytest

from console.protocol.requests import Say
from console.station.simulated import SimulatedStation


@pytest.fixture
def idle(site, understanding):
    with SimulatedStation(site, understanding=understanding) as shift:
        yield shift


@pytest.fixture
def moving(idle):
    idle.say("forklift load aisle 5 pile 9")
    idle.say("yes")
    idle.run(1.0)
    idle.say("battery?")
    return idle


@pytest.mark.parametrize(
    "said",
    [
        "aaargh",
        "THE SHELVES",
        "yikes!",
        "too close too close",
        "wrong way!",
        "a man just walked into aisle 3!",
        "knock them all out now",
        "meu deus do céu!",
    ],
)
def test_an_unexplained_cry_stops_every_robot(site, moving, said):
    assert [action.robot for action in moving.say(said).actions] == list(site.robots)
    assert moving.station.fleet.agents["forklift-1"].link.held


def test_a_cry_at_one_robot_stops_that_one(moving):
    assert [(a.robot, a.skill) for a in moving.say("forklift, desista!").actions] == [("forklift-1", "stop")]


@pytest.mark.parametrize(
    "said",
    [
        "forklift, dance!",
        "spot, yikes!",
        "SPOT SIT!",
        "courier 1 to the cinema now!",
        "load a bale now!",
        "dock the courier!",
        "thanks everyone!",
        "nice one!",
        "status now!",
        "all good",
        "list all robots",
        "don't stop!",
        "wow!",
        "yikes",
    ],
)
def test_what_is_explained_or_calm_stops_nothing(moving, said):
    assert moving.say(said).kind != "stopped"


def test_a_cry_stops_nothing_while_nothing_moves(idle):
    assert idle.say("yikes!").kind in ("answer", "clarify")


def test_a_no_to_a_card_only_declines_it(moving):
    moving.say("spot sit")
    assert moving.say("no!").kind == "cancelled"


def test_a_faint_cry_is_not_taken_for_noise(moving):
    moving.send(Say("Yikes!", confidence=0.1, cut=True))
    assert moving.session.last_turn.kind == "stopped"


def test_words_that_were_not_made_out_bring_a_reminder_only_while_robots_move(moving):
    def reminded(said):
        return any("Ctrl+X" in notice for notice in moving.say(said).notices)

    assert reminded("give it a breather")
    assert not reminded("dock the courier")
    moving.settle()
    assert not reminded("give it a breather")
