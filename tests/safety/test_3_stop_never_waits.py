import threading

import pytest

from agents.safety.proposal import Intent
from console.protocol.events import FleetUpdate
from console.protocol.home import find_home
from console.protocol.requests import Confirm, Resume, Say, Stop
from console.station.live import LiveStation
from console.station.simulated import simulated_copy
from memory.store import Store, StoreError
from robots.core.action import Action, Command

DELIVERY = Action("courier-1", "deliver", {"pickup": "pharmacy", "dropoff": "bookshop"})


def fleet_row(shift, robot):
    update = [event for event in shift.events if isinstance(event, FleetUpdate)][-1]
    return next(view for view in update.robots if view.id == robot)


def test_the_drivers_are_halted_before_the_loop_has_run(shift):
    shift.session.send(Stop())
    assert len(shift.halts) == 7
    shift.session.send(Say("spot-1, stop"))
    assert shift.halts[7:] == ["spot-1"]


def test_a_stop_names_a_robot_or_a_zone_and_an_unknown_name_stops_all(shift):
    for target, robots in (("Spot-1", 1), ("warehouse", 2), ("curier-2", 7)):
        shift.halts.clear()
        shift.send(Stop(target))
        assert len(shift.halts) == robots


def test_it_cancels_running_and_queued_work_and_the_card(shift):
    shift.order("courier-1", "goto", place="bookshop")
    running = shift.confirm().work
    shift.run(2)
    shift.order("courier-1", "dock")
    queued = shift.confirm(queue=True).work
    shift.order("courier-1", "goto", place="pharmacy")
    shift.send(Stop("courier-1"))
    shift.run(0.2)
    at_stop = shift.twin("courier-1").body.position
    shift.run(60)
    assert (running.progress, queued.progress, shift.card) == ("cancelled", "cancelled", None)
    assert shift.twin("courier-1").body.position == at_stop


def test_a_yes_that_was_queued_before_the_stop_does_not_outlive_it(shift):
    shift.send(Stop())
    shift.order("spot-1", "sit")
    shift.session.send(Confirm(shift.card.id))
    shift.session.send(Stop())
    shift.run(5)
    assert shift.sent == []
    assert shift.agent("spot-1").link.held


def test_a_stop_that_lands_while_a_command_goes_out_still_wins(shift):
    shift.order("spot-1", "goto", place="B")
    shift.before_send = lambda robot, command: shift.station.fleet.stop([robot])
    shift.confirm()
    shift.run(5)
    assert shift.twin("spot-1").body.position == (3, 0)


def test_it_is_repeated_until_the_robot_confirms_and_the_screen_shows_who_has(shift):
    shift.order("spot-1", "goto", place="B")
    shift.confirm()
    shift.run(1)
    shift.twin("spot-1").set(connected=False)
    shift.send(Stop())
    shift.run(1)
    assert shift.halts.count("spot-1") >= 5
    assert (fleet_row(shift, "spot-1").state, fleet_row(shift, "spot-1").stop_confirmed) == ("STOPPING", False)
    assert (fleet_row(shift, "tello-1").state, fleet_row(shift, "tello-1").stop_confirmed) == ("HELD", True)
    shift.twin("spot-1").set(connected=True)
    shift.run(1)
    assert fleet_row(shift, "spot-1").stop_confirmed
    shift.halts.clear()
    shift.run(2)
    assert shift.halts == []


def test_a_faulty_driver_does_not_keep_the_stop_from_the_others(shift):
    shift.twin("courier-1").halt = lambda: 1 / 0
    shift.send(Stop())
    assert len(shift.halts) == 6


def test_a_failing_store_does_not_keep_a_stop_back(shift, monkeypatch):
    shift.order("spot-1", "goto", place="B")
    shift.confirm()
    shift.run(1)

    def full(*entries):
        raise StoreError("No space left on device")

    monkeypatch.setattr(shift.station.journal_writer.journal, "write", full)
    shift.send(Stop())
    shift.run(1)
    assert fleet_row(shift, "spot-1").stop_confirmed


def test_a_live_station_repeats_a_stop_while_its_loop_hangs(site):
    live = LiveStation(find_home(demo=True), simulated_copy(site))
    hanging, freed, repeats = threading.Event(), threading.Event(), threading.Semaphore(0)
    try:
        session = live.consoles.attach("supervisor", lambda event: None)
        live.station.post(lambda: (hanging.set(), freed.wait(30)))
        assert hanging.wait(30)
        live.station.world.twins["spot-1"].halt = repeats.release
        session.send(Say("stop"))
        assert repeats.acquire(blocking=False)
        assert repeats.acquire(timeout=30) and repeats.acquire(timeout=30)
    finally:
        freed.set()
        live.shut_down()


def test_the_hold_survives_a_restart_and_only_a_person_lifts_it(start_shift, tmp_path):
    store = Store(tmp_path / "store.duckdb")
    start_shift(store=store).send(Stop("mall"))
    store.close()
    shift = start_shift(store=Store(tmp_path / "store.duckdb"), unasked=True, quiet=False)
    shift.run(20)
    assert not shift.station.proposals.unattended(Intent("routine", "test", "why", (DELIVERY,)))
    shift.send(Resume("courier-1"))
    shift.run(20)
    assert shift.sent == []
    shift.confirm()
    shift.run(10)
    assert {robot for robot, _ in shift.sent} == {"courier-1"}
    shift.order("courier-2", "dock")
    assert "lifts the hold" in shift.card.warnings[0]
    shift.confirm()
    assert shift.station.journal_writer.journal.holds().keys() == {"courier-3", "courier-4"}


def test_an_unconfirmed_stop_stays_so_over_a_restart_and_after_its_hold_is_lifted(start_shift):
    start_shift(store=(store := Store())).send(Stop("spot-1"))
    shift = start_shift(store=store, unasked=True)
    shift.twin("spot-1").place(connected=False)
    shift.send(Resume())
    shift.confirm()
    shift.run(3)
    assert (fleet_row(shift, "spot-1").state, fleet_row(shift, "spot-1").stop_confirmed) == ("STOPPING", False)
    assert shift.station.health.board.active("spot-1", "stop")
    assert len(shift.halts) > 10


@pytest.mark.parametrize("after_s", [0.5, 60])
def test_a_held_robot_that_moves_again_is_halted_again(shift, after_s):
    shift.send(Stop("spot-1"))
    shift.run(after_s)
    assert not shift.agent("spot-1").link.halting
    shift.twin("spot-1").start(Command("turn", {"degrees": 360, "rate_deg_s": 45}))
    shift.run(0.5)
    assert not shift.twin("spot-1").body.busy
