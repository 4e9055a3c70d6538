"""Jobs as the values that consoles are sent. Any thread may call the functions."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from datetime import datetime, tzinfo
from functools import partial

from agents.dispatch.control import foremost
from agents.dispatch.dispatcher import Dispatcher
from agents.execution.fleet import Fleet
from agents.jobs import Job, JobState
from agents.worker import Worker
from console.protocol.jobs import JobsUpdate, JobView
from robots.core.text import without_accents

MOST_SHOWN = 200
KEPT_ENDED = 5
RUNNING_EVERY_S = 5.0
"""How often the ends of running jobs are foreseen, which is cheap."""
WAITING_S_EACH = 0.1
"""What each robot and each waiting job adds to the time between two estimates of all jobs, which are not cheap."""
MOST_WAITING_S = 40.0
DAY_S = 86_400


class JobOutlook:
    """When each open job should end, and which jobs each robot ended last. Only the station's loop calls it."""

    def __init__(self, fleet: Fleet, dispatcher: Dispatcher, worker: Worker, now: Callable[[], float]) -> None:
        self._fleet, self._dispatcher, self._worker, self._now = fleet, dispatcher, worker, now
        self.ends_s: Mapping[int, float] = {}
        """By job, on the calendar's clock. It is replaced and never changed, so any thread may read it."""
        self._ended: dict[str, deque[Job]] = defaultdict(lambda: deque(maxlen=KEPT_ENDED))
        self._running_s = self._all_s = -math.inf
        self._is_busy = False

    def job_ended(self, job: Job) -> None:
        if job.robot:
            self._ended[job.robot].appendleft(job)

    def ended_by(self, robot: str) -> list[Job]:
        return list(self._ended.get(robot, ()))

    def refresh(self) -> None:
        """Have the worker foresee the ends again, if it is time. Call this only while someone looks at them."""
        now_s, fleet = self._now(), self._fleet
        if self._is_busy or abs(now_s - self._running_s) < RUNNING_EVERY_S or not fleet.board.open:
            return
        waiting = sum(job.state is JobState.WAITING for job in fleet.board.open.values())
        every_s = min(MOST_WAITING_S, WAITING_S_EACH * (len(fleet.agents) + waiting))
        with_waiting = waiting > 0 and abs(now_s - self._all_s) >= every_s
        self._is_busy, self._running_s, self._all_s = True, now_s, now_s if with_waiting else self._all_s
        foresee = self._dispatcher.foresight(with_waiting=with_waiting)
        self._worker.run(foresee, partial(self._foreseen, now_s, with_waiting))

    def _foreseen(self, asked_s: float, with_waiting: bool, left_s: Future[dict[int, float]]) -> None:
        self._is_busy, fleet = False, self._fleet
        ends_s = {} if with_waiting else dict(self.ends_s)
        ends_s |= {job: asked_s + seconds for job, seconds in left_s.result().items()}
        stuck = {a.run.job for a in fleet.agents.values() if a.run and a.traffic and a.traffic.no_way}
        self.ends_s = {
            job.id: ends_s[job.id]
            for job in fleet.board.open.values()
            if job.id in ends_s and job.id not in stuck and (job.robot or job.zone not in fleet.paused)
        }


def job_view(
    job: Job, now_s: float, ends_s: Mapping[int, float] | None = None, timezone: tzinfo | None = None
) -> JobView:
    end_s = ends_s.get(job.id) if ends_s and job.state in (JobState.RUNNING, JobState.WAITING) else None
    args, is_one_step = dict(job.steps[0].args), len(job.steps) == 1
    return JobView(
        id=job.id,
        ref=job.ref,
        state=job.state.value,
        title=str(job.title),
        skill=job.steps[0].skill,
        args=args,
        zone=job.zone,
        robot=job.owner,
        priority=job.priority,
        source=job.source,
        by=job.by,
        due_s=job.due_s,
        starts=job.due_text if job.is_open and not job.is_due(now_s) else "",
        every_s=job.every_s,
        load_aboard=job.has_load,
        reason=str(job.reason or ""),
        started_s=job.started_s,
        ended_s=None if job.is_open else job.changed_s,
        route=f"{args['pickup']} → {args['dropoff']}" if is_one_step and {"pickup", "dropoff"} <= args.keys() else "",
        ends="" if end_s is None else _end_text(end_s, now_s, timezone),
        sent_by=job.sent_by,
    )


def _end_text(end_s: float, now_s: float, timezone: tzinfo | None) -> str:
    """Word a time to the minute after it, with its date if it is a day or more away."""
    if not end_s - now_s < 365 * DAY_S:
        return ""
    end = datetime.fromtimestamp(math.ceil(max(end_s, now_s) / 60) * 60, timezone)
    return f"{end:%H:%M}" if end_s - now_s < DAY_S else f"{end:%m-%d}"


def jobs_update(
    open_jobs: Collection[Job],
    ended: Mapping[str, int],
    words: str,
    now_s: float,
    ends_s: Mapping[int, float] | None = None,
    timezone: tzinfo | None = None,
) -> JobsUpdate:
    """List the foremost of the open jobs that mention the words, and count them all."""
    wanted = without_accents(words).casefold().split()
    matching = [job for job in open_jobs if _mentions(job, wanted, now_s)] if wanted else open_jobs
    counts = {str(state): count for state, count in (Counter(job.state for job in open_jobs) | Counter(ended)).items()}
    shown = tuple(job_view(job, now_s, ends_s, timezone) for job in foremost(matching, MOST_SHOWN, now_s))
    return JobsUpdate(shown, len(matching), counts, sum(_is_scheduled(job, now_s) for job in open_jobs))


def _is_scheduled(job: Job, now_s: float) -> bool:
    return job.state is JobState.WAITING and not job.is_due(now_s)


def _mentions(job: Job, words: list[str], now_s: float) -> bool:
    state = "scheduled" if _is_scheduled(job, now_s) else job.state
    text = f"#{job.id} {job.title} {job.owner or ''} {state} {job.priority} {job.ref or ''} {job.zone}"
    folded = without_accents(text).casefold()
    return all(word in folded for word in words)
