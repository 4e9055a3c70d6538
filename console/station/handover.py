"""Puts the handover report together: how things stand, and what the journal has of the shift."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from agents.alerts.board import AlertBoard
from agents.alerts.persistence import restored_board
from agents.execution.carryover import orphans, starting_holds
from console.protocol import records as shown
from grids.grid import Cell
from memory.journal import Entry, Journal
from robots.core.clock import Clock
from robots.site.model import Site

if TYPE_CHECKING:
    from agents.dispatch.manager import Manager
    from agents.execution.fleet import Fleet
    from agents.execution.robot_agent import RobotAgent
    from agents.incidents.manager import IncidentManager


@dataclass(frozen=True)
class LiveState:
    """The part of the report that a running station knows better than its journal."""

    site: Site
    report: shown.Handover
    open_incidents: frozenset[int] = frozenset()


def live_state_of(
    site: Site, clock: Clock, fleet: "Fleet", manager: "Manager", board: AlertBoard, incidents: "IncidentManager"
) -> LiveState:
    """On the station's loop."""
    held = [name for name, agent in fleet.agents.items() if agent.link.held]
    report = _report(site, clock, board, held, fleet.keep_outs.cells)
    missions = tuple(mission for agent in fleet.agents.values() for mission in _missions(agent))
    numbers = frozenset(incident.number for incident in incidents.open.values())
    return LiveState(
        site, replace(report, live=True, missions=missions, goals=tuple(_goals(manager, fleet, clock))), numbers
    )


def last_state_in(journal: Journal, site: Site, clock: Clock) -> LiveState:
    """As the last station left it."""
    keep_outs = {zone: cells for zone, cells in journal.keep_outs().items() if zone in site.zones}
    held = {*(journal.holds().keys() & site.robots.keys()), *starting_holds(journal, site)}
    report = _report(site, clock, restored_board(journal, site, clock.now()), held, keep_outs)
    missions = (
        shown.MissionRow(e.robot or "several", e.text.removeprefix(f"{e.robot}: "), "interrupted", e.who)
        for e in journal.unended()
    )
    return LiveState(site, replace(report, missions=tuple(missions)))


def completed(standing: LiveState, journal: Journal) -> shown.Handover:
    """From any thread. Raises `StoreError`."""
    accepted = journal.last("handover")
    report = replace(
        standing.report,
        shift_began_s=accepted.at_s if accepted else journal.began_s(),
        supervisor=accepted.who if accepted else "",
        notes=tuple(shown.Note(note.at_s, note.who, note.text) for note in journal.of_shifts("shift_note", earlier=1)),
        orphans=tuple((orphan.name, orphan.text) for orphan in orphans(journal, standing.site)),
        damage=tuple(entry.text for entry in journal.of_shifts("damage")),
        incidents=tuple(_incidents(journal.incidents(standing.open_incidents), standing.open_incidents)),
    )
    # Missions come and go by the second, so they do not count as news.
    alerts = sorted((alert.robot, alert.priority, alert.raised_s) for alert in report.alerts)
    news = (report.shift_began_s, alerts, report.shelved, report.out_of_service, report.held, report.keep_outs)
    return replace(report, mark=hashlib.sha256(repr((news, report.notes)).encode()).hexdigest()[:12])


def _report(
    site: Site, clock: Clock, board: AlertBoard, held: Collection[str], keep_outs: Mapping[str, Collection[Cell]]
) -> shown.Handover:
    by_s = round(clock.correction_s())
    return shown.Handover(
        site=site.name,
        simulated=tuple(name for name, robot in site.robots.items() if robot.simulated),
        at_s=clock.now() + by_s,
        alerts=tuple(
            shown.OpenAlert(a.robot, a.priority.name.lower(), a.text, a.raised_s + by_s, a.state.value)
            for a in board.listed()
        ),
        shelved=tuple(
            shown.ShelvedAlert(s.alert.robot, s.alert.text, s.why, s.who, s.until_s + by_s) for s in board.shelved()
        ),
        out_of_service=tuple(shown.RobotOutOfService(o.robot, o.why, o.who, o.since_s) for o in board.out_of_service()),
        held=tuple(sorted(held)),
        keep_outs={zone: tuple(sorted(cells)) for zone, cells in keep_outs.items() if cells},
    )


def _goals(manager: "Manager", fleet: "Fleet", clock: Clock) -> Iterator[shown.FleetGoal]:
    from console.station.views import goal_progress, unfinished_goals

    for goal in goal_progress(manager, clock):
        if goal.outcome is None:
            yield shown.FleetGoal(goal.zone, str(goal.title), "running", goal.total - goal.done, tuple(goal.crew))
    for zone, (title, left) in unfinished_goals(manager, fleet, clock).items():
        yield shown.FleetGoal(zone, str(title), "unfinished", left)


def _missions(agent: "RobotAgent") -> Iterator[shown.MissionRow]:
    for place, job in enumerate(agent.jobs):
        waits = place or (job.after and job.after.progress == "running")
        task = ", then ".join(str(step.title) for step in job.steps)
        yield shown.MissionRow(agent.robot.id, task, "queued" if waits else "running", job.work.authorisation.by)


def _incidents(entries: list[Entry], still_open: Collection[int]) -> Iterator[shown.ShiftIncident]:
    stories: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        stories[int(entry.ref or 0)].append(entry)
    for number, story in stories.items():
        cause = next((e.detail["cause"] for e in reversed(story) if "cause" in e.detail), "unknown")
        end = next((e for e in story if "seconds" in e.detail), None)
        outcome = end.text if end else "open" if number in still_open else "interrupted"
        took_s = round(end.detail["seconds"], 1) if end and outcome == "recovered" else None
        yield shown.ShiftIncident(number, story[0].robot or "", story[0].at_s, cause, outcome, took_s)
