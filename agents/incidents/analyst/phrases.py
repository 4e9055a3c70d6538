"""Finds thousands of phrases in a line in one pass, whatever their case, accents, punctuation and word endings.

In a phrase, `(a|b c|)` is a choice, `#` is any number and `...` is a gap of up to `MAX_GAP` words. "The", "is" and
their like are skipped, and "unable to", "failed to" and "could not" all read as "cannot".
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, product
from math import prod
from typing import Generic, NamedTuple, TypeVar

from robots.core.text import without_accents

T = TypeVar("T")
Stemmer = Callable[[str], str]
MAX_GAP = 6
MAX_WORDS = 160
MAX_SPELLINGS = 5000
_GAP, _NUMBER = "...", "#"
_WORD = re.compile(r"0x[0-9a-fA-F]+|[A-Z]{2,}s\b|[A-Z]+(?![a-z])|[A-Z]?[a-zà-ÿ]+|\d+(?:\.\d+)?|[\u3040-\u9fff]")
_PHRASE_WORD = re.compile(r"\.\.\.|#|<[a-z]+>|" + _WORD.pattern)
_CHOICE = re.compile(r"\(([^()]*)\)")
_ENDING = re.compile(r"(?<=...)(?:(?<!s)s|ing|ed|ures?|ly)$|(?<=...)(?<=ss)es$")
_FILLERS = frozenset({"the", "an", "is", "was", "are", "were", "has", "have", "had", "been", "be", "being", "its"})
_SAME = {
    pair: word
    for word, pairs in {
        "cannot": "can not,can t,could not,couldn t,unable to,failed to,fail to,fails to,failure to",
        "not": "did not,didn t,does not,doesn t,do not,don t,isn t,wasn t,aren t,hasn t,haven t,won t,will not",
        "timeout": "time out,timed out,times out",
    }.items()
    for pair in map(tuple, map(str.split, pairs.split(",")))
}


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Strip a word's ending, so that its forms match each other."""
    root = _ENDING.sub("", word.replace("isation", "ization").replace("ised", "ized"))
    if len(root) > 3 and (root[-1] == "e" or root[-1] == root[-2] != "s"):
        return root[:-1]
    return root


def singular(word: str) -> str:
    """Strip only a plural s. Unlike with `stem`, a timer that fired is then no fire, and a PIN has pinned nobody."""
    return word.removesuffix("s") if len(word) > 3 else word


def words(text: str) -> list[str]:
    """Split text into words, so that `RobotLostError`, `robot_lost_error` and `the robot is lost: error` are equal."""
    return _evened(word.lower() for word in _WORD.findall(without_accents(text))[:MAX_WORDS])


def plain_words(text: str) -> Iterator[str]:
    """Split text into lower-case words and no more, for a quick look at a line before it is read."""
    return map(str.lower, _WORD.findall(without_accents(text)))


def _evened(said: Iterable[str]) -> list[str]:
    line: list[str] = []
    for word in said:
        if line and (same := _SAME.get((line[-1], word))):
            line[-1] = same
        elif word not in _FILLERS:
            line.append(word)
    return line


def spellings(phrase: str, stem: Stemmer = stem) -> Iterator[list[str]]:
    """Yield each way to say the phrase, as stems. Raises ValueError for a phrase that cannot be used."""
    pieces = _CHOICE.split(without_accents(phrase))
    if any(mark in piece for piece in pieces[::2] for mark in "()|"):
        raise ValueError("a choice is written (a|b), and cannot hold another")
    choices = [piece.split("|") if n % 2 else [piece] for n, piece in enumerate(pieces)]
    if prod(map(len, choices)) > MAX_SPELLINGS:
        raise ValueError(f"it has more than {MAX_SPELLINGS} spellings")
    options = ([[word.lower() for word in _PHRASE_WORD.findall(option)] for option in each] for each in choices)
    for picked in product(*options):
        stems = list(map(stem, _evened(chain.from_iterable(picked))))
        if not stems or _GAP in (stems[0], stems[-1]) or stems.count(_GAP) > 2:
            raise ValueError("it must begin and end with a word, and have two gaps at most")
        yield stems


class Hit(NamedTuple, Generic[T]):
    """One phrase that was found in a line."""

    meaning: T
    places: tuple[int, ...]
    """The positions of the words that matched."""


class _Node(Generic[T]):
    __slots__ = ("meanings", "next")

    def __init__(self) -> None:
        self.meanings: tuple[T, ...] = ()
        self.next: dict[str, _Node[T]] = {}


class PhraseTrie(Generic[T]):
    """A trie of stems. Once filled it is only read, so threads may share it."""

    def __init__(self, stem: Stemmer = stem) -> None:
        self._root: _Node[T] = _Node()
        self._stem = stem
        self.stems: set[str] = set()
        """Every word of every phrase."""

    def add(self, phrase: str, meaning: T) -> None:
        for stems in spellings(phrase, self._stem):
            node = self._root
            self.stems.update(stems)
            for word in stems:
                node = node.next.get(word) or node.next.setdefault(word, _Node())
            if meaning not in node.meanings:
                node.meanings += (meaning,)

    def find(self, line: list[str], nouns: Mapping[str, Sequence[str]] | None = None) -> list[Hit[T]]:
        """Find every phrase. `nouns` gives the classes, such as `<person>`, that a word may also stand for."""
        steps = [_steps_from(line, place, self._stem) for place in range(len(line))] + [[]]
        for place, word in enumerate(line if nouns else ()):
            steps[place] += [(noun, (place,)) for noun in (nouns or {}).get(word, ())]
        hits: list[Hit[T]] = []
        waiting: list[tuple[_Node[T], int, tuple[int, ...]]] = [(self._root, n, ()) for n in range(len(line))]
        seen = set()
        while waiting:
            node, place, places = waiting.pop()
            for key, covered in steps[place]:
                if (child := node.next.get(key)) is None:
                    continue
                matched, after = places + covered, covered[-1] + 1
                hits += [Hit(meaning, matched) for meaning in child.meanings]
                waiting.append((child, after, matched))
                if gap := child.next.get(_GAP):
                    for start in range(after, min(after + MAX_GAP + 1, len(line))):
                        if (gap, start) not in seen:
                            seen.add((gap, start))
                            waiting.append((gap, start, matched))
        return hits[::-1]


def _steps_from(line: list[str], place: int, stem: Stemmer) -> list[tuple[str, tuple[int, ...]]]:
    """List the trie keys at one word. Two words may stand for one, so that `estop` finds `E-Stop`."""
    word = line[place]
    steps: list[tuple[str, tuple[int, ...]]] = [(stem(word), (place,))]
    if word[0].isdigit():
        steps.append((_NUMBER, (place,)))
    elif (
        place + 1 < len(line) and line[place + 1].isalpha() and (joined := stem(word + line[place + 1])) != steps[0][0]
    ):
        steps.append((joined, (place, place + 1)))
    return steps


def longest(hits: list[Hit[T]]) -> list[Hit[T]]:
    """Drop the hits that lie within a longer one: `estop check-in` is not an `estop`."""
    spans = {frozenset(hit.places) for hit in hits}
    outer = {span for span in spans if not any(span < other for other in spans)}
    return [hit for hit in hits if frozenset(hit.places) in outer]
