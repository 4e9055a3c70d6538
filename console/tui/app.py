"""The application: the line to the station, and the keys that work on every screen."""

import asyncio
import os
import signal
import sys
import threading
import traceback
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message

from console.protocol.requests import Present, Say, Stop, WatchTree
from console.tui.commands import Commands
from console.tui.entry import MAX_PASTE_CHARACTERS, one_line
from console.tui.lines import safe
from console.tui.main_screen import MainScreen
from console.tui.rows import Ask
from console.tui.screens.leaving import LeavingScreen, under_way
from console.tui.station_connection import Connect, StationLine
from console.tui.stop_key import STOP_KEYS, STOP_SENT, sending_stops


class EventsArrived(Message):
    pass


class WatchfloorApp(App[None]):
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
        self.line = StationLine(connect, lambda: self.post_message(EventsArrived()))
        self.floor = MainScreen(self.line.take)
        self.driver_class = sending_stops(self.driver_class, lambda: self.line.send(Stop()))

    def get_default_screen(self) -> MainScreen:
        return self.floor

    def on_mount(self) -> None:
        # Textual has swapped these for stand-ins with no `encoding`, which py_trees reads when it is imported.
        for stream in (sys.stdout, sys.stderr):
            if not hasattr(stream, "encoding"):
                stream.encoding = "utf-8"  # type: ignore[misc]
        # Only after the first frame, because the station's imports would compete with it for the interpreter.
        self.call_after_refresh(self.line.open)
        if threading.current_thread() is threading.main_thread() and not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
            signal.signal(signal.SIGHUP, lambda *_: self._terminal_gone())

    async def on_event(self, event: events.Event) -> None:
        """Every paste, key and click passes here, whichever widget then takes it."""
        if isinstance(event, events.Paste) and not event.is_forwarded:
            if len(event.text) > MAX_PASTE_CHARACTERS:
                too_long = f"Nothing was pasted: {len(event.text):,} characters are more than {MAX_PASTE_CHARACTERS:,}."
                self.notify(too_long, severity="warning")
                return
            event.text = one_line(event.text)
        by_hand = isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded
        if by_hand and (fleet := self.floor.latest) and any(robot.needs_presence for robot in fleet.robots):
            self.line.send(Present())
        await super().on_event(event)

    def on_events_arrived(self) -> None:
        if self.line.failure:
            self.exit()
        else:
            self.floor.receive(self.line.take())

    def on_ask(self, ask: Ask) -> None:
        """A station that is only frozen acts on waking, however much later, so no yes or steering is left for it."""
        if not self.floor.lost or isinstance(ask.request, Stop | WatchTree):
            self.line.send(ask.request)
        elif isinstance(ask.request, Say):  # The words may be a stop. With no card, they cannot be a yes.
            self.line.send(replace(ask.request, card=None))
        else:
            self.floor.hint("NOT SENT: no station answers.")

    def action_stop_all(self) -> None:
        self.line.send(Stop())
        self.action_stop_sent()

    def action_stop_sent(self) -> None:
        if self.floor.lost:
            self.floor.hint("NOT CONFIRMED. Use the emergency stops.")

    async def action_quit(self) -> None:
        robots = [] if self.floor.lost else under_way(self.floor.latest)
        if not robots or isinstance(self.screen, LeavingScreen):
            self.exit()
        else:
            question = LeavingScreen(robots, ends_station=self.line.ends_station)
            self.push_screen(question, lambda leave: self.exit() if leave else None)

    def leave_station(self) -> None:
        """A dropped link sends SIGHUP more than once, and no signal may cut a landing short."""
        if self.line.ends_station:
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                signal.signal(number, signal.SIG_IGN)
        self.line.close()

    def action_help_quit(self) -> None:
        self.floor.hint("Ctrl+Q quits. Ctrl+X stops every robot.")

    def _terminal_gone(self) -> None:
        """There is no terminal left to restore, and Textual would wait on it for ever."""
        self.leave_station()
        os._exit(0)

    def _fatal_error(self) -> None:
        """Textual's own crash report prints local variables, which may hold keys."""
        self.panic(safe(*traceback.format_exc().splitlines(keepends=True)))
