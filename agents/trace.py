"""The messages that agents send each other, as the operator can read them."""

from collections.abc import Callable
from dataclasses import dataclass

ROUND, OBJECTION = "round", "objection"


@dataclass(frozen=True)
class ToolCall:
    """One query or check that an agent ran, with its result."""

    name: str
    arguments: str
    result: str


@dataclass(frozen=True)
class AgentMessage:
    """One line of the agents' trace."""

    at_s: float
    sender: str
    receiver: str
    text: str
    incident: int | None = None
    ms: float | None = None
    """How long the sender worked on it."""
    tools: tuple[ToolCall, ...] = ()
    evidence: tuple[str, ...] = ()
    topic: str = ""
    """`ROUND` or `OBJECTION` for such a message in a goal, else empty."""
    job: int | None = None

    @property
    def strand(self) -> str:
        """The history in which the message is kept. Each has its own limit, so a busy goal pushes no incident out."""
        return ROUND if self.topic == ROUND else "incident" if self.incident is not None else ""


Tracer = Callable[[AgentMessage], None]
"""Takes a message for the trace. Any thread may call it."""
