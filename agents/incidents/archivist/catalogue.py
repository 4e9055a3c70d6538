"""Indexes every case's summary and signature in arrays, so that all can be compared with an incident at once."""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from agents.incidents.archivist.query import Query, Tags
from backends.embeddings import Embedder
from memory.cases import CaseSummary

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


CLOSE = 0.5
"""The likeness from which a case of the same cause is a precedent."""
SAME = 0.88
"""The likeness from which a case is taken for the same fault, whatever it was called."""
HALF_LIFE_S = 90 * 86_400
OLDEST_WEIGHT = 0.25
OTHER = {
    "site": 0.6,
    "zone": 0.85,
    "kind": 0.5,
    "map_version": 0.9,
    "robot": 0.6,
    "place": 0.7,
}
"""What is left of a case's weight for each tag that differs."""
MOST, _MOST_CORRECTED = 20, 4
_NAMES = ("cause", "diagnosed", *OTHER)
_CARD = np.dtype(
    [("at_s", "f8"), ("corrected", "?"), ("retired", "?"), ("signature", "i4")] + [(n, "i4") for n in _NAMES]
)


@dataclass(frozen=True)
class CaseMatch:
    """A case's similarity to the incident, and its weight after age and tags are counted."""

    id: str
    likeness: float
    weight: float


class CaseCatalogue:
    """An index of all cases in memory. It is not thread-safe."""

    def __init__(self, signatures: Signatures) -> None:
        self.signatures = signatures
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._codes: dict[str, int] = {}
        self._columns = {name: np.zeros(0, _CARD[name]) for name in _CARD.names or ()}

    def put(self, cards: Sequence[CaseSummary]) -> None:
        for card in cards:
            if self._rows.setdefault(card.id, len(self._ids)) == len(self._ids):
                self._ids.append(card.id)
        rows = np.array([self._rows[card.id] for card in cards], np.intp)
        values = np.array([self._encoded(card) for card in cards], _CARD)
        for name, column in self._columns.items():
            self._columns[name] = np.pad(column, (0, len(self._ids) - len(column)))
            self._columns[name][rows] = values[name]

    def closest(self, query: Query, now_s: float) -> list[CaseMatch]:
        """Return the most relevant similar cases, and some corrected ones, which the others must not crowd out."""
        likeness = self.signatures.likeness(text_of(query.signature))[self._columns["signature"]]
        akin = self._is("cause", query.cause) | self._is("diagnosed", query.cause)
        close = (akin & (likeness >= (0 if query.any_signature else CLOSE))) | (likeness >= SAME)
        close &= ~self._columns["retired"]
        if query.own_case in self._rows:
            close[self._rows[query.own_case]] = False
        rows = np.flatnonzero(close)
        weights = self._weights(rows, likeness[rows], query.tags, now_s)
        corrected = np.flatnonzero(self._columns["corrected"][rows])
        best = {*_highest(weights, MOST), *corrected[_highest(weights[corrected], _MOST_CORRECTED)]}
        ranked = sorted(best, key=lambda n: (-weights[n], -n))
        return [CaseMatch(self._ids[rows[n]], float(likeness[rows[n]]), float(weights[n])) for n in ranked]

    def by_meaning(self, text: str, least: float, most: int) -> dict[str, float]:
        """Return, by id, the cosine of the cases whose signature is nearest in meaning to the text."""
        cosines = self.signatures.meaning(text)[self._columns["signature"]]
        return {self._ids[row]: float(cosines[row]) for row in _highest(cosines, most) if cosines[row] >= least}

    def _weights(
        self, rows: NDArray[np.intp], likeness: NDArray[np.float32], tags: Tags, now_s: float
    ) -> NDArray[np.float64]:
        half_lives = np.maximum(now_s - self._columns["at_s"][rows], 0) / HALF_LIFE_S
        weights = np.maximum(likeness, CLOSE) ** 3 * (OLDEST_WEIGHT + (1 - OLDEST_WEIGHT) * np.exp2(-half_lives))
        for name, share in OTHER.items():
            weights *= np.where(self._is(name, getattr(tags, name))[rows], 1.0, share)
        return np.asarray(weights, np.float64)

    def _is(self, column: str, name: str) -> NDArray[np.bool_]:
        return np.asarray(self._columns[column] == self._codes.get(name, -1))

    def _encoded(self, card: CaseSummary) -> tuple[object, ...]:
        codes = [self._codes.setdefault(getattr(card, name), len(self._codes)) for name in _NAMES]
        signature = self.signatures.number(text_of(card.signature))
        return max(card.at_s, card.corrected_s or 0), card.corrected_s is not None, card.retired, signature, *codes


def _highest(values: NDArray[np.floating], most: int) -> NDArray[np.intp]:
    """Return the indices of the highest values, in no order. Of equal values the last win, which are the newest."""
    if len(values) <= most:
        return np.arange(len(values))
    least = np.partition(values, -most)[-most]
    above = np.flatnonzero(values > least)
    return np.concatenate([above, np.flatnonzero(values == least)[len(above) - most :]])
