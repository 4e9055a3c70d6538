"""The HTTP routes: one for each operation, the stream of events, the metrics and the OpenAPI description."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import Any

import jiter
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from console.api import shapes
from console.api.caller import Allowance, Caller
from console.api.connection import Refused
from console.api.credentials import Tokens
from console.api.event_feed import EventFeed
from console.api.metrics import Metrics
from console.api.openapi import STATUSES, described, route_details
from console.api.operations import OPERATIONS, Operation, checked
from console.protocol.callers import ReadRecord, RecordPage
from console.protocol.home import Home
from robots.core.text import plain, redact_all
from robots.site.api_settings import ApiSettings

BODY_S = 10.0
STOP_BODY_S = 0.5
SLOW_READER_S = 30.0
NO_TOKEN = "The `Authorization` header must be of the scheme `Bearer`, and hold what the site gave a caller."
_HEADERS = {"unauthorised": {"WWW-Authenticate": "Bearer"}, "too_many": {"Retry-After": "1"}}
Handler = Callable[[Caller, Request], Awaitable[Response]]


class HttpApi:
    """One site's API, as the ASGI application `app`. Every route needs a caller's token."""

    def __init__(self, home: Home, settings: ApiSettings, tokens: Tokens) -> None:
        self._tokens, self._feed, self._metrics = tokens, EventFeed(), Metrics()
        self._callers = {name: Caller(home, settings, name) for name in tokens.callers}
        # FastAPI's own pages load scripts from the internet, and its telemetry could be sent there.
        self.app = FastAPI(
            title="Watchfloor",
            version=version("watchfloor"),
            openapi_url=None,
            redirect_slashes=False,
            telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
            exception_handlers={HTTPException: _no_route},
        )
        for operation in OPERATIONS.values():
            path, run = (
                operation.path.replace("{job}", "{job:path}"),
                partial(_run, operation),
            )  # A ref may hold a slash.
            self._add(
                operation.name, path, run, operation.allowance, methods=[operation.method], **route_details(operation)
            )
        self._add("follow_events", "/v1/events/stream", self._stream, "other", **route_details("follow_events"))
        self._add("read_metrics", "/metrics", self._scrape, "other", **route_details("read_metrics"))
        self._add("read_openapi", "/openapi.json", self._describe, "other", include_in_schema=False)

    def _add(self, name: str, path: str, handle: Handler, allowance: Allowance | None, **details: Any) -> None:
        async def endpoint(request: Request) -> Response:
            began_s, caller = time.monotonic(), self._caller_of(request)
            try:
                if caller is None:
                    raise Refused("unauthorised", NO_TOKEN)
                with caller.admitted(allowance):
                    response = await handle(caller, request)
            except Refused as refused:
                response = _problem(refused)
            self._metrics.answered(
                caller.name if caller else "", name, response.status_code, time.monotonic() - began_s
            )
            return response

        self.app.add_api_route(path, endpoint, operation_id=name, name=name, **details)

    def _caller_of(self, request: Request) -> Caller | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return self._callers.get(self._tokens.caller_of(token.strip()) or "") if scheme.lower() == "bearer" else None

    async def _stream(self, caller: Caller, request: Request) -> Response:
        resumed = {"after": last} if (last := request.headers.get("last-event-id")) else {}
        wanted: shapes.EventFilter = checked(shapes.EventFilter, {**request.query_params, **resumed})
        first = await caller.ask(ReadRecord(wanted.after), RecordPage)

        async def events() -> AsyncIterator[ServerSentEvent]:
            # This gives the client an id to resume from, even if its connection breaks before anything happens.
            yield ServerSentEvent("{}", event="ready", id=str(first.next if wanted.after is None else wanted.after))
            with suppress(Refused):  # The client connects again, and is then told why.
                async for event in self._feed.follow(caller, first):
                    if wanted.type in (None, event.type):
                        yield ServerSentEvent(json.dumps(redact_all(asdict(event))), event=event.type, id=str(event.id))

        with ExitStack() as stack:
            stack.enter_context(caller.admitted("stream"))
            return _EventStream(events(), stack.pop_all())

    async def _scrape(self, caller: Caller, request: Request) -> Response:
        return Response(await self._metrics.text(caller), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def _describe(self, caller: Caller, request: Request) -> Response:
        return JSONResponse(described(self.app, await caller.skills()))


class _EventStream(EventSourceResponse):
    """A stream that holds one of its caller's places until it ends, however it ends."""

    def __init__(self, events: AsyncIterator[ServerSentEvent], place: ExitStack) -> None:
        super().__init__(events, send_timeout=SLOW_READER_S)
        self._place = place

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._place, suppress(TimeoutError):
            await super().__call__(scope, receive, send)


async def _run(operation: Operation, caller: Caller, request: Request) -> Response:
    try:
        given = await _body(request, operation) if operation.method == "POST" else dict(request.query_params)
    except Refused:
        if not operation.is_stop:
            raise
        given = {}
    result = await operation.call(caller, {**given, **request.path_params} if isinstance(given, dict) else given)
    if result.get("is_new"):
        return JSONResponse(result, 201, {"Location": f"/v1/jobs/{result['id']}"})
    return JSONResponse(result)


async def _body(request: Request, operation: Operation) -> object:
    """Read a body as JSON, whatever type it claims. No browser can be made to send a token for another site."""
    body = bytearray()
    try:
        async with asyncio.timeout(STOP_BODY_S if operation.is_stop else BODY_S):
            async for chunk in request.stream():
                if len(body := body + chunk) > operation.most_bytes:
                    raise Refused("too_large", f"This call's body has at most {operation.most_bytes:,} bytes.")
        return jiter.from_json(bytes(body.strip() or b"{}"), allow_inf_nan=False, catch_duplicate_keys=True)
    except (TimeoutError, ClientDisconnect):
        raise Refused("invalid", f"The body did not arrive within {BODY_S:g} s.") from None
    except ValueError as error:
        raise Refused("invalid", f"The body is not JSON ({error}).") from None


def _problem(refused: Refused) -> Response:
    problem = shapes.Problem(refused.reason, plain(str(refused)))
    return JSONResponse(asdict(problem), STATUSES[refused.reason], _HEADERS.get(refused.reason))


async def _no_route(request: Request, error: HTTPException) -> Response:
    problem = shapes.Problem("missing", "There is no such route, or it takes another method. See /openapi.json.")
    return JSONResponse(asdict(problem), error.status_code, error.headers)
