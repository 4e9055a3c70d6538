"""The text of a proposal, for its card and for the journal."""

from collections.abc import Sequence
from itertools import groupby

from agents.jobs import Job, Load
from agents.safety import workcell_card
from agents.safety.envelope import WorkcellEnvelope
from agents.safety.proposal import Intent, Proposal
from robots.core.message import Catalogue, Message, msg
from robots.site.robot import Scenes, Step
from robots.skills.check import total_duration_s

MOST_NAMED = 8
MOST_JOB_LINES = 5


def step_line(step: Step) -> Message:
    if step.skill.by_person:
        line = msg("{robot}, for you: {title}", robot=step.action.robot, title=step.title)
    else:
        line = msg("{robot}: {title}", robot=step.action.robot, title=step.title)
    return msg("{line} ({notes})", line=line, notes=list(step.forecast.notes)) if step.forecast.notes else line


def step_lines(proposal: Proposal) -> list[Message]:
    """Return the lines that say what a yes would start."""
    if proposal.intent.site_changes:
        return [msg("{line}", line=line) for line in proposal.intent.site_changes]
    if not proposal.steps:
        lifts = [msg("Lift the hold on {robots}.", robots=named(proposal.lifts))] * bool(proposal.lifts)
        pauses = [msg("Restart the dispatcher of {zones}.", zones=list(proposal.unpauses))] * bool(proposal.unpauses)
        return lifts + pauses + job_lines(proposal.jobs)
    if isinstance(proposal.envelope, WorkcellEnvelope):
        return workcell_card.in_full(proposal.envelope)
    if proposal.envelope:
        return [_share_line(robot, list(steps)) for robot, steps in groupby(proposal.steps, lambda s: s.action.robot)]
    return job_lines(proposal.jobs) + [step_line(step) for step in proposal.steps]


def named(robots: Sequence[str]) -> object:
    """Name a few robots, or count many."""
    return list(robots) if len(robots) <= MOST_NAMED else msg("{count} robots", count=len(robots))


def like_sets(jobs: Sequence[Job]) -> list[list[Job]]:
    """Group the jobs that one line can stand for. Those that a robot has in hand come first."""
    alike: dict[object, list[Job]] = {}
    for job in sorted(jobs, key=lambda job: (not job.has_load, not job.robot, job.id)):
        terms = (str(job.title), job.robots, job.priority, job.every_s, round(job.due_s / 60))
        alike.setdefault(job.id if job.robot else terms, []).append(job)
    return list(alike.values())


def job_lines(jobs: Sequence[Job]) -> list[Message]:
    """Return a line for each job, or for each set of like ones."""
    sets = like_sets(jobs)
    shown = sets if len(sets) <= MOST_JOB_LINES else sets[: MOST_JOB_LINES - 1]
    lines = [job_line(same[0], len(same)) for same in shown]
    if rest := sum(map(len, sets[len(shown) :])):
        lines.append(msg("and {count} more jobs, which “jobs” lists", count=rest))
    return lines


def job_line(job: Job, count: int = 1, *, brief: bool = False) -> Message:
    """Word a job, or so many like it, with its terms. In brief, the robots that may do it are not named."""
    terms = [msg("{robots} in {zones}", robots=named(job.robots), zones=job.zone)]
    terms = [msg("{robot}", robot=job.owner or msg("any robot"))] if brief or job.robot else terms
    terms += [msg("was taking its load") if job.load is Load.TAKING else msg("load aboard")] * job.has_load
    terms += [msg("{priority} priority", priority=Message(job.priority))] * (job.priority != "normal")
    terms += [msg("from {time}", time=job.due_text)] * bool(job.due_text and job.started_s is None)
    terms += [msg("every {time}", time=span(job.every_s))] if job.every_s else []
    title = msg("{title} ×{count}", title=job.title, count=count) if count > 1 else job.title
    return msg("{line} ({notes})", line=msg("Job {number}: {title}", number=job.id, title=title), notes=terms)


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


def terms_lines(intent: Intent) -> list[Message]:
    """Word an order's priority, start and repeats, if it has any."""
    lines = [msg("It has {priority} priority.", priority=Message(intent.priority))] * (intent.priority != "normal")
    if schedule := intent.schedule:
        lines.append(msg("It starts at {time}, or when its robot is next free.", time=schedule.due_text))
    if intent.any_of:
        lines.append(msg("It goes to whichever suits best: {robots}.", robots=named(intent.any_of)))
    if schedule and schedule.every_s:
        lines.append(msg("It repeats every {time}, until it is cancelled.", time=span(schedule.every_s)))
    return lines


def warnings(proposal: Proposal) -> list[Message]:
    """Return what the operator should know before a yes: risks, interruptions and lifted holds."""
    lines = [warning for step in proposal.every_step for warning in step.forecast.warnings]
    lines += [*proposal.intent.remarks, *terms_lines(proposal.intent)]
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
    if not proposal.steps or proposal.intent.any_of:
        return msg("may reroute, reassign and move idle robots aside") if proposal.jobs or proposal.steps else None
    if bounds := proposal.envelope:
        in_rounds = isinstance(bounds, WorkcellEnvelope)
        few = len(bounds.robots) <= (workcell_card.MOST_NAMED if in_rounds else MOST_NAMED)
        whom = list(bounds.robots) if few else msg("{count} robots", count=len(bounds.robots))
        where = msg("{robots} in {zones}", robots=whom, zones=bounds.zone)
        times = [msg("about {time}", time=span(bounds.expected_s)), msg("{time} at most", time=span(bounds.most_s))]
        freedom = msg("may reassign") if in_rounds else msg("may reroute, reassign and move idle robots aside")
        return msg("{parts}", parts=[where, *times[: 1 + in_rounds], freedom])
    robots = list(dict.fromkeys(step.action.robot for step in proposal.every_step))
    zones = list(dict.fromkeys(scenes[robot].zone.name for robot in robots))
    parts = [msg("{robots} in {zones}", robots=robots, zones=zones)]
    if len(robots) > 1:
        parts.append(msg("all at once") if proposal.intent.together else msg("one after the other"))
    drives = [step for step in proposal.every_step if step.forecast.path]
    others = (scene.robot for name, scene in scenes.items() if name not in robots)
    in_traffic = bool(drives) and any(robot.zone.name in zones and robot.kind.drives for robot in others)
    if (duration_s := total_duration_s(proposal.steps)) is None:
        parts.append(msg("until stopped"))
    elif duration_s:
        parts.append(msg("about {time}", time=span(duration_s)))
        if not in_traffic and (most_s := sum(proposal.allowance_s(step) or 0.0 for step in proposal.every_step)):
            parts.append(msg("{time} at most", time=span(most_s)))
    reroutes = any(s.forecast.reroutable or s.forecast.tree or s.action.robot in proposal.rerouting_s for s in drives)
    if in_traffic and reroutes:
        parts.append(msg("may wait, reroute and move idle robots"))
    elif in_traffic or reroutes:
        parts.append(msg("may reroute") if reroutes else msg("may wait and move idle robots"))
    return msg("{parts}", parts=parts)


def span(seconds: float) -> str:
    """Format a duration in seconds, minutes or hours."""
    if seconds >= 2 * 3600:
        return f"{seconds / 3600:.3g} h"
    return f"{max(1.0, seconds):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def proposal_text(proposal: Proposal, catalogue: Catalogue | None = None) -> str:
    lines = step_lines(proposal) + fallback_lines(proposal) + warnings(proposal)
    return "\n".join(line.render(catalogue) for line in lines)
