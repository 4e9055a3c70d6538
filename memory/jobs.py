"""The jobs on record. Each change of a job is an entry of the journal, so it is committed with what caused it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from memory.store import Store

JobRecord = Mapping[str, Any]
"""A job's fields, as JSON values."""


class JobRecords:
    """Reads the view `jobs`, which has each job as it last stood. Its methods raise `StoreError`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def open(self) -> list[JobRecord]:
        """Return the jobs that have not ended, and all others of their goals, by number."""
        return self._records("is_open OR goal IN (SELECT goal FROM jobs WHERE is_open) ORDER BY id")

    def page(self, after: int, most: int) -> list[JobRecord]:
        """Return the jobs that follow this number, whether they have ended or not."""
        return self._records("id > ? ORDER BY id LIMIT ?", after, most)

    def numbered(self, numbers: Sequence[int]) -> list[JobRecord]:
        return (
            self._records("id IN (SELECT unnest(from_json(?, '[\"BIGINT\"]')))", json.dumps(numbers)) if numbers else []
        )

    def refs(self) -> dict[str, int]:
        """Return the newest job that has each of the callers' own names."""
        return dict(self._store.rows("SELECT ref, max(id) FROM jobs WHERE ref IS NOT NULL GROUP BY ref"))

    def last_with_load(self) -> list[JobRecord]:
        """Return, for each robot, the job for which it last took or left a load, as that job last stood."""
        latest = (
            "SELECT arg_max(try_cast(ref AS BIGINT), seq) FROM journal WHERE kind = 'job' AND (detail ->> 'load') <> ''"
        )
        return self._records(f"id IN ({latest} GROUP BY robot)")

    def drains(self, most: int) -> list[tuple[str, float]]:
        """Return how fast each robot's last jobs drained its battery, in percent a second, oldest first."""
        drains = "SELECT robot, (record ->> 'drain_percent_s')::DOUBLE AS drain, seq FROM jobs WHERE drain IS NOT NULL"
        newest = "QUALIFY row_number() OVER (PARTITION BY robot ORDER BY seq DESC) <= ?"
        return [(robot, drain) for robot, drain, _ in self._store.rows(f"{drains} {newest} ORDER BY seq", [most])]

    def _records(self, condition: str, *parameters: object) -> list[JobRecord]:
        return [
            json.loads(text) for (text,) in self._store.rows(f"SELECT record FROM jobs WHERE {condition}", parameters)
        ]
