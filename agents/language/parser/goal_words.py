"""Encodes a sentence as one letter for each word, so that goals can be matched with regular expressions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from agents.language.parser.language import entries
from agents.language.parser.lexicon import Key, Lexicon
from agents.language.parser.normalise import is_numeral, normalise
from agents.language.parser.quantities import read_numbers
from agents.language.parser.route_words import OTHER, Spelling
from agents.language.parser.tokens import Token, at

LETTERS = {
    "take": "K",
    "deliver": "D",
    "move": "M",
    "collect": "C",
    "drop": "V",
    "clear": "E",
    "load": "L",
    "unload": "U",
    "parcel": "x",
    "parcels": "X",
    "bales": "b",
    "aisle": "a",
    "pile": "p",
    "from": "f",
    "to": "t",
    "at": "@",
    "through": "-",
    "all": "*",
    "each": "e",
    "using": "w",
    "without": "m",
    "also": "+",
    "goal": "G",
    "finish": "F",
    "stop": "S",
    "status": "H",
    "small": " ",
}
"""By class of a language's `[goals]` table. Words whose letter is a space are passed over."""
_OF_KINDS = {"number": "N", "ordinal": "O", "robot": "R", "place": "P", "zone": "Z"}
_OF_GRAMMAR = {
    "asking": "?",
    "instead_of": "i",
    "not": "n",
    "no": "!",
    "correction": "!",
    "and": "&",
    "comma": "&",
    "period": "&",
    "determiner": " ",
    "please": "~",
    "thanks": " ",
    "now": " ",
    "hesitation": " ",
}
_BALES_BETWEEN_PLACES = re.compile("[^a]*b(?:fPt[PT]|fTtP|tPf[PT]|tTfP)[^a]*")
"""These are deliveries, as those of parcels are."""
_LONGEST_KEY = 6
_LONGEST_NUMERAL = 9


def spell(text: str, lexicon: Lexicon) -> Spelling:
    """`T` is the truck, and one `R` holds a whole list of robots. A polite question loses its mark."""
    tokens = [replace(t, label="N") if t.kind == "number" else t for t in read_numbers(list(_looked_up(text, lexicon)))]
    passed = " ~?" if any(token.label == "~" for token in tokens[:2]) else " ~"
    tokens = _with_robots([token for token in _dashed(tokens, text) if token.label not in passed], lexicon)
    tokens = [token for index, token in enumerate(tokens) if not token.label == at(tokens, index + 1).label == "&"]
    tokens = [
        replace(t, label="!") if t.has("no") and at(tokens, i + 1).label == "&" else t for i, t in enumerate(tokens)
    ]
    letters = "".join(token.label for token in tokens)
    if _BALES_BETWEEN_PLACES.fullmatch(letters):
        tokens = [replace(t, label="X" if t.text.endswith("s") else "x") if t.label == "b" else t for t in tokens]
    return Spelling(tuple(tokens[letters.startswith("&") : len(letters.rstrip("&"))]))


@lru_cache(maxsize=16)
def _known(lexicon: Lexicon) -> dict[Key, Token]:
    known = {key: lettered for key, token in lexicon.known.items() if (lettered := _lettered(token))}
    for name, listed in lexicon.language.goals.items():
        for key in map(lexicon.key, entries(listed) if name in LETTERS else ()):
            if key not in known or known[key].kind == "word":
                known[key] = Token(" ".join(key), label=LETTERS[name])
    return known


def _lettered(token: Token) -> Token | None:
    if token.kind in _OF_KINDS:
        return replace(token, label="T" if token.kind == "place" and "truck" in token.senses else _OF_KINDS[token.kind])
    letter = next((letter for tag, letter in _OF_GRAMMAR.items() if token.has(tag)), None)
    return replace(token, label=letter) if letter else None


def _looked_up(text: str, lexicon: Lexicon) -> Iterator[Token]:
    words, known, index = normalise(text, lexicon.language.rewrites), _known(lexicon), 0
    texts = [_meant(word.text, lexicon) for word in words]
    while index < len(words):
        keys = (tuple(texts[index : index + length]) for length in range(_LONGEST_KEY, 0, -1))
        key = next((key for key in keys if key in known), (texts[index],))
        token = known.get(key) or _unlisted(key[0], lexicon)
        start, end = words[index].start, words[index + len(key) - 1].end
        if token.kind == "place" and token.has("determiner") and not (index and text[start].isupper()):
            token = Token(token.text, label=" ")
        yield replace(token, start=start, end=end)
        index += len(key)


def _meant(word: str, lexicon: Lexicon) -> str:
    seen = (word,) in _known(lexicon) or word in lexicon.words or word in lexicon.own_words
    return word if seen or not word.isalpha() or any(lexicon.base_forms(word)) else lexicon.respelled(word) or word


def _unlisted(word: str, lexicon: Lexicon) -> Token:
    if is_numeral(word) and len(word) <= _LONGEST_NUMERAL:
        return Token(word, kind="number", value=int(number) if (number := float(word)).is_integer() else number)
    for base, tells in lexicon.base_forms(word):
        if (token := _known(lexicon).get((base,))) and (token.kind == "robot" or not tells):
            return token
    return Token(word, label=OTHER)


def _dashed(tokens: Sequence[Token], text: str) -> Iterator[Token]:
    """Gives back the dash of "2-4", which the first stage drops or reads as a comma."""
    yield from tokens[:1]
    for before, token in pairwise(tokens):
        if before.kind == token.kind == "number" and text[before.end : token.start] == "-":
            yield Token("-", before.end, token.start, label="-")
        dash = before.kind == "number" and re.match(r"[-–]\s*\d", text[token.start :])
        yield replace(token, label="-") if dash and token.label == "&" else token


def _with_robots(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """A number that no robot has leaves the whole list without a value."""
    letters = "".join(token.label for token in tokens)
    for match in reversed(list(re.finditer(r"R(?:N(?:&+N(?![Xxbft@]))*)?(?:&+R(?:N(?:&+N(?![Xxbft@]))*)?)*", letters))):
        listed = tokens[match.start() : match.end()]
        groups: list[tuple[str, ...]] = []
        family: tuple[str, ...] = ()
        for index, token in enumerate(listed):
            if token.kind == "robot":
                family = token.value
                groups += [family] * (at(listed, index + 1).kind != "number")
            elif token.kind == "number":
                groups.append(tuple(robot for robot in family if lexicon.numbers.get(robot) == token.value))
        robots = tuple(dict.fromkeys(robot for group in groups for robot in group)) if all(groups) else ()
        tags = listed[0].tags & {"robot"} if len(listed) == 1 else frozenset()
        tokens[match.start() : match.end()] = [
            Token("", listed[0].start, listed[-1].end, "robot", robots, "R", tags=tags)
        ]
    return tokens
