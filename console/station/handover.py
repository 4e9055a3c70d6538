"""The handover report: how things stand, and what the journal has of the shift."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from agents.alerts.board import AlertBoard
from agents.alerts.persistence import restored_board
from agents.dispatch.control import foremost
from agents.execution.carryover import orphans, starting_holds
from agents.execution.job_board import job_from
from agents.jobs import Job, JobState, Load
from agents.language.answers import shift
from agents.language.answers.figures import ScopedFigures
from agents.language.records import Records
from console.protocol import records
from console.protocol.jobs import JobView
from console.station.job_views import MOST_SHOWN, job_view
from grids.grid import Cell
from memory.figures.table import Scope
from memory.jobs import JobRecords
from memory.journal import Entry, Journal
from robots.core.clock import Clock
from robots.site.model import Site


@dataclass(frozen=True)
class HandoverState:
    """The part of the report that a running station knows better than its journal."""

    site: Site
    report: records.Handover
    open_incidents: frozenset[int] = frozenset()
    jobs: tuple[Job, ...] = ()
    """The open jobs."""
    laden: Mapping[str, Job | None] = field(default_factory=dict)
    """The robots that have a load, each with its job if that is known."""


def state_from_journal(journal: Journal, job_records: JobRecords, site: Site, clock: Clock) -> HandoverState:
    """Read how the last station left things, for a report while none runs."""
    keep_outs = {zone: cells for zone, cells in journal.keep_outs().items() if zone in site.zones}
    held = {*(journal.holds().keys() & site.robots.keys()), *starting_holds(journal, site)}
    report = base_report(site, clock, restored_board(journal, site, clock.now()), held, keep_outs)
    paused = sorted(str(e.ref) for e in journal.latest("dispatcher") if e.detail["paused"] and e.ref in site.zones)
    open_jobs = tuple(job for record in job_records.open() if (job := job_from(record, site)).is_open)
    last = (job_from(record, site) for record in job_records.last_with_load())
    laden = {job.robot: job for job in (*last, *open_jobs) if job.robot and _leaves_a_load(job)}
    return HandoverState(site, replace(report, paused=tuple(paused)), jobs=open_jobs, laden=laden)


def build_handover(state: HandoverState, journal: Journal) -> records.Handover:
    """Complete the report from the journal, on any thread. Raise `StoreError` if it cannot be read."""
    accepted = journal.last("handover")
    report = replace(
        _with_jobs(state),
        shift_began_s=accepted.at_s if accepted else journal.began_s(),
        supervisor=accepted.who if accepted else "",
        notes=tuple(
            records.Note(note.at_s, note.who, note.text) for note in journal.of_shifts("shift_note", earlier=1)
        ),
        orphans=tuple((orphan.name, orphan.text) for orphan in orphans(journal, state.site)),
        damage=tuple(entry.text for entry in journal.of_shifts("damage")),
        incidents=tuple(incident_rows(journal.incidents(state.open_incidents), state.open_incidents)),
    )
    # Jobs come and go by the second, so a change in them does not change the mark.
    alerts = sorted((alert.robot, alert.priority, alert.raised_s) for alert in report.alerts)
    watched = (report.shift_began_s, alerts, report.shelved, report.out_of_service, report.held, report.keep_outs)
    return replace(report, mark=hashlib.sha256(repr((watched, report.paused, report.notes)).encode()).hexdigest()[:12])


def summary_of(kept: Records, scope: Scope) -> records.ShiftSummary:
    """Sum a period up, on any thread. Raises `InputError` for a bad scope, and `StoreError`."""

    def texts(facts: Iterable[shift.Fact]) -> tuple[tuple[str, str], ...]:
        return tuple((str(subject), str(text)) for subject, text in facts)

    kept.catch_up()
    figures = ScopedFigures(kept, scope)
    worse = shift.getting_worse(figures)
    verdict = "" if worse else shift.TOO_LITTLE if worse is None else shift.NOTHING_WORSE
    return records.ShiftSummary(texts(shift.five_lines(figures)), texts(worse or ()), str(verdict))


def base_report(
    site: Site, clock: Clock, board: AlertBoard, held: Collection[str], keep_outs: Mapping[str, Collection[Cell]]
) -> records.Handover:
    """Make the part of the report that is the same whether a station runs or not."""
    by_s = round(clock.correction_s())
    return records.Handover(
        site=site.name,
        simulated=tuple(name for name, robot in site.robots.items() if robot.simulated),
        at_s=clock.now() + by_s,
        timezone=str(site.timezone or ""),
        alerts=tuple(
            records.OpenAlert(a.robot, a.priority.name.lower(), a.text, a.raised_s + by_s, a.state.value)
            for a in board.listed()
        ),
        shelved=tuple(
            records.ShelvedAlert(s.alert.robot, s.alert.text, s.why, s.who, s.until_s + by_s) for s in board.shelved()
        ),
        out_of_service=tuple(
            records.RobotOutOfService(o.robot, o.why, o.who, o.since_s) for o in board.out_of_service()
        ),
        held=tuple(sorted(held)),
        keep_outs={zone: tuple(sorted(cells)) for zone, cells in keep_outs.items() if cells},
    )


def _with_jobs(state: HandoverState) -> records.Handover:
    report = state.report

    def word(state: str) -> str:
        return "interrupted" if state == JobState.RUNNING and not report.live else str(state)

    def views(jobs: list[Job]) -> tuple[JobView, ...]:
        shown = foremost(jobs, MOST_SHOWN, report.at_s)
        return tuple(replace(job_view(job, report.at_s), state=word(job.state)) for job in shown)

    def load(robot: str, job: Job | None) -> records.LoadAboard:
        text = f"job {job.id}, {word(job.state)}: {job.title}" if job else "of no open job"
        return records.LoadAboard(robot, job.id if job else None, text)

    return replace(
        report,
        jobs=views([job for job in state.jobs if not job.every_s]),
        repeats=views([job for job in state.jobs if job.every_s]),
        job_counts=dict(Counter(word(job.state) for job in state.jobs)),
        loads=tuple(load(robot, state.laden[robot]) for robot in sorted(state.laden)),
    )


def _leaves_a_load(job: Job) -> bool:
    """Decide whether a job's robot may have its load. The simulator's own orders leave none once they have ended."""
    return job.has_load if job.is_open else job.load in (Load.ABOARD, Load.LEAVING) and job.source != "routine"


def incident_rows(entries: list[Entry], still_open: Collection[int]) -> Iterator[records.ShiftIncident]:
    by_incident: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_incident[int(entry.ref or 0)].append(entry)
    for number, history in by_incident.items():
        found = next((e for e in reversed(history) if "cause" in e.detail), None)
        cause, summary = (found.detail["cause"], found.text) if found else ("unknown", "")
        end = next((e for e in history if "seconds" in e.detail), None)
        outcome = end.text if end else "open" if number in still_open else "interrupted"
        took_s = round(end.detail["seconds"], 1) if end and outcome == "recovered" else None
        yield records.ShiftIncident(number, history[0].robot or "", history[0].at_s, cause, outcome, took_s, summary)
