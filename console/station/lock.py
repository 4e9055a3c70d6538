"""One process at a time holds a site: its store, and with it the right to drive its robots."""

import errno
import fcntl
import os
import socket
from contextlib import ExitStack
from typing import Self

from backends.errors import InputError
from console.protocol.errors import SiteBusy
from console.protocol.home import Home
from console.protocol.sockets import site_address


class SiteLock:
    """The system frees it when its holder dies, so there is never a stale one.

    A lock file guards the store, and the site's address guards the robots from a station with another state folder.
    """

    def __init__(self, home: Home) -> None:
        home.create()
        with ExitStack() as stack:
            try:
                descriptor = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600)
            except OSError as error:
                remedy = "Run Watchfloor from the account that owns this site."
                raise InputError(home.lock, "", f"cannot be opened ({error.strerror})", remedy) from None
            stack.callback(os.close, descriptor)
            self.bound: socket.socket | None = None
            """The socket that holds the site's address. A station also listens on it."""
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if address := site_address(home):
                    self.bound = stack.enter_context(socket.socket(socket.AF_UNIX))
                    self.bound.bind(address)
            except OSError as error:
                if error.errno not in (errno.EWOULDBLOCK, errno.EADDRINUSE):
                    raise
                raise SiteBusy(f"another process holds the site {home.site}") from None
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()
