"""How a console reaches its station: attach to the one that runs, or start one."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from console.protocol.errors import NoStation, SiteBusy, StationError
from console.protocol.events import Event
from console.protocol.home import Home
from console.protocol.operators import account_name
from console.protocol.requests import Request
from console.station.lock import SiteLock

if TYPE_CHECKING:
    from robots.site.model import Site

PATIENCE_S = 30.0
RETRY_S = 0.1
Listener = Callable[[Event], None]


class StationConnection(Protocol):
    def send(self, request: Request) -> None: ...

    def close(self) -> None: ...


class OwnStation:
    """Closing it ends the station, and raises `StationError` if the journal could not be finished."""

    def __init__(self, home: Home, site: "Site", listener: Listener, *, readonly: bool, operator: str = "") -> None:
        from console.station.live import LiveStation

        self._live = LiveStation(home, site)
        self._session = self._live.consoles.attach(
            account_name(os.getuid()), listener, readonly=readonly, name=operator
        )

    def send(self, request: Request) -> None:
        self._session.send(request)

    def close(self) -> None:
        self._live.shut_down()
        if self._live.unwritten:
            raise StationError(self._live.unwritten)


def connect(
    home: Home,
    load: Callable[[], "Site"],
    listener: Listener,
    *,
    readonly: bool,
    operator: str = "",
    serve_flags: Sequence[str] = (),
) -> StationConnection:
    """Slow: call it off the screen's thread. Raises `InputError` or `StationError`."""
    from console.protocol.reconnecting_client import ReconnectingClient

    deadline_s = time.monotonic() + PATIENCE_S
    detached: subprocess.Popen[bytes] | None = None
    while time.monotonic() < deadline_s:
        with suppress(NoStation):
            return ReconnectingClient(home, listener, readonly=readonly, operator=operator)
        if detached is None:
            with suppress(SiteBusy):
                if (site := load()).simulated:
                    return OwnStation(home, site, listener, readonly=readonly, operator=operator)
                detached = _detach(home, serve_flags)
        elif detached.poll() is not None:
            raise StationError(f"the station did not start; run `watchfloor serve --site {home.site}` to see why")
        time.sleep(RETRY_S)
    raise SiteBusy(f"another process holds the site {home.site}, and does not answer")


def _detach(home: Home, flags: Sequence[str]) -> subprocess.Popen[bytes]:
    """Real robots must not lose their station when a console's terminal goes."""
    with SiteLock(home):
        command = [sys.executable, "-P", "-m", "console", "serve", "--site", str(home.site), *flags]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
