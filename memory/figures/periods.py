"""Turns a period in words into two times, by the site's clock and its handovers."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo
from typing import TYPE_CHECKING

from backends.errors import InputError
from memory.figures.table import Scope

if TYPE_CHECKING:
    from memory.store import Store

PERIODS = ("this shift", "last shift", "today", "yesterday", "this week", "last week", "all")
MOST_CHARACTERS = 100
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_LENGTH = re.compile(
    r"(?:(?:the )?(?:last|past) )?(\d+(?:\.\d+)?)? ?(s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?|d|days?|w|weeks?)"
)
_REMEDY = f"Say {', '.join(PERIODS)}, the last 2 h, since 11:00, 11:00 to 12:30, or 2027-01-31."


def resolve_period(store: Store, scope: Scope, now_s: float, timezone: tzinfo | None) -> Scope:
    """Give a scope both its times, of which neither is later than now. Raises `InputError`."""
    words = " ".join(scope.period[: MOST_CHARACTERS + 1].split())
    if scope.since_s is not None or scope.until_s is not None:
        since_s = _first_s(store, now_s) if scope.since_s is None else scope.since_s
        until_s, words = now_s if scope.until_s is None else scope.until_s, ""
    else:
        try:
            since_s, until_s = _times(store, words.lower(), datetime.fromtimestamp(now_s, timezone))
        except (ValueError, OverflowError, OSError):
            raise InputError("period", "", f"`{words}` is not a period", _REMEDY) from None
        words = words.lower() if words.lower() in PERIODS or _LENGTH.fullmatch(words.lower()) else ""
    if not 0 <= since_s <= until_s:
        cause = "it begins in the future" if since_s > now_s else "it must begin after 1970, and before it ends"
        raise InputError("period", "", cause, _REMEDY)
    if since_s > now_s + 1:
        raise InputError("period", "", "it begins in the future", _REMEDY)
    return replace(scope, period=words, since_s=min(since_s, now_s), until_s=min(until_s, now_s))


def _times(store: Store, words: str, now: datetime) -> tuple[float, float]:
    now_s = now.timestamp()
    if words in ("this shift", "last shift"):
        return _shift(store, now_s, is_last=words == "last shift")
    if words == "all":
        return _first_s(store, now_s), now_s
    monday = now.date() - timedelta(now.weekday())
    days = {
        "today": (now.date(), 1),
        "yesterday": (now.date() - timedelta(1), 1),
        "this week": (monday, 7),
        "last week": (monday - timedelta(7), 7),
    }
    if re.fullmatch(r"\d{4}-\d\d-\d\d", words):
        days[words] = (date.fromisoformat(words), 1)
    if words in days:
        first, count = days[words]
        since, until = (datetime.combine(day, time(), now.tzinfo) for day in (first, first + timedelta(count)))
        return since.timestamp(), until.timestamp()
    if length := _LENGTH.fullmatch(words):
        return max(0.0, now_s - float(length[1] or 1) * _UNITS_S[length[2][0]]), now_s
    if words.startswith("since "):
        return _moment(words.removeprefix("since "), now, now).timestamp(), now_s
    start, end = words.removeprefix("from ").split(" to ")
    since = _moment(start, now, now)
    # A time of day ends the period at its next coming, so that a night shift can be asked for.
    return since.timestamp(), _moment(end, now, since + timedelta(days=1, seconds=-1)).timestamp()


def past_time_s(text: str, now_s: float, timezone: tzinfo | None) -> float:
    """Read a time as one end of a period is read. Raises `InputError`."""
    words, now = " ".join(text[: MOST_CHARACTERS + 1].lower().split()), datetime.fromtimestamp(now_s, timezone)
    try:
        return _moment(words, now, now).timestamp()
    except (ValueError, OverflowError, OSError):
        remedy = "Say 11:55, yesterday 11:55:20, or 2027-01-31 11:55."
        raise InputError("time", "", f"`{words}` is not a time", remedy) from None


def _moment(text: str, now: datetime, latest: datetime) -> datetime:
    """Read an ISO time, a time of today or yesterday, or a time of day as its last coming up to `latest`."""
    if (day := text.partition(" ")[0]) in _DAYS_AGO:
        latest = datetime.combine(now.date() - timedelta(_DAYS_AGO[day]), time.max, now.tzinfo)
        text = text.partition(" ")[2] or "00:00"
    if ":" not in text[:3]:
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or latest.tzinfo)
    of_day = time.fromisoformat(text.upper().zfill(len(text) + (text[1:2] == ":")))
    moment = datetime.combine(latest.date(), of_day, of_day.tzinfo or latest.tzinfo)
    return moment if moment.timestamp() <= latest.timestamp() else moment - timedelta(1)


def _shift(store: Store, now_s: float, *, is_last: bool) -> tuple[float, float]:
    handovers = store.rows("SELECT at_s FROM journal WHERE kind = 'handover' ORDER BY seq DESC LIMIT 2")
    if is_last and not handovers:
        raise InputError("period", "", "there is no last shift, since no handover has been accepted", "Try yesterday.")
    times_s = [now_s, *(at_s for (at_s,) in handovers)][is_last:]
    until_s = min(times_s[0], now_s)
    return min(times_s[1] if times_s[1:] else _first_s(store, now_s), until_s), until_s


def _first_s(store: Store, now_s: float) -> float:
    """Return when the record begins."""
    return float(store.rows("SELECT least(min(at_s), ?) FROM journal", [now_s])[0][0])
