import ast
from pathlib import Path

import pytest

from agents.language.parser.language import ENGLISH, load_languages, placeholders
from agents.language.parser.site_names import skills_of
from memory.figures.periods import PERIODS
from robots.loader.plugins import installed_kinds
from robots.skills.arguments import Choice

ROOT = Path(__file__).parents[4]
LANGUAGES = load_languages(None, installed_kinds())
TRANSLATED = sorted(LANGUAGES.keys() - {ENGLISH})
_TEXT_ARGUMENT = {"msg": 0, "Aborted": 0, "Result": 1}


def templates(kind=None):
    """Every literal that reaches the operator: templates, and the reasons that a twin fails with.

    With a kind, those of the other kinds are left out.
    """
    for folder in ("robots", "memory", "agents", "console"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            if kind and "kinds" in path.parts and {kind, "gestures"}.isdisjoint(path.parts):
                continue
            of_a_twin = "sim" in path.parts or (path.stem.endswith("twin") and "arm" not in path.parts)
            for call in ast.walk(ast.parse(path.read_text())):
                name = getattr(getattr(call, "func", None), "id", None)
                if name in _TEXT_ARGUMENT and (name == "msg" or of_a_twin):
                    for argument in call.args[_TEXT_ARGUMENT[name] :][:1]:
                        options = [argument.body, argument.orelse] if isinstance(argument, ast.IfExp) else [argument]
                        yield from (option.value for option in options if isinstance(option, ast.Constant))


def bare_words(site):
    yield from PERIODS
    for skill in skills_of(site):
        yield from (skill.name.replace("_", " "), skill.summary)
        for argument in skill.arguments:
            yield argument.name
            yield from argument.options if isinstance(argument, Choice) else ()
    for robot in site.robots.values():
        yield from robot.kind.postures


def has_words(template):
    literal = "".join(part.rpartition("}")[2] for part in template.split("{"))
    return any(letter.isalpha() for letter in literal)


@pytest.mark.parametrize("code", TRANSLATED)
def test_every_reply_is_translated(code, site):
    wanted = {text for text in (*templates(), *bare_words(site)) if has_words(text)}
    assert len(wanted) > 200
    assert sorted(wanted - LANGUAGES[code].replies.keys()) == []


@pytest.mark.parametrize("kind", installed_kinds(), ids=lambda kind: kind.name)
def test_a_kind_needs_no_translation_of_another(kind):
    wanted = set(filter(has_words, templates(kind.name)))
    assert sorted(wanted - load_languages(None, [kind])["pt"].replies.keys()) == []


@pytest.mark.parametrize("code", TRANSLATED)
def test_a_translation_keeps_its_placeholders(code):
    replies = LANGUAGES[code].replies
    assert [english for english, reply in replies.items() if placeholders(english) != placeholders(reply)] == []


@pytest.mark.parametrize("code", TRANSLATED)
def test_every_language_has_every_class_of_words(code):
    assert LANGUAGES[code].grammar.keys() == LANGUAGES[ENGLISH].grammar.keys()
