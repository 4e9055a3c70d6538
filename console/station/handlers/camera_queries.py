"""The question "what does it see?", answered with the picture at once and then with what was found in it."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from agents.execution.robot_agent import RobotAgent
from agents.incidents.cameras.detections import FLAWS, CameraReport, FrameSet, described, examine
from agents.incidents.cameras.frame_buffer import FRESH_S, FrameBuffer
from agents.llm.models import Models
from agents.llm.prompting import clipped
from agents.worker import Worker
from backends.chat.protocol import ChatError
from backends.errors import InputError
from console.protocol.events import THUMBNAIL_SIDE_PX, Pictured, Thumbnail
from console.station.broadcast import Broadcast
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.perception.picture_quality import FROZEN_S, Flaw, flaw_among
from robots.perception.stills import jpeg_of, shrunk
from robots.sim.twin import Twin
from robots.site.model import Site

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass
class CameraQueries:
    """The camera queries that are under way, one for each robot at most. Only the station's loop calls it."""

    site: Site
    agents: Mapping[str, RobotAgent]
    twins: Mapping[str, Twin]
    frame_buffer: FrameBuffer
    models: Models
    worker: Worker
    clock: Clock
    broadcast: Broadcast
    _busy: set[str] = field(default_factory=set)

    def look(self, robot: str, question: str, language: str, answered: Callable[[str], None]) -> None:
        """Start a query, unless one of this robot is under way. Every console sees the answer."""
        if robot not in self._busy:
            self._busy.add(robot)
            _CameraQuery(self, robot, question, language, answered, partial(self._busy.discard, robot)).begin()


@dataclass
class _CameraQuery:
    """One query. Each step hands its work to the frame buffer or the worker, and names the next step."""

    queries: CameraQueries
    robot: str
    question: str
    language: str
    answered: Callable[[str], None]
    ended: Callable[[], None]

    def begin(self) -> None:
        queries = self.queries
        self._since_s = queries.clock.now()
        if self.robot not in queries.frame_buffer.feeds:
            self._frames_arrived(FrameSet())
        elif queries.agents[self.robot].scene().fresh:
            queries.frame_buffer.capture(self.robot, 0.0, self._frames_arrived)
        else:
            kept = queries.frame_buffer.kept(self.robot)
            self._frames_arrived(replace(kept, silent=frozenset(kept.stills)))

    def _frames_arrived(self, film: FrameSet) -> None:
        newest = replace(film, stills={camera: stills[-1:] for camera, stills in film.stills.items()})
        self.queries.worker.run(partial(_thumbnails, newest), partial(self._show, newest))

    def _show(self, film: FrameSet, thumbnails: Future[dict[str, str]]) -> None:
        queries, now_s = self.queries, self.queries.clock.now()
        agent = queries.agents[self.robot]
        if not film.stills or thumbnails.exception():
            self.ended()
            thumbnails.result()
            self._answer([self._why_no_picture()])
            return
        shown = (Thumbnail(c, max(0.0, now_s - film.stills[c][-1].at_s), j) for c, j in thumbnails.result().items())
        queries.broadcast.send(Pictured(now_s, self.robot, agent.robot.simulated, tuple(shown)))
        job = partial(
            examine, film, [now_s], agent.robot, agent.camera_feed.inference_workers, agent.link.state().height_m
        )
        queries.worker.run(job, self._report_detections)

    def _report_detections(self, future: Future[CameraReport]) -> None:
        self.ended()
        queries, report = self.queries, future.result()
        lines = [self._line(seen.camera, described(seen)) for seen in report.cameras]
        if report.no_detector:
            lines.append(msg("People and objects were not looked for. {reason}", reason=report.no_detector))
        self._answer(lines)
        if sound := {seen.camera for seen in report.cameras if not seen.flaw}:
            queries.frame_buffer.capture(self.robot, FROZEN_S, partial(self._check_frozen, sound))
        if queries.models.for_agent("dialogue"):
            queries.worker.run(partial(self._ask_model, report), self._report_model)

    def _check_frozen(self, cameras: set[str], film: FrameSet) -> None:
        """Check the later frames, which alone can show that a picture is frozen."""
        later = film.since(self._since_s - FRESH_S).stills
        self.queries.worker.run(
            lambda: {c: flaw_among(later[c]) for c in sorted(cameras & set(later))}, self._report_frozen
        )

    def _report_frozen(self, flaws: Future[dict[str, Flaw | None]]) -> None:
        for camera, flaw in flaws.result().items():
            if flaw in ("frozen", "unmoved"):
                self.queries.broadcast.tell("failure", self._line(camera, FLAWS[flaw]), self.language)

    def _ask_model(self, report: CameraReport) -> list[tuple[str, Message]]:
        from agents.incidents.cameras.model_opinion import description, sendable
        from agents.incidents.llm.consultation import ModelSession

        models = self.queries.models
        if (model := models.for_agent("dialogue")) is None or not (cameras := sendable(self.queries.site, report)):
            return []
        talk = ModelSession(model, models.context_tokens("dialogue"), self.queries.site.knowledge, lambda: False)
        try:
            text = description(talk, cameras, self.question, self.language)
        except (ChatError, InputError) as error:
            why = clipped(error, 300).rstrip(".")
            return [("notice", msg("{model} failed: {why}. The built-in reading stands.", model=model.name, why=why))]
        return [("answer", msg("The model says: {text}", text=text)), ("notice", Message(talk.spent()))]

    def _report_model(self, lines: Future[list[tuple[str, Message]]]) -> None:
        for kind, line in lines.result():
            self.queries.broadcast.tell(kind, line, self.language)

    def _why_no_picture(self) -> Message:
        twin = self.queries.twins.get(self.robot)
        if self.robot not in self.queries.frame_buffer.feeds:
            return msg("{robot} has no camera.", robot=self.robot)
        if not self.queries.agents[self.robot].scene().fresh:
            return msg("{robot} is not connected, so no picture can come.", robot=self.robot)
        if twin and twin.camera.problem:
            return msg("{reason}", reason=twin.camera.problem)
        return msg("No picture came from {robot}.", robot=self.robot)

    def _line(self, camera: str, what: Message) -> Message:
        return msg("{robot}, camera {camera}: {what}.", robot=self.robot, camera=camera, what=what)

    def _answer(self, lines: list[Message]) -> None:
        catalogue = self.queries.broadcast.catalogue(self.language)
        self.queries.broadcast.say("answer", text := "\n".join(line.render(catalogue) for line in lines))
        self.answered(text)


def _thumbnails(film: FrameSet) -> dict[str, str]:
    images = {camera: stills[-1].picture().image for camera, stills in sorted(film.stills.items())}
    return {camera: thumbnail_jpeg(image) for camera, image in images.items()}


def thumbnail_jpeg(image: Image) -> str:
    return b64encode(jpeg_of(shrunk(image, THUMBNAIL_SIDE_PX))).decode()
