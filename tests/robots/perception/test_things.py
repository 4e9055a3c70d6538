import pytest

from robots.perception.tracking.things import Thing, thing_named

LABELS = ("", "person", "umbrella", "cell phone", "orange", "dog", "hot dog", "backpack", "handbag", "skis", "cup")


@pytest.mark.parametrize(
    ("text", "thing"),
    [
        ("an Umbrella", Thing(("umbrella",))),
        ("two umbrellas", Thing(("umbrella",), "two")),
        ("phone", Thing(("cell phone",))),
        ("bag", Thing(("backpack", "handbag"))),
        ("hot dog", Thing(("hot dog",))),
        ("ski", Thing(("skis",))),
        ("cup of soup", Thing(("cup",), "of soup")),
        ("umbrella near the door", Thing(("umbrella",), "near door")),
        ("guarda-chuva vermelho", Thing(("umbrella",), "vermelho")),
        ("xicara", Thing(("cup",))),
        ("orange vest", Thing(())),
        ("colete laranja", Thing(())),
        ("person", Thing(())),
        ("suitcase", Thing(())),
        ("?", Thing(())),
    ],
)
def test_the_noun_of_a_description_names_the_label(text, thing):
    assert thing_named(text, LABELS) == thing
