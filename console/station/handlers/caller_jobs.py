"""Takes the jobs that an API caller proposes: they are checked off the station's loop, and stored in one go on it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agents.dispatch.requests import JobMaker, JobRequest
from agents.execution.job_board import MOST_OPEN
from agents.jobs import Job
from agents.journal_writer import UNWRITABLE
from console.protocol.callers import CallRefused, JobsProposed, JobTaken
from console.protocol.jobs import NewJob
from console.station.job_views import job_view
from robots.core.action import Unfit

if TYPE_CHECKING:
    from console.station.station import Station

MOST_OPEN_FOR_CALLERS = MOST_OPEN // 2
"""Callers cannot fill the board. The rest of it is kept for people and scripts."""
_NOT_WRITTEN = CallRefused("unavailable", str(UNWRITABLE))
_FULL = CallRefused("too_many", f"No caller can add a job while {MOST_OPEN_FOR_CALLERS:,} are open.")


@dataclass(frozen=True)
class CheckedJobs:
    """Proposed jobs after their check."""

    wanted: Sequence[NewJob]
    drafts: Sequence[Job | CallRefused]
    known: Mapping[int, Job]
    """By number, the jobs that had one of their refs already."""
    maker: JobMaker
    """It tells which version of the site they were checked against."""


class CallerJobs:
    """Takes one caller's jobs. Of several with one `ref`, the first to reach the loop is the job."""

    def __init__(self, station: Station, caller: str) -> None:
        self._station, self._board, self._caller = station, station.fleet.board, caller

    def check(self, wanted: Sequence[NewJob], maker: JobMaker) -> CheckedJobs:
        """Check each job, on any thread and with no effect. Raises `StoreError`."""
        known = self._board.find_all({number for job in wanted if (number := self._board.refs.get(job.ref or ""))})
        return CheckedJobs(wanted, [self._draft(job, maker) for job in wanted], known, maker)

    def admit(self, checked: CheckedJobs) -> JobsProposed | CallRefused:
        """Put the new jobs on the board, on the station's loop. A job that is answered as taken is on disk."""
        station, drafts = self._station, checked.drafts
        if station.shutting_down:
            return CallRefused("unavailable", "The station is shutting down.")
        if not station.journal_writer.commit():
            return _NOT_WRITTEN
        if checked.maker is not station.dispatcher.maker:
            drafts = [self._draft(job, station.dispatcher.maker) for job in checked.wanted]
        earlier = [self._earlier(job.ref, checked.known) for job in checked.wanted]
        new = {place: job for place, job in enumerate(drafts) if isinstance(job, Job) and not earlier[place]}
        places = list(new)[: max(0, MOST_OPEN_FOR_CALLERS - len(self._board.open))]
        made = station.dispatcher.admit([new[place] for place in places], "api", self._caller) if places else []
        if station.journal_writer.fault:
            return CallRefused("unavailable", f"{UNWRITABLE} The job may be on the board: send the same `ref` again.")
        taken, first_places = (
            dict(zip(places, made, strict=True)),
            {job.id: p for p, job in zip(places[::-1], made[::-1], strict=True)},
        )
        now_s, outcomes = station.calendar.now(), list[JobTaken | CallRefused]()
        for place, draft in enumerate(drafts):
            if (job := earlier[place] or taken.get(place)) is None:
                outcomes.append(draft if isinstance(draft, CallRefused) else _FULL)
            elif (job.source, job.sent_by) == ("api", self._caller):
                outcomes.append(JobTaken(job_view(job, now_s), first_places.get(job.id) == place))
            else:
                outcomes.append(CallRefused("conflict", f"That `ref` belongs to job {job.id}, which another has sent."))
        return JobsProposed(tuple(outcomes))

    def _draft(self, wanted: NewJob, maker: JobMaker) -> Job | CallRefused:
        try:
            maker.check_possible(
                job := maker.job(JobRequest(**vars(wanted)), "api", self._caller, self._station.calendar.now())
            )
        except Unfit as unfit:
            return CallRefused("invalid", " ".join(map(str, unfit.reasons)))
        return job

    def _earlier(self, ref: str | None, known: Mapping[int, Job]) -> Job | None:
        """Find the job that has this `ref`. The store is asked again only if that job changed since the check."""
        if (number := self._board.refs.get(ref or "")) is None:
            return None
        if (job := known.get(number)) and not job.is_open:
            return job
        return self._board.find_all([number]).get(number)
