"""Several consoles at one station, over its real socket."""

import grp
import os
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Queue

import pytest

from backends.errors import InputError
from console.protocol import codec, sockets
from console.protocol.client import ReconnectingClient, StationClient
from console.protocol.events import CardUpdate, Closed, FleetUpdate, MemoryReply, Pictured, Said, SignedIn, Welcome
from console.protocol.home import find_home
from console.protocol.operators import account_name
from console.protocol.records import BackUp, RecordsRefused
from console.protocol.requests import Confirm, InjectFault, MemoryCall, Say, SignIn
from console.protocol.trials import BatchNotice, SaveBatch
from console.station.live import LiveStation
from console.station.simulated import simulated_copy
from robots.loader.site import load_site

pytestmark = pytest.mark.slow
ACCOUNT = account_name(os.getuid())
AS_ANOTHER_ACCOUNT = """
import os, sys
from console.cli.main import run
import console.cli.stop
run(["status"])  # Loads every module while this process may still read them.
os.setgroups([int(sys.argv[1])]); os.setgid(54321); os.setuid(54321)
print("store readable:", os.access(sys.argv[2], os.R_OK))
sys.exit(run(["stop", "lab"]))
"""


@pytest.fixture
def start(site):
    started = []

    def start(**changes):
        started.append(LiveStation(find_home(), replace(simulated_copy(site), **changes)))
        started[-1].station.post(lambda: started[-1].station.world.twins["spot-1"].place(posture="sitting"))
        return started[-1]

    yield start
    for live in started:
        live.shut_down()


def first(events, kind, where=lambda event: True):
    return next(event for event in events if isinstance(event, kind) and where(event))


def journal(live, kind):
    return [entry for entry in live.station.journal_writer.journal.since() if entry.kind == kind]


def test_two_consoles_that_confirm_one_proposal_together_dispatch_it_once(start):
    live = start()
    with StationClient(find_home(), operator="One") as one, StationClient(find_home(), operator="Two") as two:
        streams = [one.events(60), two.events(60)]
        one.send(InjectFault("courier-1", "people"))
        (card,) = {first(events, CardUpdate, lambda update: update.card).card.id for events in streams}
        time.sleep(1.2)  # A card that nobody asked for ignores a yes in its first second.
        for client in (one, two):
            threading.Thread(target=client.send, args=(Confirm(card),)).start()
        for events in streams:
            assert sorted(first(events, Said, lambda said: said.ms).kind for _ in range(2)) == ["answer", "executed"]
    (yes,) = journal(live, "confirmed")
    assert yes.who in (f"One ({ACCOUNT})", f"Two ({ACCOUNT})")


def test_the_name_is_journalled_beside_the_account_and_a_bad_one_never_blocks_a_stop(start, cli, monkeypatch):
    live = start()
    assert cli("stop", "lab", "--operator", "João  d'Ávila").status == 0
    monkeypatch.setenv("WATCHFLOOR_OPERATOR", "somebody (else)")
    ran = cli("stop", "lab")
    assert (ran.status, "A name has" in ran.err) == (0, True)
    assert [entry.who for entry in journal(live, "held")] == [f"João d'Ávila ({ACCOUNT})", ACCOUNT]
    with StationClient(find_home(), operator="somebody (else)") as client:
        assert "A name has" in next(client.events(60)).reason


def test_signing_in_withdraws_the_last_persons_card(shift):
    shift.say("spot-1, sit")
    shift.send(SignIn("Night Lead"))
    assert shift.card is None
    shift.say("spot-1, sit")
    shift.say("yes")
    assert [entry.who for entry in shift.journal("signed_in", "confirmed")] == ["Night Lead (supervisor)"] * 2


def test_a_console_keeps_its_name_over_a_restart_of_the_station(start):
    live, heard = start(), Queue()
    attachment, events = (
        ReconnectingClient(find_home(), heard.put, readonly=False),
        iter(partial(heard.get, timeout=60), None),
    )
    try:
        attachment.send(SignIn("Night Lead"))
        first(events, SignedIn)
        live.shut_down()
        first(events, Closed)
        start()
        assert first(events, Welcome).operator == f"Night Lead ({ACCOUNT})"
    finally:
        attachment.close()


def test_a_stalled_console_is_dropped_while_the_rest_go_on_and_it_sees_everything_when_it_comes_back(
    start, monkeypatch
):
    monkeypatch.setattr("console.station.server.STALLED_S", 0.5)
    station, consoles = (live := start()).station, live.consoles
    lines = [f"{number} {'x' * 1000}" for number in range(900)]
    with socket.socket(socket.AF_UNIX) as stalled, StationClient(find_home()) as other:
        with sockets.address_of(find_home().socket) as address:
            stalled.connect(address)
        stalled.sendall(codec.encode(codec.Hello(sockets.PROTOCOL_VERSION)))
        while len(consoles.sessions) < 2:
            time.sleep(0.02)
        for line in lines:
            station.post(partial(station.broadcast.say, "answer", line))
            for _ in range(2):
                station.post(partial(station.broadcast.trace, "a", "b", "noise"))
        events = other.events(60)
        answers = (event.text for event in events if isinstance(event, Said) and event.kind == "answer")
        assert [next(answers) for _ in lines] == lines
        while len(consoles.sessions) > 1:
            assert isinstance(first(events, FleetUpdate | Closed), FleetUpdate)
    with StationClient(find_home()) as back:
        answers = (event.text for event in back.events(60) if isinstance(event, Said) and event.kind == "answer")
        assert [next(answers) for _ in lines] == lines


def test_a_station_that_is_ending_takes_no_order(shift):
    shift.order("forklift-1", "goto", place="truck")
    shift.station.wind_down()
    shift.send(Confirm(shift.card.id))
    shift.send(Say("resume"))
    shift.run_until(lambda: shift.station.at_rest)
    assert shift.commands() == [("spot-1", "sit")]
    assert ["shutting down" in text for text in shift.said("refusal")] == [True, True]


def test_the_sites_group_reaches_the_socket_and_not_the_store(start, monkeypatch, site_file):
    group = grp.getgrgid(os.getgid())
    written = site_file(append=f'[station]\ngroup = "{group.gr_name}"\n')
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.delenv("WATCHFLOOR_HOME")
        monkeypatch.setenv("WATCHFLOOR_SITE", shutil.copy(written, folder))
        live, home = start(group=load_site(written).group), find_home()
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (home.socket, home.folder, home.private)]
        assert (modes, home.socket.stat().st_gid) == ([0o660, 0o710, 0o700], group.gr_gid)
        if os.getuid() == 0:  # Only root can be someone else.
            member, outsider = (
                subprocess.run(
                    [sys.executable, "-c", AS_ANOTHER_ACCOUNT, str(gid), home.store], capture_output=True, text=True
                )
                for gid in (group.gr_gid, 54321)
            )
            assert member.stdout.endswith("store readable: False\nspot-1: stopped\n"), member.stderr
            assert (outsider.returncode, "may not open" in outsider.stderr) == (1, True)
            assert [entry.who for entry in journal(live, "held")] == ["user 54321"]
        live.shut_down()
        again = start()
        assert [stat.S_IMODE(path.stat().st_mode) for path in (home.socket, home.folder)] == [0o600, 0o700]
        again.shut_down()


def test_a_group_that_does_not_exist_is_named(start):
    with pytest.raises(InputError, match=r"station\.group: there is no group `no-such-group`"):
        start(group="no-such-group")


def test_another_account_cannot_have_the_station_write_files(shift, tmp_path):
    heard, path = [], str(tmp_path / "file.csv")
    guest = shift.consoles.attach("guest", heard.append, guest=True)
    for request in (BackUp(path), MemoryCall(1, "export", {"path": path}), SaveBatch(path)):
        guest.send(request)
    shift.station.run_tasks()
    assert [type(event) for event in heard if "own account" in str(event)] == [RecordsRefused, MemoryReply, BatchNotice]
    assert list(tmp_path.iterdir()) == []


def test_a_client_skips_an_event_that_it_does_not_know(start, monkeypatch):
    station = start().station
    station.post(partial(station.broadcast.send, Pictured(1.0, "courier-2", True, ())))
    station.post(partial(station.broadcast.say, "answer", "end"))
    monkeypatch.delitem(codec.EVENTS, "Pictured")
    with StationClient(find_home()) as client:
        assert first(client.events(10), Said, lambda said: said.kind == "answer").text == "end"


def test_fields_that_the_station_does_not_know_are_skipped(start):
    start()
    with sockets.open_socket(find_home()) as raw, raw.makefile("rb") as lines:
        raw.sendall(b'{"type": "Hello", "protocol": 1, "pictures": true}\n')
        assert codec.decode(lines.readline(), codec.EVENTS).site == "demo"
