"""Fills a skill's arguments from a clause, by their declared types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

from agents.language.parser.phrasebook import Phrasebook
from agents.language.parser.tokens import Role, Token, at, of_kind, skipping
from robots.site.robot import Argument, Skill
from robots.skills.arguments import Choice, Flag, Index, MapCell, PlaceName, Quantity, Words

LOOSE = 0.1
_SMALLEST_BARE_ANGLE = 10


@dataclass
class Filling:
    """The arguments so far, and the tokens that they account for."""

    tokens: Sequence[Token]
    text: str
    args: dict[str, Any] = field(default_factory=dict)
    used: set[Token] = field(default_factory=set)
    cost: float = 0.0

    def free(self, *kinds: str) -> list[Token]:
        """Those of the order itself come first, and those that were only mentioned last."""
        found = (token for token in of_kind(self.tokens, *kinds) if token not in self.used)
        return sorted(found, key=lambda token: (token.has("lent"), token.has("filler")))

    def take(self, name: str, value: object, *tokens: Token) -> None:
        self.args[name] = value
        self.used.update(tokens)

    def name_of(self, token: Token) -> str:
        return str(token.value or self.text[token.start : token.end])


def misfit(wanted: Role, given: Role) -> float | None:
    """What it costs to read a place in one role as being in another; None where it cannot be."""
    if given == wanted or (wanted, given) == ("goal", "to"):
        return 0.0
    if given == "goal" and wanted == "to":
        return 1.5
    if given in ("", "at"):
        return LOOSE + 0.2 * (given == "at" and wanted == "to")
    return LOOSE if wanted in ("", "at") and given in ("to", "goal", "from") else None


def fill(filling: Filling, skill: Skill, roles: Mapping[str, Role], book: Phrasebook) -> None:
    if any(roles.get(name) in ("to", "goal") for name in skill.one_of):
        roles = {**roles, **dict.fromkeys(skill.one_of, "goal")}
    places = [argument.name for argument in skill.arguments if isinstance(argument, PlaceName)]
    _places(filling, {name: book.names.get((skill.name, name), set()) for name in places}, roles)
    for argument in skill.arguments:
        if argument.name not in skill.one_of or not filling.args.keys() & set(skill.one_of):
            _fill_one(filling, argument, roles.get(argument.name, ""), book)
    for argument in skill.arguments:
        unmet = argument.name not in filling.args and not (
            argument.name in skill.one_of and filling.args.keys() & set(skill.one_of)
        )
        if isinstance(argument, Quantity) and unmet:
            _bare_number(filling, argument)


def _fill_one(filling: Filling, argument: Argument, role: Role, book: Phrasebook) -> None:
    name = argument.name
    match argument:
        case Choice():
            _choice(filling, name, book.options[name])
            filling.cost += 0.5 * (filling.args.get(name, argument.options[0]) not in argument.options)
        case Quantity():
            for token in [t for t in filling.free("quantity") if t.label == argument.unit and not t.role][:1]:
                filling.take(name, token.value, token, *(t for t in filling.tokens if name in t.senses))
        case Index():
            _located(filling, name, [token for token in filling.free("index") if token.label == name], role)
        case MapCell():
            _located(filling, name, filling.free("cell"), role or "goal")
        case Flag():
            for token in filling.free("word"):
                if token.senses & {name, f"not {name}"}:
                    filling.take(name, name in token.senses, token)
        case Words():
            for token in filling.free("text")[:1]:
                filling.take(name, token.value, token)


def _choice(filling: Filling, name: str, options: set[str]) -> None:
    words = sorted(of_kind(filling.tokens, "word"), key=lambda t: (t.has("lent"), t.has("filler"), t.has("verb")))
    tokens = filling.tokens
    # In "from keyboard to gesture" the first is the one that is given up.
    former = [t for i, t in enumerate(tokens) if t.senses & options and _is_given_up(tokens, i)]
    filling.used.update(former)
    found = [(token, min(token.senses & options)) for token in words if token.senses & options and token not in former]
    if found:
        same = [
            token for token, option in found if option == found[0][1] and token.has("lent") == found[0][0].has("lent")
        ]
        filling.take(name, found[0][1], *same)


def _is_given_up(tokens: Sequence[Token], index: int) -> bool:
    lead = skipping(tokens, index - 1, -1, "determiner")
    # "Modo de gestos" names it, and "do modo de gestos" gives it up.
    names_it = at(tokens, lead - 1).has("noun") and not at(tokens, lead - 2).has("from")
    return (
        at(tokens, lead).has("from")
        and not names_it
        and not of_kind(tokens, "quantity")
        and not tokens[index].has("verb")
    )


def _located(filling: Filling, name: str, tokens: Sequence[Token], role: Role) -> None:
    for token in tokens:
        if (cost := misfit(role, token.role)) is not None:
            filling.take(name, list(token.value) if token.kind == "cell" else token.value, token)
            filling.cost += cost
            return


def _places(filling: Filling, names: Mapping[str, set[str]], roles: Mapping[str, Role]) -> None:
    """The assignment of places to arguments that explains the most, and strains their roles the least."""
    tokens = list({(t.value or t.text): t for t in reversed(filling.free("place", "stranger")[:5])}.values())[::-1]
    best: tuple[float, float, dict[str, Token]] = (0.0, 0.0, {})
    for chosen in permutations([*tokens, *[None] * len(names)], len(names)) if tokens else ():
        pairs = {name: token for name, token in zip(names, chosen, strict=True) if token}
        costs = [misfit(roles.get(name, ""), token.role) for name, token in pairs.items()]
        if None not in costs and [token.role for token in pairs.values()].count("at") < 2:
            cost = sum(filter(None, costs))
            worth = sum(2 if t.has("lent") else 3 if t.kind == "stranger" else 5 for t in pairs.values())
            worth -= sum(bool(names[name]) and token.value not in names[name] for name, token in pairs.items())
            best = min(best, (cost - worth, cost, pairs), key=lambda entry: entry[0])
    for name, token in best[2].items():
        again = (
            t for t in of_kind(filling.tokens, "place") if t.value == token.value and t.role in (token.role, "", "at")
        )
        filling.take(name, filling.name_of(token), token, *again)
    filling.cost += best[1]


def _bare_number(filling: Filling, argument: Quantity) -> None:
    """ "Speed 0.5" is labelled, and "turn left 90" can only be an angle. "Forward 2" could be metres or seconds."""
    for token in filling.free("number"):
        index = filling.tokens.index(token)
        label = at(filling.tokens, skipping(filling.tokens, index - 1, -1, "of", "at", "from", "to", "filler"))
        after = at(filling.tokens, index + 1)
        angle = argument.unit == "degrees" and token.value >= _SMALLEST_BARE_ANGLE and not after.plain
        labels = [word for word in (label, after) if argument.name in word.senses]
        if angle or labels:
            filling.take(argument.name, token.value, token, *labels)
            return
