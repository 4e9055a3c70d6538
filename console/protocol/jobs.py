"""The requests and events for jobs. Plain values that also travel as JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal

from agents.dispatch.commands import JobCommand

MOST_ADDED = 200
"""How many jobs one `AddJobs` may have. The station's loop, which guards the robots, waits while it stores them."""


@dataclass(frozen=True)
class NewJob:
    """One line of a jobs file."""

    skill: str
    args: dict[str, Any] = field(default_factory=dict)
    robot: str | None = None
    zone: str | None = None
    ref: str | None = None
    priority: Literal["low", "normal", "high"] = "normal"
    in_s: float | None = None
    at: str | None = None
    every_s: float | None = None


@dataclass(frozen=True)
class AddJobs:
    """Hand in jobs from the source `script`, all of them or none. The answer is a `JobList` in the same order."""

    jobs: tuple[NewJob, ...]


@dataclass(frozen=True)
class CheckJobs:
    """Ask whether any number of jobs could be added. The answer is an empty `JobList` if so."""

    jobs: tuple[NewJob, ...]


@dataclass(frozen=True)
class ListJobs:
    """Ask for the `JobList` that follows the job numbered `after`. An empty one is the last."""

    after: int = 0
    with_ended: bool = False
    most: int | None = None
    """How many jobs the page may have, if fewer than the station's own limit."""


@dataclass(frozen=True)
class CommandJob:
    """Give a command as a script, which confirms nothing. The answer is a `JobAnswer`."""

    job: str
    """The job's number or its `ref`. `id:7` and `ref:7` say which."""
    command: JobCommand


@dataclass(frozen=True)
class PressJobKey:
    """Give a command as an operator. It is answered in the conversation, as its sentence would be."""

    command: JobCommand


@dataclass(frozen=True)
class WatchJobs:
    """Ask for `JobsUpdate`s, of the open jobs that mention these words."""

    words: str = ""


@dataclass(frozen=True)
class JobView:
    """One job. Times are in seconds since the epoch."""

    id: int
    ref: str | None
    state: str
    title: str
    skill: str
    args: dict[str, Any]
    """With `skill`, its first step."""
    zone: str
    robot: str | None
    """The robot that has it or had it, or the only one that may."""
    priority: str
    source: str
    by: str
    """Who gave the last yes to it; of a proposed job, who sent it."""
    due_s: float
    starts: str = ""
    """Its earliest start in the site's local time, while that is still to come."""
    every_s: float | None = None
    load_aboard: bool = False
    reason: str = ""
    """Why it is suspended, has failed or was cancelled."""
    started_s: float | None = None
    ended_s: float | None = None
    route: str = ""
    """Of a job that is one trip from a place to another: the two places, which are shorter than its title."""
    ends: str = ""
    """Its expected end in the site's local time, if that can be foreseen. Only a console's panes are sent it."""
    sent_by: str = ""
    """The account or the API caller that handed it in, if it came from outside."""

    @property
    def terms(self) -> list[str]:
        """Word what is unusual about it, besides its state."""
        terms = ["load aboard"] * self.load_aboard + [f"{self.priority} priority"] * (self.priority != "normal")
        return terms + [f"from {self.starts}"] * bool(self.starts) + [f"every {self.period}"] * bool(self.every_s)

    @property
    def period(self) -> str:
        """Word the time between its runs, in the largest unit that gives it exactly."""
        every_s = self.every_s or 0.0
        unit, unit_s = next(((u, s) for u, s in (("h", 3600), ("min", 60)) if every_s % s == 0), ("s", 1))
        return f"{every_s / unit_s:g} {unit}"


@dataclass(frozen=True)
class JobList:
    """The answer to an `AddJobs` or a `ListJobs`."""

    jobs: tuple[JobView, ...]


@dataclass(frozen=True)
class JobAnswer:
    """What came of a `CommandJob`, with the job as it now stands."""

    job: JobView
    outcome: Literal["changed", "proposed", "answer", "refusal"]
    text: str
    done_in_s: float | None = None


@dataclass(frozen=True)
class JobsRefused:
    """Why a request for jobs was not taken."""

    cause: str
    bad_input: bool = True
    index: int | None = None
    """The place in the request of the job that is at fault."""


@dataclass(frozen=True)
class JobsUpdate:
    """The foremost of the open jobs. It comes when they change, once a second at most."""

    jobs: tuple[JobView, ...]
    matching: int
    """How many open jobs mention the watched words, of which `jobs` may be only the first."""
    counts: dict[str, int]
    """By state: all open jobs, and those that have ended since the station started."""
    scheduled: int = 0
    """How many of those that wait do so for their time."""


JobsCall = AddJobs | CheckJobs | ListJobs | CommandJob | WatchJobs
JobsRequest = JobsCall | PressJobKey
JobsEvent = JobList | JobAnswer | JobsRefused | JobsUpdate
