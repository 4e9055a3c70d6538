"""Measures how similar a fault's signature is to each stored one: by exact lines, and by meaning or else by words."""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from backends.embeddings import Embedder

Floats = NDArray[np.float32]
RESCORED = 600
"""Past this many signatures, only those whose vectors' signs agree best are compared exactly."""
_LINE_SHARE = 0.85
_EMBEDDED_CHARACTERS = 400
_WORD = re.compile(r"[A-Z]?[a-zà-ÿ]{2,}|[A-Z]{2,}(?![a-z])")
_COMMON = frozenset(
    [
        "a",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "been",
        "by",
        "for",
        "from",
        "has",
        "have",
        "in",
        "is",
        "it",
        "its",
        "no",
        "not",
        "of",
        "on",
        "or",
        "that",
        "the",
        "this",
        "to",
        "was",
        "were",
        "with",
    ]
)


def text_of(signature: Iterable[str]) -> str:
    return "\n".join(signature)


def words_of(text: str) -> set[str]:
    words = {word.lower() for word in _WORD.findall(text)} - _COMMON
    return {re.sub(r"(?<=...)(ing|ed|(?<!s)s)$", "", word) for word in words}


class _Postings:
    """An inverted index: for each term, the texts that hold it."""

    def __init__(self) -> None:
        self._holders: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self.sizes = array("f")

    def add(self, terms: Collection[str]) -> None:
        for term in terms:
            self._holders[term].append(len(self.sizes))
        self.sizes.append(len(terms))

    def overlap(self, terms: Collection[str]) -> Floats:
        """Return the cosine between these terms and those of each text."""
        shared = np.zeros(len(self.sizes), np.float32)
        for term in terms:
            if term in self._holders:
                shared[np.frombuffer(self._holders[term], np.intc)] += 1
        shared /= np.sqrt(np.maximum(np.frombuffer(self.sizes, np.float32) * len(terms), 1))
        return shared


class Signatures:
    """The distinct signatures of all cases, with their vectors. It is not thread-safe."""

    def __init__(self, embedder: Embedder | None) -> None:
        self.embedder = embedder
        self.width = embedder.embed([]).shape[1] if embedder else 0
        self._numbers: dict[str, int] = {}
        self._texts: list[str] = []
        self._lines, self._words = _Postings(), _Postings()
        self._vectors = np.zeros((0, self.width), np.float16)
        self._signs = np.zeros((-(-self.width // 64), 0), np.uint64)
        self._embedded = np.zeros(0, np.bool_)
        self._vector_of = lru_cache(256)(lambda text: self.embed([text])[0])

    def number(self, text: str) -> int:
        """Return the signature's number, and add it if it is new."""
        if text not in self._numbers:
            self._numbers[text] = len(self._texts)
            self._texts.append(text)
            self._lines.add(set(text.splitlines()))
        return self._numbers[text]

    def waiting(self) -> NDArray[np.intp]:
        """Return the numbers of the signatures that have no vector yet."""
        self._grow()
        return np.flatnonzero(~self._embedded[: len(self._texts)])

    def texts(self, numbers: Iterable[int]) -> list[str]:
        return [self._texts[number] for number in numbers]

    def embed(self, texts: Sequence[str]) -> Floats:
        if self.embedder is None:
            return np.zeros((len(texts), 0), np.float32)
        return self.embedder.embed([text[:_EMBEDDED_CHARACTERS] for text in texts])

    def set_vectors(self, texts: Sequence[str], vectors: NDArray[np.float16]) -> None:
        numbers = [self.number(text) for text in texts]
        self._grow()
        self._vectors[numbers], self._signs[:, numbers], self._embedded[numbers] = vectors, self._packed(vectors), True

    def likeness(self, text: str) -> Floats:
        """Return each signature's similarity, from 0 to 1. Shared lines and meaning each close part of the gap to 1."""
        lines = self._lines.overlap(set(text.splitlines()))
        waiting = self.waiting()
        like = self.meaning(text, lines)
        if len(waiting):
            like[waiting] = self._by_words(text)[waiting]
        return np.asarray(1 - (1 - like.clip(0, 1)) * (1 - _LINE_SHARE * lines), np.float32)

    def meaning(self, text: str, lines: Floats | None = None) -> Floats:
        """Return the cosine to each signature that could be close; 0 for the rest, and for all without a model."""
        self._grow()
        count = len(self._texts)
        cosines = np.zeros(count, np.float32)
        if self.embedder is None or not count:
            return cosines
        known = self._numbers.get(text)
        vector = self._vectors[known] if known is not None and self._embedded[known] else self._vector_of(text)
        chosen = self._shortlist(vector, lines) if count > RESCORED else np.arange(count)
        # Not `@`, which would wake a pool of BLAS threads for so small a product.
        cosines[chosen] = np.einsum("sd,d->s", self._vectors[chosen].astype(np.float32), vector.astype(np.float32))
        return cosines

    def _shortlist(self, vector: NDArray[np.floating], lines: Floats | None) -> NDArray[np.intp]:
        """Pick the candidates by their vectors' signs, of which more differ the wider the angle is."""
        count = len(self._texts)
        apart = np.zeros(count, np.int16) if lines is None else ((1 - lines) * (self.width / 4)).astype(np.int16)
        for signs, own in zip(self._signs[:, :count], self._packed(vector[None])[:, 0], strict=True):
            apart += np.bitwise_count(signs ^ own)
        return np.flatnonzero(apart <= np.searchsorted(np.bincount(apart).cumsum(), RESCORED))

    def index_words(self) -> None:
        for text in self._texts[len(self._words.sizes) :]:
            self._words.add(words_of(text))

    def _by_words(self, text: str) -> Floats:
        self.index_words()
        return self._words.overlap(words_of(text))

    def _packed(self, vectors: NDArray[np.floating]) -> NDArray[np.uint64]:
        bits = np.zeros((len(vectors), len(self._signs) * 64), np.bool_)
        bits[:, : self.width] = np.signbit(vectors)
        return np.packbits(bits, axis=1).view(np.uint64).T

    def _grow(self) -> None:
        if (lacking := len(self._texts) - len(self._embedded)) > 0:
            more = lacking + len(self._texts) // 8
            self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
            self._signs = np.pad(self._signs, ((0, 0), (0, more)))
            self._embedded = np.pad(self._embedded, (0, more))
