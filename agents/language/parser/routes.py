"""Fills the arguments of a skill that visits several stops, with one rule for each kind of constraint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agents.language.parser.filling import Filling
from agents.language.parser.route_phrases import ENTER, KEEP_TO, ORDERED, STEPS, VIA
from agents.language.parser.tokens import Token, any_has, at, skipping
from robots.core.action import Args
from robots.site.robot import Argument, Skill
from robots.site.zone import Zone
from robots.skills.arguments import Cells, Stops

_STOP_ROLES = ("", "at", "to", "goal", "via")


@dataclass(frozen=True)
class RouteTalk:
    filling: Filling
    skill: Skill
    zone: Zone | None
    sequenced: bool
    """Its clauses are joined by a word such as "then"."""
    earlier: Args | None = None
    """In a follow-up, the arguments so far."""
    wanted: str | None = None
    """The argument that the operator was asked for."""

    def argument(self, kind: type[Argument]) -> str | None:
        return next((argument.name for argument in self.skill.arguments if isinstance(argument, kind)), None)

    def value(self, token: Token) -> object:
        return list(token.value) if token.kind == "cell" else self.filling.name_of(token)

    def located(self, *roles: str) -> list[Token]:
        tokens = self.filling.free("place", "cell", "stranger")
        return [token for token in tokens if token.role in roles and not token.has("lent")]

    def lifted(self, name: str) -> list[Token]:
        """The route talk that fills this argument, if the skill has it."""
        declared = any(argument.name == name for argument in self.skill.arguments)
        return [token for token in self.filling.free("route") if declared and token.label == name]

    def so_far(self, name: str) -> list[object]:
        return list(self.filling.args.get(name) or (self.earlier or {}).get(name, ()))

    def going(self) -> list[Token]:
        return [
            token for token in self.filling.free("word") if token.senses & {"go", "take"} and not token.has("option")
        ]


def fill_route(talk: RouteTalk) -> None:
    if name := talk.argument(Stops):
        for rule in RULES:
            rule(talk, name)


def _waypoints(talk: RouteTalk, name: str) -> None:
    """A cell on the way is a stop like any other, unless the order is left open or a waypoint was asked for."""
    tokens = talk.filling.tokens
    everywhere = any_has(tokens, "checkpoints") and any_has(tokens, "all") and not talk.located("", "at", "to", "goal")
    open_order = everywhere or talk.filling.args.get(ORDERED) is False
    passed = [token for token in talk.located("via") if open_order and token.kind == "cell"]
    if talk.wanted == VIA and not any_has(tokens, "instead"):
        passed = talk.located("", "at", "via") or talk.located("to", "goal") * (not any_has(tokens, "verb"))
    elif not (everywhere or talk.earlier or talk.located("", "at", "to", "goal")) or _heads_the_list(passed, tokens):
        passed = []
    named = talk.lifted(VIA)
    if stops := [*map(talk.value, passed), *(_listed(stop) for token in named for stop in token.value)]:
        talk.filling.take(VIA, [*talk.so_far(VIA), *stops], *passed, *named)


def _heads_the_list(passed: Sequence[Token], tokens: Sequence[Token]) -> bool:
    """ "Through (0,0) and A in any order" only lists its stops."""
    earlier = tokens[: tokens.index(passed[0])] if passed else ()
    return not any(t.kind in ("place", "cell") or t.has("checkpoints") for t in earlier) and any_has(earlier, "verb")


def _every_checkpoint(talk: RouteTalk, name: str) -> None:
    tokens = talk.filling.tokens
    words = [t for t in tokens if t.has("all", "checkpoints", "places_word") or "patrol" in t.senses]
    counted = [t for t in talk.filling.free("number") if at(tokens, tokens.index(t) - 1).has("all", "determiner")]
    plural = any(t.has("checkpoints") and t.has("inflected") for t in tokens)
    every = any_has(tokens, "all") and (any_has(tokens, "checkpoints", "places_word") or bool(counted))
    ends = {token: rank for token in talk.located(*_STOP_ROLES) if (rank := _end_of(token, tokens))}
    if (
        talk.zone is None
        or len(talk.located(*_STOP_ROLES)) > len(ends) * every
        or not (every or plural or any("patrol" in t.senses for t in words))
    ):
        return
    places = talk.zone.places.values()
    stops = [p.name for p in places if p.checkpoint] or [p.name for p in places if p.name not in talk.zone.chargers]
    spared = [token for token in talk.located("except") if token.value in stops]
    counted = [token for token in counted if token.value == len(stops)]
    left = [stop for stop in stops if stop not in [token.value for token in spared]]
    ranks = {token.value: rank for token, rank in ends.items()}
    if ranks.keys() <= set(left):
        talk.filling.take(name, sorted(left, key=lambda stop: ranks.get(stop, 0)), *words, *spared, *counted, *ends)
        if ends:
            talk.filling.args[ORDERED] = True


def _end_of(stop: Token, tokens: Sequence[Token]) -> int:
    """-1 for "starting with C" or "C first", 1 for the last stop, and 0 for any other."""
    index = tokens.index(stop)
    lead = at(tokens, skipping(tokens, index - 1, -1, "determiner", "place_word"))
    marks = [word for word in (lead, at(tokens, index + 1)) if word.has("first", "last")]
    return 0 if not marks or stop.kind != "place" else -1 if marks[0].has("first") else 1


def _listed_stops(talk: RouteTalk, name: str) -> None:
    tokens = talk.filling.tokens
    stops = _waypoints_first(talk.located(*_STOP_ROLES), tokens)
    if not stops:
        return
    values = [talk.value(token) for token in stops]
    visit = [value for index, value in enumerate(values) if index == 0 or value != values[index - 1]]
    plural = [token for token in tokens if token.has("checkpoints") and not any_has(tokens, "all")]
    skipped = [token for token in talk.located("except") if token.kind == "place" and token.value not in visit]
    talk.filling.take(name, visit, *stops, *plural, *skipped)
    by_way = any(token.role == "via" for token in stops) and any(token.role != "via" for token in stops)
    ranked = any_has(tokens, "ranked") or any(
        at(tokens, tokens.index(t) - 1).has("to") for t in stops[1:] if at(tokens, tokens.index(t) - 2) in stops
    )
    if len(visit) > 1 and (talk.sequenced or by_way or ranked):
        talk.filling.args.setdefault(ORDERED, True)


def _waypoints_first(stops: Sequence[Token], tokens: Sequence[Token]) -> list[Token]:
    """ "To C by way of (6,4)" reaches the cell first. "To A, then through B to C" is in order as it stands."""
    done: list[Token] = []
    for index, token in enumerate(stops):
        heads_on = any(
            later.role != "via"
            for later in stops[index:]
            if at(tokens, tokens.index(later) - 1).has("to")
            and at(tokens, skipping(tokens, tokens.index(later) - 2, -1, "determiner")).role == "via"
        )
        goals = [i for i, earlier in enumerate(done) if earlier.role != "via"]
        if token.role == "via" and goals and not heads_on and not token.has("next_step"):
            done.insert(goals[-1], token)
        else:
            done.append(token)
    return done


def _avoided(talk: RouteTalk, name: str) -> None:
    places = talk.zone.places if talk.zone else {}
    tokens = [t for t in talk.located("avoid", "except") if t.kind == "cell" or t.value in places]
    if tokens and (avoid := talk.argument(Cells)):
        cells = [list(token.value if token.kind == "cell" else places[token.value].cell) for token in tokens]
        talk.filling.take(avoid, cells, *tokens)


def _entries(talk: RouteTalk, name: str) -> None:
    """A stop that is named only by the side to enter it from is visited too; "from above" alone is for the last one."""
    for token in talk.lifted(ENTER):
        (named, side), visit = token.value, talk.so_far(name)
        before = [talk.value(t) for t in talk.filling.tokens if t.kind in ("place", "cell") and t.end <= token.start]
        before = [stop for stop in before if stop in visit]
        if not (named or before or len(visit) == 1):
            continue
        stop = _listed(named) if named else (before or visit)[-1]
        if stop not in visit:
            own = talk.filling.args.setdefault(name, [])
            own.insert(len(before) + len(talk.filling.args.get(ENTER, ())), stop)
            if talk.sequenced and len(own) > 1:
                talk.filling.args.setdefault(ORDERED, True)
        others = [entry for entry in talk.so_far(ENTER) if isinstance(entry, dict) and entry["stop"] != stop]
        talk.filling.take(ENTER, [*others, {"stop": stop, "side": side}], token, *talk.going())


def _side_kept_to(talk: RouteTalk, name: str) -> None:
    for token in talk.lifted(KEEP_TO)[:1]:
        talk.filling.take(KEEP_TO, token.value, token, *talk.going())


def _order_given(talk: RouteTalk, name: str) -> None:
    for token in talk.lifted(ORDERED):
        talk.filling.take(ORDERED, True, token)


def _legs(talk: RouteTalk, name: str) -> None:
    """Legs that come before or after another step, or follow up an order, are a route of their own."""
    if talk.earlier is not None or (talk.sequenced and name in talk.filling.args):
        return
    for token in talk.lifted(STEPS)[:1]:
        legs = [
            {"to": _listed(leg.to)} if leg.to else {"direction": leg.direction, "cells": leg.cells}
            for leg in token.value
        ]
        talk.filling.take(STEPS, legs, token, *talk.going())


def _listed(stop: object) -> object:
    return list(stop) if isinstance(stop, tuple) else stop


RULES: list[Callable[[RouteTalk, str], None]] = [
    _waypoints,
    _every_checkpoint,
    _listed_stops,
    _avoided,
    _entries,
    _side_kept_to,
    _order_given,
    _legs,
]
