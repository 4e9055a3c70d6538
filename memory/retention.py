"""Deletes what is older than the site keeps: the journal's entries, and the robots' history."""

from memory.history import HOUR_MS, SUMS
from memory.journal import TRANSIENT_KINDS
from memory.replay import ReplayRecords
from memory.store import Store

LONGEST_GAP_S = 3 * 86_400
MOST_TIMES_READ = 50_000
"""A longer journal is dated by an even sample of its entries, which errs towards keeping them."""


def prune(store: Store, keep_s: float) -> int:
    """Delete what is older than `keep_s`, and return the number of journal entries. Raises `StoreError`."""
    _prune_history(store, keep_s)
    return _prune_journal(store, keep_s)


def _first_kept(store: Store, times: str, keep_s: float) -> int:
    """Of rows with a number `n` and a time `at_s`, find the number of the first that is young enough.

    A row's age is the sum of the gaps between the rows after it, and a long gap counts only in part. So a clock that is
    wrong by years cannot make the record look old, and one that was wrong cannot keep it young.
    """
    gaps = f"SELECT n, at_s, lead(at_s, 1, at_s) OVER (ORDER BY n, at_s) - at_s AS gap_s FROM ({times})"
    age_s = "sum(greatest(-$gap, least($gap, gap_s))) OVER (ORDER BY n DESC, at_s DESC)"
    ages = f"SELECT n, {age_s} AS age_s FROM ({gaps})"
    statement = f"SELECT coalesce(min(n), 0) FROM ({ages}) WHERE age_s <= $keep"
    return int(store.rows(statement, {"gap": min(LONGEST_GAP_S, keep_s / 4), "keep": keep_s})[0][0])


def _prune_history(store: Store, keep_s: float) -> None:
    """Delete whole batches, by their order of writing. The hour in which the period begins is kept whole."""
    hours = "SELECT max(batch) AS n, at_ms / 1000 AS at_s FROM hours GROUP BY at_ms"
    first = _first_kept(store, hours, keep_s + HOUR_MS / 1000)
    if last_batch := store.rows(f"SELECT max(n) FROM ({hours}) WHERE n < ?", [first])[0][0]:
        with store.transaction() as cursor:
            for table in ("spans", *SUMS):
                cursor.execute(f"DELETE FROM {table} WHERE batch <= ?", [last_batch])


def _prune_journal(store: Store, keep_s: float) -> int:
    """Delete old entries, except the newest that describes each lasting state."""
    count, last = store.rows("SELECT count(*), max(seq) FROM journal")[0]
    if not count:
        return 0
    step = 1 + count // MOST_TIMES_READ
    times = f"SELECT seq AS n, at_s FROM journal WHERE seq % {step} = {last % step}"
    # By number, not by age: a clock that was set back must not part a dispatch from its later result.
    first = _first_kept(store, times, keep_s) - (step - 1)
    standing = (
        "SELECT max(seq) FROM journal WHERE kind <> 'job' AND NOT list_contains($transient, kind)"
        " GROUP BY kind, robot, CASE WHEN try_cast(ref AS DOUBLE) IS NULL OR kind IN ('keep_out', 'dispatcher')"
        " THEN ref END,"
        " kind = 'held' AND text = 'stop'"
        " UNION SELECT max(seq) FROM journal WHERE kind = 'job' GROUP BY robot"
    )
    newest_of_jobs = (
        "SELECT max(seq) FROM journal WHERE kind = 'job' AND ref IN"
        " (SELECT ref FROM journal WHERE kind = 'job' AND seq < $first) GROUP BY ref"
    )
    jobs = (
        f"SELECT seq FROM journal WHERE seq < $first AND seq IN ({newest_of_jobs}) AND ("
        "(detail ->> 'state') NOT IN ('done', 'failed', 'cancelled')"
        " OR try_cast(ref AS BIGINT) = (SELECT max(try_cast(ref AS BIGINT)) FROM journal WHERE kind = 'job'))"
    )
    ReplayRecords(store).prune(first)
    values = {"first": first, "transient": sorted(TRANSIENT_KINDS)}
    with store.transaction() as cursor:
        for table in ("ended_jobs", "failures"):
            cursor.execute(f"DELETE FROM {table} WHERE seq < ?", [first])
        statement = f"DELETE FROM journal WHERE seq < $first AND seq NOT IN ({standing} UNION {jobs})"
        return int(cursor.execute(statement, values).fetchall()[0][0])
