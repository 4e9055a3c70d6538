"""Judges whether a camera's pictures can be trusted: not dark, not covered, not frozen. It needs no model."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robots.perception.stills import GLANCE, Still

Flaw = Literal["dark", "covered", "walled", "frozen", "unmoved", "silent"]
DARK_LEVEL = 24
"""The grey level, of 255, under which all but the brightest hundredth of a dark picture lies."""
LEAST_DETAIL = 3.0
"""The least detail of a clear picture, in grey levels. What lies on a lens is out of focus, and has no edges."""
FROZEN_S = 1.9
MOVED_M, TURNED_DEG = 0.5, 15.0
LEAST_CHANGE = 3.0


def flaw_of(still: Still) -> Flaw | None:
    grey = _grey(still)
    if np.percentile(grey, 99) < DARK_LEVEL:
        return "dark"
    if _detail(grey) >= LEAST_DETAIL:
        return None
    return "walled" if still.walled else "covered"


def flaw_among(stills: Sequence[Still]) -> Flaw | None:
    """Find the flaw in one camera's stills, oldest first.

    One dark frame, as while the exposure settles, is not enough.
    """
    flaws = [flaw_of(still) for still in stills]
    for flaw in ("dark", "covered", "walled"):
        if flaws.count(flaw) * 2 > len(flaws) or flaws[-2:] == [flaw, flaw]:
            return flaw
    # A dark or blank picture may be the same from frame to frame without being frozen.
    clear = [still for still, flaw in zip(stills, flaws, strict=True) if flaw is None]
    runs = (list(run) for _, run in groupby(clear, lambda still: still.checksum))
    if any(run[-1].at_s - run[0].at_s >= FROZEN_S for run in runs):
        return "frozen"
    alike = all(np.percentile(np.abs(_grey(a) - _grey(b)), 99) < LEAST_CHANGE for a, b in pairwise(clear))
    return "unmoved" if alike and any(_moved(clear[0], later) for later in clear[1:]) else None


def _detail(grey: NDArray[np.floating]) -> float:
    """Measure how sharply the light bends at the picture's strongest edges.

    Smoothing keeps noise from passing for one.
    """
    for _ in range(2):
        grey = ((grey[:-2] + 2 * grey[1:-1] + grey[2:]) / 4).T
    bends = np.abs(np.diff(grey, 2, axis=0))[:, 1:-1] + np.abs(np.diff(grey, 2, axis=1))[1:-1]
    return float(np.percentile(bends, 99.5))


def _moved(before: Still, after: Still) -> bool:
    if before.odometry is None or after.odometry is None or after.at_s - before.at_s < FROZEN_S:
        return False
    turned_deg = abs((after.odometry.heading_deg - before.odometry.heading_deg + 180) % 360 - 180)
    return before.odometry.distance_m(after.odometry) >= MOVED_M or turned_deg >= TURNED_DEG


def _grey(still: Still) -> NDArray[np.float32]:
    return np.frombuffer(still.glance, np.uint8).reshape(GLANCE[::-1]).astype(np.float32)
