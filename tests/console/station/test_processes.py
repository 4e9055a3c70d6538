"""The real command on a real terminal."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios

import pytest

from console.protocol.home import find_home
from console.protocol.operators import account_name
from memory.journal import Journal
from memory.store import Store

pytestmark = pytest.mark.slow
COMMAND = [sys.executable, "-m", "console"]


class Terminal:
    def __init__(self, *arguments):
        self.master, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        self.process = subprocess.Popen([*COMMAND, *arguments], **streams, env=os.environ | {"TERM": "xterm"})
        os.close(terminal)
        self.seen = b""

    def until(self, text):
        while text not in self.seen:
            assert select.select([self.master], [], [], 60)[0], self.seen[-2000:]
            self.seen += os.read(self.master, 1 << 16)

    def ended(self):
        with pytest.raises(OSError):
            self.until(b"never drawn")
        return self.process.wait(60)


@pytest.fixture
def terminal():
    opened = []
    yield lambda *arguments: opened.append(Terminal(*arguments)) or opened[-1]
    for each in opened:
        each.process.kill()
        os.close(each.master)


@pytest.mark.parametrize("ending", ["ctrl+q", pytest.param(signal.SIGTERM, marks=pytest.mark.full), signal.SIGHUP])
def test_a_console_that_holds_the_station_ends_its_work_in_the_journal(terminal, ending):
    console = terminal()
    console.until(b"4 running")
    if ending == "ctrl+q":
        os.write(console.master, b"\x11")
        console.until(b"Quit while robots move?")
        os.write(console.master, b"y")
    else:
        console.process.send_signal(ending)
    assert console.ended() == 0
    journal = Journal(Store(find_home().store))
    assert journal.unfinished() == []
    assert [entry.text for entry in journal.since() if entry.kind == "ended"].count("cancelled") == 4
    cut_short = [entry.text for entry in journal.since() if entry.detail.get("outcome") == "cancelled"]
    assert all("The station shut down" in text for text in cut_short)


def test_a_mistake_in_the_site_closes_the_console_with_one_line(terminal, site_file):
    console = terminal("--site", site_file(('zone = "mall"', 'zone = "mal"')))
    assert console.ended() == 2
    assert console.seen.rstrip().endswith(b"there is no zone `mal`. Did you mean `mall`?")


def test_a_console_attaches_to_a_served_station_and_says_when_it_dies_and_comes_back_with_it(terminal):
    station = terminal("serve")
    station.until(b"is running")
    console = terminal()
    console.until(b"courier-4")
    os.write(console.master, b"\x18")
    console.until(b"STOPPED 7/7")
    station.process.kill()
    console.until(b"NOT LIVE")
    os.write(console.master, b"\x18")
    console.until(b"NOT SENT")
    terminal("serve").until(b"is running")
    console.until(b"On hold")


def test_a_burst_of_keys_is_read_in_order(terminal):
    console = terminal()
    console.until(b"4 running")
    os.write(console.master, b"stopp\x7f\rstop\r")
    console.until(b"STOPPED 7/7")
    os.write(console.master, b"\x11")
    assert console.ended() == 0
    assert Journal(Store(find_home().store)).prompts_of(account_name(os.getuid())) == ["stop", "stop"]
