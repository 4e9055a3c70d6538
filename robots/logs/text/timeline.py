"""Puts a log's lines on one clock, oldest first."""

from collections import Counter
from datetime import UTC, datetime, tzinfo
from itertools import pairwise
from operator import attrgetter
from statistics import median_low

from robots.logs.text.prefixes import LogLine
from robots.logs.text.stamps import DAY_S, YEARLESS_BASE, ClockKind, DateOrder, NumericDate, Stamp
from robots.logs.time_window import zone_at

_ZONE_STEP_S = 900
_WIDEST_ZONE_S = 14 * 3600
_REAL_EPOCH_S = 1e8
_AGREEMENT_S = 2.0
_LATE_LINE_S = 5.0
_OTHER_TERMINAL_S = 3600.0
_PERIODS_S = {ClockKind.TIME_OF_DAY: DAY_S, ClockKind.YEARLESS: 366 * DAY_S}
_ORDER_NAMES: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def order_dates(lines: list[LogLine], given: DateOrder | None, notices: list[str]) -> None:
    """Read all dates such as 7/3/2024 in one order: the one given, else the one that the log shows."""
    dated = [line for line in lines if type(line.stamp) is NumericDate or type(line.outer_stamp) is NumericDate]
    stamps = (stamp for line in dated for stamp in (line.outer_stamp, line.stamp))
    if not (dates := list({stamp.text: stamp for stamp in stamps if isinstance(stamp, NumericDate)}.values())):
        return
    order, *others = [given] if given else _possible_orders(dates, _first_epoch_s(lines))
    for date in dates:
        if rivals := [other for other in others if date.readings.get(other) not in (None, _in_order(date, order))]:
            flags = " or ".join(f"`--date-order {other}`" for other in rivals)
            notices.append(
                f"The date {date.text} is ambiguous, and was read {_ORDER_NAMES[order]}. "
                f"If that is wrong, use `watchfloor diagnose` with {flags}."
            )
            break
    for line in dated:
        line.stamp, line.outer_stamp = _in_order(line.stamp, order), _in_order(line.outer_stamp, order)


def _in_order(stamp: Stamp | None, order: DateOrder) -> Stamp | None:
    return stamp.readings.get(order, stamp) if isinstance(stamp, NumericDate) else stamp


def _possible_orders(dates: list[NumericDate], epoch_s: float | None) -> list[DateOrder]:
    """List the orders that neither the dates nor an epoch stamp rule out. The one with the shortest log comes first."""
    fitting = {
        order: [date.readings[order] for date in dates]
        for order in _ORDER_NAMES
        if all(order in date.readings for date in dates)
    }
    if epoch_s is not None:
        near = [order for order, days in fitting.items() if any(_days_apart(day, epoch_s) < 2 for day in days)]
        fitting = {order: fitting[order] for order in near or fitting}
    return sorted(fitting, key=lambda order: max(fitting[order])[1] - min(fitting[order])[1]) or list(_ORDER_NAMES)


def _days_apart(stamp: Stamp, epoch_s: float) -> float:
    if stamp[0] is ClockKind.YEARLESS:
        epoch_s = datetime.fromtimestamp(epoch_s, UTC).replace(year=YEARLESS_BASE).timestamp()
    return abs(stamp[1] - epoch_s) / DAY_S


def _first_epoch_s(lines: list[LogLine]) -> float | None:
    stamps = (stamp for line in lines for stamp in (line.stamp, line.outer_stamp) if type(stamp) is tuple)
    return next((seconds for clock, seconds in stamps if clock is ClockKind.EPOCH and seconds > _REAL_EPOCH_S), None)


def set_times(lines: list[LogLine], written_s: float) -> tzinfo | None:
    """Set `at_s` on the stamped lines, and return the zone of the log's clock times if the log shows it.

    `written_s` is when the file was last written, which supplies a year or a day that no line gives.
    """
    stamps = [line.outer_stamp or line.stamp for line in lines]
    counts = Counter(stamp[0] for stamp in stamps if stamp)
    shifts_s = {ClockKind.EPOCH: 0.0}
    zone = None
    for clock in (ClockKind.DATED, ClockKind.YEARLESS, ClockKind.TIME_OF_DAY):
        if counts[clock]:
            own = [index for index, stamp in enumerate(stamps) if stamp and stamp[0] is clock]
            _unwrap(stamps, own, clock)
            shift_s = _shift_to_epoch(lines, stamps, clock)
            if shift_s is not None:
                shifts_s[clock], zone = shift_s, zone_at((DAY_S / 2 - shift_s) % DAY_S - DAY_S / 2)
            elif last := stamps[own[-1]]:
                shifts_s[clock] = _local_shift(last, written_s)
    # Time since boot cannot be laid beside dates, so it counts only in a log that has nothing else.
    if set(counts) == {ClockKind.UPTIME}:
        shifts_s[ClockKind.UPTIME] = 0.0
    for line, stamp in zip(lines, stamps, strict=True):
        if stamp and stamp[0] in shifts_s:
            line.at_s = stamp[1] + shifts_s[stamp[0]]
            if line.outer_stamp and line.stamp and abs(line.stamp[1] - line.at_s) < _AGREEMENT_S:
                line.at_s = line.stamp[1]
    return zone


def _unwrap(stamps: list[Stamp | None], own: list[int], clock: ClockKind) -> None:
    """Make stamps with no day or no year keep rising over midnight and over the new year."""
    if period_s := _PERIODS_S.get(clock):
        last_s = None
        for index in own:
            if (stamp := stamps[index]) and stamp[1] != last_s:
                turns = 0 if last_s is None else round((last_s - stamp[1]) / period_s)
                last_s = stamp[1] + turns * period_s
                if turns:
                    stamps[index] = clock, last_s


def _shift_to_epoch(lines: list[LogLine], stamps: list[Stamp | None], clock: ClockKind) -> float | None:
    """Find the offset of a local clock from epoch stamps on the same or nearby lines, if there are any."""
    gaps_s: list[float] = []
    epoch_s = local_s = None
    for line, stamp in zip(lines, stamps, strict=True):
        fresh = False
        for each in (stamp, line.stamp):
            if each and each[0] is ClockKind.EPOCH and each[1] > _REAL_EPOCH_S:
                epoch_s, fresh = each[1], True
        if stamp and stamp[0] is clock:
            local_s, fresh = stamp[1], True
        if fresh and epoch_s is not None and local_s is not None:
            gaps_s.append(round((epoch_s - local_s) / _ZONE_STEP_S) * _ZONE_STEP_S)
            epoch_s = local_s = None
            if len(gaps_s) > 200:
                break
    if not gaps_s or (clock is ClockKind.DATED and abs(median_low(gaps_s)) > _WIDEST_ZONE_S):
        return None
    return median_low(gaps_s)


def _local_shift(last: Stamp, written_s: float) -> float:
    """Find the offset of a local clock from this computer's zone and the file's date."""
    clock, seconds = last
    moment = datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
    written = datetime.fromtimestamp(written_s + DAY_S * (clock is ClockKind.YEARLESS))
    if clock is ClockKind.TIME_OF_DAY:
        moment = datetime.combine(written.date(), moment.time())
    elif clock is ClockKind.YEARLESS:
        year = written.year - (moment.timetuple()[1:3] > written.timetuple()[1:3])
        leap_day = (moment.month, moment.day) == (2, 29)
        moment = moment.replace(year=year - (year - YEARLESS_BASE) % 4 * leap_day)
    return round(moment.timestamp() - seconds)


def oldest_first(lines: list[LogLine]) -> list[LogLine]:
    """Reverse a newest-first log. A line with no stamp stays after the line that it followed."""
    times_s = [line.at_s for line in lines if line.at_s is not None]
    back = sum(later < earlier for earlier, later in pairwise(times_s))
    if not back or back <= 2 * sum(later > earlier for earlier, later in pairwise(times_s)):
        return lines
    starts = [index for index, line in enumerate(lines) if line.at_s is not None]
    # One step back in a short log is more likely two pastes, or a clock that jumped.
    if back == 1 and len(starts) > 2 and not lines[starts[0]].outer_stamp:
        return lines
    spans = list(pairwise([*starts, len(lines)]))
    return lines[: starts[0]] + [line for start, end in reversed(spans) for line in lines[start:end]]


def fill_times_and_sort(lines: list[LogLine], notices: list[str]) -> None:
    """Give a line with no stamp the time of the line before it, and sort the lines unless a clock jumped back."""
    last_s = next((line.at_s for line in lines if line.at_s is not None), None)
    if last_s is None:
        return
    by_source: dict[str, float] = {}
    jump_s = 0.0
    for line in lines:
        if (at_s := line.at_s) is None:
            line.at_s = last_s
            continue
        if at_s < last_s - _LATE_LINE_S:
            same_writer = line.source and at_s < by_source.get(line.source, at_s) - _LATE_LINE_S
            if same_writer or at_s < last_s - _OTHER_TERMINAL_S:
                jump_s = max(jump_s, last_s - at_s)
        by_source[line.source] = last_s = at_s
    if jump_s:
        notices.append(f"The stamps jump back by {jump_s:.0f} s, so the lines are kept in the order of the file.")
    else:
        lines.sort(key=attrgetter("at_s"))
