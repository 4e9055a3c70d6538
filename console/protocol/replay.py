"""The requests and events of replay. Plain values that also travel as JSON. Times are the calendar's.

Each console has one request of each kind answered at a time. A newer one replaces one that waits, which gets no answer.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class OpenReplay:
    """Has a console open its replay, at a time or else a little before now."""

    at_s: float | None = None
    robot: str | None = None
    """The robot to follow."""
    zone: str | None = None


@dataclass(frozen=True)
class OpenFigures:
    """Has a console open its figures."""

    period: str = "this shift"
    robot: str | None = None
    zone: str | None = None
