"""Every figure, declared once: what it reads, what its rows stand for, and the SQL of each column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from memory.figures.table import Column, Unit

Source = Literal["ended_jobs", "failures", "hours", "wait_hours"]
"""The table that a figure reads."""


class Measure(NamedTuple):
    """A column, and the SQL that makes it from the rows of a group."""

    column: Column
    sql: str


@dataclass(frozen=True)
class Figure:
    """One figure. Its rows are sorted by the first measure, highest first.

    Besides the source's columns, a measure may use `late_ms`, the `length_ms` of the row's stretch of time, and the
    `expected_ms` that the row's robots would have on record if a station had run throughout.
    """

    title: str
    summary: str
    source: Source
    measures: tuple[Measure, ...]
    keys: tuple[Column, ...] = ()
    """What each row stands for. With none there is one row, or one for each bucket of time."""
    condition: str = "true"
    is_list: bool = False
    """Whether each of the source's rows is a row of its own. The newest then comes first."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.keys, *(measure.column for measure in self.measures))

    @property
    def has_series(self) -> bool:
        return not (self.keys or self.is_list)


def _text(name: str, title: str) -> Column:
    return Column(name, title, is_text=True)


TIME = Column("at_s", "Time", "time")
_ROBOT, _ZONE, _PLACE = _text("robot", "Robot"), _text("zone", "Zone"), _text("place", "Nearest place")
_CAUSE = _text("cause", "Cause")
_KEYS = {
    "robot": (_ROBOT,),
    "skill": (_text("skill", "Skill"),),
    "cause": (_CAUSE,),
    "place": (_ZONE, _PLACE),
    "cell": (_ZONE, _PLACE, Column("row", "Row"), Column("col", "Column")),
}


def _measure(name: str, title: str, unit: Unit, sql: str) -> Measure:
    return Measure(Column(name, title, unit), sql)


def _count(name: str, title: str, condition: str) -> Measure:
    return _measure(name, title, "", f"count(CASE WHEN {condition} THEN 1 END)")


def _total(name: str, title: str) -> Measure:
    return _measure(name, title, "", f"coalesce(sum({name}), 0)")


def _seconds(name: str, title: str, sql_ms: str) -> Measure:
    return _measure(name, title, "s", f"round({sql_ms} / 1000, 1)")


def _time_in(state: str, title: str) -> Measure:
    return _seconds(f"{state}_s", title, f"coalesce(sum({state}_ms), 0)")


def _spread(prefix: str, titles: tuple[str, str, str], sql_ms: str) -> Iterator[Measure]:
    for name, title, function in zip(("median", "mean", "longest"), titles, ("median", "avg", "max"), strict=True):
        yield _seconds(f"{prefix}{name}_s", title, f"{function}({sql_ms})")


def _with_breakdowns(name: str, figure: Figure, *keys: str) -> Iterator[tuple[str, Figure]]:
    yield name, figure
    for key in keys:
        summary = f"{figure.summary.removesuffix('.')}, for each {key}."
        yield f"{name}_by_{key}", replace(figure, title=f"{figure.title} by {key}", summary=summary, keys=_KEYS[key])


def _as_stored(*columns: Column) -> Iterator[Measure]:
    return (Measure(column, column.name) for column in columns)


_IS_LATE = "state = 'done' AND waited_ms > late_ms"
_DONE = _count("done", "Done", "state = 'done'")
_JOBS = Figure(
    "Jobs",
    "How many jobs were done, late, failed and cancelled.",
    "ended_jobs",
    (
        _DONE,
        _count("late", "Late", _IS_LATE),
        _count("failed", "Failed", "state = 'failed'"),
        _count("cancelled", "Cancelled", "state = 'cancelled'"),
        _measure("done_an_hour", "Done an hour", "/h", f"round(3600000 * {_DONE.sql} / nullif(length_ms, 0), 1)"),
    ),
)
_JOB_TIMES = Figure(
    "Job times",
    "How long the jobs that were done took, and how long they waited for a robot.",
    "ended_jobs",
    (
        _measure("jobs", "Jobs", "", "count(state)"),
        *_spread("", ("Median", "Mean", "Longest"), "took_ms"),
        *_spread("wait_", ("Median wait", "Mean wait", "Longest wait"), "waited_ms"),
    ),
    condition="state = 'done'",
)
_KNOWN_STATES = {
    "working": "Working",
    "in_traffic": "In traffic",
    "charging": "Charging",
    "idle": "Idle",
    "held": "On hold",
    "stuck": "Stuck",
    "out_of_service": "Out of service",
}
_KNOWN_MS = f"({' + '.join(f'sum({state}_ms)' for state in _KNOWN_STATES)})"
_UNRECORDED_MS = f"(expected_ms - least(expected_ms, coalesce({_KNOWN_MS} + sum(silent_ms), 0)))"
_UTILISATION = Figure(
    "Utilisation",
    "How the robots spent their time, and the share of it in which they worked.",
    "hours",
    (
        _measure("utilisation", "Utilisation", "share", f"round(sum(working_ms) / nullif({_KNOWN_MS}, 0), 4)"),
        *(_time_in(state, title) for state, title in _KNOWN_STATES.items()),
        _time_in("silent", "Silent"),
        _seconds("unrecorded_s", "Not recorded", _UNRECORDED_MS),
        _time_in("carrying", "Carrying"),
        _measure("driven_m", "Driven", "m", "round(coalesce(sum(driven_cm), 0) / 100, 1)"),
    ),
)
_CHARGING = Figure(
    "Charging",
    "How often and how long robots charged, and how full their batteries were.",
    "hours",
    (
        _total("charges", "Charges"),
        _time_in("charging", "Charging"),
        _measure("charged_percent", "Charge gained", "%", "round(coalesce(sum(charged), 0) / 10, 1)"),
        _measure("battery_mean", "Mean battery", "%", "round(sum(battery_by_ms) / nullif(sum(battery_ms), 0) / 10, 1)"),
        _measure("battery_lowest", "Lowest battery", "%", "min(battery_lowest) / 10"),
    ),
)
_FAILURES = Figure(
    "Failures",
    "How many incidents opened, and how many jobs failed.",
    "failures",
    (
        _measure("failures", "Failures", "", "count(seq)"),
        _measure("incidents", "Incidents", "", "count(incident)"),
        _measure("failed_jobs", "Failed jobs", "", "count(job)"),
    ),
)
_RECOVERED_MS = "if(outcome = 'recovered', took_ms, NULL)"
_RECOVERY = Figure(
    "Time to recover",
    "How many incidents ended with the robot well again, and how long that took.",
    "failures",
    (
        _measure("incidents", "Incidents", "", "count(incident)"),
        _count("recovered", "Recovered", "outcome = 'recovered'"),
        *_spread("", ("Median", "Mean", "Longest"), _RECOVERED_MS),
    ),
    condition="incident IS NOT NULL",
)
_WAITS = Figure(
    "Waits",
    "How often and how long robots waited in traffic or were stuck.",
    "wait_hours",
    (
        _seconds("lost_s", "Time lost", "coalesce(sum(in_traffic_ms) + sum(stuck_ms), 0)"),
        _total("waits", "Waits"),
        _time_in("in_traffic", "In traffic"),
        _total("times_stuck", "Times stuck"),
        _time_in("stuck", "Stuck"),
    ),
)
_INCIDENTS = Figure(
    "Incidents",
    "Each incident, newest first, with its place, cause and outcome.",
    "failures",
    (
        _measure("number", "Incident", "", "incident"),
        Measure(TIME, "at_ms / 1000"),
        *_as_stored(_ROBOT, *_KEYS["cell"], _CAUSE),
        Measure(_text("outcome", "Outcome"), "coalesce(outcome, 'unfinished')"),
        _seconds("recovered_s", "Recovered after", _RECOVERED_MS),
    ),
    condition="incident IS NOT NULL",
    is_list=True,
)
_ENDED_JOBS = Figure(
    "Ended jobs",
    "Each job that has ended, newest first, with its robot and its times.",
    "ended_jobs",
    (
        *_as_stored(Column("id", "Job"), _text("ref", "Ref"), *_KEYS["skill"], _ROBOT, _ZONE, _text("state", "State")),
        _measure("due_s", "Earliest start", "time", "due_ms / 1000"),
        _measure("started_s", "Started", "time", "(at_ms - took_ms) / 1000"),
        _measure("at_s", "Ended", "time", "at_ms / 1000"),
        _measure("late", "Late", "", f"if({_IS_LATE}, 1, 0)"),
    ),
    is_list=True,
)
FIGURES: dict[str, Figure] = dict(
    (
        *_with_breakdowns("jobs", _JOBS, "robot", "skill"),
        *_with_breakdowns("job_times", _JOB_TIMES, "robot", "skill"),
        *_with_breakdowns("utilisation", _UTILISATION, "robot"),
        *_with_breakdowns("charging", _CHARGING, "robot"),
        *_with_breakdowns("failures", _FAILURES, "robot", "cause", "place", "cell"),
        *_with_breakdowns("recovery", _RECOVERY, "robot", "cause"),
        *_with_breakdowns("waits", _WAITS, "robot", "place", "cell"),
        ("incidents", _INCIDENTS),
        ("ended_jobs", _ENDED_JOBS),
    )
)
