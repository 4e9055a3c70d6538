"""Follows a guide as its reader would, one fenced block at a time.

    console                        `$ command` is run, and must exit 0
    chat                           what follows the prompt's mark is typed to the console
    screen                         the same, on the real screen, where a line such as `[F5] [n]` is keys
    mishap                         is typed to the emulator, once the robot moves
    LANGUAGE file=, append=PATH    is written or appended to that file
    toml update=PATH               replaces the tables that it names, such as `[robots.runner-1]`

Any other line of a `console`, `chat` or `screen` block must appear in the output. `…` in it stands for any text.
"""

import asyncio
import re
import shlex
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import tomli_w

from console.protocol.client import StationClient
from console.protocol.events import CardUpdate, Diagnosed, FleetUpdate, Said
from console.protocol.home import find_home
from console.protocol.requests import Say
from console.station.simulated import SimulatedStation
from console.tui.drawing.diagnosis import headline
from memory.store import Store
from robots.loader.site import load_site
from tests.support.manual import DOCS, blocks_of
from tests.support.polling import eventually
from tests.support.screen import screen_on

INSTALL = "uv tool install"
READING_S = 1.2
"""A card that came unasked ignores a yes for its first second."""
LONGEST_WAIT_S, GLANCE_S = 300, 10


def shows(output, expected):
    return re.search(".*".join(map(re.escape, expected.split("…"))), output)


def exchanges(text, prompt):
    """Yield what is typed, with the lines expected after it. Lines before the first prompt come with nothing typed."""
    for number, part in enumerate(re.split(rf"(?m)^{re.escape(prompt)} ", text)):
        lines = part.splitlines()
        if lines:
            yield (lines[0], lines[1:]) if number else ("", lines)


class GuideReader:
    def __init__(self, cli):
        self._cli = cli
        self._station, self._console, self._emulator = ExitStack(), None, None
        self._serving = False
        self._rehearsal = self._emulator_address = None
        self._processes = ExitStack()

    def close(self):
        with self._processes:
            self._end_station()

    def follow(self, guide):
        for block in blocks_of(DOCS / "guides" / f"{guide}.md"):
            if block.verb:
                self._end_station()
                self._write(block)
            elif block.language == "screen":
                asyncio.run(self._console.follow_on_screen(block.text))
            elif block.language == "mishap":
                self._console.wait_for_fleet(lambda robot: robot.moving, of=any)
                print(block.text, end="", file=self._emulator.stdin, flush=True)
            else:
                prompt, act = {"console": ("$", self._run), "chat": ("›", self._type)}[block.language]
                for typed, expected in exchanges(block.text, prompt):
                    act(typed, expected)
        self._end_station()

    def _write(self, block):
        path, text = Path(block.path), block.text
        if block.verb == "append":
            text = f"{path.read_text()}\n{text}"
        elif block.verb == "update":
            old = tomllib.loads(path.read_text())
            text = tomli_w.dumps(old | {key: old[key] | table for key, table in tomllib.loads(text).items()})
        else:
            assert block.verb == "file"
        path.write_text(text)

    def _run(self, command, expected):
        if not self._serving:
            self._end_station()  # The reader has quit a console that held its own station.
        program, *arguments = shlex.split(command)
        if command.startswith(INSTALL):
            output = ""  # It needs the package index, so it has a test of its own.
        elif program != "watchfloor":
            output = subprocess.run([program, *arguments], check=True, capture_output=True, text=True).stdout
        elif arguments[:1] == ["emulate"]:
            output = self._emulate(arguments)
        elif arguments == ["serve"]:
            output = self._serve(self._home())
        elif not arguments or arguments[0].startswith("--"):
            output = self._open_console(arguments)
        else:
            self._home()
            ran = self._cli(*arguments)
            assert ran.status == 0, f"{command}\n{ran.out}{ran.err}"
            output = ran.out + ran.err
            if arguments[0] == "init" and "--map" in arguments:
                self._open_console([])  # On a terminal it does that itself.
        for line in expected:
            assert shows(output, line), f"{command}\n{output}"

    def _home(self, site=None, *, demo=False):
        """Find the site, and give each real robot in it the emulator's address, so that no other is contacted."""
        home = find_home(site, demo=demo)
        if re.search(address := r'(?m)^address = ".*"', text := home.site.read_text()):
            assert self._emulator_address, "the guide reaches for a robot before it starts an emulator"
            home.site.write_text(re.sub(address, f'address = "{self._emulator_address}"', text))
        return home

    def _emulate(self, arguments):
        self._emulator = self._processes.enter_context(_watchfloor(*arguments))
        output = "".join(self._emulator.stdout.readline() for _ in range(3))
        assert "robot at" in output, output
        self._emulator_address = re.search(r"robot at (\S+)\. ", output)[1]
        self._rehearsal = Path(shlex.split(output)[-1])
        return output

    def _serve(self, home):
        station = self._station.enter_context(_watchfloor("serve", "--site", home.site))
        self._serving = True
        output = station.stdout.readline()
        assert "is running" in output, output
        return output

    def _open_console(self, arguments):
        if arguments[:1] == ["--site"]:
            assert Path(arguments[1]).name == self._rehearsal.name
            self._serve(home := self._home(self._rehearsal))
        else:
            home = self._home(demo={(): False, ("--demo",): True}[tuple(arguments)])
        console = _AttachedConsole(home) if self._serving else _SimulatedConsole(home)
        self._console = self._station.enter_context(closing(console))
        return ""

    def _type(self, words, expected):
        console = self._console
        if words:
            console.events.clear()
            console.say(words)
        for line in expected:
            try:
                eventually(lambda line=line: shows(_transcript(console.events), line), pause=console.wait)
            except AssertionError:
                raise AssertionError(f"› {words}\nexpected: {line}\n{_transcript(console.events)}") from None
        console.wait_for_card(0 if words else READING_S)

    def _end_station(self):
        self._station.close()
        self._console, self._serving = None, False


class _SimulatedConsole:
    """A console that holds its own station, in simulated time, on the site's real store."""

    def __init__(self, home):
        home.create()
        self._store = Store(home.store)
        self._station = SimulatedStation(
            load_site(home.site), unasked=True, quiet=False, store=self._store, follows_file=True
        )
        self.events, self.say = self._station.events, self._station.say

    async def follow_on_screen(self, text):
        async with screen_on(self._station, (120, 36)) as console:
            for line in text.splitlines():
                if line.startswith("["):
                    await console.press(*re.findall(r"\[(.+?)\]", line.lower().replace("[esc]", "[escape]")))
                elif line.startswith("› "):
                    await console.type(line[2:])
                    await console.run(READING_S)
                else:
                    for _ in range(LONGEST_WAIT_S // GLANCE_S):
                        if shows(console.screen, line):
                            break
                        await console.run(GLANCE_S)
                    assert shows(console.screen, line), f"expected: {line}\n{console.screen}"

    def wait(self, _seconds):
        self._station.run(0.1)

    def wait_for_card(self, reading_s):
        self._station.run(reading_s)

    def close(self):
        self._station.close()
        self._store.close()


class _AttachedConsole:
    """A client of a running station, in real time."""

    wait = staticmethod(time.sleep)

    def __init__(self, home):
        self._client, self._update, self.events = StationClient(home), None, []
        threading.Thread(target=self._listen, daemon=True).start()
        self.wait_for_fleet(lambda robot: robot.fresh and robot.battery is not None)

    def say(self, words):
        self._client.send(Say(words, card=self._card()))

    def wait_for_card(self, reading_s):
        if reading_s or any(isinstance(event, Said) and event.kind == "proposal" for event in self.events):
            eventually(self._card)
            time.sleep(reading_s)

    def wait_for_fleet(self, holds, of=all):
        eventually(lambda: any(of(map(holds, e.robots)) for e in self.events if isinstance(e, FleetUpdate)))

    def close(self):
        self._client.close()

    def _card(self):
        return self._update and self._update.card and self._update.card.id

    def _listen(self):
        for event in self._client.events():
            self.events.append(event)
            if isinstance(event, CardUpdate):
                self._update = event


def _transcript(events):
    return "\n".join(
        event.text if isinstance(event, Said) else "".join(text for text, _ in headline(event))
        for event in events
        if isinstance(event, Diagnosed) or (isinstance(event, Said) and event.kind != "operator")
    )


@contextmanager
def _watchfloor(*arguments):
    command, pipe = [sys.executable, "-m", "console", *arguments], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
