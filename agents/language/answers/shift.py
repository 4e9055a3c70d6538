"""A stretch of time in five lines, and what has got worse since the shift before."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from agents.language.answers import figures as worded
from agents.language.answers.figures import Row, ScopedFigures
from memory.figures.table import Scope
from memory.figures.text import duration_text, value_text
from robots.core.message import Message, msg

BUCKET_S = 900.0
LEAST_BUCKETS = 6
"""Each shift needs this many stretches with work in them, since a measure's noise is judged from its stretches."""
LEAST_JOBS = 20
LEAST_RISE = 1.2
LEAST_ERRORS = 3.0
"""A rise counts only if it is this many standard errors."""
TOO_LITTLE = msg("There is too little on record to compare with the shift before.")
NOTHING_WORSE = msg("Nothing is clearly worse than in the shift before.")
Fact = tuple[Message, Message]
"""A line's subject and its text."""


@dataclass(frozen=True)
class _Measure:
    """A ratio of two sums, which is worse when it is higher."""

    title: Message
    amount: Callable[[Row], float]
    per: Callable[[Row], float]
    least_change: float
    """A smaller rise is of no consequence, however sure it is."""
    text: Callable[[float], object]


def _done(row: Row) -> float:
    return float(row["done"])


def _active_s(row: Row) -> float:
    return float(row["working_s"] + row["lost_s"])


def _share(share: float) -> str:
    return value_text(share, "share")


def _an_hour(rate: float) -> Message:
    return msg("{count:.1f} an hour of work", count=3600 * rate)


_MEASURES = (
    _Measure(msg("Failures"), lambda row: row["failures"], _active_s, 0.1 / 3600, _an_hour),
    _Measure(msg("Late jobs"), lambda row: row["late"], _done, 0.05, _share),
    _Measure(msg("Job time"), lambda row: (row["mean_s"] or 0) * row["done"], _done, 5.0, duration_text),
    _Measure(msg("Wait for a robot"), lambda row: (row["wait_mean_s"] or 0) * row["done"], _done, 15.0, duration_text),
    _Measure(msg("Time lost"), lambda row: row["lost_s"], _active_s, 0.02, _share),
)
_SERIES = ("jobs", "job_times", "utilisation", "failures", "waits")


def five_lines(figures: ScopedFigures) -> list[Fact]:
    """Sum a scope up: its jobs, their times, the robots' time, the failures and the waits."""
    jobs, times, used = (figures.total(name) for name in ("jobs", "job_times", "utilisation"))
    done = worded.jobs_line(jobs)
    if jobs["done"]:
        done = msg("{facts}; {rate} an hour", facts=done, rate=value_text(jobs["done_an_hour"]))
    took = msg("none done")
    if times["jobs"]:
        medians = {name: duration_text(times[f"{name}_s"] or 0) for name in ("median", "wait_median", "longest")}
        took = msg("median {median}, after a wait of {wait_median}; longest {longest}", **medians)
    working = msg("not recorded")
    if used["utilisation"] is not None:
        spent = {"charging": duration_text(used["charging_s"]), "way": value_text(used["driven_m"], "m")}
        working = msg("{share} working; charging {charging}; driven {way}", share=_share(used["utilisation"]), **spent)
    subjects = (msg("Jobs"), msg("Job time"), msg("Robots"), msg("Failures"), msg("Time lost"))
    return list(zip(subjects, (done, took, working, _failures(figures), _lost(figures)), strict=True))


def _failures(figures: ScopedFigures) -> Message:
    if not (total := figures.total("failures"))["failures"]:
        return msg("none")
    cause = figures.rows("failures_by_cause")[0]
    most = msg("{name} {number}", name=worded.cause_of(cause), number=cause["failures"])
    return msg("{facts}; most: {most}", facts=worded.failures_line(total), most=most)


def _lost(figures: ScopedFigures) -> Message:
    if not (total := figures.total("waits"))["lost_s"]:
        return msg("none")
    times = {name: duration_text(total[f"{name}_s"]) for name in ("in_traffic", "stuck")}
    place = figures.place(figures.rows("waits_by_place")[0])
    return msg("{in_traffic} in traffic, {stuck} stuck; most near {place}", place=place, **times)


def getting_worse(figures: ScopedFigures) -> list[Fact] | None:
    """List the measures that are clearly worse than in the shift before. Return None if too little is on record."""
    before = _shift_before(figures)
    return None if before is None else worse_between(stretches(figures), stretches(before))


def _shift_before(figures: ScopedFigures) -> ScopedFigures | None:
    """Return the same robots and places over the last shift that had ended when the period began, if any had."""
    scope = figures.records.resolved(figures.scope)
    earlier = replace(scope, period="", since_s=0.0, until_s=(scope.since_s or 0.0) + 0.001)
    times_s = [0.0, *(entry.at_s for entry in figures.records.entries(["handover"], earlier))]
    if len(times_s) < 2:
        return None
    first_s = figures.records.resolved(Scope("all")).since_s or 0.0
    return replace(figures, scope=replace(earlier, since_s=max(first_s, times_s[-2]), until_s=times_s[-1]))


def stretches(figures: ScopedFigures) -> list[Row]:
    """Read each quarter of an hour as one row, with the columns of several figures. A long scope has longer ones."""
    series = (figures.table(name, BUCKET_S).records() for name in _SERIES)
    return [{name: value for row in rows for name, value in row.items()} for rows in zip(*series, strict=True)]


def worse_between(now: Sequence[Row], before: Sequence[Row]) -> list[Fact] | None:
    """Compare two shifts' stretches.

    Jobs that follow each other are alike, since one jam delays many, so the noise is judged from whole stretches.
    """
    worked = [[row for row in rows if _active_s(row) or row["done"] or row["failures"]] for rows in (now, before)]
    if any(len(rows) < LEAST_BUCKETS or sum(map(_done, rows)) < LEAST_JOBS for rows in worked):
        return None
    found = []
    for measure in _MEASURES:
        (new, new_variance), (old, old_variance) = (_ratio(measure, rows) for rows in worked)
        least = max(measure.least_change, (LEAST_RISE - 1) * old, LEAST_ERRORS * math.sqrt(new_variance + old_variance))
        if new - old > least:
            line = msg("{new}, up from {old}", new=measure.text(new), old=measure.text(old))
            found.append((measure.title, line))
    return found


def _ratio(measure: _Measure, rows: Sequence[Row]) -> tuple[float, float]:
    """Return the measure over all the rows, and the variance of that estimate."""
    if not (total := sum(map(measure.per, rows))):
        return 0.0, math.inf
    ratio = sum(map(measure.amount, rows)) / total
    squares = sum((measure.amount(row) - ratio * measure.per(row)) ** 2 for row in rows)
    return ratio, squares / total**2 * len(rows) / (len(rows) - 1)
