"""Makes the store of a site that has worked for weeks, by repeating ten minutes that the real station recorded."""

import json
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.busy_floor import Disturbance, write_site
from console.protocol.requests import Confirm, MarkStep
from console.station.simulated import SimulatedStation
from memory.history import STEPS_A_CELL, sum_hours
from memory.journal import Entry, Journal
from memory.replay import ReplayRecords
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.loader.site import load_site
from robots.site.model import Site

WARM_UP_S, ROUND_S, SHIFT_S, DAY_S = 240, 600, 8 * 3600, 86_400
BEGINS_S = (int(time.time()) // DAY_S - 31) * DAY_S
"""So that a real station finds it all in its past."""
CELL_M = 2.5
"""On such a floor a delivery takes about three minutes."""
NUMBERS_A_ROUND = 1000
_ENDED = ("done", "failed", "cancelled")
_ROUNDS = "(SELECT range AS round FROM range($first, $last))"
_LATER_MS = f"at_ms + round * {1000 * ROUND_S}"


def site_of(folder: Path, robots: int) -> Site:
    path = write_site(folder, robots, chargers=max(1, robots // 5))
    path.write_text(path.read_text().replace("cell_m = 1.0", f"cell_m = {CELL_M}"))
    return load_site(path)


def build(path: Path, days: float, robots: int, *, with_journal: bool = True) -> tuple[Site, float]:
    """Write the store and, beside it, its site. Return the site, and the time at which the record ends.

    Every robot works day and night. Each round gives the tracks to other robots and moves their waits to other cells.
    """
    site, rounds = site_of(path.parent, robots), round(days * DAY_S / ROUND_S)
    with closing(Store(path)) as store, tempfile.TemporaryDirectory() as folder:
        _record(site, recorded := Path(folder) / "round.duckdb")
        store.rows(f"ATTACH '{recorded}' AS one")
        for first in range(0, rounds, step := SHIFT_S // ROUND_S):
            some = {"first": first, "last": min(rounds, first + step)}
            _repeat_history(store, robots, some)
            if with_journal:
                if first:
                    Journal(store).write(Entry(BEGINS_S + first * ROUND_S, "handover", "sam", "accepted the shift"))
                _repeat_journal(store, robots, some)
        store.rows("DETACH one")
        store.rows("UPDATE history_marks SET copied = (SELECT coalesce(max(seq), 0) FROM journal)")
        ReplayRecords(store).add_checkpoints(sys.maxsize)
        store.rows("CHECKPOINT")
    return site, BEGINS_S + rounds * ROUND_S


def _record(site: Site, path: Path) -> None:
    """Run the site with one fault, which its supervisor mends, and keep what belongs to the round in `entries`."""
    site = replace(site, simulation=replace(site.simulation, battery=60.0))
    with closing(Store(path)) as store:
        clock = SimulatedClock(BEGINS_S - WARM_UP_S)
        with SimulatedStation(site, unasked=True, quiet=False, store=store, clock=clock) as shift:
            shift.run_until(lambda: False, WARM_UP_S + 10, 0.25)
            Disturbance(shift.station, 0.0).break_one()
            while clock.now() < BEGINS_S + ROUND_S + 1:
                shift.run_until(lambda: False, 10, 0.25)
                if shift.card:
                    shift.send(Confirm(shift.card.id))
                for name, agent in shift.station.fleet.agents.items():
                    if agent.doing and agent.doing.skill.by_person:
                        shift.send(MarkStep(True, name))
        store.rows("CREATE TABLE entries AS SELECT *, 0 AS ahead FROM journal LIMIT 0")
        for entry in _of_the_round(Journal(store).since()):
            ahead = int(entry.at_s < BEGINS_S)
            row = (entry.at_s + ahead * ROUND_S, entry.kind, entry.who, entry.robot, entry.ref, entry.text)
            store.rows(
                "INSERT INTO entries SELECT (SELECT count(*) FROM entries), ?, ?, ?, ?, ?, ?, ?, ?",
                [*row, json.dumps(entry.detail), ahead],
            )


def _of_the_round(entries: list[Entry]) -> list[Entry]:
    """Keep the round's alerts and incidents, and every entry of the jobs that ended in it."""
    within = [entry for entry in entries if BEGINS_S <= entry.at_s < BEGINS_S + ROUND_S]
    jobs = {entry.ref for entry in within if entry.kind == "job" and entry.detail["state"] in _ENDED}
    sent = (entry for entry in entries if entry.kind == "dispatched" and str(entry.detail.get("job")) in jobs)
    proposals = {str(entry.ref).partition(".")[0] for entry in sent}

    def is_kept(entry: Entry) -> bool:
        if entry.kind in ("proposed", "confirmed", "dispatched", "result", "ended"):
            return str(entry.ref).partition(".")[0] in proposals
        if entry.kind == "job":
            return entry.ref in jobs
        return (entry.kind == "incident" or "alert" in entry.detail) and entry in within

    return [entry for entry in entries if entry.at_s < BEGINS_S + ROUND_S and is_kept(entry)]


def _other(robot: str, robots: int, round_: str = "round") -> str:
    return f"'courier-' || (1 + (try_cast({robot}[9:] AS INTEGER) + {round_}) % {robots})"


def _repeat_history(store: Store, robots: int, rounds: dict[str, int]) -> None:
    within = f"at_ms >= {1000 * BEGINS_S} AND at_ms < {1000 * (BEGINS_S + ROUND_S)}"
    later = f"{_LATER_MS} AS at_ms, {_other('robot', robots)} AS robot"
    aside = f"if(state IN ('in_traffic', 'stuck'), {STEPS_A_CELL} * ((hash(round, n, {{}}) % 5)::INTEGER - 2), 0)"
    with store.transaction() as cursor:
        cursor.execute(
            f"""INSERT INTO spans SELECT * EXCLUDE (round, n) REPLACE (
                round + 1 AS batch, {later}, job + round * {NUMBERS_A_ROUND} AS job,
                coalesce({_other("waits_for", robots)}, waits_for) AS waits_for,
                row + {aside.format(1)} AS row, col + {aside.format(2)} AS col
            ) FROM {_ROUNDS}, (SELECT *, rowid AS n FROM one.spans WHERE {within}) ORDER BY round, n""",
            rounds,
        )
        cursor.execute("UPDATE history_marks SET written = ?", [rounds["last"]])
        sum_hours(cursor)
        cursor.execute(
            f"""INSERT INTO ended_jobs SELECT * EXCLUDE (round) REPLACE (
                {later}, id + round * {NUMBERS_A_ROUND} AS id, due_ms + round * {1000 * ROUND_S} AS due_ms,
                hash(round, id) % 400000 AS waited_ms, took_ms + hash(id, round) % 1000 AS took_ms,
                round * (SELECT count(*) FROM one.entries) AS seq
            ) FROM {_ROUNDS}, (FROM one.ended_jobs WHERE {within}) ORDER BY at_ms""",
            rounds,
        )
        cursor.execute(
            f"""INSERT INTO failures SELECT * EXCLUDE (round) REPLACE (
                {later}, incident + round * {NUMBERS_A_ROUND} AS incident, job + round * {NUMBERS_A_ROUND} AS job,
                round * (SELECT count(*) FROM one.entries) AS seq
            ) FROM {_ROUNDS}, (FROM one.failures WHERE {within}) ORDER BY at_ms""",
            rounds,
        )


def _repeat_journal(store: Store, robots: int, rounds: dict[str, int]) -> None:
    """An entry from before the round began is written in the round before, so that the journal stays in order."""
    own, robot = "(round + ahead)", _other("robot", robots, "round + ahead")
    number = f"try_cast(split_part(ref, '.', 1) AS BIGINT) + {own} * {NUMBERS_A_ROUND}"
    times = ", ".join(f"'{name}', {name} + {own} * {ROUND_S}" for name in ("due_s", "started_s", "changed_s"))
    store.rows(
        f"""INSERT INTO journal (at_s, kind, who, robot, ref, text, detail)
        SELECT at_s + round * {ROUND_S}, kind, who, {robot},
            coalesce({number} || regexp_replace(ref, '^[0-9]+', ''), ref), text,
            CASE WHEN kind = 'job' THEN json_merge_patch(detail, json_object(
                'id', {number}, 'robot', if(has_robot, {robot}, NULL), 'robots', NULL, {times}
            )) WHEN has_alert THEN json_merge_patch(detail, json_object('alert', json_object(
                'robot', {robot}, 'raised_s', raised_s + round * {ROUND_S}
            ))) ELSE detail END
        FROM {_ROUNDS}, (
            SELECT *, (detail ->> 'robot') IS NOT NULL AS has_robot, (detail ->> 'alert') IS NOT NULL AS has_alert,
                (detail ->> 'due_s')::DOUBLE AS due_s, (detail ->> 'started_s')::DOUBLE AS started_s,
                (detail ->> 'changed_s')::DOUBLE AS changed_s, (detail ->> '$.alert.raised_s')::DOUBLE AS raised_s
            FROM one.entries
        ) ORDER BY round, at_s, seq""",
        rounds,
    )
