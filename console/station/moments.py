"""Rebuilds a moment of the past from the store, as the values that a console is sent of the present."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, groupby

from agents.alerts.lifecycle import HAZARD
from agents.alerts.persistence import board_from
from agents.dispatch.control import foremost
from agents.execution.job_board import job_from
from agents.execution.stock import counted
from backends.errors import InputError
from console.protocol.events import FleetUpdate, Moment, RobotView, Said
from console.protocol.jobs import JobsUpdate, JobView
from console.protocol.replay import (
    LAG_S,
    LONGEST_TIMELINE_S,
    Gap,
    PastRobot,
    PastSite,
    ReadMoment,
    ReadTimeline,
    Timeline,
)
from console.protocol.site_edits import ClosedAreaView
from console.station.job_views import MOST_SHOWN, job_view
from console.station.replay_recorder import past_site, site_codec
from grids.frame import nearest_cell
from memory.figures.periods import past_time_s, resolve_period
from memory.figures.table import Scope
from memory.journal import Entry
from memory.replay import ReplayRecords, Standing
from memory.store import Store
from memory.tracks import RobotAt, Tracks
from robots.core.state import AUTONOMOUS
from robots.site.model import Site

TRAIL_S = 60.0
MOST_LINES, LINES_FROM_S = 40, 12 * 3600.0
TIMELINE_STEPS, SHORTEST_TIMELINE_S = 400, 60.0
_STATE_WORDS = {"in_traffic": "waits for", "held": "HELD", "stuck": "HALTED", "silent": "UNKNOWN"}
_STATE_WORDS |= {"out_of_service": "OUT"}
_UNLISTED = PastRobot("", "", False, 0.0)


class MomentReader:
    """Answers one console's requests, off the loop. Its methods raise `InputError` and `StoreError`."""

    def __init__(self, store: Store) -> None:
        self._store, self._records, self._tracks = store, ReplayRecords(store), Tracks(store)
        self._site: PastSite | None = None

    def moment(self, request: ReadMoment, site: Site, now_s: float) -> Moment:
        at_s, marked = self.time_of(request, site, now_s)
        then, kept, tracks = self._site_at(at_s, site), self._records.standing(at_s), self._tracks.at(at_s)
        standing = kept or Standing([], Counter())
        jobs = _jobs(standing, then, site, at_s)
        robot = marked or request.robot
        trail = self._tracks.between(at_s - TRAIL_S, at_s, robot) if robot else []
        lines = self._records.lines(at_s - LINES_FROM_S, at_s, MOST_LINES)
        return Moment(
            request.id,
            _fleet(tracks, standing.entries, jobs.jobs, then, at_s),
            jobs,
            tuple(Said(line.at_s, line.kind, line.text, line.who) for line in lines),
            site=None if then.since_s == request.known_site_s else then,
            trail_of=robot,
            trail=tuple(cell for cell, _ in groupby(nearest_cell(point.position) for point in trail if point.position)),
            gap=None if tracks else Gap(*self._records.gap(at_s)),
            marked_robot=marked,
            is_pruned=kept is None,
            is_newest=at_s >= now_s - LAG_S,
        )

    def timeline(self, request: ReadTimeline, now_s: float) -> Timeline:
        if not SHORTEST_TIMELINE_S <= request.length_s <= LONGEST_TIMELINE_S:
            raise InputError("timeline", "", "A timeline is from a minute to a week long.")
        around_s = _past(request.around_s, now_s)
        first_s = min(around_s, self._records.gap(0.0)[1] or around_s)
        until_s = min(now_s, max(around_s + request.length_s / 2, first_s + request.length_s))
        since_s = min(max(first_s, until_s - request.length_s), until_s - SHORTEST_TIMELINE_S)
        period = since_s, until_s, (until_s - since_s) / TIMELINE_STEPS
        activity, marks = self._records.activity(*period), self._records.marks(*period)
        return Timeline(request.id, since_s, until_s, tuple(activity), tuple(marks))

    def time_of(self, request: ReadMoment, site: Site, now_s: float) -> tuple[float, str | None]:
        """Return the time that a request means, and the robot of the mark that it has sought."""
        at_s = _past(self._typed_s(request.words, site, now_s) if request.words else request.at_s, now_s)
        if request.seek == "incident":
            found = self._records.nearest_mark(at_s, later=False, incident_of=request.robot)
        elif request.seek:
            later = request.seek == "next"
            if not (found := self._records.nearest_mark(at_s if later else at_s - LAG_S - 0.01, later=later)):
                raise InputError("replay", "", f"No {'later' if later else 'earlier'} alert or stop is on record.")
        else:
            found = None
        return (_past(found[0] + LAG_S, now_s), found[1]) if found else (at_s, None)

    def _typed_s(self, words: str, site: Site, now_s: float) -> float:
        """Read a time, or else a period, which stands for its start."""
        with suppress(InputError):
            return past_time_s(words, now_s, site.timezone)
        with suppress(InputError):
            period = Scope(words.strip().removesuffix(" ago"))
            return resolve_period(self._store, period, now_s, site.timezone).since_s or 0.0
        raise InputError("time", "", "That is no time. Try 11:55, yesterday 23:10 or 10 min ago.")

    def _site_at(self, at_s: float, site: Site) -> PastSite:
        if (version_s := self._records.site_version_s(at_s)) is None:  # The store has not been writable yet.
            return past_site(site)
        if self._site is None or self._site.since_s != version_s:
            described = site_codec().validate_json(self._records.site_description(version_s))
            self._site = replace(described, since_s=version_s)
        return self._site


def _past(at_s: float, now_s: float) -> float:
    if not at_s >= 0:
        raise InputError("time", "", "A time is counted in seconds from 1970.")
    return min(at_s, now_s - LAG_S)


def _jobs(standing: Standing, then: PastSite, site: Site, at_s: float) -> JobsUpdate:
    # A record with no robots means all that its zone had.
    crews = {zone.name: [name for name, robot in then.robots.items() if robot.zone == zone.name] for zone in then.zones}
    records = (entry.detail for entry in standing.entries if entry.kind == "job")
    jobs = [job_from({"robots": crews.get(record.get("zone", "")), **record}, site) for record in records]
    counts = standing.job_counts.copy()
    counts["waiting"] += (scheduled := counts.pop("scheduled", 0))
    shown = tuple(job_view(job, at_s) for job in foremost(jobs, MOST_SHOWN, at_s))
    return JobsUpdate(shown, counts.total(), dict(counts), scheduled)


def _fleet(
    tracks: Sequence[RobotAt], entries: Sequence[Entry], jobs: Sequence[JobView], then: PastSite, at_s: float
) -> FleetUpdate:
    board = board_from(entries, {name: robot.zone for name, robot in then.robots.items()}, at_s)
    hazards = {alert.robot for alert in board.listed() if alert.topic == HAZARD and not alert.cleared}
    titles = {job.id: job.route or job.title for job in jobs}
    robots = (_robot(at, then.robots.get(at.robot, _UNLISTED), titles, is_hazard=at.robot in hazards) for at in tracks)
    closed, numbers = [entry for entry in entries if entry.kind == "keep_out" and entry.detail["cells"]], count(1)
    return FleetUpdate(
        at_s,
        tuple(robots),
        board.listed(),
        {zone: counted(zone, initial, entries) for zone, initial in then.stock.items()},
        {str(entry.ref): tuple(map(tuple, entry.detail["cells"])) for entry in closed},
        model="",
        flood=board.flood,
        shelved=board.shelved(),
        out_of_service=board.out_of_service(),
        paused=tuple(str(entry.ref) for entry in entries if entry.kind == "dispatcher" and entry.detail["paused"]),
        closed_areas=tuple(
            ClosedAreaView(next(numbers), str(entry.ref), cells, area["reason"], area["by"], area["until_s"])
            for entry in closed
            for area in entry.detail.get("areas", ())
            if (cells := tuple(map(tuple, area["cells"])))
        ),
    )


def _robot(at: RobotAt, listed: PastRobot, titles: Mapping[int, str], *, is_hazard: bool) -> RobotView:
    waits_for = at.waits_for if at.state == "in_traffic" else None
    return RobotView(
        id=at.robot,
        kind=listed.kind,
        zone=at.zone,
        simulated=listed.simulated,
        fresh=at.state != "silent",
        age_s=None,
        battery=None if at.battery is None else round(at.battery),
        battery_low=at.battery is not None and at.battery < listed.low_battery,
        state="HAZARD" if is_hazard else _STATE_WORDS.get(at.state, at.state),
        posture=None,
        mode=AUTONOMOUS,
        moving=at.state == "working",
        held=at.state == "held",
        stop_confirmed=None,
        task=" · ".join(filter(None, [waits_for, titles.get(at.job or 0)])),
        queued=0,
        awaits_person=False,
        position=at.position,
        heading_deg=at.heading_deg,
        carrying=at.carrying,
        path=(),
        job=at.job,
        waits_for=waits_for,
    )
