"""Puts an incident agent's work to its model, traces it, and says what it took or why it failed."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from agents.incidents.findings import SUPERVISOR
from agents.knowledge import INCIDENT_PROMPTS, load_layers
from agents.llm.models import Models, total_usage, usage_line
from agents.llm.outputs import Schema, UnusableReply
from agents.llm.prompting import as_data, clipped
from agents.llm.repair import REPAIR_TOKENS, RepairLoop
from agents.trace import ToolCall
from backends.chat.context import CHARS_A_TOKEN, estimated_tokens
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest, Tool, Usage
from backends.errors import InputError
from backends.files import read_text
from robots.site.model import Site

ROOMS = (16, 8, 4, 2, 1)
"""How many lines, cases or remedies to show, in the order that they are tried."""
MAX_PROMPT_CHARS = 6000
_LASTING = ("unreachable", "timeout", "rate_limit")
"""The failures after which the next agent does not wait for the same model."""
_SHIPPED = Path(__file__).with_name("prompts")
T = TypeVar("T")
Facts = Callable[[int], Mapping[str, object]]
"""Returns what a model is shown, with at most so many of each thing."""


@dataclass
class ModelSession:
    """One agent's calls to its model. Each request fits the context, and each output gets one repair."""

    model: ChatModel
    context_tokens: int
    knowledge: Path | None
    interrupted: Callable[[], bool]
    calls: list[ToolCall] = field(default_factory=list)
    """The tool calls and repairs that really ran, for the trace."""
    usages: list[Usage] = field(default_factory=list)

    def request(
        self, prompt: str, facts: Facts, *, schema: Schema | None = None, tools: tuple[Tool, ...] = (), said: str = ""
    ) -> ChatRequest:
        """Build a request that fits the context, of which tools' results get a third. Raises `InputError`."""
        system = f"{self._prompt(prompt)}\n\n{read_text(_SHIPPED / 'ground.md').strip()}"
        for room in ROOMS:
            asked = ChatMessage("user", f"<data>{as_data(facts(room))}</data>\n{said}".strip())
            request = ChatRequest(system, (asked,), tools, schema, max_tokens=1500, temperature=0.0)
            if self.spare_tokens(request) >= (self.context_tokens // 3 if tools else 0):
                break
        return request

    def spare_tokens(self, request: ChatRequest) -> int:
        schema_tokens = len(json.dumps(request.schema or {})) // CHARS_A_TOKEN
        return self.context_tokens - estimated_tokens(request) - schema_tokens - REPAIR_TOKENS

    def until_usable(self, request: ChatRequest, read: Callable[[ChatRequest, ChatReply], T | ChatRequest]) -> T:
        """Get one output from the model, as `RepairLoop.until_usable` does. Raises `ChatError`."""
        loop = RepairLoop(self.model, self.interrupted, on_repair=self._trace_repair, usages=self.usages)
        return loop.until_usable(request, read)

    def spent(self) -> str:
        """Return a line on the time, tokens and cost of the calls so far."""
        return usage_line(self.model.name, total_usage(self.usages))

    def _trace_repair(self, fault: UnusableReply) -> None:
        self.calls.append(ToolCall("repair", "", clipped(fault, 300)))

    def _prompt(self, name: str) -> str:
        """Read an agent's prompt. A site's own takes the place of the shipped one."""
        layers = load_layers([_SHIPPED / f"{name}.md"], self.knowledge, INCIDENT_PROMPTS.format(name=name), read_text)
        return layers[-1].content.strip()[:MAX_PROMPT_CHARS]


class TraceSender(Protocol):
    """Traces a message between agents, and returns the moment from which its answer is timed."""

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
    send: TraceSender
    interrupted: Callable[[], bool]
    asker: str = SUPERVISOR
    notices: list[str] = field(default_factory=list)
    halted: bool = False
    _down: set[str] = field(default_factory=set)

    def ask(
        self,
        agent: str,
        question: str,
        work: Callable[[ModelSession], tuple[T, Iterable[str]]],
        gist: Callable[[T], str],
    ) -> T | None:
        """Run `work`, which returns a result and notices, with the agent's model.

        Return None if it has none, or that fails.
        """
        if self.halted or (model := self.models.for_agent(agent.lower())) is None:
            return None
        if model.name in self._down:
            self.notices.append(f"{agent}: {model.name} was not asked again. The built-in result stands.")
            return None
        session = ModelSession(model, self.models.context_tokens(agent.lower()), self.site.knowledge, self.interrupted)
        began_s = self.send(self.asker, agent, question)
        result: T | None = None
        try:
            result, said = work(session)
        except (ChatError, InputError) as error:
            failure = error.failure if isinstance(error, ChatError) else None
            self.halted = failure == "interrupted"
            self._down |= {model.name} if failure in _LASTING else set()
            said = [f"{model.name} failed: {clipped(error, 300).rstrip('.')}. The built-in result stands."]
        lines = (*said, session.spent())
        text = "no usable reply from the model" if result is None else gist(result)
        self.send(agent, self.asker, text, began_s, tuple(session.calls), lines)
        self.notices += [f"{agent}: {line}" for line in lines]
        return result

    def spare(self, agent: str, why: str) -> None:
        """Note that the agent's model was not asked, and why."""
        if not self.halted and (model := self.models.for_agent(agent.lower())):
            self.notices.append(f"{agent}: {model.name} was not asked, as {why}.")
