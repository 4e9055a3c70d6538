"""The table of embeddings of cases' signatures. They can always be computed again, so only one model's are kept."""

from collections.abc import Iterator, Mapping

from memory.store import Store

_BATCH = 4096


class Vectors:
    """Reads and writes one model's embeddings in the store."""

    def __init__(self, store: Store, model: str) -> None:
        self._store, self._model = store, model

    def batches(self) -> Iterator[list[tuple[str, bytes]]]:
        """Yield texts with their vectors, in batches. This thread must not use the store until the last has come."""
        with self._store.cursor() as cursor:
            cursor.execute("SELECT text, vector FROM vectors WHERE model = ?", [self._model])
            while batch := cursor.fetchmany(_BATCH):
                yield batch

    def add(self, vectors: Mapping[str, bytes]) -> None:
        """Store vectors by their text, and delete those of any other model."""
        with self._store.transaction() as cursor:
            cursor.execute("DELETE FROM vectors WHERE model <> ?", [self._model])
            cursor.execute(
                "INSERT INTO vectors SELECT ?, unnest(?::VARCHAR[]), unnest(?::BLOB[])",
                [self._model, list(vectors), list(vectors.values())],
            )
