"""Orders to follow a person, and to leave a manual mode."""

from dataclasses import replace

import pytest

from agents.language.meaning import DialogueContext, Order
from robots.core.action import Action


@pytest.mark.parametrize(
    ("said", "holding"),
    [
        ("spot, follow the man in the red shirt", "red shirt"),
        ("spot, follow the lady on her phone", "phone"),
        ("spot, vai atrás do cara de mochila", "mochila"),
        ("spot, segue a pessoa da mala vermelha", "mala vermelha"),
        ("spot, rastreie a pessoa com um livro", "livro"),
        ("spot, follow the man in the lab with the umbrella", "umbrella"),
    ],
)
def test_a_person_is_described_by_what_they_wear_or_have(converse, said, holding):
    assert converse(said) == ("proposal", f"spot-1 track_person {holding}")


@pytest.mark.parametrize(
    "said",
    [
        "spot, follow the man to B",
        "spot, follow the man at B",
        "the man in red is here",
        "spot, follow the man in front of you",
    ],
)
def test_a_place_is_no_description(converse, said):
    assert "track_person" not in converse(said)[1]


@pytest.fixture
def situation(shift):
    scenes = shift.station.fleet.snapshot().scenes
    manual = replace(scenes["tello-1"], state=scenes["tello-1"].changed(mode="gesture"))
    return DialogueContext({**scenes, "tello-1": manual})


def test_leaving_a_mode_is_never_read_as_entering_it(understanding, situation):
    def meant(said):
        return understanding.understand(said, situation).meaning

    for said in (
        *("turn off gesture mode on tello-1", "tello-1 gesture mode off", "cancel gesture mode", "ignore gestures"),
        *("take the drone out of gesture mode", "sai do modo de gestos", "tira o tello-1 do modo de gestos"),
        *("desliga o controle por gestos do drone", "tello-1, encerra o modo de gestos"),
        *(
            "get rid of gesture mode",
            "that's enough gesture mode",
            "tello-1, disable gestures",
            "chega de modo de gestos no tello-1",
        ),
    ):
        assert meant(said) == Order((Action("tello-1", "set_mode", {"mode": "autonomous"}),)), said
    for said in (
        "don't leave gesture mode",
        "leave the drone in gesture mode",
        "is gesture mode off?",
        "take off, gesture mode",
    ):
        assert "autonomous" not in repr(getattr(meant(said), "actions", ())), said
    assert meant("tello-1, muda do modo de gestos para o teclado").actions[0].args == {"mode": "keyboard"}


@pytest.mark.parametrize(
    "said", ["I don't want gesture mode any more", "we no longer need gesture mode", "Não quero mais o modo de gestos"]
)
def test_a_mode_that_is_not_wanted_is_left_unless_a_card_is_being_declined(shift, said):
    assert [shift.say(text).kind for text in ("put spot-1 in gesture mode", "yes")] == ["proposal", "executed"]
    shift.run(2)
    assert [shift.say(text).kind for text in ("tello-1, take off", said)] == ["proposal", "cancelled"]
    assert shift.station.fleet.snapshot().scenes["spot-1"].state.mode == "gesture"
    assert [shift.say(text).kind for text in (said, "yes")] == ["proposal", "executed"]
    shift.run(2)
    assert shift.station.fleet.snapshot().scenes["spot-1"].state.mode == "autonomous"


@pytest.mark.parametrize(
    "said", ["I don't want to leave gesture mode", "I don't want gesture mode off", "não quero sair do modo de gestos"]
)
def test_not_wanting_to_leave_a_mode_orders_nothing(understanding, situation, said):
    assert not isinstance(understanding.understand(said, situation).meaning, Order)
