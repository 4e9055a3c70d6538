"""Which figures the figures screen reads, and for which two periods."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace

from console.protocol.figures import FigureRefused, Scope, Table

TOTALS = ("jobs", "job_times", "utilisation", "recovery")
SERIES = ("jobs", "utilisation", "waits", "failures")
BREAKDOWNS = ("failures_by_robot", "failures_by_cause", "failures_by_place", "failures_by_cell", "waits_by_cell")
MOST_BARS = 48
_BEFORE = {"this shift": "last shift", "today": "yesterday", "this week": "last week"}
_Tables = dict[str, Table]


@dataclass(frozen=True)
class PeriodFigures:
    """The figures of one period, by name."""

    totals: _Tables
    series: _Tables

    @property
    def scope(self) -> Scope:
        return self.totals["jobs"].scope


@dataclass(frozen=True)
class Comparison:
    """All that the screen shows."""

    chosen: PeriodFigures
    before: PeriodFigures | None
    """None if nothing is on record for the period before."""
    breakdowns: _Tables


class Refused(Exception):
    """The station has refused one of the figures."""

    def __init__(self, refusal: FigureRefused) -> None:
        super().__init__(f"{refusal.cause[:1].upper()}{refusal.cause[1:]}. {refusal.remedy}".strip())
        self.bad_input = refusal.bad_input


Question = tuple[str, Scope]
Reading = Generator[Question, Table, Comparison]


def comparison(scope: Scope, bars: int) -> Reading:
    """Yield each figure to ask for, and take its table or `Refused`. Every period has at most `bars` buckets."""
    totals = yield from _read(TOTALS[:1], scope)
    # The first answer fixes the times, so that all the others agree with it.
    used = totals["jobs"].scope
    totals |= yield from _read(TOTALS[1:], used)
    earlier = yield from _before(used)
    scopes = [used, *([earlier["jobs"].scope] if earlier else [])]
    bucket_s = max(1.0, *map(_length_s, scopes)) / max(1, min(bars * 2 // len(scopes), MOST_BARS) - 1)
    series = []
    for each in scopes:
        series.append((yield from _read(SERIES, replace(each, bucket_s=bucket_s))))
    breakdowns = yield from _read((*BREAKDOWNS, "incidents"), used)
    return Comparison(
        PeriodFigures(totals, series[0]), PeriodFigures(earlier, series[1]) if earlier else None, breakdowns
    )


def _before(used: Scope) -> Generator[Question, Table, _Tables]:
    """Read the totals of the shift, day or week before, or else of as long a time just before."""
    since_s = used.since_s or 0.0
    just_before = replace(used, since_s=max(0.0, since_s - _length_s(used)), until_s=since_s)
    named = used.period in _BEFORE
    try:
        totals = yield from _read(
            TOTALS, replace(used, period=_BEFORE[used.period], since_s=None, until_s=None) if named else just_before
        )
    except Refused as refused:
        if refused.bad_input:  # There has been no handover yet.
            return {}
        raise
    return totals if totals["utilisation"].records()[0]["utilisation"] is not None else {}


def _read(names: Iterable[str], scope: Scope) -> Generator[Question, Table, _Tables]:
    tables = {}
    for name in names:
        tables[name] = yield name, scope
    return tables


def _length_s(scope: Scope) -> float:
    return (scope.until_s or 0.0) - (scope.since_s or 0.0)
