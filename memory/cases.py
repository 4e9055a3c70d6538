"""The table of past incidents: what was seen, what was done, how it ended and what the operator said of it."""

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any, NamedTuple

from memory.store import Store
from robots.core.action import Action
from robots.core.text import redact_all

_BATCH = 5000


@dataclass(frozen=True)
class CaseAttempt:
    """One recovery plan that was tried in a case, and whether it worked."""

    actions: tuple[Action, ...]
    recovered: bool


@dataclass(frozen=True)
class Case:
    """One past incident."""

    id: str
    at_s: float
    changed_s: float
    site: str
    zone: str
    kind: str
    map_version: str
    robot: str
    place: str
    cause: str
    diagnosed: str
    """The cause that the Analyst gave, before any correction."""
    summary: str
    outcome: str
    contributing: tuple[str, ...] = ()
    signature: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    reasoning: tuple[str, ...] = ()
    attempts: tuple[CaseAttempt, ...] = ()
    operator: str = ""
    remark: str = ""
    rating: int | None = None
    remedy: tuple[Action, ...] = ()
    """The fix, as an operator reported it."""
    remedy_by: str = ""
    cause_by: str = ""
    """The operator who named the cause, if one did."""
    corrected_s: float | None = None
    retired: bool = False


class CaseSummary(NamedTuple):
    """The part of a case that recall ranks by. A named tuple, because 100,000 are read at the start."""

    id: str
    signature: Sequence[str]
    at_s: float
    corrected_s: float | None
    retired: bool
    cause: str
    diagnosed: str
    site: str
    zone: str
    kind: str
    map_version: str
    robot: str
    place: str


@dataclass(frozen=True)
class Selection:
    """A filter on cases. An empty field matches every case."""

    cause: str = ""
    robot: str = ""
    retired: bool = False
    """Whether retired cases match too."""

    def holds(self, case: Case) -> bool:
        """Tell whether a case passes the filter."""
        wanted = self.cause in ("", case.cause) and self.robot.lower() in ("", case.robot.lower())
        return wanted and (self.retired or not case.retired)


COLUMNS = tuple(field.name for field in fields(Case))
_LISTED = ", ".join(COLUMNS)
_SELECTED = "? IN ('', cause) AND lower(?) IN ('', lower(robot)) AND (? OR NOT retired)"
_SEARCHED = (
    "lower(concat_ws(' ', id, replace(cause, '_', ' '), summary, robot, zone, place, site, outcome, remark, operator,"
    " array_to_string(evidence, ' '), array_to_string(signature, ' '),"
    """ array_to_string(regexp_extract_all(attempts || remedy, '"skill": "(\\w+)', 1), ' ')))"""
)


def new_id() -> str:
    """Make a case id. It is random, so that cases from different sites can share one store."""
    return secrets.token_hex(6)


def summary_of(case: Case) -> CaseSummary:
    return CaseSummary(*(getattr(case, name) for name in CaseSummary._fields))


class Cases:
    """Reads and writes the cases in the store. Its methods raise `StoreError`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def put(self, cases: Iterable[Case]) -> None:
        """Add cases, or replace those of the same id, in one transaction."""
        waiting = iter(cases)
        with self._store.transaction() as cursor:
            shape = json.dumps([{name: kind for name, kind, *_ in cursor.execute("DESCRIBE cases").fetchall()}])
            # One JSON parameter a batch is some twenty times as fast as a statement a row.
            while batch := [_row(case) for case in islice(waiting, _BATCH)]:
                statement = "INSERT OR REPLACE INTO cases SELECT c.* FROM (SELECT unnest(from_json(?, ?)) AS c)"
                cursor.execute(statement, [json.dumps(batch), shape])

    def get(self, ids: Sequence[str]) -> list[Case]:
        """Return the cases with these ids, in the order asked for."""
        found = {case.id: case for case in self._where(f"id IN ({', '.join('?' * len(ids))})", *ids)} if ids else {}
        return [found[name] for name in ids if name in found]

    def starting_with(self, prefix: str) -> list[Case]:
        """Return at most two cases whose id has this prefix, which is enough to tell whether it is unique."""
        return self._where("starts_with(id, ?) LIMIT 2", prefix)

    def newest(self, chosen: Selection, most: int, skip: int = 0) -> list[Case]:
        """Return a page of the selected cases, newest first."""
        order = "ORDER BY at_s DESC, rowid DESC LIMIT ? OFFSET ?"
        return self._where(f"{_SELECTED} {order}", chosen.cause, chosen.robot, chosen.retired, most, skip)

    def count(self, chosen: Selection) -> int:
        statement = f"SELECT count(*) FROM cases WHERE {_SELECTED}"
        return int(self._store.rows(statement, [chosen.cause, chosen.robot, chosen.retired])[0][0])

    def containing(self, words: Sequence[str], chosen: Selection, most: int) -> dict[str, float]:
        """Search for lower-case words.

        Return the ids of the best cases, each with the share of the words that it has.
        """
        hits = " + ".join(["contains(text, ?)::INTEGER"] * len(words)) or "0"
        rows = self._store.rows(
            f"SELECT id, {hits} AS hits FROM (SELECT id, at_s, {_SEARCHED} AS text FROM cases WHERE {_SELECTED})"
            " ORDER BY hits DESC, at_s DESC LIMIT ?",
            [*words, chosen.cause, chosen.robot, chosen.retired, most],
        )
        return {name: count / len(words) for name, count in rows if count}

    def summaries(self) -> list[CaseSummary]:
        """Return the summary of every case, oldest first."""
        return [
            CaseSummary(*row)
            for row in self._store.rows(f"SELECT {', '.join(CaseSummary._fields)} FROM cases ORDER BY at_s")
        ]

    def changed_s(self) -> dict[str, float]:
        """Return when each case was last changed, by id."""
        return dict(self._store.rows("SELECT id, changed_s FROM cases"))

    def _where(self, condition: str, *parameters: object) -> list[Case]:
        return [_case(row) for row in self._store.rows(f"SELECT {_LISTED} FROM cases WHERE {condition}", parameters)]


def _row(case: Case) -> dict[str, Any]:
    attempts = [{"actions": [vars(a) for a in tried.actions], "recovered": tried.recovered} for tried in case.attempts]
    remedy = [vars(action) for action in case.remedy]
    row: dict[str, Any] = redact_all({**vars(case), "attempts": attempts, "remedy": remedy})
    return row | {name: json.dumps(row[name]) for name in ("attempts", "remedy")}


def _case(row: Sequence[Any]) -> Case:
    values: dict[str, Any] = {
        name: tuple(v) if isinstance(v, list) else v for name, v in zip(COLUMNS, row, strict=True)
    }
    values["attempts"] = tuple(
        CaseAttempt(_actions(t["actions"]), t["recovered"]) for t in json.loads(values["attempts"])
    )
    values["remedy"] = _actions(json.loads(values["remedy"]))
    return Case(**values)


def _actions(listed: Iterable[Mapping[str, Any]]) -> tuple[Action, ...]:
    return tuple(Action(**action) for action in listed)
