"""The words that the tagger knows. They also tell a real word from a slip, and one language from another."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).with_name("weights")
WORDS = FOLDER / "words.txt"
CODES = {"e": "en", "p": "pt"}
_BASIC, _COMMON = 300, 2000
"""How many of the commonest words count as that."""


@dataclass(frozen=True)
class Vocabulary:
    """A line of the file is a word and a letter for each language that has it, a capital if the patterns use it.

    The commonest words come first.
    """

    ids: dict[str, int]
    marks: list[str]

    def languages(self, word: str) -> set[str]:
        marks = self.marks[self.ids[word]] if word in self.ids else ""
        return {CODES[mark.lower()] for mark in [mark for mark in marks if mark.isupper()] or marks}

    def is_basic(self, word: str) -> bool:
        return self.ids.get(word, _BASIC) < _BASIC

    def is_common(self, word: str) -> bool:
        return self.ids.get(word, _COMMON) < _COMMON

    def is_rare(self, word: str) -> bool:
        """Tell whether no pattern has the word."""
        return word not in self.ids or self.marks[self.ids[word]].islower()

    def trained_on(self) -> list[str]:
        return [word for word, marks in zip(self.ids, self.marks, strict=True) if not marks.islower()]


@cache
def load_vocabulary(path: Path = WORDS) -> Vocabulary:
    fields = path.read_text(encoding="utf-8").split()
    return Vocabulary({word: number for number, word in enumerate(fields[::2])}, fields[1::2])
