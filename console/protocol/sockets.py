"""Unix sockets, and the two addresses of a station. The stop command needs this, so it imports nothing slow."""

import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from console.protocol.errors import NoStation, NotAdmitted
from console.protocol.home import Home

PROTOCOL_VERSION = 1
SEND_TIMEOUT_S = 2.0
_MAX_ADDRESS_BYTES = 100


def site_address(home: Home) -> str | None:
    """Return an address in Linux's abstract namespace that depends on the site file's path alone.

    Only one process can hold it, whatever its account and its WATCHFLOOR_HOME. Each account has a demo of its own.
    """
    return None if home.is_demo or sys.platform != "linux" else f"\0watchfloor-{home.site_key}"


def open_socket(home: Home) -> socket.socket:
    """Connect to the site's station, also if that keeps its state in another folder, or raise `StationError`."""
    connection = socket.socket(socket.AF_UNIX)
    limit_sending(connection, SEND_TIMEOUT_S)
    try:
        with address_of(home.socket) as address:
            connection.connect(address)
        return connection
    except PermissionError:
        connection.close()
        raise NotAdmitted(not_admitted_text(home)) from None
    except OSError:
        pass
    if elsewhere := site_address(home):
        with suppress(OSError):
            connection.connect(elsewhere)
            return connection
    connection.close()
    raise NoStation(f"no station answers for {home.site}")


def not_admitted_text(home: Home) -> str:
    remedy = "Use the station's account, or join the group that the site names as `station.group`."
    return f"this account may not open the station of {home.site}. {remedy}"


@contextmanager
def address_of(path: Path) -> Iterator[str]:
    """Yield a socket's address. That is limited to about 100 bytes, so a deep folder is named by its descriptor."""
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        yield str(path)
        return
    folder = os.open(path.parent, getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def limit_sending(connection: socket.socket, seconds: float) -> None:
    """Make a send that is stuck for this long raise `BlockingIOError`. Reading may still wait for ever."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", *divmod(int(seconds * 1e6), 10**6)))


def hang_up(connection: socket.socket) -> None:
    """Shut a connection down, which also wakes any thread that is blocked on it."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
