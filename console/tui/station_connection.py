"""The screen's connection to its station. It opens in the background, and hands events over in batches."""

import threading
from collections import deque
from collections.abc import Callable

from console.protocol.errors import StationError
from console.protocol.events import Closed, Event, EventListener, FleetUpdate
from console.protocol.requests import Request
from console.station.connect import InProcessStation, StationConnection

Connect = Callable[[EventListener], StationConnection]


class BackgroundConnection:
    """A connection that never keeps the screen waiting. `wake` is called, on any thread, when events arrive."""

    def __init__(self, connect: Connect, wake: Callable[[], object]) -> None:
        self._connect, self._wake = connect, wake
        self._connection: StationConnection | None = None
        self._opening: threading.Thread | None = None
        self._lock = threading.Lock()
        self._unsent: list[Request] = []
        self._events: deque[Event] = deque()
        self._fleet: FleetUpdate | None = None
        self._taking = threading.Lock()
        self._woken = False
        self.failure: Exception | None = None
        """Why the station could not be reached, started or ended well."""

    def open(self) -> None:
        self._opening = threading.Thread(target=self._open, name="connect", daemon=True)
        self._opening.start()

    def send(self, request: Request) -> None:
        """Send a request. One that comes before the connection is open, a stop above all, goes the moment it is."""
        with self._lock:
            if self._connection is None:
                self._unsent.append(request)
                return
        self._connection.send(request)

    @property
    def ends_station(self) -> bool:
        """Whether the station runs in this process."""
        return isinstance(self._connection, InProcessStation)

    def take(self) -> list[Event]:
        """Return the events that wait, led by the newest state of the fleet."""
        with self._taking:
            self._woken = False
            events, fleet, self._fleet = [*self._events], self._fleet, None
            self._events.clear()
        return [fleet, *events] if fleet else events

    def close(self) -> None:
        if self._opening:
            self._opening.join()
        connection, self._connection = self._connection, None
        try:
            if connection:
                connection.close()
        except StationError as error:
            self.failure = error

    def _open(self) -> None:
        try:
            connection = self._connect(self._receive)
        except Exception as error:  # noqa: BLE001 - raised again once the terminal has been given back
            self.failure = error
            self._receive(Closed(str(error)))
            return
        with self._lock:
            for request in self._unsent:
                connection.send(request)
            self._connection = connection

    def _receive(self, event: Event) -> None:
        with self._taking:
            # A screen whose terminal has stalled takes nothing, and must not then be shown minutes of old state.
            if isinstance(event, FleetUpdate):
                self._fleet = event
            else:
                self._events.append(event)
        if not self._woken:
            self._woken = True
            self._wake()
