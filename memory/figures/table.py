"""What a figure is asked about, and its answer. Plain values, light to import, that also travel as JSON."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from robots.core.message import Message, msg

MOST_ROWS = 10_000
_LAST = "the last "
Value = int | float | str | None
Unit = Literal["", "s", "share", "%", "m", "/h", "time"]
"""A share runs from 0 to 1, and a time is in seconds since the epoch. Text and counts have no unit."""


@dataclass(frozen=True)
class Scope:
    """The part of the record that a figure covers."""

    period: str = "this shift"
    """In words, such as `yesterday`. It is passed over if `since_s` or `until_s` is given."""
    since_s: float | None = None
    until_s: float | None = None
    robot: str | None = None
    place: str | None = None
    zone: str | None = None
    bucket_s: float | None = None
    """For a series over time, the length of each row's stretch."""


@dataclass(frozen=True)
class Column:
    """One column of a figure."""

    name: str
    title: str
    unit: Unit = ""
    is_text: bool = False

    @property
    def file_name(self) -> str:
        """The column's name in a file, where a time is no longer a number of seconds."""
        return self.name.removesuffix("_s") if self.unit == "time" else self.name


@dataclass(frozen=True)
class Table:
    """A figure's values. None stands for what is not known."""

    name: str
    title: str
    scope: Scope
    """The scope that was used, with its times and the site's own spelling of each name."""
    scope_text: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Value, ...], ...]
    notes: tuple[str, ...] = ()
    """Sentences that belong beside the values."""
    late_after_s: float | None = None
    """If the figure counts late jobs: how long after its earliest start a job may begin."""
    timezone: str = ""
    """The site's, if it names one."""

    @property
    def tzinfo(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    def records(self) -> list[dict[str, Value]]:
        """Return each row by the names of the columns."""
        return [{column.name: value for column, value in zip(self.columns, row, strict=True)} for row in self.rows]


def scope_text(scope: Scope, timezone: tzinfo | None) -> str:
    """Word a scope whose period has its times, as in `courier-1, at pharmacy, today (2027-01-04 00:00 to 11:55)`."""
    return str(scope_words(scope, timezone))


def scope_words(scope: Scope, timezone: tzinfo | None) -> Message:
    """Give the words of `scope_text` in a form that can be translated."""
    since, until = (datetime.fromtimestamp(at_s or 0.0, timezone) for at_s in (scope.since_s, scope.until_s))
    end = f"{until:{'%H:%M' if until.date() == since.date() else '%Y-%m-%d %H:%M'}}"
    times, length = msg("{since} to {until}", since=f"{since:%Y-%m-%d %H:%M}", until=end), scope.period[len(_LAST) :]
    period = msg("the last {length}", length=length) if scope.period.startswith(_LAST) else Message(scope.period)
    parts = (
        scope.robot or msg("all robots"),
        scope.place and msg("at {place}", place=scope.place),
        scope.zone and msg("in {zone}", zone=scope.zone),
        msg("{period} ({times})", period=period, times=times) if scope.period else times,
    )
    return msg("{parts}", parts=list(filter(None, parts)))
