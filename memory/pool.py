"""The message pool's table. A change is a new version of its entry, and the newest version is the entry."""

import json
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from memory.store import Store

Section = Literal["robots", "tasks", "environment"]
KEPT_VERSIONS = 50
KEPT_GOALS = 200
_COLUMNS = "section, key, version, goal, at_s, source, reason, value"


class PoolRow(NamedTuple):
    """One version of one entry of the pool."""

    section: Section
    key: str
    version: int
    goal: int
    """The goal that a task belongs to; 0 in the other sections."""
    at_s: float
    source: str
    reason: str
    value: str
    """The value as JSON, or `null` for an entry that no longer holds."""


class PoolTable:
    """Reads and writes the pool in the store. Its methods raise `StoreError`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def write(self, rows: Sequence[PoolRow]) -> None:
        # As one JSON text, since binding a round's values one by one takes many times as long.
        if rows:
            cells = ", ".join(f"row[{column}]" for column in range(1, len(PoolRow._fields) + 1))
            source = """(SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS row)"""
            text = json.dumps([[str(cell) for cell in row] for row in rows])
            self._store.rows(f"INSERT INTO pool ({_COLUMNS}) SELECT {cells} FROM {source}", [text])

    def newest(self, goals: Collection[int]) -> list[PoolRow]:
        """Return the newest version of each entry for the robots, the environment and these goals.

        A version that was written twice comes twice.
        """
        found = self._store.rows(
            f"SELECT {_COLUMNS} FROM pool WHERE list_contains(from_json(?, '[\"INTEGER\"]'), goal) "
            "QUALIFY version = max(version) OVER (PARTITION BY section, key)",
            [json.dumps([0, *goals])],
        )
        return [PoolRow(*row) for row in found]

    def versions(self, section: Section, key: str) -> list[PoolRow]:
        """Return every kept version of one entry, oldest first."""
        statement = f"SELECT {_COLUMNS} FROM pool WHERE section = ? AND key = ? ORDER BY version"
        return [PoolRow(*row) for row in self._store.rows(statement, [section, key])]

    def goals(self) -> list[int]:
        """Return the numbers of the goals that have entries."""
        return [goal for (goal,) in self._store.rows("SELECT DISTINCT goal FROM pool WHERE goal > 0 ORDER BY goal")]

    def prune(self) -> None:
        """Delete all but the newest versions of each entry, and all but the newest goals."""
        self._store.rows(
            "DELETE FROM pool WHERE rowid IN (SELECT rowid FROM pool QUALIFY "
            "(goal = 0 AND version <= max(version) OVER (PARTITION BY section, key) - ?) "
            "OR (goal > 0 AND dense_rank() OVER (ORDER BY goal DESC) > ?))",
            [KEPT_VERSIONS, KEPT_GOALS],
        )
