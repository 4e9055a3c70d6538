"""How far a goal has got, for whoever asks or shows it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from robots.core.action import Action
from robots.core.message import Message

if TYPE_CHECKING:
    from robots.site.robot import Scenes


@dataclass(frozen=True)
class GoalProgress:
    zone: str
    title: Message
    done: int
    total: int
    elapsed_s: float
    crew: Mapping[str, Message | None]
    """The robots that still take part, and what each has in hand."""
    waiting: Mapping[str, str]
    """Who waits for whom."""
    out: tuple[str, ...]
    outcome: str | None
    """None while it is under way."""
    stranded: tuple[Action, ...] = ()
    """Tasks that ended after their load was handled."""
    unfetched: tuple[Action, ...] = ()
    """Those of them that ended while the load was being taken."""
    named: tuple[str, ...] = ()
    """The robots that the order was limited to."""

    def aboard(self, scenes: Scenes) -> tuple[Action, ...]:
        """Those whose robot has the load still, or has yet to take it."""
        open_ = {a.robot: a for a in self.stranded if scenes[a.robot].unfinished == a}
        return tuple(a for a in open_.values() if scenes[a.robot].state.carrying or a in self.unfetched)
