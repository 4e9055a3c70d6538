"""The client for a chat model on a server.

The SDK runs on an event loop of its own. A call can so be dropped at any moment, even while the SDK is being imported
or the server is silent. Dropping it closes the connection, which stops the server's work and its bill.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from queue import Empty, SimpleQueue

from backends.chat.adapter import ChatAdapter, ReplyBuilder, StatusError
from backends.chat.context import prepare_request
from backends.chat.endpoint import Endpoint
from backends.chat.protocol import ChatError, ChatReply, ChatRequest, Usage

POLL_S = 0.02
MOST_WAIT_S = 2.0
"""The longest rate limit that is waited out, since a person is waiting and the built-in result is at hand."""
MAX_ERROR_CHARS = 240
_MOST_CHARS_A_TOKEN = 16
_TRANSIENT_STATUSES = (429, 500, 502, 503, 529)
_SCHEMA_PARAMETERS = ("response_format", "output_config")
_starting = threading.Lock()


class ChatClient:
    """A `ChatModel` on a server. It retries once, and drops optional parameters that the server rejects."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.name, self._endpoint = endpoint.model, endpoint
        self._adapter: ChatAdapter | None = None
        self._unsupported: set[str] = set()

    def reply(
        self,
        request: ChatRequest,
        on_text: Callable[[str], None] = lambda piece: None,
        interrupted: Callable[[], bool] = lambda: False,
    ) -> ChatReply:
        began = time.monotonic()
        if interrupted():
            raise ChatError("interrupted", "it was interrupted")
        request = prepare_request(request, self._endpoint)
        pieces: SimpleQueue[str | None] = SimpleQueue()
        most_chars = (request.max_tokens + (request.reasoning_tokens or 0) + 2048) * _MOST_CHARS_A_TOKEN
        builder = ReplyBuilder(pieces.put, most_chars, self._without_key)
        with _starting:
            call = asyncio.run_coroutine_threadsafe(self._call(request, builder), _loop())
        call.add_done_callback(lambda call: pieces.put(None))
        try:
            reply = self._wait_for_reply(call, pieces, on_text, interrupted, began + self._endpoint.timeout_s)
        except ChatError as error:
            told = ChatError(error.failure, self._one_line(str(error)))
            told.usage = self._usage(builder, began)
            raise told from None
        finally:
            call.cancel()
        return replace(reply, usage=self._usage(builder, began))

    def _wait_for_reply(
        self,
        call: Future[ChatReply],
        pieces: SimpleQueue[str | None],
        on_text: Callable[[str], None],
        interrupted: Callable[[], bool],
        deadline_s: float,
    ) -> ChatReply:
        while not interrupted():
            if time.monotonic() >= deadline_s:
                raise ChatError("timeout", f"there was no whole reply within {self._endpoint.timeout_s:g} s")
            try:
                piece = pieces.get(timeout=POLL_S)
            except Empty:
                continue
            if piece is None:
                return call.result()
            on_text(self._without_key(piece))
        raise ChatError("interrupted", "it was interrupted")

    async def _call(self, request: ChatRequest, builder: ReplyBuilder) -> ChatReply:
        adapter = self._adapter = self._adapter or _adapter_for(self._endpoint)
        await asyncio.sleep(0)  # a call that was dropped during the import ends here, with nothing sent
        body = {name: value for name, value in adapter.body(request).items() if name not in self._unsupported}
        retried = False
        while True:
            try:
                await adapter.send(body, builder)
                return builder.build()
            except StatusError as error:
                if error.status in (400, 422) and (
                    named := [n for n in adapter.optional if n in body and n in error.said]
                ):
                    del body[named[0]]
                    self._unsupported |= {named[0]}.difference(_SCHEMA_PARAMETERS)
                elif error.status in _TRANSIENT_STATUSES and error.wait_s <= MOST_WAIT_S and not retried:
                    retried = True
                    await asyncio.sleep(error.wait_s)
                else:
                    raise
            except OSError:
                raise ChatError("unreachable", f"the connection to {self._endpoint.base_url} failed") from None
            except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):  # the SDKs validate nothing
                raise ChatError("invalid", "the server's reply could not be read") from None

    def _usage(self, builder: ReplyBuilder, began: float) -> Usage:
        tokens = builder.input_tokens, builder.output_tokens
        return Usage(time.monotonic() - began, *tokens, self._endpoint.cost(*tokens) if any(tokens) else None)

    def _without_key(self, text: str) -> str:
        return text.replace(self._endpoint.key, "[hidden]") if len(self._endpoint.key) >= 8 else text

    def _one_line(self, text: str) -> str:
        line = " ".join(self._endpoint.clean(self._without_key(text)).split()).rstrip(".")
        return line if len(line) <= MAX_ERROR_CHARS else line[: MAX_ERROR_CHARS - 1] + "…"


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="chat models", daemon=True).start()
    return loop


def _adapter_for(endpoint: Endpoint) -> ChatAdapter:
    from httpx2 import InvalidURL

    try:
        if endpoint.dialect == "anthropic":
            from backends.chat.anthropic_adapter import AnthropicAdapter

            return AnthropicAdapter(endpoint)
        from backends.chat.openai_adapter import OpenAIAdapter

        return OpenAIAdapter(endpoint)
    except (
        ImportError,
        OSError,
        ValueError,
        InvalidURL,
    ) as error:  # such as a proxy or a certificate file that is wrong
        raise ChatError("unreachable", f"the {endpoint.dialect} client could not start: {error}") from None
