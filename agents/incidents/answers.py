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

_MORE = "Say “show the reasoning” for more."
_LEVELS = {"err": "error", "war": "warn", "avi": "warn"}


@dataclass(frozen=True)
class IncidentQuestion:
    """An operator's question about an incident, with all that is needed to answer it."""

    slots: Mapping[str, str]
    brief: Brief
    diagnosis: Diagnosis
    now_s: float


@dataclass(frozen=True)
class IncidentAnswer:
    """The lines of an answer, and the queries that were run for it."""

    lines: tuple[str, ...]
    tools: tuple[ToolCall, ...] = ()


def headline(diagnosis: Diagnosis) -> str:
    """Return the cause and how sure it is, in one line."""
    analysis = diagnosis.analysis
    also = f", with {listed(analysis.contributing)}" * bool(analysis.contributing)
    cause = {"none": "no fault", "unknown": "cause unknown"}.get(analysis.cause) or spoken(analysis.cause)
    return f"{cause.capitalize()}{also}: {sureness(analysis.confidence)} ({analysis.confidence:.0%})."


def plan_lines(attempts: Sequence[Sequence[Action]], scene: Scene) -> Iterator[str]:
    """Yield a numbered line for each attempt of a plan."""
    for number, attempt in enumerate(attempts, 1):
        checked = check_actions(attempt, {scene.robot.id: scene})
        titles = (
            [str(s.title) for s in checked.steps]
            if isinstance(checked, Checked)
            else [spoken(a.skill) for a in attempt]
        )
        yield f"{number}. {'If that fails: ' * (number > 1)}{'; '.join(titles)}"


def _why(question: IncidentQuestion) -> IncidentAnswer:
    analysis, plan = question.diagnosis.analysis, question.diagnosis.plan
    grounds = [f"Because of {quoted(item)}" for item in analysis.evidence[:3]]
    follows = [f"A symptom, not the cause: {quoted(item)}" for item in analysis.symptoms[:1]]
    return IncidentAnswer((headline(question.diagnosis), *grounds, *follows, plan.justification, _MORE))


def _evidence(question: IncidentQuestion) -> IncidentAnswer:
    lines = [f"{item.level.name} {quoted(item, 200)}" for item in question.diagnosis.analysis.evidence]
    return IncidentAnswer((*(lines or ["No line of the recording points to a fault."]), *question.brief.cameras))


def _sure(question: IncidentQuestion) -> IncidentAnswer:
    analysis = question.diagnosis.analysis
    lines = [f"The strongest evidence: {quoted(item)}" for item in analysis.evidence[:1]]
    return IncidentAnswer(
        (headline(question.diagnosis), *lines, *(f"To be sure, look at {hint}" for hint in analysis.look_at))
    )


def _around(question: IncidentQuestion, before: int, after: int) -> IncidentAnswer:
    """Show the lines before or after the earliest one that the diagnosis rests on."""
    evidence = sorted(question.diagnosis.analysis.evidence, key=lambda item: (item.at_s is None, item.at_s or 0))
    for item in evidence:
        call = call_tool(
            question.brief.recording, "records_around", {"text": item.message, "before": before, "after": after}
        )
        if len(rows := call.result.splitlines()) > 1:
            return IncidentAnswer((f"{'Up to' if before else 'From'} the first sign of it:", *rows), (call,))
        if item.message[:40] in call.result:
            return IncidentAnswer((f"The recording {'begins' if before else 'ends'} with {quoted(item)}",), (call,))
    return _timeline(question)


def _timeline(question: IncidentQuestion) -> IncidentAnswer:
    timeline = question.diagnosis.analysis.timeline
    if not timeline:
        return _queried(question, "find_records", {})
    start_s = next((item.at_s for item in timeline if item.at_s is not None), 0.0)
    stamps = ["" if item.at_s is None else f"{item.at_s - start_s:+.1f} s " for item in timeline]
    return IncidentAnswer(
        tuple(f"{at}{item.level.name} {quoted(item)}" for at, item in zip(stamps, timeline, strict=True))
    )


def _history(question: IncidentQuestion) -> IncidentAnswer:
    recall = question.diagnosis.recall
    cases = [
        f"{p.case} {p.robot}, {ago(question.now_s - p.at_s)}: {listed(p.skills, ' + ') or 'nothing done'}, {p.outcome}"
        for p in recall.precedents
    ]
    return IncidentAnswer((recall.account, *recall.warnings, *cases))


def _plan(question: IncidentQuestion) -> IncidentAnswer:
    plan = question.diagnosis.plan
    return IncidentAnswer((*plan_lines(plan.attempts, question.brief.scene), plan.justification))


def _lines(question: IncidentQuestion) -> IncidentAnswer:
    source = question.slots.get("source", "")
    whole = source.casefold() in (
        question.brief.scene.robot.id.casefold(),
        "it",
        "its",
        "log",
        "robot",
        "recording",
        "show",
        "the",
    )
    level = _LEVELS.get(question.slots.get("level", "")[:3].lower(), "debug")
    wanted = {"level": level, "source": "" if whole else source, "text": question.slots.get("text", "").strip("\"'“”")}
    answer = _queried(question, "find_records", wanted)
    if level == "error" and answer.lines[0].startswith("No line"):
        milder = _queried(question, "find_records", wanted | {"level": "warn"})
        if milder.lines != answer.lines:
            return IncidentAnswer(("No errors. The warnings:", *milder.lines), answer.tools + milder.tools)
    return answer


def _queried(question: IncidentQuestion, tool: str, arguments: Mapping[str, str]) -> IncidentAnswer:
    call = call_tool(question.brief.recording, tool, arguments)
    return IncidentAnswer(tuple(call.result.splitlines()), (call,))


ANSWERS: Mapping[str, Callable[[IncidentQuestion], IncidentAnswer]] = {
    "why": _why,
    "reasoning": lambda question: IncidentAnswer(question.diagnosis.plan.reasoning),
    "evidence": _evidence,
    "cameras": lambda question: IncidentAnswer(
        question.brief.cameras or ("No picture of this incident has been looked at.",)
    ),
    "sure": _sure,
    "before": lambda question: _around(question, 8, 0),
    "after": lambda question: _around(question, 0, 8),
    "timeline": _timeline,
    "history": _history,
    "plan": _plan,
    "lines": _lines,
    "rate": lambda question: _queried(question, "topic_rate", {"topic": question.slots.get("topic", "")}),
    "values": lambda question: _queried(question, "topic_values", {"topic": question.slots.get("topic", "")}),
}
