"""Alerts on the whole station, in simulated time."""

from dataclasses import replace

import pytest

from agents.alerts.board import OutOfService
from agents.alerts.grouping import grouped
from agents.alerts.lifecycle import AlertState
from console.protocol import codec
from console.protocol.requests import (
    Acknowledge,
    Confirm,
    InjectFault,
    PutInService,
    Shelve,
    ShowRecovery,
    Steer,
    Stop,
    TakeOutOfService,
    Unshelve,
)
from memory.journal import Entry
from memory.retention import prune
from memory.store import Store, StoreError
from robots.core.clock import SimulatedClock
from tests.support.alerting import set_connected, with_couriers


@pytest.fixture
def shift(start_shift):
    return start_shift(unasked=True)


def listed(shift):
    return [(alert.robot, alert.topic, alert.state) for alert in shift.station.health.board.listed()]


def jam(twin):
    """Its wheels get nowhere, and it does not notice."""

    def spinning():
        yield
        return 0.0

    twin.able_for = spinning


def test_a_robot_that_gets_nowhere_is_stuck_until_it_moves_and_alarms_again_as_it_lasts(shift):
    jam(shift.twin("courier-1"))
    shift.order("courier-1", "goto", place="bookshop")
    shift.confirm()
    shift.run(14)
    assert listed(shift) == []
    shift.run(2)
    shift.send(Acknowledge(1))
    assert listed(shift) == [("courier-1", "stuck", AlertState.ACKNOWLEDGED)]
    shift.run(90)
    assert not shift.agent("courier-1").run
    assert listed(shift) == [("courier-1", "stuck", AlertState.UNACKNOWLEDGED)]
    assert [entry.detail["priority"] for entry in shift.journal("alert")] == ["MEDIUM", "HIGH"]
    del shift.twin("courier-1").able_for
    shift.do("courier-1", "move", direction="forward", meters=1)
    assert listed(shift) == [("courier-1", "stuck", AlertState.CLEARED)]


def test_ordinary_work_is_never_stuck(start_shift, site):
    steady = replace(site.simulation, first_fault_s=None)
    shift = start_shift(replace(site, simulation=steady), unasked=True, quiet=False)
    shift.twin("tello-1").place(posture="flying")
    shift.twin("spot-1").place(posture="standing")
    for robot, skill, args in (
        ("forklift-1", "move_pile_to_truck", {"aisle": 1, "pile": 1}),
        ("tello-1", "track_person", {"holding": "a cup"}),
        ("spot-1", "turn", {"direction": "left", "seconds": 25}),
    ):
        assert shift.order(robot, skill, **args).kind == "proposal"
        shift.confirm()
    shift.run(90)
    assert shift.journal("alert") == []


def test_a_dead_access_point_is_one_row_and_every_alert_is_in_the_journal(start_shift, site):
    shift = start_shift(with_couriers(site), unasked=True)
    set_connected(shift, mall := shift.station.site.robots_in("mall"), up=False)
    shift.send(Stop())
    shift.run(5)
    update = codec.decode(codec.encode(shift.station.fleet_update()), codec.EVENTS)
    (row,) = grouped(update.alerts, flood=update.flood)
    assert (row.title, len(row.symptoms)) == ("mall: 14 robots silent", 14)
    shift.send(Acknowledge(row.members[0].id, tuple(alert.id for alert in row.members[1:])))
    for kind in ("alert", "acknowledged"):
        assert sorted(entry.robot for entry in shift.journal(kind)) == sorted(mall * 2)
    shift.send(ShowRecovery("courier-9"))
    assert [diagnosis.subject for diagnosis in shift.diagnoses()] == ["courier-1", "courier-9"]
    set_connected(shift, mall, up=True)
    shift.run(2)
    assert listed(shift) == []


def test_a_flapping_link_is_one_alert_and_soon_one_incident(shift):
    for _ in range(10):
        for up in (False, True):
            set_connected(shift, ["courier-1"], up=up)
            shift.run(5)
    (alert,) = shift.station.health.board.listed()
    assert (alert.count, alert.alarms, alert.cleared, len(shift.diagnoses())) == (10, 3, False, 3)
    shift.run(62)
    assert (listed(shift), shift.station.incidents.open) == ([("courier-1", "link", AlertState.CLEARED)], {})


def test_a_robot_out_of_service_drops_its_work_takes_no_orders_and_can_be_stopped(shift):
    shift.order("courier-1", "goto", place="bookshop")
    shift.confirm()
    shift.run(1)
    shift.order("courier-1", "dock")
    card = shift.card.id
    shift.send(TakeOutOfService("courier-1", "a wheel is loose"))
    sent = len(shift.sent)
    shift.send(Confirm(card))
    shift.run(1)
    assert not shift.twin("courier-1").body.moving
    turn = shift.say("courier-1 go to the pharmacy")
    assert turn.kind == "refusal"
    assert "supervisor took it out (a wheel is loose)" in turn.text
    assert "courier-1: out of service" in shift.say("is courier-1 free?").text
    shift.halts.clear()
    assert (shift.say("stop courier-1").kind, shift.halts, len(shift.sent)) == ("stopped", ["courier-1"], sent)
    shift.send(PutInService("courier-1"))
    assert shift.do("courier-1", "dock").progress == "succeeded"


def test_whichever_is_free_is_never_one_that_is_out_of_service(shift):
    order = "send whichever courier is free to the food court"
    assert shift.say(order).actions[0].robot == "courier-1"
    for robot in ("courier-1", "courier-2", "courier-3"):
        shift.send(TakeOutOfService(robot, "cleaning"))
    shift.order("courier-4", "goto", place="bookshop")
    shift.confirm()
    assert shift.say(order).actions[0].robot == "courier-4"


def test_an_order_to_all_passes_it_over_and_a_stop_to_all_does_not(shift):
    shift.send(TakeOutOfService("courier-1", "cleaning"))
    assert [action.robot for action in shift.say("all couriers dock").actions] == [
        "courier-2",
        "courier-3",
        "courier-4",
    ]
    shift.halts.clear()
    shift.say("stop all couriers")
    assert shift.halts == ["courier-1", "courier-2", "courier-3", "courier-4"]


def test_out_of_service_ends_steering_and_routine_work_but_not_protection(start_shift):
    shift = start_shift(unasked=True, quiet=False)
    shift.order("forklift-1", "set_mode", mode="keyboard")
    shift.confirm()
    shift.run(1)
    shift.twin("tello-1").place(posture="flying")
    for robot in ("forklift-1", "tello-1", *shift.station.site.robots_in("mall")):
        shift.send(TakeOutOfService(robot, "inspection"))
    shift.sent.clear()
    shift.send(Steer("forklift-1", forward=1))
    shift.twin("tello-1").set(battery=5)
    shift.run(20)
    assert "out of service" in shift.said("refusal")[-1]
    assert (shift.commands(), listed(shift)) == ([("tello-1", "land")], [])


def test_out_of_service_is_quiet_unless_the_robot_is_heard_and_will_not_stop(shift):
    for robot in ("courier-1", "courier-2"):
        shift.send(TakeOutOfService(robot, "in the workshop"))
    set_connected(shift, ["courier-1"], up=False)
    shift.run(5)
    twin, state = shift.twin("courier-2"), shift.twin("courier-2").state
    twin.state = lambda: replace(state(), moving=True)
    shift.send(Stop())
    shift.run(5)
    assert (listed(shift), shift.diagnoses()) == ([("courier-2", "stop", AlertState.UNACKNOWLEDGED)], [])
    shift.send(PutInService("courier-1"))
    shift.run(1)
    assert ("courier-1", "link", AlertState.UNACKNOWLEDGED) in listed(shift)
    assert len(shift.diagnoses()) == 1


def test_a_robot_out_of_service_that_is_switched_on_has_its_time_to_confirm_an_old_stop(shift):
    shift.send(TakeOutOfService("courier-1", "in the workshop"))
    set_connected(shift, ["courier-1"], up=False)
    shift.run(5)
    shift.send(Stop())
    shift.run(5)
    set_connected(shift, ["courier-1"], up=True)
    shift.run(5)
    assert listed(shift) == [] and not shift.station.fleet.agents["courier-1"].link.stopping


@pytest.mark.parametrize("pruned", [False, True])
def test_the_board_survives_a_restart(start_shift, site, pruned):
    def start():
        shift = start_shift(replace(site, approvals=()), unasked=True, store=store, clock=clock)
        for robot in ("courier-1", "courier-2", "courier-3"):
            shift.twin(robot).place(battery=15, connected=robot != "courier-1")
        return shift

    store, clock = Store(), SimulatedClock()
    first = start()
    first.twin("spot-1").place(battery=15)
    first.twin("forklift-1").place(battery=15)
    first.run(11)
    ids = {alert.robot: alert.id for alert in first.station.health.board.listed() if alert.topic == "battery"}
    first.send(Acknowledge(ids["courier-2"], (ids["forklift-1"],)))
    first.send(Shelve((ids["courier-3"],), 1, "on its way to charge"))
    first.send(TakeOutOfService("tello-1", "no propeller"))
    first.send(TakeOutOfService("courier-4", "cleaning"))
    first.send(PutInService("courier-4"))
    for robot in ("spot-1", "forklift-1"):
        first.twin(robot).place(battery=80)
    first.run(0.1)
    if pruned:
        first.station.journal_writer.journal.write(
            *(Entry(clock.now() + n, "note", "a", "time passes") for n in range(6))
        )
        assert prune(first.store, 4)
    before, second = first.station.health.board, start()
    board = second.station.health.board
    second.run(5)
    assert (board.listed(), board.shelved()) == (before.listed(), before.shelved())
    assert (len(board.listed()), board.shelved()[0].why) == (4, "on its way to charge")
    assert board.out_of_service() == (
        OutOfService("tello-1", "supervisor", "no propeller", pytest.approx(clock.now() - 5.1, abs=0.01)),
    )
    assert "no propeller" in second.order("tello-1", "takeoff").text
    second.twin("forklift-1").place(battery=15)
    second.run(60)
    assert ("courier-3", "battery", AlertState.UNACKNOWLEDGED) in listed(second)
    assert (board.active("forklift-1", "battery").id, list(second.station.incidents.open)) == (7, ["courier-1"])


def test_a_full_disk_loses_no_alert(shift, monkeypatch):
    def full(*entries):
        raise StoreError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shift.station.journal_writer.journal, "write", full)
        shift.send(InjectFault("courier-1", "link"))
        shift.run(8)
        shift.send(TakeOutOfService("courier-2", "cleaning"))
        assert listed(shift) == [("courier-1", "link", AlertState.UNACKNOWLEDGED)]
        assert "a restart may undo this" in shift.said("notice")[-1]
    shift.station.journal_writer.catch_up()
    assert [entry.robot for entry in shift.journal("alert", "out_of_service")] == ["courier-1", "courier-2"]


@pytest.mark.parametrize(
    ("request_", "refusal"),
    [
        (Shelve((1,), 0, "why"), "1 to 720 minutes"),
        (Shelve((1,), float("nan"), "why"), "1 to 720 minutes"),
        (Shelve((1,), 721, "why"), "1 to 720 minutes"),
        (Shelve((1,), 5, " \x1b[0m "), "Give a reason"),
        (Shelve((9,), 5, "why"), "no longer open"),
        (Unshelve((1,)), "not shelved"),
        (TakeOutOfService("courier-1", "x" * 201), "at most 200"),
        (TakeOutOfService("curier-2", "why"), "Did you mean `courier-2`?"),
        (PutInService("courier-1"), "in service already"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(shift, request_, refusal):
    shift.twin("courier-1").place(battery=15)
    shift.run(0.1)
    before = shift.station.fleet_update()
    shift.send(request_)
    assert refusal in shift.said("refusal")[-1]
    assert shift.station.fleet_update() == before


def test_a_read_only_console_changes_nothing(shift):
    for robot in ("courier-1", "courier-2"):
        shift.twin(robot).place(battery=15)
    shift.run(0.1)
    shift.send(Shelve((2,), 5, "known"))
    shift.send(TakeOutOfService("spot-1", "cleaning"))
    before, heard = shift.station.fleet_update(), []
    visitor = shift.consoles.attach("visitor", heard.append, readonly=True)
    for request in (
        Acknowledge(1),
        Shelve((1,), 5, "why"),
        Unshelve((2,)),
        TakeOutOfService("courier-1", "why"),
        PutInService("spot-1"),
    ):
        visitor.send(codec.decode(codec.encode(request), codec.REQUESTS))
    shift.station.run_tasks()
    assert sum("read-only" in getattr(event, "text", "") for event in heard) == 5
    assert shift.station.fleet_update() == before
