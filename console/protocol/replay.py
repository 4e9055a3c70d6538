"""The requests and events of replay, but for `Moment`. Plain values that also travel as JSON.

Times are the calendar's. A console has one request of each kind answered at a time. A newer one replaces one that
waits, which then gets no answer.
"""

from dataclasses import dataclass
from typing import Literal

from console.protocol.zones import ZoneView

LAG_S = 1.0
"""Tracks are sampled, so they show a change this much later at most. Replay ends this long before now."""
LONGEST_TIMELINE_S = 7 * 86_400
Seek = Literal["next", "previous", "incident"]
"""The next or the previous stop, alert or incident, or else the robot's last incident up to the time."""


@dataclass(frozen=True)
class ReadMoment:
    """Ask for the `Moment` at a time, or for the one that is sought from there."""

    id: int
    at_s: float
    robot: str | None = None
    """The robot whose trail is wanted."""
    seek: Seek | None = None
    words: str = ""
    """A typed time, such as `11:55` or `10 min ago`, which takes the place of `at_s`."""
    known_site_s: float | None = None
    """The `since_s` of the `PastSite` that the console has, which is then not sent again."""


@dataclass(frozen=True)
class ReadTimeline:
    """Ask for the `Timeline` of about this length round a time, as far as the record goes."""

    id: int
    around_s: float
    length_s: float


@dataclass(frozen=True)
class PastRobot:
    """A robot of a `PastSite`."""

    zone: str
    kind: str
    simulated: bool
    low_battery: float


@dataclass(frozen=True)
class PastSite:
    """The site's maps and robots, as they were from one time on."""

    since_s: float
    zones: tuple[ZoneView, ...]
    robots: dict[str, PastRobot]
    stock: dict[str, dict[str, int]]
    """By zone, what the site file has each stack begin with."""


@dataclass(frozen=True)
class Gap:
    """A stretch of time in which no robot is on record. None stands for the start or the end of the record."""

    since_s: float | None
    until_s: float | None


@dataclass(frozen=True)
class Timeline:
    """An overview of a period. What is closer together than a few hundredths of it is merged."""

    id: int
    since_s: float
    until_s: float
    activity: tuple[tuple[float, float, float], ...]
    """Each stretch that is on record: its start, its end, and the share of it in which the robots worked."""
    marks: tuple[tuple[float, str], ...]
    """The time of each `stop`, `alert` and `incident`."""


@dataclass(frozen=True)
class ReplayRefused:
    """Why the request with this id has no other answer."""

    id: int
    cause: str


ReplayRequest = ReadMoment | ReadTimeline
