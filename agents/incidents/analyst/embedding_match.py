"""Guesses the cause of a warning whose words are unknown, from the example lines that are nearest in meaning."""

from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING

from agents.incidents.analysis import Cause
from agents.incidents.analyst.clues import Clue
from agents.incidents.analyst.line_reader import gist
from agents.incidents.analyst.lines import ReadTemplate
from agents.incidents.analyst.templates import masked
from backends.embeddings import Embedder

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_LINES = 12
_NEAR, _LEAD = 0.4, 0.04
_MOST_WEIGHT = 0.55


class EmbeddingMatcher:
    """Compares log lines with the knowledge's examples by an embedding model. Threads may share it."""

    def __init__(self, embedder: Embedder, examples: Sequence[tuple[Cause, str]]) -> None:
        self._embedder, self._examples = embedder, examples
        self._vectors: NDArray[np.float32] | None = None
        self._lock = Lock()

    def clues(self, unknown: Sequence[ReadTemplate]) -> list[Clue]:
        asked = sorted(unknown, key=lambda each: (-each.template.record.level, -each.template.count))[:MAX_LINES]
        if not asked:
            return []
        with self._lock:
            if self._vectors is None:
                self._vectors = self._embedder.embed([text for _, text in self._examples])
        vectors = self._embedder.embed([masked(gist(each.template.record.message)) for each in asked])
        found = (
            self._nearest(each, row) for each, row in zip(asked, (vectors @ self._vectors.T).tolist(), strict=True)
        )
        return [clue for clue in found if clue]

    def _nearest(self, each: ReadTemplate, similarities: Sequence[float]) -> Clue | None:
        best: dict[Cause, float] = {}
        for (cause, _), similarity in zip(self._examples, similarities, strict=True):
            best[cause] = max(best.get(cause, -1.0), similarity)
        cause, second, *_ = sorted(best, key=best.__getitem__, reverse=True)
        if cause in ("none", "unknown") or best[cause] < _NEAR or best[cause] - best[second] < _LEAD:
            return None
        return each.clue(cause, min(_MOST_WEIGHT, best[cause] - 0.08), "resemblance")
