"""Waiting, in real time, for a condition to come true."""

import time
from collections.abc import Callable
from typing import TypeVar

PATIENCE_S = 30.0
T = TypeVar("T")


def eventually(
    condition: Callable[[], T], within_s: float = PATIENCE_S, pause: Callable[[float], object] = time.sleep
) -> T:
    """Poll until the condition is true, and return its value."""
    for _ in range(round(within_s / 0.02)):
        if value := condition():
            return value
        pause(0.02)
    raise AssertionError(f"it did not come true within {within_s} s")
