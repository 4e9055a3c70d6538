"""The requests and events of handover and of the site's records. Plain values that also travel as JSON."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ShowHandover:
    pass


@dataclass(frozen=True)
class AddNote:
    text: str


@dataclass(frozen=True)
class AcceptHandover:
    name: str
    seen: str | None = None
    """The `mark` of the report that the person read. If there has been news since, it is not accepted."""


@dataclass(frozen=True)
class StrikeOff:
    """End the outage, hold or keep-outs of a robot or zone that has left the site file."""

    name: str


@dataclass(frozen=True)
class ReadAudit:
    after: int = 0
    since_s: float = 0.0
    until_s: float = 1e18
    this_shift: bool = False
    """Begin with the last handover, by the journal's order: a clock may have been wrong."""


@dataclass(frozen=True)
class BackUp:
    path: str


@dataclass(frozen=True)
class OpenAlert:
    robot: str
    priority: str
    text: str
    raised_s: float
    state: str


@dataclass(frozen=True)
class ShelvedAlert:
    robot: str
    text: str
    reason: str
    by: str
    until_s: float


@dataclass(frozen=True)
class RobotOutOfService:
    robot: str
    reason: str
    by: str
    since_s: float


@dataclass(frozen=True)
class MissionRow:
    robot: str
    task: str
    state: str
    """`running`, `queued`, or `interrupted` if the station died in the middle of it."""
    by: str


@dataclass(frozen=True)
class FleetGoal:
    zone: str
    title: str
    state: str
    """`running`, or `unfinished` if it ended with tasks left."""
    tasks_left: int
    robots: tuple[str, ...] = ()


@dataclass(frozen=True)
class Note:
    at_s: float
    by: str
    text: str


@dataclass(frozen=True)
class ShiftIncident:
    number: int
    robot: str
    opened_s: float
    cause: str
    outcome: str
    """`recovered`, `failed`, `open`, or `interrupted` if the station ended first."""
    resolved_after_s: float | None


@dataclass(frozen=True)
class Handover:
    site: str
    simulated: tuple[str, ...]
    at_s: float
    alerts: tuple[OpenAlert, ...]
    shelved: tuple[ShelvedAlert, ...]
    out_of_service: tuple[RobotOutOfService, ...]
    held: tuple[str, ...]
    keep_outs: dict[str, tuple[tuple[int, int], ...]]
    live: bool = False
    """Whether a station runs. With none, this is how the last one left things."""
    missions: tuple[MissionRow, ...] = ()
    shift_began_s: float | None = None
    supervisor: str = ""
    """Who accepted this shift, if anyone did."""
    notes: tuple[Note, ...] = ()
    """This shift's, and those that it was handed."""
    incidents: tuple[ShiftIncident, ...] = ()
    mark: str = ""
    goals: tuple[FleetGoal, ...] = ()
    orphans: tuple[tuple[str, str], ...] = ()
    """Robots and zones that have left the site file, each with its safety state."""
    damage: tuple[str, ...] = ()
    """What the store was found to have lost, during this shift."""


@dataclass(frozen=True)
class HandoverAccepted:
    report: Handover
    """The shift that has just ended."""
    name: str
    by: str


@dataclass(frozen=True)
class AuditPage:
    entries: tuple[dict[str, Any], ...]
    """An empty page is the last."""


@dataclass(frozen=True)
class BackedUp:
    path: str
    entries: int
    journalled: bool = True


@dataclass(frozen=True)
class RecordsRefused:
    file: str
    cause: str
    remedy: str = ""
    bad_input: bool = True


RecordsRequest = ShowHandover | AddNote | AcceptHandover | StrikeOff | ReadAudit | BackUp
RecordsEvent = Handover | HandoverAccepted | AuditPage | BackedUp | RecordsRefused
