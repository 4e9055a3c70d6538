"""The Archivist: keeps cases and standing preferences, and recalls those that bear on an incident."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agents.incidents.archivist.account import NOTHING_CLOSE, consolidate
from agents.incidents.archivist.catalogue import CaseCatalogue, Signatures
from agents.incidents.archivist.query import Query, holds
from agents.incidents.embedding import SiteEmbedder
from agents.incidents.findings import Recall
from agents.incidents.wording import counted
from backends.embeddings import FETCH
from memory.cases import Case, Cases, Selection, summary_of
from memory.preferences import Preference, Preferences
from memory.store import Store
from memory.vectors import Vectors
from robots.core.clock import Clock

EMBEDDED_AT_ONCE = 128
"""The size of a batch, so that a change of model holds no incident up. The rest is matched by words meanwhile."""
_SEARCH_MEANING = 0.25
_SEARCH_WORDS = 12


class Archivist:
    """Stores, searches and recalls cases. Any thread may use it. Its methods raise `StoreError`."""

    def __init__(self, store: Store, embedder: SiteEmbedder, clock: Clock) -> None:
        self.store, self.cases, self.preferences = store, Cases(store), Preferences(store)
        self._embedder, self._clock = embedder, clock
        # Two locks, so that a long import holds up no recall. `_writing` is always taken first.
        self._writing, self._lock = threading.RLock(), threading.RLock()
        self._loaded: CaseCatalogue | None = None
        self.preferences_version = object()
        """A token that is replaced at each change of the standing preferences."""

    def warm(self) -> tuple[str, ...]:
        """Load the catalogue, and return a notice if cases cannot be matched by meaning."""
        with self._lock:
            signatures = self._catalogue().signatures
            if signatures.embedder is None:
                return (f"Past cases are matched by words, not by meaning. {self._embedder.lacking()}",)
            if waiting := len(signatures.waiting()):
                return (
                    f"Past cases are matched by words for {counted(waiting, 'signature')} not yet embedded. {FETCH}",
                )
            return ()

    def recall(self, query: Query) -> Recall:
        now_s = self._clock.now()
        with self._lock:
            notices = self.warm()
            matches = self._catalogue().closest(query, now_s) if query.signature or query.any_signature else []
        found = list(zip(self.cases.get([match.id for match in matches]), matches, strict=True))
        recall = consolidate(found, query, now_s) if found else Recall(NOTHING_CLOSE)
        return replace(recall, preferences=tuple(p for p in self.standing() if holds(p, query)), notices=notices)

    def keep(self, cases: Sequence[Case]) -> None:
        """Store the cases, and add them to the catalogue."""
        with self._writing:
            self.cases.put(cases)
            with self._lock:
                if self._loaded:
                    self._loaded.put([summary_of(case) for case in cases])
                    self._embed(self._loaded.signatures)

    def amend(self, case_id: str, **changes: Any) -> Case:
        """Change a stored case. Its `changed_s` always moves on, because an import keeps the later of two versions."""
        with self._writing:
            (case,) = self.cases.get([case_id])
            now_s = max(self._clock.now(), case.changed_s + 0.001)
            if changes.keys() & {"cause_by", "remedy_by"}:
                changes["corrected_s"] = now_s
            case = replace(case, **changes, changed_s=now_s)
            case = replace(case, contributing=tuple(other for other in case.contributing if other != case.cause))
            self.keep([case])
            return case

    def merge(self, cases: Sequence[Case]) -> tuple[int, int]:
        """Store the cases that are new or newer. Return how many were added, and how many updated."""
        with self._writing:
            held = self.cases.changed_s()
            latest = {case.id: case for case in sorted(cases, key=lambda case: case.changed_s)}
            news = [case for case in latest.values() if case.id not in held or case.changed_s > held[case.id]]
            self.keep(news)
        updated = sum(case.id in held for case in news)
        return len(news) - updated, updated

    def search(self, text: str, chosen: Selection, most: int) -> list[tuple[Case, float]]:
        """Find cases by their words and by the meaning of their signature, the best first."""
        words = [word.strip("\"'“”,.?!") or word for word in text.lower().split()[:_SEARCH_WORDS]]
        by_words = self.cases.containing([word for word in words if len(word) > 2] or words, chosen, 5 * most)
        with self._lock:
            by_meaning = self._catalogue().by_meaning(text, _SEARCH_MEANING, 5 * most)
        ids = [*(name for name, share in by_words.items() if share >= 0.5), *by_meaning]
        scored = [
            (case, round(1 - (1 - 0.9 * by_words.get(case.id, 0)) * (1 - by_meaning.get(case.id, 0)), 2))
            for case in self.cases.get(list(dict.fromkeys(ids)))
            if chosen.holds(case)
        ]
        return sorted(scored, key=lambda pair: (-pair[1], -pair[0].at_s))[:most]

    def embed_more(self) -> int:
        """Look for the model again, embed one batch, and return how many signatures still wait."""
        with self._lock:
            self._embedder.get(again=True)
            signatures = self._catalogue().signatures
            self._embed(signatures)
            return len(signatures.waiting()) if signatures.embedder else 0

    def preferences_changed(self) -> None:
        self.preferences_version = object()

    def standing(self) -> list[Preference]:
        """Return the standing preferences that have not been retired."""
        return [preference for preference in self.preferences.all() if not preference.retired]

    def _catalogue(self) -> CaseCatalogue:
        embedder = self._embedder.get()
        if self._loaded is None or self._loaded.signatures.embedder is not embedder:
            catalogue = CaseCatalogue(signatures := Signatures(embedder))
            catalogue.put(self.cases.summaries())
            for batch in self._vectors(signatures).batches() if embedder else ():
                texts, blobs = zip(*batch, strict=True)
                signatures.set_vectors(texts, np.frombuffer(b"".join(blobs), "<f2").reshape(len(texts), -1))
            self._embed(signatures)
            if len(signatures.waiting()):
                signatures.index_words()
            self._loaded = catalogue
        return self._loaded

    def _embed(self, signatures: Signatures) -> None:
        if signatures.embedder and (texts := signatures.texts(signatures.waiting()[-EMBEDDED_AT_ONCE:])):
            vectors = signatures.embed(texts).astype("<f2")
            self._vectors(signatures).add({text: row.tobytes() for text, row in zip(texts, vectors, strict=True)})
            signatures.set_vectors(texts, vectors)

    def _vectors(self, signatures: Signatures) -> Vectors:
        return Vectors(self.store, f"{signatures.embedder and signatures.embedder.name}/{signatures.width}")
