"""The shapes that a model is asked for, and the checks on any output, whichever agent's it is."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from agents.language.model.replies import Unusable, as_the_models
from agents.language.model.tools import Schema
from agents.llm.prompting import clipped
from backends.errors import InputError
from backends.files import parse_json

TEXT: Schema = {"type": "string"}
_FENCE = re.compile(r"\A```\w*|```\Z")
_UNDOES_A_STOP = re.compile(
    r"(?<!not )(?<!never )(?<!n't )\b(clear|release|reset|disengage|disable|override|bypass|lift|unlatch|twist|pull)"
    r"( \S+){0,3}? (e[- ]?stop|emergency[- _]stop|safety (stop|scanner|circuit|relay))",
    re.IGNORECASE,
)
T = TypeVar("T")


def record(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def many(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def one_of(names: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(names)}


def parsed(shape: type[T], given: str | Mapping[str, Any]) -> T:
    """From JSON text, or from a tool's arguments. Raises `Unusable`."""
    try:
        values = parse_json(_FENCE.sub("", given.strip()), "the reply") if isinstance(given, str) else given
        return TypeAdapter(shape).validate_python(values)
    except InputError:
        raise Unusable("it is not the JSON that was asked for") from None
    except ValidationError as failure:
        error = failure.errors()[0]
        place = clipped(".".join(map(str, error["loc"])), 60)
        why = f"`{place}` is wrong ({clipped(error['msg'], 260)})" if place else "it is not the JSON that was asked for"
        raise Unusable(why) from None


def words(text: str, most: int = 300) -> str:
    """One line that is safe to draw. Raises `Unusable`."""
    if not (line := "".join(filter(str.isprintable, clipped(text, most)))):
        raise Unusable("a text was empty")
    if _UNDOES_A_STOP.search(line):
        raise Unusable("it advises undoing an emergency stop, which is never proposed")
    return line


def marked(text: str, most: int = 600) -> str:
    """So that it cannot pass for the console's own words. Raises `Unusable`."""
    return str(as_the_models(words(text, most)))
