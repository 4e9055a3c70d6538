"""The set-up of a process that runs all shift: how Python shares its threads, and the signals that end it."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SWITCH_S = 0.001
"""A key passes through several threads, and each waits this long for a busy one. Python's own setting is 5 ms."""
FULL_COLLECTION_EVERY = 200
"""In lesser collections; Python's own is 10. With 200 robots one halts every thread for 50 ms."""
M_ARENA_MAX, ARENAS = -8, 2
"""glibc gives each thread a heap of its own, which wastes over 100 MB in a busy station."""
FREEZE_AFTER_S = (3.0, 7.0, 20.0)
ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def keep_responsive() -> None:
    """Tune Python so that no thread and no garbage collection keeps a key or a stop waiting."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, ARENAS)
    sys.setswitchinterval(SWITCH_S)
    gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_EVERY)
    threading.Thread(target=_freeze_what_has_loaded, name="freezer", daemon=True).start()


def _freeze_what_has_loaded() -> None:
    """Keep loaded code out of full collections, which halt every thread while they walk the heap.

    This is done only during the start, because a cycle that is frozen is never collected.
    """
    for seconds in FREEZE_AFTER_S:
        time.sleep(seconds)
        gc.freeze()


@contextmanager
def ending_signals() -> Iterator[Callable[[], None]]:
    """Yield a function that waits for SIGINT, SIGTERM or SIGHUP. None then ends the process or cuts a landing short.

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
