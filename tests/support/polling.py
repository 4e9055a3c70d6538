"""Waiting, in real time, for a condition to come true."""

import time

PATIENCE_S = 30.0


def eventually(condition, within_s=PATIENCE_S, pause=time.sleep):
    """Poll until the condition is true, and return its value."""
    for _ in range(round(within_s / 0.02)):
        if value := condition():
            return value
        pause(0.02)
    raise AssertionError(f"it did not come true within {within_s} s")
