"""Gets each incident its look through the cameras. The diagnosis from the logs never waits for it."""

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
from agents.journal_writer import JournalWriter
from agents.worker import Worker
from robots.core.clock import Clock
from robots.core.recording import Recording
from robots.perception.lens import FROZEN_S

MOST_AT_ONCE = 3
TOO_LATE_S = 30.0
"""In a flood of incidents, a look that has waited this long would show another moment."""
Tell = Callable[[Incident, Sequence[str]], None]
"""Given an incident whose `cameras` have changed, and the lines that the operators should see unasked."""


@dataclass
class _Viewing:
    recording: Recording | None = None
    """The logs that the latest look went with."""
    asked_s: float = 0.0
    busy: bool = False
    sightings: CameraReport = field(default_factory=CameraReport)
    told: set[object] = field(default_factory=set)


class CameraScheduler:
    """Only the station's loop calls it."""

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
        self._viewings: WeakKeyDictionary[Incident, _Viewing] = WeakKeyDictionary()
        self._waiting: deque[Incident] = deque()
        self._under_way = 0
        self._filmed_s: dict[str, float] = {}
        """By robot, when its last look ended. What was wrong before then may have been put right."""

    def look_at(self, incident: Incident) -> None:
        """Fresh logs get a fresh look. A cause that is only corrected is set against what was seen before."""
        assert incident.diagnosis
        viewing, brief = self._viewings.setdefault(incident, _Viewing()), incident.brief
        if incident.robot and not self._frame_buffer.may_film(incident.robot):
            return
        if viewing.busy or viewing.recording is brief.recording:
            self._report(incident)
            return
        viewing.recording, viewing.asked_s, viewing.busy = brief.recording, self._clock.now(), True
        if incident.robot is None:
            look = partial(self._of_recording, brief, incident.diagnosis.analysis)
            self._worker.run(look, partial(self._examined, incident))
        else:
            self._waiting.append(incident)
            self._begin()

    def _of_recording(self, brief: Brief, analysis: Analysis) -> CameraReport:
        reel = RecordedFrames.of(brief.recording, analysis)
        return (
            self._analyser.look_at_reel(brief, analysis, reel, self._worker.run_in_process) if reel else CameraReport()
        )

    def _begin(self) -> None:
        while self._waiting and self._under_way < MOST_AT_ONCE:
            incident = self._waiting.popleft()
            self._under_way += 1
            if self._clock.now() - self._viewings[incident].asked_s > TOO_LATE_S:
                self._filmed(incident, FrameSet(notices=("Not looked at: too many incidents came at once.",)))
            elif incident.brief.scene.fresh:
                self._frame_buffer.film(incident.subject, FROZEN_S, partial(self._filmed, incident))
            else:
                self._filmed(incident, self._frame_buffer.kept(incident.subject))

    def _filmed(self, incident: Incident, film: FrameSet) -> None:
        assert incident.diagnosis
        analysis, asked_s = incident.diagnosis.analysis, self._viewings[incident].asked_s
        first_s = max(asked_s - KEPT_S, self._filmed_s.get(incident.subject, 0.0))
        film, self._filmed_s[incident.subject] = film.since(first_s), self._clock.now()
        if not (film.stills or film.silent or film.notices):
            film = FrameSet(notices=("Not looked at: no picture came from the robot.",))

        def examined(sightings: Future[CameraReport]) -> None:
            self._under_way -= 1
            self._begin()
            self._examined(incident, sightings)

        moments_s = [*key_moments(analysis, first_s, asked_s), self._clock.now()]
        self._worker.run(partial(self._analyser.look, incident.brief, analysis, film, moments_s), examined)

    def _examined(self, incident: Incident, future: Future[CameraReport]) -> None:
        assert incident.diagnosis
        viewing = self._viewings[incident]
        viewing.busy = False
        viewing.sightings = sightings = future.result()
        self._report(incident)

        def shown(opined: Future[CameraReport]) -> None:
            if viewing.sightings is sightings:
                viewing.sightings = opined.result()
                self._report(incident)

        if sightings.cameras and incident.phase is not IncidentPhase.CLOSED:
            ask = partial(self._analyser.with_opinion, incident.brief, incident.diagnosis.analysis, sightings)
            self._worker.run(ask, shown)

    def _report(self, incident: Incident) -> None:
        assert incident.diagnosis
        viewing = self._viewings[incident]
        sightings, notes = viewing.sightings, compared(viewing.sightings, incident.diagnosis.analysis)
        opinion = [sightings.opinion] * bool(sightings.opinion)
        lines = (*(_timed(note, incident) for note in notes), *opinion, *caveats(sightings))
        if lines == incident.cameras:
            return
        found: dict[object, str] = {str(note): _timed(note, incident) for note in notes if note.telling}
        found |= {line: line for line in opinion}
        news = [line for key, line in found.items() if key not in viewing.told]
        incident.cameras, viewing.told = lines, viewing.told | found.keys()
        for line in news:
            self._journal_writer.write("note", ANALYST, f"Incident {incident.number}: {line}", incident.robot)
        self._tell(incident, news)


def _timed(note: CameraNote, incident: Incident) -> str:
    if incident.robot is None or note.at_s is None:
        return str(note)
    after_s = round(note.at_s - incident.opened_s)
    when = f"{abs(after_s)} s {'after' if after_s > 0 else 'before'} the alert" if after_s else "at the alert"
    return str(replace(note, camera=f"{note.camera}, {when}"))
