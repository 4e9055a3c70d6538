"""What replay reads besides the tracks: the journal's state at a time, the conversation, and the site as it was."""

import json
import threading
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from duckdb import DuckDBPyConnection

from memory.history import SPAN_MS
from memory.journal import Entry
from memory.store import Store
from robots.core.text import redact_all

CHECKPOINT_ENTRIES = 5000
"""So many entries lie between two checkpoints, or more while their copies would add over a fifth to the journal."""
MOST_CHECKPOINTS_AT_ONCE = 20
MOST_JOBS_A_STATE = 200
HOUR_S = 3600.0
MarkKind = Literal["stop", "alert", "incident"]
_SEARCHED_S = (HOUR_S, 24 * HOUR_S, 1e10)
"""A search for the nearest of something widens in these steps, since most end at the first."""
_SPANS = "(FROM spans UNION ALL FROM open_spans)"
_LAST_SEQ = "(SELECT coalesce(max(seq), 0) FROM journal)"
_CHECKPOINTING = threading.Lock()
"""Retention adds a checkpoint too, from a thread of its own."""
_ALERT_KINDS = "'alert', 'acknowledged', 'cleared', 'shelved', 'unshelved', 'escalated', 'alert_changed'"
_SUBJECT = f"""CASE WHEN kind IN ({_ALERT_KINDS}) THEN ['alert', robot, ref]
    WHEN kind IN ('out_of_service', 'in_service') THEN ['service', robot] ELSE [kind, ref] END"""
_STANDING = f"""
    WITH entries AS (
        SELECT * EXCLUDE (checkpoint) FROM checkpoint_entries WHERE checkpoint = $after
        UNION ALL
        FROM journal WHERE seq > $after AND seq <= $last AND at_s <= $at_s
            AND kind IN ({_ALERT_KINDS}, 'out_of_service', 'in_service', 'job', 'keep_out', 'stock', 'dispatcher')
    )
    SELECT *, coalesce(detail ->> 'state', kind) AS state
    FROM (FROM entries WHERE seq IN (SELECT max(seq) FROM entries GROUP BY {_SUBJECT}))
    WHERE state NOT IN ('done', 'failed', 'cancelled', 'normal', 'in_service')"""
"""The newest entry about each thing, from one checkpoint up to a time, unless it says that the thing is over."""
_IS_INCIDENT = "kind = 'incident' AND robot IS NOT NULL AND starts_with(text, 'opened: ')"
_MARKS = f"""
    SELECT at_s, if(kind = 'held', 'stop', kind) AS kind, if(kind = 'held', NULL, robot) AS robot FROM journal
    WHERE at_s > $since_s AND at_s <= $until_s AND kind IN ('alert', 'incident', 'held')
        AND (kind = 'alert' OR {_IS_INCIDENT} OR kind = 'held' AND text = 'stop' AND who <> 'station')"""


class ConversationLine(NamedTuple):
    """One line that every console was told."""

    at_s: float
    kind: str
    who: str
    text: str


class Standing(NamedTuple):
    """The journal's entries that held at a time, oldest first. Of the jobs in each state, only the first are there."""

    entries: list[Entry]
    job_counts: Counter[str]
    """All open jobs by state, with `scheduled` for those that waited for their time."""


class ReplayRecords:
    """Any thread may read, and one at a time may write. Its methods raise `StoreError`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add_lines(self, lines: Sequence[ConversationLine]) -> None:
        """Append lines to the conversation, with their secrets hidden."""
        self._store.rows(
            f"""INSERT INTO conversation SELECT {_LAST_SEQ}, r[1], r[2], r[3], r[4]
            FROM (SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS r)""",
            [json.dumps(redact_all(list(lines)), ensure_ascii=False)],
        )

    def add_site(self, at_s: float, description: str) -> None:
        """Record the site's maps and robots, unless they are as last recorded."""
        self._store.rows(
            f"""INSERT INTO site_versions SELECT {_LAST_SEQ}, $at_s, $description
            WHERE $description IS DISTINCT FROM (SELECT arg_max(description, rowid) FROM site_versions)""",
            {"at_s": at_s, "description": description},
        )

    def add_checkpoints(self, most: int = MOST_CHECKPOINTS_AT_ONCE) -> None:
        """Add the checkpoints that the journal has grown long enough for."""
        for _ in range(most):
            with _CHECKPOINTING, self._store.transaction() as cursor:
                newest = "SELECT seq, entries FROM checkpoints ORDER BY seq DESC LIMIT 1"
                after, entries = cursor.execute(newest).fetchone() or (0, 0)
                following = "SELECT seq, at_s FROM journal WHERE seq >= ? ORDER BY seq LIMIT 1"
                if not (end := cursor.execute(following, [after + max(CHECKPOINT_ENTRIES, 5 * entries)]).fetchone()):
                    return
                _add_checkpoint(cursor, after, *end)

    def prune(self, first: int) -> None:
        """Delete what is older than the journal's entry of this number. Call it before the journal is pruned."""
        with _CHECKPOINTING, self._store.transaction() as cursor:
            older = "SELECT seq, at_s FROM journal WHERE seq < ? ORDER BY seq DESC LIMIT 1"
            if not (end := cursor.execute(older, [first]).fetchone()):
                return
            newest = "SELECT coalesce(max(seq), 0) FROM checkpoints WHERE seq < ?"
            if (after := cursor.execute(newest, [first]).fetchall()[0][0]) < end[0]:
                _add_checkpoint(cursor, after, *end)
            kept = max(after, end[0])
            cursor.execute("UPDATE checkpoints SET follows_pruning = true WHERE seq = ?", [kept])
            cursor.execute("DELETE FROM checkpoints WHERE seq < ?", [kept])
            cursor.execute("DELETE FROM checkpoint_entries WHERE checkpoint < ?", [kept])
            cursor.execute("DELETE FROM conversation WHERE seq < ?", [first])
            in_force = "SELECT max(rowid) FROM site_versions WHERE seq < ?"
            cursor.execute(f"DELETE FROM site_versions WHERE rowid < ({in_force})", [first])

    def standing(self, at_s: float) -> Standing | None:
        """Return a time's open jobs and alerts, outages, closed areas, stock and pauses, or None if it is pruned."""
        after, last, is_pruned = self._store.rows(
            """SELECT any_value(after), coalesce(min(seq), 1e18::BIGINT), bool_or(follows_pruning)
            FROM (SELECT coalesce(max(seq), 0) AS after FROM checkpoints WHERE at_s <= ?)
            LEFT JOIN checkpoints ON seq > after""",
            [at_s],
        )[0]
        if is_pruned:
            return None
        rows = self._store.rows(
            f"""SELECT at_s, kind, who, text, robot, ref, detail, listed_as, count(*) OVER (PARTITION BY listed_as)
            FROM (
                SELECT *, CASE WHEN kind <> 'job' THEN NULL WHEN state <> 'waiting' THEN state
                    WHEN (detail ->> 'due_text') <> '' AND (detail ->> 'due_s')::DOUBLE > $at_s THEN 'scheduled'
                    ELSE state END AS listed_as
                FROM ({_STANDING})
            )
            QUALIFY listed_as IS NULL OR row_number() OVER (PARTITION BY listed_as ORDER BY seq) <= {MOST_JOBS_A_STATE}
            ORDER BY seq""",
            {"after": after, "last": last, "at_s": at_s},
        )
        entries = [Entry(*row[:6], detail=json.loads(row[6])) for row in rows]  # type: ignore[misc]
        return Standing(entries, Counter({state: count for *_, state, count in rows if state}))

    def lines(self, since_s: float, until_s: float, most: int) -> list[ConversationLine]:
        """Return the last lines of the conversation within a period, oldest first."""
        rows = self._store.rows(
            """SELECT at_s, kind, who, text FROM conversation WHERE at_s BETWEEN ? AND ?
            ORDER BY at_s DESC, rowid DESC LIMIT ?""",
            [since_s, until_s, most],
        )
        return [ConversationLine(*row) for row in reversed(rows)]

    def site_version_s(self, at_s: float) -> float | None:
        """Return when the site of this time was recorded. Before the first record, that first one stands in."""
        statement = "SELECT coalesce(max(at_s) FILTER (at_s <= ?), min(at_s)) FROM site_versions"
        version_s: float | None = self._store.rows(statement, [at_s])[0][0]
        return version_s

    def site_description(self, version_s: float) -> str:
        statement = "SELECT arg_max(description, rowid) FROM site_versions WHERE at_s = ?"
        return str(self._store.rows(statement, [version_s])[0][0])

    def nearest_mark(
        self, at_s: float, *, later: bool, incident_of: str | None = None
    ) -> tuple[float, str | None] | None:
        """Find the time and robot of the next or previous mark, or of one robot's incident within a day."""
        for reach_s in _SEARCHED_S[: 2 if incident_of else None]:
            rows = self._store.rows(
                f"""SELECT at_s, robot FROM ({_MARKS}) WHERE $robot IS NULL OR kind = 'incident' AND robot = $robot
                ORDER BY at_s {"ASC" if later else "DESC"} LIMIT 1""",
                {"since_s": at_s - reach_s * (not later), "until_s": at_s + reach_s * later, "robot": incident_of},
            )
            if rows:
                return rows[0][0], rows[0][1]
        return None

    def marks(self, since_s: float, until_s: float, step_s: float) -> list[tuple[float, MarkKind]]:
        """List the stops, alerts and incidents of a period. Of those in one step of time, the first of each kind."""
        rows = self._store.rows(
            f"SELECT min(at_s) AS first_s, kind FROM ({_MARKS}) GROUP BY floor(at_s / $step_s), kind ORDER BY first_s",
            {"since_s": since_s, "until_s": until_s, "step_s": step_s},
        )
        return [(at_s, kind) for at_s, kind in rows]

    def activity(self, since_s: float, until_s: float, step_s: float) -> list[tuple[float, float, float]]:
        """List each step of time that has tracks: its first and last moment with any, and the share spent working."""
        rows = self._store.rows(
            f"""SELECT min(at_ms) / 1000 AS first_s, max(at_ms + ms) / 1000,
                round(sum(if(state = 'working', ms, 0)) / greatest(1, sum(ms)), 2)
            FROM {_SPANS} WHERE at_ms BETWEEN ? AND ? GROUP BY at_ms // ? ORDER BY first_s""",
            [round(1000 * since_s) - SPAN_MS, round(1000 * until_s), -(-round(1000 * step_s) // SPAN_MS) * SPAN_MS],
        )
        return [(first_s, last_s, share) for first_s, last_s, share in rows]

    def gap(self, at_s: float) -> tuple[float | None, float | None]:
        """For a time with no tracks, return the last time before it that has some, and the first after it."""
        before = f"SELECT max(at_ms + ms) / 1000 FROM {_SPANS} WHERE at_ms BETWEEN $at_ms - $reach_ms AND $at_ms"
        after = f"SELECT min(at_ms) / 1000 FROM {_SPANS} WHERE at_ms BETWEEN $at_ms AND $at_ms + $reach_ms"

        def nearest(statement: str) -> float | None:
            reaches = ({"at_ms": round(1000 * at_s), "reach_ms": round(1000 * reach_s)} for reach_s in _SEARCHED_S)
            return next(filter(None, (self._store.rows(statement, reach)[0][0] for reach in reaches)), None)

        return nearest(before), nearest(after)


def _add_checkpoint(cursor: DuckDBPyConnection, after: int, seq: int, at_s: float) -> None:
    copy = f"INSERT INTO checkpoint_entries SELECT $last, * EXCLUDE (state) FROM ({_STANDING})"
    count = cursor.execute(copy, {"after": after, "last": seq, "at_s": 1e18}).fetchall()[0][0]
    cursor.execute("INSERT INTO checkpoints VALUES (?, ?, ?, false)", [seq, at_s, count])
