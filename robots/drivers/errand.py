"""One command on its way through a driver."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from robots.core.action import Aborted, Command, Result

POLL_S = 0.02


class Errand:
    """Its waits raise `Aborted` once it is cancelled or the robot falls silent, so a `do_` method just unwinds."""

    def __init__(self, command: Command, linked: Callable[[], bool]) -> None:
        self.command, self._linked = command, linked
        self.future: Future[Result] = Future()
        self.given_s = time.monotonic()
        self._cancelled = threading.Event()
        self._why = ""

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    @property
    def steers(self) -> bool:
        return self.command.name == "velocity"

    def cancel(self, why: str) -> None:
        """The result is known at once, even while the driver's worker is still inside a call that hangs."""
        self._why = self._why or why
        self._cancelled.set()
        self.finish(Result(False, self._why))

    def finish(self, result: Result) -> None:
        with suppress(InvalidStateError):
            self.future.set_result(result)

    def check(self) -> None:
        """Call it before anything is sent."""
        if self.cancelled:
            raise Aborted(self._why)
        if not self._linked():
            raise Aborted("the link was lost")

    def wait(self, seconds: float) -> None:
        self.comes_true(lambda: False, seconds)

    def comes_true(self, condition: Callable[[], object], within_s: float) -> bool:
        deadline_s = time.monotonic() + within_s
        while True:
            self.check()
            if condition():
                return True
            if (left_s := deadline_s - time.monotonic()) <= 0:
                return False
            self._cancelled.wait(min(POLL_S, left_s))

    def until(self, condition: Callable[[], object], within_s: float, otherwise: str) -> None:
        if not self.comes_true(condition, within_s):
            raise Aborted(otherwise)
