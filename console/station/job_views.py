"""Jobs as the values that consoles are sent. Any thread may call these functions."""

from collections import Counter
from collections.abc import Collection, Mapping

from agents.dispatch.control import foremost
from agents.jobs import Job
from console.protocol.jobs import JobsUpdate, JobView

MOST_SHOWN = 200


def job_view(job: Job, now_s: float) -> JobView:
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
    )


def jobs_update(open_jobs: Collection[Job], ended: Mapping[str, int], words: str, now_s: float) -> JobsUpdate:
    """List the foremost of the open jobs that mention the words, and count them all."""
    wanted = words.casefold().split()
    matching = [job for job in open_jobs if _mentions(job, wanted)] if wanted else open_jobs
    counts = {str(state): count for state, count in (Counter(job.state for job in open_jobs) | Counter(ended)).items()}
    shown = tuple(job_view(job, now_s) for job in foremost(matching, MOST_SHOWN, now_s))
    return JobsUpdate(shown, len(matching), counts)


def _mentions(job: Job, words: list[str]) -> bool:
    text = f"#{job.id} {job.title} {job.owner or ''} {job.state} {job.priority} {job.ref or ''} {job.zone}".casefold()
    return all(word in text for word in words)
