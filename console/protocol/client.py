"""A connection to a station in another process."""

import threading
from collections.abc import Iterator
from typing import Self

from console.protocol import codec
from console.protocol.events import Closed, Event
from console.protocol.home import Home
from console.protocol.requests import Request
from console.protocol.sockets import PROTOCOL_VERSION, dial, hang_up


class Client:
    def __init__(self, home: Home, *, readonly: bool = False, operator: str = "") -> None:
        self._socket = dial(home)
        self._sending = threading.Lock()
        self.send(codec.Hello(PROTOCOL_VERSION, readonly, operator))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def send(self, request: Request | codec.Hello) -> None:
        """A station that is dead, or takes nothing, shows as the end of `events`."""
        with self._sending:
            try:
                self._socket.sendall(codec.encode(request))
            except OSError:
                hang_up(self._socket)

    def events(self, patience_s: float | None = None) -> Iterator[Event]:
        """They end with a `Closed`, also if the station is silent for `patience_s`."""
        try:
            self._socket.settimeout(patience_s)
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
