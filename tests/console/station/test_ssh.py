"""The real console through a real sshd, with the connection killed in mid-mission."""

import fcntl
import json
import os
import pty
import resource
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import pytest

from console.protocol import sockets
from console.protocol.home import find_home
from console.protocol.operators import account_name

pytestmark = pytest.mark.full
F9 = b"\x1b[20~"
LEAD = f"Day Lead ({account_name(os.getuid())})"


class Remote:
    def __init__(self, command):
        self.master, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 48, 160, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        self.ssh = subprocess.Popen(command, **streams, env=os.environ | {"TERM": "xterm"}, start_new_session=True)
        os.close(terminal)
        self.seen = b""

    def until(self, text):
        deadline = time.monotonic() + 120
        while text.encode() not in self.seen:
            assert time.monotonic() < deadline, self.seen[-3000:]
            if select.select([self.master], [], [], 1)[0]:
                self.seen += os.read(self.master, 1 << 16)

    def close(self):
        self.ssh.kill()
        self.ssh.wait()
        os.close(self.master)

    def order(self, words, sent):
        self.seen = b""
        os.write(self.master, words.encode() + b"\r")
        self.until("Proposal ")
        time.sleep(1.2)  # A card that was slow to come ignores a yes in its first second.
        os.write(self.master, b"\x19")
        self.until(sent)


@pytest.fixture
def quiet_site(site_file):
    changes = ("deliveries = true", ""), ("first_fault_s = 6", ""), ("fault_every_s = 90", "")
    return site_file(*changes)


@pytest.fixture
def log_in(sshd, quiet_site):
    opened = []
    command = sshd.command("watchfloor", "--site", quiet_site, "--operator", "Day Lead", terminal=True)

    def log_in():
        opened.append(Remote(command))
        opened[-1].until("forklift-1")
        return opened[-1]

    yield log_in
    for remote in opened:
        remote.close()


@pytest.fixture
def station(quiet_site):
    command = [sys.executable, "-B", "-m", "console", "serve", "--site", quiet_site]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert b"is running" in process.stdout.readline()
        yield process
        process.kill()


@pytest.fixture
def ask(cli, quiet_site):
    return lambda *arguments: cli("--site", quiet_site, *arguments)


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def robot(ask, name):
    return next(robot for robot in ask("status", "--json").lines[0]["robots"] if robot["id"] == name)


def audit(ask, kind):
    return [entry for entry in ask("report", "--audit", "-").lines if entry["kind"] == kind]


def test_a_mission_outlives_a_killed_connection_and_the_console_that_comes_back_sees_it_all(station, log_in, ask):
    console = log_in()
    console.order("forklift-1, go to the truck", "Sent to forklift-1")
    until(lambda: robot(ask, "forklift-1")["moving"])
    console.ssh.kill()
    dropped_s = time.time()
    (result,) = until(lambda: audit(ask, "result"))
    assert (result["detail"]["outcome"], result["at_s"] > dropped_s) == ("succeeded", True)
    assert [entry["who"] for entry in audit(ask, "confirmed")] == [LEAD]

    back = log_in()
    back.until("forklift-1 has finished")
    os.write(back.master, F9)  # The conversation has only its last few lines in view.
    back.until("forklift-1, go to the truck")
    back.until("Sent to forklift-1")
    os.write(back.master, F9)
    back.order("forklift-1, go to rest", "Sent to forklift-1: go to rest")
    back.ssh.kill()
    again = log_in()
    os.write(again.master, b"\x18")
    again.until("STOPPED 7/7")
    assert {entry["who"] for entry in audit(ask, "held")} == {LEAD}


def test_a_robot_s_view_comes_through_as_text(station, sshd, quiet_site):
    command = sshd.command("env", "TERM=xterm-256color", "watchfloor", "--site", quiet_site, terminal=True)
    with closing(Remote(command)) as console:
        console.until("forklift-1")
        os.write(console.master, b"what does courier-2 see?\r")
        for text in ("courier-2 front", "▀", "48;5;", "neither dark nor covered"):
            console.until(text)


def test_a_killed_connection_to_a_console_that_holds_the_station_lands_the_drone(log_in, ask):
    console = log_in()
    console.order("tello-1, take off", "tello-1 has finished")
    console.order("forklift-1, go to the truck", "Sent to forklift-1")
    until(lambda: robot(ask, "forklift-1")["moving"])
    console.ssh.kill()
    until(lambda: ask("status").status)
    assert [entry["text"] for entry in audit(ask, "closed")] == ["the station closed; every robot is at rest"]
    results = {entry["robot"]: entry["text"] for entry in audit(ask, "result")}
    assert (results["tello-1"], "shut down" in results["forklift-1"]) == ("land: succeeded.", True)


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGTERM])
def test_signals_one_upon_another_end_a_station_with_its_drone_landed(station, log_in, ask, ending):
    console = log_in()
    console.order("tello-1, take off", "tello-1 has finished")
    for _ in range(3):
        station.send_signal(ending)
        time.sleep(0.2)
    assert station.wait() == 0
    console.until("NOT LIVE")
    assert [entry["text"] for entry in audit(ask, "result") if entry["robot"] == "tello-1"][-1] == "land: succeeded."


def test_a_station_whose_disk_fills_says_so_stops_robots_and_recovers_by_itself(station, log_in, ask):
    console = log_in()
    limit = resource.prlimit(station.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(station.pid, resource.RLIMIT_FSIZE, (0, limit[1]))
    assert ask("stop", "lab").status == 0
    console.until("NO JOURNAL")
    assert "CANNOT BE WRITTEN" in ask("status").out
    resource.prlimit(station.pid, resource.RLIMIT_FSIZE, limit)
    console.until("can be written again")
    station.kill()
    station.wait()
    assert ask("report", "--json").lines[0]["held"] == ["spot-1"]


def test_a_station_that_ends_on_a_full_disk_says_what_is_lost(station):
    resource.prlimit(station.pid, resource.RLIMIT_FSIZE, (0, 0))
    station.terminate()
    assert b"last entries, and any hold among them, are lost" in station.stdout.read()
    assert station.wait() == 1


def test_a_real_drivers_station_outlives_the_connection_and_lands_on_sigterm(sshd, quiet_site, cli):
    pytest.importorskip("djitellopy")
    command = [sys.executable, "-m", "console", "emulate", "tello", "--site", quiet_site, "--json"]
    with ExitStack() as stack:
        emulator = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        stack.callback(emulator.terminate)
        site = json.loads(emulator.stdout.readline())["site"]
        ask = partial(cli, "--site", site)
        console = Remote(sshd.command("watchfloor", "--site", site, terminal=True))
        stack.callback(console.close)
        until(lambda: ask("status").status == 0)
        station = station_process(find_home(Path(site)))
        stack.callback(end, station, signal.SIGKILL)
        until(lambda: robot(ask, "tello-1")["fresh"])
        console.until("forklift-1")
        console.order("tello-1, take off", "tello-1 has finished")
        console.ssh.kill()
        time.sleep(3)  # Nothing is to happen, so there is nothing to wait for.
        assert robot(ask, "tello-1")["posture"] == "flying"
        end(station, signal.SIGTERM)
        until(lambda: ask("status").status)
        assert [entry["text"] for entry in audit(ask, "closed")] == ["the station closed; every robot is at rest"]
        assert [e["text"] for e in audit(ask, "result") if e["robot"] == "tello-1"][-1] == "land: succeeded."


def station_process(home):
    """A descriptor, which unlike a process number can never come to mean another process."""
    with socket.socket(socket.AF_UNIX) as probe, sockets.address_of(home.socket) as address:
        probe.connect(address)
        return os.pidfd_open(struct.unpack("iII", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])


def end(process, how):
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(process, how)
