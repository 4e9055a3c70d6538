"""Records what replay needs besides the tracks and the journal: the conversation, and each version of the site."""

from collections import deque
from functools import cache
from itertools import islice

from pydantic import TypeAdapter

from console.protocol.events import Diagnosed, Event, Said
from console.protocol.replay import PastRobot, PastSite
from console.station.zone_views import zone_view
from memory.replay import ConversationLine, ReplayRecords
from memory.store import Store
from robots.core.clock import CalendarClock, Clock
from robots.core.text import redact
from robots.site.model import Site

MOST_UNWRITTEN_LINES = 5000
"""While the store cannot be written, so many lines are kept, and later ones are lost."""
MOST_LINE_CHARACTERS = 2000
LINES_A_WRITE = 500


class ReplayRecorder:
    """The station's loop hands it events and sites. One other thread at a time may call `flush`, which blocks."""

    def __init__(self, store: Store, clock: Clock, site: Site) -> None:
        self._records, self._clock = ReplayRecords(store), clock
        self._lines: deque[ConversationLine] = deque()
        self._sites: deque[tuple[float, Site]] = deque()
        self.take_up(site)

    def take_up(self, site: Site) -> None:
        self._sites.append((CalendarClock(self._clock).now(), site))

    def hear(self, event: Event) -> None:
        """Take an event that every console is sent."""
        if isinstance(event, Diagnosed):
            about = f"Incident {event.incident}, {event.subject}: {event.summary}"
            event = Said(event.at_s, "diagnosis", about)
        if isinstance(event, Said) and len(self._lines) < MOST_UNWRITTEN_LINES:
            at_s = event.at_s + self._clock.correction_s()
            self._lines.append(ConversationLine(at_s, event.kind, event.who, event.text))

    def flush(self) -> None:
        """Write what has come. Raises `StoreError`, and then keeps it for the next try."""
        while self._sites:
            at_s, site = self._sites[0]
            self._records.add_site(at_s, site_codec().dump_json(past_site(site)).decode())
            self._sites.popleft()
        while lines := list(islice(self._lines.copy(), LINES_A_WRITE)):
            # A secret is hidden before the line is cut, or its first half would no longer be known as one.
            self._records.add_lines([line._replace(text=redact(line.text)[:MOST_LINE_CHARACTERS]) for line in lines])
            for _ in lines:
                self._lines.popleft()

    def add_checkpoints(self) -> None:
        """No reader waits for this, since a long journal from an earlier release needs many. Raises `StoreError`."""
        self._records.add_checkpoints()


def past_site(site: Site) -> PastSite:
    """Describe a site. The description has no time, so that it is the same for as long as the site is."""
    robots = {
        name: PastRobot(robot.zone.name, robot.kind.name, robot.simulated or robot.emulated, robot.limits.low_battery)
        for name, robot in site.robots.items()
    }
    stock = {name: zone.initial_stock() for name, zone in site.zones.items()}
    return PastSite(0.0, tuple(map(zone_view, site.zones.values())), robots, stock)


@cache
def site_codec() -> TypeAdapter[PastSite]:
    return TypeAdapter(PastSite)
