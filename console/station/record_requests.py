"""A console's requests for the site's records. They are answered off the loop, one at a time and in order."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from console.protocol import records
from console.station.handover import live_state_of
from console.station.records import SiteRecords
from robots.core.text import plain

if TYPE_CHECKING:
    from console.station.session import ConsoleSession
    from console.station.station import Station

MOST_WAITING = 50
GUEST_WRITES = "Only the station's own account may have it write a file."


class RecordRequests:
    """Only the station's loop calls it."""

    def __init__(self, station: Station, session: ConsoleSession) -> None:
        self._station, self._session = station, session
        self._waiting: deque[records.RecordsRequest] = deque()

    def handle(self, request: records.RecordsRequest) -> None:
        if refusal := self._refusal(request):
            self._session.emit(records.RecordsRefused("station", refusal, bad_input=False))
            return
        self._waiting.append(request)
        if len(self._waiting) == 1:
            self._begin()

    def _refusal(self, request: records.RecordsRequest) -> str:
        if self._session.readonly and not isinstance(request, records.ShowHandover | records.ReadAudit):
            return "This console is read-only."
        if self._session.guest and isinstance(request, records.BackUp):
            return GUEST_WRITES
        if self._station.ending:
            return "It is shutting down."
        return "Too many requests are waiting." * (len(self._waiting) >= MOST_WAITING)

    def _begin(self) -> None:
        station, session = self._station, self._session
        site_records = SiteRecords(station.store, station.calendar, session.account, session.operator)
        standing = live_state_of(station)
        station.worker.run(partial(site_records.answer, self._waiting[0], lambda: standing), self._answered)

    def _answered(self, result: Future[records.RecordsEvent]) -> None:
        request, error = self._waiting.popleft(), result.exception()
        answer = records.RecordsRefused("station", repr(error), bad_input=False) if error else result.result()
        if isinstance(answer, records.HandoverAccepted):
            self._session.sign_in(answer.name)
            self._station.broadcast.say("success", f"{answer.by} has accepted the handover. A new shift begins.")
        elif isinstance(request, records.AddNote) and isinstance(answer, records.Handover):
            self._station.broadcast.say("notice", f"Note by {self._session.operator}: {plain(request.text).strip()}")
        self._session.emit(answer)
        if self._waiting:
            self._begin()
        if error:
            raise error
