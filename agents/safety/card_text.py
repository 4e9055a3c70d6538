"""The text of a proposal, for its card and for the journal."""

from itertools import groupby

from agents.safety import workcell_card as workcell_card
from agents.safety.envelope import WorkcellEnvelope
from agents.safety.proposal import Proposal
from robots.core.message import Catalogue, Message, msg
from robots.site.robot import Scenes, Step
from robots.skills.check import total_duration_s

MOST_NAMED = 8


def step_line(step: Step) -> Message:
    if step.skill.by_person:
        line = msg("{robot}, for you: {title}", robot=step.action.robot, title=step.title)
    else:
        line = msg("{robot}: {title}", robot=step.action.robot, title=step.title)
    return msg("{line} ({notes})", line=line, notes=list(step.forecast.notes)) if step.forecast.notes else line


def step_lines(proposal: Proposal) -> list[Message]:
    """Return the lines that say what a yes would start."""
    if not proposal.steps:
        return [msg("Lift the hold on {robots}. Cancelled work is not restarted.", robots=list(proposal.lifts))]
    if isinstance(proposal.envelope, WorkcellEnvelope):
        return workcell_card.in_full(proposal.envelope)
    if proposal.envelope:
        return [_share_line(robot, list(steps)) for robot, steps in groupby(proposal.steps, lambda s: s.action.robot)]
    return [step_line(step) for step in proposal.steps]


def _share_line(robot: str, steps: list[Step]) -> Message:
    runs = [list(alike) for _, alike in groupby(steps, lambda step: step.action)]
    titles = [msg("{title} ×{count}", title=run[0].title, count=len(run)) if run[1:] else run[0].title for run in runs]
    notes = [msg("{steps} steps", steps=sum(len(step.forecast.path[1:]) for step in steps))]
    return msg("{line} ({notes})", line=msg("{robot}: {title}", robot=robot, title=titles), notes=notes)


def fallback_lines(proposal: Proposal) -> list[Message]:
    """Return what happens if a step fails. A person's step is only named: its details come with its turn."""
    return [line for step in proposal.every_step for line in step.forecast.provisions] + [
        msg("If that fails: {steps}", steps=[Message(s.skill.name) if s.skill.by_person else s.title for s in steps])
        for steps in proposal.attempts[1:]
    ]


def warnings(proposal: Proposal) -> list[Message]:
    """Return what the operator should know before a yes: risks, interruptions and lifted holds."""
    lines = [warning for step in proposal.every_step for warning in step.forecast.warnings]
    asks = proposal.intent.source != "protection"
    for item in proposal.interrupts if asks else ():
        if proposal.intent.queue:
            lines.append(msg("It waits until {robot} has finished: {task}.", robot=item.robot, task=item.task))
        else:
            lines.append(msg("It interrupts {robot}: {task}. You can queue it.", robot=item.robot, task=item.task))
    if asks and proposal.steps and proposal.lifts:
        lines.append(msg("A yes lifts the hold on {robots}.", robots=list(proposal.lifts)))
    return [line for number, line in enumerate(lines) if line not in lines[:number]] + list(proposal.remarks)


def envelope(proposal: Proposal, scenes: Scenes) -> Message | None:
    """Summarise what a yes allows: which robots, where and for how long."""
    if not proposal.steps:
        return None
    if bounds := proposal.envelope:
        in_rounds = isinstance(bounds, WorkcellEnvelope)
        few = len(bounds.robots) <= (workcell_card.MOST_NAMED if in_rounds else MOST_NAMED)
        whom = list(bounds.robots) if few else msg("{count} robots", count=len(bounds.robots))
        where = msg("{robots} in {zones}", robots=whom, zones=bounds.zone)
        times = [msg("about {time}", time=span(bounds.expected_s)), msg("{time} at most", time=span(bounds.most_s))]
        freedom = msg("may reassign") if in_rounds else msg("may reroute, reassign and move any of them aside")
        return msg("{parts}", parts=[where, *times, freedom])
    robots = list(dict.fromkeys(step.action.robot for step in proposal.every_step))
    zones = list(dict.fromkeys(scenes[robot].zone.name for robot in robots))
    parts = [msg("{robots} in {zones}", robots=robots, zones=zones)]
    if len(robots) > 1:
        parts.append(msg("all at once") if proposal.intent.together else msg("one after the other"))
    if (duration_s := total_duration_s(proposal.steps)) is None:
        parts.append(msg("until stopped"))
    elif duration_s:
        parts.append(msg("about {time}", time=span(duration_s)))
        if most_s := sum(proposal.allowance_s(step) or 0.0 for step in proposal.every_step):
            parts.append(msg("{time} at most", time=span(most_s)))
    elsewhere = proposal.rerouting_s
    if any(s.forecast.path and (s.action.robot in elsewhere or s.forecast.tree) for s in proposal.every_step):
        parts.append(msg("may reroute"))
    return msg("{parts}", parts=parts)


def span(seconds: float) -> str:
    """Format a duration in seconds or minutes."""
    return f"{max(1.0, seconds):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def proposal_text(proposal: Proposal, catalogue: Catalogue | None = None) -> str:
    lines = step_lines(proposal) + fallback_lines(proposal) + warnings(proposal)
    return "\n".join(line.render(catalogue) for line in lines)
