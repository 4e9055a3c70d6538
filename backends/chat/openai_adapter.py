"""The chat adapter for OpenAI's SDK, which also reaches Ollama, llama.cpp, vLLM and Gemini."""

import json
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from backends.chat.adapter import NO_KEY, ReplyBuilder, StatusError, client_options
from backends.chat.endpoint import Endpoint, effort_for
from backends.chat.protocol import ChatError, ChatMessage, ChatRequest

_UNASKED_REASONING_TOKENS = 2048
"""OpenAI's reasoning models think whether asked to or not, and that counts against the reply's length."""


class OpenAIAdapter:
    """Sends requests to a chat completions API."""

    optional: tuple[str, ...] = ("temperature", "reasoning_effort", "stream_options", "response_format", "max_tokens")

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.key or NO_KEY,
            base_url=endpoint.base_url,
            timeout=None,
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(**client_options(endpoint)),
        )

    def body(self, request: ChatRequest) -> dict[str, Any]:
        reasoning = request.reasoning_tokens or 0
        body: dict[str, Any] = {
            "model": self._endpoint.model,
            "messages": [{"role": "system", "content": request.system}, *map(_message, request.messages)],
            "stream_options": {"include_usage": True},
        }
        if self._endpoint.hosted:
            body["max_completion_tokens"] = request.max_tokens + (reasoning or _UNASKED_REASONING_TOKENS)
        else:
            body["max_tokens"] = request.max_tokens + reasoning
        if reasoning:
            body["reasoning_effort"] = effort_for(reasoning)
        elif request.temperature is not None:
            body["temperature"] = request.temperature
        if request.tools:
            functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools]
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        if request.schema:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        return body

    async def send(self, body: dict[str, Any], builder: ReplyBuilder) -> None:
        try:
            async with await self._client.chat.completions.create(**body, stream=True) as stream:
                ids: dict[object, str] = {}
                async for chunk in stream:
                    _add_event(chunk, builder, ids)
        except openai.APIStatusError as error:
            raise StatusError(error.status_code, error.body, error.response.headers) from None
        except (openai.APIConnectionError, httpx2.HTTPError):
            raise ConnectionError from None
        except openai.APIError as error:
            raise StatusError(200, error.body, {}) from None
        except openai.OpenAIError as error:
            raise ChatError("rejected", str(error)) from None


def _message(message: ChatMessage) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.answers, "content": message.text}
    if message.images:
        urls = (f"data:image/jpeg;base64,{image.base64}" for image in message.images)
        parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        return {"role": message.role, "content": [*parts, {"type": "text", "text": message.text}]}
    calls = [
        {"id": use.id, "type": "function", "function": {"name": use.name, "arguments": json.dumps(dict(use.arguments))}}
        | ({"extra_content": use.echo} if isinstance(use.echo, dict) else {})
        for use in message.tool_uses
    ]
    return {"role": message.role, "content": message.text} | ({"tool_calls": calls} if calls else {})


def _add_event(chunk: ChatCompletionChunk, builder: ReplyBuilder, ids: dict[object, str]) -> None:
    if chunk.usage:
        builder.input_tokens = int(chunk.usage.prompt_tokens or 0)
        builder.output_tokens = int(chunk.usage.completion_tokens or 0)
    for choice in (chunk.choices or [])[:1]:
        if delta := choice.delta:
            builder.reasoning(getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None) or "")
            builder.text(delta.content or "")
            for call in delta.tool_calls or ():
                _add_tool_call(call, builder, ids)
        if choice.finish_reason == "content_filter" or (delta and delta.refusal):
            builder.end = "refusal"
        elif choice.finish_reason and not builder.end:
            builder.end = "cut_off" if choice.finish_reason == "length" else "done"


def _add_tool_call(call: ChoiceDeltaToolCall, builder: ReplyBuilder, ids: dict[object, str]) -> None:
    """Add a piece of a tool call. A new id begins a new call, since some servers give every call one index."""
    ids[call.index] = use_id = call.id or ids.get(call.index, "")
    name, arguments = (call.function.name, call.function.arguments) if call.function else ("", "")
    builder.call((call.index, use_id), use_id, name or "", arguments or "", getattr(call, "extra_content", None))
