import pytest

from agents.language.meaning import DialogueContext
from agents.language.parser.builtin import Understanding
from console.protocol.events import Pictured


@pytest.fixture(scope="module")
def look(site):
    understanding = Understanding(site)
    return lambda text: getattr(understanding.read(text, DialogueContext({})).meaning, "looks", ())


@pytest.mark.parametrize(
    "text",
    [
        "What does courier-2 see?",
        "whats courier two looking at",
        "courier-2, what do you see?",
        "show me courier-2's camera",
        "could I have a picture from courier 2?",
        "is there anyone in front of courier-2?",
        "is courier-2's lens covered?",
        "look through courier-2",
        "how many people does the second courier see?",
        "courier-2 cam",
        "get courier-2 to take a picture",
        "o que o courier-2 está vendo?",
        "mostra a câmera do courier-2",
    ],
)
def test_ways_to_ask(look, text):
    assert look(text) == ("courier-2",)


@pytest.mark.parametrize(
    "text",
    [
        "I see",
        "send spot to the front to see",
        "get spot in front of the camera",
        "manda o spot ver",
        "what's your view on this?",
        "can you see courier-2?",
        "reset courier-2's camera",
        "can you see if courier-2 is charged",
        "can spot see A and B?",
        "tello, follow the person in front of you",
        "don't show the camera",
        "show me the camera errors",
        "what did the camera see?",
        "show me courier-2's camera and then dock it",
        "vê se o courier-2 está carregado",
    ],
)
def test_an_order_or_another_question_is_left_alone(look, text):
    assert not look(text)


def test_the_robot_is_asked_for_selected_or_carried_over(shift):
    assert shift.say("show me the camera").kind == "clarify"
    for text, selected in (("courier-3", None), ("and the drone?", None), ("what does it see?", "spot-1")):
        assert shift.say(text, selected).kind == "answer"
    assert [e.robot for e in shift.events if isinstance(e, Pictured)] == ["courier-3", "tello-1", "spot-1"]
    assert "courier 9" in shift.say("what does courier-9 see?").text


def test_a_look_neither_confirms_nor_withdraws_the_card(shift):
    shift.say("tello, take off")
    card = shift.card
    assert shift.say("what does tello see?").kind == "answer" and shift.card == card and not shift.sent
    assert shift.say("yes").kind == "executed"
