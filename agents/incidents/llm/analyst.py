"""The Analyst with a model. It may read the recording otherwise than the rules did, but never with more certainty."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from agents.incidents import review
from agents.incidents.analysis import CAUSES, FOR_PEOPLE, Analysis, Cause
from agents.incidents.analyst.templates import masked
from agents.incidents.findings import Brief
from agents.incidents.llm.consultation import ModelSession
from agents.incidents.llm.tool_loop import ToolLoop, shown
from agents.incidents.solver.playbooks import Playbooks
from agents.incidents.wording import listed, spoken
from agents.llm.outputs import TEXT, UnusableReply, many, marked, one_of, parsed, record
from agents.llm.prompting import clipped
from backends.chat.protocol import Tool

SURE = 0.8
"""From this confidence, the built-in cause stands against a model's."""
UNSUPPORTED, DISPUTED = 0.5, 0.7
"""The most confidence in a cause for which the rules found nothing, and in one that they ranked lower."""
_NO_FAULT: tuple[Cause, ...] = ("none", "unknown")
_REPORT = Tool(
    "report",
    "Give your finding. This ends the inquiry.",
    record(
        evidence=many(TEXT),
        summary=TEXT,
        cause=one_of(CAUSES),
        contributing=many(one_of(cause for cause in CAUSES if cause not in _NO_FAULT)),
        confidence={"type": "number"},
    ),
)


@dataclass(frozen=True)
class _Report:
    evidence: list[str]
    summary: str
    cause: Cause
    confidence: Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
    contributing: tuple[Cause, ...] = ()


def analyse(
    session: ModelSession, brief: Brief, draft: Analysis, playbooks: Playbooks
) -> tuple[Analysis, tuple[str, ...]]:
    """Return the model's analysis, with notices of where it and the rules disagree.

    Raises `ChatError` and `InputError`.
    """
    tool_loop = ToolLoop(session, brief, draft)
    own = tool_loop.run(
        "analyst", lambda room: _facts(brief, draft, room), _REPORT, lambda given: _read(tool_loop, given)
    )
    rules = f"{_named(draft.cause)} ({draft.confidence:.0%})"
    if own.cause != draft.cause and (why := _why_it_stands(brief, draft, own, playbooks)):
        return draft, (f"the model reads this as {_named(own.cause)}. The built-in reading, {rules}, stands: {why}.",)
    joined = _joined(own, draft)
    if "hazard" in joined.causes and draft.cause != "hazard":
        joined = review.as_hazard(
            replace(joined, contributing=joined.causes + draft.causes), joined.confidence, joined.summary
        )
    analysis = review.with_state(joined, brief)
    if analysis.cause != draft.cause:
        return analysis, (f"the model reads this as {_named(own.cause)}, and the built-in rules as {rules}.",)
    added = [cause for cause in analysis.contributing if cause not in draft.contributing]
    return analysis, (f"only the model also finds {listed(added)}.",) * bool(added)


def _facts(brief: Brief, draft: Analysis, room: int) -> dict[str, object]:
    return {
        "robot": f"{brief.scene.robot.id} ({brief.scene.robot.kind.name})",
        "alert": clipped(brief.alert),
        "log_records": len(brief.recording.records),
        "overview": {call.name: [clipped(row) for row in call.result.splitlines()[:room]] for call in draft.tools},
        "rules_say": {"cause": draft.cause, "contributing": draft.contributing, "from": shown(draft.evidence[:room])},
    }


def _read(tool_loop: ToolLoop, given: str | Mapping[str, Any]) -> Analysis:
    report = parsed(_Report, given)
    evidence = tool_loop.cited(report.evidence, report.summary)
    others = tuple(cause for cause in dict.fromkeys(report.contributing) if cause not in (report.cause, *_NO_FAULT))
    if len(evidence) < len(others) + (report.cause not in _NO_FAULT):
        raise UnusableReply("each cause needs a line of its own in `evidence`")
    if others and report.cause == "none":
        raise UnusableReply("a robot with no fault has no contributing cause")
    summary = f"{_named(report.cause).capitalize()}. {marked(report.summary, 300)}"
    return Analysis(report.cause, report.confidence, summary, evidence, others, tools=tuple(tool_loop.session.calls))


def _why_it_stands(brief: Brief, draft: Analysis, own: Analysis, playbooks: Playbooks) -> str | None:
    lines = "\n".join(f"{item.source} {item.message[:400]}" for item in draft.evidence)
    book = playbooks.causes.get(draft.cause)
    wary = book and (not book.resume or any(remedy.before_all and remedy.fits(lines) for remedy in book.remedies))
    if own.cause == "hazard":
        return None
    if wary or not set(FOR_PEOPLE).isdisjoint(draft.causes) or draft.cause in review.state_findings(brief):
        return "it calls for a precaution"
    if own.cause == "none":
        return "a model's word does not clear a fault"
    # A missed emergency stop costs more than a false one, since it only holds the robot still.
    return "its evidence is strong" if draft.confidence >= SURE and own.cause != "emergency_stop" else None


def _joined(own: Analysis, draft: Analysis) -> Analysis:
    """Merge the model's analysis into the rules'. Their evidence and signature stay, for precautions and for recall."""
    agreed = own.cause == draft.cause
    support = min(DISPUTED, max(UNSUPPORTED, dict(draft.alternatives).get(own.cause, 0.0)))
    evidence = tuple(dict.fromkeys(draft.evidence + own.evidence if agreed else own.evidence + draft.evidence))
    return replace(
        draft,
        cause=own.cause,
        confidence=round(min(own.confidence, draft.confidence if agreed else support), 2),
        summary=own.summary,
        evidence=evidence,
        contributing=tuple(c for c in dict.fromkeys(draft.contributing + own.contributing) if c != own.cause),
        symptoms=tuple(item for item in draft.symptoms if item not in evidence) if agreed else (),
        signature=draft.signature or tuple(masked(item.message) for item in own.evidence[:3] if own.cause != "none"),
        tools=draft.tools + own.tools,
    )


def _named(cause: Cause) -> str:
    return {"none": "no fault", "unknown": "an unknown cause"}.get(cause) or spoken(cause)
