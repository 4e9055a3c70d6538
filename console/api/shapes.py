"""The arguments and the results of the API's operations, where they are not the protocol's own values."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from agents.alerts.lifecycle import Alert, AlertState
from agents.jobs import JobPriority
from console.api.caller import StoppedRobot
from console.protocol.callers import MOST_LISTED, RecordType, RefusalReason
from console.protocol.events import RobotView
from console.protocol.figures import FIGURES, PERIODS, Column, Scope
from console.protocol.jobs import JobView

MOST_LOG_CHARACTERS = 2**20
_Number = Annotated[int, Field(ge=0, le=2**53 - 1)]
_Limit = Annotated[int, Field(ge=1, le=MOST_LISTED)]
Text = Annotated[str, Field(min_length=1, max_length=250, pattern=r"^[^\x00]*$")]
COMMAND_ARGUMENTS = {"priority": JobPriority, "robot": Text}
"""The type of each argument that a command for a job may have, besides the job."""


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class OneJob(Arguments):
    job: Text = Field(description="The job's number, or `ref:` followed by its ref.")


class JobFilter(Arguments):
    with_ended: bool = Field(False, description="Also list the jobs that are done, failed or cancelled.")
    after: _Number = Field(0, description="List only jobs with a higher number. An empty page is the last.")
    limit: _Limit = 100


class IncidentFilter(Arguments):
    before: _Number | None = Field(None, description="List only incidents with a lower number.")
    limit: _Limit = 50


class EventFilter(Arguments):
    after: _Number | None = Field(
        None, description="The last id that you have; 0 for the oldest event that is kept. With none, from now on."
    )
    type: RecordType | None = Field(None, description="Only events of this type.")


class FigureArguments(Arguments):
    name: Text = Field(json_schema_extra={"enum": list(FIGURES)})
    period: Text = Field(Scope.period, description=f"{', '.join(PERIODS)}, the last 2 h, 11:00 to 12:30, or a date.")
    since_s: float | None = Field(None, description="Seconds since the epoch. It goes before `period`.")
    until_s: float | None = None
    robot: Text | None = None
    place: Text | None = None
    zone: Text | None = None
    bucket_s: float | None = Field(None, description="For a series over time, the length of each row's stretch.")


class StopArguments(Arguments):
    target: Text | None = Field(None, description="A robot or a zone. With none, or an unknown one, every robot.")


class LogArguments(Arguments):
    log: Annotated[str, Field(min_length=1, max_length=MOST_LOG_CHARACTERS)] | None = Field(
        None, description="A log's text."
    )
    file: Text | None = Field(None, description="Or else a log or a bag, by its path in the site's folder of logs.")
    robot: Text | None = Field(None, description="The robot that wrote it. With none, a delivery robot.")
    at: Text | None = Field(None, description="The moment of the incident, in a long recording.")
    window_s: Annotated[float, Field(gt=0)] | None = Field(None, description="How many seconds to read.")

    @model_validator(mode="after")
    def _one_log(self) -> Self:
        if (self.log is None) == (self.file is None):
            raise ValueError("give either `log` or `file`")
        return self


@dataclass(frozen=True)
class Problem:
    """Why a call was refused."""

    error: RefusalReason
    detail: str


@dataclass(frozen=True)
class Robots:
    """Every robot. Positions are (row, column) on the zone's map."""

    at_s: float
    robots: tuple[RobotView, ...]
    paused: tuple[str, ...]
    """The zones in which no job is given out until a person resumes them."""


@dataclass(frozen=True)
class ActiveAlert:
    """One condition of one robot that needs an operator."""

    id: int
    robot: str
    zone: str
    topic: str
    priority: str
    state: AlertState
    text: str
    raised_s: float
    count: int
    acknowledged_by: str | None
    incident: int | None
    cause: str

    @classmethod
    def of(cls, alert: Alert) -> Self:
        values: dict[str, Any] = {name: getattr(alert, name) for name in cls.__dataclass_fields__}
        values["priority"] = alert.priority.name.lower()
        return cls(**values)


@dataclass(frozen=True)
class Alerts:
    """The alerts on the board, and then those that are shelved."""

    alerts: tuple[ActiveAlert, ...]


@dataclass(frozen=True)
class DeclaredFigure:
    """One figure that can be read."""

    name: str
    title: str
    summary: str
    columns: tuple[Column, ...]
    has_series: bool
    """Whether it takes `bucket_s`."""


@dataclass(frozen=True)
class Figures:
    """Every figure."""

    figures: tuple[DeclaredFigure, ...]


@dataclass(frozen=True)
class ProposedJob(JobView):
    """A job that is on disk."""

    is_new: bool = True
    """False if its `ref` was known already. The job is then as it stands, and this call has changed nothing."""


@dataclass(frozen=True)
class Stopped:
    """The robots that were told to stop. It is a software stop."""

    robots: list[StoppedRobot]
    confirmed: bool
    """Whether every one of them has confirmed it."""
