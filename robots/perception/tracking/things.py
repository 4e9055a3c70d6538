"""From the words of an order to the detector's labels."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

from backends.vision.detection import PERSON
from robots.core.text import without_accents

_ARTICLES = {"a", "an", "the", "his", "her", "their", "some", "that", "um", "uma", "o", "os", "as"}
_ENDS_THE_NAME = {"in", "on", "under", "over", "at", "near", "and", "by", "of", "na", "no", "em", "e"}


@dataclass(frozen=True)
class HeldObject:
    labels: tuple[str, ...]
    """Empty if the detector does not know it."""
    unchecked: str = ""
    """The words that say more than a label does, such as a colour."""


def thing_named(text: str, labels: Iterable[str]) -> HeldObject:
    """Only the noun counts, so "orange vest" is no orange. It ends an English name, and begins a Portuguese one."""
    known = {label for label in labels if label and label != PERSON}
    said = [word for word in re.findall(r"\w+", text) if word.lower() not in _ARTICLES]
    words = _words(" ".join(takewhile(lambda word: word.lower() not in _ENDS_THE_NAME, said)))
    names = [(_words(label), label, "en") for label in known] + [name for name in _names() if name[1] in known]
    fits = [
        (len(name), start, label)
        for name, label, language in names
        if words[(start := 0 if language == "pt" else len(words) - len(name)) :][: len(name)] == name and name
    ]
    if not fits:
        return HeldObject(())
    length, start, _ = max(fits)
    found = {label for own, _, label in fits if own == length}
    return HeldObject(tuple(sorted(found)), " ".join(said[:start] + said[start + length :]))


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w+", without_accents(text.lower()))]


@cache
def _names() -> list[tuple[list[str], str, str]]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [
        (_words(name), label, language)
        for language, table in tables.items()
        for label, names in table.items()
        for name in names.split(",")
    ]
