"""The parser's fourth stage: it finds the skill that clauses ask for. Each word that fits badly adds to a cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agents.language.parser.clauses import Clause
from agents.language.parser.filling import Filling, fill, misfit
from agents.language.parser.phrasebook import Pattern, Phrasebook
from agents.language.parser.routes import RouteTalk, fill_route
from agents.language.parser.storage import storage_in
from agents.language.parser.tokens import PREPOSITIONS, Token, any_has, at, of_kind, skipping
from robots.core.action import Args
from robots.site.model import Site
from robots.site.robot import Skill
from robots.site.zone import Zone
from robots.skills.arguments import Stops

UNEXPLAINED = 10.0
LACKS_SKILL = 3.0
_STRAY = 2.0
_MISSING = 0.8
_LENT = 0.2
_RELATED = 0.15
_LEVEL = 0.015
MOST_REPEATS = 20
IGNORED = (
    *("filler", "please", "thanks", "now", "determiner", "it", "this", "we", "you", "there", "wish", "have", "can"),
    *("light", "greeting", "yes", "agreeing", "possessive", "any", "free", "relative", "copula", "correction", "no"),
    *("place_word", "more", "instead", "queue", "first", "last", "earlier", "stop", "avoid", "except", "adjective"),
    *("same", "does", "tell_me", "someone", "wants", "tread", "number_word", "hesitation", "pace", "wait", "cancel"),
    *("speech", "work", "praise", "lent", "also", "times", *PREPOSITIONS),
)


@dataclass(frozen=True)
class ClauseReading:
    tokens: tuple[Token, ...]
    skill: Skill | None
    args: Args
    cost: float
    matched: tuple[Token, ...] = ()
    unexplained: tuple[Token, ...] = ()
    """Numbers, names and meaningful words that it has no use for."""
    strays: tuple[Token, ...] = ()
    """Other words that it has no use for."""
    complete: bool = False
    times: int = 1
    rival: Skill | None = None
    """Another skill that fits as well."""


@dataclass(frozen=True)
class ClauseReader:
    site: Site
    book: Phrasebook
    text: str

    def read(self, clauses: Sequence[Clause], robots: Sequence[str], lent: Sequence[Token] = ()) -> ClauseReading:
        """`robots` are those that may be meant. `lent` tokens, from other clauses, may be used and need not be."""
        own = tuple(self._at_home(token, robots) for token in _placed(clauses))
        tokens = (*own, *(token.tagged("lent") for token in lent))
        senses = {sense for token in tokens for sense in token.senses}
        patterns = [pattern for pattern in self.book.patterns if pattern.senses <= senses]
        found = (self._by(pattern, tokens, clauses, robots) for pattern in patterns)
        readings = sorted(filter(None, found), key=lambda reading: reading.cost)
        if not readings:
            left, strays = leftovers(own, set())
            return ClauseReading(own, None, {}, 2 * UNEXPLAINED + UNEXPLAINED * len(left), (), left, strays)
        best = readings[0]
        level = (
            r.skill
            for r in readings
            if r.cost < best.cost + _LEVEL and r.skill is not best.skill and r.args == best.args
        )
        return replace(best, tokens=own, rival=next(level, None) if best.complete else None)

    def _at_home(self, token: Token, robots: Sequence[str]) -> Token:
        """In a zone with a rest position and no charger, that is where "home" is. In one without, "rest" is a verb."""
        zone = self.site.robots[robots[0]].zone if len(robots) == 1 else None
        if (
            zone
            and not storage_in(zone)
            and "rest" in token.senses
            and not token.role
            and token.value not in zone.places
        ):
            return Token(token.text, token.start, token.end, tags=frozenset({"common"}))
        if zone and (storage := storage_in(zone)) and token.has("home") and token.kind == "word":
            own = self.site.robots[robots[0]].skills
            if "goto" in own and token.senses.isdisjoint(own) and not zone.chargers:
                return Token(token.text, token.start, token.end, "place", storage.rest, role="to")
        return token

    def _by(
        self, pattern: Pattern, tokens: Sequence[Token], clauses: Sequence[Clause], robots: Sequence[str]
    ) -> ClauseReading | None:
        able = [robot for robot in robots if pattern.skill.name in self.site.robots[robot].skills]
        skill = self.site.robots[able[0]].skills[pattern.skill.name] if able else pattern.skill
        filling = Filling(tokens, self.text)
        if not _match_words(pattern, filling):
            return None
        matched = tuple(filling.used)
        filling.cost += 0.25 * sum(t.is_verb and self.book.names_another(t.text, skill.name) for t in matched)
        fill(filling, skill, pattern.slots, self.book)
        sequenced = any(clause.linked("then") for clause in clauses[1:])
        fill_route(RouteTalk(filling, skill, self._zone(able, tokens), sequenced))
        unfilled = [name for name in pattern.slots if name not in filling.args]
        own_words = [token for token in matched if not token.has("lent") and token.kind == "word"]
        if all(token.has("lent") for token in filling.used) and not of_kind(tokens, "robot"):
            return None
        if (not pattern.words and unfilled) or (not filling.args and all(token.has("all") for token in matched)):
            return None
        if pattern.words:
            self.take_related(filling, skill)
        times = _times(filling, skill.name in self.book.goods, matched)
        left, strays = leftovers(tokens, filling.used)
        if skill.name in self.book.goods and (own_words or not strays or any_has(tokens, "wants")):
            left, strays = tuple(token for token in left if not _counts_goods(tokens, token)), ()
        left += _idle(clauses, filling.used, matched)
        missing = missing_arguments(skill, filling.args)
        weak = all(token.has("filler") for token in matched) and not filling.args
        cost = 1 + filling.cost + UNEXPLAINED * len(left) + _STRAY * len(strays) + _MISSING * len(missing) + weak
        cost += LACKS_SKILL * (not able) + _LENT * sum(token.has("lent") for token in filling.used)
        cost += 0.05 * any(isinstance(argument, Stops) for argument in skill.arguments) + 0.03 * (not pattern.words)
        cost += 0.05 * len([name for name in unfilled if name not in skill.one_of and name in missing])
        cost += 0.05 * any(name in skill.one_of for name in unfilled) * bool(pattern.words)
        cost += 0.8 * (not pattern.words and skill.name in self.book.goods and _lists_stops(tokens, sequenced))
        cost += 1.5 * (bool(missing) and skill.name in self.book.goods and self._names_a_stack(filling.args))
        cost += (0.3 if pattern.words else 1.6) * _one_stop(skill, filling.args)
        cost += 0.5 * (("whole", "") in self.book.vocabulary[skill.name] and _asks_for_one(tokens))
        return ClauseReading(
            tuple(tokens), pattern.skill, filling.args, cost, matched, left, strays, not missing, times
        )

    def take_related(self, filling: Filling, skill: Skill) -> None:
        """Words from the skill's other phrases are at home in this one."""
        for token in filling.free("word", "place"):
            roles = [role for sense, role in self.book.vocabulary[skill.name] if sense in token.senses]
            if not token.has("lent") and any(
                (cost := misfit(role, token.role)) is not None and cost < 1 for role in roles
            ):
                filling.used.add(token)
                filling.cost += _RELATED * (not token.has(*IGNORED))

    def _names_a_stack(self, args: Args) -> bool:
        """Half a delivery to or from a stack, as in "load the truck", is first a matter for the stack's own skills."""
        return any(name in zone.stacks for zone in self.site.zones.values() for name in map(str, args.values()))

    def _zone(self, robots: Sequence[str], tokens: Sequence[Token]) -> Zone | None:
        zones = list({self.site.robots[robot].zone.name: self.site.robots[robot].zone for robot in robots}.values())
        if len(zones) > 1:
            names = {token.value for token in of_kind(tokens, "place")}
            zones = [zone for zone in zones if names & zone.places.keys()] or [
                zone for zone in zones if any(place.checkpoint for place in zone.places.values())
            ]
        return zones[0] if len(zones) == 1 else None


def _placed(clauses: Sequence[Clause]) -> Iterator[Token]:
    for clause in clauses:
        yield from (t.tagged("next_step") if t.role == "via" and clause.linked("then") else t for t in clause.tokens)


def _match_words(pattern: Pattern, filling: Filling) -> bool:
    for sense, role in pattern.words:
        fits = [
            (cost + token.has("lent"), cost, token)
            for token in filling.tokens
            if sense in token.senses and (cost := misfit(role, token.role)) is not None
        ]
        if not fits:
            return False
        _, cost, token = min(fits, key=lambda fit: (fit[0], fit[2].has("filler")))
        filling.used.add(token)
        filling.cost += cost + 0.02 * (token.text != sense and token.kind == "word")
    return True


def _asks_for_one(tokens: Sequence[Token]) -> bool:
    one = any(token.value == 1 and not token.has("lent") for token in of_kind(tokens, "number"))
    return one and not any("whole" in token.senses for token in tokens)


def _lists_stops(tokens: Sequence[Token], sequenced: bool) -> bool:
    """ "The stand first, the pharmacy after that" carries nothing from one to the other."""
    return (sequenced or any_has(tokens, "first", "last")) and not any(token.role == "from" for token in tokens)


def _one_stop(skill: Skill, args: Args) -> bool:
    """A route to one stop, with nothing else asked of it, is better read as going there."""
    lists = [args.get(argument.name, ()) for argument in skill.arguments if isinstance(argument, Stops)]
    return len(args) == 1 and any(len(stops) == 1 for stops in lists)


def missing_arguments(skill: Skill, args: Args) -> list[str]:
    asked = [
        argument.name
        for argument in skill.arguments
        if (argument.ask or isinstance(argument, Stops)) and argument.name not in args
    ]
    return [name for name in asked if not (name in skill.one_of and args.keys() & set(skill.one_of))]


def leftovers(tokens: Sequence[Token], used: set[Token]) -> tuple[tuple[Token, ...], tuple[Token, ...]]:
    left = [token for i, token in enumerate(tokens) if token not in used and not _needs_no_reason(tokens, i)]
    return tuple(token for token in left if not is_chatter(token)), tuple(filter(is_chatter, left))


def is_chatter(token: Token) -> bool:
    return token.plain or (token.kind == "word" and token.has("person"))


def _needs_no_reason(tokens: Sequence[Token], index: int) -> bool:
    token = tokens[index]
    if token.kind == "robot" or token.has("lent", "ranked"):
        return True
    if token.kind == "zone":
        return token.role not in ("to", "goal")
    if token.kind == "number":
        return token.value == 1 and (token.text.isalpha() or at(tokens, index + 1).has("cargo"))
    if token.kind != "word":
        return token.kind == "ordinal" and token.has("first")
    if token.has("all"):
        following = at(tokens, skipping(tokens, index + 1, 1, "determiner", "of", "from", "you"))
        return following.kind in ("robot", "number", "place", "cell") or token.has("everyone") or following.has("noun")
    if token.has("particle") and token.has("option") and not token.has("determiner"):
        return token.has("filler") or not any(t.has("option") and t is not token and not t.has("lent") for t in tokens)
    if (token.has("skill") and token.has("cargo")) or ("whole" in token.senses and not token.has("filler")):
        return False
    if token.has("option", "deed") and not token.has("filler"):
        return False
    return token.has(*IGNORED, "battery") or (token.has("person", "state", "reassure") and token.plain)


def _times(filling: Filling, goods: bool, matched: Sequence[Token]) -> int:
    """ "Twice", "three times", "two bales"."""
    tokens = filling.tokens
    for index, token in enumerate(tokens):
        counted = at(tokens, skipping(tokens, index + 1, 1, "more", "option", "adjective"))
        if token.has("twice") and not token.has("lent"):
            filling.used.add(token)
            return 2
        if token.kind != "number" or token in filling.used or token.has("lent") or not isinstance(token.value, int):
            continue
        things = counted in filling.used and counted.has("inflected") and not goods
        if (
            (counted.has("times") or things)
            and 1 <= token.value <= MOST_REPEATS
            and not any("whole" in t.senses for t in matched)
        ):
            filling.used.update((token, counted))
            return int(token.value)
    return 1


def _counts_goods(tokens: Sequence[Token], token: Token) -> bool:
    index = tokens.index(token)
    beside = (at(tokens, index - 1), at(tokens, index + 1))
    if token.kind == "stranger":
        return token.role == "at" and beside[0].has("of")
    return (token.kind == "number" or token.has("all")) and any(t.plain or t.has("cargo", "determiner") for t in beside)


def _idle(clauses: Sequence[Clause], used: set[Token], matched: Sequence[Token]) -> tuple[Token, ...]:
    """A further step that adds nothing to this one is a step of its own, as in "go to A and come back"."""
    idle: list[Token] = []
    seen = {sense for token in clauses[0].tokens for sense in token.senses} if clauses else set()
    for clause in clauses[1:]:
        verbs = [token for token in clause.tokens if token.is_verb]
        adds = clause.values or any(token in matched for token in clause.tokens) or clause.has("cargo")
        refers = any_has(clause.tokens, "it") or bool(of_kind(clauses[0].tokens, "text"))
        refers &= not clause.linked("then")
        if (
            verbs
            and clause.linked("and", "then")
            and not adds
            and not refers
            and all(len(v.senses & seen) > 0 for v in verbs)
        ):
            idle += verbs
        seen |= {sense for token in clause.tokens for sense in token.senses}
    return tuple(idle)
