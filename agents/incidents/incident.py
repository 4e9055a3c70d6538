"""One incident, for as long as it is open."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Literal, Protocol

from agents.execution.work import Work
from agents.incidents.findings import Attempt, Brief, Diagnosis
from robots.core.action import Action
from robots.core.recording import Recording
from robots.skills.skill import Scene

SUPERVISOR = "Supervisor"


@dataclass(eq=False)
class Incident:
    number: int
    robot: str | None
    """None for a recording from disk."""
    brief: Brief
    opened_s: float
    phase: Literal["diagnosing", "waiting", "recovering", "closed"] = "diagnosing"
    diagnosis: Diagnosis | None = None
    told_s: float = 0.0
    """When the operators last heard of it."""
    work: Work | None = None
    plans: int = 0
    taken: list[Action] = field(default_factory=list)
    """Since the last attempt ended, whoever ordered them."""
    attempts: list[Attempt] = field(default_factory=list)
    operator: str = ""
    declined: bool = False
    amended: bool = False
    """An operator's word, or news from the robot, has changed the plan since one was last confirmed."""
    looked_s: float = 0.0
    """When its logs were last read; infinite while they are."""
    heard: frozenset[int] = frozenset()
    """The kinds of line that have been read while it waited."""
    preferences_version: object = None
    """The standing preferences that its plan has been held against."""
    settled_s: float | None = None
    """Since when nothing has been left to try or to wait for."""
    cameras: tuple[str, ...] = ()
    """What they showed, set against the logs. It comes some seconds after the diagnosis."""

    @property
    def subject(self) -> str:
        return self.robot or PurePath(self.brief.recording.name).name

    def briefed(self, recording: Recording, scene: Scene) -> Brief:
        """Its brief, brought up to date."""
        failed = tuple(attempt.actions for attempt in self.attempts)
        return replace(self.brief, recording=recording, scene=scene, failed=failed, later=True)

    def end_attempt(self, *, recovered: bool) -> None:
        if self.taken:
            self.attempts.append(Attempt(tuple(self.taken), recovered))
            self.taken = []


class Audience(Protocol):
    def diagnosed(self, incident: Incident) -> None: ...

    def told(self, incident: Incident, text: str, *, good: bool = False) -> None: ...
