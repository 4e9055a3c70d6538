"""Fits a request into a model's context window, and takes the secrets out of it."""

import json
from dataclasses import replace

from backends.chat.endpoint import Endpoint
from backends.chat.protocol import ChatError, ChatRequest

CHARS_A_TOKEN = 3
"""An estimate, since most models' tokenizers are not at hand. Prose has about four, and JSON about three."""
IMAGE_TOKENS = 550
"""The cost of a picture of at most 640 pixels a side."""
_KEPT_CHARS = 200
_CUT = " [the rest was cut to fit]"


def estimated_tokens(request: ChatRequest) -> int:
    texts = [request.system, *(message.text for message in request.messages)]
    texts += [use.name + json.dumps(dict(use.arguments)) for message in request.messages for use in message.tool_uses]
    texts += [tool.name + tool.description + json.dumps(dict(tool.schema)) for tool in request.tools]
    images = sum(len(message.images) for message in request.messages)
    return sum(len(text) // CHARS_A_TOKEN + 4 for text in texts) + images * IMAGE_TOKENS


def prepare_request(request: ChatRequest, endpoint: Endpoint) -> ChatRequest:
    """Redact a request, and cut its tool results, oldest first, until it fits. A person's words are never cut."""
    system = endpoint.clean(request.system)
    if request.schema:  # some servers ignore the schema, and others enforce it without showing it to the model
        system += f"\n\nReply with JSON alone, to this schema: {json.dumps(dict(request.schema))}"
    messages = [replace(message, text=endpoint.clean(message.text)) for message in request.messages]
    for at, message in enumerate(messages):
        over = estimated_tokens(replace(request, system=system, messages=tuple(messages))) - endpoint.context_tokens
        kept = max(_KEPT_CHARS, len(message.text) - over * CHARS_A_TOKEN - len(_CUT))
        if over > 0 and message.role == "tool" and kept + len(_CUT) < len(message.text):
            messages[at] = replace(message, text=message.text[:kept] + _CUT)
    budget = endpoint.reasoning_tokens if request.reasoning_tokens is None else request.reasoning_tokens
    request = replace(request, system=system, messages=tuple(messages), reasoning_tokens=budget)
    if (tokens := estimated_tokens(request)) > endpoint.context_tokens:
        raise ChatError("rejected", f"the request, of about {tokens:,} tokens, is over `context_tokens`")
    return request
