"""A console's requests for the site's records. They are answered off the loop, one at a time and in order."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from console.station import handover_messages as records
from console.station.clerk import Clerk
from console.station.handover import standing_of
from robots.text import plain

if TYPE_CHECKING:
    from console.station.session import Session
    from console.station.station import Station

MOST_WAITING = 50
GUEST_WRITES = "Only the station's own account may have it write a file."


class Records:
    """Only the station's loop calls it."""

    def __init__(self, station: Station, session: Session) -> None:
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
        clerk = Clerk(station.store, station.calendar, session.account, session.operator)
        standing = standing_of(station)
        station.worker.run(partial(clerk.answer, self._waiting[0], lambda: standing), self._answered)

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
