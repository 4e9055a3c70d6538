"""Builds the JSON schemas that a model is asked for, and checks its output, whichever agent's it is."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from agents.llm.prompting import clipped
from backends.errors import InputError
from backends.files import parse_json
from robots.core.message import Message, msg

Schema = Mapping[str, Any]


MAX_ANSWER_CHARS = 1200
_CALLS_AS_TEXT = ("{", "[{", "```", "<tool", "<function", "<|", "[TOOL")


class UnusableReply(Exception):
    """A model's reply failed a check. The text tells the model what to repair, and the operator what went wrong."""


def model_says(text: object) -> Message:
    """Mark a model's text as its own, so that it cannot pass for the console's words or a card.

    Raises `UnusableReply`.
    """
    if not isinstance(text, str) or not (line := clipped(text, MAX_ANSWER_CHARS)):
        raise UnusableReply("the reply was empty")
    if line.startswith(_CALLS_AS_TEXT) or "<tool_call>" in line:
        raise UnusableReply("the reply was code, and neither a tool call nor plain words")
    return msg("The model says: {text}", text=line)


TEXT: Schema = {"type": "string"}
_FENCE = re.compile(r"\A```\w*|```\Z")
_UNDOES_A_STOP = re.compile(
    r"(?<!not )(?<!never )(?<!n't )\b(clear|release|reset|disengage|disable|override|bypass|lift|unlatch|twist|pull)"
    r"( \S+){0,3}? (e[- ]?stop|emergency[- _]stop|safety (stop|scanner|circuit|relay))",
    re.IGNORECASE,
)
T = TypeVar("T")


def record(**properties: Schema) -> Schema:
    """Return the schema of an object with exactly these properties."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def many(item: Schema) -> Schema:
    """Return the schema of a list."""
    return {"type": "array", "items": item}


def one_of(names: Iterable[str]) -> Schema:
    """Return the schema of a choice among names."""
    return {"type": "string", "enum": list(names)}


def parsed(shape: type[T], given: str | Mapping[str, Any]) -> T:
    """Read JSON text, or a tool's arguments, into the shape. Raises `UnusableReply`."""
    try:
        values = parse_json(_FENCE.sub("", given.strip()), "the reply") if isinstance(given, str) else given
        return TypeAdapter(shape).validate_python(values)
    except InputError:
        raise UnusableReply("it is not the JSON that was asked for") from None
    except ValidationError as failure:
        error = failure.errors()[0]
        place = clipped(".".join(map(str, error["loc"])), 60)
        why = f"`{place}` is wrong ({clipped(error['msg'], 260)})" if place else "it is not the JSON that was asked for"
        raise UnusableReply(why) from None


def words(text: str, most: int = 300) -> str:
    """Return the text as one line that is safe to draw, and that never undoes a stop. Raises `UnusableReply`."""
    if not (line := "".join(filter(str.isprintable, clipped(text, most)))):
        raise UnusableReply("a text was empty")
    if _UNDOES_A_STOP.search(line):
        raise UnusableReply("it advises undoing an emergency stop, which is never proposed")
    return line


def marked(text: str, most: int = 600) -> str:
    """Check the text as `words` does, and mark it as the model's. Raises `UnusableReply`."""
    return str(model_says(words(text, most)))
