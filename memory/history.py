"""Writes the robots' history: their spans, the sums by the hour, and the journal's ended jobs and failures."""

import json
import threading
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from duckdb import DuckDBPyConnection

from memory.store import Store

State = Literal["working", "in_traffic", "charging", "idle", "held", "stuck", "out_of_service", "silent"]
STATES: tuple[State, ...] = get_args(State)
SPAN_MS, HOUR_MS = 60_000, 3_600_000
STEPS_A_CELL = 25
"""Positions are whole steps. The number is odd, so that rounding never moves a robot into another cell."""
PATH_STEP_MS = 100
WORK_SOURCES = ("prompt", "script", "api", "routine")
"""The sources of the jobs that count as work. Charging, parking, recovering and protecting do not."""


class Span(NamedTuple):
    """One robot in one state, within one minute of the clock."""

    robot: str
    at_ms: int
    ms: int
    zone: str
    place: str | None
    """The named place that was nearest when it began."""
    state: State
    begins: str | None
    """`charge`, `in_traffic` or `stuck`, if one of those begins with it."""
    carrying: int
    job: int | None
    waits_for: str | None
    battery: int | None
    """The charge at its end, in tenths of a percent."""
    charged: int
    """What a charger added, in tenths of a percent."""
    driven_cm: int
    row: int | None
    """Where the robot was last seen, in steps."""
    col: int | None
    heading: int
    path: Sequence[int]
    """The moves that led there, four numbers each: the changes of time, row, column and heading."""


def cell_of(steps: str) -> str:
    """Return the SQL for the cell that a position in steps lies in."""
    return f"round({steps} / {STEPS_A_CELL})::INTEGER"


def _ms_in(state: State) -> str:
    return f"if(state = '{state}', ms, 0)"


def _count_of(beginning: str) -> str:
    return f"if(begins = '{beginning}', 1, 0)"


class HourlySums(NamedTuple):
    """A table that sums spans by the hour. Each column is given as the SQL that makes it from one span."""

    table: str
    keys: Mapping[str, str]
    amounts: Mapping[str, str]
    """These accrue all through a span."""
    counts: Mapping[str, str]
    """These belong to its first moment."""
    lowest: Mapping[str, str]
    condition: str


HOURS = HourlySums(
    "hours",
    {"robot": "robot", "zone": "zone"},
    {
        **{f"{state}_ms": _ms_in(state) for state in STATES},
        "carrying_ms": "if(carrying > 0, ms, 0)",
        "driven_cm": "driven_cm",
        "charged": "charged",
        "battery_ms": "if(battery IS NULL, 0, ms)",
        "battery_by_ms": "coalesce(battery::BIGINT * ms, 0)",
    },
    {"charges": _count_of("charge")},
    {"battery_lowest": "battery"},
    "true",
)
PLACE_HOURS = HOURS._replace(table="place_hours", keys={**HOURS.keys, "place": "place"})
WAIT_HOURS = HourlySums(
    "wait_hours",
    {**PLACE_HOURS.keys, "row": cell_of("row"), "col": cell_of("col")},
    {"in_traffic_ms": _ms_in("in_traffic"), "stuck_ms": _ms_in("stuck")},
    {"waits": _count_of("in_traffic"), "times_stuck": _count_of("stuck")},
    {},
    "state IN ('in_traffic', 'stuck')",
)
SUMS = {sums.table: sums for sums in (HOURS, PLACE_HOURS, WAIT_HOURS)}

_WRITING = threading.Lock()
"""DuckDB fails one of two transactions that both move a mark."""
_SPAN_VALUES = ", ".join(f"r[{number}]" for number in range(1, len(Span._fields) + 1))
_ENDED = """
    FROM (
        SELECT seq, round(1000 * at_s) AS at_ms, try_cast(ref AS BIGINT) AS id, robot, detail, from_json(detail, '{
            "state": "VARCHAR", "source": "VARCHAR", "zone": "VARCHAR", "reason": "VARCHAR", "ref": "VARCHAR",
            "due_s": "DOUBLE", "started_s": "DOUBLE", "changed_s": "DOUBLE"
        }') AS job
        FROM journal WHERE kind = 'job' AND seq > $after AND seq <= $last
    ) WHERE job.state IN ('done', 'failed', 'cancelled') AND list_contains($work, job.source)"""
_COPY_JOBS = f"""
    INSERT INTO ended_jobs
    SELECT seq, at_ms, id, job.ref, robot, job.zone, detail ->> '$.steps[0].skill',
        array_to_string(list_sort(list_distinct(list_filter(
            (detail ->> '$.steps[*].args.*') || (detail ->> '$.steps[*].args.*[*]'), lambda text: text[1] <> '['
        ))), chr(10)),
        job.state, round(1000 * job.due_s), round(1000 * if(job.started_s < job.due_s, 0, job.started_s - job.due_s)),
        round(1000 * if(job.changed_s < job.started_s, 0, job.changed_s - job.started_s))
    FROM ({_ENDED}) ORDER BY seq"""
_INCIDENT_ENTRIES = "journal WHERE kind = 'incident' AND robot IS NOT NULL AND seq > $after AND seq <= $last"
_COPY_FAILURES = f"""
    INSERT INTO failures BY NAME
    WITH failed AS (
        SELECT seq, at_ms, id AS job, robot, job.zone AS zone, coalesce(job.reason, 'unknown') AS cause
        FROM ({_ENDED} AND seq IN (SELECT seq FROM ended_jobs WHERE seq > $after AND state = 'failed'))
        UNION ALL BY NAME
        SELECT seq, round(1000 * at_s) AS at_ms, try_cast(ref AS BIGINT) AS incident, robot, 'unknown' AS cause
        FROM {_INCIDENT_ENTRIES} AND starts_with(text, 'opened: ')
    ), seen AS (
        SELECT robot, at_ms, ms, zone, place, row, col FROM (FROM spans UNION ALL FROM open_spans)
        WHERE at_ms >= $first_ms - 2 * {SPAN_MS}
    )
    SELECT failed.* REPLACE (coalesce(failed.zone, seen.zone) AS zone),
        if(is_recent, place, NULL) AS place,
        if(is_recent, {cell_of("row")}, NULL) AS row,
        if(is_recent, {cell_of("col")}, NULL) AS col
    FROM failed ASOF LEFT JOIN seen ON failed.robot = seen.robot AND failed.at_ms >= seen.at_ms,
        (SELECT failed.at_ms < seen.at_ms + seen.ms + 10000 AS is_recent)
    ORDER BY seq"""
_UPDATE_INCIDENTS = f"""
    UPDATE failures SET cause = coalesce(news.cause, failures.cause),
        outcome = coalesce(news.outcome, failures.outcome), took_ms = coalesce(news.took_ms, failures.took_ms)
    FROM (
        SELECT try_cast(ref AS BIGINT) AS incident, arg_max(detail ->> 'cause', seq) AS cause,
            max(text) FILTER ((detail ->> 'seconds') IS NOT NULL) AS outcome,
            round(1000 * max(try_cast(detail ->> 'seconds' AS DOUBLE))) AS took_ms
        FROM {_INCIDENT_ENTRIES} GROUP BY ALL
    ) news WHERE failures.incident = news.incident"""


class History:
    """Writes history to the store, from any thread. Its methods raise `StoreError`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._summed_hour: int | None = None
        """The hour in which this run last summed the spans."""

    def write(self, ended: Sequence[Span], still_open: Sequence[Span]) -> None:
        """Add the spans that have ended, and replace those that have not, all or nothing."""
        hour = max((span.at_ms for span in still_open or ended), default=0) // HOUR_MS
        with _WRITING:
            with self._store.transaction() as cursor:
                batch = cursor.execute("SELECT written + 1 FROM history_marks").fetchall()[0][0]
                if self._summed_hour is None:  # What the last run left open has ended with it.
                    cursor.execute("INSERT INTO spans SELECT * REPLACE (? AS batch) FROM open_spans", [batch])
                cursor.execute("UPDATE history_marks SET written = ?", [batch])
                cursor.execute("DELETE FROM open_spans")
                _insert(cursor, "spans", batch, ended)
                _insert(cursor, "open_spans", batch, still_open)
                if hour != self._summed_hour:
                    sum_hours(cursor)
                _copy_journal(cursor)
            self._summed_hour = hour

    def rename_place(self, zone: str, old: str, new: str) -> None:
        """Give all that is on record for a place its new name."""
        names = {"zone": zone, "old": old, "new": new}
        with _WRITING, self._store.transaction() as cursor:
            _copy_journal(cursor)
            for table in ("spans", "open_spans", "place_hours", "wait_hours", "failures"):
                cursor.execute(f"UPDATE {table} SET place = $new WHERE zone = $zone AND place = $old", names)
            renamed = "list_transform(string_split(named, chr(10)), lambda name: if(name = $old, $new, name))"
            cursor.execute(
                f"""UPDATE ended_jobs SET named = array_to_string({renamed}, chr(10))
                WHERE zone = $zone AND list_contains(string_split(named, chr(10)), $old)""",
                names,
            )

    def catch_up(self) -> None:
        """Copy the jobs and failures that the journal has had since the last write."""
        with _WRITING, self._store.transaction() as cursor:
            _copy_journal(cursor)


def sum_hours(cursor: DuckDBPyConnection) -> None:
    """Add the spans that have not been summed yet to the tables of hours. An hour may get several rows."""
    written, summed = cursor.execute("SELECT written, summed FROM history_marks").fetchall()[0]
    for sums in SUMS.values():
        keys = {"at_ms": f"at_ms // {HOUR_MS} * {HOUR_MS}", **sums.keys}
        columns = [f"{sql} AS {name}" for name, sql in keys.items()]
        columns += [f"sum({sql}) AS {name}" for name, sql in {**sums.amounts, **sums.counts}.items()]
        columns += [f"min({sql}) AS {name}" for name, sql in sums.lowest.items()]
        order = ", ".join(("at_ms", *reversed(list(sums.keys))))
        cursor.execute(
            f"""INSERT INTO {sums.table} BY NAME SELECT max(batch) AS batch, {", ".join(columns)}
            FROM spans WHERE batch > ? AND {sums.condition} GROUP BY ALL ORDER BY {order}""",
            [summed],
        )
    cursor.execute("UPDATE history_marks SET summed = ?", [written])


def _insert(cursor: DuckDBPyConnection, table: str, batch: int, spans: Sequence[Span]) -> None:
    if spans:
        # One parameter: binding each value takes many times as long, and holds the GIL.
        rows = """(SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS r)"""
        cursor.execute(f"INSERT INTO {table} SELECT ?, {_SPAN_VALUES} FROM {rows}", [batch, json.dumps(spans)])


def _copy_journal(cursor: DuckDBPyConnection) -> None:
    after = cursor.execute("SELECT copied FROM history_marks").fetchall()[0][0]
    # Only the loop writes these kinds, so none with a lower number can still be on its way.
    last, first_s, has_incidents = cursor.execute(
        "SELECT max(seq), min(at_s), bool_or(kind = 'incident') FROM journal"
        " WHERE seq > ? AND kind IN ('job', 'incident')",
        [after],
    ).fetchall()[0]
    if last is None:
        return
    entries = {"after": after, "last": last}
    work = {**entries, "work": WORK_SOURCES}
    added = cursor.execute(f"{_COPY_JOBS} RETURNING state = 'failed'", work).fetchall()
    if has_incidents or (True,) in added:
        cursor.execute(_COPY_FAILURES, {**work, "first_ms": round(1000 * first_s)})
        cursor.execute(_UPDATE_INCIDENTS, entries)
    cursor.execute("UPDATE history_marks SET copied = ?", [last])
