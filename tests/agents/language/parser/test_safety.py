"""No card outlives a correction, and no stop is missed."""

import pytest

from agents.language.meaning import DialogueContext, StopOrder
from console.station.simulated import SimulatedStation

LOAD, ERRAND = "load aisle 2 pile 3", "courier 1 go to the pharmacy"
NOTHING = DialogueContext({})
ENGLISH_QUESTIONS = {"are"}


@pytest.mark.parametrize(
    ("order", "reply", "sent"),
    [
        (LOAD, "actually it's pile 4", "forklift-1 load 2 4"),
        (LOAD, "na verdade é a pilha 4", "forklift-1 load 2 4"),
        (LOAD, "the bale is in aisle 3", "forklift-1 load 3 3"),
        (LOAD, "aisle 5, same pile", "forklift-1 load 5 3"),
        ("spot visit A and B", "B first", "spot-1 route ['B', 'A'] True"),
        ("spot go to A", "wait wait, make it B", "spot-1 goto B"),
        (LOAD, "thanks", "forklift-1 load 2 3"),
        (LOAD, "how many bales are in aisle 2 pile 4?", "forklift-1 load 2 3"),
        (ERRAND, "does it have enough battery?", "courier-1 goto pharmacy"),
        (ERRAND, "can the drone flip left?", "courier-1 goto pharmacy"),
    ],
)
def test_a_yes_sends_the_card_as_it_was_last_meant(converse, order, reply, sent):
    assert converse(order, reply, "yes") == ("executed", sent)


@pytest.mark.parametrize(
    ("order", "reply"),
    [
        (LOAD, "it is not pile 3"),
        (LOAD, "it is not pile 4"),
        (LOAD, "pile 3 is empty"),
        (LOAD, "thanks, the one beside it"),
        (LOAD, "is it pile 4?"),
        (LOAD, "why pile 3?"),
        (LOAD, "could it unload there?"),
        (LOAD, "failed"),
        (ERRAND, "can courier 2 do it?"),
        (ERRAND, "battery low"),
    ],
)
def test_what_may_be_a_correction_withdraws_the_card(converse, order, reply):
    assert converse(order, reply, "yes") == ("answer", "")


def test_an_order_said_twice_is_no_yes(converse):
    assert converse("spot go to A", "spot go to A") == ("proposal", "spot-1 goto A")


@pytest.mark.parametrize(
    "said",
    [
        "when the truck gets here load aisle 1 pile 1",
        "se a bateria estiver baixa, manda o courier 1 carregar",
        "I might send the forklift to the truck",
        "some minutes from now, dock courier 1",
    ],
)
def test_a_condition_or_a_thought_is_no_order(converse, said):
    assert converse(said, "yes") == ("answer", "")


def slips(word):
    for i, letter in enumerate(word):
        yield word[:i] + word[i + 1 :]
        yield word[:i] + letter + word[i:]
        yield word[:i] + word[i + 1 : i + 2] + letter + word[i + 2 :]
        row = next(row for row in ("qwertyuiop", "asdfghjkl", "zxcvbnm") if letter in row)
        key = row.index(letter)
        yield from (word[:i] + other + word[i + 1 :] for other in row[max(key - 1, 0) : key + 2])


@pytest.mark.parametrize(
    ("word", "whom"),
    [
        *((word, "the forklift") for word in ("stop", "halt", "freeze", "abort", "hold")),
        *((word, "a empilhadeira") for word in ("pare", "para", "parar", "segura")),
    ],
)
def test_every_slip_of_a_stop_word_stops(understanding, word, whom):
    heard = {slip: understanding.reflex(f"{slip} {whom}", NOTHING) for slip in set(slips(word)) - ENGLISH_QUESTIONS}
    assert [
        slip for slip, understood in heard.items() if not understood or understood.meaning != StopOrder(("forklift-1",))
    ] == []


@pytest.mark.parametrize(
    ("said", "robot"),
    [
        ("forklift, don't you dare move", "forklift-1"),
        ("keep the forklift where it is", "forklift-1"),
        ("hold the forklift at the truck", "forklift-1"),
        ("stopped the forklift now", "forklift-1"),
        ("I need the forklift stopped", "forklift-1"),
        ("the forklift is about to hit someone", "forklift-1"),
        ("why isn't the forklift stopping", "forklift-1"),
        ("stay right where you are spot", "spot-1"),
        ("spot hold at B", "spot-1"),
        ("para o courier 3 que tem criança na frente", "courier-3"),
        ("wait wait", None),
        ("no no no!", None),
        ("vai bater!", None),
    ],
)
def test_a_cry_under_stress_stops(site, converse, said, robot):
    assert converse(said) == ("stopped", "; ".join(f"{each} stop" for each in ([robot] if robot else site.robots)))


@pytest.mark.parametrize(
    "said",
    [
        "don't stop",
        "why did it stop?",
        "there's no reason to stop",
        "spot stop by B",
        "spot step back 1 m",
        "courier 1 go to the shop",
        "spot",
        "top bale of aisle 1 pile 2 to the truck",
        "courier 1 hold the door",
        "spot take a break",
        "never mind",
        "para a farmácia, courier 1",
    ],
)
def test_words_like_stop_keep_their_meanings(converse, said):
    assert converse(said)[0] != "stopped"


def test_a_wait_after_a_yes_reaches_the_drivers(site, understanding, monkeypatch):
    with SimulatedStation(site, understanding=understanding) as shift:
        halted = []
        shift.say("spot go to B")
        shift.say("yes")
        monkeypatch.setattr(shift.station.fleet.agents["spot-1"].link, "halt", lambda: halted.append("spot-1"))
        assert shift.say("wait").kind == "stopped"
        assert halted
