"""The messages between the dispatcher and the robots' agents, as the trace shows them."""

from agents.trace import ROUND, AgentMessage, Tracer
from robots.core.clock import Clock

DISPATCHER = "Dispatcher"
MAX_ROUTINE_LINES = 200


class MessageLog:
    """Sends messages to the trace, and counts a work cell's rounds."""

    def __init__(self, trace: Tracer, clock: Clock, job: int | None = None) -> None:
        self._trace, self._clock, self._job = trace, clock, job
        self.rounds = 0
        self._routine: list[str] = []

    def show(self, sender: str, receiver: str, text: str, topic: str = "", *, job: int | None = None) -> None:
        self._trace(AgentMessage(self._clock.now(), sender, receiver, text, topic=topic, job=job or self._job))

    def note(self, line: str) -> None:
        """Keep a line that is shown under its round, and not by itself."""
        if len(self._routine) < MAX_ROUTINE_LINES:
            self._routine.append(line)

    def end_round(self, text: str) -> None:
        self.rounds += 1
        lines, self._routine = tuple(self._routine), []
        text = f"Round {self.rounds}: {text}"
        self._trace(
            AgentMessage(self._clock.now(), DISPATCHER, "pool", text, evidence=lines, topic=ROUND, job=self._job)
        )
