"""The lock that gives one process a site: its store, and with it the right to drive its robots."""

import errno
import fcntl
import os
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from backends.errors import InputError
from console.protocol.errors import SiteBusy
from console.protocol.home import Home
from console.protocol.sockets import site_address
from console.station.leftovers import refuse_beside_leftovers


class SiteLock:
    """A lock that the system frees when its holder dies. Taking it raises `SiteBusy` if another process has it.

    A lock file guards the store, and the site's address guards the robots from a station with another state folder.
    While it is held, every file that the process creates is for its owner alone.
    """

    def __init__(self, home: Home) -> None:
        refuse_beside_leftovers(home)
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
            # DuckDB makes its log anew after every checkpoint, and only the umask can set that file's mode.
            stack.callback(os.umask, os.umask(0o077))
            _make_private(home)
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()


def _make_private(home: Home) -> None:
    """Correct the modes of files that an older release made, or that were restored from a backup."""
    with suppress(OSError):
        for file in filter(Path.is_file, home.private.rglob("*")):
            file.chmod(0o600)
