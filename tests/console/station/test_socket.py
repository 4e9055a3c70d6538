import socket
import stat
import subprocess
import sys

import pytest

from console.protocol import codec, sockets
from console.protocol.client import StationClient
from console.protocol.errors import NoStation, SiteBusy
from console.protocol.events import CardUpdate, Closed, FleetUpdate, Said
from console.protocol.home import find_home
from console.protocol.requests import Confirm, InjectFault, Say, WatchTree
from console.station.live import LiveStation
from console.station.simulated import simulated_copy
from robots.loader.site import load_site

pytestmark = pytest.mark.slow


@pytest.fixture
def live(site, monkeypatch, tmp_path):
    monkeypatch.setenv("WATCHFLOOR_HOME", str(tmp_path / ("deep" * 30)))
    station = LiveStation(find_home(), simulated_copy(site))
    yield station
    station.shut_down()


def first(events, kind, where=lambda event: True):
    return next(event for event in events if isinstance(event, kind) and where(event))


def test_every_event_of_a_shift_survives_the_wire(start_shift):
    shift = start_shift(unasked=True)
    shift.send(WatchTree("spot-1"))
    shift.do("spot-1", "goto", place="C")
    shift.send(InjectFault("courier-1", "people"))
    shift.run(5)
    kinds = {"Welcome", "FleetUpdate", "CardUpdate", "Said", "Diagnosed", "Traced", "TreeUpdate", "CamerasRead"}
    assert {type(event).__name__ for event in shift.events} == kinds
    assert [codec.decode(codec.encode(event), codec.EVENTS) for event in shift.events] == shift.events


def test_an_order_goes_through_the_socket_and_a_later_console_sees_it(live):
    with StationClient(find_home()) as client:
        events = client.events(30)
        client.send(Say("spot-1, turn left 10 degrees"))
        client.send(Confirm(first(events, CardUpdate, lambda update: update.card).card.id))
        assert "spot-1 has finished" in first(events, Said, lambda said: said.kind == "success").text
    with StationClient(find_home()) as later:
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
    monkeypatch.setattr("console.cli.stop.TIMEOUT_S", 1.5)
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
    with socket.socket(socket.AF_UNIX) as raw, sockets.address_of(find_home().socket) as address:
        raw.connect(address)
        raw.sendall(greeting)
        assert isinstance(codec.decode(raw.makefile("rb").readline(), codec.EVENTS), Closed)
    with StationClient(find_home()) as client:
        assert first(client.events(30), FleetUpdate).robots


def test_a_console_hears_that_its_station_has_gone(live):
    with StationClient(find_home()) as client:
        events = client.events(30)
        first(events, FleetUpdate)
        live.shut_down()
        assert isinstance(list(events)[-1], Closed)


@pytest.fixture
def served(site_file):
    path = site_file()
    station = LiveStation(find_home(path), simulated_copy(load_site(path)))
    yield path
    station.shut_down()


@pytest.mark.parametrize("mishap", ["deleted", "broken", "folder moved"])
def test_a_stop_needs_no_site_file(served, cli, mishap):
    match mishap:
        case "deleted":
            served.unlink()
        case "broken":
            served.write_bytes(b"[[[\xff")
        case "folder moved":
            served.parent.rename(served.parent.with_name("elsewhere"))
    for named in (served, served.parent):
        stopped = cli("stop", "lab", "--site", named)
        assert (stopped.status, stopped.out) == (0, "spot-1: stopped\n")


def test_a_stop_imports_nothing_slow(served):
    program = "import sys; from console.cli.main import run; status = run(sys.argv[1:]); print(status, *sys.modules)"
    command = [sys.executable, "-c", program, "stop", "--site", served]
    status, *modules = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1].split()
    assert status == "0"
    assert {"agents", "pydantic", "rich", "console.protocol.events", "robots.site"}.isdisjoint(modules)


def test_another_home_finds_the_same_station_and_cannot_start_a_second(served, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("WATCHFLOOR_HOME", str(tmp_path / "another"))
    with pytest.raises(SiteBusy):
        LiveStation(find_home(served), load_site(served))
    assert not find_home(served).store.exists()
    assert cli("stop", "lab", "--site", served).out == "spot-1: stopped\n"
    assert cli("report", "--json", "--site", served).lines[0]["held"] == ["spot-1"]


def test_the_sites_address_admits_no_stranger(served, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("WATCHFLOOR_HOME", str(tmp_path / "another"))
    monkeypatch.setattr("console.station.server._peer_uid", lambda connection: 54321)
    refused = cli("stop", "--site", served)
    assert (refused.status, refused.out, "may not open the station" in refused.err) == (1, "", True)


def test_a_site_is_free_again_as_soon_as_its_station_has_ended(site_file):
    path = site_file()
    for _ in range(2):
        LiveStation(find_home(path), simulated_copy(load_site(path))).shut_down()
    with pytest.raises(NoStation):
        StationClient(find_home(path))
