"""Turns tokens into the numbers that the tagger takes. Training and reading both use it."""

import zlib
from collections.abc import Sequence

from agents.language.parser.entities import AXES, EntityPass
from agents.language.parser.tokens import Token

SUFFIXES = 512
NUMBER_SIZES = ("negative", "zero", "fraction", "one", "two", "few", "tens", "angle", "many")
SPECIAL_WORDS = ("unknown", "name", *NUMBER_SIZES)
FLAGS = (
    *("word", "number", "number robot", "ordinal", "clock", "period", "cell", "place", "part", "code", "zone"),
    *("quantity", "quantity m", "quantity s", "quantity long", "quantity degrees", "quantity m/s", "quantity %"),
    *("index", "index aisle", "index pile", "index axis", "phrase", "phrase inflected"),
    *(f"{who} {body}".strip() for who in ("robot", "robots", "plural") for body in ("", "flies", "walks", "lifts")),
)
SHAPES = ("lower", "capital", "upper", "quoted")
_FLAG_IDS = {flag: number for number, flag in enumerate(FLAGS)}
_LONG_S = 60
_QUOTES = '"“”«»'


def features(tokens: Sequence[Token], text: str, entities: EntityPass) -> list[tuple[int, int, int, int]]:
    """Give each token's word, flag, ending and shape. A one-word name keeps its word, since it may be meant as that."""
    rows, is_quoted, seen = [], False, 0
    for token in tokens:
        is_quoted ^= sum(mark in _QUOTES for mark in text[seen : token.start]) % 2 == 1
        seen, written = token.start, text[token.start : token.end]
        shape = 3 if is_quoted else 2 if written.isupper() else int(written[:1].isupper())
        is_worded = token.kind in ("word", "part") and len(token.text) > 3
        suffix = 1 + zlib.crc32(token.text[-3:].encode()) % (SUFFIXES - 1) if is_worded else 0
        rows.append((_word(token, entities), _FLAG_IDS[_flag(token, entities)], suffix, shape))
    return rows


def _word(token: Token, entities: EntityPass) -> int:
    ids = entities.lexicon.vocabulary.ids
    if token.text in ids and token.kind != "phrase":
        return len(SPECIAL_WORDS) + ids[token.text]
    if token.kind == "number":
        return SPECIAL_WORDS.index(_size(token.value))
    if token.kind != "word":
        return SPECIAL_WORDS.index("name")
    known = [ids[form] for form in (*entities.lexicon.forms(token.text), token.text.partition(" ")[0]) if form in ids]
    return len(SPECIAL_WORDS) + min(known) if known else SPECIAL_WORDS.index("unknown")


def _size(number: float) -> str:
    if number < 0 or number % 1:
        return "negative" if number < 0 else "fraction"
    if number < 30:
        return ("zero", "one", "two")[int(number)] if number < 3 else "few" if number < 10 else "tens"
    return "angle" if number % 15 == 0 and number <= 360 else "many"


def _flag(token: Token, entities: EntityPass) -> str:
    match token.kind:
        case "number":
            detail = "robot" * (token.value in entities.names.numbers.values())
        case "quantity":
            detail = "long" if token.label == "s" and token.value >= _LONG_S else token.label
        case "index":
            detail = "axis" if token.label in AXES else token.label
        case "phrase":
            detail = "inflected" * token.value.is_inflected
        case "robot" | "robots":
            bodies = {entities.names.bodies[robot] for robot in token.value}
            who, body = "plural" if token.label == "plural" else token.kind, "" if len(bodies) > 1 else min(bodies)
            return f"{who} {body}".strip()
        case _:
            detail = ""
    return flag if (flag := f"{token.kind} {detail}") in _FLAG_IDS else token.kind
