"""The Supervisor's checks on what the other agents hand it, whether rules or a model wrote it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain

from agents.incidents.analysis import FOR_PEOPLE, Analysis, Cause, Evidence
from agents.incidents.findings import Brief, RecoveryPlan
from agents.incidents.solver.task import SolverTask
from agents.incidents.wording import listed, remedy_name, spoken
from robots.core.action import Action
from robots.core.recording import Level

STATE_SOURCE = "robot state"
STATE_CONFIDENCE = 0.7
NAMED_CONFIDENCE = 0.95
"""For a cause that the operator named in this incident, and for a hazard that holds the robot."""


def state_findings(brief: Brief) -> dict[Cause, Evidence]:
    """Return the faults that the station itself sees in the robot's state, which its logs need not show."""
    scene, found = brief.scene, dict[Cause, Evidence]()
    if brief.live and not scene.fresh:
        found["network"] = Evidence(scene.state.at_s, Level.ERROR, STATE_SOURCE, "the link is lost: no data arrives")
    if brief.live and (battery := scene.state.battery) is not None and battery < scene.robot.limits.low_battery:
        found["power"] = Evidence(scene.state.at_s, Level.WARN, STATE_SOURCE, f"battery low at {int(battery)} %")
    return found


def with_state(analysis: Analysis, brief: Brief) -> Analysis:
    """Correct the analysis by the robot's state.

    A silent, flat or calling robot is never healthy, nor a held one safe.
    """
    if (report := brief.scene.hazard) and analysis.cause != "hazard":
        # Its line may have left the last minute, or have come before a restart.
        held = Evidence(brief.scene.state.at_s, Level.ERROR, STATE_SOURCE, report)
        analysis = replace(
            as_hazard(analysis, NAMED_CONFIDENCE, f"A hazard: {report}"), evidence=(held, *analysis.evidence)
        )
    for cause, evidence in state_findings(brief).items():
        if analysis.cause in ("none", "unknown"):
            summary, shown = f"{spoken(cause).capitalize()}: {evidence.message}", (evidence, *analysis.evidence)
            analysis = replace(analysis, cause=cause, confidence=STATE_CONFIDENCE, summary=summary, evidence=shown)
        elif cause not in (analysis.cause, *analysis.contributing):
            contributing = (*analysis.contributing, cause)
            analysis = replace(analysis, contributing=contributing, evidence=(*analysis.evidence, evidence))
    if analysis.cause == "none" and brief.live and (trouble := brief.scene.state.trouble):
        call = Evidence(brief.scene.state.at_s, Level.ERROR, STATE_SOURCE, trouble)
        summary = "It calls for help, and its log shows no fault"
        return replace(analysis, cause="unknown", confidence=0.5, summary=summary, evidence=(call,))
    return analysis


def as_hazard(analysis: Analysis, confidence: float, summary: str) -> Analysis:
    """Put a hazard ahead of the causes that the analysis names."""
    others = tuple(cause for cause in dict.fromkeys(analysis.causes) if cause not in ("hazard", "none", "unknown"))
    return replace(analysis, cause="hazard", confidence=confidence, summary=summary, contributing=others, look_at=())


def with_cause(analysis: Analysis, cause: Cause, confidence: float, by: str) -> Analysis:
    """Give the analysis the cause that a person named. A hazard or an emergency stop is never removed by that."""
    if analysis.cause == "hazard":
        return analysis
    if cause == analysis.cause:
        return replace(analysis, confidence=max(confidence, analysis.confidence))
    kept = [*analysis.contributing, *[analysis.cause] * (analysis.cause == "emergency_stop")]
    others = () if cause == "none" else tuple(other for other in kept if other != cause)
    summary = f"{spoken(cause).capitalize()}, {by}; the log alone reads as {spoken(analysis.cause)}"
    return replace(analysis, cause=cause, confidence=confidence, summary=summary, contributing=others, look_at=())


def may_correct(analysis: Analysis, brief: Brief, cause: str) -> bool:
    """Decide whether the cause that an operator named in a similar case may take the place of the Analyst's."""
    if cause == "hazard":
        # That a robot once burned in a crowd must not close the floor at every crowd.
        return analysis.cause == "unknown" and bool(analysis.unexplained)
    if cause != "none":
        return True
    # A past false alarm clears neither a robot that needs help now, nor a hazard or an emergency stop.
    in_trouble = brief.live and bool(brief.scene.state.trouble or state_findings(brief))
    return not in_trouble and set(FOR_PEOPLE).isdisjoint(analysis.causes)


def unfounded(analysis: Analysis, brief: Brief) -> tuple[Evidence, ...]:
    """Return the evidence that is not a line of the recording, a finding on one of its topics, or the alert."""
    recording = brief.recording
    topics = {STATE_SOURCE, *(s.topic for s in recording.series), *(t.topic for t in recording.activity)}
    waiting = [item for item in analysis.evidence if item.source not in topics and item.message not in brief.alert]
    quoted = {item.message for item in waiting}
    for record in chain(recording.records, recording.statuses):
        quoted.discard(record.message)
        if not quoted:
            break
    if quoted:
        text = "\n".join(record.message for record in chain(recording.records, recording.statuses))
        quoted = {message for message in quoted if message.removesuffix("…") not in text}
    return tuple(item for item in waiting if item.message in quoted)


def overtaken(earlier: SolverTask, now: SolverTask, known: Collection[Cause], attempt: Sequence[Action]) -> str | None:
    """Return the reason why a plan's next attempt no longer fits the logs or the operators' wishes, if there is one."""
    if news := [cause for cause in now.causes if cause not in (*known, *earlier.causes, "unknown")]:
        return f"There is a new fault: {listed(news)}."
    if precautions := now.precautions - earlier.precautions:
        return f"There is a new danger: {min(precautions)}."
    if objection := now.objection(attempt):
        return f"No {remedy_name(attempt) or 'retry'} now: {objection}."
    return None


def reviewed(plan: RecoveryPlan, task: SolverTask) -> tuple[RecoveryPlan, tuple[str, ...]]:
    """Return the plan without the attempts that the robot's state or the operator forbids, and a reason for each."""
    verdicts = []
    for attempt in plan.attempts:
        verdicts.append((attempt, why := task.objection(attempt)))
        task = task if why else task.after(attempt)
    reasons = tuple(f"Left out {remedy_name(attempt)}: {why}." for attempt, why in verdicts if why)
    return replace(plan, attempts=tuple(attempt for attempt, why in verdicts if not why)), reasons
