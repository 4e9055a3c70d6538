"""The chat adapter for Anthropic's SDK."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

import anthropic
import httpx2
from anthropic.types import RawMessageStreamEvent

from backends.chat.adapter import NO_KEY, ReplyBuilder, StatusError, client_options
from backends.chat.endpoint import Endpoint, effort_for
from backends.chat.protocol import ChatError, ChatMessage, ChatRequest

MIN_BUDGET_TOKENS = 1024
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "pause_turn")
Block = dict[str, Any]


class AnthropicAdapter:
    """Sends requests to Anthropic's Messages API, or to a server that imitates it."""

    optional: tuple[str, ...] = ("thinking", "output_config")

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = anthropic.AsyncAnthropic(
            api_key=endpoint.key or NO_KEY,
            base_url=endpoint.base_url.rstrip("/").removesuffix("/v1"),
            timeout=None,
            max_retries=0,
            open_telemetry=False,
            http_client=anthropic.DefaultAsyncHttpxClient(**client_options(endpoint)),
        )

    def body(self, request: ChatRequest) -> dict[str, Any]:
        reasoning = max(request.reasoning_tokens, MIN_BUDGET_TOKENS) if request.reasoning_tokens else 0
        body: dict[str, Any] = {
            "model": self._endpoint.model,
            "system": request.system,
            "messages": _messages(request.messages),
            "max_tokens": request.max_tokens + reasoning,
        }
        output: dict[str, Any] = {}
        if reasoning and self._endpoint.reasoning_style == "budget":
            body["thinking"] = {"type": "enabled", "budget_tokens": reasoning}
        elif reasoning:
            body["thinking"], output["effort"] = {"type": "adaptive", "display": "summarized"}, effort_for(reasoning)
        if request.schema and (schema := _enforceable(request.schema)):
            output["format"] = {"type": "json_schema", "schema": schema}
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in request.tools
            ]
        return body | ({"output_config": output} if output else {})

    async def send(self, body: dict[str, Any], builder: ReplyBuilder) -> None:
        try:
            async with await self._client.messages.create(**body, stream=True) as stream:
                thoughts: list[Block] = []
                async for event in stream:
                    _add_event(event, builder, thoughts)
        except anthropic.APIStatusError as error:
            raise StatusError(error.status_code, error.body, error.response.headers) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError):
            raise ConnectionError from None
        except anthropic.AnthropicError as error:
            raise ChatError("rejected", str(error)) from None


def _messages(messages: Iterable[ChatMessage]) -> list[Block]:
    """Convert messages to the API's form, in which roles alternate and tool results come from the user."""
    turns = groupby(filter(_blocks, messages), lambda message: "assistant" if message.role == "assistant" else "user")
    return [{"role": role, "content": [block for said in run for block in _blocks(said)]} for role, run in turns]


def _blocks(message: ChatMessage) -> list[Block]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.answers, "content": message.text}]
    sources = ({"type": "base64", "media_type": "image/jpeg", "data": image.base64} for image in message.images)
    return [
        *({"type": "image", "source": source} for source in sources),
        *(thought for use in message.tool_uses if isinstance(use.echo, list) for thought in use.echo),
        *([{"type": "text", "text": message.text}] if message.text.strip() else []),
        *({"type": "tool_use", "id": use.id, "name": use.name, "input": use.arguments} for use in message.tool_uses),
    ]


def _enforceable(schema: Mapping[str, Any]) -> Block | None:
    """Convert a schema for the API, or return None if it has a free-form object, which the API would leave empty."""
    try:
        return None if _has_open_object(schema) else anthropic.transform_schema(dict(schema))
    except ValueError:
        return None


def _has_open_object(schema: object) -> bool:
    if isinstance(schema, Mapping):
        is_open = schema.get("type") == "object" and not schema.get("properties")
        return is_open or any(map(_has_open_object, schema.values()))
    return isinstance(schema, list) and any(map(_has_open_object, schema))


def _add_event(event: RawMessageStreamEvent, builder: ReplyBuilder, thoughts: list[Block]) -> None:
    if event.type == "message_start" and (usage := event.message.usage):
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        builder.input_tokens = int((usage.input_tokens or 0) + cached)
    elif event.type == "content_block_start":
        if (block := event.content_block).type == "tool_use":
            builder.call(event.index, block.id, block.name, echo=list(thoughts))
            thoughts.clear()
        elif block.type == "text":
            builder.text(block.text or "")
        elif block.type == "thinking":
            thoughts.append({"type": "thinking", "thinking": "", "signature": ""})
        elif block.type == "redacted_thinking":
            thoughts.append({"type": "redacted_thinking", "data": block.data})
    elif event.type == "content_block_delta":
        if (delta := event.delta).type == "text_delta":
            builder.text(delta.text)
        elif delta.type == "input_json_delta":
            builder.call(event.index, arguments=delta.partial_json)
        elif delta.type == "thinking_delta":
            builder.reasoning(delta.thinking)
            for thought in thoughts[-1:]:
                thought["thinking"] += delta.thinking
        elif delta.type == "signature_delta":
            for thought in thoughts[-1:]:
                thought["signature"] += delta.signature
    elif event.type == "message_delta":
        builder.output_tokens = int(event.usage.output_tokens or 0) if event.usage else 0
        if reason := event.delta.stop_reason:
            builder.end = "refusal" if reason == "refusal" else "cut_off" if reason in _CUT_OFF else "done"
