"""Answers about the past: what happened, where a robot was, and who did something."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from agents.language.answers.figures import ScopedFigures, jobs_line
from agents.language.question import Deed, Question, When
from agents.language.records import Records
from agents.safety.card_text import named
from grids.frame import nearest_cell
from memory.figures.table import Scope
from memory.history import WORK_SOURCES
from memory.journal import Entry, EntryKind
from memory.tracks import RobotAt
from robots.core.message import Message, msg

MOST_EVENTS, MOST_AUTHORS, MOST_ROBOTS = 8, 3, 8
AROUND_S = 120.0
"""What happened at a moment is what happened this near to it."""
Lines = Iterator[Message]
_DEEDS: dict[Deed, tuple[EntryKind, ...]] = {
    "closed": ("keep_out",),
    "stopped": ("held",),
    "resumed": ("released",),
    "service": ("out_of_service", "in_service"),
    "acknowledged": ("acknowledged",),
    "accepted": ("handover",),
}
_NOTABLE: tuple[EntryKind, ...] = (
    *("alert", "incident", "hazard", "held", "released", "keep_out", "out_of_service", "in_service"),
    *("handover", "shift_note", "note", "closed", "damage"),
)
_KIND_WORDS = {
    "alert": msg("alert"),
    "incident": msg("incident"),
    "acknowledged": msg("acknowledged"),
    "out_of_service": msg("out of service"),
    "shift_note": msg("note"),
}
_STATES = {
    "working": msg("working"),
    "in_traffic": msg("in traffic"),
    "charging": msg("charging"),
    "idle": msg("idle"),
    "held": msg("on hold"),
    "stuck": msg("stuck"),
    "out_of_service": msg("out of service"),
    "silent": msg("not connected"),
}


def events(figures: ScopedFigures, question: Question) -> Lines:
    """Give the counts, and then the latest entries that matter. Jobs that ended fill the room that is left."""
    records, when = figures.records, question.when
    if when.is_a_moment:
        at_s = records.moment_s(when)
        figures = replace(
            figures, scope=replace(figures.scope, since_s=max(0.0, at_s - AROUND_S), until_s=at_s + AROUND_S)
        )
    yield figures.heading(question.robots)
    if len(question.robots) < 2:
        incidents = figures.total("failures")["incidents"]
        yield msg("Jobs: {facts}. Incidents: {count}.", facts=jobs_line(figures.total("jobs")), count=incidents)
    notable = _together(_entries(figures, question, _NOTABLE))
    room = MOST_EVENTS - len(notable)
    ended = [[entry] for entry in _entries(figures, question, ("job",)) if _ends_work(entry)]
    jobs = ended[-room:] if room > 0 else []
    if len(ended) > room:
        yield msg("The latest events:")
    for group in sorted([*notable[-MOST_EVENTS:], *jobs], key=lambda group: group[0].at_s):
        yield _event(group, records)


def author(figures: ScopedFigures, question: Question) -> Lines:
    """Say who last did something, newest first. With no period it may have been in any shift."""
    if question.when == When():
        figures = replace(figures, scope=replace(figures.scope, period="all"))
    yield figures.heading(question.robots)
    assert question.deed is not None
    found = _entries(figures, question, _DEEDS[question.deed])
    if question.deed == "closed":
        found = _closings(found, figures)
    for group in _together(found)[: -MOST_AUTHORS - 1 : -1]:
        yield _event(group, figures.records)
    if not found:
        yield msg("Nothing like that is on record.")


def whereabouts(records: Records, question: Question) -> Lines:
    if not question.when.is_a_moment:
        yield msg("At what time? Ask it with “at 11:56” or “10 minutes ago”.")
        return
    at_s, site = records.moment_s(question.when), records.site
    known = {point.robot: point for point in records.robots_at(at_s)}
    robots = question.robots or tuple(site.robots_in(question.zone) if question.zone else site.robots)
    yield msg("At {time}:", time=f"{datetime.fromtimestamp(at_s, site.timezone):%Y-%m-%d %H:%M:%S}")
    if known.keys().isdisjoint(robots):
        yield msg("{robots}: nothing is on record for that time.", robots=named(robots))
        return
    for robot in robots[:MOST_ROBOTS]:
        facts = _facts(known[robot], records) if robot in known else [msg("not recorded")]
        yield msg("{robot}: {facts}.", robot=robot, facts=facts)
    if more := len(robots[MOST_ROBOTS:]):
        yield msg("and {count} more", count=more)


def _facts(point: RobotAt, records: Records) -> list[Message]:
    facts = [msg("position unknown")]
    if point.position:
        cell, zone = nearest_cell(point.position), records.site.zones.get(point.zone)
        if zone and (place := zone.place_at(cell)):
            facts = [msg("at {place} {cell} in {zone}", place=place, cell=cell, zone=point.zone)]
        else:
            facts = [msg("at {cell} in {zone}", cell=cell, zone=point.zone)]
            facts += [msg("nearest to {place}", place=point.place)] * bool(point.place)
    facts.append(_STATES[point.state])
    facts += [msg("waiting for {robot}", robot=point.waits_for)] * bool(point.waits_for)
    facts += [msg("job {number}", number=point.job)] * bool(point.job)
    facts += [msg("carrying {count}", count=point.carrying)] * bool(point.carrying)
    return facts + ([] if point.battery is None else [msg("battery {battery} %", battery=round(point.battery))])


def _entries(figures: ScopedFigures, question: Question, kinds: Sequence[EntryKind]) -> list[Entry]:
    found = figures.records.entries(kinds, figures.scope, question.robots)
    if zone := figures.scope.zone:
        robots = figures.records.site.robots_in(zone)
        return [entry for entry in found if entry.robot in robots or (entry.kind, entry.ref) == ("keep_out", zone)]
    return found


def _ends_work(entry: Entry) -> bool:
    return entry.detail["state"] in ("done", "failed") and entry.detail["source"] in WORK_SOURCES


def _closings(entries: Sequence[Entry], figures: ScopedFigures) -> list[Entry]:
    """Pick the entries that closed cells, or the place's cell. Each entry lists all that its zone has closed."""
    records, scope, closings = figures.records, figures.scope, []
    before = records.entries(["keep_out"], Scope(since_s=0.0, until_s=records.resolved(scope).since_s))
    closed = {entry.ref: _cells(entry) for entry in before if entry not in entries}
    for entry in entries:
        added, closed[entry.ref] = _cells(entry) - closed.get(entry.ref, set()), _cells(entry)
        zone = records.site.zones.get(entry.ref or "")
        place = zone.places.get(scope.place or "") if zone else None
        if (place is not None and place.cell in added) if scope.place else added:
            closings.append(entry)
    return closings


def _cells(entry: Entry) -> set[tuple[int, int]]:
    return {(row, col) for row, col in entry.detail["cells"]}


def _together(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Join what one act wrote for several robots, as a stop of all does."""
    return [list(group) for _, group in groupby(entries, lambda e: (round(e.at_s), e.kind, e.who, e.text))]


def _event(group: Sequence[Entry], records: Records) -> Message:
    entry, timezone = group[0], records.site.timezone
    moment, today = (datetime.fromtimestamp(at_s, timezone) for at_s in (entry.at_s, records.now_s))
    time = moment.strftime("%H:%M" if moment.date() == today.date() else "%Y-%m-%d %H:%M")
    text: object = entry.text
    if entry.kind in _KIND_WORDS:
        text = msg("{name}: {text}", name=_KIND_WORDS[entry.kind], text=text)
    if not (robots := list(dict.fromkeys(each.robot for each in group if each.robot))):
        return msg("{time} {who}: {text}", time=time, who=entry.who, text=text)
    if any(entry.kind in kinds for kinds in _DEEDS.values()):
        text = msg("{text}, by {who}", text=text, who=entry.who)
    return msg("{time} {who}: {text}", time=time, who=named(robots), text=text)
