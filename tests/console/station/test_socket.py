import socket
import stat

import pytest

from console.station import wire
from console.station.client import Client
from console.station.errors import SiteBusy
from console.station.events import CardUpdate, Closed, FleetUpdate, Said
from console.station.home import find_home
from console.station.live import LiveStation
from console.station.rehearsal import simulated_copy
from console.station.requests import Confirm, InjectFault, Say, WatchTree


@pytest.fixture
def live(site, monkeypatch, tmp_path):
    monkeypatch.setenv("WATCHFLOOR_HOME", str(tmp_path / ("deep" * 30)))
    station = LiveStation(find_home(), simulated_copy(site))
    yield station
    station.shut_down()


def first(events, kind, where=lambda event: True):
    return next(event for event in events if isinstance(event, kind) and where(event))


def test_every_event_of_a_shift_survives_the_wire(rehearse):
    shift = rehearse(unasked=True)
    shift.send(WatchTree("spot-1"))
    shift.do("spot-1", "goto", place="C")
    shift.send(InjectFault("courier-1", "people"))
    shift.run(5)
    kinds = {"Welcome", "FleetUpdate", "CardUpdate", "Said", "Diagnosed", "Traced", "TreeUpdate", "CamerasRead"}
    assert {type(event).__name__ for event in shift.events} == kinds
    assert [wire.decode(wire.encode(event), wire.EVENTS) for event in shift.events] == shift.events


def test_an_order_goes_through_the_socket_and_a_later_console_sees_it(live):
    with Client(find_home()) as client:
        events = client.events(30)
        client.send(Say("spot-1, turn left 10 degrees"))
        client.send(Confirm(first(events, CardUpdate, lambda update: update.card).card.id))
        assert "spot-1 has finished" in first(events, Said, lambda said: said.kind == "success").text
    with Client(find_home()) as later:
        assert (
            first(later.events(30), Said, lambda said: said.kind == "operator").text == "spot-1, turn left 10 degrees"
        )


def test_status_and_stop_work_from_any_shell(live, cli):
    (status,) = cli("status", "--json").lines
    assert {robot["id"]: robot["battery"] for robot in status["robots"]}["courier-1"] == 80
    assert status["alerts"] == []
    stopped = cli("stop", "warehouse")
    assert (stopped.status, stopped.out) == (0, "forklift-1: stopped\ntello-1: stopped\n")


def test_stop_exits_1_for_a_robot_that_does_not_confirm(live, cli, monkeypatch):
    monkeypatch.setattr("console.cli.stop.PATIENCE_S", 1.5)
    live.station.post(lambda: live.station.world.twins["spot-1"].set(connected=False))
    stopped = cli("stop", "--json")
    assert stopped.status == 1
    assert [robot["id"] for robot in stopped.lines[0]["robots"] if not robot["confirmed"]] == ["spot-1"]


def test_without_a_station_they_say_so(cli):
    for command in ("status", "stop"):
        ran = cli(command)
        assert (ran.status, ran.out) == (1, "")
        assert "no station answers" in ran.err


def test_a_site_has_one_station_and_only_its_account_opens_the_socket(live, site):
    assert stat.S_IMODE(find_home().socket.stat().st_mode) == 0o600
    with pytest.raises(SiteBusy):
        LiveStation(find_home(), site)


@pytest.mark.parametrize("greeting", [b'{"type": "Hello", "protocol": 99}\n', b"\xff garbage\n", b"[1]\n"])
def test_a_client_that_speaks_something_else_is_told_and_dropped(live, greeting):
    with socket.socket(socket.AF_UNIX) as raw, wire.address_of(find_home().socket) as address:
        raw.connect(address)
        raw.sendall(greeting)
        assert isinstance(wire.decode(raw.makefile("rb").readline(), wire.EVENTS), Closed)
    with Client(find_home()) as client:
        assert first(client.events(30), FleetUpdate).robots


def test_a_console_hears_that_its_station_has_gone(live):
    with Client(find_home()) as client:
        events = client.events(30)
        first(events, FleetUpdate)
        live.shut_down()
        assert isinstance(list(events)[-1], Closed)
