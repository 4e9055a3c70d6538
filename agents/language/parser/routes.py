"""Makes the arguments of a trip or a route from clauses of travel, and legs from steps that count cells."""

from collections.abc import Sequence
from typing import Any

from agents.language.parser.clauses import Clause, Item
from agents.language.parser.context import ParseContext, Slots, asking, unexplained
from agents.language.parser.entities import AXES
from robots.core.action import Args
from robots.core.message import msg
from robots.site.robot import Robot
from robots.site.zone import Zone

Stop = str | list[int]
COMPASS = {"north": "up", "south": "down", "east": "right", "west": "left"}
STOP_ROLES = ("to", "at", "via", "first", "last")
_LOCATED = ("place", "cell", "words", "index")


class RouteReader:
    """Reads the clauses of one robot that follow each other, as one trip."""

    def __init__(self, clauses: Sequence[Slots], robot: Robot, context: ParseContext) -> None:
        self._slots, self._zone, self._context = clauses, robot.zone, context
        scene = context.situation.scenes.get(robot.id)
        self._at: Sequence[int] | None = scene.state.cell if scene else None

    def read(self) -> tuple[str, Args]:
        """Return `goto` or `route`, with its arguments."""
        is_unordered = bool(self._take("unordered"))
        is_ordered, every = bool(self._take("ordered")), bool(self._take("all"))
        args: dict[str, Any] = {}
        legs = [self._stops(slots, keeps_vias=every or is_unordered, args=args) for slots in self._slots]
        straight, corners = self._take("straight"), [stop for leg in legs for _, stop in leg]
        # "Straight to A" only means "at once". A pasted line has no word for it.
        if straight and any(isinstance(stop, list) for stop in corners) and (corners[1:] or not straight[0].said):
            return "route", {"steps": [{"to": stop} for stop in corners]}
        is_ordered |= any(self._is_in_turn(slots.clause) for slots in self._slots)
        legs = _without_restatements([leg for leg in legs if leg])
        stops = [stop for leg in legs for stop in leg]
        is_ordered |= len(legs) > 1 or any(role in ("via", "first", "last") for role, _ in stops)
        skipped = [self._stop(item) for item in self._take("skip")]
        if every:
            stops, is_led = self._with_every_checkpoint(stops)
            is_ordered |= is_led
        ranks = {"first": -1, "last": 1}
        ranked = [stop for _, stop in sorted(stops, key=lambda pair: ranks.get(pair[0], 0)) if stop not in skipped]
        if any(role in ranks for role, _ in stops):
            ends = [stop for role, stop in stops if role in ranks]
            ranked = [
                stop
                for at, stop in enumerate(ranked)
                if stop not in ends or stop not in (ranked[at + 1 :] if ("last", stop) in stops else ranked[:at])
            ]
        visit = [stop for at, stop in enumerate(ranked) if not at or stop != ranked[at - 1]]
        args |= self._constraints()
        if len(visit) <= 1 and not args:
            return "goto", {("place" if isinstance(stop, str) else "cell"): stop for stop in visit}
        order = {"ordered": not is_unordered} if visit[1:] and (is_ordered or is_unordered) else {}
        return "route", ({"visit": visit} if visit else {}) | order | args

    def _is_in_turn(self, clause: Clause) -> bool:
        """Tell whether a verb or a word such as "then" stands between two stops, where a list has only "and"."""
        lexicon, stops = self._context.lexicon, clause.of("to", "at")
        start, end = (stops[0].tokens[-1].end, stops[-1].tokens[0].start) if stops[1:] else (0, 0)
        named = {token for item in clause.items for token in item.tokens}
        between = (token for token in clause.tokens if start <= token.start < end and token not in named)
        return any(lexicon.is_a("sequence", token) or lexicon.is_a("onward", token) for token in between)

    def _take(self, role: str) -> list[Item]:
        return [item for slots in self._slots for item in slots.take(role)]

    def _stops(self, slots: Slots, *, keeps_vias: bool, args: dict[str, Any]) -> list[tuple[str, Stop]]:
        """List one clause's stops with their roles. A place on the way comes before the one that it leads to."""
        stops: list[tuple[str, Stop]] = []
        items = slots.take(*STOP_ROLES, "enter", kinds=_LOCATED)
        is_a_list = sum(item.role in ("to", "at") for item in items) > 1
        for item in items:
            if item.role == "enter":
                if not stops:
                    raise unexplained([item])
                others = [entry for entry in args.get("enter", ()) if entry["stop"] != stops[-1][1]]
                args["enter"] = [*others, {"stop": stops[-1][1], "side": self._side(item)}]
            elif item.role == "via" and (keeps_vias or is_a_list):
                args["via"] = [*args.get("via", ()), self._stop(item)]
            else:
                leads_on = item.role == "via" and not any(each.role == "to" for each in items[items.index(item) :])
                goals = [at for at, (role, _) in enumerate(stops) if role != "via"]
                stops.insert(goals[-1] if leads_on and goals else len(stops), (item.role, self._stop(item)))
        if sides := {
            self._side(Item("", (token,), token.text)) for item in slots.take("corner") for token in item.tokens
        }:
            stops.append(("to", self._corner(sides)))
        return stops

    def _stop(self, item: Item) -> Stop:
        stop: Stop
        if item.kind == "cell":
            stop = list(item.value)
        elif item.kind != "index":
            stop = self._context.place(item, [self._zone])
        elif item.label in AXES and self._at:
            stop = [item.value[0], self._at[1]] if item.label == AXES[0] else [self._at[0], item.value[0]]
        else:
            raise unexplained([item])
        self._at = _cell_of(stop, self._zone)
        return stop

    def _side(self, item: Item) -> str:
        sides = self._context.lexicon.sides
        if side := next((sides[token.text] for token in item.tokens if token.text in sides), None):
            return side
        raise unexplained([item])

    def _corner(self, sides: set[str]) -> Stop:
        if len(sides & {"top", "bottom"}) != 1 or len(sides & {"left", "right"}) != 1:
            raise asking(msg("Which corner? Name both of its sides, as in “top left”."))
        grid = self._zone.grid
        return [0 if "top" in sides else grid.rows - 1, 0 if "left" in sides else grid.cols - 1]

    def _with_every_checkpoint(self, stops: list[tuple[str, Stop]]) -> tuple[list[tuple[str, Stop]], bool]:
        """Add the checkpoints that were not named, and say whether those that were must come first."""
        places = self._zone.places.values()
        every = [p.name for p in places if p.checkpoint] or [
            p.name for p in places if p.name not in self._zone.chargers
        ]
        by_cell = {self._zone.places[name].cell: name for name in every}
        named = [
            (role, stop if isinstance(stop, str) else by_cell.get((stop[0], stop[1]), stop)) for role, stop in stops
        ]
        rest: list[tuple[str, Stop]] = [("to", name) for name in every if all(name != stop for _, stop in named)]
        return [*named, *rest], bool(named and rest)

    def _constraints(self) -> dict[str, Any]:
        args: dict[str, Any] = {"no_revisit": True} if self._take("no_revisit") else {}
        cells = (_cell_of(self._stop(item), self._zone) for item in self._take("avoid"))
        grid = self._zone.grid
        # A prompt may list the obstacles that the map has already.
        if avoid := [
            cell
            for cell in cells
            if cell and not (grid.holds((cell[0], cell[1])) and not grid.is_free((cell[0], cell[1])))
        ]:
            args["avoid"] = [cell for at, cell in enumerate(avoid) if cell not in avoid[:at]]
        for item in self._take("hug")[:1]:
            args["keep_to"] = self._side(item)
        return args


def _cell_of(stop: Stop, zone: Zone) -> list[int] | None:
    if isinstance(stop, str):
        return list(zone.places[stop].cell) if stop in zone.places else None
    return stop if all(isinstance(number, int) for number in stop) else None


def _without_restatements(legs: list[list[tuple[str, Stop]]]) -> list[list[tuple[str, Stop]]]:
    """Drop a list of stops that other clauses give again, as in "Visit A and B. First go to B, then to A"."""
    for leg in [leg for leg in legs if leg[1:]]:
        others = [stop for other in legs if other is not leg for _, stop in other]
        if all(stop in others for _, stop in leg):
            legs = [other for other in legs if other is not leg]
    return legs


def counts_cells(clause: Clause) -> bool:
    """Tell whether a move is given on the map, as "two down" is, and not in metres or seconds."""
    is_measured = any(item.kind == "quantity" for item in clause.of("amount"))
    on_the_map = clause.of(*COMPASS) or (clause.of("left", "right", "up", "down") and not is_measured)
    return clause.intent == "move" and bool(on_the_map)


def legs_of(clauses: Sequence[Slots], robot: Robot, context: ParseContext) -> Args:
    """Read moves on the map as the legs of one route. Only a list of bare directions counts one cell for each."""
    legs: list[dict[str, Any]] = []
    is_a_list = len(clauses) > 1 and not any(slots.clause.of("amount", "times") for slots in clauses)
    for slots in clauses:
        way, amount = slots.take(*COMPASS, *COMPASS.values(), most=1)[0], slots.one("amount", "times")
        direction = COMPASS.get(way.role, way.role)
        if amount is None and not (is_a_list or slots.clause.of("cells")):
            raise asking(msg("How many cells {direction}?", direction=way.said))
        if amount and amount.kind == "quantity" and amount.label != "m":
            raise unexplained([amount])
        cells = context.number(amount) if amount else 1
        cells = round(cells / robot.zone.cell_m) if amount and amount.kind == "quantity" else cells
        if is_a_list and legs and legs[-1]["direction"] == direction:
            legs[-1]["cells"] += 1
        else:
            legs.append({"direction": direction, "cells": cells})
    return {"steps": legs}
