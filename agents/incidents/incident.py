"""The record of one incident: its state, its evidence and its diagnosis."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Protocol

from agents.execution.run import Work
from agents.incidents.findings import Attempt, Brief, Diagnosis
from agents.incidents.lifecycle import IncidentPhase, IncidentState
from robots.core.recording import Recording
from robots.site.robot import Scene


@dataclass(eq=False)
class Incident:
    """One robot's trouble, or one recording that an operator has opened. Only `IncidentManager` sets its state."""

    number: int
    robot: str | None
    """None for a recording from disk."""
    brief: Brief
    opened_s: float
    state: IncidentState = field(default_factory=IncidentState)
    diagnosis: Diagnosis | None = None
    work: Work | None = None
    """The confirmed attempt that is running, or whose result is being observed."""
    told_s: float = 0.0
    """When the operators last heard of the incident."""
    logs_read_s: float = 0.0
    """When the robot's logs were last read for news; infinite while they are being read."""
    known_lines: frozenset[int] = frozenset()
    """The kinds of log line that have been read while the plan waited."""
    preferences_version: object = None
    """The version of the standing preferences that the plan was made under."""
    cameras: tuple[str, ...] = ()
    """What the cameras showed, compared with the logs. It comes some seconds after the diagnosis."""

    @property
    def phase(self) -> IncidentPhase:
        return self.state.phase

    @property
    def attempts(self) -> tuple[Attempt, ...]:
        return self.state.attempts

    @property
    def subject(self) -> str:
        """The robot's id, or the recording's file name."""
        return self.robot or PurePath(self.brief.recording.name).name

    @property
    def is_hazard(self) -> bool:
        return self.diagnosis is not None and self.diagnosis.analysis.cause == "hazard"

    def updated_brief(self, recording: Recording, scene: Scene) -> Brief:
        """Return the brief with fresh logs, the robot's present state and the attempts that have failed."""
        failed = tuple(attempt.actions for attempt in self.attempts)
        return replace(self.brief, recording=recording, scene=scene, failed=failed, later=True)


class IncidentListener(Protocol):
    """Shows the operators what happens in incidents."""

    def diagnosed(self, incident: Incident) -> None: ...

    def told(self, incident: Incident, text: str, *, good: bool = False) -> None: ...
