"""Calls a language model until its output is usable, and lets it repair one bad reply."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from agents.llm.outputs import UnusableReply
from agents.llm.prompting import clipped
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest, Usage

REPAIR_TOKENS = 400
"""The room that a request must leave in the model's context for a repair."""
T = TypeVar("T")


@dataclass
class RepairLoop:
    """A run of calls to one model that share a single repair. Make a new one for each output that gets its own."""

    model: ChatModel
    interrupted: Callable[[], bool]
    on_text: Callable[[str], None] = lambda piece: None
    advice: str = ""
    """A sentence to add to the request for a repair."""
    on_repair: Callable[[UnusableReply], None] = lambda fault: None
    usages: list[Usage] = field(default_factory=list)
    """What each call took, also if it failed."""
    repaired: bool = False

    def until_usable(self, request: ChatRequest, read: Callable[[ChatRequest, ChatReply], T | ChatRequest]) -> T:
        """Return the first result that `read` accepts. Raises `ChatError`, also for a second unusable reply.

        `read` returns the result, returns the next request (after a tool call), or raises `UnusableReply`.
        """
        while True:
            reply = None
            try:
                outcome = read(request, reply := self._reply(request))
            except UnusableReply as fault:
                if self.repaired:
                    raise ChatError("invalid", str(fault)) from None
                self.repaired = True
                self.on_repair(fault)
                text = f"That reply could not be used: {fault}. Reply again, in full. {self.advice}".rstrip()
                outcome = replace(request, messages=_with_repair_request(request.messages, reply, text))
            if not isinstance(outcome, ChatRequest):
                return outcome
            request = outcome

    def _reply(self, request: ChatRequest) -> ChatReply:
        if self.interrupted():
            raise ChatError("interrupted", "it was interrupted")
        try:
            reply = self.model.reply(request, self.on_text, self.interrupted)
        except ChatError as error:
            self.usages.append(error.usage)
            if error.failure == "invalid":
                raise UnusableReply(str(error)) from None
            raise
        self.usages.append(reply.usage)
        return reply


def _with_repair_request(
    messages: tuple[ChatMessage, ...], reply: ChatReply | None, text: str
) -> tuple[ChatMessage, ...]:
    """Add the text so that the turns still alternate, which some chat templates demand."""
    if reply is None:
        return (*messages[:-1], replace(messages[-1], text=f"{messages[-1].text}\n\n{text}"))
    gist = clipped(" ".join([*(f"{use.name}({dict(use.arguments)})" for use in reply.tool_uses), reply.text]), 600)
    return (*messages, ChatMessage("assistant", gist or "…"), ChatMessage("user", text))
