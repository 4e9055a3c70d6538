"""The audit trail: who asked, what was proposed and why, who confirmed, what was sent and how it ended."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from memory.store import Store
from robots.core.text import redact_all

EntryKind = Literal[
    "started",
    "roster",
    "damage",
    "asked",
    "proposed",
    "confirmed",
    "declined",
    "withdrawn",
    "dispatched",
    "result",
    "ended",
    "held",
    "released",
    "alert",
    "acknowledged",
    "cleared",
    "shelved",
    "unshelved",
    "escalated",
    "alert_changed",
    "out_of_service",
    "in_service",
    "hazard",
    "incident",
    "keep_out",
    "site",
    "stock",
    "mission",
    "job",
    "dispatcher",
    "note",
    "signed_in",
    "shift_note",
    "handover",
    "backup",
    "pruned",
    "closed",
]
TRANSIENT_KINDS = frozenset(
    [
        "asked",
        "confirmed",
        "declined",
        "withdrawn",
        "dispatched",
        "result",
        "ended",
        "mission",
        "note",
        "site",
        "shift_note",
        "signed_in",
    ]
)
"""The kinds of entry that describe no lasting state, so that even the newest may be pruned."""
MOST_BETWEEN = 500
_COLUMNS = "at_s, kind, who, text, robot, ref, detail"


@dataclass(frozen=True)
class Entry:
    """One line of the journal."""

    at_s: float
    kind: EntryKind
    who: str
    text: str
    robot: str | None = None
    ref: str | None = None
    """A proposal's id; for a dispatch and its result, that id with the step's number."""
    detail: Mapping[str, Any] = field(default_factory=dict)


class Journal:
    """Reads and writes the journal in the store. Its methods raise `StoreError`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def write(self, *entries: Entry) -> None:
        """Append entries, with their secrets hidden. They are on disk when this returns."""
        rows = [
            (e.at_s, e.kind, e.who, redact_all(e.text), e.robot, e.ref, json.dumps(redact_all(e.detail)))
            for e in entries
        ]
        # One parameter: binding thousands takes five times as long, and a stop may suspend that many jobs.
        with self._store.appending:
            written = self._store.rows(
                f"""INSERT INTO journal ({_COLUMNS}) SELECT r[1], r[2], r[3], r[4], r[5], r[6], r[7]
                FROM (SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS r) RETURNING seq, at_s""",
                [json.dumps(rows, ensure_ascii=False)],
            )
        if self._store.watermark:
            self._store.watermark.raise_to(*max(written))

    def expect(self, waiting: Sequence[Entry]) -> None:
        """Note entries that could not be written yet.

        If the station ends before they are, the store counts as damaged.
        """
        if waiting and self._store.watermark:
            self._store.watermark.expect(len(waiting), waiting[-1].at_s)

    def since(self, at_s: float = 0.0, most: int = 50_000) -> list[Entry]:
        """Return the newest entries from this time on, oldest first."""
        return self._entries("at_s >= ? ORDER BY seq DESC LIMIT ?", at_s, most)[::-1]

    def this_shift(self, most: int = 50_000) -> list[Entry]:
        """Return the newest entries since the last handover was accepted, oldest first."""
        return self._entries("seq > ? ORDER BY seq DESC LIMIT ?", self.handover_seq(), most)[::-1]

    def between(
        self, kinds: Collection[EntryKind], since_s: float, until_s: float, robots: Collection[str] = ()
    ) -> list[Entry]:
        """Return the newest entries of some kinds in a period, oldest first; of these robots, if any are given."""
        condition = "list_contains(?, kind) AND at_s BETWEEN ? AND ? AND (? OR list_contains(?::VARCHAR[], robot))"
        values = (list(kinds), since_s, until_s, not robots, list(robots), MOST_BETWEEN)
        return self._entries(f"{condition} ORDER BY seq DESC LIMIT ?", *values)[::-1]

    def of_shifts(self, kind: EntryKind, earlier: int = 0) -> list[Entry]:
        """Return the entries of one kind from this shift and from so many earlier ones, oldest first."""
        return self._entries("kind = ? AND seq > ? ORDER BY seq", kind, self.handover_seq(earlier))

    def last(self, kind: EntryKind) -> Entry | None:
        """Return the newest entry of one kind."""
        return next(iter(self._entries("kind = ? ORDER BY seq DESC LIMIT 1", kind)), None)

    def began_s(self) -> float | None:
        """Return when the oldest entry was written."""
        began_s: float | None = self._store.rows("SELECT min(at_s) FROM journal")[0][0]
        return began_s

    def incidents(self, still_open: Collection[int]) -> list[Entry]:
        """Return every entry of the robots' incidents that this shift has seen, also those from before it began."""
        seen = "ref IN (SELECT ref FROM journal WHERE kind = 'incident' AND seq > ?) OR list_contains(?, ref)"
        condition = f"kind = 'incident' AND robot IS NOT NULL AND ({seen}) ORDER BY seq"
        return self._entries(condition, self.handover_seq(), [str(number) for number in still_open])

    def incidents_before(self, number: int, most: int) -> list[Entry]:
        """Return every entry of the robots' newest incidents with a lower number."""
        own, numbered = "kind = 'incident' AND robot IS NOT NULL", "try_cast(ref AS BIGINT)"
        newest = f"SELECT DISTINCT {numbered} AS n FROM journal WHERE {own} AND n < ? ORDER BY n DESC LIMIT ?"
        return self._entries(f"{own} AND {numbered} IN ({newest}) ORDER BY seq", number, most)

    def last_seq(self, at_least: int = 0) -> int:
        """Return the number of the newest entry, or 0 if it is below `at_least`. No lower one is still to come."""
        return int(self._store.rows("SELECT coalesce(max(seq), 0) FROM journal WHERE seq >= ?", [at_least])[0][0])

    def of_kinds(self, kinds: Collection[str], after: int, through: int, most: int) -> list[tuple[int, Entry]]:
        """Return the first entries of these kinds between two numbers, each with its own number."""
        wanted = "seq > ? AND seq <= ? AND list_contains(string_split(?, ' '), kind)"
        statement = f"SELECT seq, {_COLUMNS} FROM journal WHERE {wanted} ORDER BY seq LIMIT ?"
        return [(r[0], _entry(r[1:])) for r in self._store.rows(statement, [after, through, " ".join(kinds), most])]

    def was_pruned_after(self, seq: int) -> bool:
        """Tell whether retention has deleted an entry with a higher number."""
        last = "SELECT max(seq) FROM journal WHERE seq > $seq AND kind = 'pruned'"
        statement = f"SELECT count(*) < max(seq) - $seq FROM journal WHERE seq > $seq AND seq <= ({last})"
        return bool(self._store.rows(statement, {"seq": seq})[0][0])

    def page(self, after: int, since_s: float, until_s: float, most: int) -> list[tuple[int, Entry]]:
        """Return the entries that follow sequence number `after`, each with its own number."""
        statement = f"SELECT seq, {_COLUMNS} FROM journal WHERE seq > ? AND at_s >= ? AND at_s < ? ORDER BY seq LIMIT ?"
        return [(row[0], _entry(row[1:])) for row in self._store.rows(statement, [after, since_s, until_s, most])]

    def unfinished(self) -> list[Entry]:
        """Return the dispatches that have no result, which are those that a crash interrupted."""
        return self._entries(
            "kind = 'dispatched' AND NOT EXISTS (FROM journal r WHERE r.kind = 'result' AND r.ref = j.ref) ORDER BY seq"
        )

    def unended(self) -> list[Entry]:
        """Return the proposals that were confirmed and never ended, whether they had begun or were still queued."""
        refs = "SELECT ref FROM journal WHERE kind = '{}'"
        waiting = f"{refs.format('confirmed')} EXCEPT {refs.format('ended')}"
        return self._entries(f"kind = 'proposed' AND ref IN ({waiting}) ORDER BY seq")

    def prompts_of(self, operator: str, most: int = 200) -> list[str]:
        """Return the orders and questions that an operator has typed, oldest first."""
        condition = "kind = 'asked' AND who = ? ORDER BY seq DESC LIMIT ?"
        entries = self._entries(condition, operator, most)[::-1]
        return [entry.text for entry in entries if entry.detail.get("outcome") not in ("executed", "cancelled")]

    def holds(self) -> dict[str, str]:
        """Return the robots that are on hold, each with the reason if that was anything but a stop."""
        rows = self._store.rows(
            "SELECT robot, arg_max(text, seq) FILTER (text <> 'stop') FROM journal j WHERE kind = 'held' AND seq >"
            " (SELECT coalesce(max(seq), 0) FROM journal WHERE kind = 'released' AND robot = j.robot) GROUP BY robot"
        )
        return {robot: reason or "" for robot, reason in rows}

    def latest(self, *kinds: EntryKind) -> list[Entry]:
        """Return the newest entry of these kinds for each robot and `ref`, oldest first."""
        newest = "SELECT max(seq) FROM journal WHERE list_contains(?, kind) GROUP BY robot, ref"
        return self._entries(f"seq IN ({newest}) ORDER BY seq", list(kinds))

    def keep_outs(self) -> dict[str, list[tuple[int, int]]]:
        """Return each zone's keep-out cells, as they were last set."""
        rows = self._store.rows("SELECT ref, arg_max(detail, seq) FROM journal WHERE kind = 'keep_out' GROUP BY ref")
        return {zone: [(row, col) for row, col in json.loads(detail)["cells"]] for zone, detail in rows}

    def last_number(self, kind: EntryKind) -> int:
        """Return the highest number that an entry of this kind has had as its `ref`, so that no id is used twice."""
        statement = "SELECT coalesce(max(try_cast(ref AS BIGINT)), 0) FROM journal WHERE kind = ?"
        return int(self._store.rows(statement, [kind])[0][0])

    def handover_seq(self, earlier: int = 0) -> int:
        """Return the number of the entry that began this shift, or so many shifts before it; 0 for the first shift."""
        statement = "SELECT seq FROM journal WHERE kind = 'handover' ORDER BY seq DESC LIMIT 1 OFFSET ?"
        return next((int(seq) for (seq,) in self._store.rows(statement, [earlier])), 0)

    def _entries(self, condition: str, *parameters: object) -> list[Entry]:
        rows = self._store.rows(f"SELECT {_COLUMNS} FROM journal j WHERE {condition}", parameters)
        return list(map(_entry, rows))


def _entry(row: Sequence[Any]) -> Entry:
    return Entry(*row[:-1], detail=json.loads(row[-1]))  # type: ignore[misc]
