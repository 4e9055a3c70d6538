"""A console's requests to replay the past. They are answered off the loop, and a newer one replaces one that waits."""

from __future__ import annotations

from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from backends.errors import InputError
from console.protocol.events import EventListener, Moment
from console.protocol.replay import LAG_S, ReadMoment, ReplayRefused, ReplayRequest, Timeline
from console.station.moments import MomentReader
from memory.store import StoreError
from robots.site.model import Site

if TYPE_CHECKING:
    from console.station.station import Station


class ReplayRequests:
    """Runs one request of each kind at a time for one console. Only the station's loop calls it."""

    def __init__(self, station: Station, emit: EventListener) -> None:
        self._station, self._emit, self._reader = station, emit, MomentReader(station.store)
        self._running: set[type] = set()
        self._waiting: dict[type, ReplayRequest] = {}
        self._written_s = 0.0
        """Up to when the record is known to be in the store. Playing an earlier time then writes nothing."""

    def handle(self, request: ReplayRequest) -> None:
        if type(request) in self._running:
            self._waiting[type(request)] = request
            return
        self._running.add(type(request))
        station = self._station
        read = partial(self._read, request, station.site, station.calendar.now())
        station.worker.run(read, partial(self._answered, request))

    def _read(self, request: ReplayRequest, site: Site, now_s: float) -> Moment | Timeline:
        at_s = now_s
        if isinstance(request, ReadMoment) and not request.seek:
            at_s, _ = self._reader.time_of(request, site, now_s)
        if at_s >= self._written_s:
            with suppress(StoreError):  # What is missing then shows as a gap.
                self._station.history.flush()
                self._written_s = now_s - LAG_S
        if isinstance(request, ReadMoment):
            return self._reader.moment(request, site, now_s)
        return self._reader.timeline(request, now_s)

    def _answered(self, request: ReplayRequest, result: Future[Moment | Timeline]) -> None:
        self._running.discard(type(request))
        try:
            self._emit(result.result())
        except InputError as error:
            self._emit(ReplayRefused(request.id, error.cause))
        except StoreError as error:
            self._emit(ReplayRefused(request.id, f"The store cannot be read ({error})."))
        except Exception:
            self._emit(ReplayRefused(request.id, "Internal error. See the station's log."))
            raise
        finally:
            if newer := self._waiting.pop(type(request), None):
                self.handle(newer)
