"""Tells the consoles of a slow start, a stall of the station, or a change to the computer's clock."""

import math
from datetime import timedelta

from agents.journal_writer import STATION, JournalWriter
from console.station.broadcast import Broadcast
from robots.core.clock import LEAST_CORRECTION_S, Clock

SLOW_LOAD_S = 2.5
STILL_LOADING = "Loading the route planners, which is slow after an install. Robots wait for that; a stop works."
LOADED = "The route planners are loaded, and robots can set off."


class DelayNotices:
    """Only the station's loop calls it."""

    def __init__(self, clock: Clock, broadcast: Broadcast, journal_writer: JournalWriter) -> None:
        self._clock, self._broadcast, self._journal_writer = clock, broadcast, journal_writer
        self._loading_s, self._has_told_of_loading = math.inf, False
        self.correction_s = 0.0
        """How far the computer's clock had been set, in all, when that was last told."""

    def loading_began(self) -> None:
        self._loading_s = self._clock.now()

    def loading_ended(self) -> None:
        if self._has_told_of_loading:
            self._broadcast.say("notice", LOADED)
        self._loading_s, self._has_told_of_loading = math.inf, False

    def tick(self, stall_s: float) -> None:
        if not self._has_told_of_loading and self._clock.now() - self._loading_s > SLOW_LOAD_S:
            self._has_told_of_loading = True
            self._broadcast.say("notice", STILL_LOADING)
        if stall_s:
            self._note(f"The station stalled for {stall_s:.1f} s. No robot is counted as silent for that time.")
        if abs((correction_s := self._clock.correction_s()) - self.correction_s) >= LEAST_CORRECTION_S:
            by_s, self.correction_s = correction_s - self.correction_s, correction_s
            way, span = "forward" if by_s > 0 else "back", timedelta(seconds=round(abs(by_s)))
            self._note(f"The computer's clock was set {way} by {span}. Records now bear the new time.")

    def _note(self, text: str) -> None:
        self._broadcast.say("notice", text)
        self._journal_writer.write("note", STATION, text)
