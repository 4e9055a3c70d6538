"""The dispatcher's side of the message pool, which is the only side that writes."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType
from typing import cast

from agents.dispatch.pool_entries import Fact, GoalFact, Key, PoolReader, TaskFact, key_of
from memory.pool import PoolRow, PoolTable, Section
from memory.store import StoreError
from robots.core.clock import Clock
from robots.core.text import redact, redact_all

PRUNE_EVERY = 100
MAX_UNWRITTEN = 20_000


class ReasonRequired(Exception):
    """Changing a goal, or what a task is, needs a reason."""


class Pool:
    """Its snapshot is what it has written. A store that fails costs history, and never a goal that is under way."""

    def __init__(self, table: PoolTable, clock: Clock) -> None:
        self.table, self._clock = table, clock
        self._facts: dict[Key, Fact] = {}
        self._snapshot: dict[Key, PoolRow] = {}
        self._unwritten: list[PoolRow] = []
        self._goals: set[int] = set()
        self._commits = self._last_goal = 0
        facts = MappingProxyType(self._facts)
        self.reader = PoolReader(lambda: facts)
        with suppress(StoreError):
            self._take_over()

    def put(self, fact: Fact, source: str, reason: str = "") -> bool:
        """Whether it was news."""
        key = key_of(fact)
        if (old := self._facts.get(key)) == fact:
            return False
        if old and not reason and _sealed_part(old) != _sealed_part(fact):
            raise ReasonRequired(key[1])
        self._facts[key] = fact
        goal = fact.goal if isinstance(fact, GoalFact | TaskFact) else 0
        self._goals.add(goal)
        self._add(key, goal, source, reason, json.dumps(redact_all(vars(fact))))
        return True

    def retract(self, fact: Fact, source: str, reason: str) -> None:
        if self._facts.pop(key := key_of(fact), None):
            self._add(key, 0, source, reason, "null")

    def close_goal(self, goal: int) -> None:
        """Its tasks stay in the store, and are no longer checked."""
        self.flush()
        self._goals.discard(goal)
        for key in [key for key, row in self._snapshot.items() if row.goal == goal]:
            del self._snapshot[key], self._facts[key]

    def next_goal(self, least: int) -> int:
        """Return a number for a goal that the pool has not used."""
        self._last_goal = max(least, self._last_goal + 1)
        return self._last_goal

    def flush(self) -> None:
        """Write what has changed."""
        try:
            if self._unwritten:
                self.table.write(self._unwritten)
                self._unwritten, self._commits = [], self._commits + 1
                if self._commits % PRUNE_EVERY == 0:
                    self.table.prune()
        except StoreError:
            del self._unwritten[:-MAX_UNWRITTEN]

    def commit(self) -> list[str]:
        """Write what has changed, and check the whole against the snapshot. Return what had to be restored."""
        self.flush()
        try:
            return [] if self._unwritten else self._restore(self.table.newest(self._goals))
        except StoreError:
            return []

    def _restore(self, stored: list[PoolRow]) -> list[str]:
        counts: Counter[Key] = Counter((row.section, row.key) for row in stored)
        found: dict[Key, PoolRow] = {(row.section, row.key): row for row in stored}
        wrong = [
            key for key in {*found, *self._snapshot} if found.get(key) != self._snapshot.get(key) or counts[key] > 1
        ]
        for key in sorted(wrong):
            good, bad = self._snapshot.get(key), found.get(key)
            row = good or cast(PoolRow, bad)._replace(value="null")
            self._snapshot[key] = row._replace(version=max(row.version, bad.version if bad else 0))
            self._add(key, row.goal, "Dispatcher", "restored from the snapshot", row.value)
        self.table.write(self._unwritten)
        self._unwritten = []
        return [key for _, key in sorted(wrong)]

    def _add(self, key: Key, goal: int, source: str, reason: str, value: str) -> None:
        version = self._snapshot[key].version + 1 if key in self._snapshot else 1
        row = PoolRow(cast(Section, key[0]), key[1], version, goal, self._clock.now(), source, redact(reason), value)
        self._snapshot[key] = row
        self._unwritten.append(row)

    def _take_over(self) -> None:
        """Nothing that an earlier run knew is taken as true, and work that it left open is closed."""
        goals = self.table.goals()
        self._last_goal = max(goals, default=0)
        for row in self.table.newest(goals[-10:]):
            key, value = (row.section, row.key), json.loads(row.value)
            self._snapshot[key] = row
            if value and row.goal == 0:
                self._add(key, 0, "Dispatcher", "the station was restarted", "null")
            elif value and value.get("status") in ("waiting", "assigned", "running"):
                self._add(
                    key, row.goal, "Dispatcher", "the station was restarted", json.dumps(value | {"status": "dropped"})
                )
            if row.goal:
                del self._snapshot[key]
        self.table.write(self._unwritten)
        self._unwritten = []


def _sealed_part(fact: Fact) -> object:
    match fact:
        case GoalFact():
            return replace(fact, status="")
        case TaskFact():
            return fact.title
    return None
