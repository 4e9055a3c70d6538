"""Uses an embedding model to find the known verb that is closest in meaning to an unknown word."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from agents.language.meaning import Order, ParseResult, Unclear, Unsupported
from agents.language.parser.phrasebook import Phrasebook
from agents.language.parser.tokens import Token
from robots.core.message import msg

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from backends.embeddings import Embedder

_CLOSE = 0.65


class VerbSimilarity:
    """Opposites lie close together in an embedding, so its guess is only ever offered, and never proposed."""

    def __init__(self, embedder: "Embedder", book: Phrasebook) -> None:
        self._embedder, self._book = embedder, book

    @cached_property
    def _verbs(self) -> list[Token]:
        words = self._book.marked(replace(t, senses=t.senses | {t.text}) for t in self._book.lexicon.known.values())
        return [token for token in words if token.is_verb or token.has("deed")]

    @cached_property
    def _vectors(self) -> "NDArray[np.float32]":
        return self._embedder.embed([token.text for token in self._verbs])

    def reread(
        self, text: str, tokens: Sequence[Token], first: ParseResult, read: Callable[[str], ParseResult]
    ) -> ParseResult:
        unseen = [token for token in tokens if token.has("unseen")]
        if len(unseen) != 1 or not isinstance(first.meaning, Unclear | Unsupported):
            return first
        likeness = self._vectors @ self._embedder.embed([unseen[0].text])[0]
        nearest = self._verbs[int(likeness.argmax())]
        if likeness.max() < _CLOSE or not nearest.is_verb:
            return first
        reworded = text[: unseen[0].start] + nearest.text + text[unseen[0].end :]
        if not isinstance(read(reworded).meaning, Order):
            return first
        return replace(first, notices=(msg("If you meant “{sentence}”, say that.", sentence=reworded),))
