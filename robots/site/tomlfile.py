"""Reads a TOML file into a pydantic model, and words a mistake as file, key and remedy."""

import re
import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from backends.errors import InputError
from backends.files import read_text
from robots.core.text import did_you_mean, nearest_name

MAX_TOML_BYTES = 2**20
M = TypeVar("M", bound=BaseModel)
_UNIT = re.compile("_(m_s|deg_s|m|s|deg)$")
_SECRET_KEY = re.compile("password|secret|token|api_key")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MAX_TOML_BYTES))
    except RecursionError:
        raise InputError(path, "", "is nested too deeply") from None
    except ValueError as error:
        cause, _, place = str(error).rstrip(")").partition(" (at ")
        remedy = 'Text goes in straight "quotes", and each key and [table] stands once.'
        raise InputError(path, place, f"is not valid TOML ({cause})", remedy) from None


def validated(path: Path, data: dict[str, Any], model: type[M], table: str = "") -> M:
    """Check data against a model, or raise `InputError`. `table` is the data's key, if it is not the whole file."""
    try:
        return model.model_validate(data, context={"folder": path.parent})
    except ValidationError as failure:
        # A misspelt key also shows as a missing one, and the misspelling is the more useful news.
        error = min(failure.errors(include_input=False), key=lambda error: error["type"] != "extra_forbidden")
        key = table + "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
        raise InputError(path, key.lstrip(".").removesuffix(".[key]"), *cause_and_remedy(error, model)) from None


def cause_and_remedy(error: ErrorDetails, model: type[BaseModel]) -> tuple[str, str]:
    """Word one of pydantic's errors."""
    key = error["loc"][-1] if error["loc"] else ""
    match error["type"]:
        case "extra_forbidden" if _SECRET_KEY.search(str(key)):
            return "secrets do not go in this file", "Name an environment variable in `api_key_env` or `secret_env`."
        case "extra_forbidden":
            known = keys_at(model, error["loc"][:-1])
            return "there is no such key", did_you_mean(meant_key(str(key), known) or str(key), known)
        case "missing":
            return "it is missing", "Write a cell as [row, column]." if isinstance(key, int) else f"Add `{key}`."
        case "string_pattern_mismatch":
            return "it is not a usable name", "Use up to 40 letters, digits, spaces and hyphens."
        case "tuple_type":
            return "it is not a list", "Write it in square brackets."
        case "dict_type" | "model_type":
            return "it is not a table", "Write it as a [table] with keys of its own."
    return "the value is not allowed", error["msg"].replace("Input", "It").replace("Value error, i", "I") + "."


def meant_key(key: str, known: Collection[str]) -> str | None:
    """Return the known key that this one is a misspelling of, or that it is without its unit, as `x` is `x_m`."""
    return next((own for own in known if _UNIT.sub("", own) == key), None) or nearest_name(key, known)


def keys_at(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    """List the keys that the table at a location of the model may have."""
    for part in location:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if (field := fields.get(str(part))) and (inner := _model_within(field.annotation)):
            model = inner
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_within(annotation: object) -> type[BaseModel] | None:
    if not get_args(annotation):
        return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_model_within, get_args(annotation))), None)


def known_name(path: Path, key: str, name: str, what: str, known: Iterable[str]) -> str:
    """Return the known name that `name` spells in any case. Raises `InputError` with the nearest one."""
    by_fold = {candidate.casefold(): candidate for candidate in known}
    if name.casefold() not in by_fold:
        raise InputError(path, key, f"there is no {what} `{name}`", did_you_mean(name, by_fold.values()))
    return by_fold[name.casefold()]
