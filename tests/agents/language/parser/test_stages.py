import pytest

from agents.language.parser.clauses import split
from agents.language.parser.language import load_languages
from agents.language.parser.lexicon import Lexicon
from agents.language.parser.normalise import spelled
from agents.language.parser.phrasebook import Phrasebook
from agents.language.parser.spelling import nearest
from agents.language.parser.tagging import tag
from backends.errors import InputError


@pytest.fixture(scope="module")
def book(site):
    return Phrasebook(site, Lexicon(site, load_languages(None)["en"], english=True))


def test_normalising_folds_accents_and_parts_figures_from_units():
    assert spelled("Courier-2, PRAÇA 1.5m -3", {}) == ("courier", "2", ",", "praca", "1.5", "m", "-3")


def test_a_slip_is_mended_and_another_word_is_not():
    assert nearest("stpo", ["stop", "land"]) == ["stop"]
    assert nearest("hand", ["stop", "land"]) == []


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("two and a half metres", "quantity", 2.5),
        ("a meter and a half", "quantity", 1.5),
        ("one hundred and eighty degrees", "quantity", 180),
        ("twenty cm/s", "quantity", 0.2),
        ("a quarter turn", "quantity", 90),
        ("the third courier", "robot", ("courier-3",)),
        ("carrier two", "robot", ("courier-2",)),
        ("isle for", "index", 4),
        ("row six column ten", "cell", (6, 10)),
        ("checkpoint see", "place", "C"),
        ("farmacy", "place", "pharmacy"),
        ("its charging station", "place", "charger"),
    ],
)
def test_tagging(book, text, kind, value):
    token = tag(text, book.lexicon)[-1]
    assert (token.kind, token.value) == (kind, value)


def test_clauses_get_their_moods_with_no_commas(book):
    clauses = split(book.marked(tag("the drone is nearly flat land it and do not flip", book.lexicon)))
    assert [clause.mood for clause in clauses] == ["statement", "order", "negated"]


@pytest.mark.parametrize("content", ['[grammar]\nstopp = "x"', '[replies]\n"{robot}" = "{robo}"', "[numbers]\nx = 'y'"])
def test_a_faulty_language_file_is_bad_input(tmp_path, content):
    (tmp_path / "languages").mkdir()
    (tmp_path / "languages/pt.toml").write_text(content)
    with pytest.raises(InputError, match=r"pt\.toml"):
        load_languages(tmp_path)
