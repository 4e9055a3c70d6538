"""Requests that read a file or the memory. Each runs off the loop, and none can move a robot."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from agents.incidents.manager import IncidentManager
from agents.incidents.placeholder_robot import placeholder_scene
from agents.incidents.supervisor import Supervisor
from agents.worker import Worker
from backends.errors import InputError
from console.protocol import requests
from console.protocol.events import EventListener, MemoryReply, Said
from console.station import views
from grids.scoring import POINTS, WrittenPlan, read_plan, score_plan
from robots.core.clock import Clock
from robots.core.recording import Recording
from robots.core.text import redact
from robots.site.model import Site
from robots.site.robot import Scene

T = TypeVar("T")
MOST_VIOLATIONS_TOLD = 8


@dataclass
class BackgroundRequests:
    """Runs one console's slow requests on the worker, and sends it the answers."""

    site: Site
    clock: Clock
    worker: Worker
    incidents: IncidentManager
    supervisor: Supervisor
    emit: EventListener

    def open_recording(self, request: requests.OpenRecording, operator: str) -> None:
        """Read a log or a bag, and open an incident on it."""
        path = Path(request.path)

        def read() -> Recording:
            from robots.logs.read import read_recording

            return self.worker.run_in_process(
                partial(read_recording, path.absolute(), at=request.at, window_s=request.window_s)
            )

        self.emit(Said(self.clock.now(), "notice", f"Reading {path.name}…"))
        self._read(read, lambda found: self.incidents.open_recording(found, placeholder_scene(self.site), operator))

    def score_plan(self, request: requests.ScorePlan, scene: Scene) -> None:
        """Score a plan file from where the robot stands, against its zone's checkpoints."""
        start = scene.state.cell or scene.robot.start
        checkpoints = [place.cell for place in scene.zone.places.values() if place.checkpoint]

        def scored(plan: WrittenPlan) -> Said:
            score = score_plan(scene.zone.grid, start, checkpoints, plan, strict=request.strict)
            lines = [f"{Path(request.path).name} scores {score.points}. {plan.failure or ''}".strip()]
            for violation in score.violations[:MOST_VIOLATIONS_TOLD]:
                row, col = violation.cells[0]
                lines.append(f"{POINTS[violation.kind]} {violation.kind.replace('_', ' ')} at ({row},{col})")
            faults = [cell for violation in score.violations for cell in violation.cells]
            route = views.marked_route(scene.robot, (start, *plan.targets), faults)
            return Said(scene.now_s, "answer", "\n".join(lines), route=route)

        self._read(lambda: scored(read_plan(Path(request.path))), self.emit)

    def call_memory(self, request: requests.MemoryCall, operator: str) -> None:
        arguments = {**request.arguments, "operator": operator}
        call = partial(self.supervisor.memory_call, request.operation, arguments)
        self.worker.run(call, partial(self._memory_replied, request.id))

    def _memory_replied(self, number: int, result: Future[dict[str, Any]]) -> None:
        match error := result.exception():
            case None:
                self.emit(MemoryReply(number, result.result()))
            case InputError():
                self.emit(MemoryReply(number, error=(error.file, error.place, error.cause, error.remedy)))
            case _:
                self.emit(MemoryReply(number, error=("memory", "", redact(repr(error)), "")))
                raise error

    def _read(self, job: Callable[[], T], then: Callable[[T], None]) -> None:
        def done(result: Future[T]) -> None:
            try:
                then(result.result())
            except InputError as error:
                self.emit(Said(self.clock.now(), "refusal", str(error)))

        self.worker.run(job, done)
