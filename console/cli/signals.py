"""Waits for the signal that ends a command which has no screen."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def ending_signals() -> Iterator[Callable[[], None]]:
    """Gives a function that returns once one has come. From here on none ends the process, or cuts a landing short.

    The kernel may hand a signal to any thread, and Python runs handlers only in the main one, which sleeps on if it
    waits for a lock. The wake-up pipe is written whichever thread has the signal.
    """
    heard, told = os.pipe()
    os.set_blocking(told, False)
    before = signal.set_wakeup_fd(told, warn_on_full_buffer=False)
    for number in ENDINGS:
        signal.signal(number, lambda *_: None)

    def wait() -> None:
        while os.read(heard, 1)[0] not in ENDINGS:
            pass

    try:
        yield wait
    finally:
        signal.set_wakeup_fd(before)
        os.close(told)
        os.close(heard)
