"""The application: the connection to the station, and the keys that work on every screen."""

import asyncio
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.events import Key
from textual.message import Message

from console.protocol.events import Event
from console.protocol.jobs import WatchJobs
from console.protocol.replay import LAG_S
from console.protocol.requests import Present, Say, Stop, WatchTree
from console.protocol.robot_page import WatchRobot
from console.tui.commands import Commands, find_command
from console.tui.drawing.lines import safe_text
from console.tui.main_screen import MainScreen
from console.tui.screens.quit import QuitScreen, busy_robots
from console.tui.state import StationState
from console.tui.station_connection import BackgroundConnection, Connect
from console.tui.widgets.messages import FindCommand, ReplayIncident, SendRequest, ShowHint
from console.tui.widgets.text_input import MAX_PASTE_CHARACTERS, one_line

STOP_KEYS = ("ctrl+x", "f12")
STOP_SENT = "stop_sent"
"""The key that the screen gets in its place."""


def sending_stops(driver: type[Driver], stop: Callable[[], None]) -> type[Driver]:
    """Make a terminal driver that sends the stop from the thread that reads keys, past a busy or stuck screen.

    The stop may overtake keys that came before it. That is safe: it voids any yes among them.
    """

    class StopFirst(driver):  # type: ignore[valid-type, misc]
        def process_message(self, message: Message) -> None:
            if isinstance(message, Key) and message.key in STOP_KEYS:
                stop()
                message = Key(STOP_SENT, None)
            super().process_message(message)

    return StopFirst


class EventsArrived(Message):
    """The connection has events that wait to be taken."""


class WatchfloorApp(App[None]):
    """The console. Events come from its connection and go to `state` and the main screen; requests go back."""

    TITLE = "Watchfloor"
    CSS_PATH = "watchfloor.tcss"
    COMMANDS = {Commands}  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(",".join(STOP_KEYS), "stop_all", priority=True),
        Binding(STOP_SENT, "stop_sent", priority=True, show=False),
    ]

    def __init__(self, connect: Connect) -> None:
        super().__init__()
        self.theme = "ansi-dark"
        self.animation_level = "none"
        self.connection = BackgroundConnection(connect, lambda: self.post_message(EventsArrived()))
        self.state = StationState(self)
        self.main = MainScreen(self.state, self._catch_up)
        self.driver_class = sending_stops(self.driver_class, lambda: self.connection.send(Stop()))

    def get_default_screen(self) -> MainScreen:
        return self.main

    def on_mount(self) -> None:
        # Textual has swapped these for stand-ins with no `encoding`, which py_trees reads when it is imported.
        for stream in (sys.stdout, sys.stderr):
            if not hasattr(stream, "encoding"):
                stream.encoding = "utf-8"  # type: ignore[misc]
        # Only after the first frame, because the station's imports would compete with it for the interpreter.
        self.call_after_refresh(self.connection.open)
        if threading.current_thread() is threading.main_thread() and not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
            signal.signal(signal.SIGHUP, lambda *_: self._terminal_gone())

    async def on_event(self, event: events.Event) -> None:
        """Clean a paste and report the operator's presence, whichever widget then takes the event."""
        if isinstance(event, events.Paste) and not event.is_forwarded:
            if len(event.text) > MAX_PASTE_CHARACTERS:
                too_long = f"Nothing was pasted: {len(event.text):,} characters are more than {MAX_PASTE_CHARACTERS:,}."
                self.notify(too_long, severity="warning")
                return
            event.text = one_line(event.text)
        by_hand = isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded
        if by_hand and (fleet := self.state.fleet) and any(robot.needs_presence for robot in fleet.robots):
            self.connection.send(Present())
        await super().on_event(event)

    def on_events_arrived(self) -> None:
        if self.connection.failure:
            self.exit()
        else:
            self._catch_up()

    def on_send_request(self, message: SendRequest) -> None:
        """Send a request. A frozen station would act on waking, however late, so no yes or steering is left for it."""
        if not self.state.lost or isinstance(message.request, Stop | WatchTree | WatchJobs | WatchRobot):
            self.connection.send(message.request)
        elif isinstance(message.request, Say):  # The words may be a stop. With no card, they cannot be a yes.
            self.connection.send(replace(message.request, card=None))
        else:
            self.main.hint("NOT SENT: no station answers.")

    async def on_find_command(self, message: FindCommand) -> None:
        await find_command(self.main, message.search)

    def on_show_hint(self, hint: ShowHint) -> None:
        """Show the hint of a screen that is open over the main one, whose status line stays in view."""
        self.main.hint(hint.text)

    def on_replay_incident(self, wanted: ReplayIncident) -> None:
        self.main.action_replay(wanted.at_s + LAG_S, wanted.robot, to_incident=not wanted.is_exact)

    def receive(self, batch: Sequence[Event]) -> None:
        self.main.receive(self.state.apply(batch))

    def action_help(self) -> None:
        self.main.action_help()

    def action_pane(self, name: str) -> None:
        """Close the screen on top, and go to a pane of the main screen."""
        self.pop_screen()
        self.main.action_pane(name)

    def action_stop_all(self) -> None:
        self.connection.send(Stop())
        self.action_stop_sent()

    def action_stop_sent(self) -> None:
        if self.state.lost:
            self.main.hint("NOT CONFIRMED. Use the emergency stops.")

    async def action_quit(self) -> None:
        robots = [] if self.state.lost else busy_robots(self.state.fleet)
        if not robots or isinstance(self.screen, QuitScreen):
            self.exit()
        else:
            question = QuitScreen(robots, ends_station=self.connection.ends_station)
            self.push_screen(question, lambda leave: self.exit() if leave else None)

    def leave_station(self) -> None:
        """Close the connection. Signals are ignored first: a dropped link sends several, and a landing must finish."""
        if self.connection.ends_station:
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                signal.signal(number, signal.SIG_IGN)
        self.connection.close()

    def action_help_quit(self) -> None:
        self.main.hint("Ctrl+Q quits. Ctrl+X stops every robot.")

    def _catch_up(self) -> None:
        if batch := self.connection.take():
            self.receive(batch)

    def _terminal_gone(self) -> None:
        """Exit at once. There is no terminal left to restore, and Textual would wait on it for ever."""
        self.leave_station()
        os._exit(0)

    def _fatal_error(self) -> None:
        """Report a crash without Textual's list of local variables, which may hold keys."""
        self.panic(safe_text(*traceback.format_exc().splitlines(keepends=True)))
