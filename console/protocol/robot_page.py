"""The request and the events for one robot's page. Nothing of them flows unless a console has that page open."""

from dataclasses import dataclass

from console.protocol.jobs import JobView


@dataclass(frozen=True)
class WatchRobot:
    """Ask for the events of one robot's page, or of none."""

    robot: str | None


@dataclass(frozen=True)
class RobotDetail:
    """What the fleet's row leaves out."""

    robot: str
    driver: str
    point_m: tuple[float, float] | None
    """Its x and y on the zone's map."""
    place: str
    """The place at which it stands, if any."""
    problem: str
    """Its call for help, why it is not connected, or why its last job ended early."""
    jobs: tuple[JobView, ...]
    """Its first open jobs, and then the last that it has ended."""


@dataclass(frozen=True)
class BatteryHistory:
    """A robot's charge at equal steps of time, oldest first. None stands where it was not known."""

    robot: str
    every_s: float
    percents: tuple[int | None, ...]


@dataclass(frozen=True)
class LogLine:
    """One line of a robot's log, without secrets."""

    at_s: float
    """When it reached the station, since the robot's own clock may be wrong."""
    level: str
    source: str
    message: str


@dataclass(frozen=True)
class Logged:
    """The lines that a robot has logged since the last such event. The first has those of the last minute."""

    robot: str
    lines: tuple[LogLine, ...]
    skipped: int = 0
    """How many came before these and were left out, because there were too many."""


@dataclass(frozen=True)
class Scanned:
    """What a robot's range sensor has hit."""

    robot: str
    points_m: tuple[tuple[float, float], ...] = ()
    """How far ahead of the sensor each point is, and how far to its left."""
    age_s: float = 0.0
    problem: str = ""
    """Why there is no scan."""


RobotPageEvent = RobotDetail | BatteryHistory | Logged | Scanned
