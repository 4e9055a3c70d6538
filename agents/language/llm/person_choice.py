"""Has a model choose among the people that a robot sees. It gets words about them, never the picture."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.llm.prompting import as_data, clipped, prompt
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatRequest
from backends.errors import InputError
from backends.files import parse_json

MOST_PEOPLE = 20
_SCHEMA = {
    "type": "object",
    "properties": {"number": {"type": ["integer", "null"]}},
    "required": ["number"],
    "additionalProperties": False,
}


def choose_person(
    model: ChatModel, description: str, people: Sequence[Mapping[str, Any]], knowledge: Path | None = None
) -> int | None:
    """Return the number of the person who fits the description, or None. It blocks, and raises `ChatError`."""
    people = people[:MOST_PEOPLE]
    data = as_data({"description": clipped(description), "people": people})
    asked = ChatMessage("user", f"<data>{data}</data>")
    request = ChatRequest(prompt("choose", "en", knowledge), (asked,), schema=_SCHEMA, max_tokens=50, temperature=0.0)
    found = re.search(r"\{[^{}]*\}", model.reply(request).text)
    try:
        number = parse_json(found[0] if found else "", "the reply")["number"]
    except (InputError, KeyError):
        raise ChatError("invalid", "its reply was not a choice") from None
    if number is not None and (type(number) is not int or all(person["number"] != number for person in people)):
        raise ChatError("invalid", "it chose someone who is not there")
    return number
