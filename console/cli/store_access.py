"""A command's way to the site's memory and records: through the running station, or else straight to the store."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from backends.errors import InputError
from console.protocol.client import StationClient
from console.protocol.errors import NoStation, SiteBusy, StationError
from console.protocol.events import Closed, Event, MemoryReply
from console.protocol.figures import FigureEvent, FigureRead, FigureRefused, ReadFigure
from console.protocol.home import Home
from console.protocol.operators import account_name, operator_label
from console.protocol.records import RecordsEvent, RecordsRefused, RecordsRequest
from console.protocol.requests import MemoryCall
from console.station.connect import CONNECT_TIMEOUT_S, RETRY_S
from console.station.lock import SiteLock
from robots.core.clock import SystemClock

if TYPE_CHECKING:
    from memory.store import Store
    from robots.site.model import Site

MemoryCaller = Callable[[str, dict[str, Any]], dict[str, Any]]
Answer = TypeVar("Answer")


class RecordsCaller(Protocol):
    """Sends a request for the records, and returns its answer."""

    def __call__(self, request: RecordsRequest | ReadFigure, expected: type[Answer], /) -> Answer:
        """Raise `InputError` or `StationError` for a refusal."""


@contextmanager
def memory_access(home: Home, site: "Site") -> Iterator[MemoryCaller]:
    """Yield `Supervisor.memory_call`, wherever that runs. Paths in its arguments must be absolute."""
    with _station_or_store(home) as holder:
        if isinstance(holder, StationClient):
            yield partial(_ask_memory, holder, holder.events(CONNECT_TIMEOUT_S), count(1))
        else:
            from agents.incidents.supervisor import Supervisor

            yield Supervisor(site, holder, SystemClock(), lambda message: None).memory_call


@contextmanager
def records_access(home: Home, load: Callable[[], "Site"], name: str = "") -> Iterator[RecordsCaller]:
    """Yield a caller of the site's records, for the operator of this name."""
    with _station_or_store(home, name) as holder:
        if isinstance(holder, StationClient):
            answer = partial(_ask_records, holder, holder.events(CONNECT_TIMEOUT_S))
        else:
            answer = partial(_ask_store, holder, load(), name)

        def call(request: RecordsRequest | ReadFigure, expected: type[Answer]) -> Answer:
            if isinstance(event := answer(request), RecordsRefused | FigureRefused):
                file = event.file if isinstance(event, RecordsRefused) else "figure"
                refusal = InputError(file, "", event.cause, event.remedy)
                raise refusal if event.bad_input else StationError(str(refusal))
            assert isinstance(event, expected)
            return event

        yield call


@contextmanager
def _station_or_store(home: Home, name: str = "") -> Iterator["StationClient | Store"]:
    deadline_s = time.monotonic() + CONNECT_TIMEOUT_S
    with ExitStack() as stack:
        while (holder := _try_station_or_store(home, name, stack)) is None:
            if time.monotonic() > deadline_s:
                raise SiteBusy(f"another process holds the site {home.site}, and does not answer")
            time.sleep(RETRY_S)
        yield holder


def _try_station_or_store(home: Home, name: str, stack: ExitStack) -> "StationClient | Store | None":
    with suppress(NoStation):
        return stack.enter_context(StationClient(home, operator=name))
    with suppress(SiteBusy):
        stack.enter_context(SiteLock(home))
        from memory.store import Store

        return stack.enter_context(closing(Store(home.store)))
    return None


def _ask_records(
    client: StationClient, events: Iterator[Event], request: RecordsRequest | ReadFigure
) -> RecordsEvent | FigureEvent:
    client.send(request)
    answer = next(event for event in events if isinstance(event, RecordsEvent | FigureEvent | Closed))
    if isinstance(answer, Closed):
        raise NoStation(answer.reason)
    return answer


def _ask_store(
    store: "Store", site: "Site", name: str, request: RecordsRequest | ReadFigure
) -> RecordsEvent | FigureEvent:
    if isinstance(request, ReadFigure):
        from memory.figures.query import figure

        return FigureRead(request.id, figure(store, site, request.name, request.scope, time.time()))
    from console.station.handover import state_from_journal
    from console.station.records import SiteRecords
    from memory.jobs import JobRecords
    from memory.journal import Journal

    clock, account = SystemClock(), account_name(os.getuid())
    site_records = SiteRecords(store, clock, account, operator_label(account, name))
    return site_records.answer(request, partial(state_from_journal, Journal(store), JobRecords(store), site, clock))


def _ask_memory(
    client: StationClient, events: Iterator[Event], numbers: Iterator[int], operation: str, arguments: dict[str, Any]
) -> dict[str, Any]:
    client.send(MemoryCall(number := next(numbers), operation, arguments))
    for event in events:
        if isinstance(event, MemoryReply) and event.id == number:
            if event.error:
                raise InputError(*event.error)
            return event.result
        if isinstance(event, Closed):
            raise NoStation(event.reason)
    raise NoStation("The station has stopped.")
