"""A moment of the past, beside what a console was sent at the time."""

from contextlib import closing
from dataclasses import replace

import pytest

from console.protocol.codec import EVENTS, decode, encode
from console.protocol.events import Moment, Said
from console.protocol.replay import Gap, ReadMoment, ReadTimeline, ReplayRefused
from console.protocol.requests import Acknowledge, SetKeepOut, Stop, TakeOutOfService
from console.station.job_views import jobs_update
from console.station.understanding import understanding_for
from memory import replay
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.sim.faults import known_faults
from tests.support.edited_yard import EditedYard, written_site

FLOOR = """
    a1.........b
    .####.####..
    c2.........d
"""
SECOND = '[robots.r2]\nkind = "delivery"\ndriver = "sim"\nzone = "yard"\nstart = [2, 1]\n'


def ask(shift, at_s, **options):
    shift.send(ReadMoment(1, at_s, **options))
    return shift.events[-1]


def summary(fleet, jobs):
    return (
        [(alert.robot, alert.text, alert.state) for alert in fleet.alerts],
        [(job.id, job.state, job.robot, job.title, job.load_aboard) for job in jobs.jobs],
        (jobs.counts.get("waiting", 0), jobs.scheduled),
        [(area.reason, area.cells) for area in fleet.closed_areas],
        (fleet.keep_out, fleet.paused, [outage.robot for outage in fleet.out_of_service]),
    )


def eventful(shift):
    """Run a shift, and return what was live after each of its steps."""
    steps = [
        lambda: (shift.add("ab", "cd", "bc", "da"), shift.add("ad", in_s=9000)),
        lambda: shift.send(SetKeepOut("yard", ((1, 5),), reason="spill", for_s=20)),
        lambda: shift.station.world.inject("r1", known_faults()["sensor"]),
        lambda: shift.send(Acknowledge(shift.station.health.board.listed()[0].id)),
        lambda: shift.send(TakeOutOfService("r1", "loose wheel")),
        lambda: shift.send(Stop()),
    ]
    seen = []
    for step in steps:
        step()
        shift.run(7)
        now_s = shift.clock.now()
        seen.append((now_s, shift.station.fleet_update(), jobs_update(shift.board.open.values(), {}, "", now_s)))
        shift.run(0.3)
        shift.station.history.flush()
        shift.station.history.replay.add_checkpoints()
    shift.run(2)
    return seen


@pytest.mark.parametrize("between_checkpoints", [5, 5000])
def test_each_moment_is_what_was_live_then(yard, monkeypatch, between_checkpoints):
    monkeypatch.setattr(replay, "CHECKPOINT_ENTRIES", between_checkpoints)
    shift, to_all = yard(FLOOR), []
    shift.station.broadcast.subscribe(to_all.append)
    seen = eventful(shift)
    assert bool(shift.store.rows("FROM checkpoints")) == (between_checkpoints == 5)
    assert len({str(summary(fleet, jobs)) for _, fleet, jobs in seen}) == len(seen)
    for at_s, fleet, jobs in seen:
        moment = ask(shift, at_s)
        assert summary(moment.fleet, moment.jobs) == summary(fleet, jobs)
        for then, live in zip(moment.fleet.robots, fleet.robots, strict=True):
            assert (then.id, then.simulated, then.position) == (live.id, True, pytest.approx(live.position, abs=1.5))
        said = [event.text for event in to_all if isinstance(event, Said) and event.at_s <= at_s]
        assert [line.text for line in moment.conversation if line.kind != "diagnosis"] == said
        assert decode(encode(moment), EVENTS) == moment


def test_marks_are_sought_and_times_are_typed(yard):
    shift = yard(FLOOR)
    began_s = shift.clock.now()
    eventful(shift)
    alert = ask(shift, began_s, seek="next")
    assert (alert.marked_robot, len(alert.fleet.alerts), len(alert.trail) > 3) == ("r1", 1, True)
    stop = ask(shift, alert.fleet.at_s, seek="next")
    assert (stop.marked_robot, stop.fleet.paused) == (None, ("yard",))
    assert ask(shift, stop.fleet.at_s, seek="next") == ReplayRefused(1, "No later alert or stop is on record.")
    assert ask(shift, stop.fleet.at_s, seek="previous").fleet == alert.fleet
    assert ask(shift, 1e99, seek="incident", robot="r1").fleet == alert.fleet
    assert ask(shift, 0, words="30 s ago").fleet.at_s == pytest.approx(shift.clock.now() - 30, abs=0.01)
    for bad in ({"at_s": float("nan")}, {"at_s": -1}, {"at_s": 0, "words": "25:61"}, {"at_s": 0, "words": "x" * 9999}):
        assert isinstance(ask(shift, **bad), ReplayRefused), bad
    shift.send(ReadTimeline(2, began_s, 3600))
    assert sorted(kind for _, kind in shift.events[-1].marks) == ["alert", "incident", "stop"]


def test_retention_deletes_the_conversation_and_keeps_what_still_stood(yard):
    shift = yard(FLOOR)
    shift.station.broadcast.say("notice", "the password is hunter2x")
    _, early, _, late, *_ = eventful(shift)
    assert "hunter2x" not in str(shift.store.rows("FROM conversation"))
    assert "the password is [hidden]" in [line.text for line in ask(shift, late[0]).conversation]
    first = shift.store.rows("SELECT min(seq) FROM journal WHERE kind = 'acknowledged'")[0][0]
    replay.ReplayRecords(shift.store).prune(first)
    shift.store.rows("DELETE FROM journal WHERE seq < ?", [first])
    moment = ask(shift, late[0])
    assert (summary(moment.fleet, moment.jobs), moment.is_pruned) == (summary(*late[1:]), False)
    assert "password" not in str(shift.store.rows("FROM conversation")) and ask(shift, early[0]).is_pruned


def test_a_stretch_with_no_station_is_a_gap(yard):
    with closing(Store()) as store:
        clock = SimulatedClock()
        with yard(FLOOR, store=store, clock=clock) as first:
            first.run(5)
        ended_s = clock.now()
        clock.advance(7200)
        with yard(FLOOR, store=store, clock=clock) as second:
            second.run(5)
            moment = ask(second, ended_s + 100)
            assert (moment.fleet.robots, moment.gap) == (
                (),
                Gap(*(pytest.approx(ended_s + s, abs=1) for s in (0, 7200))),
            )
            assert ask(second, 1000.0).gap.since_s is None and ask(second, moment.gap.until_s).gap is None


def test_a_changed_site_is_shown_as_it_was(site, tmp_path):
    with EditedYard(written_site(tmp_path, FLOOR), unasked=True, understanding=understanding_for(site)) as shift:
        shift.run(3)
        before_s = shift.clock.now()
        shift.rewrite((SECOND, ""), ("b = [0, 11]", "b = [0, 10]"))
        shift.run(3)
        shift.accept()
        shift.run(5)
        then, now = ask(shift, before_s), ask(shift, shift.clock.now())
        assert (then.site.zones[0].places["b"], [robot.id for robot in then.fleet.robots]) == ((0, 11), ["r1", "r2"])
        assert (now.site.zones[0].places["b"], list(now.site.robots)) == ((0, 10), ["r1"])
        assert ask(shift, before_s, known_site_s=then.site.since_s) == replace(then, site=None)


def test_a_read_only_console_replays_off_the_loop_and_a_newer_jump_replaces_one_that_waits(yard, monkeypatch):
    shift, heard, jobs = yard(FLOOR), [], []
    shift.run(10)
    session = shift.consoles.attach("visitor", heard.append, readonly=True)
    shift.station.run_tasks()
    run = shift.station.worker.run
    monkeypatch.setattr(shift.station.worker, "run", lambda *job: jobs.append(job))
    for number in range(1, 6):
        session.send(ReadMoment(number, shift.clock.now() - number))
    shift.station.run_tasks()
    assert len(jobs) == 1 and not any(isinstance(event, Moment) for event in heard)
    while jobs:
        run(*jobs.pop())
    assert [event.id for event in heard if isinstance(event, Moment)] == [1, 5]
