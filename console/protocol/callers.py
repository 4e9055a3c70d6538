"""What an API caller can ask of the station, and the answers. Each request gets one answer, in the order of asking."""

from dataclasses import dataclass
from typing import Literal

from agents.dispatch.commands import JobSkill
from console.protocol.jobs import JobView, NewJob
from console.protocol.records import ShiftIncident

MOST_PROPOSED = 50
"""How many jobs one `ProposeJobs` may have. The station's loop waits while it stores them."""
MOST_LISTED = 500
RecordType = Literal["job", "alert", "incident", "hold", "station"]
RefusalReason = Literal[
    "invalid", "unauthorised", "forbidden", "missing", "conflict", "gone", "too_large", "too_many", "unavailable"
]


def caller_label(name: str) -> str:
    """Name a caller as the journal and the screen do."""
    return f"API caller {name}"


@dataclass(frozen=True)
class ProposeJobs:
    """Hand in jobs from the source `api`. Each is taken or refused by itself."""

    jobs: tuple[NewJob, ...]


@dataclass(frozen=True)
class FindJob:
    """Ask for a `JobList` of one job."""

    job: str
    """Its number, or `ref:` and its `ref`."""


@dataclass(frozen=True)
class StopTargets:
    """Stop robots and zones at once. With no name, or one that is not known, every robot stops."""

    targets: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReadFleet:
    """Ask for one `FleetUpdate`."""


@dataclass(frozen=True)
class CountWork:
    """Ask for the `WorkCounts`."""


@dataclass(frozen=True)
class ListSkills:
    """Ask for the `SkillList`."""


@dataclass(frozen=True)
class ListIncidents:
    """Ask for the `IncidentList` of the newest incidents with a number below `before`."""

    before: int | None = None
    most: int = MOST_LISTED


@dataclass(frozen=True)
class ReadRecord:
    """Ask for the `RecordPage` that follows the event with this id; with None, for an empty one at the present."""

    after: int | None = None


@dataclass(frozen=True)
class CallRefused:
    """Why a caller's request was not carried out."""

    reason: RefusalReason
    cause: str


@dataclass(frozen=True)
class JobTaken:
    """A proposed job that is on disk."""

    job: JobView
    is_new: bool


@dataclass(frozen=True)
class JobsProposed:
    """What came of each job of a `ProposeJobs`."""

    outcomes: tuple[JobTaken | CallRefused, ...]


@dataclass(frozen=True)
class StopSent:
    """The stop has gone to these robots, and the station has put them on hold."""

    robots: tuple[str, ...]


@dataclass(frozen=True)
class WorkCounts:
    """How much work there is."""

    open_jobs: dict[str, int]
    """By state."""
    ended_jobs: dict[str, int]
    """By state, since the station started, without charging and parking."""
    open_incidents: int


@dataclass(frozen=True)
class SkillList:
    """What a caller's jobs may ask for."""

    skills: tuple[JobSkill, ...]


@dataclass(frozen=True)
class IncidentList:
    """Incidents, newest first."""

    incidents: tuple[ShiftIncident, ...]


@dataclass(frozen=True)
class RecordedEvent:
    """Something that happened, as the journal has it."""

    id: int
    """It rises from each event to the next, also across restarts."""
    type: RecordType
    what: str
    """A job's state, or else what happened, such as `acknowledged`, `held` or `started`."""
    at_s: float
    who: str
    robot: str | None
    text: str
    job: JobView | None = None
    """The job as it stood after the event."""
    alert: int | None = None
    incident: int | None = None


@dataclass(frozen=True)
class RecordPage:
    """Events, oldest first."""

    events: tuple[RecordedEvent, ...]
    next: int
    """What to ask for as `after`, to go on from here."""


CallerRequest = ProposeJobs | FindJob | StopTargets | ReadFleet | CountWork | ListSkills | ListIncidents | ReadRecord
CallerEvent = CallRefused | JobsProposed | StopSent | WorkCounts | SkillList | IncidentList | RecordPage
