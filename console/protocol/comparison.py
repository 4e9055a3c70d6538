"""A period beside the one before: the figures that the screen and the HTML page both show."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from console.protocol.figures import FigureRefused, Scope, Table, Unit

TOTALS = ("jobs", "job_times", "utilisation", "recovery")
SERIES = ("jobs", "utilisation", "waits", "failures")
BREAKDOWNS = ("failures_by_robot", "failures_by_cause", "failures_by_place", "failures_by_cell", "waits_by_cell")
MOST_BARS = 48
_BEFORE = {"this shift": "last shift", "today": "yesterday", "this week": "last week"}
NOTABLE_CHANGE = 0.1
LEAST_TOP = 4
"""A chart reaches at least this high, so that one failure does not fill it."""
Tables = Mapping[str, Table]
"""The figures of one period, by name."""
_Tables = dict[str, Table]


class Measure(NamedTuple):
    """One column of one figure."""

    title: str
    figure: str
    column: str
    better: int = 0
    """1 if more is better, and -1 if less is. It is 0 for a count, since the two periods may differ in length."""

    def values(self, tables: Tables) -> list[float | None]:
        rows = tables[self.figure].records() if self.figure in tables else []
        return [value if isinstance(value := row[self.column], int | float) else None for row in rows]

    def unit(self, tables: Tables) -> Unit:
        return next(own.unit for own in tables[self.figure].columns if own.name == self.column)

    def recorded(self, tables: Tables) -> list[float | None]:
        """Return a series, with None where no robot is on record and nothing was counted."""
        known = Measure("", "utilisation", "utilisation").values(tables)
        pairs = zip(self.values(tables), known, strict=False)
        return [None if share is None and not value else value for value, share in pairs]

    def change(self, value: float | None, was: float | None) -> int:
        """Return 1 if it is better by a tenth or more, -1 if it is that much worse, and else 0."""
        if value is None or not was or abs(value / was - 1) < NOTABLE_CHANGE:
            return 0
        return self.better if value > was else -self.better


def chart_top(unit: Unit, series: Iterable[Sequence[float | None]]) -> float:
    """Return the value at the top of a chart that has these series on one scale."""
    return 1.0 if unit == "share" else max([LEAST_TOP, *(value or 0 for values in series for value in values)])


HEADLINE = (
    Measure("Jobs done", "jobs", "done"),
    Measure("Late", "jobs", "late"),
    Measure("Failed", "jobs", "failed"),
    Measure("Jobs/h", "jobs", "done_an_hour", 1),
    Measure("Job time", "job_times", "median_s", -1),
    Measure("Queue time", "job_times", "wait_median_s", -1),
    Measure("At work", "utilisation", "utilisation", 1),
    Measure("Incidents", "recovery", "incidents"),
    Measure("Recovery", "recovery", "median_s", -1),
)
CHARTS = (
    Measure("Jobs done", "jobs", "done"),
    Measure("Robots at work", "utilisation", "utilisation"),
    Measure("Waits in traffic", "waits", "in_traffic_s"),
    Measure("Failures", "failures", "failures"),
)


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
    """All that is shown of a period."""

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
