"""Parses time stamps as logs write them, and tells which kind of clock each belongs to."""

import calendar
import re
from datetime import datetime
from enum import IntEnum
from functools import lru_cache
from typing import Literal

DAY_S = 86400
YEARLESS_BASE = 2000
"""A leap year, so that 29 February can be placed."""


class ClockKind(IntEnum):
    """What a stamp's seconds count from."""

    EPOCH = 1
    """Unix time, and also ROS time, which a simulation starts at zero."""
    UPTIME = 2
    DATED = 3
    """A date and time. This kind and the next two name no zone, and are counted as if it were UTC."""
    YEARLESS = 4
    TIME_OF_DAY = 5


Stamp = tuple[ClockKind, float]
DateOrder = Literal["dmy", "mdy", "ymd"]


class NumericDate(Stamp):
    """A stamp such as 7/3/2024 14:32:01, whose order of day and month only the whole log can settle."""

    text: str
    readings: dict[DateOrder, Stamp]


_MONTH_NAMES = (
    "jan january janeiro ene",
    "feb february fev fevereiro",
    "mar march março marco",
    "apr april abr abril",
    "may mai maio",
    "jun june junho",
    "jul july julho",
    "aug august ago agosto",
    "sep sept september set setembro",
    "oct october out outubro okt",
    "nov november novembro",
    "dec december dez dezembro dic",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = rf"(?=[A-Za-z]{{3}})(?i:{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d{1,9})?"
_DATE = (
    rf"(?:\d{{4}}[-/.](?:\d\d?|{_MONTH})[-/.]\d\d?[T _-]"
    rf"|(?:\d\d?[-/.](?:\d\d?[-/.](?:\d\d){{1,2}}|\d\d)"
    rf"|{_DAY}(?:[-/]|\.? (?:de |of )?){_MONTH}(?:(?:[-/]|,? (?:de )?)(?:\d\d){{1,2}})?"
    rf"|{_MONTH}(?: {{1,2}}|[-/]){_DAY}(?:(?:,? |[-/])\d{{4}})?|[A-Za-z]{{3}}\.? {{1,2}}\d\d?)"
    r"(?:,? (?:@ |at |às )?|-|(?<=\d{4}):))"
)
_WEEKDAY = r"[A-Z][a-z]{2}(?:[a-z]{0,3}day)?,? "
CIVIL = (
    # Most text that is tried has no time in it, and the lookahead finds that out quickly.
    r"(?=[^:\[\]]{1,40}+:\d\d)"
    rf"(?:{_WEEKDAY}[A-Z][a-z]{{2}} {{1,2}}\d\d? {_TIME}(?: UTC| GMT)? 20\d\d"
    rf"|(?:(?:{_WEEKDAY})?{_DATE})?{_TIME}(?: ?[AP]M| [ap]m)?(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT| 20\d\d(?=\]))?)"
)
"""The pattern of a time of day, with or without a date, for use inside other patterns."""
_PARTS = re.compile(
    r"(|.*?[T _:-])(\d\d?):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?\s?([AaPp][Mm])?"
    r" ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)? ?(20\d\d)?"
)
_FIELDS = re.compile(r"\d+|[^\W\d_]+")


def parse(text: str) -> Stamp | None:
    """Parse a stamp of any form, or return None."""
    return civil(text) if ":" in text else number(text)


def number(text: str) -> Stamp | None:
    """Parse an epoch time in seconds, milliseconds, microseconds or nanoseconds."""
    try:
        seconds = float(text)
    except ValueError:
        return None
    if not 0 <= seconds < 1e20:
        return None
    while seconds > 1e11:
        seconds /= 1000
    return ClockKind.EPOCH, seconds


@lru_cache(maxsize=256)
def civil(text: str) -> Stamp | None:
    """Parse a time of day, with or without a date and a zone."""
    # Neighbouring lines share their second, so most of the work is found in the cache.
    if len(text) > 20 and text[19] in ".," and text[4] == "-" and text[20:].isdecimal() and text[:4].isdecimal():
        whole = civil(text[:19])
        return whole and (whole[0], whole[1] + float("." + text[20:]))
    if not (match := _PARTS.fullmatch(text)):
        return None
    date, hour, minute, second, fraction, half, zone, year = match.groups()
    # With neither a date nor seconds, 32:01 may be minutes and seconds.
    if not (date or second or half) or not (days := _days(date, year)):
        return None
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    seconds = hours * 3600 + int(minute) * 60 + float(f"{second or 0}.{fraction or 0}")
    readings = {order: _zoned(clock, day_s + seconds, zone) for order, (clock, day_s) in days.items()}
    if None in readings:
        return readings[None]
    stamp = NumericDate(next(iter(readings.values())))
    stamp.text, stamp.readings = date.strip(" ,@-:T"), {order: each for order, each in readings.items() if order}
    return stamp


def _zoned(clock: ClockKind, seconds: float, zone: str | None) -> Stamp:
    if not zone or clock != ClockKind.DATED:
        return clock, seconds
    offset_s = int(zone[:3]) * 3600 + int(zone[0] + (zone[3:][-2:] or "0")) * 60 if zone[0] in "+-" else 0
    return ClockKind.EPOCH, seconds - offset_s


@lru_cache(maxsize=256)
def _days(text: str, year: str | None) -> dict[DateOrder | None, Stamp]:
    """List the days that a date can mean, by the order of its fields. The order is None where the form settles it."""
    if not (fields := _FIELDS.findall(text.lower())):
        return {None: (ClockKind.TIME_OF_DAY, 0)}
    numbers = [field for field in fields if field.isdecimal()]
    forms: dict[DateOrder | None, tuple[str | None, str, str]] = {}
    match [str(_MONTHS[field]) for field in fields if field in _MONTHS], numbers:
        case [*_, month], [day]:
            forms[None] = year, month, day
        case [*_, month], [first, last]:
            forms[None] = (first, month, last) if len(first) == 4 else (last, month, first)
        case [], [packed] if len(packed) in (4, 8):
            forms[None] = packed[:-4] or year, packed[-4:-2], packed[-2:]
        case [], [first, month, day] if len(first) == 4:
            forms[None] = first, month, day
        case [], [first, second, *rest] if len(rest) < 2:
            last = rest[0] if rest else year
            forms["dmy"] = last, second, first
            if not (rest and "." in text and int(second) <= 12):  # Those who write dots put the day first.
                forms["mdy"] = last, first, second
            if rest and all(len(field) == 2 for field in numbers):
                forms["ymd"] = first, second, rest[0]
    return {order: stamp for order, form in forms.items() if (stamp := _day(*form))}


def _day(year: str | None, month: str, day: str) -> Stamp | None:
    try:
        start = datetime(int(year or YEARLESS_BASE) + 2000 * (len(year or "") == 2), int(month), int(day))
    except (ValueError, OverflowError):
        return None
    if not 1970 <= start.year < 2200:
        return None
    return ClockKind.DATED if year else ClockKind.YEARLESS, calendar.timegm(start.timetuple())
