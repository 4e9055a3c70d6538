"""The options of a batch of trials. The screen uses them too, so this module imports little."""

from collections.abc import Mapping
from dataclasses import dataclass

from backends.errors import InputError

LIMITS: Mapping[str, tuple[int, int]] = {
    "repairs": (0, 10),
    "repeats": (1, 100),
    "parallel": (1, 32),
    "temperature": (0, 2),
    "reasoning_tokens": (0, 128_000),
    "max_tokens": (16, 128_000),
}


@dataclass(frozen=True)
class TrialOptions:
    """How often and with what model settings each prompt is tried."""

    repairs: int = 2
    repeats: int = 1
    parallel: int = 4
    temperature: float = 0.0
    reasoning_tokens: int | None = None
    """The model's budget for reasoning; None keeps the site's."""
    max_tokens: int = 2048

    def check(self) -> None:
        for name, (least, most) in LIMITS.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise InputError(name.replace("_", " "), "", f"{value} cannot be used", f"Give {least} to {most:,}.")
