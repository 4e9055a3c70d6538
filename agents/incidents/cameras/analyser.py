"""Analyses an incident's pictures for the Analyst, whether the incident is live or recorded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from agents.incidents.analysis import Analysis
from agents.incidents.cameras.comparison import caveats, compared
from agents.incidents.cameras.detections import CameraReport, FrameSet, described, examine
from agents.incidents.cameras.recorded import RecordedFrames
from agents.incidents.findings import ANALYST, SUPERVISOR, Brief
from agents.incidents.supervisor import Supervisor
from agents.incidents.wording import counted
from agents.llm.models import Models
from agents.trace import ToolCall
from backends.errors import InputError
from robots.core.inference_workers import InferenceWorkers
from robots.site.model import Site

Decoder = Callable[[RecordedFrames], tuple[FrameSet, Sequence[float]]]
"""Runs the decoding of recorded frames, perhaps in another process."""


@dataclass(frozen=True)
class CameraAnalyser:
    """Examines stills, and traces what they show. Any thread may use it, and all its work blocks."""

    site: Site
    supervisor: Supervisor
    models: Models | None
    inference_workers: InferenceWorkers

    def look(self, brief: Brief, analysis: Analysis, frames: FrameSet, moments_s: Sequence[float]) -> CameraReport:
        """Examine the stills, and trace how they compare with the logs."""
        if not (frames.stills or frames.silent):
            return CameraReport(notices=frames.notices)
        send, scene = partial(self.supervisor.send, brief), brief.scene
        began_s = send(SUPERVISOR, ANALYST, "what do the cameras show?")
        report = examine(frames, moments_s, scene.robot, self.inference_workers, scene.state.height_m)
        calls = tuple(
            ToolCall("look", f"{s.camera}, {counted(len(frames.stills.get(s.camera, ())), 'still')}", str(described(s)))
            for s in report.cameras
        )
        notes = compared(report, analysis)
        gist = "cameras disagree with the logs" if notes[0].stance == "disagrees" else notes[0].text
        send(ANALYST, SUPERVISOR, gist, began_s, calls, (*map(str, notes), *caveats(report)))
        return report

    def look_at_recording(
        self,
        brief: Brief,
        analysis: Analysis,
        recorded: RecordedFrames,
        decode: Decoder = RecordedFrames.__call__,
        *,
        named: bool = False,
    ) -> CameraReport:
        """Decode and examine a recording's stills. Raises `InputError` only for a video that the operator `named`."""
        try:
            return self.look(brief, analysis, *decode(recorded))
        except InputError as error:
            if named:
                raise
            return CameraReport(notices=(f"The pictures were not looked at. {error}",))

    def with_opinion(self, brief: Brief, analysis: Analysis, report: CameraReport) -> CameraReport:
        """Add the opinion of the Analyst's model, if the site lets that model see pictures."""
        if self.models is None or not report.cameras or self.models.for_agent("analyst") is None:
            return report
        from agents.incidents.cameras.model_opinion import opinion, sendable
        from agents.incidents.llm.consultation import Consultation

        if not (cameras := sendable(self.site, report)):
            return report
        consultation = Consultation(self.site, self.models, partial(self.supervisor.send, brief), lambda: False)
        said = consultation.ask(ANALYST, "what is in the pictures?", lambda t: (opinion(t, cameras, analysis), ()), str)
        return replace(report, opinion=said or "", notices=(*report.notices, *consultation.notices))
