"""The interface between the chat client and each vendor's SDK, and the code that the adapters share."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

import jiter

from backends.addresses import is_loopback
from backends.chat.endpoint import Endpoint
from backends.chat.protocol import ChatError, ChatReply, ChatRequest, Failure, ToolUse

NO_KEY = "none"
"""The key that is passed when there is none, since an SDK would otherwise look for one in the environment."""
USUAL_WAIT_S = 0.5
MAX_TOOL_USES = 256
_THINK, _END_THINK = "<think>", "</think>"
_OWN_HEADERS = {"host", "accept", "accept-encoding", "connection", "user-agent", "anthropic-version"}


class StatusError(ChatError):
    """The server answered with an HTTP error, or failed in mid-reply."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        failures: dict[int, tuple[Failure, str]] = {
            200: ("unreachable", "the server failed in mid-reply"),
            401: ("rejected", "the key was not accepted"),
            403: ("rejected", "access was denied"),
            408: ("timeout", "the server timed out"),
            429: ("rate_limit", "the rate limit was reached"),
            529: ("rate_limit", "the server is overloaded"),
        }
        other: tuple[Failure, str] = (
            ("unreachable", "the server failed") if status >= 500 else ("rejected", "the request was rejected")
        )
        failure, cause = failures.get(status, other)
        # A server that turns a key down may quote a part of it, which no redaction would recognise.
        self.said = "" if status == 401 else _message(body)
        super().__init__(failure, cause + f" (HTTP {status})" * (status != 200) + f": {self.said}" * bool(self.said))
        self.status, self.wait_s = status, _wait_s(headers.get("retry-after"))


def client_options(endpoint: Endpoint) -> dict[str, Any]:
    """Make options for an SDK's HTTP client, so that it uses only the address and the key that were given."""
    from httpx2 import Limits

    async def own_headers_only(request: Any) -> None:
        # The SDKs add headers, and even keys, from their environment variables. Those are for the hosted service.
        for name in list(request.headers):
            if name not in _OWN_HEADERS and not name.startswith("content-"):
                del request.headers[name]
        if endpoint.key:
            request.headers["authorization"] = f"Bearer {endpoint.key}"

    return {
        "follow_redirects": False,
        # llama.cpp hangs up after a stream without saying so, and a request that races with that would be lost.
        "limits": Limits(max_keepalive_connections=0),
        "trust_env": not is_loopback(urlsplit(endpoint.base_url).hostname or ""),
        "event_hooks": {"request": [] if endpoint.hosted else [own_headers_only]},
    }


def _message(body: object) -> str:
    if isinstance(body, Mapping):
        return _message(body.get("error") or body.get("message") or body.get("detail"))
    if isinstance(body, list) and body:
        return _message(body[0])
    return body if isinstance(body, str) and not body.lstrip().startswith("<") else ""


def _wait_s(retry_after: str | None) -> float:
    try:
        return USUAL_WAIT_S if retry_after is None else max(0.0, float(retry_after))
    except ValueError:
        return float("inf")


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: str = ""
    echo: Any = None


class ReplyBuilder:
    """Collects the pieces of a streamed reply, within a limit on its length."""

    def __init__(self, on_text: Callable[[str], None], most_chars: int, hide: Callable[[str], str]) -> None:
        self._on_text, self._chars_left, self._hide = on_text, most_chars, hide
        self._content = self._reasoning = ""
        self._shown = 0
        self._calls: defaultdict[object, _Call] = defaultdict(_Call)
        self.input_tokens = self.output_tokens = 0
        self.end: Literal["done", "cut_off", "refusal"] | None = None

    def text(self, piece: str) -> None:
        """Add a piece of the reply's text, and pass on the part that is not reasoning."""
        self._content += self._count(piece)
        if len(visible := self._split_reasoning()[1]) > self._shown and not _THINK.startswith(visible):
            self._on_text(visible[self._shown :])
            self._shown = len(visible)

    def reasoning(self, piece: str) -> None:
        """Add a piece of the model's reasoning."""
        self._reasoning += self._count(piece)

    def call(self, key: object, use_id: str = "", name: str = "", arguments: str = "", echo: Any = None) -> None:
        """Add a piece of the tool call that `key` identifies."""
        call = self._calls[key]
        call.id, call.name, call.echo = call.id or str(use_id), call.name or self._count(name), call.echo or echo
        call.arguments += self._count(arguments)
        if len(self._calls) > MAX_TOOL_USES:
            raise ChatError("cut_off", f"it called more than {MAX_TOOL_USES} tools")

    def build(self) -> ChatReply:
        """Return the finished reply. Raises `ChatError` if it was refused, cut off or malformed."""
        if self.end == "refusal":
            raise ChatError("refusal", "it declined to answer")
        if self.end == "cut_off":
            raise ChatError("cut_off", "its reply was cut off at the length limit")
        if self.end is None and (self._content or self._reasoning or self._calls):
            raise ChatError("cut_off", "its reply broke off")
        if self.end is None:
            raise ChatError("invalid", "the server sent no stream of a chat reply")
        thought, text = self._split_reasoning()
        uses = tuple(self._tool_use(number, call) for number, call in enumerate(self._calls.values()))
        return ChatReply(self._hide(text), uses, self._hide(self._reasoning + thought))

    def _split_reasoning(self) -> tuple[str, str]:
        """Split the content into reasoning and text, since some servers put the reasoning at its head."""
        content = self._content.lstrip()
        if not content.startswith(_THINK):
            return "", content
        thought, _, text = content.removeprefix(_THINK).partition(_END_THINK)
        return thought.strip(), text.lstrip()

    def _count(self, piece: str) -> str:
        if not isinstance(piece, str):
            raise TypeError("a piece of the reply is not text")
        self._chars_left -= len(piece)
        if self._chars_left < 0:
            raise ChatError("cut_off", "its reply ran on past the length limit")
        return piece

    def _tool_use(self, number: int, call: _Call) -> ToolUse:
        try:
            text = self._hide(call.arguments).strip() or "{}"
            arguments = jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            raise ChatError("invalid", "a tool's arguments were not a JSON object")
        return ToolUse(call.id or f"call_{number}", self._hide(call.name), arguments, call.echo)


class ChatAdapter(Protocol):
    """Translates between our requests and one vendor's SDK."""

    optional: tuple[str, ...]
    """The parameters that may be dropped from a request if the server rejects them."""

    def body(self, request: ChatRequest) -> dict[str, Any]:
        """Build the SDK's parameters for a request."""

    async def send(self, body: dict[str, Any], builder: ReplyBuilder) -> None:
        """Send a request, and feed its streamed reply to the builder. Raises `ChatError`."""
