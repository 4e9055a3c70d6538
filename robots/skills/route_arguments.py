"""The arguments with which an operator steers a route: waypoints, sides to enter from, and legs spelled out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from grids.route import SIDES
from robots.core.message import msg
from robots.site.robot import Argument, Robot
from robots.skills.arguments import MAX_STOPS, Choice, MapCell, PlaceName, Stops

MAX_WAYPOINTS = 6
MAX_LEGS = 200
MAX_LEG_CELLS = 100_000
TOWARDS = dict(zip(("up", "right", "down", "left"), SIDES, strict=True))
"""On the map as it is drawn, whichever way the robot faces."""


@dataclass(frozen=True)
class Waypoints(Stops):
    def checked(self, value: object, robot: Robot) -> list[object]:
        if not isinstance(value, list | tuple) or len(value) > MAX_WAYPOINTS:
            raise self._not_a(msg("a list of 1 to {most} places or cells", most=MAX_WAYPOINTS))
        return super().checked(value, robot) if value else []

    def schema(self, robot: Robot) -> dict[str, Any]:
        return super().schema(robot) | {"maxItems": MAX_WAYPOINTS, "description": "passed wherever that costs least"}


@dataclass(frozen=True)
class Entries(Argument):
    """`[{"stop": "A", "side": "top"}]`: come into A from above."""

    def checked(self, value: object, robot: Robot) -> list[dict[str, object]]:
        if not _is_list(value, MAX_STOPS) or not all(_has_keys(entry, "stop", "side") for entry in _items(value)):
            raise self._not_a(msg("a list of stops, each with the side to enter it from"))
        side = Choice("side", tuple(SIDES))
        return [
            {"stop": Stops(self.name).checked([entry["stop"]], robot)[0], "side": side.checked(entry["side"], robot)}
            for entry in _items(value)
        ]

    def schema(self, robot: Robot) -> dict[str, Any]:
        entry = _object(stop=Stops(self.name).schema(robot)["items"], side=Choice("side", tuple(SIDES)).schema(robot))
        return {"type": "array", "items": entry, "description": "the side of the map from which to enter a stop"}


@dataclass(frozen=True)
class Legs(Argument):
    """`[{"direction": "down", "cells": 2}, {"to": [5, 4]}, {"to": "A"}]`.

    A leg may leave the map here: the verifier refuses it, and can then say which leg it was.
    """

    def checked(self, value: object, robot: Robot) -> list[dict[str, object]]:
        if not _is_list(value, MAX_LEGS):
            raise self._not_a(msg("a list of at most {most} legs", most=MAX_LEGS))
        return [self._leg(leg, robot) for leg in _items(value)]

    def schema(self, robot: Robot) -> dict[str, Any]:
        steps = _object(direction={"type": "string", "enum": list(TOWARDS)}, cells={"type": "integer", "minimum": 1})
        line = _object(to={"anyOf": [PlaceName("to").schema(robot), MapCell("to").schema(robot)]})
        description = "only for a route that the operator spells out: straight legs, in directions of the map"
        return {"type": "array", "items": {"anyOf": [steps, line]}, "description": description}

    def _leg(self, leg: Any, robot: Robot) -> dict[str, object]:
        if _has_keys(leg, "direction", "cells") and _is_count(leg["cells"]) and leg["cells"] > 0:
            direction = Choice("direction", tuple(TOWARDS)).checked(leg["direction"], robot)
            return {"direction": direction, "cells": int(leg["cells"])}
        if _has_keys(leg, "to") and isinstance(leg["to"], str):
            return {"to": PlaceName(self.name).checked(leg["to"], robot)}
        if _has_keys(leg, "to") and len(cell := _items(leg["to"])) == 2 and all(map(_is_count, cell)):
            return {"to": [int(cell[0]), int(cell[1])]}
        raise self._not_a(msg("a list of legs, each a direction with a whole number of cells, or a place or cell"))


def _items(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []


def _is_list(value: object, most: int) -> bool:
    return isinstance(value, list | tuple) and len(value) <= most


def _has_keys(value: object, *keys: str) -> bool:
    return isinstance(value, Mapping) and set(value) == set(keys)


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= MAX_LEG_CELLS and value == int(value)


def _object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
