"""When a job is due, in the site's local time."""

import math
from datetime import datetime, time, timedelta, tzinfo

BY_THE_CLOCK_S = 3600.0
"""A job that repeats less often than this keeps its time of day across a change to or from summer time."""


def due_at(text: str, now_s: float, zone: tzinfo | None) -> float:
    """Read a time of day, which means its next coming, or an ISO date and time. Raises `ValueError`."""
    return _moment(text, now_s, zone).timestamp()


def counted_from_s(text: str, every_s: float, now_s: float, zone: tzinfo | None) -> float | None:
    """Find what a job's runs are counted from, if summer time skips its first: the run that would have gone before."""
    moment = _moment(text, now_s, zone)
    is_skipped = datetime.fromtimestamp(moment.timestamp(), moment.tzinfo).hour != moment.hour
    return (moment - timedelta(seconds=every_s)).timestamp() if is_skipped and every_s > BY_THE_CLOCK_S else None


def _moment(text: str, now_s: float, zone: tzinfo | None) -> datetime:
    text = text.strip()
    if ":" not in text[:3]:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone)
    of_day = time.fromisoformat(text.zfill(len(text) + (text[1:2] == ":")))
    today = datetime.fromtimestamp(now_s, of_day.tzinfo or zone).date()
    moments = (datetime.combine(today + timedelta(days), of_day, of_day.tzinfo or zone) for days in (0, 1))
    # The minute that has just begun is still today's.
    return next(moment for moment in moments if moment.timestamp() > now_s - 60)


def next_due_s(first_s: float, every_s: float, after_s: float, zone: tzinfo | None) -> float:
    """Find the first run after a time. Runs that were missed are left out, and never made up for."""
    first = datetime.fromtimestamp(first_s, zone)
    count = max(1, math.floor((after_s - first_s) / every_s) - 1)
    while True:
        by_the_clock = (first + timedelta(seconds=count * every_s)).timestamp()
        if (due_s := by_the_clock if every_s > BY_THE_CLOCK_S else first_s + count * every_s) > after_s:
            return due_s
        count += 1


def local_text(at_s: float, now_s: float, zone: tzinfo | None) -> str:
    """Write a time as the site's clocks show it, with its date unless it is today."""
    moment = datetime.fromtimestamp(at_s, zone)
    return moment.strftime("%H:%M" if moment.date() == datetime.fromtimestamp(now_s, zone).date() else "%Y-%m-%d %H:%M")
