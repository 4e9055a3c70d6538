"""Checked access to the parts of a parsed layout file, whether it was JSON, YAML or XML."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from backends.errors import InputError

LARGEST_NUMBER = 1e12
_ABSENT: tuple[object, ...] = (None, "", "~", "null")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Entry:
    """An object of a file, which knows where it stands so that errors can say so. Keys match in any letter case."""

    def __init__(self, path: Path, place: str, values: object) -> None:
        self.path, self.place = path, place
        if values in _ABSENT or values == []:
            values = {}
        if not isinstance(values, Mapping):
            raise InputError(path, place, "it must be a set of keys and values")
        self.values: Mapping[str, Any] = values
        self._folded = {key.lower(): value for key, value in values.items()}

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def get(self, key: str) -> Any:
        value = self._folded.get(key.lower())
        return None if value in _ABSENT else value

    def error(self, key: str, cause: str, remedy: str = "") -> InputError:
        return InputError(self.path, self._place_of(key), cause, remedy)

    def text(self, key: str, default: str | None = None) -> str:
        """Read a name or an id. A whole number stands for its digits."""
        value = self._required(key, default)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if type(value) not in (str, int):
            raise self.error(key, "it must be text or a whole number")
        return str(value)

    def number(self, key: str, default: float | None = None, least: float = -LARGEST_NUMBER) -> float:
        if default is not None and key not in self:
            return default
        if not least <= (number := to_number(value := self._required(key, None))) <= LARGEST_NUMBER:
            bound = f" of {least:g} or more" if least > -LARGEST_NUMBER else ""
            raise self.error(
                key, f"“{str(value)[:20] if isinstance(value, str | float | int) else '…'}” is not a number{bound}"
            )
        return number

    def flag(self, key: str) -> bool:
        value = self._required(key, False)
        if not isinstance(value, str | int) or (flag := _FLAGS.get(str(value).strip().lower())) is None:
            raise self.error(key, "it must be true or false")
        return flag

    def entry(self, key: str) -> "Entry":
        return Entry(self.path, self._place_of(key), self.get(key))

    def items(self, key: str) -> list[Any]:
        if not isinstance(items := self.get(key) or [], list):
            raise self.error(key, "it must be a list")
        return items

    def entries(self, key: str) -> list["Entry"]:
        place = self._place_of(key)
        return [Entry(self.path, f"{place}[{index}]", item) for index, item in enumerate(self.items(key))]

    def _required(self, key: str, default: object) -> Any:
        if (value := self.get(key)) is None and default is None:
            raise self.error(key, "it is missing")
        return default if value is None else value

    def _place_of(self, key: str) -> str:
        return ".".join(filter(None, (self.place, key)))


def to_number(value: object) -> float:
    """Read a number that may be written as text. Anything else gives NaN, which fails every range check."""
    try:
        return float(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        return math.nan
