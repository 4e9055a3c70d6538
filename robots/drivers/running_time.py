"""The clock for a robot's silences and deadlines. It leaves out the time in which this process did not run.

What ages in the world regardless, such as a velocity, a goal's end or a measured pose, keeps to `time.monotonic`.
"""

import math
import threading
import time

from robots.core.clock import SystemClock

READ_EVERY_S = 0.05
LONGEST_STEP_S = 0.25
"""More than this between two readings means that the process was stopped, suspended or starved."""
LONG_STALL_S, JUST_AFTER_S = 2.0, 5.0


class _RunningClock:
    """Adds up the time between its readings, but only the start of a long gap. Its own thread reads it often."""

    def __init__(self) -> None:
        self._steady, self._lock = SystemClock(), threading.Lock()
        self._read_s: float | None = None
        self._running_s = time.monotonic()
        self.resumed_s = -math.inf

    def now(self) -> float:
        with self._lock:
            before_s, self._read_s = self._read_s, self._steady.now()
            if before_s is None:
                threading.Thread(target=self._keep_reading, name="running time", daemon=True).start()
            else:
                self._running_s += min(gap_s := self._read_s - before_s, LONGEST_STEP_S)
                self.resumed_s = self._running_s if gap_s >= LONG_STALL_S else self.resumed_s
            return self._running_s

    def _keep_reading(self) -> None:
        while True:
            time.sleep(READ_EVERY_S)
            self.now()


_CLOCK = _RunningClock()


def running_s() -> float:
    """Return the seconds for which this process has run, from an arbitrary start."""
    return _CLOCK.now()


def has_just_stalled() -> bool:
    """Tell whether this process stood still for seconds, a moment ago."""
    return _CLOCK.now() - _CLOCK.resumed_s <= JUST_AFTER_S
