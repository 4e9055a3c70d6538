"""Serves the HTTP API on a socket, within limits on connections that never shut out a new one."""

import asyncio
import resource
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 1000
MOST_HEADER_BYTES = 16 * 2**10
IDLE_S = 60


class _Connection(H11Protocol):
    """Past the limit the oldest idle connection goes. Turning the newest away could turn away a stop."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.made_s = self.loop.time()
        if len(self.connections) >= MOST_CONNECTIONS:
            idle = (other for other in self.connections if isinstance(other, _Connection) and other.is_idle)
            if oldest := min(idle, key=lambda other: other.made_s, default=None):
                self.connections.discard(oldest)
                oldest.transport.abort()
        super().connection_made(transport)

    @property
    def is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete


def serve(app: ASGIApp, listener: socket.socket, tls: ssl.SSLContext | None, on_ready: Callable[[], None]) -> None:
    """Serve until the process is told to end."""
    with suppress(ValueError, OSError):
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        loop="asyncio",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_S,
        timeout_graceful_shutdown=1,
        h11_max_incomplete_event_size=MOST_HEADER_BYTES,
        ssl_context_factory=(lambda config, default: tls) if tls else None,
    )
    config.load()
    listener.listen(config.backlog)
    on_ready()
    uvicorn.Server(config).run([listener])
