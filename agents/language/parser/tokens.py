"""The tokens that the parser's stages pass to each other, and functions to search them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

TokenKind = Literal[
    "word",
    "number",
    "ordinal",
    "unit",
    "quantity",
    "index",
    "cell",
    "place",
    "stranger",
    "robot",
    "zone",
    "text",
    "route",
]
Role = Literal["", "at", "from", "to", "goal", "via", "avoid", "except"]
LOCATED = ("place", "stranger", "cell", "index")
VALUES = (*LOCATED, "number", "ordinal", "quantity", "text", "route")
PREPOSITIONS = ("to", "from", "at", "for", "of", "via", "with")


@dataclass(frozen=True)
class Token:
    text: str
    start: int = 0
    end: int = 0
    kind: TokenKind = "word"
    value: Any = None
    """A number, a cell, a name, or the ids of the robots that are meant."""
    label: str = ""
    """A quantity's unit, or what an index counts."""
    senses: frozenset[str] = frozenset()
    """The words of skills' phrases that it can stand for."""
    tags: frozenset[str] = frozenset()
    """Its classes in the language file, and what the stages have found out about it."""
    role: Role = ""

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def tagged(self, *tags: str) -> "Token":
        return replace(self, tags=self.tags.union(tags))

    def untagged(self, *tags: str) -> "Token":
        return replace(self, tags=self.tags.difference(tags))

    @property
    def plain(self) -> bool:
        """A word that neither the grammar nor any skill has a use for."""
        return self.kind == "word" and self.tags <= _PLAIN

    @property
    def is_value(self) -> bool:
        return self.kind in VALUES and not self.has("filler")

    @property
    def is_verb(self) -> bool:
        return self.has("verb") and not self.has("filler")


_PLAIN = frozenset(("unseen", "common", "inflected", "guessed", "person", "state", "reassure", "blocked", "choose"))
NOTHING = Token("", tags=frozenset({"edge"}))


def at(tokens: Sequence[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else NOTHING


def any_has(tokens: Iterable[Token], *tags: str) -> bool:
    return any(token.has(*tags) for token in tokens)


def of_kind(tokens: Iterable[Token], *kinds: str) -> list[Token]:
    return [token for token in tokens if token.kind in kinds]


def joined(tokens: Sequence[Token], kind: TokenKind, value: object, label: str = "") -> Token:
    text = " ".join(token.text for token in tokens)
    return Token(text, min(t.start for t in tokens), max(t.end for t in tokens), kind, value, label)


def skipping(tokens: Sequence[Token], index: int, step: int, *tags: str) -> int:
    """The first index, from this one and in this direction, whose token has none of the tags."""
    while at(tokens, index).has(*tags):
        index += step
    return index


def as_written(tokens: Sequence[Token], text: str) -> str:
    return text[min(token.start for token in tokens) : max(token.end for token in tokens)]
