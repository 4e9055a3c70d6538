"""The requests and events of handover and of the site's records. Plain values that also travel as JSON."""

from dataclasses import dataclass, field
from typing import Any

from console.protocol.figures import Scope
from console.protocol.jobs import JobView


@dataclass(frozen=True)
class ShowHandover:
    """Ask for the `Handover`."""


@dataclass(frozen=True)
class SumUp:
    """Ask for the `ShiftSummary` of a period."""

    scope: Scope


@dataclass(frozen=True)
class AddNote:
    """Leave a note for the next shift."""

    text: str


@dataclass(frozen=True)
class AcceptHandover:
    """Take the shift over under a name, which starts a new shift."""

    name: str
    seen: str | None = None
    """The `mark` of the report that the person read. If there has been news since, it is not accepted."""


@dataclass(frozen=True)
class StrikeOff:
    """End the outage, hold or keep-outs of a robot or zone that has left the site file."""

    name: str


@dataclass(frozen=True)
class ReadAudit:
    """Ask for the `AuditPage` that follows the entry numbered `after`."""

    after: int = 0
    since_s: float = 0.0
    until_s: float = 1e18
    this_shift: bool = False
    """Begin with the last handover, by the journal's order: a clock may have been wrong."""


@dataclass(frozen=True)
class BackUp:
    """Copy the store to a new file."""

    path: str


@dataclass(frozen=True)
class OpenAlert:
    """A row of the report's open alerts."""

    robot: str
    priority: str
    text: str
    raised_s: float
    state: str


@dataclass(frozen=True)
class ShelvedAlert:
    """A row of the report's shelved alerts."""

    robot: str
    text: str
    reason: str
    by: str
    until_s: float


@dataclass(frozen=True)
class RobotOutOfService:
    """A row of the report's robots that are out of service."""

    robot: str
    reason: str
    by: str
    since_s: float


@dataclass(frozen=True)
class LoadAboard:
    """A row of the report's robots that have a load."""

    robot: str
    job: int | None
    """None if no job is known for it."""
    text: str


@dataclass(frozen=True)
class FleetGoal:
    """A row of the report's goals."""

    zone: str
    title: str
    state: str
    """`running`, or `unfinished` if it ended with tasks left."""
    tasks_left: int
    robots: tuple[str, ...] = ()


@dataclass(frozen=True)
class Note:
    """A note for the next shift."""

    at_s: float
    by: str
    text: str


@dataclass(frozen=True)
class ShiftIncident:
    """A row of the report's incidents."""

    number: int
    robot: str
    opened_s: float
    cause: str
    outcome: str
    """`recovered`, `failed`, `open`, or `interrupted` if the station ended first."""
    resolved_after_s: float | None
    summary: str = ""
    """The diagnosis in a sentence."""


@dataclass(frozen=True)
class ShiftSummary:
    """A period in five lines, and what is worse in it than in the shift before. A line is a subject and its text."""

    lines: tuple[tuple[str, str], ...] = ()
    worse: tuple[tuple[str, str], ...] = ()
    verdict: str = ""
    """Why nothing is listed as worse."""


@dataclass(frozen=True)
class Handover:
    """The handover report."""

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
    jobs: tuple[JobView, ...] = ()
    """The foremost of the open jobs that do not repeat. With no station, one that was running is `interrupted`."""
    repeats: tuple[JobView, ...] = ()
    """The foremost of the open jobs that do."""
    job_counts: dict[str, int] = field(default_factory=dict)
    """By state, how many jobs are open in all."""
    loads: tuple[LoadAboard, ...] = ()
    paused: tuple[str, ...] = ()
    """The zones whose dispatcher is paused."""
    shift_began_s: float | None = None
    supervisor: str = ""
    """Who accepted this shift, if anyone did."""
    notes: tuple[Note, ...] = ()
    """This shift's notes, and those of the shift before."""
    incidents: tuple[ShiftIncident, ...] = ()
    mark: str = ""
    """A digest of what the next supervisor must have read; see `AcceptHandover.seen`."""
    goals: tuple[FleetGoal, ...] = ()
    orphans: tuple[tuple[str, str], ...] = ()
    """Robots and zones that have left the site file, each with its safety state."""
    damage: tuple[str, ...] = ()
    """What the store was found to have lost, during this shift."""
    summary: ShiftSummary = field(default_factory=ShiftSummary)
    timezone: str = ""
    """The site's. With none, times are shown in the computer's."""


@dataclass(frozen=True)
class HandoverAccepted:
    """The answer to an `AcceptHandover`."""

    report: Handover
    """The shift that has just ended."""
    name: str
    by: str


@dataclass(frozen=True)
class AuditPage:
    """Some of the journal's entries, in order."""

    entries: tuple[dict[str, Any], ...]
    """An empty page is the last."""


@dataclass(frozen=True)
class BackedUp:
    """The answer to a `BackUp`."""

    path: str
    entries: int
    journalled: bool = True


@dataclass(frozen=True)
class RecordsRefused:
    """Why a request for the records was not carried out."""

    file: str
    cause: str
    remedy: str = ""
    bad_input: bool = True


RecordsRequest = ShowHandover | SumUp | AddNote | AcceptHandover | StrikeOff | ReadAudit | BackUp
RecordsEvent = Handover | ShiftSummary | HandoverAccepted | AuditPage | BackedUp | RecordsRefused
