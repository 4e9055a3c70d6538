"""Jobs that meet a dead robot, a keep-out, a restart or a missing load: none sticks, and no card hides one."""

import pytest

from agents.dispatch.commands import JobCommand
from console.protocol.jobs import PressJobKey
from console.protocol.requests import Decline, Resume, SetKeepOut, Stop, TakeOutOfService
from memory.store import Store
from robots.core.clock import SimulatedClock
from tests.support.floors import SCRIPTS, UPKEEP

HALL = "1a.......b .......... 2c.......d"
ALONE = "1a.......b .......... .c.......d"
FAR = "1.....a..b .......... 2........."
CHARGING = {"approvals": (SCRIPTS, UPKEEP), "charger": "x"}


@pytest.fixture
def restartable(yard):
    store, clock = Store(), SimulatedClock()
    return lambda drawing: yard(drawing, store=store, clock=clock)


def laden(yard):
    yard.add("ab")
    yard.until(lambda: yard.twin("r1").body.position[1] > 3)
    return yard


def comes_true(yard, done, most_s):
    return yard.run_until(done, most_s, 0.25)


def test_a_job_that_is_not_begun_leaves_a_robot_that_is_dead_after_a_restart(restartable):
    first = restartable(FAR)
    first.add("ab")
    first.run(1.5)
    assert first.job(1).robot == "r1"
    yard = restartable(FAR)
    yard.run(3)
    yard.send(TakeOutOfService("r1", "broken"))
    yard.run(3)
    yard.confirm()
    assert yard.finish() == [("done", "r2")]


def test_a_resumed_job_that_is_not_begun_leaves_a_silent_robot(yard):
    yard = yard(FAR)
    yard.add("ab")
    yard.run(1.5)
    yard.send(Stop())
    yard.run(1)
    yard.twin("r1").set(connected=False)
    yard.run(5)
    yard.send(Resume(None))
    yard.confirm()
    assert yard.finish() == [("done", "r2")]


def test_repeats_outlive_a_restart_during_the_hand_over(restartable):
    first = restartable(ALONE)
    first.add("ab", every_s=60)
    first.until(lambda: first.job(1).load == "leaving")
    yard = restartable(ALONE)
    yard.twin("r1").place(carrying=0, position=(0, 9))
    yard.run(5)
    assert [job.state for job in yard.board.every_job()] == ["done", "suspended"]


def test_a_daily_run_that_a_restart_has_missed_is_left_out(restartable):
    first = restartable(ALONE)
    first.add("ab", in_s=3600, every_s=86400)
    first.station.wind_down()
    first.run(1)
    first.clock.advance(86400 + 3600 - 20)
    yard = restartable(ALONE)
    yard.run(3)
    yard.confirm()
    comes_true(yard, lambda: False, 70)
    assert len(yard.senders("collect")) == 1


def test_a_job_waits_while_the_only_robot_that_can_reach_it_charges(yard):
    yard = yard("1..#2a..b ...#x....", **CHARGING)
    yard.twin("r2").place(position=(1, 4), charging=True, battery=50)
    yard.add("ab")
    assert yard.finish() == [("done", "r2")]


def test_a_robot_that_is_shut_in_does_not_keep_a_job_from_others(yard):
    yard = yard("1..a...b...... .............. .............2")
    yard.send(SetKeepOut("yard", ((0, 0), (0, 1), (1, 0), (1, 1))))
    yard.add("ab")
    assert yard.finish() == [("done", "r2")]


@pytest.mark.full
def test_no_job_starves_behind_an_older_one_that_has_no_way(yard):
    yard = yard("1ab..c.e 2....d##")
    yard.send(TakeOutOfService("r2", "resting"))
    yard.send(SetKeepOut("yard", ((0, 6),)))
    yard.add("ce")
    yard.run(3)
    (low,) = yard.add("cd", priority="low")
    while yard.job(low).state == "waiting":
        assert yard.clock.now() - yard.job(low).due_s < 900
        yard.add(*["ab"] * (5 - len(yard.board.pooled["yard"])), priority="high")
        comes_true(yard, lambda: False, 5)


def test_a_job_with_no_way_lets_its_robot_do_the_next_and_goes_once_the_way_opens(yard):
    yard = yard("1ab..c.e .....d##")
    yard.send(SetKeepOut("yard", ((0, 6),)))
    yard.add("ce", "ab")
    yard.until(lambda: yard.job(2).state == "done", 30)
    yard.send(SetKeepOut("yard", (), lift=True))
    assert yard.finish() == [("done", "r1")] * 2


def test_a_job_that_a_full_battery_would_not_last_fails_and_the_next_goes(yard):
    yard = yard(f"1a{'.' * 60}b xc.d{'.' * 59}", **CHARGING, top={"limits": {"speed_m_s": 1.0, "range_m": 150}})
    yard.twin("r1").place(battery=100)
    yard.add("ab", "cd")
    assert [state for state, _ in yard.finish()] == ["failed", "done"] and "full battery" in str(yard.job(1).reason)


@pytest.mark.parametrize("hindrance", [SetKeepOut("yard", ((0, 1),)), Stop("r2")])
def test_a_low_robot_takes_another_charger_when_the_nearest_is_cut_off(yard, hindrance):
    yard = yard("x.2.1.......y ####.........", **CHARGING | {"charger": ["x", "y"]})
    yard.send(hindrance)
    yard.twin("r1").place(battery=25)
    assert comes_true(yard, lambda: yard.twin("r1").body.charging, 60) and yard.twin("r1").body.cell == (0, 12)


def test_a_robot_charges_between_the_jobs_that_name_it(yard):
    yard = yard("x1a.....b 2........", **CHARGING)
    yard.twin("r1").place(battery=31)
    yard.add(*["ab", "ba"] * 20, robot="r1")
    assert comes_true(yard, lambda: yard.twin("r1").body.charging, 900) and yard.twin("r1").body.battery > 27


def test_a_steered_robot_goes_to_charge_only_once_the_steering_has_ended(yard):
    yard = yard("1...x 2....", **CHARGING)
    yard.do("r1", "set_mode", mode="keyboard")
    yard.twin("r1").place(battery=25)
    yard.run(5)
    assert yard.senders("follow") == []
    yard.do("r1", "set_mode", mode="autonomous")
    assert comes_true(yard, lambda: yard.twin("r1").body.charging, 30)


def test_a_load_is_not_hidden_by_a_later_suspended_job(yard):
    yard = laden(yard(ALONE))
    yard.go("r1", "goto", cell=[2, 0])
    yard.run(1)
    yard.send(Stop())
    yard.run(1)
    handled = []
    yard.before_send = lambda robot, command: command.load_change and handled.append(yard.twin(robot).body.cell)
    yard.go("r1", "deliver", pickup="c", dropoff="d")
    yard.finish()
    assert handled == [(0, 9), (2, 1), (2, 9)]


def test_the_card_says_when_a_job_would_go_to_its_pickup_again(yard):
    yard = laden(yard(ALONE))
    yard.send(Stop())
    yard.run(1)
    yard.twin("r1").place(carrying=0)
    yard.send(Resume(None))
    assert any("goes to its pickup again" in line for line in yard.card.warnings)


@pytest.mark.parametrize(("load", "warning"), [("taking", "pickup again"), ("leaving", "hands it over again")])
@pytest.mark.parametrize("is_assumed", [True, False])
def test_a_handling_whose_answer_was_lost_is_repeated_unasked_only_by_a_robot_that_senses_its_load(
    yard, load, warning, is_assumed
):
    yard = yard(ALONE)
    yard.twin("r1").place(load_is_assumed=is_assumed)
    yard.add("ab")
    yard.until(lambda: yard.job(1).load == load)
    yard.twin("r1").delayed = True
    yard.drop_link("r1", 5)
    yard.twin("r1").delayed = False
    yard.run(40)
    assert yard.job(1).state == ("suspended" if is_assumed else "done")
    assert bool(yard.card and any(warning in line for line in yard.card.warnings)) == is_assumed


def test_a_job_whose_load_went_missing_in_a_short_outage_waits_for_a_person(yard):
    yard = laden(yard(ALONE))
    yard.twin("r1").set(connected=False, carrying=0)
    yard.drop_link("r1", 5)
    yard.run(20)
    assert yard.job(1).state == "suspended" and any("pickup again" in line for line in yard.card.warnings)


def test_the_card_to_go_on_comes_again_when_it_has_expired_and_not_after_a_no(yard):
    yard = laden(yard(ALONE))
    yard.drop_link("r1", 45)
    yard.run(20)
    first = yard.card
    assert comes_true(yard, lambda: yard.card and yard.card.id != first.id, 900) and "go on?" in yard.card.title
    yard.send(Decline(yard.card.id))
    yard.run(10)
    assert yard.card is None


def test_nothing_is_called_recovered_while_a_stop_keeps_its_job_suspended(yard):
    yard = laden(yard(ALONE))
    yard.twin("r1").set(connected=False)
    yard.run(10)
    yard.send(Stop("r1"))
    yard.twin("r1").set(connected=True)
    yard.run(20)
    assert not any("Recovered" in line for line in yard.said())
    yard.send(Resume(None))
    yard.confirm()
    assert yard.finish() == [("done", "r1")] and any("Recovered" in line for line in yard.said())


def test_the_card_of_an_order_to_a_held_robot_says_that_it_then_takes_jobs(yard):
    yard = yard(HALL)
    yard.send(Stop("r1"))
    yard.add("ab", "cd", "ab", "cd")
    yard.run(2)
    yard.order("r1", "turn", direction="left", degrees=10)
    assert "r1 then takes jobs again: 3 wait that it may do." in yard.card.warnings


def test_a_card_that_restarts_a_dispatcher_lists_every_job_that_will_go(yard):
    yard = yard(HALL)
    yard.send(Stop())
    yard.do("r2", "turn", direction="left", degrees=10)
    (number,) = yard.add("cd", robot="r2")
    yard.run(3)
    yard.send(Resume("r1"))
    assert any(line.startswith(f"Job {number}:") for line in yard.card.steps)


def test_a_run_that_is_late_for_a_lost_link_goes_on(yard):
    yard = yard(f"1{'.' * 12}a.b")
    yard.add("ab", every_s=10)
    yard.run(6)
    yard.drop_link("r1", 6)
    assert comes_true(yard, lambda: yard.job(1).state == "done", 40)


def test_a_run_that_a_pause_has_missed_is_left_out(yard):
    yard = yard("1a..b")
    yard.add("ab", in_s=5, every_s=60)
    yard.send(Stop())
    comes_true(yard, lambda: False, 55)
    yard.send(Resume(None))
    yard.confirm()
    comes_true(yard, lambda: False, 30)
    assert len(yard.senders("collect")) == 1


def test_a_job_that_was_cut_off_starts_once_its_robot_is_past_the_keep_out(yard):
    yard = yard("1...a..b ###.....")
    yard.send(SetKeepOut("yard", ((0, 1),)))
    yard.add("ab")
    yard.run(3)
    yard.twin("r1").place(position=(0, 3))
    assert comes_true(yard, lambda: not yard.board.open, 90)


def test_a_job_for_any_robot_that_no_full_battery_would_last_fails(yard):
    top = {"limits": {"speed_m_s": 1.0, "range_m": 60}, "simulation": {"battery": 100}}
    yard = yard(f"1a{'.' * 60}b 2x{'.' * 61}", **CHARGING, top=top)
    yard.add("ab")
    assert yard.finish() == [("failed", None)]


def test_a_cancelled_trip_to_the_charger_does_not_begin_again_at_once(yard):
    yard = yard(f"1{'.' * 20}x", **CHARGING, top={"simulation": {"battery": 28}})
    yard.run(4)
    yard.send(PressJobKey(JobCommand("cancel_job", 1)))
    yard.run(5)
    assert [job.state for job in yard.board.every_job()] == ["cancelled"]


def test_a_card_to_go_on_that_could_not_be_made_comes_once_it_can(yard):
    yard = laden(yard("1a.......b"))
    yard.twin("r1").set(connected=False)
    yard.run(5)
    yard.send(SetKeepOut("yard", ((0, 8),)))
    yard.drop_link("r1", 35)
    yard.run(20)
    assert yard.card is None and sum("cannot go on now" in line for line in yard.said()) == 1
    yard.send(SetKeepOut("yard", (), lift=True))
    assert comes_true(yard, lambda: yard.card, 40) and "go on?" in yard.card.title
