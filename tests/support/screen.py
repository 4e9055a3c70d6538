"""The real screen on a simulated station, in simulated time."""

from contextlib import ExitStack, asynccontextmanager
from unittest.mock import patch

from console.tui.app import WatchfloorApp


class DirectConnection:
    """A connection that runs the station's tasks at once."""

    def __init__(self, shift, listener):
        self._shift, self._session = shift, shift.consoles.attach("supervisor", listener)
        shift.station.run_tasks()

    def send(self, request):
        self._session.send(request)
        self._shift.station.run_tasks()

    def close(self):
        self._session.close()


class ConsoleDriver:
    """What a supervisor can do at the console, and see on it."""

    def __init__(self, shift, pilot):
        self.shift, self.pilot, self.app = shift, pilot, pilot.app
        self.main, self.state = pilot.app.main, pilot.app.state

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def type(self, text):
        """Put the text in whatever input has the focus, and press Enter."""
        self.app.focused.value = text
        await self.run(0.1)
        await self.press("enter")

    async def palette(self, words):
        await self.press("ctrl+p")
        self.app.focused.value = words
        while not self.app.screen.query_one("CommandList").option_count or "Help (F1)" in self.screen:
            await self.pilot.pause(0.02)
        await self.app.workers.wait_for_complete()
        await self.press("enter")
        while type(self.app.screen).__name__ == "CommandPalette":
            await self.pilot.pause(0.02)
        await self.settle()

    async def run(self, seconds):
        self.shift.run(seconds)
        await self.settle()

    async def settle(self):
        for _ in range(2):
            await self.pilot.pause()

    def sees(self, *parts):
        screen = self.screen
        assert [part for part in parts if part not in screen] == [], screen

    @property
    def screen(self):
        update = self.app.screen._compositor.render_update(full=True, screen_stack=self.app._background_screens)
        lines = ["".join(strip.text for strip in line) for line in update.strips]
        return "\n".join(lines)


@asynccontextmanager
async def screen_on(shift, size):
    """Open a console of this size, whose clocks are the station's."""
    with ExitStack() as patches:
        for module in ("widgets.bars", "state", "panes.map", "panes.prompt"):
            patches.enter_context(patch(f"console.tui.{module}.monotonic", shift.clock.now))
        app = WatchfloorApp(lambda listener: DirectConnection(shift, listener))
        async with app.run_test(size=size) as pilot:
            while app.state.fleet is None or app.connection._connection is None:
                await pilot.pause(0.01)
            console = ConsoleDriver(shift, pilot)
            await console.settle()
            yield console
