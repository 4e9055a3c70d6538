"""The socket protocol: one JSON object a line. The client opens with a `Hello`; then requests go in and events out."""

import json
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter

from console.station.events import Event
from console.station.requests import Request

PROTOCOL_VERSION = 1
MAX_REQUEST_BYTES = 32 * 2**20
_MAX_ADDRESS_BYTES = 100


@dataclass(frozen=True)
class Hello:
    protocol: int
    readonly: bool = False
    operator: str = ""
    """The name that the person signed in with. The account is never taken from the client."""
    pictures: bool = False
    """It knows the cameras' events. A client hangs up on an event that it does not know."""


HELLO = {Hello.__name__: Hello}
REQUESTS = {kind.__name__: kind for kind in get_args(Request)}
EVENTS = {kind.__name__: kind for kind in get_args(Event)}


def encode(value: Hello | Request | Event) -> bytes:
    kind: type = type(value)
    body = _adapter(kind).dump_python(value, warnings=False)
    return json.dumps({"type": type(value).__name__, **body}, separators=(",", ":")).encode() + b"\n"


def decode(line: bytes, kinds: dict[str, Any]) -> Any:
    """Raises `ValueError` for a line that is not one of `kinds`."""
    try:
        body = json.loads(line)
        return _adapter(kinds[body.pop("type")]).validate_python(body)
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not a message of this protocol") from None


@contextmanager
def address_of(path: Path) -> Iterator[str]:
    """A socket's address is limited to about 100 bytes, so a deep folder is reached through its descriptor."""
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        yield str(path)
        return
    folder = os.open(path.parent, getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def limit_sending(connection: socket.socket, seconds: float) -> None:
    """A send that makes no headway for this long raises `BlockingIOError`. Reading may still wait for ever."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", *divmod(int(seconds * 1e6), 10**6)))


def hang_up(connection: socket.socket) -> None:
    """Also wakes any thread that is blocked on it."""
    try:
        connection.shutdown(socket.SHUT_RDWR)
    except OSError:
        return


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
