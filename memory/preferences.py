"""The table of operators' rules on what recovery plans must always, or never, do."""

from __future__ import annotations

import threading
from dataclasses import astuple, dataclass, fields, replace
from typing import TYPE_CHECKING

from robots.core.text import redact_all

if TYPE_CHECKING:
    from memory.store import Store


@dataclass(frozen=True)
class Preference:
    """An operator's rule on recovery plans.

    It applies where its `zone`, `place`, `robot` and `kind` match or are empty.
    """

    id: str
    at_s: float
    operator: str
    text: str
    skills: tuple[str, ...]
    wanted: bool = False
    """True if these skills are to be tried first, and false if they are never to be proposed."""
    zone: str = ""
    place: str = ""
    robot: str = ""
    kind: str = ""
    retired: bool = False

    @property
    def scope(self) -> tuple[str, ...]:
        return self.zone, self.place, self.robot, self.kind


_COLUMNS = [field.name for field in fields(Preference)]


class Preferences:
    """Reads and writes the preferences in the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._all: list[Preference] | None = None
        self._lock = threading.Lock()

    def put(self, preference: Preference) -> None:
        """Add a preference, or replace the one with its id."""
        values = redact_all(astuple(preference))
        with self._lock:
            self._all = None
            self._store.rows(f"INSERT OR REPLACE INTO preferences VALUES ({', '.join('?' * len(values))})", values)

    def all(self) -> list[Preference]:
        """Return all preferences, retired ones too, oldest first. They are cached, since every recall asks for them."""
        with self._lock:
            if self._all is None:
                rows = self._store.rows(f"SELECT {', '.join(_COLUMNS)} FROM preferences ORDER BY at_s, rowid")
                self._all = [replace(kept, skills=tuple(kept.skills)) for kept in (Preference(*row) for row in rows)]
            return list(self._all)
