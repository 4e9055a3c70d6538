"""Loads the language files, which hold each language's words, its phrases for the skills, and its replies."""

from collections.abc import Iterable, Mapping
from functools import cache, reduce
from pathlib import Path
from string import Formatter
from typing import Any

from pydantic import BaseModel, ConfigDict

from agents.knowledge import LANGUAGES, load_layers
from backends.errors import InputError
from robots.core.text import did_you_mean
from robots.site.robot import Kind
from robots.site.tomlfile import read_toml, validated

FOLDER = Path(__file__).with_name("languages")
ENGLISH = "en"
STOP_REMEDY = "Use other words: these must always stop the robots."
_LISTS = ("grammar", "synonyms", "phrases", "nouns", "misheard", "sides", "periods")


class Language(BaseModel):
    """A list of words is one string, with commas between its entries."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    rewrites: dict[str, str] = {}
    """A word as it is written, and what to read in its place."""
    endings: dict[str, str] = {}
    """An ending of a word, and the endings that its base form may have."""
    grammar: dict[str, str] = {}
    """By class: the words of a stop, a yes and a no, and those around numbers and names."""
    synonyms: dict[str, str] = {}
    """A word of a skill's phrases or arguments, and the other ways to say it."""
    misheard: dict[str, str] = {}
    """What speech recognition writes for a label, a number or a letter."""
    nouns: dict[str, str] = {}
    """By robot kind."""
    phrases: dict[str, str] = {}
    """By skill."""
    sides: dict[str, str] = {}
    periods: dict[str, str] = {}
    values: dict[str, int] = {}
    """What a word such as "twice" or "hourly" counts."""
    numbers: dict[str, int | float] = {}
    ordinals: dict[str, int] = {}
    units: dict[str, tuple[float, str]] = {}
    replies: dict[str, str] = {}


def entries(listed: str) -> list[str]:
    return [entry.strip() for entry in listed.split(",") if entry.strip()]


def placeholders(template: str) -> set[tuple[str, str | None]]:
    return {(name, form) for _, name, form, _ in Formatter().parse(template) if name is not None}


def load_languages(knowledge: Path | None, kinds: Iterable[Kind] = ()) -> dict[str, Language]:
    """Load the languages that ship, extended by the kinds' files and then by the site's `knowledge/languages`."""
    languages = dict(_shipped())
    folders = dict.fromkeys(folder for kind in kinds for folder in kind.languages)
    of_kinds = [path for folder in folders for path in sorted(folder.glob("*.toml"))]
    for layer in load_layers(of_kinds, knowledge, LANGUAGES, _read):
        path, own, code = layer.path, layer.content, layer.path.stem.lower()
        _check(path, own, languages[ENGLISH].grammar)
        _refuse_stops(path, own, _extended(languages.get(code, Language()), own))
        languages[code] = _extended(languages.get(code, Language()), own)
    return languages


@cache
def _shipped() -> Mapping[str, Language]:
    """A shipped language is `CODE.toml`, extended by a file for each subject in the folder `CODE`."""
    return {
        path.stem: reduce(_extended, map(_read, sorted(path.with_suffix("").glob("*.toml"))), _read(path))
        for path in sorted(FOLDER.glob("*.toml"))
    }


def _read(path: Path) -> Language:
    return validated(path, read_toml(path), Language)


def _check(path: Path, language: Language, classes: Iterable[str]) -> None:
    for name in language.grammar.keys() - set(classes):
        raise InputError(path, f"grammar.{name}", "there is no such class of words", did_you_mean(name, classes))
    for english, reply in language.replies.items():
        try:
            fits = placeholders(english) == placeholders(reply)
        except ValueError:
            fits = False
        if not fits:
            raise InputError(path, f"replies.{english}", "its {placeholders} differ", "Copy them from the English.")


def _refuse_stops(path: Path, own: Language, whole: Language) -> None:
    """Refuse a site's synonym that is also a word for stop, since the stop would win."""
    stops = {entry.lower() for name in ("core", "stop", "halt") for entry in entries(whole.grammar.get(name, ""))}
    for word, listed in own.synonyms.items():
        for entry in entries(listed):
            if word != "stop" and entry.lower() in stops:
                raise InputError(path, f"synonyms.{word}", f"“{entry}” is taken for a stop", STOP_REMEDY)


def _extended(base: Language, own: Language) -> Language:
    tables: dict[str, Any] = {}
    for name in Language.model_fields:
        old, new = getattr(base, name), getattr(own, name)
        tables[name] = old | {key: f"{old.get(key, '')},{v}" if name in _LISTS else v for key, v in new.items()}
    return Language(**tables)
