"""The address and settings of a chat model's server."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

Dialect = Literal["openai", "anthropic"]

HOSTED: dict[Dialect, str] = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
USUAL_KEY_ENV: dict[Dialect, str] = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


@dataclass(frozen=True)
class Endpoint:
    """One model on one server, with its key, limits and prices."""

    dialect: Dialect
    model: str
    base_url: str
    key: str = field(default="", repr=False)
    timeout_s: float = 30.0
    """The limit for a whole call, with its retries."""
    context_tokens: int = 16_000
    reasoning_tokens: int = 0
    reasoning_style: Literal["effort", "budget"] = "effort"
    prices: tuple[float, float] | None = None
    """The price of a million input tokens, and of a million output tokens."""
    clean: Callable[[str], str] = field(default=str, repr=False)
    """The function that takes secrets out of text that is sent, or that goes into an error."""

    @property
    def hosted(self) -> bool:
        return is_hosted(self.dialect, self.base_url)

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return (input_tokens * self.prices[0] + output_tokens * self.prices[1]) / 1e6 if self.prices else None


def is_hosted(dialect: Dialect, base_url: str) -> bool:
    """Tell whether an address is the vendor's own service."""
    return base_url.rstrip("/").removesuffix("/v1") == HOSTED[dialect].removesuffix("/v1")


def checked_address(url: str) -> str:
    """Check a server's URL and return it. The `ValueError` never repeats it, since it may hold a password."""
    try:
        parts = urlsplit(url.strip())
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or not url.isprintable() or " " in url.strip():
        raise ValueError("it must be an address such as http://127.0.0.1:11434/v1")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise ValueError("it must hold no password and no query; a key goes in the variable that `api_key_env` names")
    return url.strip()


def effort_for(reasoning_tokens: int) -> Literal["low", "medium", "high"]:
    """Convert a reasoning budget to the effort level that some APIs take in its place."""
    return "low" if reasoning_tokens <= 2048 else "medium" if reasoning_tokens <= 8192 else "high"
