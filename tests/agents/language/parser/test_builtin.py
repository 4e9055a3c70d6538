import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.language.meaning import DialogueContext, No, Order, StopOrder, Yes
from robots.core.action import Action

FLYING = {"tello-1": {"posture": "flying"}}
NOTHING = DialogueContext({})
ORDERS = [
    ("send spot to A and make it sit", "spot-1 goto A; spot-1 sit"),
    ("courier 2 pick up at the pharmacy and leave it at the bookshop", "courier-2 deliver pharmacy bookshop"),
    ("there's a parcel at the pharmacy, courier 3 take it to the bookshop", "courier-3 deliver pharmacy bookshop"),
    ("courier 1 drop a box at the bookshop, it's at the pharmacy", "courier-1 deliver pharmacy bookshop"),
    ("drive the forklift to the truck, then load aisle 1 pile 2", "forklift-1 goto truck; forklift-1 load 1 2"),
    ("load aisle 1 pile 2 then pile 3", "forklift-1 load 1 2; forklift-1 load 1 3"),
    ("move pile 3 in aisle 2 to the truck | the whole pile", "forklift-1 move_pile_to_truck 2 3"),
    ("load a bale | aisle 2 | 5", "forklift-1 load 2 5"),
    ("couriers 1 and 2 dock", "courier-1 dock; courier-2 dock"),
    ("courier 1 say stop at the red line", "courier-1 play_audio stop at the red line"),
    ("spot after visiting B go to A", "spot-1 route ['B', 'A'] True"),
    ("spot go to B but don't go through (6,5)", "spot-1 route ['B'] [[6, 5]]"),
    ("spot go to A | yes and then sit", "spot-1 goto A; spot-1 sit"),
    ("spot turn left, no right, 90 degrees", "spot-1 turn right 90"),
    ("take off, flip left then right", "tello-1 takeoff; tello-1 flip left; tello-1 flip right"),
    ("currier for go to the farmacy", "courier-4 goto pharmacy"),
    ("courier 1 go to the pharmacy | yes | same for courier 2", "courier-2 goto pharmacy"),
    ("spot anda um metro e meio pra frente", "spot-1 move forward 1.5"),
    ("spot, vai até a linha 6 coluna 4", "spot-1 goto [6, 4]"),
    ("courier 1 vai pra livraria | não, farmácia", "courier-1 goto pharmacy"),
    ("spot visit B after C after A", "spot-1 route ['A', 'C', 'B'] True"),
    ("spot visit all checkpoints, starting with C", "spot-1 route ['C', 'A', 'B'] True"),
    ("spot visit every checkpoint and finish at A", "spot-1 route ['B', 'C', 'A'] True"),
    ("move courier 1 from the pharmacy to the bookshop", "courier-1 goto bookshop"),
    ("Only 5 minutes left, so turn spot left 90 degrees", "spot-1 turn left 90"),
    ("faltam 10 minutos, manda o spot pro C", "spot-1 goto C"),
    ("20 orders behind today, courier 2 go to the pharmacy", "courier-2 goto pharmacy"),
]


@pytest.mark.parametrize(("said", "actions"), ORDERS)
def test_orders(converse, said, actions):
    assert converse(*said.split(" | ")) == ("proposal", actions)


@pytest.mark.parametrize(
    "said",
    [
        "move a bale from aisle 1 pile 2 to aisle 3 pile 4",
        "unload a bale from aisle 2 pile 3",
        "spot go to A in a while",
        "spot go to A when I say so",
        "spot move forward 2",
        "drone land on the truck",
        "courier 4 visit the pharmacy and then the gym",
        "can the drone flip left",
        "Atlas, walk to A",
    ],
)
def test_what_is_left_unexplained_moves_nothing(converse, said):
    assert converse(said, "yes", state=FLYING)[0] != "executed"


@pytest.mark.parametrize(
    "reply",
    ["yes but later", "ok let me think", "sure?", "yes, there's someone in the way", "do it tomorrow", "I guess so"],
)
def test_only_a_plain_yes_confirms(converse, reply):
    assert converse("spot go to A", reply)[0] != "executed"


@pytest.mark.parametrize(
    ("text", "robots"),
    [
        ("stop couriers 1 and 3", {"courier-1", "courier-3"}),
        ("bring the forklift and the drone to a halt", {"forklift-1", "tello-1"}),
        ("stop everything in the lab", {"spot-1"}),
        ("the forklift won't stop", {"forklift-1"}),
        ("para o drone", {"tello-1"}),
        ("stop spot and atlas", None),
        ("stop courier 9", None),
        ("send spot to A. sotp!", None),
        ("blah " * 2000 + "stop", None),
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value)[:30],
)
def test_stops_ignore_the_selection(site, understanding, text, robots):
    meaning = understanding.reflex(text, DialogueContext({}, selected="courier-2")).meaning
    assert isinstance(meaning, StopOrder)
    assert set(meaning.robots) == (robots or set(site.robots))


@pytest.mark.parametrize("reply", ["alrighty", "totally", "you have my approval"])
def test_a_yes_has_many_words(converse, reply):
    assert converse("spot go to A", reply) == ("executed", "spot-1 goto A")


@pytest.mark.parametrize("said", ["pick a courier and send it to the pharmacy", "go to the pharmacy | pick a courier"])
def test_picking_a_robot_takes_one_that_can(converse, said):
    flat = {f"courier-{number}": {"battery": 5} for number in (1, 2, 4)}
    assert converse(*said.split(" | "), state=flat) == ("proposal", "courier-3 goto pharmacy")


@pytest.mark.parametrize(
    ("text", "sure"), [("why is the sky blue?", False), ("where is my coat?", False), ("why?", True)]
)
def test_a_question_off_the_floor_is_left_to_a_model(understanding, text, sure):
    assert understanding.understand(text, NOTHING).sure is sure


def test_yes_and_no_are_reflexes(understanding):
    card = DialogueContext({}, card=(Action("tello-1", "land"),))
    assert understanding.reflex("queue it", NOTHING).meaning == Yes(queue=True)
    assert understanding.reflex("yes, land it", card).meaning == Yes()
    assert understanding.reflex("yes, flip left", card) is None
    assert understanding.reflex("melhor não", NOTHING).meaning == No()


def test_a_sentence_chooses_the_language_of_its_reply(understanding):
    assert understanding.understand("decola o drone", NOTHING).language == "pt"
    assert understanding.understand("launch the drone", NOTHING).language == "en"
    assert understanding.catalogue("pt-BR")["Which pile?"] == "Qual pilha?"


def test_the_vocabulary_has_names_and_phrases(understanding):
    assert {"tello-1", "food court", "lab", "take off"} <= set(understanding.vocabulary())


WORDS = sorted({word for said, _ in ORDERS for word in said.split()} | {"not", "all", "before", "first", "?", '"', "0"})


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12).map(" ".join), st.booleans())
def test_any_text_gets_a_meaning(site, understanding, text, waiting):
    card = (Action("spot-1", "goto", {"place": "A"}),) if waiting else None
    meaning = understanding.understand(text, DialogueContext({}, card=card)).meaning
    assert not isinstance(meaning, Order) or {action.robot for action in meaning.actions} <= site.robots.keys()
