"""The journal as API callers read it: events in order, and incidents. Any thread may call the functions."""

from collections.abc import Collection
from typing import get_args

from agents.alerts.board import Happening
from agents.execution.job_board import job_from
from console.protocol import callers
from console.station.handover import incident_rows
from console.station.job_views import job_view
from memory.journal import Entry, Journal
from robots.site.model import Site

_TYPES: dict[str, callers.RecordType] = {
    "job": "job",
    "incident": "incident",
    **dict.fromkeys(get_args(Happening), "alert"),
    **dict.fromkeys(("held", "released", "out_of_service", "in_service"), "hold"),
    **dict.fromkeys(("started", "closed", "damage"), "station"),
}
"""The kinds of entry that callers hear of. What operators typed or noted is not among them."""
_ALERT_WORDS = {"alert": "raised", "alert_changed": "changed"}
_LARGEST = 2**62
_GONE = "Events after that id may have been deleted, or it is of another store. List the jobs, and go on from now."


def record_page(journal: Journal, after: int | None, site: Site) -> callers.RecordPage | callers.CallRefused:
    """Read the events that follow an id. After 0 come the oldest that are kept. Raises `StoreError`."""
    if after is None:
        return callers.RecordPage((), journal.last_seq())
    after = min(max(after, 0), _LARGEST)
    through = journal.last_seq(at_least=after)
    page = journal.of_kinds(_TYPES, after, through, callers.MOST_LISTED)
    if after and (through < after or journal.was_pruned_after(after)):
        return callers.CallRefused("gone", _GONE)
    events = tuple(_event(seq, entry, site) for seq, entry in page)
    return callers.RecordPage(events, events[-1].id if len(events) == callers.MOST_LISTED else through)


def incident_list(
    journal: Journal, request: callers.ListIncidents, still_open: Collection[int]
) -> callers.IncidentList:
    """Raises `StoreError`."""
    before = _LARGEST if request.before is None else min(max(request.before, 0), _LARGEST)
    entries = journal.incidents_before(before, min(max(request.most, 1), callers.MOST_LISTED))
    return callers.IncidentList(tuple(sorted(incident_rows(entries, still_open), key=lambda row: -row.number)))


def _event(seq: int, entry: Entry, site: Site) -> callers.RecordedEvent:
    what, job, alert, incident = _ALERT_WORDS.get(entry.kind, entry.kind), None, entry.detail.get("alert", {}), None
    if entry.kind == "job":
        job = job_view(job_from(entry.detail, site), entry.at_s)
        what = job.state
    elif entry.kind == "incident":
        what = "closed" if "seconds" in entry.detail else "diagnosed" if "cause" in entry.detail else "opened"
        incident = int(entry.ref or 0)
    values = (entry.at_s, entry.who, entry.robot, entry.text, job, alert.get("id"), incident or alert.get("incident"))
    return callers.RecordedEvent(seq, _TYPES[entry.kind], what, *values)
