"""What operators have said that recovery plans must always, or never, do."""

from __future__ import annotations

import threading
from dataclasses import astuple, dataclass, fields, replace
from typing import TYPE_CHECKING

from robots.core.text import redact_all

if TYPE_CHECKING:
    from memory.store import Store


@dataclass(frozen=True)
class Preference:
    """It holds wherever all of `zone`, `place`, `robot` and `kind` that are not empty match."""

    id: str
    at_s: float
    operator: str
    text: str
    skills: tuple[str, ...]
    wanted: bool = False
    """True: try these skills first. False: never propose them."""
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
    def __init__(self, store: Store) -> None:
        self._store = store
        self._all: list[Preference] | None = None
        self._lock = threading.Lock()

    def put(self, preference: Preference) -> None:
        values = redact_all(astuple(preference))
        with self._lock:
            self._all = None
            self._store.rows(f"INSERT OR REPLACE INTO preferences VALUES ({', '.join('?' * len(values))})", values)

    def all(self) -> list[Preference]:
        """Oldest first, the retired ones too. Every recall asks for them, so they are read once."""
        with self._lock:
            if self._all is None:
                rows = self._store.rows(f"SELECT {', '.join(_COLUMNS)} FROM preferences ORDER BY at_s, rowid")
                self._all = [replace(kept, skills=tuple(kept.skills)) for kept in (Preference(*row) for row in rows)]
            return list(self._all)
