"""A console's connection to a station in another process. It comes back by itself when the station does."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from console.protocol.client import Client
from console.protocol.errors import StationError
from console.protocol.events import Event, Said, SignedIn
from console.protocol.home import Home
from console.protocol.requests import Request, WatchTree

RETRY_S = 0.5
NOT_SENT = "NOT SENT: no station answers. Not even a stop can go out from here; use the robots' own emergency stops."


class ReconnectingClient:
    """Raises `NoStation` if there is none to begin with."""

    def __init__(self, home: Home, listener: Callable[[Event], None], *, readonly: bool, operator: str = "") -> None:
        self._home, self._listener, self._readonly = home, listener, readonly
        self._operator = operator
        self._client: Client | None = Client(home, readonly=readonly, operator=operator)
        self._connecting, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._listen, name="events", daemon=True).start()

    def send(self, request: Request) -> None:
        if client := self._connected():
            client.send(request)
        elif not isinstance(request, WatchTree):
            self._listener(Said(time.time(), "failure", NOT_SENT))

    def close(self) -> None:
        self._closed.set()
        if client := self._client:
            client.close()

    def _connected(self) -> Client | None:
        with self._connecting, suppress(StationError):
            self._client = self._client or Client(self._home, readonly=self._readonly, operator=self._operator)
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
