"""Puts work to an agent's model, traces it, and says what it took or why it failed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from agents.incidents.findings import SUPERVISOR
from agents.incidents.model.talk import Talk
from agents.llm.models import Models
from agents.llm.prompting import clipped
from agents.trace import ToolCall
from backends.chat.protocol import ChatError
from backends.errors import InputError
from robots.site.model import Site

_LASTING = ("unreachable", "timeout", "rate_limit")
"""After one of these, the next agent does not wait for the same model."""
T = TypeVar("T")


class Send(Protocol):
    def __call__(
        self,
        sender: str,
        receiver: str,
        text: str,
        began_s: float | None = None,
        tools: tuple[ToolCall, ...] = (),
        evidence: tuple[str, ...] = (),
    ) -> float: ...


@dataclass
class Consultation:
    """The models' work on one draft, or on one question."""

    site: Site
    models: Models
    send: Send
    interrupted: Callable[[], bool]
    asker: str = SUPERVISOR
    notices: list[str] = field(default_factory=list)
    halted: bool = False
    _down: set[str] = field(default_factory=set)

    def ask(
        self, agent: str, question: str, work: Callable[[Talk], tuple[T, Iterable[str]]], gist: Callable[[T], str]
    ) -> T | None:
        """None where the agent has no model, or that fails. `work` gives its result and what to say of it."""
        if self.halted or (model := self.models.for_agent(agent.lower())) is None:
            return None
        if model.name in self._down:
            self.notices.append(f"{agent}: {model.name} was not asked again. The built-in result stands.")
            return None
        talk = Talk(model, self.models.context_tokens(agent.lower()), self.site.knowledge, self.interrupted)
        began_s = self.send(self.asker, agent, question)
        result: T | None = None
        try:
            result, said = work(talk)
        except (ChatError, InputError) as error:
            failure = error.failure if isinstance(error, ChatError) else None
            self.halted = failure == "interrupted"
            self._down |= {model.name} if failure in _LASTING else set()
            said = [f"{model.name} failed: {clipped(error, 300).rstrip('.')}. The built-in result stands."]
        lines = (*said, talk.spent())
        text = "no usable reply from the model" if result is None else gist(result)
        self.send(agent, self.asker, text, began_s, tuple(talk.calls), lines)
        self.notices += [f"{agent}: {line}" for line in lines]
        return result

    def spare(self, agent: str, why: str) -> None:
        if not self.halted and (model := self.models.for_agent(agent.lower())):
            self.notices.append(f"{agent}: {model.name} was not asked, as {why}.")
