"""Schedules a check of the cameras for each incident. The diagnosis from the logs never waits for it."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from weakref import WeakKeyDictionary

from agents.incidents.analysis import Analysis
from agents.incidents.cameras.analyser import CameraAnalyser
from agents.incidents.cameras.comparison import CameraNote, caveats, compared, key_moments
from agents.incidents.cameras.detections import CameraReport, FrameSet
from agents.incidents.cameras.frame_buffer import KEPT_S, FrameBuffer
from agents.incidents.cameras.recorded import RecordedFrames
from agents.incidents.findings import ANALYST, Brief
from agents.incidents.incident import Incident
from agents.incidents.lifecycle import IncidentPhase
from agents.incidents.translatable import (
    english,
)
from agents.journal_writer import JournalWriter
from agents.worker import Worker
from robots.core.clock import Clock
from robots.core.message import msg
from robots.core.recording import Recording
from robots.perception.picture_quality import FROZEN_S

MOST_AT_ONCE = 3
TOO_LATE_S = 30.0
"""The longest wait for a check. In a flood of incidents, a later one would show another moment."""
Tell = Callable[[Incident, Sequence[str]], None]
"""Takes an incident whose `cameras` have changed, and the lines that the operators should see unasked."""


@dataclass
class _CameraCheck:
    recording: Recording | None = None
    """The logs that the latest look went with."""
    asked_s: float = 0.0
    busy: bool = False
    report: CameraReport = field(default_factory=CameraReport)
    told: set[object] = field(default_factory=set)


class CameraScheduler:
    """Runs a few camera checks at a time, and reports what is new. Only the station's loop calls it."""

    def __init__(
        self,
        frame_buffer: FrameBuffer,
        analyser: CameraAnalyser,
        journal_writer: JournalWriter,
        worker: Worker,
        clock: Clock,
        tell: Tell,
    ) -> None:
        self._frame_buffer, self._analyser, self._tell = frame_buffer, analyser, tell
        self._worker, self._clock, self._journal_writer = worker, clock, journal_writer
        self._checks: WeakKeyDictionary[Incident, _CameraCheck] = WeakKeyDictionary()
        self._waiting: deque[Incident] = deque()
        self._under_way = 0
        self._captured_s: dict[str, float] = {}
        """By robot, when its last capture ended. What was wrong before then may have been put right."""

    def look_at(self, incident: Incident) -> None:
        """Check the cameras for a diagnosis of fresh logs. A corrected cause is compared with the earlier pictures."""
        assert incident.diagnosis
        check, brief = self._checks.setdefault(incident, _CameraCheck()), incident.brief
        if incident.robot and not self._frame_buffer.may_capture(incident.robot):
            return
        if check.busy or check.recording is brief.recording:
            self._report(incident)
            return
        check.recording, check.asked_s, check.busy = brief.recording, self._clock.now(), True
        if incident.robot is None:
            look = partial(self._of_recording, brief, incident.diagnosis.analysis)
            self._worker.run(look, partial(self._examined, incident))
        else:
            self._waiting.append(incident)
            self._begin()

    def _of_recording(self, brief: Brief, analysis: Analysis) -> CameraReport:
        recorded = RecordedFrames.of(brief.recording, analysis)
        return (
            self._analyser.look_at_recording(brief, analysis, recorded, self._worker.run_in_process)
            if recorded
            else CameraReport()
        )

    def _begin(self) -> None:
        while self._waiting and self._under_way < MOST_AT_ONCE:
            incident = self._waiting.popleft()
            self._under_way += 1
            if self._clock.now() - self._checks[incident].asked_s > TOO_LATE_S:
                self._captured(incident, FrameSet(notices=("Not looked at: too many incidents came at once.",)))
            elif incident.brief.scene.fresh:
                self._frame_buffer.capture(incident.subject, FROZEN_S, partial(self._captured, incident))
            else:
                self._captured(incident, self._frame_buffer.kept(incident.subject))

    def _captured(self, incident: Incident, frames: FrameSet) -> None:
        assert incident.diagnosis
        analysis, asked_s = incident.diagnosis.analysis, self._checks[incident].asked_s
        first_s = max(asked_s - KEPT_S, self._captured_s.get(incident.subject, 0.0))
        frames, self._captured_s[incident.subject] = frames.since(first_s), self._clock.now()
        if not (frames.stills or frames.silent or frames.notices):
            frames = FrameSet(notices=("Not looked at: no picture came from the robot.",))

        def examined(report: Future[CameraReport]) -> None:
            self._under_way -= 1
            self._begin()
            self._examined(incident, report)

        moments_s = [*key_moments(analysis, first_s, asked_s), self._clock.now()]
        self._worker.run(partial(self._analyser.look, incident.brief, analysis, frames, moments_s), examined)

    def _examined(self, incident: Incident, future: Future[CameraReport]) -> None:
        assert incident.diagnosis
        check = self._checks[incident]
        check.busy = False
        check.report = report = future.result()
        self._report(incident)

        def shown(opined: Future[CameraReport]) -> None:
            if check.report is report:
                check.report = opined.result()
                self._report(incident)

        if report.cameras and incident.phase is not IncidentPhase.CLOSED:
            ask = partial(self._analyser.with_opinion, incident.brief, incident.diagnosis.analysis, report)
            self._worker.run(ask, shown)

    def _report(self, incident: Incident) -> None:
        assert incident.diagnosis
        check = self._checks[incident]
        report, notes = check.report, compared(check.report, incident.diagnosis.analysis)
        opinion = [report.opinion] * bool(report.opinion)
        lines = (*(_timed(note, incident) for note in notes), *opinion, *caveats(report))
        if lines == incident.cameras:
            return
        found: dict[object, str] = {str(note): _timed(note, incident) for note in notes if note.telling}
        found |= {line: line for line in opinion}
        news = [line for key, line in found.items() if key not in check.told]
        incident.cameras, check.told = lines, check.told | found.keys()
        for line in news:
            self._journal_writer.write("note", ANALYST, f"Incident {incident.number}: {line}", incident.robot)
        self._tell(incident, news)


def _timed(note: CameraNote, incident: Incident) -> str:
    if incident.robot is None or note.at_s is None:
        return english(note.line)
    after_s = round(note.at_s - incident.opened_s)
    if after_s > 0:
        camera = msg("{camera}, {seconds} s after the alert", camera=note.camera, seconds=after_s)
    elif after_s < 0:
        camera = msg("{camera}, {seconds} s before the alert", camera=note.camera, seconds=-after_s)
    else:
        camera = msg("{camera}, at the alert", camera=note.camera)
    return english(replace(note, camera=english(camera)).line)
