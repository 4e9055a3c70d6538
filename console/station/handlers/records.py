"""A console's requests for the site's records. They are answered off the loop, one at a time and in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Protocol

from agents.worker import Worker
from console.protocol import records
from console.protocol.events import Event
from console.station.broadcast import Broadcast
from console.station.handover import HandoverState
from console.station.records import SiteRecords
from memory.store import Store
from robots.core.clock import Clock
from robots.core.text import plain

MOST_WAITING = 50
GUEST_WRITES = "Only the station's own account may have it write a file."


class Requester(Protocol):
    """The console whose requests these are."""

    account: str
    operator: str
    readonly: bool
    guest: bool
    emit: Callable[[Event], None]

    def sign_in(self, name: str) -> None: ...


class RecordRequests:
    """Queues one console's requests for `SiteRecords`. Only the station's loop calls it."""

    def __init__(
        self,
        session: Requester,
        store: Store,
        flush: Callable[[], None],
        calendar: Clock,
        worker: Worker,
        broadcast: Broadcast,
        handover_state: Callable[[], HandoverState],
    ) -> None:
        self._session, self._store, self._flush, self._calendar = session, store, flush, calendar
        self._worker, self._broadcast, self._handover_state = worker, broadcast, handover_state
        self._waiting: deque[records.RecordsRequest] = deque()

    def handle(self, request: records.RecordsRequest, *, shutting_down: bool) -> None:
        if refusal := self._refusal(request, shutting_down=shutting_down):
            self._session.emit(records.RecordsRefused("station", refusal, bad_input=False))
            return
        self._waiting.append(request)
        if len(self._waiting) == 1:
            self._begin()

    def _refusal(self, request: records.RecordsRequest, *, shutting_down: bool) -> str | None:
        if self._session.readonly and not isinstance(request, records.ShowHandover | records.SumUp | records.ReadAudit):
            return "This console is read-only."
        if self._session.guest and isinstance(request, records.BackUp):
            return GUEST_WRITES
        if len(self._waiting) >= MOST_WAITING:
            return "Too many requests are waiting."
        return "It is shutting down." if shutting_down else None

    def _begin(self) -> None:
        session = self._session
        site_records = SiteRecords(self._store, self._calendar, session.account, session.operator, self._flush)
        state = self._handover_state()
        self._worker.run(partial(site_records.answer, self._waiting[0], lambda: state), self._answered)

    def _answered(self, result: Future[records.RecordsEvent]) -> None:
        request, error = self._waiting.popleft(), result.exception()
        answer = records.RecordsRefused("station", repr(error), bad_input=False) if error else result.result()
        if isinstance(answer, records.HandoverAccepted):
            self._session.sign_in(answer.name)
            self._broadcast.say("success", f"{answer.by} has accepted the handover. A new shift begins.")
        elif isinstance(request, records.AddNote) and isinstance(answer, records.Handover):
            self._broadcast.say("notice", f"Note by {self._session.operator}: {plain(request.text).strip()}")
        self._session.emit(answer)
        if self._waiting:
            self._begin()
        if error:
            raise error
