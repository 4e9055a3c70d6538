"""What the agents know of a chat model, whoever serves it."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from backends.errors import WatchfloorError

Failure = Literal["unreachable", "timeout", "rate_limit", "rejected", "refusal", "cut_off", "invalid", "interrupted"]


class ChatError(WatchfloorError):
    """No usable reply. Its text is one line that holds no key."""

    def __init__(self, failure: Failure, text: str) -> None:
        super().__init__(text)
        self.failure = failure
        self.usage = Usage()
        """What the failed call took, as far as it is known."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class ToolUse:
    id: str
    name: str
    arguments: Mapping[str, Any]
    echo: Any = field(default=None, compare=False, repr=False)
    """The signed reasoning behind it, which the server wants back with the tool's result."""


@dataclass(frozen=True)
class ChatImage:
    jpeg: bytes = field(repr=False)

    @property
    def base64(self) -> str:
        return b64encode(self.jpeg).decode()


@dataclass(frozen=True)
class ChatMessage:
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    tool_uses: tuple[ToolUse, ...] = ()
    answers: str = ""
    """For a tool's result, the id of its use."""
    images: tuple[ChatImage, ...] = ()
    """Only a user's message has any."""


@dataclass(frozen=True)
class ChatRequest:
    system: str
    messages: tuple[ChatMessage, ...]
    tools: tuple[Tool, ...] = ()
    schema: Mapping[str, Any] | None = None
    """Asks for JSON of this shape. A server may ignore it, so the caller still validates."""
    max_tokens: int = 1024
    temperature: float | None = None
    """Sent only to a model that takes one."""
    reasoning_tokens: int | None = None
    """In place of the site's reasoning budget."""


@dataclass(frozen=True)
class Usage:
    seconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """Where the site gives prices."""


@dataclass(frozen=True)
class ChatReply:
    text: str
    tool_uses: tuple[ToolUse, ...] = ()
    reasoning: str = ""
    usage: Usage = Usage()


class ChatModel(Protocol):
    name: str

    def reply(
        self,
        request: ChatRequest,
        on_text: Callable[[str], None] = ...,
        interrupted: Callable[[], bool] = ...,
    ) -> ChatReply:
        """Blocks; any thread may call it. `on_text` gets each new piece. Raises `ChatError`."""
