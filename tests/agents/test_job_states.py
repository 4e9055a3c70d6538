from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from agents import jobs
from agents.jobs import Job, JobError, JobState, JobStep, Load
from robots.core.message import Message

WHY = Message("a reason")
EVENTS = {
    "yes": lambda job: jobs.confirmed(job, "someone", 1.0),
    "start on one": lambda job: jobs.started(job, "one", 1.0),
    "start on two": lambda job: jobs.started(job, "two", 1.0),
    "start on a stranger": lambda job: jobs.started(job, "three", 1.0),
    "take": lambda job: jobs.amended(job, load=Load.TAKING) if job.state is JobState.RUNNING else job,
    "step done": lambda job: jobs.step_done(job, 1.0),
    "put off": lambda job: jobs.put_off(job, 1.0),
    "give to two": lambda job: jobs.given_to(job, "two"),
    "suspend": lambda job: jobs.suspended(job, "stop", WHY, 1.0),
    "fail": lambda job: jobs.failed(job, WHY, 1.0),
    "cancel": lambda job: jobs.cancelled(job, WHY, 1.0),
}


@settings(max_examples=400)
@given(st.lists(st.sampled_from(sorted(EVENTS)), max_size=12))
def test_no_order_of_events_runs_a_job_without_a_yes_revives_it_or_parts_it_from_its_load(events):
    job = Job(1, WHY, "yard", (JobStep("deliver"), JobStep("goto")), ("one", "two"), "script", 0.0)
    for event in events:
        before = job
        with suppress(JobError):
            job = EVENTS[event](job)
        assert before.is_open or job == before
        assert job.by or (job.state in ("proposed", "failed", "cancelled") and not job.steps_done)
        assert job.robot == before.robot or not before.has_load
        assert job.robot != "three" and (job.state != "done" or job.steps_done == 2)
        assert job.reason or job.state not in ("suspended", "failed", "cancelled")
