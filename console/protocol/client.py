"""Connections to a station in another process: a plain one for commands, and a console's, which reconnects."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Self

from console.protocol import codec
from console.protocol.errors import StationError
from console.protocol.events import Closed, Event, EventListener, Said, SignedIn
from console.protocol.home import Home
from console.protocol.jobs import WatchJobs
from console.protocol.requests import Request, WatchTree
from console.protocol.robot_page import WatchRobot
from console.protocol.sockets import PROTOCOL_VERSION, hang_up, open_socket


class StationClient:
    """One connection to the site's station. Making it raises `StationError` if there is none."""

    def __init__(self, home: Home, *, readonly: bool = False, operator: str = "") -> None:
        self._socket = open_socket(home)
        self._sending = threading.Lock()
        self.send(codec.Hello(PROTOCOL_VERSION, readonly, operator))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def send(self, request: Request | codec.Hello) -> None:
        """Send a request. If the station is dead or takes nothing, `events` ends."""
        with self._sending:
            try:
                self._socket.sendall(codec.encode(request))
            except OSError:
                hang_up(self._socket)

    def events(self, timeout_s: float | None = None) -> Iterator[Event]:
        """Yield the station's events. The last is a `Closed`, also if the station is silent for `timeout_s`."""
        try:
            self._socket.settimeout(timeout_s)
            with self._socket.makefile("rb") as lines:
                for line in lines:
                    try:
                        yield (event := codec.decode(line, codec.EVENTS))
                    except codec.UnknownMessage:
                        continue
                    if isinstance(event, Closed):
                        return
        except TimeoutError:
            yield Closed("The station does not answer.")
        except (OSError, ValueError):
            yield Closed("The connection to the station broke.")
        else:
            yield Closed("The station has stopped, or has dropped this console.")

    def close(self) -> None:
        hang_up(self._socket)
        self._socket.close()


RETRY_S = 0.5
NOT_SENT = "NOT SENT: no station answers. Not even a stop can go out from here; use the robots' own emergency stops."


class ReconnectingClient:
    """A connection that comes back when the station does. Making it raises `NoStation` if none runs."""

    def __init__(self, home: Home, listener: EventListener, *, readonly: bool, operator: str = "") -> None:
        self._home, self._listener, self._readonly = home, listener, readonly
        self._operator = operator
        self._client: StationClient | None = StationClient(home, readonly=readonly, operator=operator)
        self._connecting, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._listen, name="events", daemon=True).start()

    def send(self, request: Request) -> None:
        if client := self._connected():
            client.send(request)
        elif not isinstance(request, WatchTree | WatchJobs | WatchRobot):
            self._listener(Said(time.time(), "failure", NOT_SENT))

    def close(self) -> None:
        self._closed.set()
        if client := self._client:
            client.close()

    def _connected(self) -> StationClient | None:
        with self._connecting, suppress(StationError):
            self._client = self._client or StationClient(self._home, readonly=self._readonly, operator=self._operator)
        return self._client

    def _listen(self) -> None:
        while not self._closed.is_set():
            if client := self._connected():
                for event in client.events():
                    self._operator = event.name if isinstance(event, SignedIn) else self._operator
                    self._listener(event)
                self._client = None
                client.close()
            self._closed.wait(RETRY_S)
