"""The messages of a goal: they are counted, and shown in the trace."""

from dataclasses import dataclass

from agents.trace import ROUND, AgentMessage, Tracer
from robots.core.clock import Clock

MANAGER = "Manager"
MAX_ROUTINE_LINES = 200


@dataclass
class MessageCounts:
    rounds: int = 0
    messages: int = 0
    """Counted for each receiver."""
    news: int = 0
    """Those that told the receiver something that it did not know."""
    actions: int = 0
    """Assignments and commands."""
    mishaps: int = 0
    """Those that were objected to, or failed."""


class MessageLog:
    def __init__(self, trace: Tracer, clock: Clock) -> None:
        self._trace, self._clock = trace, clock
        self.tally = MessageCounts()
        self._routine: list[str] = []

    def count(self, *, news: bool) -> None:
        self.tally.messages += 1
        self.tally.news += news

    def say(self, sender: str, receiver: str, text: str, *, news: bool = True, topic: str = "") -> None:
        self.count(news=news)
        self.show(sender, receiver, text, topic)

    def show(self, sender: str, receiver: str, text: str, topic: str = "") -> None:
        self._trace(AgentMessage(self._clock.now(), sender, receiver, text, topic=topic))

    def note(self, line: str) -> None:
        """What is said at every step is shown under its round, and not line by line."""
        if len(self._routine) < MAX_ROUTINE_LINES:
            self._routine.append(line)

    def end_round(self, text: str) -> None:
        self.tally.rounds += 1
        lines, self._routine = tuple(self._routine), []
        text = f"Round {self.tally.rounds}: {text}"
        self._trace(AgentMessage(self._clock.now(), MANAGER, "pool", text, evidence=lines, topic=ROUND))

    def acted(self, *, well: bool) -> None:
        self.tally.actions += 1
        self.tally.mishaps += not well
