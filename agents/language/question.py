"""A question in typed form: all that a parser has to find in a sentence for it to be answered."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Subject = Literal[
    "status",
    "link",
    "position",
    "nearest",
    "present",
    "battery",
    "low",
    "free",
    "attention",
    "why_stopped",
    "eta",
    "skills",
    "places",
    "stock",
    "summary",
    "job_count",
    "job_time",
    "utilisation",
    "charging",
    "failures",
    "recovery",
    "worse",
    "hotspots",
    "events",
    "whereabouts",
    "author",
]
View = Literal["map", "log", "robot", "alerts", "replay", "figures", "handover", "command"]
Deed = Literal["closed", "stopped", "resumed", "service", "acknowledged", "accepted"]

_TOPICS: dict[Subject, str] = {
    "link": "status",
    "position": "location",
    "nearest": "location",
    "present": "location",
    "low": "battery",
    "why_stopped": "why",
    "summary": "job_count",
    "charging": "utilisation",
    "recovery": "failures",
    "worse": "failures",
    "events": "history",
    "whereabouts": "history",
    "author": "history",
}
"""The topic under which a drill reports a subject, where that has another name."""


@dataclass(frozen=True)
class When:
    """The time that a question names. With nothing given, it is this shift."""

    period: str = ""
    """In the words that the figures take, such as `yesterday` or `the last 2 h`."""
    since: str = ""
    """A time of day, as `until` and `at` are: its last coming in `period`, or else up to now."""
    until: str = ""
    at: str = ""
    ago_s: float | None = None

    @property
    def is_a_moment(self) -> bool:
        return bool(self.at) or self.ago_s is not None


@dataclass(frozen=True)
class Question:
    subject: Subject
    robots: tuple[str, ...] = ()
    """With none, it is about all of the zone or the site."""
    place: str | None = None
    zone: str | None = None
    when: When = When()
    by: Literal["robot", "cause", "place"] | None = None
    """What to rank."""
    measure: Literal["late", "failed", "cancelled", "rate", "wait", "stuck", "idle"] | None = None
    """What to give or rank by, if not the subject's main figure."""
    lowest_first: bool = False
    deed: Deed | None = None
    """Of `author`: what was done."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    """Of `stock`: the aisle and the pile."""

    def reported(self) -> dict[str, object]:
        """Give the question as a drill prints it."""
        robot = self.robots[0] if len(self.robots) == 1 else None
        args = {"topic": _TOPICS.get(self.subject, self.subject), "robot": robot}
        return _command("ask", args | {"place": self.place, "zone": self.zone, "period": self.when.period})


@dataclass(frozen=True)
class Show:
    """A request to bring a view up on the screen."""

    view: View
    robot: str | None = None
    zone: str | None = None
    period: str = ""
    at_s: float | None = None
    """Where a replay begins."""
    search: str = ""
    """Of `command`: the words that find it in the palette."""

    def reported(self) -> dict[str, object]:
        """Give the request as a drill prints it."""
        return _command("show", {"view": self.view, "robot": self.robot, "zone": self.zone, "period": self.period})


def _command(name: str, args: Mapping[str, object]) -> dict[str, object]:
    return {"name": name, "args": {key: value for key, value in args.items() if value}}
