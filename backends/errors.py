"""The errors that every package may raise, and that a person is shown as one line."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


class WatchfloorError(Exception):
    """A failure that is no bug. Its text is one line for a person, so it is shown with no traceback."""


class InputError(WatchfloorError):
    """A file or an argument is bad. The text names the file, the place in it, the cause and the remedy."""

    def __init__(self, file: object, place: str, cause: str, remedy: str = "") -> None:
        super().__init__(str(file), place, cause, remedy)
        self.file, self.place, self.cause, self.remedy = str(file), place, cause, remedy

    def __str__(self) -> str:
        where = ": ".join(part for part in (self.file, self.place) if part)
        return " ".join(f"{where}: {self.cause.rstrip('.')}. {self.remedy}".split())


def first_line(error: BaseException) -> str:
    """Shorten a library's error to a phrase that fits inside one of our messages."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:160].rstrip(".")
