"""A console's requests to read the message pool."""

import json
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from agents.worker import Worker
from console.protocol.pool import PoolEntry, PoolEvent, PoolPage, PoolRequest, PoolUnread, PoolVersions, ReadVersions
from memory.pool import KEPT_VERSIONS, PoolRow, PoolTable
from memory.store import StoreError

MOST_READING = 4


class PoolRequests:
    """Reads the pool for one console, on the worker. Only the station's loop calls it."""

    def __init__(self, table: PoolTable, worker: Worker, emit: Callable[[PoolEvent], None]) -> None:
        self._table, self._worker, self._emit = table, worker, emit
        self._reading = 0

    def handle(self, request: PoolRequest) -> None:
        if self._reading >= MOST_READING:
            self._emit(PoolUnread("Too many requests are waiting."))
            return
        self._reading += 1
        self._worker.run(partial(self._read, request), self._answered)

    def _read(self, request: PoolRequest) -> PoolEvent:
        if isinstance(request, ReadVersions):
            rows = self._table.versions(request.section, request.key)[-KEPT_VERSIONS:]
            return PoolVersions(request.section, request.key, tuple(map(_entry, rows)))
        goals = self._table.goals()
        goal = request.goal if request.goal in goals else max(goals, default=None)
        return PoolPage(goal, tuple(goals), tuple(map(_entry, self._table.newest([goal] if goal else []))))

    def _answered(self, result: Future[PoolEvent]) -> None:
        self._reading -= 1
        try:
            self._emit(result.result())
        except StoreError as error:
            self._emit(PoolUnread(str(error)))


def _entry(row: PoolRow) -> PoolEntry:
    try:
        value = json.loads(row.value)
    except ValueError:
        value = row.value
    fields = value if value is None or isinstance(value, dict) else {"damaged": row.value}
    return PoolEntry(row.section, row.key, row.version, row.at_s, row.source, row.reason, fields)
