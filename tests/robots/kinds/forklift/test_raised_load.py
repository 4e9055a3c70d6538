"""A bale that is left raised is lowered where a look shows room for it, and is otherwise an alert."""

from dataclasses import replace

import pytest

from console.protocol.requests import Steer, Stop
from robots.core.action import Aborted
from robots.kinds.forklift.vision import handling as tree
from tests.support.barn import FORKLIFT

full = pytest.mark.full


@pytest.fixture
def raising(open_barn, monkeypatch):
    """The forklift has just raised its bale in front of the truck."""
    monkeypatch.setattr(tree, "PATIENCE_S", 0.2)
    barn = open_barn(options={"unasked": True})
    barn.shift.run(0.1)
    barn.at_truck().begin().until("lift")
    assert barn.shift.run_until(lambda: barn.twin.lift_m > 1.8, 10) and not alerts(barn.shift)
    return barn


def alerts(shift):
    return [alert for alert in shift.station.health.board.listed() if alert.topic == "unsafe" and alert.present]


def is_down(barn):
    return barn.twin.lift_m < 0.3 and barn.twin.body.carrying == 1


def test_after_a_failed_look_it_lowers_the_bale_and_raises_no_alert(raising):
    raising.yard.truck = None
    assert raising.finish() == "failed"
    raising.shift.run(1)
    assert "no marker" in raising.failure and "It has lowered the bale" in raising.failure
    assert is_down(raising) and not raising.shift.journal("alert")


def someone_under_it(barn):
    person = barn.shift.station.world.people.add(barn.twin.robot.zone, (4, 8))
    person.path = [(4.1, 8.4)]


def no_depth(barn):
    take = barn.twin.camera.take
    barn.twin.camera.take = lambda *at: replace(picture := take(*at), depth_m=0 * picture.depth_m)


def frozen_picture(barn):
    still = barn.twin.pictures()["front"]
    barn.twin.camera.take = lambda name, at_s: replace(still, at_s=at_s)


def mast_fault(barn):
    def jammed(meters, speed):
        yield
        raise Aborted("the side shift is jammed")

    barn.twin.do_side_shift = jammed


@pytest.mark.parametrize(
    ("trouble", "why"),
    [
        (someone_under_it, "Something is under it"),
        (no_depth, "no depth"),
        pytest.param(frozen_picture, "frozen", marks=full),
        pytest.param(mast_fault, "mast has a fault", marks=full),
    ],
)
def test_where_lowering_is_not_known_to_be_safe_the_bale_stays_up_and_is_an_alert(raising, trouble, why):
    raising.shift.run_until(lambda: not raising.twin.body.busy, 1)
    trouble(raising)
    assert raising.finish() == "failed"
    raising.shift.run(0.2)
    assert "stays raised" in raising.failure and why in raising.failure
    assert raising.commands.count("lift") == 1 and raising.twin.lift_m > 1.8
    assert [alert.priority.name for alert in alerts(raising.shift)] == ["HIGH"]


def lose_link(barn):
    barn.twin.set(connected=False)
    barn.shift.run(5)
    barn.twin.set(connected=True)


def overrun(barn):
    """A person holds the mast up until the confirmed time has passed."""
    people = barn.shift.station.world.people
    people.add(barn.twin.robot.zone, (4, 9)).path = [(4, 8.9)]
    assert barn.finish() == "failed"
    people.clear("barn")


@pytest.mark.parametrize(
    "interrupt",
    [lambda barn: barn.shift.send(Stop()), lose_link, overrun, lambda barn: barn.twin.set(battery=5.0)],
    ids=["stop", "lost link", "overrun", "flat battery"],
)
def test_an_interruption_moves_nothing_and_is_an_alert_until_the_bale_is_lowered_on_order(raising, interrupt):
    shift = raising.shift
    interrupt(raising)
    sent = len(shift.sent)
    shift.run(10)
    assert len(shift.sent) == sent and raising.twin.lift_m > 1.8
    assert "say “lower the bale”" in alerts(shift)[0].text
    assert "nobody and nothing is under the bale" in shift.say("lower the bale").text
    shift.say("yes")
    shift.run(1)
    assert alerts(shift)
    shift.run(5)
    assert is_down(raising) and not alerts(shift)


def test_a_stop_while_it_lowers_the_bale_halts_the_mast(raising):
    raising.yard.truck = None
    raising.until("lift", 2)
    raising.shift.run(1)
    raising.shift.send(Stop())
    raising.shift.run(5)
    assert 1 < raising.twin.lift_m < 1.8 and alerts(raising.shift)


def test_the_alert_lasts_while_keys_only_stow_the_mast_and_ends_when_it_drives(raising):
    shift = raising.shift
    shift.send(Stop())
    shift.do(FORKLIFT, "set_mode", mode="keyboard")
    for _ in range(25):
        assert alerts(shift) or is_down(raising)
        shift.send(Steer(FORKLIFT, forward=-1))
        shift.run(0.3)
    assert not alerts(shift)


def test_taking_it_out_of_service_does_not_silence_the_alert(raising):
    raising.shift.station.alert_actions.take_out(FORKLIFT, "brakes", "ana")
    raising.shift.run(0.5)
    assert alerts(raising.shift)


def test_a_bale_that_is_aboard_when_the_station_starts_is_an_alert(open_barn):
    barn = open_barn(options={"unasked": True}).at_truck()
    barn.shift.run(0.2)
    assert alerts(barn.shift)


@pytest.mark.parametrize(("during", "alerted"), [("drop", True), ("follow", False)])
def test_a_forklift_that_works_its_own_mast_is_an_alert_only_if_stopped_while_it_does(start_shift, during, alerted):
    shift = start_shift(unasked=True)
    shift.order(FORKLIFT, "load", aisle=1, pile=1)
    shift.confirm()
    assert shift.run_until(lambda: shift.twin(FORKLIFT).body.carrying and shift.commands()[-1][1] == during)
    shift.send(Stop())
    shift.run(1)
    assert bool(alerts(shift)) == alerted and "lower_load" not in shift.twin(FORKLIFT).robot.skills
    shift.do(FORKLIFT, "load", aisle=1, pile=1)
    shift.run(0.2)
    assert not alerts(shift)


@pytest.mark.parametrize("words", ["forklift, lower the load", "stow the mast", "baixe o fardo", "recolha o mastro"])
def test_the_order_is_understood(open_barn, words):
    assert [action.skill for action in open_barn().shift.say(words).actions] == ["lower_load"]
