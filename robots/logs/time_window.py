"""The part of a recording that a person asked for with `--at` and `--window`."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from backends.errors import InputError

DEFAULT_WINDOW_S = 60.0
_AFTER_S = 5.0
_SECONDS = re.compile(r"(\+)?(\d{1,19}(?:[.,]\d+)?) ?(s|m|min|h)?")
_UNITS_S = {None: 1, "s": 1, "m": 60, "min": 60, "h": 3600}
_COLONS = re.compile(r"(\+)?(\d{1,4}):([0-5]\d)(?::([0-5]\d))?(\.\d+)?")
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(am|pm)? ?(z|utc|[+-]\d\d:?\d\d)?")
_FORMS = "Give seconds from the start (90 or 1:30), an epoch time, a clock time (14:32:05) or an ISO time."


@dataclass(frozen=True)
class TimeWindow:
    """The moment and the length that were asked for, in the recording called `name`."""

    name: str
    at: str | None = None
    window_s: float | None = None

    def __post_init__(self) -> None:
        if self.window_s is not None and not 0 < self.window_s < math.inf:
            raise InputError(self.name, "--window", f"{self.window_s:g} is no length of time", "Give seconds above 0.")

    @property
    def whole(self) -> bool:
        """Whether the whole recording is wanted."""
        return self.at is None and self.window_s is None

    def within(self, first_s: float, last_s: float, zone: tzinfo | None = None) -> tuple[float, float]:
        """Return the window's start and end in a recording.

        `zone` is that of its clock times; None is this computer's.
        """
        if self.whole:
            return -math.inf, math.inf
        window_s = self.window_s or DEFAULT_WINDOW_S
        if self.at is None:
            return last_s - window_s, math.inf
        end_s = self._moment(self.at, first_s, last_s, zone) + min(_AFTER_S, window_s / 4)
        return end_s - window_s, end_s

    def _moment(self, at: str, first_s: float, last_s: float, zone: tzinfo | None) -> float:
        try:
            readings = _readings(at.strip().lower(), first_s, last_s, zone)
        except (ValueError, OverflowError):
            raise InputError(self.name, "--at", f"`{at[:40]}` is not a time", _FORMS) from None
        # A robot often falls silent a little before the moment that a person remembers.
        for before_s, after_s in ((1.0, 1.0), (_AFTER_S, DEFAULT_WINDOW_S)):
            for moment_s in readings:
                if first_s - before_s <= moment_s <= last_s + after_s:
                    return min(max(moment_s, first_s), last_s)
        span = f"which starts at {_shown(first_s, zone)} and lasts {last_s - first_s:.0f} s"
        raise InputError(self.name, "--at", f"`{at[:40]}` is outside the recording, {span}", _FORMS)


def _readings(at: str, first_s: float, last_s: float, zone: tzinfo | None) -> list[float]:
    """List the moments that the text of `--at` can mean, likeliest first."""
    if match := _SECONDS.fullmatch(at):
        number = float(match[2].replace(",", ".")) * _UNITS_S[match[3]]
        stamps = [] if match[1] or match[3] else [number, *(number / 10**n for n in (3, 6, 9) if number > 1e11)]
        return [first_s + number, *stamps]
    colons, clock = _COLONS.fullmatch(at), _CLOCK.fullmatch(at)
    if not colons and not clock:
        moment = datetime.fromisoformat(at.upper())
        return [moment.replace(tzinfo=moment.tzinfo or zone).timestamp()]
    on_clock = _on_clock(clock, first_s, last_s, zone) if clock and (not colons or int(clock[1]) < 24) else []
    if not colons:
        return on_clock
    parts = [int(part) for part in colons.group(2, 3, 4) if part]
    elapsed = [first_s + sum(part * 60**n for n, part in enumerate(reversed(parts))) + float(colons[5] or 0)]
    return on_clock + elapsed if len(colons[2]) == 2 else elapsed + on_clock


def _on_clock(clock: re.Match[str], first_s: float, last_s: float, zone: tzinfo | None) -> list[float]:
    """List the moments with this time of day, latest first, since a person asks about what has just happened."""
    hour, minute, second, half, named_zone = clock.groups()
    if named_zone:
        zone = UTC if named_zone in ("z", "utc") else datetime.strptime(named_zone, "%z").tzinfo
    of_day = time(int(hour) % 12 + 12 * (half == "pm") if half else int(hour), int(minute), tzinfo=zone)
    last_day: date = datetime.fromtimestamp(last_s, zone).date()
    days = [last_day - timedelta(days=back) for back in range(min(int((last_s - first_s) / 86400), 366) + 2)]
    return [datetime.combine(day, of_day).timestamp() + float(second or 0) for day in days]


def _shown(moment_s: float, zone: tzinfo | None) -> str:
    if not 1e8 < moment_s < 1e10:
        return f"{moment_s:.0f} s on its own clock"
    return datetime.fromtimestamp(moment_s, UTC).astimezone(zone).isoformat(timespec="seconds")


def zone_at(offset_s: float) -> tzinfo:
    """Return the time zone with this offset from UTC."""
    return timezone(timedelta(seconds=offset_s))
