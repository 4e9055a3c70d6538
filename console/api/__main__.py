"""The HTTP API's process, which the station starts.

It reads its settings as one line of JSON, reports in lines of `[kind, text]`, and ends when its input closes.
"""

import json
import logging
import os
import signal
import socket
import sys
import threading
import time
import traceback
from functools import partial
from pathlib import Path

from console.api.credentials import ApiUnavailable, Tokens, require_extra, tls_context
from console.protocol.home import Home
from robots.core.text import plain
from robots.site.api_settings import ApiSettings

LAST_ANSWERS_S = 1.5
LOG_EVERY_S = 1.0


def main() -> None:
    start = json.loads(sys.stdin.readline())
    home, settings = Home(Path(start["site"]), Path(start["folder"])), ApiSettings(**start["api"])
    threading.Thread(target=_end_with_station, daemon=True).start()
    tokens = Tokens(settings)
    logging.getLogger().addHandler(_StationLog())
    sys.excepthook = lambda kind, error, trace: _report("log", "".join(traceback.format_exception(error)))
    for problem in tokens.problems:
        _report("failure", f"API caller {problem}")
    try:
        _serve(home, settings, tokens)
    except ApiUnavailable as unavailable:
        _report("failure", f"The API is off: {unavailable}")


def _serve(home: Home, settings: ApiSettings, tokens: Tokens) -> None:
    require_extra()
    if not tokens.callers:
        raise ApiUnavailable("no caller can call. Set the variables, and restart the station.")
    tls, family = tls_context(settings), socket.AF_INET6 if ":" in settings.address else socket.AF_INET
    from console.api.http_app import HttpApi
    from console.api.http_server import serve

    app = HttpApi(home, settings, tokens).app
    try:
        listener = socket.create_server((settings.address, settings.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise ApiUnavailable(f"it cannot listen at {settings.url} ({cause}). It keeps trying.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    ready = f"The API listens at {settings.url}, for {', '.join(tokens.callers)}."
    serve(app, listener, tls, partial(_report, "notice", ready))


def _end_with_station() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(LAST_ANSWERS_S)
    os._exit(0)


def _report(kind: str, text: str) -> None:
    print(json.dumps([kind, plain(text)]), flush=True)


class _StationLog(logging.Handler):
    """Passes errors to the station's log, so seldom that no client can fill it."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self._due_s = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + LOG_EVERY_S
            _report("log", self.format(record))


if __name__ == "__main__":
    main()
