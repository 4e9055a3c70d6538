"""The clocks that are injected wherever time is read, so that drills and tests never sleep."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

LEAST_CORRECTION_S = 2.0


class Clock(Protocol):
    """A source of the present time."""

    def now(self) -> float:
        """Return the seconds since the epoch. This time never runs backwards."""

    def correction_s(self) -> float:
        """Return what to add to `now` for the computer's date and time, which may have been set since the start."""


class SystemClock:
    """Wall time as of the start, carried on by a steady clock, so a clock correction cannot age or renew state."""

    def __init__(self) -> None:
        self._offset_s = time.time() - _steady_s()

    def now(self) -> float:
        return self._offset_s + _steady_s()

    def correction_s(self) -> float:
        correction_s = time.time() - self.now()
        return correction_s if abs(correction_s) >= LEAST_CORRECTION_S else 0.0


class SimulatedClock:
    """A clock that moves only when it is advanced."""

    def __init__(self, start_s: float = 1_800_000_000.0) -> None:
        self._now_s = start_s
        self.set_by_s = 0.0
        """How far someone has set the computer's clock since the start."""

    def now(self) -> float:
        return self._now_s

    def correction_s(self) -> float:
        return self.set_by_s

    def advance(self, seconds: float) -> None:
        self._now_s += seconds


class CalendarClock:
    """The computer's date and time, which can jump. It is for stamping records, never for measuring an age."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def now(self) -> float:
        return self._clock.now() + self._clock.correction_s()

    def correction_s(self) -> float:
        return 0.0


class LoopClock:
    """The clock of the station's loop. It stands still within a tick, so a slow tick cannot age a robot's state."""

    def __init__(self, clock: Clock, stall_s: float) -> None:
        """Wrap a clock. Ticks that begin more than `stall_s` apart have had a stall between them."""
        self._clock, self._stall_s = clock, stall_s
        self._tick_s: float | None = None
        self._ticking = False
        self.stalled_s = 0.0
        """The sum of all stalls. A time limit on a robot must leave it out."""

    def now(self) -> float:
        return self._tick_s if self._ticking and self._tick_s is not None else self._clock.now()

    def correction_s(self) -> float:
        return self._clock.correction_s()

    @contextmanager
    def tick(self) -> Iterator[float]:
        """Hold the time still for one tick, and yield the length of the stall that has just ended, or 0."""
        before_s, self._tick_s = self._tick_s, self._clock.now()
        gap_s = 0.0 if before_s is None else self._tick_s - before_s
        stall_s = gap_s if gap_s > self._stall_s else 0.0
        self.stalled_s += stall_s
        self._ticking = True
        try:
            yield stall_s
        finally:
            self._ticking = False


def _steady_s() -> float:
    # CLOCK_BOOTTIME also counts the time that a laptop's lid was shut, after which all state is old.
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
