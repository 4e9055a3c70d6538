"""Fills a skill's arguments from a clause's items, by the types that the skill declares."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

from agents.language.parser.clauses import Item, made_item
from agents.language.parser.context import ParseContext, Slots, asking
from agents.language.parser.declared import Use
from agents.language.parser.labels import DIRECTIONS, MODES, PLACE_ROLES
from agents.language.parser.storage import storage_in
from agents.language.parser.tokens import Token, at
from robots.core.action import Args
from robots.core.message import msg
from robots.site.robot import Argument, Robot, Skill
from robots.skills.arguments import Choice, Flag, Index, MapCell, PlaceName, Quantity, Words

_SMALLEST_BARE_ANGLE = 10
_QUOTES = "\"'“”‘’«»"
_VALUE_ROLES = (*PLACE_ROLES, "amount", "speed", "for", "count", "extra")


def free_text(item: Item) -> str:
    return " ".join(item.said.split()).strip(_QUOTES)


def learned_arguments(skill: Skill, slots: Slots, robot: Robot, context: ParseContext) -> Args:
    """Fill the arguments of a skill that the tagger knows, from the roles that it gave."""
    args: dict[str, Any] = {}
    places = [argument.name for argument in skill.arguments if isinstance(argument, PlaceName)]
    for name, role in zip(places, ("from", "to")[-len(places) :], strict=False):
        if item := slots.one(role, kinds=("place", "words")):
            args[name] = context.place(item, [robot.zone])
    for argument in skill.arguments:
        if (value := _by_role(argument, slots, context)) is not None:
            args[argument.name] = value
    if (storage := storage_in(robot.zone)) and any(isinstance(argument, Index) for argument in skill.arguments):
        slots.take("all")
        for item in [item for item in slots.left if item.kind == "place" and item.value == storage.truck.name]:
            slots.take(item.role, kinds=("place",), most=1)
    return args


def _by_role(argument: Argument, slots: Slots, context: ParseContext) -> object:
    match argument:
        case Choice(options=options):
            item = slots.one(*(DIRECTIONS if set(options) & set(DIRECTIONS) else (*MODES, "text")))
            return item and (item.said if item.role == "text" else item.role)
        case Quantity(unit=unit):
            item = slots.one("amount", "speed", "for", kinds=("quantity",), label=unit)
            is_an_angle = unit == "degrees" and any(
                context.number(each) >= _SMALLEST_BARE_ANGLE for each in slots.clause.of("amount")
            )
            item = item or slots.one(*["speed"] * (unit == "m/s"), *["amount"] * is_an_angle, kinds=("number",))
            return item and item.value
        case Index(name=name):
            role = "to" if slots.clause.intent == "unload" else "from"
            item = slots.one(role, "at", kinds=("index",), label=name)
            if item and item.value[1:]:
                raise asking(msg("Name one {name} at a time.", name=item.said))
            return item and item.value[0]
        case Words():
            return (item := slots.one("text")) and free_text(item)
    return None


class DeclaredArguments:
    """Fills the arguments of a declared phrase. The tagger does not know them, so they go by type and preposition."""

    def __init__(self, use: Use, slots: Slots, robot: Robot, context: ParseContext) -> None:
        self._use, self._slots, self._robot, self._context = use, slots, robot, context
        tagged = {token for item in slots.clause.items for token in item.tokens}
        self._items = slots.take(*_VALUE_ROLES) + [made_item("at", t) for t in slots.clause.tokens if t not in tagged]

    def read(self, skill: Skill) -> Args:
        args = self._places([argument for argument in skill.arguments if isinstance(argument, PlaceName)])
        for argument in skill.arguments:
            if argument.name not in args and (value := self._by_type(argument)) is not None:
                args[argument.name] = value
        return args

    @property
    def unused(self) -> list[Item]:
        """The values that no argument took, and the words that are neither small nor common in any order."""
        lexicon = self._context.lexicon
        kept = (item for item in self._items if item.kind != "phrase" and not lexicon.is_small(item.tokens[0]))
        return [item for item in kept if item.role == "extra" or not all(map(lexicon.is_courteous, item.tokens))]

    def _pop(self, kinds: Sequence[str], label: str = "") -> Item | None:
        item = next((item for item in self._items if item.kind in kinds and item.label == label), None)
        self._items = [each for each in self._items if each is not item]
        return item

    def _pop_word(self, words: Sequence[str]) -> str | None:
        lexicon = self._context.lexicon
        for item in [*self._items, *self._slots.clause.of(*DIRECTIONS, *MODES)]:
            heads = {head for key, head in lexicon.synonyms if key == tuple(token.text for token in item.tokens)}
            said = {item.role, *heads, *(token.text for token in item.tokens)}
            if word := next((word for word in words if word.replace("_", " ") in said), None):
                self._items = [each for each in self._items if each is not item]
                self._slots.take(item.role, most=1)
                return word
        return None

    def _by_type(self, argument: Argument) -> object:
        match argument:
            case Choice(options=options):
                return self._pop_word(options)
            case Flag(name=name):
                return True if self._pop_word([name]) else None
            case Quantity(unit=unit):
                return (item := self._pop(["quantity"], unit)) and item.value
            case Index(name=name):
                return (item := self._pop(["index"], name) or self._answer(argument)) and _first(item.value)
            case MapCell():
                return (item := self._pop(["cell"])) and list(item.value)
            case Words():
                told = self._slots.one("text")
                return free_text(told) if told else self._use.text and self._use.text.strip(_QUOTES)
        return None

    def _answer(self, argument: Argument) -> Item | None:
        return self._pop(["number"]) if argument.ask else None

    def _places(self, arguments: Sequence[PlaceName]) -> dict[str, Any]:
        """Choose the assignment that fills the most, with names of the right sort after the right prepositions."""
        leads = dict(self._use.leads)
        named = [
            item
            for item in self._items
            if item.kind == "place"
            or (item.kind == "words" and item.role in PLACE_ROLES and item.tokens[0] in self._tagged_places)
        ][:4]

        def worth(pairs: Sequence[tuple[PlaceName, Item | None]]) -> float:
            return sum(
                2
                + 2 * (item.value in argument.names(self._robot))
                + (leads.get(argument.name, "?") == self._lead(item))
                for argument, item in pairs
                if item
            )

        options = permutations([*named, *[None] * len(arguments)], len(arguments))
        best = max((list(zip(arguments, chosen, strict=True)) for chosen in options), key=worth, default=[])
        self._items = [item for item in self._items if not any(item is each for _, each in best)]
        return {argument.name: self._name(item, argument) for argument, item in best if item}

    def _name(self, item: Item, argument: PlaceName) -> str:
        """Leave an unknown name of a thing or an area to the skill's own check, which knows what sort is wanted."""
        meant = self._context.places_meant(item, argument.names(self._robot))
        return (
            (meant[0] if len(meant) == 1 else item.said)
            if self._robot.zone.layout
            else self._context.place(item, [self._robot.zone])
        )

    @property
    def _tagged_places(self) -> list[Token]:
        return [item.tokens[0] for item in self._slots.clause.of(*PLACE_ROLES)]

    def _lead(self, item: Item) -> str:
        tokens, lexicon = self._slots.clause.tokens, self._context.lexicon
        index = tokens.index(item.tokens[0]) - 1 if item.tokens[0] in tokens else -1
        before = at(tokens, index - lexicon.is_a("determiner", at(tokens, index)))
        return before.text if lexicon.is_a("prepositions", before) else ""


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) else value
