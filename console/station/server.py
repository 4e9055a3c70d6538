"""The station's Unix socket. Only its own account, or the group that the site names, can open it."""

import grp
import logging
import os
import pwd
import socket
import struct
import threading
from contextlib import suppress
from queue import Full, Queue

from backends.errors import InputError
from console.protocol import codec
from console.protocol.events import Closed, Event
from console.protocol.home import Home
from console.protocol.operators import MOST_NAME_CHARACTERS, account_name, checked_name
from console.protocol.sockets import PROTOCOL_VERSION, address_of, hang_up, limit_sending, not_admitted_text
from console.station.session import Consoles

BACKLOG_EVENTS = 5000
STALLED_S = 10.0
"""A console that falls that far behind, or takes nothing for this long, is dropped, so that it cannot slow the rest."""
ACCEPT_AGAIN_S = 0.2
log = logging.getLogger(__name__)


class StationServer:
    """The socket's server. It answers nobody until `serve`, so its errors come before any robot is touched.

    `site_socket` is bound to the site's abstract address, which has no file permissions, so its peers are checked.
    """

    def __init__(self, home: Home, group: str | None, site_socket: socket.socket | None = None) -> None:
        self._home, self._group, self._site_socket = home, group, site_socket
        self._path, self._closed = home.socket, threading.Event()
        self._accepting: list[threading.Thread] = []
        self._clients: set[socket.socket] = set()
        self._listener = socket.socket(socket.AF_UNIX)
        try:
            self._path.unlink(missing_ok=True)
            with address_of(self._path) as address:
                self._listener.bind(address)
            _admit(home, group)
        except OSError as error:
            self.close()
            remedy = "Keep the site's state on a local disk, in a folder that this account owns."
            raise InputError(self._path, "", f"the socket cannot be made ({error.strerror})", remedy) from None
        except InputError:
            self.close()
            raise

    def serve(self, consoles: Consoles) -> None:
        for listener in filter(None, (self._listener, self._site_socket)):
            listener.listen()
            thread = threading.Thread(target=self._accept, args=(listener, consoles), name="socket", daemon=True)
            self._accepting.append(thread)
            thread.start()

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            for connection in filter(None, (self._listener, self._site_socket, *self._clients)):
                hang_up(connection)
            for thread in self._accepting:  # An address is not free while a thread still waits on it.
                thread.join(1.0)
            self._listener.close()
            if os.access(self._path.parent, os.W_OK):
                self._path.unlink(missing_ok=True)

    def _accept(self, listener: socket.socket, consoles: Consoles) -> None:
        while not self._closed.is_set():
            try:
                connection, _ = listener.accept()
            except OSError:  # Also when descriptors run out for a moment; a stop must find the socket afterwards.
                self._closed.wait(ACCEPT_AGAIN_S)
                continue
            if listener is self._listener or _is_admitted(_peer_uid(connection), self._group):
                threading.Thread(target=self._serve, args=(connection, consoles), name="client", daemon=True).start()
            else:
                with connection, suppress(OSError):
                    connection.send(codec.encode(Closed(not_admitted_text(self._home))), socket.MSG_DONTWAIT)

    def _serve(self, connection: socket.socket, consoles: Consoles) -> None:
        self._clients.add(connection)
        limit_sending(connection, STALLED_S)
        outbox: Queue[Event | None] = Queue(BACKLOG_EVENTS)
        writer = threading.Thread(target=_write, args=(connection, outbox), name="client writer", daemon=True)
        writer.start()

        def emit(event: Event | None) -> None:
            try:
                outbox.put_nowait(event)
            except Full:
                hang_up(connection)

        try:
            with connection.makefile("rb") as lines:
                hello = codec.decode(lines.readline(codec.MAX_REQUEST_BYTES), codec.HELLO)
                if hello.protocol != PROTOCOL_VERSION:
                    raise ValueError(f"the station speaks version {PROTOCOL_VERSION}; use the same release")
                uid, name = _peer_uid(connection), hello.operator and checked_name(hello.operator)
                guest = uid not in (0, os.getuid())
                session = (
                    consoles.attach_caller(hello.caller[:MOST_NAME_CHARACTERS], emit)
                    if hello.caller
                    else consoles.attach(account_name(uid), emit, readonly=hello.readonly, name=name, guest=guest)
                )
                try:
                    while line := lines.readline(codec.MAX_REQUEST_BYTES):
                        session.send(codec.decode(line, codec.REQUESTS))
                finally:
                    session.close()
        except (ValueError, OSError) as error:
            emit(Closed(f"The station dropped this connection: {str(error).splitlines()[0].rstrip('.')}."))
        finally:
            emit(None)
            writer.join(1.0)
            hang_up(connection)
            self._clients.discard(connection)
            connection.close()


def _admit(home: Home, group: str | None) -> None:
    """Let the site's group, if it has one, reach the socket. The store lies deeper, out of its reach."""
    for path, alone, shared in ((home.socket, 0o600, 0o660), (home.folder, 0o700, 0o710)):
        if group:
            try:
                os.chown(path, -1, grp.getgrnam(group).gr_gid)
            except KeyError:
                remedy = "Create it with `groupadd`, or remove the key."
                raise InputError(home.site, "station.group", f"there is no group `{group}`", remedy) from None
            except PermissionError:
                cause = f"the account {account_name(os.getuid())} is not in the group `{group}`"
                raise InputError(home.site, "station.group", cause, "Add it, and log in again.") from None
        path.chmod(shared if group else alone)


def _is_admitted(uid: int, group: str | None) -> bool:
    if uid in (0, os.getuid()):
        return True
    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        return group is not None and grp.getgrnam(group).gr_gid in os.getgrouplist(account.pw_name, account.pw_gid)
    return False


def _write(connection: socket.socket, outbox: Queue[Event | None]) -> None:
    try:
        while (event := outbox.get()) is not None:
            connection.sendall(codec.encode(event))
    except BlockingIOError:
        log.warning("dropped a console that took nothing for %g s", STALLED_S)
        hang_up(connection)
    except OSError:
        return


def _peer_uid(connection: socket.socket) -> int:
    if not hasattr(socket, "SO_PEERCRED"):
        return os.getuid()
    return int(struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1])
