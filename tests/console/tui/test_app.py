"""The application: a lost station, a failed start, a crash, and the stop key."""

import os
import signal
import sys

from backends.errors import InputError
from console.protocol.events import Closed
from console.protocol.requests import Confirm, Say
from console.tui.app import WatchfloorApp
from robots.core.text import keep_secret
from tests.support.polling import eventually
from tests.support.terminal import on_a_terminal


async def test_old_state_is_never_shown_as_live(open_console):
    async with open_console() as console:
        console.app.receive([Closed("The station has stopped.")])
        await console.settle()
        console.sees("NOT LIVE. The station has stopped.")
        assert console.screen.count("UNKNOWN") == 7


async def test_a_stalled_screen_rings_only_if_the_station_too_was_silent(open_console):
    async with open_console() as console:
        rings = []
        console.app.bell = lambda: rings.append(console.state.lost)
        console.shift.run(5)
        console.main._each_second()
        assert rings == []
        console.shift.clock.advance(5)
        console.main._each_second()
        assert rings == ["The station does not answer."]


async def test_a_bad_site_closes_the_screen_and_is_kept_for_the_command_line():
    def connect(listener):
        raise InputError("site.toml", "name", "it is missing")

    app = WatchfloorApp(connect)
    await app.run_async(headless=True)
    assert str(app.connection.failure) == "site.toml: name: it is missing."


async def test_a_crash_report_holds_no_local_variable_and_no_secret(capsys):
    keep_secret("a-known-secret")

    async def crash(pilot):
        def fail():
            key = "only-" + "in-a-local"
            raise RuntimeError(f"{len(key)} " + "a-known-" + "secret")

        pilot.app.call_later(fail)

    await WatchfloorApp(lambda listener: None).run_async(headless=True, auto_pilot=crash)
    report = capsys.readouterr().err
    assert "RuntimeError: 15 [hidden]" in report
    assert "only-in-a-local" not in report


async def test_quitting_asks_first_only_while_robots_move(open_console):
    async with open_console((80, 24)) as console:
        console.shift.do("tello-1", "takeoff")
        await console.press("ctrl+q")
        console.sees("Quit while robots move?", "tello-1", "The station goes on")
        await console.press("enter", "n")
        assert (console.app.screen, console.app.return_code) == (console.main, None)
        console.shift.do("tello-1", "land")
        await console.run(1)
        await console.pilot.press("ctrl+q")
        assert console.app.return_code == 0


async def test_a_lost_station_shows_under_any_screen_and_a_stop_is_still_sent_but_no_yes(open_console):
    async with open_console((80, 24)) as console:
        await console.press("ctrl+x", "f1")
        await console.run(1)
        console.sees("STOPPED 7/7")
        console.main.send(Say("spot-1, sit"))
        await console.settle()
        card = console.main.card.card.id
        console.app.receive([Closed("The station does not answer.")])
        for request in (Confirm(card), Say("yes", card=card), Say("stop tello-1")):
            console.main.send(request)
        await console.settle()
        console.sees("NOT SENT")
        await console.press("ctrl+x")
        console.sees("NOT LIVE", "NOT CONFIRMED. Use the emergency stops.", "SIMULATED")
        assert "STOPPED" not in console.screen
        assert (console.shift.journal("confirmed"), len(console.shift.journal("held"))) == ([], 7 + 1 + 7)


FROZEN_SCREEN = """
import sys, threading
from pathlib import Path
from console.tui.app import WatchfloorApp

class Connection:
    def send(self, request):
        if type(request).__name__ == "Stop":
            Path(sys.argv[1], "stop").touch()

def connect(listener):
    app.call_later(lambda: (Path(sys.argv[1], "frozen").touch(), threading.Event().wait()))
    return Connection()

app = WatchfloorApp(connect)
app.run()
"""


def test_the_stop_key_passes_a_screen_that_is_stuck(tmp_path):
    with on_a_terminal([sys.executable, "-c", FROZEN_SCREEN, str(tmp_path)]) as terminal:
        eventually((tmp_path / "frozen").exists)
        terminal.press("\x18")
        eventually((tmp_path / "stop").exists)
        os.kill(terminal.pid, signal.SIGKILL)
