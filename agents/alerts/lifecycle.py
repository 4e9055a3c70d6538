"""The life of one alert, after ISA-18.2. Each event is a pure function from an alert to the alert that follows."""

from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from typing import Literal, NamedTuple

LEAST_SHELF_MINUTES, MOST_SHELF_MINUTES = 1, 12 * 60
CALM_S = 60.0
"""A chattering alert clears only once its condition has stayed away for this long."""
Delivery = Literal["", "retrying", "sent", "failed"]


class AlertTopic(NamedTuple):
    """How the alerts of one topic are treated."""

    plural: str
    """Ends the sentence "3 robots ..." in a flood."""
    opens_incident: bool = False
    is_danger: bool = False
    """It is raised for a robot that is out of service too."""


TOPICS = {
    "hazard": AlertTopic("report a hazard", opens_incident=True, is_danger=True),
    "help": AlertTopic("need help", opens_incident=True),
    "link": AlertTopic("silent", opens_incident=True),
    "battery": AlertTopic("low on battery"),
    "stop": AlertTopic("have not confirmed the stop", is_danger=True),
    "stuck": AlertTopic("stuck"),
    "unsafe": AlertTopic("left unsafe", is_danger=True),
}
HAZARD, HELP, LINK, BATTERY, STOP, STUCK, UNSAFE = TOPICS


class Priority(IntEnum):
    """How urgently an alert needs an operator."""

    LOW = 1
    MEDIUM = 2
    HIGH = 3
    CRITICAL = 4
    """Only a hazard has this priority."""


class AlertState(StrEnum):
    """The ISA-18.2 state of an alert, which follows from its fields."""

    UNACKNOWLEDGED = "unacknowledged"
    ACKNOWLEDGED = "acknowledged"
    CLEARED = "cleared"
    """The condition is over, and nobody has acknowledged it."""
    SHELVED = "shelved"
    OUT_OF_SERVICE = "out_of_service"
    NORMAL = "normal"
    """The alert is over, and leaves the board."""


@dataclass(frozen=True)
class Shelf:
    """Who shelved an alert, why, and until when."""

    who: str
    why: str
    until_s: float


@dataclass(frozen=True)
class Alert:
    """One condition of one robot that needs an operator."""

    id: int
    robot: str
    topic: str
    """A robot has at most one alert a topic; a repeat adds to its count."""
    priority: Priority
    text: str
    raised_s: float
    count: int = 1
    acknowledged_by: str | None = None
    cleared: bool = False
    incident: int | None = None
    zone: str = ""
    cause: str = ""
    """The diagnosed cause."""
    alarms: int = 1
    """How often the alert has called for attention."""
    unanswered_s: float = 0.0
    """Since when the alert has waited for an acknowledgement."""
    webhook: Delivery = ""
    chattering: bool = False
    calm_s: float | None = None
    """Since when a chattering alert's condition has been away."""
    shelf: Shelf | None = None
    muted: bool = False
    """Its robot is out of service."""

    @property
    def state(self) -> AlertState:
        if self.muted:
            return AlertState.NORMAL if self.cleared else AlertState.OUT_OF_SERVICE
        if self.shelf:
            return AlertState.SHELVED
        if self.acknowledged_by is not None:
            return AlertState.NORMAL if self.cleared else AlertState.ACKNOWLEDGED
        return AlertState.CLEARED if self.cleared else AlertState.UNACKNOWLEDGED

    @property
    def unanswered(self) -> bool:
        return self.acknowledged_by is None and not self.muted

    @property
    def present(self) -> bool:
        """Whether the alert's condition holds at this moment."""
        return not self.cleared and self.calm_s is None


def is_worse(alert: Alert, priority: Priority, text: str) -> bool:
    """Decide whether the condition must alarm again: its priority has risen, or a held robot has a second hazard."""
    return priority > alert.priority or (alert.topic == HAZARD and text != alert.text)


def raised(alert: Alert, priority: Priority, text: str, now_s: float, *, chattering: bool = False) -> Alert:
    """Return the alert after its condition has come back, or has grown worse."""
    after = replace(alert, count=alert.count + 1, cleared=False, calm_s=None, chattering=alert.chattering or chattering)
    if alert.cleared:
        after = replace(after, text=text, raised_s=now_s, incident=None, cause="")
    if is_worse(alert, priority, text):
        return _alarmed(replace(after, priority=priority, text=text, shelf=None, unanswered_s=now_s), now_s)
    return _alarmed(after, now_s) if alert.cleared and not alert.shelf else after


def ended(alert: Alert, now_s: float) -> Alert:
    """Return the alert after its condition has gone."""
    if not alert.present:
        return alert
    return replace(alert, calm_s=now_s) if alert.chattering else replace(alert, cleared=True)


def aged(alert: Alert, now_s: float) -> Alert:
    """Return the alert after its calm period or its time on the shelf has run out."""
    if alert.calm_s is not None and now_s - alert.calm_s >= CALM_S:
        alert = replace(alert, cleared=True, chattering=False, calm_s=None)
    return unshelved(alert, now_s) if alert.shelf and now_s >= alert.shelf.until_s else alert


def acknowledged(alert: Alert, who: str) -> Alert:
    return replace(alert, acknowledged_by=who) if alert.unanswered else alert


def shelved(alert: Alert, shelf: Shelf) -> Alert:
    """Shelve the alert, unless it is a hazard. It stays shelved even if it clears, so that its return is quiet too."""
    return alert if alert.muted or alert.topic == HAZARD else replace(alert, shelf=shelf, acknowledged_by=shelf.who)


def unshelved(alert: Alert, now_s: float) -> Alert:
    if alert.shelf is None:
        return alert
    return replace(alert, shelf=None) if alert.cleared else _alarmed(replace(alert, shelf=None), now_s)


def muted(alert: Alert) -> Alert:
    return replace(alert, muted=True, shelf=None)


def unmuted(alert: Alert, now_s: float) -> Alert:
    return _alarmed(replace(alert, muted=False, unanswered_s=now_s), now_s) if alert.muted else alert


def _alarmed(alert: Alert, now_s: float) -> Alert:
    if alert.muted:
        return alert
    # An alert that comes and goes must not put its own escalation off for ever.
    still_waiting = alert.unanswered and alert.webhook in ("", "retrying")
    since_s = alert.unanswered_s if still_waiting else now_s
    return replace(alert, acknowledged_by=None, alarms=alert.alarms + 1, unanswered_s=since_s, webhook="")
