"""Runs the site's HTTP API in a child process for as long as the station runs, so that no client can delay it."""

import json
import logging
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from backends.process import ChildProcess
from console.protocol.home import Home
from robots.site.api_settings import ApiSettings

FIRST_RETRY_S, LAST_RETRY_S = 1.0, 30.0
ENDING_S = 2.0
log = logging.getLogger(__name__)


class ApiProcess:
    """Starts the API, and starts it again if it ends. The API also ends when the station is killed.

    `tell` is called from another thread, with the kind and the text of a line for the conversation.
    """

    def __init__(self, home: Home, settings: ApiSettings, tell: Callable[[str, str], None]) -> None:
        start = {"site": str(home.site), "folder": str(home.folder), "api": settings.model_dump(exclude_none=True)}
        self._start, self._tell = json.dumps(start).encode() + b"\n", tell
        self._closed, self._starting = threading.Event(), threading.Lock()
        self._child: ChildProcess | None = None
        self._told: set[str] = set()
        threading.Thread(target=self._keep_running, name="api", daemon=True).start()

    def close(self) -> None:
        with self._starting:
            self._closed.set()
        if child := self._child:
            child.close_input()
            with suppress(subprocess.TimeoutExpired):
                child.wait(ENDING_S)
            child.kill()

    def _keep_running(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._closed.is_set():
            try:
                if self._run_once() and not self._closed.is_set():
                    self._told, retry_s = set(), FIRST_RETRY_S
                    self._tell_once("failure", "The API has ended unexpectedly, and is started again.")
            except OSError as error:
                self._tell_once("failure", f"The API cannot be started ({error.strerror}).")
            self._closed.wait(retry_s)
            retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _run_once(self) -> bool:
        """Pass on what the child reports until it ends. Return whether it came to listen."""
        with self._starting:
            if self._closed.is_set():
                return False
            child = self._child = ChildProcess([sys.executable, "-P", "-m", "console.api"])
        assert child.stdin and child.stdout
        has_listened = False
        try:
            with suppress(BrokenPipeError, ValueError):
                child.stdin.write(self._start)
                child.stdin.flush()
            for line in child.stdout:
                kind, text = json.loads(line)
                has_listened |= kind == "notice"
                log.warning("api: %s", text) if kind == "log" else self._tell_once(kind, text)
        finally:
            child.close()
        return has_listened

    def _tell_once(self, kind: str, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            log.log(logging.WARNING if kind == "failure" else logging.INFO, "%s", text)
            self._tell(kind, text)
