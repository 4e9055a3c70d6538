"""The keys that steer a robot in keyboard mode."""

from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.widget import Widget

from console.protocol.requests import Steer
from console.tui.widgets.messages import SendRequest, ShowHint

BURST_S = 0.008
"""No keyboard repeats this fast, so keys this close together came out of a buffer."""
SETTLE_S = 0.015
"""How long a key waits to see whether it was the first of a burst."""
_STEERING = {
    "w": {"forward": 1.0},
    "s": {"forward": -1.0},
    "a": {"turn": 1.0},
    "d": {"turn": -1.0},
    "q": {"left": 1.0},
    "e": {"left": -1.0},
    "r": {"up": 1.0},
    "f": {"up": -1.0},
}


@dataclass(frozen=True)
class KeyPress:
    """A steering key, and when it came."""

    key: str
    at_s: float


class KeyBurstFilter:
    """Tells a held key from keys that piled up, since a terminal sends no key releases and no times."""

    def __init__(self) -> None:
        self._waiting: KeyPress | None = None
        self._last_s = float("-inf")

    def add(self, press: KeyPress) -> None:
        self._waiting = press if press.at_s - self._last_s > BURST_S else None
        self._last_s = press.at_s

    def take(self) -> KeyPress | None:
        """Return the key unless it was part of a burst. Call this `SETTLE_S` after each `add`."""
        press, self._waiting = self._waiting, None
        return press


class Steering:
    """Turns a pane's keys into velocities for the robot that `steered` names, if it names one."""

    def __init__(self, pane: Widget, steered: Callable[[], str | None]) -> None:
        self._pane, self._steered = pane, steered
        self._presses = KeyBurstFilter()
        self._last_steered: str | None = None

    def press(self, event: events.Key) -> None:
        if event.key not in _STEERING:
            return
        if self._steered():
            self._presses.add(KeyPress(event.key, event.time))
            self._pane.set_timer(SETTLE_S, self._steer)
        else:
            hint = "To steer, put a robot of this zone in keyboard mode; select it if there are several."
            self._pane.post_message(ShowHint(hint))

    def release(self) -> None:
        """Stop the robot that was last steered."""
        self._presses.take()
        if self._last_steered and self._last_steered == self._steered():
            self._pane.post_message(SendRequest(Steer(self._last_steered)))
        self._last_steered = None

    def _steer(self) -> None:
        if (press := self._presses.take()) and (robot := self._steered()):
            self._last_steered = robot
            self._pane.post_message(SendRequest(Steer(robot, **_STEERING[press.key], pressed_s=press.at_s)))
