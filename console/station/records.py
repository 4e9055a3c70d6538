"""The site's records: handover, notes, audit trail and backup. A station or a command may hold the store."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agents.execution.carryover import orphans
from agents.language.records import Records
from backends.errors import InputError
from console.protocol import records
from console.protocol.operators import checked_name, operator_label
from console.station.handover import HandoverState, build_handover, summary_of
from memory.backup import back_up
from memory.figures.table import Scope
from memory.journal import Entry, EntryKind, Journal
from memory.store import Store, StoreError
from robots.core.clock import Clock
from robots.core.text import did_you_mean, plain
from robots.site.model import Site

MOST_NOTE_CHARACTERS = 1000
MOST_NOTES = 500
PAGE_ENTRIES = 5000


@dataclass(frozen=True)
class SiteRecords:
    """Answers one operator's requests, on any thread. A write that fails is refused, and is not tried again."""

    store: Store
    clock: Clock
    account: str
    operator: str
    flush: Callable[[], None] = lambda: None
    """Writes the history that a running station has not stored yet."""

    def answer(self, request: records.RecordsRequest, state: Callable[[], HandoverState]) -> records.RecordsEvent:
        """Answer a request. `state` is called only by those that need the handover."""
        try:
            match request:
                case records.ShowHandover():
                    return self._handover(state())
                case records.SumUp(scope):
                    return self._summary(state().site, scope)
                case records.AddNote(text):
                    self._note(plain(text).strip())
                    return self._handover(state())
                case records.AcceptHandover(name, seen):
                    return self._accept(name, seen, self._handover(state()))
                case records.StrikeOff(name):
                    self._strike_off(name, state().site)
                    return self._handover(state())
                case records.ReadAudit(after, since_s, until_s, this_shift):
                    after = max(after, self._journal.handover_seq() - 1) if this_shift else after
                    page = self._journal.page(after, since_s, until_s, PAGE_ENTRIES)
                    return records.AuditPage(tuple(_audited(*numbered) for numbered in page))
                case records.BackUp(path):
                    return self._back_up(Path(path))
        except InputError as error:
            return records.RecordsRefused(error.file, error.cause, error.remedy)
        except StoreError as error:
            return records.RecordsRefused("store", f"nothing was done ({error})", "Check the disk.", bad_input=False)

    @property
    def _journal(self) -> Journal:
        return Journal(self.store)

    def _handover(self, state: HandoverState) -> records.Handover:
        return replace(build_handover(state, self._journal), summary=self._summary(state.site, Scope()))

    def _summary(self, site: Site, scope: Scope) -> records.ShiftSummary:
        return summary_of(Records(self.store, site, self.clock.now(), self.flush), scope)

    def _note(self, text: str) -> None:
        if not 0 < len(text) <= MOST_NOTE_CHARACTERS:
            raise InputError("note", "", f"a note has 1 to {MOST_NOTE_CHARACTERS:,} characters")
        if len(self._journal.of_shifts("shift_note")) >= MOST_NOTES:
            raise InputError(
                "note", "", f"a shift has at most {MOST_NOTES} notes", "Accept the handover to start anew."
            )
        self._write("shift_note", self.operator, text)

    def _strike_off(self, name: str, site: Site) -> None:
        known = orphans(self._journal, site)
        if not (named := [orphan for orphan in known if orphan.name.casefold() == name.casefold()]):
            cause = "no robot or zone of that name has left the site file with an outage, a hold or a keep-out"
            raise InputError(name, "", cause, did_you_mean(name, {orphan.name for orphan in known}))
        self._journal.write(*(orphan.struck_off(self.operator, self.clock.now()) for orphan in named))

    def _accept(self, name: str, seen: str | None, report: records.Handover) -> records.HandoverAccepted:
        try:
            by = operator_label(self.account, name := checked_name(name))
        except ValueError as error:
            raise InputError("name", "", str(error)) from None
        if seen not in (None, report.mark):
            raise InputError("handover", "", "there has been news since that report", "Read it, and accept again.")
        giver = f" from {report.supervisor}" * bool(report.supervisor)
        self._write("handover", by, f"accepted the shift{giver}", report=asdict(report))
        return records.HandoverAccepted(report, name, by)

    def _back_up(self, path: Path) -> records.BackedUp:
        entries = back_up(self.store, path)
        try:
            self._write("backup", self.operator, f"backed up {entries} entries to {path}")
        except StoreError:  # A backup to another disk is worth most when this one is full.
            return records.BackedUp(str(path), entries, journalled=False)
        return records.BackedUp(str(path), entries)

    def _write(self, kind: EntryKind, who: str, text: str, **detail: Any) -> None:
        self._journal.write(Entry(self.clock.now(), kind, who, text, detail=detail))


def _audited(seq: int, entry: Entry) -> dict[str, Any]:
    time = datetime.fromtimestamp(entry.at_s, UTC).isoformat(timespec="milliseconds")
    return {"seq": seq, "time": time, **vars(entry)}
