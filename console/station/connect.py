"""How a console reaches its station: attach to the one that runs, or start one."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from console.protocol.errors import NoStation, SiteBusy, StationError
from console.protocol.events import EventListener
from console.protocol.home import Home
from console.protocol.operators import account_name
from console.protocol.requests import Request
from console.station.lock import SiteLock

if TYPE_CHECKING:
    from robots.site.model import Site

CONNECT_TIMEOUT_S = 30.0
RETRY_S = 0.1


class StationConnection(Protocol):
    """What a console holds of its station, in this process or another."""

    def send(self, request: Request) -> None: ...

    def close(self) -> None: ...


class InProcessStation:
    """A station in the console's own process. `close` ends it, and raises `StationError` if the journal failed."""

    def __init__(
        self, home: Home, site: "Site", listener: EventListener, *, readonly: bool, operator: str = ""
    ) -> None:
        from console.station.live import LiveStation

        self._live = LiveStation(home, site)
        self._session = self._live.consoles.attach(
            account_name(os.getuid()), listener, readonly=readonly, name=operator
        )

    def send(self, request: Request) -> None:
        self._session.send(request)

    def close(self) -> None:
        self._live.shut_down()
        if self._live.journal_error:
            raise StationError(self._live.journal_error)


def connect(
    home: Home,
    load: Callable[[], "Site"],
    listener: EventListener,
    *,
    readonly: bool,
    operator: str = "",
    serve_flags: Sequence[str] = (),
) -> StationConnection:
    """Attach to the site's station, and start one if none runs. Raise `InputError` or `StationError` on failure.

    This is slow, so call it off the screen's thread.
    """
    from console.protocol.client import ReconnectingClient

    deadline_s = time.monotonic() + CONNECT_TIMEOUT_S
    detached: subprocess.Popen[bytes] | None = None
    while time.monotonic() < deadline_s:
        with suppress(NoStation):
            return ReconnectingClient(home, listener, readonly=readonly, operator=operator)
        if detached is None:
            with suppress(SiteBusy):
                if (site := load()).simulated:
                    return InProcessStation(home, site, listener, readonly=readonly, operator=operator)
                detached = _start_detached(home, serve_flags)
        elif detached.poll() is not None:
            raise StationError(f"the station did not start; run `watchfloor serve --site {home.site}` to see why")
        time.sleep(RETRY_S)
    raise SiteBusy(f"another process holds the site {home.site}, and does not answer")


def _start_detached(home: Home, flags: Sequence[str]) -> subprocess.Popen[bytes]:
    """Start `watchfloor serve` in its own session, so that real robots keep their station if the terminal goes."""
    with SiteLock(home):
        command = [sys.executable, "-P", "-m", "console", "serve", "--site", str(home.site), *flags]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
