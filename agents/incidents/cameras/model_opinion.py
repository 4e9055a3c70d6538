"""Shows stills to a multimodal model. What it says is shown as its own words, and decides nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from agents.incidents.analysis import Analysis
from agents.incidents.cameras.detections import CameraDetections, CameraReport, described
from agents.incidents.llm.consultation import ModelSession
from agents.incidents.llm.tool_loop import shown
from agents.llm.outputs import TEXT, one_of, parsed, record, words
from agents.llm.prompting import clipped, language_name
from backends.chat.protocol import ChatImage, ChatRequest
from robots.site.model import Site

MOST_PICTURES = 3
_Fit = Literal["agrees", "disagrees", "unclear"]
_FITS = {"agrees": "agree with", "disagrees": "disagree with", "unclear": "neither bear out nor contradict"}


@dataclass(frozen=True)
class _Opinion:
    seen: str
    logs: _Fit


def sendable(site: Site, report: CameraReport) -> list[CameraDetections]:
    """Return the few cameras whose stills the site allows to go to a model, those with a finding first."""
    if not site.vision.frames_to_model:
        return []
    taken = [seen for seen in report.cameras if seen.still and seen.flaw != "silent"]
    return sorted(taken, key=lambda seen: not (seen.people or seen.flaw))[:MOST_PICTURES]


def opinion(session: ModelSession, cameras: Sequence[CameraDetections], analysis: Analysis) -> str:
    """Ask the model whether the pictures agree with the logs. Raises `ChatError` and `InputError`."""

    def facts(room: int) -> Mapping[str, object]:
        return {"pictures": _captions(cameras), "logs_say": analysis.cause, "from": shown(analysis.evidence[:room][:6])}

    request = session.request("pictures", facts, schema=record(seen=TEXT, logs=one_of(get_args(_Fit))))

    def read(text: str) -> str:
        given = parsed(_Opinion, text)
        return f"The model finds that the pictures {_FITS[given.logs]} the logs. It says: {words(given.seen)}"

    return session.until_usable(_with_stills(request, cameras), lambda _, reply: read(reply.text))


def description(session: ModelSession, cameras: Sequence[CameraDetections], question: str, language: str) -> str:
    """Ask the model an operator's question about the pictures. Raises `ChatError` and `InputError`."""
    said = f"Answer in {language_name(language)}. The supervisor asks: {clipped(question, 300)}"
    request = replace(session.request("view", lambda room: {"pictures": _captions(cameras)}, said=said), max_tokens=300)
    return session.until_usable(_with_stills(request, cameras), lambda _, reply: words(reply.text, 500))


def _captions(cameras: Sequence[CameraDetections]) -> list[dict[str, str]]:
    return [{"camera": clipped(seen.camera, 80), "checks_found": clipped(described(seen))} for seen in cameras]


def _with_stills(request: ChatRequest, cameras: Sequence[CameraDetections]) -> ChatRequest:
    images = tuple(ChatImage(seen.still.jpeg) for seen in cameras if seen.still)
    return replace(request, messages=(replace(request.messages[0], images=images),))
