import pytest

from agents.dispatch.requests import BadJobRequest, JobRequest
from console.protocol.requests import Decline, InjectFault, Resume, SetKeepOut, Stop, TakeOutOfService
from memory.store import Store
from robots.core.clock import SimulatedClock

HALL = """
    1a.......b
    ..........
    2c.......d
"""
ALONE = "1a.......b .......... .c.......d"


def order_of_starts(yard):
    return [job.id for job in sorted(yard.board.every_job(), key=lambda job: job.started_s)]


def test_jobs_under_a_standing_approval_go_to_the_nearest_robots_with_no_card(yard):
    yard = yard(HALL)
    yard.add("cd", "ab")
    assert yard.finish() == [("done", "r2"), ("done", "r1")] and yard.card is None


def test_with_no_approval_jobs_wait_as_a_card_that_comes_again(yard):
    yard = yard(HALL, approvals=())
    yard.add("ab", "ab", priority="high")
    yard.run(200)
    assert yard.sent == [] and yard.card.steps == ("Job 1: deliver from a to b ×2 (r1, r2 in yard, high priority)",)
    yard.confirm()
    assert {state for state, _ in yard.finish()} == {"done"}
    (declined,) = yard.add("cd")
    yard.run(3)
    yard.send(Decline(yard.card.id))
    assert yard.job(declined).state == "cancelled"


def test_an_approval_for_some_robots_keeps_the_job_to_them(yard):
    yard = yard(HALL, approvals=[{"name": "two", "sources": ["script"], "robots": ["r2"], "skills": ["deliver"]}])
    yard.add("ab")
    assert yard.finish() == [("done", "r2")]


def test_a_ref_names_one_job_even_after_it_has_ended(yard):
    yard = yard(HALL)
    assert yard.add("ab", "cd", ref="w1") == [1, 1]
    yard.finish()
    assert yard.add("ab", ref="w1") == [1] and not yard.board.open


def test_one_bad_request_adds_nothing(yard):
    yard = yard(HALL)
    with pytest.raises(BadJobRequest, match="z") as bad:
        yard.add("ab", "az")
    assert bad.value.index == 1 and not yard.board.open


def test_urgent_jobs_go_first_and_none_before_its_time(yard):
    yard = yard(ALONE)
    began_s = yard.clock.now()
    (low,), (normal,) = yard.add("ab", priority="low"), yard.add("cd")
    (high,), (later,) = yard.add("db", priority="high"), yard.add("ab", priority="high", in_s=100)
    yard.finish()
    assert order_of_starts(yard) == [high, normal, low, later] and yard.job(later).started_s >= began_s + 100


@pytest.mark.slow
def test_a_stream_of_urgent_jobs_starves_no_other(yard):
    yard = yard("1ab..c 2....d")
    yard.send(TakeOutOfService("r2", "resting"))
    (low,) = yard.add("cd", priority="low")
    while yard.job(low).state == "waiting":
        assert yard.clock.now() - yard.job(low).due_s < 800
        yard.add(*["ab"] * (3 - len(yard.board.pooled["yard"])), priority="high")
        yard.run_until(lambda: False, 5, 0.5)


def test_a_robot_that_is_done_early_takes_a_job_over_from_one_that_is_far(yard):
    yard = yard("1" + "." * 40 + "ab.c2 " + "." * 46)
    yard.add("cb")
    yard.run(1)
    yard.add("ab")
    assert yard.finish() == [("done", "r2")] * 2 and yard.heard("We have agreed") == [("r2, r1", "Dispatcher")]


def test_a_robot_objects_with_its_reason_and_the_job_says_why_it_waits(yard):
    yard = yard(HALL, top={"limits": {"speed_m_s": 1.0, "range_m": 100}})
    yard.twin("r1").place(battery=22)
    yard.send(Stop("r2"))
    (job,) = yard.add("ab")
    yard.run(3)
    assert yard.heard("The battery of r1 would run too low") == [("r1", "Dispatcher")]
    assert yard.why(job) == "The battery of r1 would run too low on job 1. r2 is on hold."


def test_the_foreseen_ends_are_near_the_true_ones(yard):
    yard = yard(HALL)
    yard.add("ab", "cd", "ba", "dc", "ad")
    yard.run(1)
    foreseen, now_s = yard.station.dispatcher.foresight()(), yard.clock.now()
    yard.finish()
    assert foreseen == pytest.approx({job.id: job.changed_s - now_s for job in yard.board.every_job()}, rel=0.3)


def test_the_end_of_a_job_far_down_the_queue_is_foreseen_too(yard, monkeypatch):
    monkeypatch.setattr("agents.dispatch.bidding.MOST_PLAYED", 6)
    yard = yard(HALL)
    last = yard.add(*["ab", "ba", "cd", "dc"] * 5)[-1]
    yard.run(1)
    foreseen, now_s = yard.station.dispatcher.foresight()(), yard.clock.now()
    yard.finish()
    assert len(foreseen) == 20
    assert foreseen[last] == pytest.approx(max(job.changed_s for job in yard.board.every_job()) - now_s, rel=0.3)


def test_a_job_waits_for_closed_floor_to_open(yard):
    yard = yard("1a...b 2.####")
    yard.send(SetKeepOut("yard", ((0, 3),)))
    (job,) = yard.add("ab")
    yard.run(30)
    assert yard.sent == [] and "No way" in yard.why(job)
    yard.send(SetKeepOut("yard", (), lift=True))
    assert yard.finish() == [("done", "r1")]


def test_a_job_that_no_robot_could_ever_do_fails_with_the_reason(yard):
    yard = yard("1a.#b 2..#.")
    yard.add("ab")
    assert yard.finish() == [("failed", None)] and "Job 1 has failed" in yard.said("failure")[0]


def test_a_repeating_job_makes_up_for_no_missed_run_and_ends_when_cancelled(yard):
    yard = yard(ALONE)
    yard.add("ab", every_s=60, ref="milk run")
    yard.run(100)
    yard.send(Stop())
    yard.run_until(lambda: False, 600, 1.0)
    yard.send(Resume(None))
    yard.confirm()
    yard.run(19)
    assert [job.state for job in yard.board.every_job()] == ["done", "done", "waiting"]
    yard.run(3)
    assert [job.state for job in yard.board.every_job()] == ["done", "done", "running"]
    yard.station.fleet.runner.cancel(yard.job(yard.board.refs["milk run"]), "enough")
    assert not yard.board.open


@pytest.mark.parametrize("seconds", [5, 20])
def test_a_short_loss_of_the_link_suspends_the_job_and_it_goes_on_by_itself(yard, seconds):
    yard = yard(ALONE)
    first = yard.go("r1", "deliver", pickup="a", dropoff="b")
    yard.order("r1", "deliver", pickup="c", dropoff="d")
    yard.confirm(queue=True)
    yard.until(lambda: yard.twin("r1").body.position[1] > 3)
    yard.drop_link("r1", seconds)
    assert [job.state for job in yard.board.open.values()] == ["suspended", "waiting"] and first.progress == "failed"
    yard.until(lambda: not yard.board.open)
    assert yard.finish() == [("done", "r1")] * 2 and len(yard.senders("collect")) == 2
    assert any("Recovered" in line for line in yard.said("success"))


def test_after_a_long_loss_a_card_asks_and_nothing_is_called_recovered_until_the_work_goes_on(yard):
    yard = yard(ALONE)
    yard.add("ab")
    yard.until(lambda: yard.twin("r1").body.position[1] > 3)
    yard.drop_link("r1", 45)
    sent = len(yard.sent)
    yard.run(20)
    assert len(yard.sent) == sent and "go on?" in yard.card.title and yard.said("success") == []
    yard.confirm()
    assert yard.finish() == [("done", "r1")] and "Recovered" in yard.said("success")[0]


def test_a_fault_leaves_the_load_with_its_robot_and_the_recovery_finishes_the_job(yard):
    yard = yard(HALL)
    yard.add("ab", "cd", "ab", "cd")
    yard.until(lambda: yard.twin("r1").body.position[1] > 3)
    yard.send(InjectFault("r1", "controller"))
    assert sorted(yard.finish()) == [("done", "r2")] * 3 + [("suspended", "r1")]
    yard.confirm()
    yard.until(lambda: not yard.board.open)
    assert yard.job(1).state == "done" and len(yard.senders("collect")) == 4


def test_a_job_that_a_broken_robot_had_not_begun_to_carry_goes_to_another(yard):
    yard = yard("1.....a..b .......... 2.........")
    yard.add("ab")
    yard.run(1)
    yard.send(InjectFault("r1", "controller"))
    yard.until(lambda: not yard.board.open)
    assert yard.finish() == [("done", "r2")] and yard.agent("r1").scene().unfinished is None


def test_an_order_returns_a_pooled_job_and_keeps_a_load_for_afterwards(yard):
    yard = yard("1.....a..b .......... 2.........")
    yard.add("ab")
    yard.run(1)
    yard.go("r1", "turn", direction="left", degrees=10)
    yard.until(lambda: yard.twin("r2").body.carrying or yard.twin("r1").body.carrying)
    laden = yard.job(1).robot
    assert "Job 1 waits, and then goes on" in yard.order(laden, "goto", cell=[2, 5]).text
    yard.confirm()
    assert {state for state, _ in yard.finish()} == {"done"} and len(yard.senders("collect")) == 1


def test_a_delivery_waits_for_the_load_that_is_aboard(yard):
    yard = yard(ALONE)
    yard.go("r1", "deliver", pickup="a", dropoff="b")
    yard.until(lambda: yard.twin("r1").body.carrying)
    yard.send(Stop())
    yard.run(1)
    assert "Job 1: deliver from a to b (r1, load aboard)" in yard.order("r1", "deliver", pickup="c", dropoff="d").text
    yard.confirm()
    yard.finish()
    assert [name for _, name in yard.commands() if name != "follow"] == ["collect", "hand_over"] * 2


def test_a_stop_of_the_zone_pauses_the_dispatcher_until_resume_whose_card_lists_the_jobs(yard):
    yard = yard(HALL)
    yard.add("ab")
    yard.run(1)
    yard.send(Stop("yard"))
    (late,) = yard.add("cd")
    yard.do("r2", "goto", cell=[1, 0])
    yard.run(10)
    assert "paused" in yard.why(late) and yard.job(1).state == "suspended"
    yard.send(Resume(None))
    assert [line[:5] for line in yard.card.steps] == ["Lift ", "Resta", "Job 1", "Job 2"]
    yard.confirm()
    assert {state for state, _ in yard.finish()} == {"done"}


def test_a_stop_cancels_what_would_mean_something_else_later(yard):
    yard = yard(ALONE)
    yard.go("r1", "move", direction="forward", meters=3)
    yard.run(1)
    yard.send(Stop())
    assert yard.finish() == [("cancelled", "r1")]


@pytest.mark.parametrize("ending", ["clean", "crash"])
def test_after_a_restart_nothing_moves_and_one_card_resumes_everything(yard, ending):
    store, clock = Store(), SimulatedClock()
    first = yard(HALL, store=store, clock=clock)
    first.add("ab", "cd", "ad")
    first.add("ba", in_s=30)
    first.until(lambda: first.twin("r1").body.position[1] > 3)
    if ending == "clean":
        first.station.wind_down()
        first.run(1)
    second = yard(HALL, store=store, clock=clock)
    second.run(200)
    assert second.sent == [] and {job.state for job in second.board.open.values()} == {"suspended"}
    assert "Loads aboard: r1, r2" in second.said("notice")[0] and len(second.station.proposals.open) == 1
    second.confirm()
    assert {state for state, _ in second.finish()} == {"done"}
    assert (len(second.senders("collect")), len(second.senders("hand_over"))) == (2, 4)


def test_a_job_whose_robot_has_left_the_site_file_fails_with_that_reason(yard):
    store = Store()
    yard(HALL, store=store).station.dispatcher.submit([JobRequest("goto", {"place": "b"}, "r2")], "script", "me")
    assert "no longer has r2" in str(yard(ALONE, store=store).job(1).reason)
