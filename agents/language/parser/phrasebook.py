"""Compiles the skills' declared phrases into patterns that match a clause in any word order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from agents.language.parser.declared_phrases import add_idioms
from agents.language.parser.language import entries
from agents.language.parser.lexicon import SLOT, STOP, Lexicon, skills_of
from agents.language.parser.roles import with_roles
from agents.language.parser.route_words import RouteWords
from agents.language.parser.tagging import tag
from agents.language.parser.tokens import PREPOSITIONS, Role, Token, at, skipping
from robots.site.model import Site
from robots.site.robot import Argument, Skill
from robots.skills.arguments import Choice, Flag, Index, MapCell, PlaceName, Stops, Words

_LOCATED = (PlaceName, MapCell, Stops, Index)


@dataclass(frozen=True)
class Pattern:
    skill: Skill
    words: tuple[tuple[str, Role], ...]
    """Each must be in the clause. A place among them, such as the truck, has the role that the phrase gives it."""
    slots: Mapping[str, Role]
    verb: str | None
    lead_in: str | None = None
    """The word that free text follows."""
    short: bool = False
    """That text is a noun, as the article before its slot shows."""

    @property
    def senses(self) -> frozenset[str]:
        return frozenset(sense for sense, _ in self.words)


class Phrasebook:
    def __init__(self, site: Site, lexicon: Lexicon, english: "Phrasebook | None" = None) -> None:
        """Another language's words stand for English ones, so the English patterns serve it as well as its own."""
        self.lexicon = lexicon
        self.route_words = RouteWords(lexicon)
        skills = {skill.name: skill for skill in skills_of(site) if skill.name != STOP}
        self.patterns: list[Pattern] = list(english.patterns) if english else []
        self.options: dict[str, set[str]] = defaultdict(set)
        """By argument name, over every skill: what one robot lacks is then refused, and not passed over."""
        self.names: dict[tuple[str, str], set[str]] = defaultdict(set)
        """By skill and argument, for a workspace, where a thing and an area are not to be taken for each other."""
        for robot in (robot for robot in site.robots.values() if robot.zone.layout):
            for skill in robot.skills.values():
                for named in (argument for argument in skill.arguments if isinstance(argument, PlaceName)):
                    self.names[skill.name, named.name].update(named.names(robot))
        phrases: dict[tuple[str, str], None] = {}
        for skill in skills_of(site):
            declared = () if english else skill.phrases
            phrases |= {
                (skill.name, p): None for p in (*declared, *entries(lexicon.language.phrases.get(skill.name, "")))
            }
            for argument in skill.arguments:
                self.options[argument.name].update(offered_options(argument, skill))
        self.declared = [(skills[name], phrase) for name, phrase in phrases if name in skills]
        add_idioms(lexicon, (phrase for _, phrase in self.declared))
        self.patterns += [_compiled(phrase, skill, lexicon) for skill, phrase in self.declared]
        self.skills = skills
        self.vocabulary: dict[str, set[tuple[str, Role]]] = defaultdict(set)
        for pattern in self.patterns:
            self.vocabulary[pattern.skill.name].update(pattern.words)
        flags = {a.name for skill in skills.values() for a in skill.arguments if isinstance(a, Flag)}
        self._options = {option for options in self.options.values() for option in options}
        self._verbs = {pattern.verb for pattern in self.patterns}
        self._words = {sense for pattern in self.patterns for sense in pattern.senses}
        self._words |= self._options | flags | {f"not {flag}" for flag in flags}
        self.goods = {p.skill.name for p in self.patterns if "parcel" in p.senses}
        """The skills that carry whatever the operator names."""

    def names_another(self, word: str, skill: str) -> bool:
        """ "Load" can stand for "take", but it is a skill's own name first."""
        return (
            word in self.skills
            and word != skill
            and not any(word == sense for sense, _ in self.vocabulary[skill])
            and word not in ("move", "turn")
        )

    def marked(self, tokens: Iterable[Token]) -> list[Token]:
        return [self._marked(token) for token in tokens]

    def _marked(self, token: Token) -> Token:
        if token.kind != "word" or token.senses.isdisjoint(self._words):
            return token
        tags = ["skill"] + ["option"] * bool(token.senses & self._options)
        grammatical = token.has("cargo", "noun", *PREPOSITIONS)
        return token.tagged(*tags, *["verb"] * (bool(token.senses & self._verbs) and not grammatical))


def offered_options(argument: Argument, skill: Skill) -> tuple[str, ...]:
    """An optional choice that no phrase has a slot for is never filled by a word that happens to be there."""
    slotted = any(argument.name in SLOT.findall(phrase) for phrase in skill.phrases)
    return argument.options if isinstance(argument, Choice) and (argument.ask or slotted) else ()


def _compiled(phrase: str, skill: Skill, lexicon: Lexicon) -> Pattern:
    arguments = {argument.name: argument for argument in skill.arguments}
    tokens: list[Token] = []
    for index, part in enumerate(SLOT.split(phrase)):
        if index % 2 == 0:
            tokens += map(_nameless, tag(part, lexicon))
        elif part in arguments:
            kind = arguments[part]
            located = "index" if isinstance(kind, Index) else "place" if isinstance(kind, _LOCATED) else "text"
            tokens.append(Token(part, kind=located, tags=frozenset({"slot"})))  # type: ignore[arg-type]
    tokens = with_roles(tokens)
    words = tuple((_sense(token), token.role) for i, token in enumerate(tokens) if _counts(tokens, i))
    slots: dict[str, Role] = {}
    pattern = Pattern(
        skill,
        words,
        slots,
        _sense(tokens[0]) if words and _counts(tokens, 0) and not tokens[0].has("determiner") else None,
    )
    for index, token in enumerate(tokens):
        if not token.has("slot"):
            continue
        follows = token.kind == "index" and at(tokens, index - 1).kind == "index"
        slots[token.text] = slots[tokens[index - 1].text] if follows else token.role
        if isinstance(arguments[token.text], Words):
            lead_in = at(tokens, skipping(tokens, index - 1, -1, "determiner"))
            pattern = replace(pattern, lead_in=_sense(lead_in), short=at(tokens, index - 1).has("determiner"))
    return pattern


def _nameless(token: Token) -> Token:
    """A phrase was written before the site's names were known, so "a" in it is no checkpoint."""
    if token.kind == "word" or (token.kind == "place" and token.senses):
        return token
    return replace(token, kind="word", tags=frozenset(["determiner"] * (len(token.text) == 1)))


def _sense(token: Token) -> str:
    return token.text if token.kind == "word" else min(token.senses, default=token.text)


def _counts(tokens: Sequence[Token], index: int) -> bool:
    token = tokens[index]
    if token.has("slot"):
        return False
    following = at(tokens, skipping(tokens, index + 1, 1, "determiner"))
    if token.has(*PREPOSITIONS, "avoid"):
        introduces = following.has("slot") or following.kind == "place"
        return token.has("with") or not (introduces or token.has("of", "for", "to"))
    return not token.has("determiner", "it", "and", "comma", "light") or "whole" in token.senses
