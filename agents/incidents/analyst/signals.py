"""Finds clues in a bag's measurements, and in topics that fell silent.

Most values count only if they changed during the recording: drivers fill the fields that they do not measure with
constants, and a lidar that sees its own robot always has something close.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isfinite
from statistics import median
from typing import NamedTuple

from agents.incidents.analysis import Cause, Evidence
from agents.incidents.analyst.clues import Clue
from agents.incidents.analyst.knowledge import AnalystKnowledge
from agents.incidents.analyst.phrases import longest, words
from robots.core.recording import Level, LogRecord, Recording, Series, TopicActivity

_MAX_POINTS = 4000
_FEW_POINTS = 3
_CHARGE_PERCENT = ((5, 0.9), (10, 0.8), (15, 0.5), (20, 0.3))
_HEAT_C = ((100, 0.9), (85, 0.75), (75, 0.4))
_VARIANCE_M2 = ((4, 0.8), (1, 0.6))
_WELL_CHARGED_PERCENT = 60
_SAGGED_SHARE = 0.78
_CLOSE_M = 0.35
_DRIVEN_M_S, _STILL_M_S, _STALLED_S, _COMMAND_LASTS_S = 0.08, 0.015, 3.0, 1.0
_SILENT_S, _SILENT_PERIODS, _REGULAR_COUNT = 2.0, 10, 10


class _Finding(NamedTuple):
    cause: Cause
    weight: float
    at_s: float
    topic: str
    text: str


def clues_in_signals(recording: Recording, lines: Sequence[LogRecord], knowledge: AnalystKnowledge) -> list[Clue]:
    series = [thinned for each in recording.series if (thinned := _thinned(each)).values]
    findings = [finding for each in series for finding in _out_of_range(each)]
    findings += [*_stalls(series), *_silences(recording.activity, knowledge)]
    return [
        Clue(
            cause,
            weight,
            Evidence(at_s, Level.WARN, topic, text),
            bisect_left(lines, at_s, key=lambda record: record.at_s or 0.0),
            len(lines),
            topic,
            quoted=False,
        )
        for cause, weight, at_s, topic, text in findings
        if weight
    ]


def against_charge(clues: Sequence[Clue], recording: Recording) -> list[Clue]:
    """Weaken mere warnings of a low battery if it is measured to be well charged: their threshold is wrong."""
    charges = [min(each.values, default=0.0) for each in recording.series if each.quantity == "battery_percent"]
    if min(charges, default=0.0) < _WELL_CHARGED_PERCENT:
        return list(clues)
    return [
        replace(clue, weight=clue.weight / 3, over=True)
        if clue.cause == "power" and clue.evidence.level <= Level.WARN and "low" in clue.evidence.message.lower()
        else clue
        for clue in clues
    ]


def _thinned(series: Series) -> Series:
    step = len(series.values) // _MAX_POINTS + 1
    kept = [n for n in range(len(series.values) - 1, -1, -step) if isfinite(series.values[n])][::-1]
    return Series(series.topic, series.quantity, [series.times_s[n] for n in kept], [series.values[n] for n in kept])


def _out_of_range(series: Series) -> Iterator[_Finding]:
    values, topic = series.values, series.topic
    edge = max(1, min(len(values) // 10, 15))
    start, end = median(values[:edge]), median(values[-edge:])
    crossed_s = next(
        t for t, value in zip(series.times_s, values, strict=True) if abs(value - end) <= abs(value - start)
    )
    change = f"stood at {end:.3g}" if start == end else f"went from {start:.3g} to {end:.3g}"
    match series.quantity:
        case "battery_percent" if max(values) > 0 and end >= 0 and end <= start:
            weight = next((weight for limit, weight in _CHARGE_PERCENT if end <= limit), 0.0)
            yield _Finding("power", weight, crossed_s, topic, f"the charge {change} %")
        case "battery_volts" if 0 < end < start * _SAGGED_SHARE:
            yield _Finding("power", 0.65, crossed_s, topic, f"the battery {change} V")
        case "temperature_c" if max(values) < 200 and (min(values) < max(values) or len(values) <= _FEW_POINTS):
            weight = next((weight for limit, weight in _HEAT_C if end >= limit), 0.0)
            yield _Finding("overheating", weight, crossed_s, topic, f"the temperature {change} °C")
        # Dead reckoning's variance grows without bound by design.
        case "position_variance_m2" if end > 4 * start and "odom" not in topic.lower():
            weight = next((weight for limit, weight in _VARIANCE_M2 if end >= limit), 0.0)
            yield _Finding("localization", weight, crossed_s, topic, f"the position's variance {change} m²")
        case "valid_range_share" if len(values) > _FEW_POINTS and end < 0.03 and start > 0.3:
            yield _Finding("sensor_fault", 0.75, crossed_s, topic, f"the share of valid ranges {change}")
        case "nearest_range_m" if len(values) > _FEW_POINTS and end < _CLOSE_M and start > 2 * end:
            # Too little alone: robots park by walls, and a tilting scanner sees its own body.
            weight = 0.4 if series.times_s[-1] - crossed_s >= _STALLED_S else 0.2
            yield _Finding("obstruction", weight, crossed_s, topic, f"the nearest range {change} m")


def _stalls(series: Sequence[Series]) -> Iterator[_Finding]:
    """Find where the base was told to drive and did not move.

    Of several command topics, the last in the chain counts.
    """
    commands = [each for each in series if each.quantity == "commanded_speed_m_s"]
    speeds = [each for each in series if each.quantity == "measured_speed_m_s"]
    for measured in speeds if commands else ():
        shared = {each.topic: len(_namespaces(each) & _namespaces(measured)) for each in commands}
        stalls = [_stall(each, measured) for each in commands if shared[each.topic] == max(shared.values())]
        since_s, until_s = min(stalls, key=lambda stall: stall[1] - stall[0])
        of_this_base = [other for other in speeds if _namespaces(other) <= _namespaces(measured)]
        if until_s - since_s < _STALLED_S or any(_moved(other, since_s, until_s) for other in of_this_base):
            continue
        text = f"no motion for {until_s - since_s:.1f} s, though it was commanded"
        weight = 0.75 if measured.times_s[-1] - until_s < _STALLED_S else 0.35
        yield _Finding(
            "obstruction" if _is_hemmed_in(series, until_s) else "drive_fault", weight, since_s, measured.topic, text
        )


def _namespaces(series: Series) -> set[str]:
    return set(series.topic.strip("/").split("/")[:-1])


def _stall(command: Series, measured: Series) -> tuple[float, float]:
    longest_stall, since_s = (0.0, 0.0), None
    for at_s, speed in zip(measured.times_s, measured.values, strict=True):
        n = bisect_right(command.times_s, at_s) - 1
        driven = n >= 0 and at_s - command.times_s[n] <= _COMMAND_LASTS_S and abs(command.values[n]) >= _DRIVEN_M_S
        if not driven or abs(speed) > _STILL_M_S:
            since_s = None
        elif since_s is None:
            since_s = at_s
        elif at_s - since_s > longest_stall[1] - longest_stall[0]:
            longest_stall = (since_s, at_s)
    return longest_stall


def _moved(speed: Series, since_s: float, until_s: float) -> bool:
    during = speed.values[bisect_left(speed.times_s, since_s) : bisect_right(speed.times_s, until_s)]
    return bool(during) and median(map(abs, during)) > _DRIVEN_M_S


def _is_hemmed_in(series: Sequence[Series], at_s: float) -> bool:
    for each in series:
        if each.quantity == "nearest_range_m":
            nearest_m = each.values[max(0, bisect_right(each.times_s, at_s) - 1)]
            if nearest_m < _CLOSE_M and max(each.values) > 2 * nearest_m:
                return True
    return False


def _silences(activity: Sequence[TopicActivity], knowledge: AnalystKnowledge) -> Iterator[_Finding]:
    """Find a device's topic that stopped, or paused, while others went on."""
    regular = [topic for topic in activity if topic.count >= _REGULAR_COUNT]
    for topic in regular:
        hits = knowledge.phrases.find(words(topic.type.rpartition("/")[2]))
        streams = [hit.meaning for hit in longest(hits) if hit.meaning.kind == "stream"]
        others = [other for other in regular if other is not topic]
        if not (streams and others):
            continue
        period_s = (topic.last_s - topic.first_s - topic.longest_gap_s) / (topic.count - 2)
        limit_s = max(_SILENT_S, _SILENT_PERIODS * period_s)
        if (silent_s := max(other.last_s for other in others) - topic.last_s) > limit_s:
            text = f"fell silent for the last {silent_s:.1f} s, after {topic.count} messages"
            yield _Finding(streams[0].cause, 0.8, topic.last_s, topic.topic, text)
        elif topic.longest_gap_s > limit_s and min(other.longest_gap_s for other in others) < topic.longest_gap_s / 2:
            text = f"was silent for {topic.longest_gap_s:.1f} s"
            yield _Finding(streams[0].cause, 0.5, topic.first_s, topic.topic, text)
