"""What is on record of a site, as the answers and the handover read it."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from agents.language.question import When
from backends.errors import InputError
from memory.figures.periods import past_time_s
from memory.figures.query import figure, resolve_scope
from memory.figures.table import Scope, Table
from memory.journal import Entry, EntryKind, Journal
from memory.store import Store, StoreError
from memory.tracks import RobotAt, Tracks
from robots.site.model import Site


@dataclass(frozen=True)
class Records:
    """The record up to one moment. Its methods block, so never call them on the station's loop.

    They raise `InputError` for a bad name or time, and `StoreError`.
    """

    store: Store
    site: Site
    now_s: float
    flush: Callable[[], None] = lambda: None
    """Writes what a running station has not stored yet."""

    def catch_up(self) -> None:
        """Have the newest samples stored. If they cannot be, that time shows as not recorded."""
        with suppress(StoreError):
            self.flush()

    def figure(self, name: str, scope: Scope) -> Table:
        return figure(self.store, self.site, name, scope, self.now_s)

    def robots_at(self, at_s: float) -> list[RobotAt]:
        return Tracks(self.store).at(at_s)

    def entries(self, kinds: Collection[EntryKind], scope: Scope, robots: Collection[str] = ()) -> list[Entry]:
        """Return the newest entries of the journal in a scope's period, oldest first."""
        scope = self.resolved(scope)
        return Journal(self.store).between(kinds, scope.since_s or 0.0, scope.until_s or 0.0, robots)

    def resolved(self, scope: Scope) -> Scope:
        return resolve_scope(self.store, self.site, scope, self.now_s)

    def period(self, when: When) -> str:
        """Return the period that a question names, in the words that the figures take."""
        if not when.since:
            return when.period or "this shift"
        if not when.period:
            return f"{when.since} to {when.until}" if when.until else f"since {when.since}"
        since_s = self.moment_s(replace(when, at=when.since))
        since = datetime.fromtimestamp(since_s, self.site.timezone).strftime("%Y-%m-%dT%H:%M%z")
        if when.until:
            return f"{since} to {when.until}"
        until = datetime.fromtimestamp(self.resolved(Scope(when.period)).until_s or 0.0, self.site.timezone)
        return f"{since} to {until.isoformat()}"

    def moment_s(self, when: When) -> float:
        """Return the moment that a question names, or else the start of its period."""
        if when.ago_s is not None:
            return max(0.0, self.now_s - when.ago_s)
        if not when.at:
            return self.resolved(Scope(self.period(when))).since_s or 0.0
        within = self.resolved(Scope(when.period)) if when.period else Scope(since_s=0.0, until_s=self.now_s)
        end_s = within.until_s or 0.0
        # Midnight belongs to the day that it begins.
        latest_s = end_s if end_s == self.now_s else end_s - 1
        at_s = past_time_s(when.at, latest_s, self.site.timezone)
        if at_s < (within.since_s or 0.0):
            raise InputError("period", "", f"there has been no {when.at} in that period")
        return at_s
