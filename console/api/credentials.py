"""The callers' tokens and the server's certificate. `doctor` checks them too, so this needs no extra."""

import hashlib
import os
import re
import ssl
from collections import Counter
from importlib.util import find_spec

from backends.errors import WatchfloorError
from robots.core.text import keep_secret
from robots.site.api_settings import ApiSettings

LEAST_TOKEN_CHARACTERS = 16
_TOKEN = re.compile(rf"[!-~]{{{LEAST_TOKEN_CHARACTERS},512}}")
_LIBRARIES = ("fastapi", "limits", "mcp", "prometheus_client", "sse_starlette", "uvicorn")


class ApiUnavailable(WatchfloorError):
    """The API cannot run as the site has set it up."""


def require_extra() -> None:
    """Raise `ApiUnavailable` unless the API's libraries are installed."""
    if not all(map(find_spec, _LIBRARIES)):
        raise ApiUnavailable("its libraries are not installed. Install Watchfloor with the extra `api`.")


class Tokens:
    """The tokens in this process's environment. A caller whose own is missing, weak or shared cannot call."""

    def __init__(self, settings: ApiSettings) -> None:
        variables = {name: caller.token_env for name, caller in settings.callers.items() if caller.token_env}
        values = {name: os.environ.get(variable, "").strip() for name, variable in variables.items()}
        uses = Counter(values.values())
        self._callers: dict[bytes, str] = {}
        self.problems: list[str] = []
        for name, value in values.items():
            keep_secret(value)
            if not value:
                cause = "is not set"
            elif not _TOKEN.fullmatch(value):
                cause = f"must hold {LEAST_TOKEN_CHARACTERS} to 512 ASCII characters, with no space"
            elif uses[value] > 1:
                cause = "holds the same as another caller's variable"
            else:
                self._callers[_digest(value)] = name
                continue
            self.problems.append(f"{name} cannot call: {variables[name]} {cause}. Fill it from `openssl rand -hex 32`.")

    @property
    def callers(self) -> list[str]:
        return list(self._callers.values())

    def caller_of(self, token: str) -> str | None:
        """Find whose token this is. Digests are compared, so the time that it takes tells nothing of any token."""
        return self._callers.get(_digest(token))


def tls_context(settings: ApiSettings) -> ssl.SSLContext | None:
    """Load the site's certificate, if it names one. Raises `ApiUnavailable`."""
    if not settings.tls_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With no password given, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password=lambda: "")
    except OSError as error:
        cause = (
            "they are not a PEM certificate and its unencrypted key"
            if isinstance(error, ssl.SSLError)
            else error.strerror
        )
        raise ApiUnavailable(f"{settings.tls_cert} and {settings.tls_key} cannot be used ({cause}).") from None
    return context


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
