"""Notes every value that does not fit a file's shape, and leaves those out, so that the rest can still be checked."""

import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from backends.errors import InputError
from robots.loader.mistakes import Mistakes
from robots.site.table import folded_key
from robots.site.tomlfile import cause_and_remedy, keys_at, meant_key

M = TypeVar("M", bound=BaseModel)
_PART = re.compile(r"[.\[]")
_LEFT_OUT = object()
"""Stands in a list for an entry that was left out, so that the others keep their numbers."""


@dataclass(frozen=True)
class _Entry:
    """The value in the data that an error is about, or for a missing key the table that lacks it."""

    holder: Any
    name: str | int
    key: str
    """Its key, as a message gives it."""
    lacking: str
    """The rest of the error's key, which the data does not have."""


def read_leniently(
    mistakes: Mistakes, data: dict[str, Any], model: type[M], table: str = ""
) -> tuple[M | None, dict[str, Any]]:
    """Check data against a model. Return the model of what is left, or None if that is too little, and what is left.

    A misspelt key is read as the one that was meant. `table` is the data's key, if it is not the whole file.
    """
    context = {"folder": mistakes.path.parent}
    with suppress(ValidationError):
        return model.model_validate(data, context=context), data
    root = {"": deepcopy(data)}
    noted: set[str] = set()
    spoilt: set[str] = set()
    while root:
        data = _without_left_out(root[""])
        try:
            return model.model_validate(data, context=context), data
        except ValidationError as failure:
            errors = [(error, _entry(root, error, table)) for error in failure.errors(include_input=False)]
        # Unknown keys go first: once they are respelt, the keys that seemed to be missing are there.
        unknown = [(error, entry) for error, entry in errors if error["type"] == "extra_forbidden"]
        for error, entry in unknown or errors:
            key, lacks_a_key = entry.key + entry.lacking, entry.lacking.startswith(".")
            # A list that is too short, or a table that is not whole, may be so only by a mistake within it.
            if key not in noted and (lacks_a_key or entry.key not in spoilt):
                mistakes.keep(InputError(mistakes.path, key.lstrip("."), *cause_and_remedy(error, model)))
            if not unknown:
                noted.add(key)
                spoilt.update(_holders(key))
        for error, entry in unknown or errors:
            if not (unknown and _respelt(entry, keys_at(model, error["loc"][:-1]))):
                _leave_out(entry)
                noted.add(entry.key)
                spoilt.update(_holders(entry.key))
                mistakes.unread.add((entry.key + entry.lacking * (entry.holder is root and not table)).lstrip("."))
    return None, data


def numbered(mistakes: Mistakes, key: str, entries: tuple[M, ...]) -> Iterator[tuple[str, M]]:
    """Pair the entries of a list with their keys, counting those that were left out as well."""
    number = 0
    for entry in entries:
        while f"{key}[{(number := number + 1)}]" in mistakes.unread:
            pass
        yield f"{key}[{number}]", entry


def _holders(key: str) -> Iterator[str]:
    return (key[: part.start()] for part in _PART.finditer(key))


def _entry(root: dict[str, Any], error: ErrorDetails, table: str) -> _Entry:
    holder: Any = root
    name: str | int = ""
    key, lacking = table, ""
    for part in (part for part in error["loc"] if part != "[key]"):
        value = holder[name]
        if isinstance(part, str) and not isinstance(value, dict):
            continue  # a shorthand, such as a bare list for a table with a `cell`
        found = None if lacking else _name_in(value, part)
        if found is None:
            lacking += f"[{part + 1}]" if isinstance(part, int) else f".{part}"
        else:
            holder, name = value, found
            key += f"[{found + 1}]" if isinstance(found, int) else f".{str(part).strip()}"
    return _Entry(holder, name, key, lacking)


def _name_in(value: Any, part: str | int) -> str | int | None:
    if isinstance(value, list) and isinstance(part, int):
        kept = [index for index, entry in enumerate(value) if entry is not _LEFT_OUT]
        return kept[part] if part < len(kept) else None
    if isinstance(value, dict):
        return part if part in value else next((name for name in value if folded_key(name) == part), None)
    return None


def _respelt(entry: _Entry, known: list[str]) -> bool:
    meant = meant_key(folded_key(entry.name), set(known) - set(map(folded_key, entry.holder)))
    if meant:
        entry.holder[meant] = entry.holder.pop(entry.name)
    return bool(meant)


def _leave_out(entry: _Entry) -> None:
    if isinstance(entry.holder, dict):
        entry.holder.pop(entry.name, None)
    else:
        entry.holder[entry.name] = _LEFT_OUT


def _without_left_out(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_left_out(entry) for name, entry in value.items()}
    if isinstance(value, list):
        return [_without_left_out(entry) for entry in value if entry is not _LEFT_OUT]
    return value
