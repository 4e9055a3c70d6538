"""Finds the known word behind a typo or a mishearing, and declines when two are as likely."""

from collections.abc import Collection
from itertools import groupby

from jellyfish import jaro_winkler_similarity, metaphone
from rapidfuzz import process
from rapidfuzz.distance import OSA

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, col + row / 2) for row, keys in enumerate(_KEY_ROWS) for col, key in enumerate(keys)}
_SHORT = 5
_LONG = 8
_LIKENESS = 0.72


def nearest(word: str, known: Collection[str]) -> list[str]:
    """The known words that are the likeliest to have been meant; more than one if they are level."""
    squeezed = {"".join(letter * min(most, len(list(run))) for letter, run in groupby(word)) for most in (1, 2)}
    if found := [each for each in squeezed if each in known and (len(each) > 2 or len(word) > 3 or each == word[:-1])]:
        return [max(found, key=len)]
    if len(word) < 3:
        return []
    close = process.extract(word, known, scorer=OSA.distance, score_cutoff=1 + (len(word) >= _LONG), limit=12)
    ranked = [(rank, other) for other, edits, _ in close if (rank := _unlikeliness(word, other, edits))]
    return [other for rank, other in ranked if rank == min(ranked)[0]]


def _unlikeliness(word: str, other: str, edits: float) -> int | None:
    if edits > 1:
        return 5 if word[:2] == other[:2] and len(word) > _LONG else None
    if sorted(word) == sorted(other):
        return 1
    if (word[0] != other[0] and len(word) < _LONG - 1) or len(other) < 4:
        return None
    if len(word) != len(other):
        return 2 if len(word) < len(other) else 3
    typed, meant = next(pair for pair in zip(word, other, strict=True) if pair[0] != pair[1])
    return 4 if len(word) > _SHORT or _neighbours(typed, meant) else None


def _neighbours(one: str, other: str) -> bool:
    if one not in _KEYS or other not in _KEYS:
        return False
    return all(abs(a - b) <= 1 for a, b in zip(_KEYS[one], _KEYS[other], strict=True))


def mistyped(word: str, meant: str) -> bool:
    """The word itself, or with a letter dropped, doubled, swapped with the next, or struck on a neighbouring key."""
    if not one_edit_apart(word, meant):
        return False
    if len(word) > len(meant):
        return any(word == meant[: i + 1] + meant[i:] for i in range(len(meant)))
    swapped = sorted(word) == sorted(meant)
    return (
        len(word) < len(meant) or swapped or all(a == b or _neighbours(a, b) for a, b in zip(word, meant, strict=True))
    )


def sound(word: str) -> str:
    return metaphone(word)


def sounds_like(word: str, name: str) -> bool:
    return sound(word) == sound(name) and jaro_winkler_similarity(word, name) >= _LIKENESS


def sounds_nearly_like(word: str, name: str) -> bool:
    """A name with this many consonants is still known with one of them misheard."""
    heard, meant = sound(word), sound(name)
    return len(meant) > _SHORT and heard[:1] == meant[:1] and one_edit_apart(heard, meant)


def one_slip_apart(word: str, name: str) -> bool:
    return word[0] == name[0] and one_edit_apart(word, name)


def one_edit_apart(word: str, other: str) -> bool:
    return OSA.distance(word, other, score_cutoff=1) <= 1
