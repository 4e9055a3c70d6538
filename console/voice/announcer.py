"""Which of a station's events are worth saying aloud."""

import re
from dataclasses import dataclass

from agents.alerts.lifecycle import Alert, AlertState, Priority
from console.protocol.events import Event, FleetUpdate, Said, SignedIn, Welcome
from robots.core.text import plain

MOST_CHARACTERS = 400
ALERTS_APART_S = 5.0
_REPLIES = ("proposal", "executed", "cancelled", "stopped", "answer", "clarify", "refusal")


@dataclass(frozen=True)
class Announcement:
    """A text to say aloud."""

    text: str
    alert: bool


class Announcer:
    """Picks the replies to this person, and each alarm of a top alert, but never the history sent on attaching."""

    def __init__(self) -> None:
        self._operator, self._asked = "", False
        self._attached_s: float | None = None
        self._announced: set[tuple[int, int]] = set()
        self._quiet_until_s = 0.0

    def receive(self, event: Event) -> Announcement | None:
        match event:
            case Welcome():
                self._operator, self._attached_s, self._asked = event.operator, None, False
            case SignedIn():
                self._operator = event.operator
            case FleetUpdate():
                self._attached_s = event.at_s if self._attached_s is None else self._attached_s
                return self._alerts(event)
            case Said() if self._attached_s is None or event.at_s < self._attached_s:
                pass
            case Said(kind="operator"):
                self._asked = event.who == self._operator
            case Said() if self._asked and event.kind in _REPLIES:
                return Announcement(_speakable(event.text), alert=False)
        return None

    def _alerts(self, fleet: FleetUpdate) -> Announcement | None:
        top = {(alert.id, alert.alarms): alert for alert in fleet.alerts if _is_alarming(alert)}
        new = [alert for alarm, alert in top.items() if alarm not in self._announced]
        if not new or fleet.at_s < self._quiet_until_s:
            return None
        self._announced, self._quiet_until_s = set(top), fleet.at_s + ALERTS_APART_S
        more = f" And {len(new) - 1} more." * (len(new) > 1)
        return Announcement(_speakable(f"Alert, {new[0].robot}: {new[0].text.rstrip('.')}.") + more, alert=True)


def _is_alarming(alert: Alert) -> bool:
    return alert.priority >= Priority.HIGH and alert.state == AlertState.UNACKNOWLEDGED


def _speakable(text: str) -> str:
    """Reword a text for speech engines, which read "courier-2" with a "dash" and run lines together."""
    lines = (line.strip() for line in plain(text).splitlines() if line.strip())
    whole = " ".join(line if line[-1] in ".:;?!" else f"{line}." for line in lines)
    spoken = re.sub(r"(?<=[^\W\d])-(?=\d)|[_`]", " ", whole)
    return spoken if len(spoken) <= MOST_CHARACTERS else spoken[:MOST_CHARACTERS].rpartition(" ")[0] + "…"
