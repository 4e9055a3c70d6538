from typing import get_args

import pytest

from agents.dispatch.commands import JobCommand
from console.protocol import callers, codec, jobs
from console.protocol.figures import ReadFigure, Scope
from console.protocol.requests import Confirm, InjectFault, Request, Resume, Stop
from memory.journal import Entry
from memory.retention import prune
from memory.store import Store, StoreError
from robots.core.clock import SimulatedClock
from tests.support.floors import SCRIPTS

FLOOR = """
1......a....b
......#......
2......c....d
"""
ACCESS = {"wms": "propose", "erp": "propose", "grafana": "read"}
API = {"api": {"callers": {name: {"access": access} for name, access in ACCESS.items()}}}
APPROVED = [SCRIPTS | {"sources": ["script", "api"], "skills": ["deliver"]}]
CANCEL = JobCommand("cancel_job")


@pytest.fixture
def start(yard):
    return lambda approvals=APPROVED, **options: yard(FLOOR, approvals=approvals, top=API, **options)


def ask(yard, request, name="wms"):
    answers = []
    yard.consoles.attach_caller(name, answers.append).send(codec.decode(codec.encode(request), codec.REQUESTS))
    yard.station.run_tasks()
    (answer,) = answers
    return codec.decode(codec.encode(answer), codec.EVENTS)


def trip(places="ab", **terms):
    return jobs.NewJob("deliver", dict(zip(("pickup", "dropoff"), places, strict=True)), **terms)


def propose(yard, *wanted, name="wms"):
    return ask(yard, callers.ProposeJobs(wanted), name).outcomes


def events_after(yard, after):
    while (page := ask(yard, callers.ReadRecord(after))).next != after:
        yield from page.events
        after = page.next


def test_an_approved_job_runs_and_any_other_waits_on_a_card_that_names_the_caller(start):
    yard = start()
    taken = propose(yard, trip(), jobs.NewJob("goto", {"place": "d"}, "r2"))
    assert [each.job.state for each in taken] == ["waiting", "proposed"]
    assert yard.finish() == [("done", "r1"), ("proposed", None)]
    assert "API caller wms" in yard.card.title
    yard.confirm()
    assert yard.finish()[1] == ("done", "r2")
    assert (yard.job(2).sent_by, yard.job(2).by) == ("API caller wms", "supervisor")


def test_an_approval_for_scripts_does_not_cover_a_caller_and_each_caller_has_one_card(start):
    yard = start([SCRIPTS])
    for _ in range(3):
        propose(yard, trip())
        propose(yard, trip("cd"), name="erp")
        yard.run(1.1)
    assert [card.intent.who for card in yard.station.proposals.open.values()] == ["API caller wms", "API caller erp"]
    assert yard.sent == []
    yard.confirm()
    yard.run(1.1)
    assert [[job.id for job in card.jobs] for card in yard.station.proposals.open.values()] == [[2], [3, 5]]


def test_every_request_of_a_console_but_those_for_reading_and_stopping_is_forbidden(start):
    yard = start()
    allowed = {*get_args(callers.CallerRequest), Stop, ReadFigure, jobs.ListJobs, jobs.CommandJob}
    others, answers = set(get_args(Request)) - allowed, []
    session = yard.consoles.attach_caller("wms", answers.append)
    for kind in others:
        session.send(object.__new__(kind))
        yard.station.run_tasks()
    assert Confirm in others
    assert [answer.reason for answer in answers] == ["forbidden"] * len(others)


@pytest.mark.parametrize("name", ["grafana", "a stranger"])
def test_the_station_holds_a_caller_to_the_sites_access_and_lets_anyone_stop(start, name):
    yard = start()
    propose(yard, trip())
    for request in (callers.ProposeJobs((trip(),)), jobs.CommandJob("1", CANCEL)):
        assert ask(yard, request, name).reason == "forbidden"
    assert isinstance(ask(yard, jobs.CommandJob("1", JobCommand("why")), name), jobs.JobAnswer) == (name in ACCESS)
    assert list(yard.board.open) == [1]
    assert ask(yard, callers.StopTargets(("R2",)), name) == callers.StopSent(("r2",))


def test_a_caller_changes_only_its_own_jobs_and_has_few_cards(start):
    yard = start([APPROVED[0] | {"robots": ["r1"]}])
    yard.add("ab")
    propose(yard, *(trip(ref=str(number)) for number in range(1, 8)))
    assert ask(yard, jobs.CommandJob("1", CANCEL)).reason == "forbidden"
    assert ask(yard, jobs.CommandJob("2", CANCEL), "erp").reason == "forbidden"
    assert [ask(yard, jobs.CommandJob("ref:1", CANCEL)).outcome for _ in range(2)] == ["changed", "answer"]
    assert (yard.job(1).state, yard.job(2).state) == ("waiting", "cancelled")
    answers = [ask(yard, jobs.CommandJob(str(job), JobCommand("reassign", robot="r2"))) for job in range(3, 9)]
    assert ([answer.outcome for answer in answers[:5]], answers[5].reason) == (["proposed"] * 5, "too_many")


def test_a_ref_is_one_job_within_a_batch_after_its_end_and_after_a_restart(start):
    store, clock = Store(), SimulatedClock()
    yard = start(store=store, clock=clock)
    taken = propose(yard, trip(ref="w1"), trip("cd"), trip(ref="w1"))
    assert [(each.job.id, each.is_new) for each in taken] == [(1, True), (2, True), (1, False)]
    yard.finish()
    yard.close()
    yard = start(store=store, clock=clock)
    (again,) = propose(yard, trip(("a", "a place that has gone"), ref="w1"))
    assert (again.job.id, again.job.state, again.is_new) == (1, "done", False)
    assert propose(yard, trip(ref="w1"), name="erp")[0].reason == "conflict"
    assert ask(yard, callers.FindJob("ref:w1")).jobs == (again.job,)
    assert {ask(yard, callers.FindJob(name)).reason for name in ("w1", "ref:1", "3", "9" * 30)} == {"missing"}


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (trip("aa"), "both a"),
        (trip(ref="token=abc123"), "looks like a secret"),
        (jobs.NewJob("goto", {"cell": [1, 6]}), "(1,6) is an obstacle"),
        (jobs.NewJob("route", {"visit": ["a", [1, 6]]}), "(1,6) is an obstacle"),
        (jobs.NewJob("route", {"visit": ["a"], "avoid": [[0, 7]]}), "both a stop and a cell to avoid"),
        (jobs.NewJob("route", {}), "needs the argument `visit`"),
    ],
)
def test_a_job_that_can_never_be_done_is_refused_alone_and_also_to_a_script(start, job, cause):
    yard = start()
    refused, taken = propose(yard, job, trip())
    assert (refused.reason, cause in refused.cause, taken.job.id) == ("invalid", True, 1)
    for request in (jobs.CheckJobs, jobs.AddJobs):
        yard.send(request((trip(), job)))
        refusal = next(event for event in reversed(yard.events) if isinstance(event, jobs.JobsEvent))
        assert (refusal.index, refusal.cause) == (1, refused.cause)
    assert list(yard.board.open) == [1]


def test_no_job_is_answered_as_taken_unless_it_is_on_disk(start, monkeypatch):
    def full(*entries):
        raise StoreError("the disk is full")

    yard = start()
    with monkeypatch.context() as patch:
        patch.setattr(yard.station.journal_writer.journal, "write", full)
        assert [ask(yard, callers.ProposeJobs((trip(ref="w"),))).reason for _ in range(2)] == ["unavailable"] * 2
    (taken,) = propose(yard, trip(ref="w"))
    assert [(record["id"], record["ref"]) for record in yard.board.records.open()] == [(taken.job.id, "w")]


def test_callers_cannot_fill_the_board(start, monkeypatch):
    monkeypatch.setattr("console.station.handlers.caller_jobs.MOST_OPEN_FOR_CALLERS", 2)
    yard = start()
    assert propose(yard, trip(ref="w"), trip(), trip())[2].reason == "too_many"
    assert (propose(yard, trip(ref="w"))[0].job.id, yard.add("ab")) == (1, [3])


def test_a_stop_goes_out_before_the_loop_runs_however_much_else_waits_and_repeats_are_journalled_once(start):
    yard = start()
    answers = []
    session = yard.consoles.attach_caller("wms", answers.append)
    with pytest.raises(ValueError, match="requests wait"):
        for _ in range(100):
            session.send(callers.ReadFleet())
    for _ in range(3):
        session.send(callers.StopTargets(("r1", "no such robot")))
    assert yard.halts == ["r1", "r2"] * 3
    yard.station.run_tasks()
    assert answers[64:] == [callers.StopSent(("r1", "r2"))] * 3
    assert [(entry.who, entry.robot) for entry in yard.journal("held")] == [("API caller wms", r) for r in ("r1", "r2")]
    assert yard.said("stopped") == ["API caller wms has stopped every robot. The hold lasts until “resume”."]


def test_a_callers_jobs_move_nothing_during_a_hold_and_do_not_keep_a_person_from_resuming(start):
    yard = start()
    ask(yard, callers.StopTargets())
    propose(yard, trip())
    yard.run(3)
    yard.send(Resume())
    propose(yard, trip("cd"))
    assert yard.sent == []
    assert yard.confirm().kind == "executed"
    assert (yard.job(1).by, yard.job(2).by) == ("supervisor", "standing approval “scripts”")
    assert [state for state, _ in yard.finish()] == ["done"] * 2


def test_events_come_in_pages_with_none_lost_or_repeated(start, monkeypatch):
    yard = start()
    began = ask(yard, callers.ReadRecord()).next
    propose(yard, trip(ref="w"))
    yard.finish()
    yard.say("where is r1?")
    yard.send(InjectFault("r2", "controller"))
    yard.until(lambda: yard.card)
    whole = list(events_after(yard, began))
    monkeypatch.setattr(callers, "MOST_LISTED", 2)
    assert list(events_after(yard, began)) == whole
    states = [event.what for event in whole if event.job and event.job.ref == "w"]
    assert list(dict.fromkeys(states)) == ["proposed", "waiting", "running", "done"]
    told = [(event.type, event.what) for event in whole if event.robot == "r2" and not event.job]
    assert {("alert", "raised"), ("incident", "opened"), ("incident", "diagnosed")} <= set(told)
    assert not any("where is" in event.text for event in whole)
    (incident,) = ask(yard, callers.ListIncidents()).incidents
    assert (incident.robot, incident.cause, incident.outcome) == ("r2", "drive_fault", "open")
    assert ask(yard, callers.ListIncidents(before=incident.number)).incidents == ()
    assert ask(yard, ReadFigure(0, "jobs", Scope(robot="r1"))).table.records()[0]["done"] == 1
    assert ask(yard, ReadFigure(0, "jobs", Scope(robot="r9"))).reason == "invalid"


def test_a_client_that_has_missed_deleted_events_is_told_so(start):
    yard = start(unasked=False)
    journal, early = yard.station.journal_writer.journal, ask(yard, callers.ReadRecord()).next
    propose(yard, trip())
    yard.finish()
    journal.write(*(Entry(yard.clock.now() + 100 * step, "note", "test", "time passes") for step in range(1, 20)))
    late = journal.last_seq()
    assert prune(yard.store, 1000)
    journal.write(Entry(yard.clock.now(), "pruned", "station", "deleted some"))
    assert [ask(yard, callers.ReadRecord(after)).reason for after in (early, late + 99)] == ["gone"] * 2
    assert [ask(yard, callers.ReadRecord(after)).next for after in (0, late)] == [late + 1] * 2


def test_tasks_that_keep_coming_cannot_put_off_a_tick(start):
    station, ran = start().station, []
    station.post(again := lambda: (ran.append(1), len(ran) < 50 and station.post(again)))
    station.run_tasks(with_later=False)
    assert ran == [1]


def test_a_yes_confirms_only_the_jobs_of_a_caller_that_have_a_line_on_the_card(start):
    yard = start(approvals=[])
    propose(yard, *(trip(places) for places in ("ab", "ac", "ad", "ba", "bc", "bd", "cd")))
    yard.run(2)
    assert len(yard.card.steps) == 5 and "more jobs" not in str(yard.card.steps)
    yard.confirm()
    yard.run(2)
    assert [job.id for job in yard.board.open.values() if job.state == "proposed"] == [6, 7]
    assert len(yard.card.steps) == 2


def test_a_yes_does_not_count_once_the_caller_has_raised_the_priority(start):
    yard = start(approvals=[])
    propose(yard, trip())
    yard.run(2)
    ask(yard, jobs.CommandJob("1", JobCommand("set_priority", priority="high")))
    assert yard.confirm().kind == "proposal" and "high priority" in yard.card.steps[0]
    assert yard.board.open[1].state == "proposed"
