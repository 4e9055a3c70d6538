"""The parser's first stage: it splits text into lower-case words, numbers and marks, each with its position."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from robots.core.text import without_accents

_PIECE = re.compile(
    r"""(?x)
      (?:(?<![^\s(,\[])-)? (?: [0-9]+\.[0-9]+ | (?<![\w.])\.[0-9]+ | [0-9]+ )
    | (?:[^\W0-9_]|[\u0300-\u036f])+ (?:'[^\W0-9_]+)* | (?<=[0-9])'s\b
    | \.{2,} | [-=]+> | (?<!\S)-+(?!\w) | -{2,} | [^\w\s-]
    """
)
_PLAIN_WORDS = re.compile("[a-zà-öù-ü ]+")
_QUOTES = str.maketrans("’‘`´“”«»−", "''''\"\"\"\"-")
_MARKS = {"…": ",", "—": ",", "–": ",", "[": "(", "]": ")", "→": ">", "º": "°", "½": "0.5", "¼": "0.25", "¾": "0.75"}
_KEPT = frozenset(",.;:!?()/%°&+#@>")
POSSESSIVE = "'s"


@dataclass(frozen=True)
class Word:
    text: str
    start: int = 0
    end: int = 0


def normalise(text: str, rewrites: Mapping[str, str]) -> list[Word]:
    return [
        Word(word, *piece.span())
        for piece in _PIECE.finditer(text.translate(_QUOTES))
        for word in _read(unicodedata.normalize("NFC", piece[0].lower()), rewrites)
    ]


def spelled(text: str, rewrites: Mapping[str, str]) -> tuple[str, ...]:
    # Nearly all of the ten thousand entries of the language files are like this.
    if _PLAIN_WORDS.fullmatch(text) and rewrites.keys().isdisjoint(words := text.split()):
        return tuple(map(_folded, words))
    return tuple(word.text for word in normalise(text, rewrites))


def is_numeral(word: str) -> bool:
    return word[-1] in "0123456789" and word.lstrip("-").replace(".", "", 1).isdecimal()


def _read(piece: str, rewrites: Mapping[str, str]) -> Iterator[str]:
    piece = _MARKS.get(piece, piece)
    if piece in rewrites:
        yield from rewrites[piece].split()
    elif piece in _KEPT or piece == POSSESSIVE or is_numeral(piece):
        yield piece
    elif piece.endswith(POSSESSIVE):
        yield from (_folded(piece.removesuffix(POSSESSIVE)), POSSESSIVE)
    elif piece[0] in ".-=" and piece != "=":
        yield ">" if piece.endswith(">") else ","
    elif piece[0].isalnum() and (folded := _folded(piece)):
        yield folded


def _folded(word: str) -> str:
    if word.isascii() and word.isalpha():
        return word
    return "".join(letter for letter in without_accents(unicodedata.normalize("NFKC", word)) if letter.isalpha())
