"""Reads corrections that change the last order's values without giving new ones: "the other way", "half that"."""

from collections.abc import Sequence
from dataclasses import replace

from agents.language.meaning import Order
from agents.language.parser.dialogue_state import NOBODY, PendingOrder
from agents.language.parser.reading import ClauseReader, leftovers
from agents.language.parser.tokens import Token, any_has, of_kind
from robots.core.action import Action, Args
from robots.site.robot import Skill
from robots.skills.arguments import Choice, PlaceName, Quantity, Stops

RESHAPING = ("opposite", "doubled", "halved")
_PAIRS = {"left": "right", "forward": "backward", "up": "down"}
OPPOSITES = _PAIRS | {other: one for one, other in _PAIRS.items()}
_BESIDE = (*RESHAPING, "comma", "period", "but", "and", "not", "verb")


def reshaped(pending: PendingOrder, tokens: Sequence[Token], reader: ClauseReader) -> Order | None:
    """None unless the words say no more than that, and exactly one step can take it."""
    skipped = of_kind(tokens, "place") if any_has(tokens, "except") else []
    if not pending.open or not (skipped or any_has(tokens, *RESHAPING)) or of_kind(tokens, "robot"):
        return None
    used = {token for token in tokens if token in skipped or (token.has(*_BESIDE) and not token.has("option"))}
    if any(leftovers(tokens, used)) or (skipped and any_has(tokens, "not", "instead")):
        return None
    changed: dict[int, Action] = {}
    for index, action in enumerate(pending.actions):
        skill = reader.book.skills.get(action.skill)
        if skill is None or action.robot == NOBODY or not _verbs_fit(tokens, skill, reader):
            continue
        if new := _without(skipped, skill, action.args) if skipped else _changes(tokens, skill, action.args):
            changed[index] = replace(action, args={**action.args, **new})
    if len(changed) != 1:
        return None
    return Order(tuple(changed.get(index, action) for index, action in enumerate(pending.actions)))


def _verbs_fit(tokens: Sequence[Token], skill: Skill, reader: ClauseReader) -> bool:
    own = {sense for sense, _ in reader.book.vocabulary[skill.name]}
    return all(token.senses & own for token in tokens if token.is_verb and not token.has("except", *RESHAPING))


def _without(skipped: Sequence[Token], skill: Skill, args: Args) -> Args:
    names = [token.value for token in skipped]
    for argument in skill.arguments:
        stops = args.get(argument.name) if isinstance(argument, Stops) else None
        if stops and all(name in stops for name in names) and (left := [s for s in stops if s not in names]):
            return {argument.name: left}
    return {}


def _changes(tokens: Sequence[Token], skill: Skill, args: Args) -> Args:
    given = [argument for argument in skill.arguments if argument.name in args]
    if not any_has(tokens, "opposite"):
        factor = 2 if any_has(tokens, "doubled") else 0.5
        return {a.name: args[a.name] * factor for a in given if isinstance(a, Quantity) and not a.default}
    if len(places := [a.name for a in given if isinstance(a, PlaceName)]) == 2:
        return {places[0]: args[places[1]], places[1]: args[places[0]]}
    for argument in given:
        value = args[argument.name]
        if isinstance(argument, Choice) and value in OPPOSITES:
            return {argument.name: OPPOSITES[value]}
        if isinstance(argument, Stops) and len(value) > 1:
            return {argument.name: value[::-1], "ordered": True}
    return {}
