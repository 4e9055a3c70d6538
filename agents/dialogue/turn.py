"""The two halves of a turn: what an operator said, and the station's reply."""

from dataclasses import dataclass

from agents.dialogue.route_repair import FaultyOrder
from agents.execution.run import Work
from agents.language.meaning import ParseResult, TurnKind
from robots.core.action import Action


@dataclass(frozen=True)
class Utterance:
    """What an operator typed, said or pressed, with what was on their screen at the time."""

    text: str
    selected: str | None = None
    card: int | None = None
    """The proposal that was on the screen when the person began."""
    begun_s: float | None = None
    """When they began to type or speak; None for just now."""
    unread: bool = False
    confidence: float | None = None
    """The transcript's confidence; None for what was typed or pressed."""

    @property
    def spoken(self) -> bool:
        return self.confidence is not None


@dataclass(frozen=True)
class Turn:
    """The station's reply to one utterance."""

    kind: TurnKind
    text: str
    actions: tuple[Action, ...] = ()
    ms: float = 0.0
    work: Work | None = None
    notices: tuple[str, ...] = ()
    faulty: FaultyOrder | None = None
    looks: tuple[str, ...] = ()
    """The robots whose cameras were asked for."""
    asked: str = ""
    understood: ParseResult | None = None
    is_a_follow_up: bool = False
    """An incident's agents answered, so `understood` was not acted on."""
