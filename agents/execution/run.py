"""A run is one robot's go at a job's steps. A `Work` follows what one yes has set going."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from agents.jobs import Job, JobState
from agents.safety.gate import Authorisation
from grids.grid import Cell
from robots.core.action import Action, Command, Result
from robots.core.message import Message
from robots.site.robot import Scene, Step

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour

Progress = Literal["running", "succeeded", "failed", "cancelled"]


class JointPlan(Protocol):
    """Runs a robot's part of a plan that was made for several, in place of the skill's own commands."""

    def check(self, action: Action, scene: Scene) -> Step | Message: ...

    def body(self, step: Step) -> list[Behaviour]: ...


class TrafficControl(Protocol):
    """Stands between a ground robot's tree and its link, so that it moves only into floor that it holds."""

    added_s: float
    """The time that waits and detours have added to its work."""
    making_way: bool
    waits_for: str | None
    no_way: Message | None
    planned_route: tuple[Cell, ...]

    @property
    def is_waiting(self) -> bool: ...

    def send(self, command: Command, permit: int) -> Future[Result]: ...

    def halt(self) -> None: ...


@dataclass(eq=False)
class Run:
    """The steps that one robot does in a row, under one yes and until the next stop."""

    job: int
    robot: str
    steps: tuple[Step, ...]
    authorisation: Authorisation
    permit: int
    """The robot's count of stops. The run ends when that changes."""
    urgency: float = 1.0
    """How much its delay counts in traffic."""
    guide: JointPlan | None = None
    progress: Progress = "running"
    reason: Message | None = None
    left: tuple[Step, ...] = ()
    """The step that it is on, and those after it."""
    refused: bool = False
    """It ended because a step did not pass its check, and not because the robot failed at one."""
    suggestion: Action | None = None
    """The order that its behaviour would go on with, if the operator agrees."""


class RunListener(Protocol):
    """Keeps a job's record in step with its run."""

    def step_dispatched(self, run: Run, step: Step) -> None: ...

    def step_done(self, run: Run) -> None: ...

    def bookmarked(self, run: Run, place: Action) -> None: ...

    def handling(self, run: Run, command: Command) -> bool:
        """Put on record that a load is about to be taken or left. Return whether that is on disk."""

    def handled(self, run: Run, command: Command) -> None: ...

    def run_ended(self, run: Run) -> None: ...


@dataclass(eq=False)
class Work:
    """The jobs of one attempt of a proposal, each until it has ended or been suspended."""

    authorisation: Authorisation
    attempt: int = 0
    jobs: dict[int, Job] = field(default_factory=dict)
    dispatched: list[Action] = field(default_factory=list)
    unfinished: set[int] = field(default_factory=set)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.authorisation.proposal.attempts[self.attempt]

    @property
    def reason(self) -> Message | None:
        """Why the first of its jobs that was not done was not."""
        return next((job.reason for job in self.jobs.values() if job.reason), None)

    @property
    def progress(self) -> Progress:
        if self.unfinished:
            return "running"
        if any(job.state is JobState.FAILED or job.cause in ("fault", "link") for job in self.jobs.values()):
            return "failed"
        return "succeeded" if all(job.state is JobState.DONE for job in self.jobs.values()) else "cancelled"
