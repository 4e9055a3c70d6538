"""Each console of an account has a Unix socket of its own, which only that account can open."""

import errno
import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from console.protocol.sockets import address_of

PATIENCE_S = 3.0
_TRIES = 20


def folder() -> Path:
    """Not by the XDG variables: a login shell may set those, where the command that ssh runs has none."""
    return Path(os.environ.get("WATCHFLOOR_HOME") or "~/.local/state/watchfloor").expanduser().resolve() / "talk"


def ssh_addresses() -> tuple[str, str]:
    """Where this session came from, and where it came in. Both are empty outside SSH."""
    parts = os.environ.get("SSH_CONNECTION", "").split()
    return (parts[0], parts[2]) if len(parts) == 4 else ("", "")


def listen() -> tuple[socket.socket, Path]:
    """The socket's name is the code by which a person tells `talk` which console is theirs. Raises `OSError`."""
    folder().mkdir(parents=True, exist_ok=True)
    folder().chmod(0o700)
    for connection in consoles():
        connection.close()
    for _ in range(_TRIES):
        if not (path := folder() / f"{1000 + secrets.randbelow(9000)}.sock").exists():
            with address_of(path) as address:
                listener = socket.create_server(address, family=socket.AF_UNIX)
            path.chmod(0o600)
            return listener, path
    raise OSError(errno.EMFILE, "too many consoles are open")


def consoles() -> list[socket.socket]:
    """A connection to each. The sockets of consoles that died are removed on the way."""
    connections = []
    for path in sorted(folder().glob("*.sock")):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(PATIENCE_S)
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
