"""What the two SDKs' adapters have in common."""

from collections.abc import Mapping
from typing import Any, Protocol
from urllib.parse import urlsplit

from backends.addresses import is_loopback
from backends.chat.endpoint import Endpoint
from backends.chat.incoming import Incoming
from backends.chat.protocol import ChatError, ChatRequest, Failure

NO_KEY = "none"
"""Given no key, an SDK would look for one in the environment."""
USUAL_WAIT_S = 0.5
_OWN_HEADERS = {"host", "accept", "accept-encoding", "connection", "user-agent", "anthropic-version"}


class Wire(Protocol):
    optional: tuple[str, ...]
    """Parameters that a request can do without."""

    def body(self, request: ChatRequest) -> dict[str, Any]: ...

    async def send(self, body: dict[str, Any], incoming: Incoming) -> None:
        """Raises `ChatError`."""


class StatusError(ChatError):
    def __init__(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        failures: dict[int, tuple[Failure, str]] = {
            200: ("unreachable", "the server failed in mid-reply"),
            401: ("rejected", "the key was not accepted"),
            403: ("rejected", "access was denied"),
            408: ("timeout", "the server timed out"),
            429: ("rate_limit", "the rate limit was reached"),
            529: ("rate_limit", "the server is overloaded"),
        }
        other: tuple[Failure, str] = (
            ("unreachable", "the server failed") if status >= 500 else ("rejected", "the request was rejected")
        )
        failure, cause = failures.get(status, other)
        # A server that turns a key down may quote a part of it, which no redaction would recognise.
        self.said = "" if status == 401 else _message(body)
        super().__init__(failure, cause + f" (HTTP {status})" * (status != 200) + f": {self.said}" * bool(self.said))
        self.status, self.wait_s = status, _wait_s(headers.get("retry-after"))


def client_options(endpoint: Endpoint) -> dict[str, Any]:
    """For an SDK's HTTP client: it goes to the address given and no other, with the key given and no other."""

    async def own_headers_only(request: Any) -> None:
        # The SDKs add headers, and even keys, from their environment variables. Those are for the hosted service.
        for name in list(request.headers):
            if name not in _OWN_HEADERS and not name.startswith("content-"):
                del request.headers[name]
        if endpoint.key:
            request.headers["authorization"] = f"Bearer {endpoint.key}"

    return {
        "follow_redirects": False,
        "trust_env": not is_loopback(urlsplit(endpoint.base_url).hostname or ""),
        "event_hooks": {"request": [] if endpoint.hosted else [own_headers_only]},
    }


def _message(body: object) -> str:
    if isinstance(body, Mapping):
        return _message(body.get("error") or body.get("message") or body.get("detail"))
    if isinstance(body, list) and body:
        return _message(body[0])
    return body if isinstance(body, str) and not body.lstrip().startswith("<") else ""


def _wait_s(retry_after: str | None) -> float:
    try:
        return USUAL_WAIT_S if retry_after is None else max(0.0, float(retry_after))
    except ValueError:
        return float("inf")
