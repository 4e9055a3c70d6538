import pytest

from agents.dispatch.commands import JobCommand
from console.protocol import codec, jobs, records
from console.protocol.handover_text import sections
from console.protocol.requests import Decline, Stop
from console.station.handover import build_handover, state_from_journal
from tests.support.floors import SCRIPTS

FLOOR = """
1......a....b
.............
2......c....d
"""
TRIP = {"pickup": "a", "dropoff": "b"}


def ask(yard, request, **client):
    events = []
    session = yard.consoles.attach("script", events.append, **client)
    session.send(codec.decode(codec.encode(request), codec.REQUESTS))
    session.close()
    yard.station.run_tasks()
    answer = [event for event in events if isinstance(event, jobs.JobsEvent | records.RecordsEvent)][-1]
    return codec.decode(codec.encode(answer), codec.EVENTS)


def assign(yard, job, robot):
    return ask(yard, jobs.CommandJob(job, JobCommand("reassign", robot=robot)))


def test_a_read_only_client_can_only_list(yard):
    yard = yard(FLOOR)
    yard.add("ab")
    before = dict(yard.board.open)
    for request in (jobs.AddJobs((jobs.NewJob("deliver", TRIP),)), jobs.CommandJob("1", JobCommand("cancel_job"))):
        assert ask(yard, request, readonly=True) == jobs.JobsRefused("This console is read-only.", bad_input=False)
    yard.session.readonly = True
    yard.send(jobs.PressJobKey(JobCommand("cancel_job", 1)))
    assert yard.board.open == before
    assert [job.id for job in ask(yard, jobs.ListJobs(), readonly=True).jobs] == [1]


def test_a_script_gives_a_job_to_another_robot_under_a_standing_approval(yard):
    yard = yard(FLOOR)
    yard.add("ab", robot="r1")
    yard.run(2)
    assert assign(yard, "1", "r2").outcome == "changed"
    assert yard.finish() == [("done", "r2")]


@pytest.mark.parametrize(("is_confirmed", "robot"), [(True, "r2"), (False, "r1")])
def test_with_no_approval_a_script_only_gets_a_card(yard, is_confirmed, robot):
    yard = yard(FLOOR, approvals=[SCRIPTS | {"robots": ["r1"]}])
    yard.add("ab")
    yard.run(2)
    assert [assign(yard, "1", "r2").outcome for _ in range(2)] == ["proposed"] * 2
    yard.run(2)
    assert (yard.job(1).robots, len(yard.station.proposals.open)) == (("r1",), 1)
    yard.confirm() if is_confirmed else yard.send(Decline(yard.card.id))
    assert yard.finish() == [("done", robot)]


def test_a_script_cannot_set_a_stopped_job_going_by_giving_it_away(yard):
    yard = yard(FLOOR)
    yard.add("ab")
    yard.run(2)
    yard.send(Stop("r1"))
    assert assign(yard, "1", "r2").outcome == "proposed"
    yard.run(10)
    assert yard.job(1).state == "suspended"


def test_a_name_that_is_one_jobs_number_and_anothers_ref_cancels_neither(yard):
    yard = yard(FLOOR)
    ask(yard, jobs.AddJobs((jobs.NewJob("deliver", TRIP, ref="2"), jobs.NewJob("deliver", TRIP, ref="w"))))
    cancel = JobCommand("cancel_job")
    assert "id:2 or ref:2" in ask(yard, jobs.CommandJob("2", cancel)).cause
    assert [ask(yard, jobs.CommandJob(name, cancel)).job.id for name in ("ref:2", "id:2", "w")] == [1, 2, 2]


def test_lists_come_in_pages(yard, monkeypatch):
    monkeypatch.setattr("console.station.handlers.jobs.PAGE_JOBS", 2)
    yard = yard(FLOOR)
    yard.add(*["ab"] * 4)
    ask(yard, jobs.CommandJob("2", JobCommand("cancel_job")))
    requests = (jobs.ListJobs(), jobs.ListJobs(3), jobs.ListJobs(4), jobs.ListJobs(0, with_ended=True))
    assert [[job.id for job in ask(yard, request).jobs] for request in requests] == [[1, 3], [4], [], [1, 2]]


def test_a_console_gets_the_foremost_jobs_and_its_filter_finds_any(yard, monkeypatch):
    monkeypatch.setattr("console.station.job_views.MOST_SHOWN", 3)
    yard = yard(FLOOR)
    yard.add(*["ab"] * 5, "cd")
    yard.add("ab", priority="high")
    update = ask(yard, jobs.WatchJobs())
    assert ([job.id for job in update.jobs], update.matching, update.counts) == ([7, 1, 2], 7, {"waiting": 7})
    assert [job.id for job in ask(yard, jobs.WatchJobs("FROM c #6")).jobs] == [6]


def test_the_handover_has_jobs_loads_repeats_and_pauses_with_a_station_or_without(yard):
    yard = yard(FLOOR)
    yard.add("ab", robot="r1")
    yard.add("cd", robot="r2")
    yard.add("ad", in_s=600, every_s=1800)
    yard.until(lambda: yard.job(1).load == yard.job(2).load == "aboard")
    ask(yard, jobs.CommandJob("2", JobCommand("cancel_job")))
    yard.send(Stop())
    journal = yard.station.journal_writer.journal
    offline = build_handover(state_from_journal(journal, yard.board.records, yard.station.site, yard.clock), journal)
    for report in (ask(yard, records.ShowHandover()), offline):
        rows = {section.title: dict(section.rows) for section in sections(report)}
        assert rows["Jobs"]["#1"].startswith("suspended: deliver from a to b (r1, load aboard)")
        assert "every 30 min" in rows["Repeating jobs"]["#3"]
        assert (list(rows["Loads aboard"]), list(rows["Paused dispatchers"])) == (["r1", "r2"], ["yard"])
