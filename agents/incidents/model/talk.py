"""One agent's calls to its model: each request fits the context, and each output gets one repair."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from agents.language.model.assisted import followed
from agents.language.model.replies import Unusable
from agents.language.model.requests import REPAIR_TOKENS
from agents.language.model.tools import Schema
from agents.llm.models import total_usage, usage_line
from agents.llm.prompting import as_data, clipped
from agents.trace import ToolCall
from backends.chat.context import CHARS_A_TOKEN, estimated_tokens
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest, Tool, Usage
from backends.files import read_text

ROOMS = (16, 8, 4, 2, 1)
"""How many lines, cases or remedies to show, in the order that they are tried."""
MAX_PROMPT_CHARS = 6000
_SHIPPED = Path(__file__).with_name("prompts")
T = TypeVar("T")
Facts = Callable[[int], Mapping[str, object]]
"""What a model is shown, with at most so many of each thing."""


@dataclass
class Talk:
    model: ChatModel
    context_tokens: int
    knowledge: Path | None
    interrupted: Callable[[], bool]
    calls: list[ToolCall] = field(default_factory=list)
    """What really ran, for the trace."""
    usages: list[Usage] = field(default_factory=list)

    def request(
        self, prompt: str, facts: Facts, *, schema: Schema | None = None, tools: tuple[Tool, ...] = (), said: str = ""
    ) -> ChatRequest:
        """With tools, a third of the context is left for their results. Raises `InputError`."""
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
        """`read` gives the result or the next request, or raises `Unusable`. Raises `ChatError`."""
        repaired = False
        while True:
            reply = None
            try:
                outcome = read(request, reply := self._reply(request))
            except Unusable as unusable:
                if repaired:
                    raise ChatError("invalid", str(unusable)) from None
                repaired, mend = True, f"That reply could not be used: {unusable}. Reply again, in full."
                self.calls.append(ToolCall("repair", "", clipped(unusable, 300)))
                outcome = replace(request, messages=followed(request.messages, reply, mend))
            if not isinstance(outcome, ChatRequest):
                return outcome
            request = outcome

    def spent(self) -> str:
        return usage_line(self.model.name, total_usage(self.usages))

    def _reply(self, request: ChatRequest) -> ChatReply:
        if self.interrupted():
            raise ChatError("interrupted", "it was interrupted")
        try:
            reply = self.model.reply(request, interrupted=self.interrupted)
        except ChatError as error:
            self.usages.append(error.usage)
            raise Unusable(str(error)) if error.failure == "invalid" else error from None
        self.usages.append(reply.usage)
        return reply

    def _prompt(self, name: str) -> str:
        own = self.knowledge / "prompts" / "incidents" / f"{name}.md" if self.knowledge else None
        return read_text(own if own and own.is_file() else _SHIPPED / f"{name}.md").strip()[:MAX_PROMPT_CHARS]
