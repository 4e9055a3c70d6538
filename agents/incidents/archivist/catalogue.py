"""Holds a summary of every case in arrays, so that all can be compared with an incident at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.incidents.archivist.query import Query, Tags
from agents.incidents.archivist.similarity import Signatures, text_of
from memory.cases import CaseSummary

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
