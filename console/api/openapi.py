"""The API's OpenAPI description, from the operations and from the skills that the running station has."""

from collections.abc import Sequence
from copy import deepcopy
from http import HTTPStatus
from typing import Any, Literal

from fastapi import FastAPI, Response

from agents.dispatch.commands import JobSkill
from console.api import shapes
from console.api.operations import OPERATIONS, Operation
from console.protocol.callers import RefusalReason

STATUSES: dict[RefusalReason, int] = {
    "unauthorised": 401,
    "forbidden": 403,
    "missing": 404,
    "conflict": 409,
    "gone": 410,
    "too_large": 413,
    "invalid": 422,
    "too_many": 429,
    "unavailable": 503,
}
_STREAM = (
    "Follow the events of `list_events` as server-sent events. The first is `ready`. Send the last `id` that you have"
    " dealt with as `Last-Event-ID`, and none is lost or repeated, also after a restart of the station."
)
_LAST_ID = {"name": "Last-Event-ID", "in": "header", "schema": {"type": "string", "pattern": "^[0-9]{1,15}$"}}


def route_details(route: Operation | Literal["follow_events", "read_metrics"]) -> dict[str, Any]:
    """Return what FastAPI needs to describe a route."""
    responses: dict[int, dict[str, Any]] = {
        status: {"model": shapes.Problem, "description": HTTPStatus(status).phrase} for status in STATUSES.values()
    }
    if isinstance(route, Operation):
        if route.allowance == "jobs":
            responses |= {
                201: {"model": route.result, "description": "A new job"},
                200: {"description": "Its ref was known"},
            }
        if route.is_stop:
            responses = {status: responses[status] for status in (STATUSES["unauthorised"], STATUSES["unavailable"])}
        return {"description": route.summary, "response_model": route.result, "responses": responses}
    is_stream = route == "follow_events"
    for problem in responses.values():
        del problem["model"]
        problem["content"] = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    responses[200] = {"content": {"text/event-stream" if is_stream else "text/plain": {}}}
    summary = _STREAM if is_stream else "Read the metrics, in Prometheus's text format."
    return {"description": summary, "response_class": Response, "responses": responses}


def described(app: FastAPI, skills: Sequence[JobSkill]) -> dict[str, Any]:
    """Complete FastAPI's description with the arguments, which the operations read for themselves."""
    document = deepcopy(app.openapi())
    document["components"]["securitySchemes"] = {"caller": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"caller": []}]
    for operation in OPERATIONS.values():
        entry, schema = document["paths"][operation.path][operation.method.lower()], operation.schema(skills)
        in_path = [name for name in schema["properties"] if f"{{{name}}}" in operation.path]
        in_query = [name for name in schema["properties"] if name not in in_path and operation.method == "GET"]
        entry["parameters"] = _taken(schema, in_path, "path") + _taken(schema, in_query, "query")
        if schema["properties"]:
            content = {"application/json": {"schema": schema}}
            entry["requestBody"] = {"required": not operation.is_stop, "content": content}
    events = shapes.EventFilter.model_json_schema()
    document["paths"]["/v1/events/stream"]["get"]["parameters"] = [
        *_taken(events, list(events["properties"]), "query"),
        _LAST_ID,
    ]
    return document


def _taken(schema: dict[str, Any], names: Sequence[str], place: str) -> list[dict[str, Any]]:
    """Take these properties out of a schema, and return them as parameters."""
    required, parameters = schema.get("required", []), []
    schema["required"] = [name for name in required if name not in names]
    for name in names:
        own = schema["properties"].pop(name)
        if own.get("default", "") is None:  # An address has no null.
            own = {"description": own.get("description", ""), **own["anyOf"][0]}
        parameters.append({"name": name, "in": place, "required": name in required, "schema": own})
    return parameters
