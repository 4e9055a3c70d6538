"""Answers to questions about an incident, from its diagnosis and from the Analyst's tools."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from agents.incidents.analyst.tools import call_tool
from agents.incidents.findings import Brief, Diagnosis
from agents.incidents.wording import ago, listed, quoted, spoken, sureness
from agents.trace import ToolCall
from robots.core.action import Action
from robots.site.robot import Scene
from robots.skills.check import Checked, check_actions

_MORE = "Say “show the reasoning” for every check."
_LEVELS = {"err": "error", "war": "warn", "avi": "warn"}


@dataclass(frozen=True)
class IncidentQuestion:
    slots: Mapping[str, str]
    brief: Brief
    diagnosis: Diagnosis
    now_s: float


@dataclass(frozen=True)
class IncidentAnswer:
    lines: tuple[str, ...]
    tools: tuple[ToolCall, ...] = ()


def headline(diagnosis: Diagnosis) -> str:
    analysis = diagnosis.analysis
    also = f", with {listed(analysis.contributing)}" * bool(analysis.contributing)
    cause = {"none": "no fault", "unknown": "cause unknown"}.get(analysis.cause) or spoken(analysis.cause)
    return f"{cause.capitalize()}{also}: {sureness(analysis.confidence)} ({analysis.confidence:.0%})."


def plan_lines(attempts: Sequence[Sequence[Action]], scene: Scene) -> Iterator[str]:
    for number, attempt in enumerate(attempts, 1):
        checked = check_actions(attempt, {scene.robot.id: scene})
        titles = (
            [str(s.title) for s in checked.steps]
            if isinstance(checked, Checked)
            else [spoken(a.skill) for a in attempt]
        )
        yield f"{number}. {'If that fails: ' * (number > 1)}{'; '.join(titles)}"


def _why(asked: IncidentQuestion) -> IncidentAnswer:
    analysis, plan = asked.diagnosis.analysis, asked.diagnosis.plan
    grounds = [f"Because of {quoted(item)}" for item in analysis.evidence[:3]]
    follows = [f"A symptom, not the cause: {quoted(item)}" for item in analysis.symptoms[:1]]
    return IncidentAnswer((headline(asked.diagnosis), *grounds, *follows, plan.justification, _MORE))


def _evidence(asked: IncidentQuestion) -> IncidentAnswer:
    lines = [f"{item.level.name} {quoted(item, 200)}" for item in asked.diagnosis.analysis.evidence]
    return IncidentAnswer((*(lines or ["No line of the recording points to a fault."]), *asked.brief.cameras))


def _sure(asked: IncidentQuestion) -> IncidentAnswer:
    analysis = asked.diagnosis.analysis
    lines = [f"The weightiest line: {quoted(item)}" for item in analysis.evidence[:1]]
    return IncidentAnswer((headline(asked.diagnosis), *lines, *(f"To settle it: {hint}" for hint in analysis.look_at)))


def _around(asked: IncidentQuestion, before: int, after: int) -> IncidentAnswer:
    """Round the earliest line that the diagnosis rests on."""
    evidence = sorted(asked.diagnosis.analysis.evidence, key=lambda item: (item.at_s is None, item.at_s or 0))
    for item in evidence:
        call = call_tool(
            asked.brief.recording, "records_around", {"text": item.message, "before": before, "after": after}
        )
        if len(rows := call.result.splitlines()) > 1:
            return IncidentAnswer((f"{'Up to' if before else 'From'} the first sign of it:", *rows), (call,))
        if item.message[:40] in call.result:
            return IncidentAnswer((f"The recording {'begins' if before else 'ends'} with {quoted(item)}",), (call,))
    return _timeline(asked)


def _timeline(asked: IncidentQuestion) -> IncidentAnswer:
    timeline = asked.diagnosis.analysis.timeline
    if not timeline:
        return _queried(asked, "find_records", {})
    start_s = next((item.at_s for item in timeline if item.at_s is not None), 0.0)
    stamps = ["" if item.at_s is None else f"{item.at_s - start_s:+.1f} s " for item in timeline]
    return IncidentAnswer(
        tuple(f"{at}{item.level.name} {quoted(item)}" for at, item in zip(stamps, timeline, strict=True))
    )


def _history(asked: IncidentQuestion) -> IncidentAnswer:
    recall = asked.diagnosis.recall
    cases = [
        f"{p.case} {p.robot}, {ago(asked.now_s - p.at_s)}: {listed(p.skills, ' + ') or 'nothing done'}, {p.outcome}"
        for p in recall.precedents
    ]
    return IncidentAnswer((recall.account, *recall.warnings, *cases))


def _plan(asked: IncidentQuestion) -> IncidentAnswer:
    plan = asked.diagnosis.plan
    return IncidentAnswer((*plan_lines(plan.attempts, asked.brief.scene), plan.justification))


def _lines(asked: IncidentQuestion) -> IncidentAnswer:
    source = asked.slots.get("source", "")
    whole = source.casefold() in (
        asked.brief.scene.robot.id.casefold(),
        "it",
        "its",
        "log",
        "robot",
        "recording",
        "show",
        "the",
    )
    level = _LEVELS.get(asked.slots.get("level", "")[:3].lower(), "debug")
    wanted = {"level": level, "source": "" if whole else source, "text": asked.slots.get("text", "").strip("\"'“”")}
    answer = _queried(asked, "find_records", wanted)
    if level == "error" and answer.lines[0].startswith("No line"):
        milder = _queried(asked, "find_records", wanted | {"level": "warn"})
        if milder.lines != answer.lines:
            return IncidentAnswer(("No errors. The warnings:", *milder.lines), answer.tools + milder.tools)
    return answer


def _queried(asked: IncidentQuestion, tool: str, arguments: Mapping[str, str]) -> IncidentAnswer:
    call = call_tool(asked.brief.recording, tool, arguments)
    return IncidentAnswer(tuple(call.result.splitlines()), (call,))


ANSWERS: Mapping[str, Callable[[IncidentQuestion], IncidentAnswer]] = {
    "why": _why,
    "reasoning": lambda asked: IncidentAnswer(asked.diagnosis.plan.reasoning),
    "evidence": _evidence,
    "cameras": lambda asked: IncidentAnswer(
        asked.brief.cameras or ("No picture of this incident has been looked at.",)
    ),
    "sure": _sure,
    "before": lambda asked: _around(asked, 8, 0),
    "after": lambda asked: _around(asked, 0, 8),
    "timeline": _timeline,
    "history": _history,
    "plan": _plan,
    "lines": _lines,
    "rate": lambda asked: _queried(asked, "topic_rate", {"topic": asked.slots.get("topic", "")}),
    "values": lambda asked: _queried(asked, "topic_values", {"topic": asked.slots.get("topic", "")}),
}
