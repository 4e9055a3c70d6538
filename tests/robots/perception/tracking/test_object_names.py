import pytest

from robots.perception.tracking.skill import HeldObject, thing_named

LABELS = ("", "person", "umbrella", "cell phone", "orange", "dog", "hot dog", "backpack", "handbag", "skis", "cup")


@pytest.mark.parametrize(
    ("text", "thing"),
    [
        ("an Umbrella", HeldObject(("umbrella",))),
        ("two umbrellas", HeldObject(("umbrella",), "two")),
        ("phone", HeldObject(("cell phone",))),
        ("bag", HeldObject(("backpack", "handbag"))),
        ("hot dog", HeldObject(("hot dog",))),
        ("ski", HeldObject(("skis",))),
        ("cup of soup", HeldObject(("cup",), "of soup")),
        ("umbrella near the door", HeldObject(("umbrella",), "near door")),
        ("guarda-chuva vermelho", HeldObject(("umbrella",), "vermelho")),
        ("xicara", HeldObject(("cup",))),
        ("orange vest", HeldObject(())),
        ("colete laranja", HeldObject(())),
        ("person", HeldObject(())),
        ("suitcase", HeldObject(())),
        ("?", HeldObject(())),
    ],
)
def test_the_noun_of_a_description_names_the_label(text, thing):
    assert thing_named(text, LABELS) == thing
