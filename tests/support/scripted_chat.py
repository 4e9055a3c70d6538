"""Chat models that say what a test tells them to: one in-process, and a loopback server for both SDKs."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from agents.llm.models import Models
from backends.chat.protocol import ChatError, ChatModel, ChatReply, ChatRequest, ToolUse, Usage
from robots.site.model import Site
from robots.site.settings import ModelSettings

USAGE = Usage(0.5, 120, 30)
ScriptedReply = str | dict[str, Any] | ChatReply | ChatError
"""A dict is sent as JSON text."""


def use(name: str, /, **arguments: Any) -> ToolUse:
    return ToolUse(f"use-{name}", name, arguments)


def uses(*tool_uses: ToolUse, text: str = "") -> ChatReply:
    return ChatReply(text, tuple(replace(u, id=f"use-{n}") for n, u in enumerate(tool_uses)), usage=USAGE)


class ScriptedModel:
    """A model that gives its lines in turn and then repeats the last. A line may be a function of the request."""

    def __init__(self, *lines: ScriptedReply | Callable[[ChatRequest], ScriptedReply], name: str = "scripted") -> None:
        self.name = name
        self.requests: list[ChatRequest] = []
        self._lines = lines

    def reply(self, request, on_text=lambda piece: None, interrupted=lambda: False) -> ChatReply:
        line = self._lines[min(len(self.requests), len(self._lines) - 1)]
        self.requests.append(request)
        line = line(request) if callable(line) else line
        if isinstance(line, ChatError):
            raise line
        if not isinstance(line, ChatReply):
            line = ChatReply(line if isinstance(line, str) else json.dumps(line), usage=USAGE)
        for piece in _pieces(line.text):
            if interrupted():
                break
            on_text(piece)
        if interrupted():
            raise ChatError("interrupted", "it was interrupted")
        return line


class ScriptedModels(Models):
    """`ScriptedModels(site, model)` serves every agent; `ScriptedModels(site, analyst=model)` only that one."""

    def __init__(self, site: Site, every: ChatModel | None = None, **own: ChatModel | None) -> None:
        super().__init__(site)
        self._every, self._own = every, own

    def for_agent(self, agent: str) -> ChatModel | None:
        return self._own.get(agent, self._every)


@dataclass(frozen=True)
class ServerReply:
    """One response of the server."""

    text: str = ""
    tools: tuple[tuple[str, dict[str, Any] | str], ...] = ()
    """Names and arguments; a string goes on the wire as it is."""
    reasoning: str = ""
    end: str = "done"
    """done, cut_off, refusal; or what the stream does in place of ending: drop, error, hang, drip."""
    status: int = 200
    """Any other is an error whose message is `text`; 0 never answers."""
    headers: dict[str, str] = field(default_factory=dict)
    raw: bytes | None = None
    """The whole body, in place of a stream."""


@dataclass(frozen=True)
class ServerRequest:
    path: str
    headers: dict[str, str]
    body: dict[str, Any]


class ScriptedServer(ThreadingHTTPServer):
    """A server that gives its lines in turn and then repeats the last, in the format that the path asks for."""

    def __init__(self, *lines: ServerReply | str | Callable[[ServerRequest], ServerReply | str]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.lines = deque(lines)
        self.requests: list[ServerRequest] = []
        self.asked, self.hung_up, self.closing = threading.Event(), threading.Event(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def base_url(self, backend: str) -> str:
        return self.url + "/v1" * (backend == "openai")

    def site(self, site: Site, backend: str = "openai", **settings: Any) -> Site:
        """Return the site with this server as its default model."""
        table = {"backend": backend, "name": "scripted", "base_url": self.base_url(backend), **settings}
        return replace(site, model=ModelSettings.model_validate(table))

    def next_line(self, heard: ServerRequest) -> ServerReply:
        self.requests.append(heard)
        line = self.lines.popleft() if len(self.lines) > 1 else self.lines[0]
        line = line(heard) if callable(line) else line
        self.asked.set()
        return ServerReply(line) if isinstance(line, str) else line


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedServer

    def log_message(self, *arguments: Any) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        line = self.server.next_line(ServerRequest(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        try:
            self._serve(line)
        except ConnectionError:
            self.server.hung_up.set()

    def _serve(self, line: ServerReply) -> None:
        if line.status == 0:
            return self._hang()
        self.send_response(line.status)
        kind = "text/event-stream" if line.status == 200 else "application/json"
        for name, value in {"Content-Type": kind, **line.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        error = {"type": "error", "error": {"type": "api_error", "message": line.text}}
        if line.raw is not None or line.status != 200:
            self.wfile.write(json.dumps(error).encode() if line.raw is None else line.raw)
            return None
        anthropic = self.path.endswith("/messages")
        for event in (_anthropic_events if anthropic else _openai_events)(line):
            self._send(event)
        if line.end == "error":
            self._send(error)
        while line.end == "drip" and not self.server.closing.wait(0.01):
            self._send(_anthropic_delta(1, type="text_delta", text=".") if anthropic else _chunk({"content": "."}))
        return self._hang() if line.end == "hang" else None

    def _send(self, event: dict[str, Any] | str) -> None:
        named = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        self.wfile.write(f"{named}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def _hang(self) -> None:
        if not self.rfile.read(1):
            self.server.hung_up.set()


def _pieces(text: str) -> list[str]:
    return [text[at : at + 8] for at in range(0, len(text), 8)]


def _argument_pieces(arguments: dict[str, Any] | str) -> list[str]:
    return _pieces(arguments if isinstance(arguments, str) else json.dumps(arguments))


def _chunk(delta: dict[str, Any], finish: str | None = None) -> dict[str, Any]:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [choice]}


def _openai_events(line: ServerReply) -> Iterator[dict[str, Any] | str]:
    yield _chunk({"role": "assistant"})
    yield from (_chunk({"reasoning_content": piece}) for piece in _pieces(line.reasoning))
    yield from (_chunk({"refusal" if line.end == "refusal" else "content": piece}) for piece in _pieces(line.text))
    for index, (name, arguments) in enumerate(line.tools):
        call = {"index": index, "id": f"use-{index}", "type": "function", "function": {"name": name, "arguments": ""}}
        yield _chunk({"tool_calls": [call]})
        for piece in _argument_pieces(arguments):
            yield _chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    ends = {"done": "tool_calls" if line.tools else "stop", "cut_off": "length", "refusal": "content_filter"}
    if line.end in ends:
        yield _chunk({}, ends[line.end])
        usage = {"prompt_tokens": USAGE.input_tokens, "completion_tokens": USAGE.output_tokens, "total_tokens": 150}
        yield {**_chunk({}), "choices": [], "usage": usage}
        yield "[DONE]"


def _anthropic_delta(index: int, **delta: Any) -> dict[str, Any]:
    return {"type": "content_block_delta", "index": index, "delta": delta}


def _anthropic_events(line: ServerReply) -> Iterator[dict[str, Any]]:
    usage = {"input_tokens": USAGE.input_tokens, "output_tokens": 1}
    message = {"id": "m1", "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    blocks: list[tuple[dict[str, Any], list[dict[str, Any]]]] = []
    if line.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(line.reasoning)]
        signature = {"type": "signature_delta", "signature": "signed"}
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signature]))
    if line.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in _pieces(line.text)]))
    for number, (name, arguments) in enumerate(line.tools):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _argument_pieces(arguments)]
        blocks.append(({"type": "tool_use", "id": f"use-{number}", "name": name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from (_anthropic_delta(index, **delta) for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ends = {"done": "tool_use" if line.tools else "end_turn", "cut_off": "max_tokens", "refusal": "refusal"}
    if line.end in ends:
        usage = {"output_tokens": USAGE.output_tokens}
        yield {"type": "message_delta", "delta": {"stop_reason": ends[line.end]}, "usage": usage}
        yield {"type": "message_stop"}
