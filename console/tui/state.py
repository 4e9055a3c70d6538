"""What the console knows of its station. Panes and screens read it, and only the application writes it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import tzinfo
from time import monotonic, tzset
from zoneinfo import ZoneInfo

from textual.dom import DOMNode
from textual.signal import Signal

from console.protocol.events import (
    CamerasRead,
    Closed,
    Diagnosed,
    Event,
    FleetUpdate,
    Pictured,
    Said,
    SignedIn,
    SiteChanged,
    Traced,
    Welcome,
)

SILENT_STATION_S = 4.0
KEPT_INCIDENTS = 100


class StationState:
    """The newest that the station has said of itself, its fleet and its incidents."""

    def __init__(self, owner: DOMNode) -> None:
        self.events: Signal[Event] = Signal(owner, "station events")
        """Every event, for a screen that opens over the main one. A subscription ends with its screen."""
        self.welcome: Welcome | None = None
        self.fleet: FleetUpdate | None = None
        self.incidents: list[Diagnosed] = []
        self.cameras: dict[int, tuple[str, ...]] = {}
        """What the cameras showed, by incident."""
        self._heard_s, self._closed = 0.0, ""

    @property
    def lost(self) -> str:
        """Why the state is not live, or nothing if it is."""
        silent = self.fleet is not None and monotonic() - self._heard_s > SILENT_STATION_S
        return self._closed or ("The station does not answer." if silent else "")

    @property
    def lost_banner(self) -> str:
        return f" NOT LIVE. {self.lost} What you see is old. "

    @property
    def now_s(self) -> float:
        """The time by the station's clock."""
        return self.fleet.at_s + monotonic() - self._heard_s if self.fleet else 0.0

    @property
    def calendar_s(self) -> float:
        """The date and time at the station, which its records bear."""
        return self.now_s + (self.fleet.clock_correction_s if self.fleet else 0.0)

    @property
    def timezone(self) -> tzinfo | None:
        """The site's time zone. None stands for this computer's."""
        return ZoneInfo(self.welcome.timezone) if self.welcome and self.welcome.timezone else None

    def apply(self, events: Iterable[Event]) -> list[Event]:
        """Record and publish events. Return them with their times corrected, as they are to be shown."""
        applied = []
        for event in map(self._corrected, events):
            self._record(event)
            self.events.publish(event)
            applied.append(event)
        return applied

    def _corrected(self, event: Event) -> Event:
        """Give a line of the conversation or the trace the time of day, if the computer's clock has been set."""
        if by_s := self.fleet and self.fleet.clock_correction_s:
            match event:
                case Said() | Diagnosed() | Pictured() | CamerasRead():
                    return replace(event, at_s=event.at_s + by_s)
                case Traced(message):
                    return Traced(replace(message, at_s=message.at_s + by_s))
        return event

    def _record(self, event: Event) -> None:
        match event:
            case Welcome():
                self.welcome, self._closed = event, ""
                _keep_time_of(event.timezone)
            case SiteChanged(welcome):
                self.welcome = welcome
                _keep_time_of(welcome.timezone)
            case SignedIn(_, operator) if self.welcome:
                self.welcome = replace(self.welcome, operator=operator)
            case FleetUpdate():
                self.fleet, self._heard_s = event, monotonic()
            case Diagnosed():
                self.incidents = [*(i for i in self.incidents if i.incident != event.incident), event][-KEPT_INCIDENTS:]
            case CamerasRead():
                kept = {found.incident for found in self.incidents}
                self.cameras = {n: lines for n, lines in self.cameras.items() if n in kept}
                self.cameras[event.incident] = event.lines
            case Closed(reason):
                self._closed = reason


def _keep_time_of(timezone: str) -> None:
    """Have every time on the screen be the site's, as those in the station's answers are."""
    if timezone:
        os.environ["TZ"] = timezone
        tzset()
