import pytest

from agents.dialogue.turn import Utterance
from agents.dispatch.commands import JobCommand
from agents.language.meaning import Order, ParseResult
from agents.safety.envelope import JobTerms
from console.protocol.jobs import PressJobKey
from console.protocol.requests import Stop
from robots.core.action import Action

FLOOR = """
1......a....b
.............
2......c....d
"""


def give(yard, *arguments, **named):
    yard.send(PressJobKey(JobCommand(*arguments, **named)))
    return yard.session.last_turn


def order(yard, monkeypatch, action, **terms):
    parsed = ParseResult(Order((action,)), terms=JobTerms(**terms))
    monkeypatch.setattr(yard.station.services.understanding, "understand", lambda *_: parsed)
    yard.session.dialogue.say(Utterance("an order with terms"))
    return yard.session.last_turn


def test_a_cancel_halts_the_robot_and_tells_of_the_load_and_the_repeats(yard):
    yard = yard(FLOOR)
    (number,) = yard.add("ab", robot="r1", every_s=60)
    yard.until(lambda: yard.job(number).load == "aboard")
    text = give(yard, "cancel_job", number).text
    assert "repeats no more" in text and "r1 may have its load aboard" in text
    yard.run(70)
    assert yard.finish() == [("cancelled", "r1")]
    assert yard.twin("r1").body.cell != (0, 12)
    assert "has ended as cancelled" in give(yard, "cancel_job", number).text
    assert give(yard, "cancel_job", 10**30).kind == "refusal"


def test_a_raised_job_goes_first(yard):
    yard = yard("1..a..b..c..d")
    first, second = yard.add("ab", "cd")
    give(yard, "set_priority", second, "high")
    yard.finish()
    assert yard.job(second).started_s < yard.job(first).started_s


def test_within_its_envelope_a_running_job_changes_hands_with_no_card(yard):
    yard = yard(FLOOR)
    (number,) = yard.add("ab")
    yard.until(lambda: yard.job(number).robot == "r1")
    assert give(yard, "reassign", number, robot="R2").kind == "answer"
    assert yard.finish() == [("done", "r2")]


def test_outside_its_envelope_a_job_changes_hands_only_after_a_yes(yard):
    yard = yard(FLOOR)
    (number,) = yard.add("ab", robot="r1")
    yard.run(2)
    assert "takes job 1 from r1" in give(yard, "reassign", number, robot="r2").text
    yard.run(2)
    assert (yard.job(number).robot, yard.senders("drive").count("r2")) == ("r1", 0)
    assert yard.confirm().kind == "executed"
    assert yard.finish() == [("done", "r2")]


def test_a_job_stays_with_its_load_also_if_that_came_after_the_card(yard):
    yard = yard(FLOOR)
    (number,) = yard.add("ab", robot="r1")
    give(yard, "reassign", number, robot="r2")
    yard.until(lambda: yard.job(number).has_load)
    assert "The load of job 1 is on r1" in yard.confirm().text
    assert give(yard, "reassign", number, robot="r2").kind == "refusal"
    assert yard.finish() == [("done", "r1")]


def test_a_suspended_job_goes_on_with_another_robot_and_the_first_stays_on_hold(yard):
    yard = yard(FLOOR)
    (number,) = yard.add("ab")
    yard.run(2)
    yard.station.fleet.stop(["r1"])
    yard.station.services.record_stop(["r1"], "supervisor")
    assert give(yard, "reassign", number, robot="r2").kind == "proposal"
    yard.confirm()
    assert (yard.finish(), yard.agent("r1").link.held) == ([("done", "r2")], True)


@pytest.mark.parametrize("robot", ["r9", "yard", ""])
def test_only_a_robot_can_be_given_a_job(yard, robot):
    yard = yard(FLOOR)
    assert "There is no robot" in give(yard, "reassign", *yard.add("ab"), robot=robot).text


def test_why_gives_the_cause_and_a_time_that_comes_true(yard):
    yard = yard("1..a..b..c..d")
    _, second = yard.add("ab", "cd")
    yard.run(2)
    text, asked_s = give(yard, "why", second).text, yard.clock.now()
    yard.finish()
    assert "r1 is busy: deliver from a to b" in text
    assert float(text.rpartition("about ")[2].split()[0]) == pytest.approx(yard.job(second).changed_s - asked_s, abs=5)


def test_the_list_begins_with_what_runs_and_counts_the_rest(yard):
    yard = yard("1..a..b..c..d")
    yard.add(*["cd"] * 10, in_s=3600)
    yard.add("ab")
    yard.run(2)
    lines = give(yard, "jobs").text.splitlines()
    assert lines[0] == "running · Job 11: deliver from a to b (r1)"
    assert "first of 11 (running: 1, waiting: 10)" in lines[-1]
    assert "Job 11" not in give(yard, "queue").text


def test_an_order_for_later_interrupts_nothing_and_repeats_under_its_one_yes(yard, monkeypatch):
    yard = yard(FLOOR)
    yard.do("r1", "goto", place="c")
    turn = order(yard, monkeypatch, Action("r1", "goto", {"place": "c"}), priority="high", in_s=60, every_s=120)
    assert all(words in turn.text for words in ("high priority", "It starts at", "repeats every 2 min"))
    (later,) = yard.confirm().work.jobs
    due_s = yard.clock.now() + 60
    (delivery,) = yard.add("ab", robot="r1")
    yard.until(lambda: not yard.job(later).is_open)
    assert yard.job(delivery).state == yard.job(later).state == "done"
    assert (yard.job(later).started_s >= due_s, yard.twin("r1").body.cell) == (True, (2, 7))
    assert [(job.priority, job.due_s) for job in yard.board.open.values()] == [("high", pytest.approx(due_s + 120))]
    yard.run(130)
    assert [job.state for job in yard.board.every_job() if job.every_s] == ["done", "done", "waiting"]


def test_an_order_for_any_robot_goes_to_another_than_the_expected_one(yard, monkeypatch):
    yard = yard(FLOOR)
    yard.add("ab", robot="r1")
    yard.until(lambda: yard.job(1).has_load)
    turn = order(yard, monkeypatch, Action("r1", "deliver", {"pickup": "c", "dropoff": "d"}), any_of=("r1", "r2"))
    assert turn.text.endswith("whichever suits best: r1, r2.")
    yard.confirm()
    assert yard.finish() == [("done", "r1"), ("done", "r2")]


def test_one_job_can_go_on_while_the_others_stay_suspended(yard):
    yard = yard(FLOOR)
    yard.add("ab", "cd")
    yard.run(2)
    yard.send(Stop())
    assert give(yard, "resume_job", 2).kind == "proposal"
    yard.confirm()
    assert yard.finish() == [("suspended", "r1"), ("done", "r2")]
