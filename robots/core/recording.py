"""What a robot wrote and measured over a stretch of time, whether it came live, from a log or from a bag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple


class Level(IntEnum):
    """The severity of a log record."""

    DEBUG = 10
    INFO = 20
    WARN = 30
    ERROR = 40
    FATAL = 50


class LogRecord(NamedTuple):
    """One line of a robot's log. It is a named tuple, because readers make 100,000 of them a second."""

    at_s: float | None
    level: Level
    source: str
    message: str
    """Text from the input, without colour codes and without the prefix that gave the other fields."""
    values: tuple[tuple[str, str], ...] = ()
    """The keys and values of a diagnostic status or an echoed message, such as `("Motor Temp (C)", "86.7")`."""


Quantity = Literal[
    "battery_percent",
    "battery_volts",
    "commanded_speed_m_s",
    "measured_speed_m_s",
    "position_variance_m2",
    "nearest_range_m",
    "valid_range_share",
    "temperature_c",
]


@dataclass(frozen=True)
class Series:
    """The values of one measured quantity over time, from one topic."""

    topic: str
    quantity: Quantity
    times_s: Sequence[float]
    values: Sequence[float]


@dataclass(frozen=True)
class TopicActivity:
    """How often and when a topic published, within the time window that was read."""

    topic: str
    type: str
    count: int
    first_s: float
    last_s: float
    longest_gap_s: float


@dataclass(frozen=True)
class Recording:
    """The log records, statuses and measurements of one robot over a time window."""

    name: str
    records: Sequence[LogRecord] = ()
    """Log lines (for a bag, its rosout messages), oldest first."""
    statuses: Sequence[LogRecord] = ()
    """Diagnostic statuses and error strings from a bag's other topics; `source` is the status's name, or the topic."""
    series: Sequence[Series] = ()
    activity: Sequence[TopicActivity] = ()
    topics: Mapping[str, int] | None = None
    """Message counts of the whole bag; None for a text log."""
    notices: Sequence[str] = field(default=())
    """What could not be read, and why."""
    cameras: Sequence[str] = field(default=(), compare=False)
    """The image topics of the whole bag."""
    began_s: float | None = field(default=None, compare=False)
    """The first stamp of the whole file, where only a stretch may have been read."""
