"""One command on its way through a driver."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from robots.core.action import Aborted, Command, Result
from robots.drivers.running_time import has_just_stalled, running_s

POLL_S = 0.02
LINK_LOST = "the link was lost"
LOST_IN_A_STALL = "the link closed while the station was stalled"


class Errand:
    """One command in a driver, with its result and its cancellation.

    Its waits raise `Aborted` once it is cancelled or the robot falls silent, so a `do_` method just unwinds.
    """

    def __init__(self, command: Command, linked: Callable[[], bool], fresh: Callable[[], bool]) -> None:
        self.command, self._linked, self._fresh = command, linked, fresh
        self.future: Future[Result] = Future()
        self.given_s = time.monotonic()
        self._cancelled = threading.Event()
        self._why = ""

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    @property
    def steers(self) -> bool:
        """Whether the command is a velocity."""
        return self.command.name == "velocity"

    def cancel(self, why: str) -> None:
        """Fail the command at once, even while the driver's worker is still inside a call that hangs."""
        self._why = self._why or why
        self._cancelled.set()
        self.finish(Result(False, self._why))

    def finish(self, result: Result) -> None:
        """Set the command's result, unless it already has one."""
        if result.reason == LINK_LOST and has_just_stalled():
            result = Result(False, LOST_IN_A_STALL)
        with suppress(InvalidStateError):
            self.future.set_result(result)

    def check(self) -> None:
        """Raise `Aborted` if the command is cancelled or the link is lost. Call this before sending anything."""
        if self.cancelled:
            raise Aborted(self._why)
        if not self._linked():
            raise Aborted(LINK_LOST)

    def await_fresh_state(self) -> None:
        """Wait until the robot is heard again after a stall of the station, before anything is judged or sent."""
        self.check()
        while not self._fresh():
            self._cancelled.wait(POLL_S)
            self.check()

    def wait(self, seconds: float) -> None:
        self.comes_true(lambda: False, seconds)

    def comes_true(self, condition: Callable[[], object], within_s: float) -> bool:
        """Wait up to `within_s` for a condition, and return whether it came true."""
        deadline_s = running_s() + within_s
        while True:
            self.await_fresh_state()
            if condition():
                return True
            if (left_s := deadline_s - running_s()) <= 0:
                return False
            self._cancelled.wait(min(POLL_S, left_s))

    def until(self, condition: Callable[[], object], within_s: float, otherwise: str) -> None:
        """Wait up to `within_s` for a condition, or raise `Aborted` with the text `otherwise`."""
        if not self.comes_true(condition, within_s):
            raise Aborted(otherwise)
