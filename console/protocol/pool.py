"""The requests and events for browsing the message pool. Plain values that also travel as JSON."""

from dataclasses import dataclass
from typing import Any, Literal

Section = Literal["robots", "tasks", "environment"]


@dataclass(frozen=True)
class ReadPool:
    """Ask for a `PoolPage`."""

    goal: int | None = None
    """Whose tasks to list; None for the newest goal's."""


@dataclass(frozen=True)
class ReadVersions:
    """Ask for the `PoolVersions` of one entry."""

    section: Section
    key: str


@dataclass(frozen=True)
class PoolEntry:
    """One version of an entry."""

    section: Section
    key: str
    version: int
    at_s: float
    source: str
    reason: str
    value: dict[str, Any] | None
    """None for an entry that no longer holds."""


@dataclass(frozen=True)
class PoolPage:
    """The newest version of each entry."""

    goal: int | None
    goals: tuple[int, ...]
    """Every goal that the pool has kept, oldest first."""
    entries: tuple[PoolEntry, ...]


@dataclass(frozen=True)
class PoolVersions:
    """The history of one entry."""

    section: Section
    key: str
    versions: tuple[PoolEntry, ...]
    """The latest versions, oldest first."""


@dataclass(frozen=True)
class PoolUnread:
    """Why the pool could not be read."""

    cause: str


PoolRequest = ReadPool | ReadVersions
PoolEvent = PoolPage | PoolVersions | PoolUnread
