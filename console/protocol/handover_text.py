"""The handover report as text, for the screen and for `watchfloor report`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median
from zoneinfo import ZoneInfo

from console.protocol.figures import duration_text
from console.protocol.jobs import JobView
from console.protocol.records import FleetGoal, Handover, ShiftIncident

MOST_CELLS_SHOWN = 12
MOST_ROBOTS_SHOWN = 6


@dataclass(frozen=True)
class HandoverSection:
    """One titled table of the report."""

    title: str
    rows: tuple[tuple[str, str], ...]
    """Each row's subject and text."""
    summary: str = ""
    urgent: bool = False
    is_counted: bool = True

    @property
    def heading(self) -> str:
        if not self.is_counted:
            return f"{self.title}: {self.summary}".rstrip()
        return f"{self.title}: {len(self.rows) or 'none'}{self.summary}"


def heading_lines(report: Handover) -> list[str]:
    """Word the lines above the sections: the site, the time and whose shift it is."""
    day = _at_the_site(report.at_s, report).strftime("%a %d %b %Y %H:%M %Z")
    lines = [f"Handover of {report.site}, {day}" + f" ({len(report.simulated)} SIMULATED)" * bool(report.simulated)]
    if report.shift_began_s is not None:
        holder = f"accepted by {report.supervisor}" if report.supervisor else "not yet handed over"
        lines.append(f"Shift since {_when(report.shift_began_s, report)}, {holder}.")
    return lines + ["NOT LIVE: no station runs. This is how the last one left things."] * (not report.live)


def opening(report: Handover) -> list[HandoverSection]:
    """Word the shift's figures, which come before the `sections`."""
    summary = report.summary
    return [
        HandoverSection("The shift", summary.lines, is_counted=False),
        HandoverSection("Getting worse", summary.worse, summary.verdict, bool(summary.worse), is_counted=False),
    ]


def sections(report: Handover) -> list[HandoverSection]:
    """Word how things stand, in the order in which it is shown."""

    def when(at_s: float) -> str:
        return _when(at_s, report)

    alerts = ((a.robot, f"{a.priority.upper()} {a.text}; since {when(a.raised_s)}, {a.state}") for a in report.alerts)
    shelved = ((s.robot, f"{s.text}; until {when(s.until_s)}, by {s.by}: {s.reason}") for s in report.shelved)
    out = ((o.robot, f"since {when(o.since_s)}, by {o.by}: {o.reason}") for o in report.out_of_service)
    incidents = ((when(i.opened_s), _incident(i)) for i in report.incidents)
    took_s = [i.resolved_after_s for i in report.incidents if i.resolved_after_s is not None]
    resolved = (
        f"; {len(took_s)} resolved, median {duration_text(median(took_s))}, longest {duration_text(max(took_s))}"
        if took_s
        else ""
    )
    rare = (
        HandoverSection("Lost from the store", tuple(("store", text) for text in report.damage), urgent=True),
        HandoverSection("No longer in the site file", report.orphans, urgent=True),
    )
    return [
        *(section for section in rare if section.rows),
        HandoverSection("Open alerts", tuple(alerts), urgent=bool(report.alerts)),
        HandoverSection("Shelved alerts", tuple(shelved)),
        HandoverSection("Out of service", tuple(out)),
        HandoverSection("On hold", tuple((robot, "until a new order or “resume”") for robot in report.held)),
        HandoverSection(
            "Zones with keep-outs", tuple((zone, _cells(cells)) for zone, cells in report.keep_outs.items())
        ),
        HandoverSection("Paused dispatchers", tuple((zone, "until “resume”") for zone in report.paused)),
        HandoverSection("Loads aboard", tuple((load.robot, load.text) for load in report.loads)),
        HandoverSection("Goals", tuple((goal.zone, _goal(goal)) for goal in report.goals)),
        HandoverSection("Notes", tuple((when(note.at_s), f"{note.by}: {note.text}") for note in report.notes)),
        HandoverSection("Incidents", tuple(incidents), resolved),
        HandoverSection("Repeating jobs", tuple(map(_job, report.repeats))),
        _jobs(report),
    ]


def _jobs(report: Handover) -> HandoverSection:
    counts = ", ".join(f"{count} {state}" for state, count in report.job_counts.items())
    is_cut = sum(report.job_counts.values()) > len(report.jobs) + len(report.repeats)
    return HandoverSection("Jobs", tuple(map(_job, report.jobs)), f" shown; in all {counts}" * is_cut)


def _job(job: JobView) -> tuple[str, str]:
    notes = ", ".join((job.robot or f"any robot in {job.zone}", *job.terms, *[f"ref {job.ref}"] * bool(job.ref)))
    return f"#{job.id}", f"{job.state}: {job.title} ({notes}); by {job.by}" + f". {job.reason}" * bool(job.reason)


def _goal(goal: FleetGoal) -> str:
    crew = ", ".join(goal.robots) if len(goal.robots) <= MOST_ROBOTS_SHOWN else f"{len(goal.robots)} robots"
    rest = f"with {crew}" if goal.state == "running" else "“finish the goal” proposes them"
    return f"{goal.state}: {goal.title}; tasks left: {goal.tasks_left}, {rest}"


def _incident(incident: ShiftIncident) -> str:
    took = "" if incident.resolved_after_s is None else f" in {duration_text(incident.resolved_after_s)}"
    return f"#{incident.number} {incident.robot}, {incident.cause.replace('_', ' ')}: {incident.outcome}{took}"


def _cells(cells: tuple[tuple[int, int], ...]) -> str:
    more = f" and {len(cells) - MOST_CELLS_SHOWN} more" * (len(cells) > MOST_CELLS_SHOWN)
    return " ".join(f"({row},{col})" for row, col in cells[:MOST_CELLS_SHOWN]) + more


def _when(at_s: float, report: Handover) -> str:
    moment = _at_the_site(at_s, report)
    return moment.strftime("%H:%M" if moment.date() == _at_the_site(report.at_s, report).date() else "%d %b %H:%M")


def _at_the_site(at_s: float, report: Handover) -> datetime:
    return datetime.fromtimestamp(at_s, UTC).astimezone(ZoneInfo(report.timezone) if report.timezone else None)
