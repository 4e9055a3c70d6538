"""The Unix sockets by which `watchfloor talk` finds consoles. Each has its own, which only its account can open."""

import errno
import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from console.protocol.sockets import address_of

TIMEOUT_S = 3.0
_TRIES = 20


def folder() -> Path:
    """Return the sockets' folder. XDG variables are ignored: a login shell may set them, and ssh's command has none."""
    return Path(os.environ.get("WATCHFLOOR_HOME") or "~/.local/state/watchfloor").expanduser().resolve() / "talk"


def ssh_addresses() -> tuple[str, str]:
    """Return the addresses that this SSH session came from and to. Both are empty outside SSH."""
    parts = os.environ.get("SSH_CONNECTION", "").split()
    return (parts[0], parts[2]) if len(parts) == 4 else ("", "")


def listen() -> tuple[socket.socket, Path]:
    """Open a socket, or raise `OSError`. Its name is the code by which a person picks this console for `talk`."""
    folder().mkdir(parents=True, exist_ok=True)
    folder().chmod(0o700)
    for connection in connect_to_consoles():
        connection.close()
    for _ in range(_TRIES):
        if not (path := folder() / f"{1000 + secrets.randbelow(9000)}.sock").exists():
            with address_of(path) as address:
                listener = socket.create_server(address, family=socket.AF_UNIX)
            path.chmod(0o600)
            return listener, path
    raise OSError(errno.EMFILE, "too many consoles are open")


def connect_to_consoles() -> list[socket.socket]:
    """Connect to each console of this account, and remove the sockets of those that died."""
    connections = []
    for path in sorted(folder().glob("*.sock")):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(TIMEOUT_S)
        try:
            with address_of(path) as address:
                connection.connect(address)
        except OSError as error:
            connection.close()
            if isinstance(error, ConnectionRefusedError):
                with suppress(OSError):
                    path.unlink()
        else:
            connections.append(connection)
    return connections
