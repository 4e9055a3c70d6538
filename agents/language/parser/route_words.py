"""Encodes a sentence as one letter for each word, so that routes can be matched with regular expressions.

The later stages cannot serve here: they read "spot two down" as a robot, and "up 2, 3 left" as a cell.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from agents.language.parser.language import entries
from agents.language.parser.lexicon import Key, Lexicon
from agents.language.parser.normalise import Word, is_numeral, normalise
from agents.language.parser.quantities import read_numbers
from agents.language.parser.tokens import Token, at

LETTERS = {
    "left": "H",
    "right": "H",
    "up": "V",
    "down": "V",
    "top": "S",
    "bottom": "S",
    "north": "K",
    "south": "K",
    "east": "K",
    "west": "K",
    "cells": "c",
    "row": "r",
    "column": "l",
    "range": "-",
    "to": "t",
    "from": "f",
    "at": "@",
    "by": "b",
    "go": "g",
    "straight": "s",
    "follow": "F",
    "route": "L",
    "listed": "e",
    "in_turn": "o",
    "small": " ",
    "approach": "v",
    "keep": "k",
    "wall": "w",
    "waypoint": "y",
    "is": "=",
    "keep_out": "O",
    "keep_outs": "Q",
    "stay_out": "W",
    "close": "X",
    "lift": "Y",
    "open": "U",
    "mark": "m",
}
"""By class of a language's `[routes]` table. Words whose letter is a space are passed over."""
_OF_KINDS = {"number": "N", "robot": "R", "place": "P", "zone": "Z"}
_OF_GRAMMAR = {
    "asking": "?",
    "period": ".",
    "then": ">",
    "and": "&",
    "comma": ",",
    "unit": "u",
    "cargo": "x",
    "not": "n",
    "no": "!",
    "correction": "!",
    "all": "*",
    "indefinite": "A",
    "determiner": " ",
    "it": "i",
    "please": " ",
    "thanks": " ",
    "now": " ",
}
OTHER = "_"
_CELL = re.compile(r"c?\(N,?N\)|cN,?N|c?\(?rN,?lN\)?|c?\(?lN,?rN\)?|(?<=[tLe:M>&])N,N(?![cHVKu])")
_PASTED = "move_to_cell"
_LONGEST_KEY = 6
_LONGEST_NUMERAL = 9


@dataclass(frozen=True)
class Spelling:
    """`A` is an article that may be a place's name, `C` a cell, and `M` a pasted `move_to_cell`."""

    tokens: tuple[Token, ...]
    """Each has its letter as its label."""

    @property
    def letters(self) -> str:
        return "".join(token.label for token in self.tokens)

    def within(self, match: re.Match[str], letters: str) -> list[Token]:
        return [token for token in self.tokens[match.start() : match.end()] if token.label in letters]

    def with_cells(self) -> "Spelling":
        tokens = list(self.tokens)
        for match in reversed(list(_CELL.finditer(self.letters))):
            cell = [number.value for number in self.within(match, "N")][:: -1 if re.search("l.*r", match[0]) else 1]
            first, last = tokens[match.start()], tokens[match.end() - 1]
            tokens[match.start() : match.end()] = [Token("", first.start, last.end, "cell", tuple(cell), "C")]
        return Spelling(tuple(replace(t, label=",") if t.label in "():" else t for t in tokens))


class RouteWords:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        known = {key: lettered for key, token in lexicon.known.items() if (lettered := _lettered(token))}
        for name, listed in lexicon.language.routes.items():
            for key in map(lexicon.key, entries(listed) if name in LETTERS else ()):
                if key not in known or known[key].kind == "word":
                    known[key] = Token(" ".join(key), value=name, label=LETTERS[name])
        self._known: Mapping[Key, Token] = known | {(mark,): Token(mark, label=mark) for mark in "():>"}

    def spell(self, text: str) -> Spelling:
        tokens = read_numbers(list(self._looked_up(normalise(text, self._lexicon.language.rewrites), text)))
        tokens = [replace(token, label="N") if token.kind == "number" else token for token in tokens]
        return Spelling(tuple(token for token in self._numbered(_dashed(tokens, text), text) if token.label != " "))

    def _looked_up(self, words: Sequence[Word], text: str) -> Iterator[Token]:
        texts, index = [word.text for word in words], 0
        while index < len(words):
            length, token = self._longest(texts[index : index + _LONGEST_KEY])
            if text[words[index].start : words[index].start + len(_PASTED)].lower() == _PASTED:
                length, token = 3, Token(_PASTED, label="M")
            elif token.kind == "number" and text.endswith("=-", 0, words[index].start):
                token = replace(token, value=-token.value)
            yield replace(token, start=words[index].start, end=words[min(index + length, len(words)) - 1].end)
            index += length

    def _longest(self, words: Sequence[str]) -> tuple[int, Token]:
        for length in range(len(words), 0, -1):
            if token := self._known.get(tuple(words[:length])):
                return length, token
        if is_numeral(words[0]) and len(words[0]) <= _LONGEST_NUMERAL:
            number = float(words[0])
            return 1, Token(words[0], kind="number", value=int(number) if number.is_integer() else number)
        bases = (self._known.get((base,)) for base, _ in self._lexicon.base_forms(words[0]))
        return 1, next((t for t in bases if t and t.label in "uxR"), Token(words[0], label=OTHER))

    def _numbered(self, tokens: Sequence[Token], text: str) -> Iterator[Token]:
        """The 2 of "courier 2 down" is part of the name, and that of "spot 2 down" is not, if there is one Spot."""
        index = 0
        while index < len(tokens):
            token, number = tokens[index], at(tokens, index + 1)
            if token.kind == "robot" and number.kind == "number":
                own = tuple(robot for robot in token.value if self._lexicon.numbers.get(robot) == number.value)
                rest = "".join(later.label for later in tokens[index + 2 : index + 10])
                counts = re.match(r"c|[HVK][,>&]+g?N" if own else "[cHVKt]", rest) and text[token.end].isspace()
                if len(token.value) > 1 or not counts:
                    token, index = replace(token, value=own, end=number.end), index + 1
            yield token
            index += 1


def _lettered(token: Token) -> Token | None:
    if token.kind in _OF_KINDS:
        return replace(token, label="A" if token.kind == "place" and token.has("determiner") else _OF_KINDS[token.kind])
    letter = next((letter for tag, letter in _OF_GRAMMAR.items() if tag in token.tags), None)
    return replace(token, label=letter) if letter else None


def _dashed(tokens: Sequence[Token], text: str) -> list[Token]:
    """Gives back the dash of "3-6", which the first stage drops or reads as a comma."""
    done = list(tokens[:1])
    for before, token in pairwise(tokens):
        between_numbers = before.kind == "number" and text[token.end :].lstrip()[:1].isdecimal()
        if between_numbers and text[token.start : token.end] in ("-", "–"):
            token = replace(token, label="-")
        elif before.kind == token.kind == "number" and text[before.end : token.start] == "-":
            done.append(Token("-", before.end, token.start, label="-"))
        done.append(token)
    return done
