"""Matches words against the phrases of a language's `[jobs]` table, or of another that is written like it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from agents.language.parser.language import entries
from agents.language.parser.lexicon import Key, Lexicon
from agents.language.parser.normalise import Word, normalise
from robots.site.model import Site

Slots = Mapping[str, object]
"""The value of each slot that a match has filled, and True for each class that it went through."""
_MARKS = frozenset(",;!?()")
_DEEPEST = 5
_LONGEST_NAME = 8


@dataclass(frozen=True)
class _Part:
    options: tuple[Key, ...]
    slot: str
    is_optional: bool


class JobGrammar:
    """One language's phrases, with one site's places. Any thread may call it."""

    def __init__(self, site: Site, lexicon: Lexicon, table: Mapping[str, str] | None = None) -> None:
        self.lexicon = lexicon
        self._classes = {
            name: [tuple(map(self._part, phrase.split())) for phrase in entries(listed)]
            for name, listed in (table or lexicon.language.jobs).items()
        }
        places = (place for zone in site.zones.values() for place in zone.places.values())
        self._places = {lexicon.key(name): place.name for place in places for name in (place.name, *place.aliases)}

    def words(self, text: str) -> list[Word]:
        words = [word for word in normalise(text, self.lexicon.language.rewrites) if word.text not in _MARKS]
        return words[:-1] if words and words[-1].text == "." else words

    def matches(self, name: str, words: Sequence[Word], at: int, depth: int = 0) -> Iterator[tuple[int, Slots]]:
        """Yield each way in which a class or a slot fits the words from `at` on, with the index after it."""
        if name in self._classes:
            for phrase in self._classes[name] if depth < _DEEPEST else ():
                yield from ((end, {name: True, **slots}) for end, slots in self._phrase(phrase, words, at, depth + 1))
        else:
            yield from ((end, {name: value}) for end, value in self._values(name, words, at))

    def skipping(self, words: Sequence[Word], at: int, *names: str) -> int:
        """Return the index after all the entries of these classes that stand in a row from `at` on."""
        while (end := max((end for name in names for end, _ in self.matches(name, words, at)), default=at)) > at:
            at = end
        return at

    def _part(self, written: str) -> _Part:
        body = written.removesuffix("?")
        if body.startswith("{"):
            return _Part((), body.strip("{}"), body != written)
        return _Part(tuple(map(self.lexicon.key, body.split("|"))), "", body != written)

    def _phrase(
        self, parts: Sequence[_Part], words: Sequence[Word], at: int, depth: int
    ) -> Iterator[tuple[int, Slots]]:
        if not parts:
            yield at, {}
            return
        part = parts[0]
        found = list(self.matches(part.slot, words, at, depth)) if part.slot else []
        found += [(at + len(key), {}) for key in part.options if _texts(words, at, len(key)) == key]
        for end, slots in found + [(at, {})] * part.is_optional:
            yield from ((last, {**slots, **more}) for last, more in self._phrase(parts[1:], words, end, depth))

    def _values(self, slot: str, words: Sequence[Word], at: int) -> Iterator[tuple[int, object]]:
        if at >= len(words):
            return
        text, numbers = words[at].text, self.lexicon.language.numbers
        if slot == "robot":
            yield len(words), words[at].start
        elif slot in ("place", "from", "to"):
            keys = (_texts(words, at, length) for length in range(min(_LONGEST_NAME, len(words) - at), 0, -1))
            yield from ((at + len(key), self._places[key]) for key in keys if key in self._places)
        elif text.isascii() and text.replace(".", "", 1).isdecimal() and len(text) < 12:
            if slot == "number" or (text.isdecimal() and (slot == "hour" or len(text) == 2)):
                yield at + 1, float(text)
        elif text in numbers and slot != "minute":
            yield at + 1, float(numbers[text])


def _texts(words: Sequence[Word], at: int, length: int) -> Key:
    return tuple(word.text for word in words[at : at + length])
