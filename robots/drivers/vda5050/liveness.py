"""Decides whether a vehicle can be reached, and when to ask for its state.

A pause is an instant action, so a vehicle counts as connected only while it is known to take ours.
"""

import math

from robots.drivers.vda5050.options import VdaOptions

GRACE_S = 2.0
IGNORED_S = 10.0
CHECK_EVERY_S = 10.0
WORKING_EVERY_S = 0.5
REFUSED_EVERY_S = 5.0
"""How often a vehicle that rejects our requests is asked, since each may add to its list of errors."""
_GONE = {
    "OFFLINE": "the vehicle has signed off; switch it on",
    "CONNECTIONBROKEN": "the vehicle lost its connection to the broker; check its power and its network",
}


class Liveness:
    """What is known of a vehicle's responsiveness during one connection to the broker."""

    def __init__(self, options: VdaOptions, stale_s: float, now_s: float) -> None:
        self._options, self._stale_s = options, stale_s
        self.version: str | None = None
        """The protocol version, as the vehicle gives it."""
        self.unreadable = ""
        self._begin(now_s, "")

    def _begin(self, now_s: float, gone: str) -> None:
        self.proven, self._gone, self._began_s = False, gone, now_s
        self._asked_s = self._state_s = self._heard_s = -math.inf
        self._ignored_s: float | None = None
        self._waiting = False

    def connection(self, word: str, now_s: float) -> None:
        """Take in a connection message. Its timestamp is ignored, since a last will is written at connection."""
        if word in _GONE or (word == "ONLINE" and not self.proven):
            self._begin(now_s, _GONE.get(word, ""))

    def asked(self, now_s: float) -> None:
        self._asked_s, self._waiting = now_s, True

    def state(self, now_s: float, *, answers: bool) -> None:
        """Take in the arrival of a state, and whether it answers a request of ours."""
        if answers:
            self.proven, self._waiting, self._ignored_s = True, False, None
        elif self._waiting and (self._ignored_s is None or now_s - self._heard_s > self._stale_s):
            self._ignored_s = now_s
        elif self._ignored_s is not None and now_s - self._ignored_s > IGNORED_S:
            self.proven = False
        self._state_s = self._heard_s = now_s
        self._gone = self.unreadable = ""

    def stands_still(self, now_s: float) -> bool:
        """Take in a visualization that shows no change, and return whether it may renew the last state."""
        if renews := self.proven and now_s - self._state_s < CHECK_EVERY_S + self._stale_s:
            self._heard_s = now_s
        return renews

    def should_ask(self, now_s: float, *, working: bool) -> bool:
        since_s, every_s = now_s - self._asked_s, self._stale_s / 3
        if not self.proven:
            return since_s >= (REFUSED_EVERY_S if self._refuses(now_s) else min(every_s, 1.0))
        if working:
            every_s = min(every_s, WORKING_EVERY_S)
        # A visualization that comes once a second must not lose the race against our request every time.
        quiet = now_s - self._heard_s >= (every_s if self._heard_s == self._state_s else 1.5 * every_s)
        return since_s >= every_s and (quiet or self._waiting or since_s >= CHECK_EVERY_S)

    def problem(self, now_s: float) -> str:
        """Say why the vehicle does not count as connected, or nothing while it is too early to tell."""
        options = self._options
        if self.proven or self._gone or now_s - self._began_s < GRACE_S:
            return self._gone
        if self.version and not self.version.startswith("2."):
            return f"the vehicle speaks VDA 5050 {self.version[:20]}, and this driver only 2.x"
        if self.unreadable:
            return f"the vehicle's state cannot be read ({self.unreadable})"
        other = "actions" if options.instant_key == "instantActions" else "instantActions"
        if not self._refuses(now_s):
            names = "`manufacturer`, `serial` and `prefix`"
            return f'no vehicle answers at {options.topic}; check that it is on, {names}, or `instant_key = "{other}"`'
        if self.version and self.version != options.version:
            remedy = f'set `version = "{self.version[:20]}"`'
        else:
            remedy = f'try `instant_key = "{other}"`, and check that the broker lets this login publish'
        return f"the vehicle does not take our instant actions, so it could not be stopped; {remedy}"

    def _refuses(self, now_s: float) -> bool:
        return self._state_s > -math.inf and now_s - self._began_s >= GRACE_S
