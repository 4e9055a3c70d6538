"""Writes the journal for the agents. A store that fails must block new motion, and nothing else."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from memory.journal import Entry, EntryKind, Journal
from memory.store import StoreError
from robots.core.clock import CalendarClock, Clock
from robots.core.message import msg

STATION = "station"
UNWRITABLE = msg("The journal cannot be written, so nothing new may move. Check the disk.")
WAITING_ENTRIES = 20_000
BATCH_ENTRIES = 200
_PERMIT_OF = {"ended": "confirmed", "result": "dispatched"}
_NEVER_LOST = (
    "out_of_service", "in_service", "held", "released", "hazard", "keep_out", "stock", "job", "dispatcher", "result",
    "ended",
)  # fmt: skip
"""The next start reads these."""


class JournalWriter:
    """Writes entries in order, and keeps any that fail until they can be. Only the station's loop calls it."""

    def __init__(
        self,
        journal: Journal,
        clock: Clock,
        warn: Callable[[str], None],
        reassure: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.journal, self._clock, self._warn, self._reassure = journal, clock, warn, reassure
        self.fault = ""
        """Why the journal cannot be written."""
        self._waiting: list[Entry] = []
        self._unwritten_permits: dict[tuple[str, str | None], Entry] = {}
        self._lost, self._serials = 0, count(1)
        self._gathering = False
        self._gathered: list[Entry] = []

    def write(
        self, kind: EntryKind, who: str, text: object, robot: str | None = None, ref: object = None, **detail: Any
    ) -> bool:
        """Whether the entry is on disk."""
        return self._written(self._entry(kind, who, text, robot, ref, detail))

    def write_soon(
        self, kind: EntryKind, who: str, text: object, robot: str | None = None, ref: object = None, **detail: Any
    ) -> None:
        """Within `gathering` it goes with the next commit, at the latest at the block's end; otherwise at once."""
        self.add_soon(kind, who, text, robot, ref, detail)

    def add_soon(
        self, kind: EntryKind, who: str, text: object, robot: str | None, ref: object, detail: Mapping[str, Any]
    ) -> None:
        """Do as `write_soon`, with a detail whose keys may be any."""
        self._gathered.append(self._entry(kind, who, text, robot, ref, detail))
        if not self._gathering:
            self._written()

    def next_serial(self) -> int:
        """Return a number for a dispatch's `ref`. With the id of its proposal it is unique, also across restarts."""
        return next(self._serials)

    def commit(self) -> bool:
        """Write what has been gathered. Return whether all entries so far are on disk."""
        return self._written() if self._gathered else self.catch_up()

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """A commit waits for the disk, and a stop ends the work of a whole fleet in one tick."""
        before, self._gathering = self._gathering, True
        try:
            yield
        finally:
            self._gathering = before
            if self._gathered and not before:
                self._written()

    def write_all(self, entries: Iterable[Entry]) -> bool:
        """In one commit."""
        return self._written(*entries)

    def write_each(self, kind: EntryKind, who: str, text: str, robots: Iterable[str]) -> None:
        """The same entry for several robots, in one commit."""
        if entries := [Entry(self._clock.now(), kind, who, text, robot) for robot in robots]:
            self._written(*entries)

    def catch_up(self) -> bool:
        """Writes what has had to wait. Whether all of it is on disk."""
        if not self.fault:
            return True
        try:
            # One entry first, so that each try at a disk that is still full stays cheap.
            most = 1
            while self._waiting:
                self.journal.write(*self._waiting[:most])
                del self._waiting[:most]
                most = BATCH_ENTRIES
            lost = f"; {self._lost} entries from meanwhile were lost" * bool(self._lost)
            self.journal.write(
                Entry(CalendarClock(self._clock).now(), "note", STATION, f"the journal can be written again{lost}")
            )
        except StoreError:
            self.journal.expect(self._waiting)
            return False
        self.fault, self._lost = "", 0
        self._reassure(f"The journal can be written again{lost}. Orders are accepted.")
        return True

    def _entry(
        self, kind: EntryKind, who: str, text: object, robot: str | None, ref: object, detail: Mapping[str, Any]
    ) -> Entry:
        return Entry(self._clock.now(), kind, who, str(text), robot, None if ref is None else str(ref), detail)

    def _written(self, *entries: Entry) -> bool:
        entries, self._gathered = (*self._gathered, *entries), []
        if correction_s := self._clock.correction_s():
            entries = tuple(replace(entry, at_s=entry.at_s + correction_s) for entry in entries)
        entries = (*self._carried_out(entries), *entries)
        try:
            if self.catch_up():
                self.journal.write(*entries)
                return True
        except StoreError as error:
            self.fault = str(error)
            self._warn(f"{UNWRITABLE} ({error})")
        self._keep(entries)
        self.journal.expect(self._waiting)
        return False

    def _carried_out(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """A yes or a dispatch that is not on disk is refused, unless it is to land or sit. Its end tells which."""
        for entry in entries:
            if permit := self._unwritten_permits.pop((_PERMIT_OF.get(entry.kind, ""), entry.ref), None):
                yield permit
            self._unwritten_permits.pop((entry.kind, entry.ref), None)

    def _keep(self, entries: Sequence[Entry]) -> None:
        ends = {(_PERMIT_OF.get(entry.kind), entry.ref) for entry in entries}
        for entry in entries:
            if entry.kind in _PERMIT_OF.values() and (entry.kind, entry.ref) not in ends:
                self._unwritten_permits[entry.kind, entry.ref] = entry
            elif len(self._waiting) < WAITING_ENTRIES or entry.kind in _NEVER_LOST:
                self._waiting.append(entry)
            else:
                self._lost += 1
        while len(self._unwritten_permits) > WAITING_ENTRIES:
            del self._unwritten_permits[next(iter(self._unwritten_permits))]
