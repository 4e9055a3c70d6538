import pytest

from agents.language.parser.entities import EntityPass
from agents.language.parser.language import load_languages
from agents.language.parser.lexicon import Lexicon
from agents.language.parser.normalise import spelled
from agents.language.parser.site_names import names_of
from agents.language.parser.spelling import nearest
from agents.language.parser.vocabulary import load_vocabulary
from backends.errors import InputError


@pytest.fixture(scope="module")
def entities(site):
    languages = load_languages(None, site.kinds)
    return EntityPass(names_of(site, languages.values()), Lexicon(languages, load_vocabulary()))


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
        ("c3", "robot", ("courier-3",)),
        ("half past two", "clock", (2, 30)),
        ("às 14h30", "clock", (14, 30)),
        ("aisles 2-4", "index", (2, 3, 4)),
        ("B-12-05", "code", None),
        ("court", "part", None),
        ("carrier two", "robot", ("courier-2",)),
        ("isle for", "index", (4,)),
        ("row six column ten", "cell", (6, 10)),
        ("checkpoint see", "place", "C"),
        ("farmacy", "place", "pharmacy"),
    ],
)
def test_the_entity_pass(entities, text, kind, value):
    token = entities.read(text)[-1]
    assert (token.kind, token.value) == (kind, value)


@pytest.mark.parametrize("content", ['[grammar]\nstopp = "x"', '[replies]\n"{robot}" = "{robo}"', "[numbers]\nx = 'y'"])
def test_a_faulty_language_file_is_bad_input(tmp_path, content):
    (tmp_path / "languages").mkdir()
    (tmp_path / "languages/pt.toml").write_text(content)
    with pytest.raises(InputError, match=r"pt\.toml"):
        load_languages(tmp_path)
