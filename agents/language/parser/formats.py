"""Reads what is a format and no language, so that its length and its words do not matter to the tagger."""

import re
from collections.abc import Sequence

from agents.language.parser.clauses import Clause, made_item
from agents.language.parser.tokens import Token, of_kind

_PASTED = re.compile(r"move_to_cell\W+row\W*?(-?\d{1,6})\W+col\W*?(-?\d{1,6})", re.IGNORECASE)
_NOTE = re.compile(r"\s*(note|nota)\b[^:.]{0,30}:\s*(?=\S)", re.IGNORECASE)
_WAYS = ("up", "down", "left", "right", "north", "south", "east", "west")
_BETWEEN_LEGS = ("go", ",", ".", ";", "and", "then", "cell", "cells")


def headed_note(tokens: Sequence[Token], text: str) -> list[Clause]:
    """Read "note: …", whatever follows."""
    if not (head := _NOTE.match(text)):
        return []
    words = made_item("text", Token(text[head.end() :], head.end(), len(text)))
    own = tuple(token for token in tokens if token.end <= head.end())
    return [Clause("note", (words,), tokens=own, said=text, chances=(("note", 1.0),))]


def pasted_route(tokens: Sequence[Token], text: str) -> list[Clause]:
    """Read the lines of a plan file."""
    cells = [Token(line[0], kind="cell", value=(int(line[1]), int(line[2]))) for line in _PASTED.finditer(text)]
    robots = (made_item("robot", token) for token in of_kind(tokens, "robot"))
    items = (*robots, made_item("straight", Token("")), *(made_item("to", cell) for cell in cells))
    return [Clause("go", items)] if cells else []


def listed_legs(tokens: Sequence[Token]) -> list[Clause]:
    """Read nothing but legs, as in "2 up, 3 left, 1 down"."""
    said = [token for token in tokens if token.text not in _BETWEEN_LEGS]
    clauses = []
    for leg in (said[start : start + 2] for start in range(0, len(said), 2)):
        counts, ways = of_kind(leg, "number"), [token for token in leg if token.text in _WAYS]
        if not (counts and ways and type(counts[0].value) is int):
            return []
        clauses.append(Clause("move", (made_item("amount", counts[0]), made_item(ways[0].text, ways[0]))))
    return clauses if clauses[1:] else []
