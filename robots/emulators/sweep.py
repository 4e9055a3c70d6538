"""A bar that crosses an emulated camera's picture, which the Analyst would otherwise rightly call frozen."""

import time

LAP_S = 7.3


def sweep_box(width: int, height: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, along the lower edge."""
    left = round(time.monotonic() % LAP_S / LAP_S * width * 0.8)
    return left, round(height * 0.9), left + width // 5, height
