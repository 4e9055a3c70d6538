"""Weighs the numbers in a log line: rates against the desired rate, charge, temperatures, offsets of time."""

import re
from collections.abc import Callable, Mapping, Sequence
from math import inf, nan
from operator import itemgetter
from typing import NamedTuple

from agents.incidents.analysis import Evidence
from agents.incidents.analyst.clues import Clue
from agents.incidents.analyst.knowledge import Gauge, Measure
from agents.incidents.analyst.line_reader import MAX_LINE_CHARS
from agents.incidents.analyst.templates import Template
from robots.core.recording import LogRecord

_SAMPLE = 40
_WALL_CLOCK_S = 1e9
_MEASURES: Mapping[Measure, Callable[[float, float, float], float]] = {
    "a": lambda a, b, now: a,
    "|a|": lambda a, b, now: abs(a),
    "a/b": lambda a, b, now: a / b if b else inf,
    "b/a": lambda a, b, now: b / a if a else inf,
    "a*b": lambda a, b, now: a * b,
    "a-b": lambda a, b, now: a - b,
    "|a-b|": lambda a, b, now: abs(a - b),
    "now-a": lambda a, b, now: now - a,
    "|now-a|": lambda a, b, now: abs(now - a),
}


class _Point(NamedTuple):
    value: float
    place: int


def measure(name: str, gauge: Gauge, template: Template, lines: Sequence[LogRecord]) -> Clue | None:
    """Apply a gauge to a template's lines. Return None if they lack its figures, and a clue of no weight if healthy."""
    if gauge.unless and re.search(gauge.unless, template.record.message[:MAX_LINE_CHARS], re.I):
        return None
    points = [
        _Point(value, place) for place in template.sample(_SAMPLE) if (value := _value(gauge, lines[place])) == value
    ]
    if not points:
        return None
    ranked = sorted(points, key=itemgetter(0), reverse=bool(gauge.above))
    taken = {"worst": ranked[0], "last": points[-1]}.get(gauge.take, ranked[(len(ranked) - 1) // 2])
    weight = 0.0 if gauge.take == "steady" and _grows(points, lines) else _weight(gauge, taken.value)
    alarming = [point.place for point in points if _weight(gauge, point.value) >= weight / 2] or [taken.place]
    count = max(1, template.count * len(alarming) // len(points))
    weight *= min(1.0, template.count / gauge.needs)
    return Clue(gauge.cause, weight, Evidence(*lines[taken.place][:4], count), alarming[0], alarming[-1], name)


def _value(gauge: Gauge, record: LogRecord) -> float:
    # A stamp can be set against the line's own time only if that is the wall clock, not an uptime or a simulation's.
    now = record.at_s if record.at_s and record.at_s > _WALL_CLOCK_S else nan
    low, high = gauge.within
    text = record.message + "".join(f"; {key}: {value}" for key, value in record.values)
    values = [
        value
        for match in gauge.regex.finditer(text[:MAX_LINE_CHARS])
        if low <= (value := _MEASURES[gauge.measure](_figure(match, "a"), _figure(match, "b"), now)) <= high
    ]
    return (max if gauge.above else min)(values, default=nan)


def _figure(match: re.Match[str], name: str) -> float:
    return float(match.groupdict().get(name) or nan)


def _weight(gauge: Gauge, value: float) -> float:
    passed = [weight for limit, weight in gauge.above if value >= limit]
    return max(passed + [weight for limit, weight in gauge.below if value <= limit], default=0.0)


def _grows(points: Sequence[_Point], lines: Sequence[LogRecord]) -> bool:
    """Detect a stamp that has stopped, whose age grows a second a second.

    A wrong clock stays wrong by the same amount.
    """
    (early, first), (late, last) = points[0], points[-1]
    elapsed_s = (lines[last].at_s or 0.0) - (lines[first].at_s or 0.0)
    return elapsed_s > 0.3 and late - early > 0.6 * elapsed_s
