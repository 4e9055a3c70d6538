"""Authorised work, and the jobs that it is shared out into."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from agents.safety.gate import Authorisation
from grids.grid import Cell
from robots.core.action import Action
from robots.core.message import Message
from robots.site.robot import Scene, Step

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour

Progress = Literal["running", "succeeded", "failed", "cancelled"]


class Guide(Protocol):
    """Runs a job among other robots, in place of sending its commands as they were planned."""

    @property
    def route(self) -> tuple[Cell, ...]: ...

    def check(self, action: Action, scene: Scene) -> Step | Message: ...

    def body(self, step: Step) -> list[Behaviour]: ...


@dataclass(eq=False)
class Job:
    """The steps that one robot does in a row."""

    work: Work
    robot: str
    steps: tuple[Step, ...]
    after: Job | None = None
    """Another robot's job that must succeed first."""
    progress: Progress = "running"
    reason: Message | None = None
    left: tuple[Step, ...] = ()
    """The step that it is on, and those after it."""
    blocked: bool = False
    guide: Guide | None = None
    suggestion: Action | None = None
    """The order that its behaviour would go on with, if the operator agrees."""

    @property
    def permit(self) -> int:
        return self.work.authorisation.proposal.permits[self.robot]


@dataclass(eq=False)
class Work:
    """One attempt of a proposal."""

    authorisation: Authorisation
    attempt: int = 0
    jobs: list[Job] = field(default_factory=list)
    dispatched: list[Action] = field(default_factory=list)
    dispatched_s: float = 0.0
    """When the latest step went out."""
    outcome: Progress | None = None
    """Of a goal, whose jobs the Manager makes and keeps."""

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.authorisation.proposal.attempts[self.attempt]

    @property
    def progress(self) -> Progress:
        if self.authorisation.proposal.envelope:
            return self.outcome or "running"
        states = {job.progress for job in self.jobs}
        worst_first: tuple[Progress, ...] = ("running", "failed", "cancelled")
        return next((state for state in worst_first if state in states), "succeeded")
