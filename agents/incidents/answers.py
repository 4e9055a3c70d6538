"""Answers to questions about an incident, from its diagnosis and from the Analyst's tools."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agents.incidents.analyst.tools import call_tool
from agents.incidents.findings import Brief, Diagnosis, Precedent
from agents.incidents.translatable import (
    capitalized,
    joined,
    message_of,
    verbatim,
)
from agents.incidents.wording import (
    ago,
    all_of,
    named,
    quoted,
    sureness,
)
from agents.trace import ToolCall
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.site.robot import Scene
from robots.skills.check import Checked, check_actions

_MORE = msg("Say “show the reasoning” for more.")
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

    lines: tuple[Message, ...]
    tools: tuple[ToolCall, ...] = ()


def headline(diagnosis: Diagnosis) -> Message:
    """Return the cause and how sure it is, in one line."""
    analysis = diagnosis.analysis
    cause = capitalized(
        {"none": msg("no fault"), "unknown": msg("cause unknown")}.get(analysis.cause) or named(analysis.cause)
    )
    if analysis.contributing:
        cause = msg("{cause}, with {others}", cause=cause, others=all_of(analysis.contributing))
    return msg(
        "{cause}: {sure} ({confidence:.0%}).",
        cause=cause,
        sure=sureness(analysis.confidence),
        confidence=analysis.confidence,
    )


def plan_lines(attempts: Sequence[Sequence[Action]], scene: Scene) -> Iterator[Message]:
    """Yield a numbered line for each attempt of a plan."""
    for number, attempt in enumerate(attempts, 1):
        checked = check_actions(attempt, {scene.robot.id: scene})
        titles = (
            [_with_translatable_note(s.title, attempt) for s in checked.steps]
            if isinstance(checked, Checked)
            else [named(a.skill) for a in attempt]
        )
        steps = joined(titles, "; ")
        yield msg(
            "{number}. {steps}",
            number=number,
            steps=msg("If that fails: {steps}", steps=steps) if number > 1 else steps,
        )


def _with_translatable_note(title: Message, attempt: Sequence[Action]) -> Message:
    """Put the note's message in a step's title, which holds the note as plain text."""
    notes = (action.args["note"] for action in attempt if "note" in action.args)
    note = next((note for note in notes if note == title.values.get("note")), None)
    return replace(title, values={**title.values, "note": message_of(note)}) if isinstance(note, str) else title


def _why(question: IncidentQuestion) -> IncidentAnswer:
    analysis, plan = question.diagnosis.analysis, question.diagnosis.plan
    grounds = [msg("Because of {line}", line=quoted(item)) for item in analysis.evidence[:3]]
    follows = [msg("A symptom, not the cause: {line}", line=quoted(item)) for item in analysis.symptoms[:1]]
    return IncidentAnswer((headline(question.diagnosis), *grounds, *follows, message_of(plan.justification), _MORE))


def _reasoning(question: IncidentQuestion) -> IncidentAnswer:
    return IncidentAnswer(tuple(map(message_of, question.diagnosis.plan.reasoning)))


def _evidence(question: IncidentQuestion) -> IncidentAnswer:
    lines = [verbatim(f"{item.level.name} {quoted(item, 200)}") for item in question.diagnosis.analysis.evidence]
    cameras = map(message_of, question.brief.cameras)
    return IncidentAnswer((*(lines or [msg("No line of the recording points to a fault.")]), *cameras))


def _cameras(question: IncidentQuestion) -> IncidentAnswer:
    lines = tuple(map(message_of, question.brief.cameras))
    return IncidentAnswer(lines or (msg("No picture of this incident has been looked at."),))


def _sure(question: IncidentQuestion) -> IncidentAnswer:
    analysis = question.diagnosis.analysis
    lines = [msg("The strongest evidence: {line}", line=quoted(item)) for item in analysis.evidence[:1]]
    hints = [msg("To be sure, look at {hint}", hint=message_of(hint)) for hint in analysis.look_at]
    return IncidentAnswer((headline(question.diagnosis), *lines, *hints))


def _around(question: IncidentQuestion, before: int, after: int) -> IncidentAnswer:
    """Show the lines before or after the earliest one that the diagnosis rests on."""
    evidence = sorted(question.diagnosis.analysis.evidence, key=lambda item: (item.at_s is None, item.at_s or 0))
    for item in evidence:
        call = call_tool(
            question.brief.recording, "records_around", {"text": item.message, "before": before, "after": after}
        )
        if len(rows := call.result.splitlines()) > 1:
            lead = msg("Up to the first sign of it:") if before else msg("From the first sign of it:")
            return IncidentAnswer((lead, *map(verbatim, rows)), (call,))
        if item.message[:40] in call.result:
            line = quoted(item)
            edge = (
                msg("The recording begins with {line}", line=line)
                if before
                else msg("The recording ends with {line}", line=line)
            )
            return IncidentAnswer((edge,), (call,))
    return _timeline(question)


def _timeline(question: IncidentQuestion) -> IncidentAnswer:
    timeline = question.diagnosis.analysis.timeline
    if not timeline:
        return _queried(question, "find_records", {})
    start_s = next((item.at_s for item in timeline if item.at_s is not None), 0.0)
    stamps = ["" if item.at_s is None else f"{item.at_s - start_s:+.1f} s " for item in timeline]
    return IncidentAnswer(
        tuple(verbatim(f"{at}{item.level.name} {quoted(item)}") for at, item in zip(stamps, timeline, strict=True))
    )


def _history(question: IncidentQuestion) -> IncidentAnswer:
    recall = question.diagnosis.recall
    cases = [_precedent_line(precedent, question.now_s) for precedent in recall.precedents]
    return IncidentAnswer((*map(message_of, (recall.account, *recall.warnings)), *cases))


def _precedent_line(past: Precedent, now_s: float) -> Message:
    done = joined(map(named, past.skills), " + ") if past.skills else msg("nothing done")
    what = msg("{when}: {done}, {outcome}", when=ago(now_s - past.at_s), done=done, outcome=Message(past.outcome))
    return msg("{case} {robot}, {what}", case=past.case, robot=past.robot, what=what)


def _plan(question: IncidentQuestion) -> IncidentAnswer:
    plan = question.diagnosis.plan
    return IncidentAnswer((*plan_lines(plan.attempts, question.brief.scene), message_of(plan.justification)))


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
    if level == "error" and str(answer.lines[0]).startswith("No line"):
        milder = _queried(question, "find_records", wanted | {"level": "warn"})
        if milder.lines != answer.lines:
            return IncidentAnswer((msg("No errors. The warnings:"), *milder.lines), answer.tools + milder.tools)
    return answer


def _queried(question: IncidentQuestion, tool: str, arguments: Mapping[str, str]) -> IncidentAnswer:
    call = call_tool(question.brief.recording, tool, arguments)
    return IncidentAnswer(tuple(map(verbatim, call.result.splitlines())), (call,))


ANSWERS: Mapping[str, Callable[[IncidentQuestion], IncidentAnswer]] = {
    "why": _why,
    "reasoning": _reasoning,
    "evidence": _evidence,
    "cameras": _cameras,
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
