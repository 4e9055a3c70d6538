"""The requests, replies and errors through which the agents use any chat model."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from backends.errors import WatchfloorError

Failure = Literal["unreachable", "timeout", "rate_limit", "rejected", "refusal", "cut_off", "invalid", "interrupted"]


class ChatError(WatchfloorError):
    """The model gave no usable reply. The text is one line that holds no key."""

    def __init__(self, failure: Failure, text: str) -> None:
        super().__init__(text)
        self.failure = failure
        self.usage = Usage()
        """The time and tokens that the failed call took, as far as they are known."""


@dataclass(frozen=True)
class Tool:
    """A function that the model may call, with the JSON schema of its arguments."""

    name: str
    description: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class ToolUse:
    """One call of a tool by the model."""

    id: str
    name: str
    arguments: Mapping[str, Any]
    echo: Any = field(default=None, compare=False, repr=False)
    """The signed reasoning behind the call, which the server wants back with the tool's result."""


@dataclass(frozen=True)
class ChatImage:
    """A picture that is sent with a message."""

    jpeg: bytes = field(repr=False)

    @property
    def base64(self) -> str:
        return b64encode(self.jpeg).decode()


@dataclass(frozen=True)
class ChatMessage:
    """One message of a conversation with a model."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    tool_uses: tuple[ToolUse, ...] = ()
    answers: str = ""
    """In a tool's result, the id of the call that it answers."""
    images: tuple[ChatImage, ...] = ()
    """Pictures, which only a user's message may have."""


@dataclass(frozen=True)
class ChatRequest:
    """Everything that is sent to a model for one reply."""

    system: str
    messages: tuple[ChatMessage, ...]
    tools: tuple[Tool, ...] = ()
    schema: Mapping[str, Any] | None = None
    """The JSON schema that the reply should follow. A server may ignore it, so the caller still validates."""
    max_tokens: int = 1024
    temperature: float | None = None
    """The sampling temperature, which is sent only to a model that takes one."""
    reasoning_tokens: int | None = None
    """A reasoning budget that replaces the site's."""


@dataclass(frozen=True)
class Usage:
    """The time, tokens and money that a call took."""

    seconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """The cost, if the site gives prices."""


@dataclass(frozen=True)
class ChatReply:
    """A model's whole reply."""

    text: str
    tool_uses: tuple[ToolUse, ...] = ()
    reasoning: str = ""
    usage: Usage = Usage()


class ChatModel(Protocol):
    """A model that replies to chat requests."""

    name: str

    def reply(
        self,
        request: ChatRequest,
        on_text: Callable[[str], None] = ...,
        interrupted: Callable[[], bool] = ...,
    ) -> ChatReply:
        """Send a request and wait for the reply, from any thread. `on_text` gets each new piece. Raises `ChatError`."""
