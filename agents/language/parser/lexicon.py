"""Builds the vocabulary of one site in one language, from the language's words and the site's names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from agents.language.parser import spelling
from agents.language.parser.language import Language, entries
from agents.language.parser.normalise import is_numeral, spelled
from agents.language.parser.storage import storage_in
from agents.language.parser.tokens import Token
from robots.site.model import Site
from robots.site.robot import Robot, Skill
from robots.site.zone import Zone
from robots.skills.arguments import Choice, Flag, Index, PlaceName, Quantity

SLOT = re.compile(r"\{(\w+)\}")
STOP = "stop"
_CRIES = "cries"
Key = tuple[str, ...]
_MARKS = {"comma": ",:()", "period": ".;!?", "asking": "?", "and": "&+", "per": "/", "at": "@", "to": ">"}


def skills_of(site: Site) -> list[Skill]:
    """One of each declaration, with those that the site has switched off, so that they can be refused by name."""
    skills = (s for robot in site.robots.values() for s in (*robot.skills.values(), *robot.kind.skills))
    return list({id(skill): skill for skill in skills if not skill.by_person}.values())


class Lexicon:
    def __init__(self, site: Site, language: Language, *, english: bool) -> None:
        self.language = language
        self.known: dict[Key, Token] = {}
        self.labels: set[str] = set()
        """What the site's skills count, such as aisles."""
        self.numbers: dict[str, int] = {}
        """By robot id, the number that it ends in."""
        self.misheard = {
            self.key(heard): meant for meant, listed in language.misheard.items() for heard in entries(listed)
        }
        self.cries = frozenset(self.key(language.grammar.get(_CRIES, ""))) - {","}
        """Words for stop that are known even when mistyped. They may be another language's, so they are not listed."""
        self._add_language(language)
        self.own_words = self.words = self._words()
        for head in language.synonyms:
            self._add(head, senses=[head], tags=["borrowed"] * (not english and self.key(head) not in self.known))
        for skill in skills_of(site):
            self._add_skill(skill, english=english)
        self.own_words = self._words() if english else self.own_words
        """They show that a sentence is in this language. Skills are declared in English, and others only borrow it."""
        self.own_words |= frozenset(self.key(" ".join((*language.routes.values(), *language.goals.values()))))
        for zone in site.zones.values():
            self._add_zone(zone)
        for name, aliases in _off_the_map(site).items():
            for said in (*aliases, name):
                self._add(said, kind="place", value=name)
        self._add_robots(site.robots.values())
        self.names = {"".join(k): k for k, t in self.known.items() if t.kind in ("robot", "place", "zone")}
        self.name_words = frozenset(self.key(" ".join(_names_of(site))))
        """They say nothing of a sentence's language."""
        for key, token in list(self.known.items()):
            if len(key) > 1 and (token.senses or token.kind != "word") and len("".join(key)) > 3:
                self.known.setdefault(("".join(key),), token)
        self.words = self._words()
        self.starts = frozenset(key[:length] for key in self.known for length in range(1, len(key) + 1))
        self._spellings = sorted(word for word in self.words if word.isalpha())
        self._name_sounds: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            self._name_sounds[spelling.sound(name)].append(name)

    def key(self, text: str) -> Key:
        return spelled(text.replace("_", " "), self.language.rewrites)

    def add_idiom(self, text: str) -> None:
        """Read these words as one from now on, with or without their articles."""
        key = self.key(text)
        bare = tuple(word for word in key if not self.known.get((word,), Token(word)).has("determiner"))
        for each in (key, bare):
            self.known.setdefault(each, Token(" ".join(key)))
            self.starts |= {each[:length] for length in range(1, len(each) + 1)}

    def base_forms(self, word: str) -> Iterator[tuple[str, bool]]:
        """The known words that this may be a form of, and whether the form tells of something and orders nothing."""
        for table, inflected in ((self.language.moods, False), (self.language.endings, True)):
            for ending, bases in table.items():
                if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 1:
                    forms = [stem + base.strip() for base in bases.split(",")] + [stem[:-1]] * (stem[-1] == stem[-2])
                    yield from ((form, inflected) for form in forms if form in self.words and len(form + ending) > 3)

    def respelled(self, word: str) -> str | None:
        if self._hides_a_stop(word):
            return STOP
        found = spelling.nearest(word, self._spellings)
        useful = [each for each in found if (token := self.known.get((each,))) is None or _matters(token)] or found
        senses = {sense for each in useful if (t := self.known.get((each,))) for sense in t.senses}
        useful = [w for w in useful if w in senses or not (t := self.known.get((w,))) or t.senses.isdisjoint(useful)]
        meanings = {(t.kind, t.value, t.senses - {t.text}) if (t := self.known.get((w,))) else None for w in useful}
        if len(meanings - {None}) > 1:
            return None
        return max(useful, key=lambda each: (each,) in self.known, default=None)

    def _hides_a_stop(self, word: str) -> bool:
        """One slip away from it, or typed with no space beside other words: "dtop", "stopall"."""
        rest = [part for part in word.split(STOP) if part]
        glued = STOP in word and all(part in self.words for part in rest)
        return (STOP,) in self.known and (glued or spelling.one_edit_apart(word, STOP))

    def siblings(self, robots: Iterable[str], number: float) -> tuple[str, ...]:
        """The robots that have this number and are otherwise named like these."""
        families = {self.key(robot)[:-1] for robot in robots}
        return tuple(robot for robot, own in self.numbers.items() if own == number and self.key(robot)[:-1] in families)

    def names_by_sound(self, word: str) -> list[str]:
        return self._name_sounds.get(spelling.sound(word), [])

    def _words(self) -> frozenset[str]:
        return frozenset(word for key in self.known for word in key)

    def _add(self, text: str, senses: Iterable[str] = (), tags: Iterable[str] = (), **fields: Any) -> None:
        if key := self.key(text):
            old = self.known.get(key, Token(" ".join(key)))
            self.known[key] = replace(old, senses=old.senses.union(senses), tags=old.tags.union(tags), **fields)

    def _add_language(self, language: Language) -> None:
        for tag, marks in _MARKS.items():
            for mark in marks:
                self._add(mark, tags=[tag])
        for tag, listed in language.grammar.items():
            for entry in listed.split() if tag == "common" else entries(listed) * (tag != _CRIES):
                self._add(entry, tags=[tag])
        for head, listed in language.synonyms.items():
            for entry in entries(listed):
                self._add(entry, senses=[head])
        for listed, number in language.numbers.items():
            self._add_each(listed, kind="number", value=number)
        for listed, rank in language.ordinals.items():
            self._add_each(listed, kind="ordinal", value=rank)
        for listed, (factor, unit) in language.units.items():
            for entry in entries(listed):
                self._add(entry, tags=["unit"], label=f"{factor} {unit}")

    def _add_each(self, listed: str, **fields: Any) -> None:
        for entry in entries(listed):
            self._add(entry, **fields)

    def _add_skill(self, skill: Skill, *, english: bool) -> None:
        own = entries(self.language.phrases.get(skill.name, ""))
        for key in (self.key(phrase) for phrase in (*skill.phrases, *own) if not SLOT.search(phrase)):
            # Word by word, nothing would be left of "get out of the way".
            if key[2:] and all(self.known.get((word,), Token(word)).has("filler") for word in (key[0], key[-1])):
                self._add(" ".join(key))
        for word in self.key(SLOT.sub(" ", " ".join((*skill.phrases, *own)))):
            forms = [word, *(base for base, _ in self.base_forms(word))]
            if not any((form,) in self.known for form in forms) and not is_numeral(word):
                self._add(word, tags=["borrowed"] * (not english and word not in self.own_words))
        units = {unit for _, unit in self.language.units.values()}
        for argument in skill.arguments:
            if isinstance(argument, Index | Flag) or (isinstance(argument, Quantity) and argument.default):
                self._add(argument.name, senses=[argument.name])
            if isinstance(argument, Index):
                self.labels.add(argument.name)
            elif isinstance(argument, Choice):
                for option in argument.options:
                    self._add(option, senses=[option])
            elif isinstance(argument, Quantity) and argument.unit not in units:
                for name in (argument.unit, argument.unit.removesuffix("s")):
                    self._add(name, tags=["unit"], label=f"1 {argument.unit}")

    def _add_zone(self, zone: Zone) -> None:
        for name in (zone.name, *zone.aliases):
            self._add(name, kind="zone", value=zone.name)
        uses: dict[str | None, str] = dict.fromkeys(zone.chargers[:1], "charger")
        if storage := storage_in(zone):
            uses |= {storage.truck.name: "truck", storage.rest: "rest"}
        for place in zone.places.values():
            use = [uses[place.name]] if place.name in uses else []
            for name in (*(n for u in use for n in entries(self.language.synonyms.get(u, ""))), *place.aliases):
                self._add(name, use, kind="place", value=place.name)
        for name in zone.places:
            self._add(name, [uses[name]] if name in uses else [], kind="place", value=name)

    def _add_robots(self, robots: Iterable[Robot]) -> None:
        groups: dict[Key, dict[str, None]] = defaultdict(dict)
        names: dict[Key, str] = {}
        for robot in robots:
            *family, last = self.key(robot.id) or ("",)
            if family and last.isdecimal():
                self.numbers[robot.id] = int(last)
                groups[tuple(family)][robot.id] = None
            else:
                names[self.key(robot.id)] = robot.id
            names |= {self.key(alias): robot.id for alias in robot.aliases}
            for noun in (*robot.kind.nouns, *entries(self.language.nouns.get(robot.kind.name, ""))):
                groups[self.key(noun)][robot.id] = None
            for noun in entries(self.language.grammar.get("robot", "")):
                groups[self.key(noun)][robot.id] = None
        named: Mapping[Key, Iterable[str]] = {**groups, **{key: [robot] for key, robot in names.items()}}
        for key, ids in named.items():
            generic = self.known[key].tags & {"robot"} if key in self.known else frozenset()
            if key:
                self.known[key] = Token(" ".join(key), kind="robot", value=tuple(ids), tags=generic)


def _matters(token: Token) -> bool:
    return token.kind != "word" or bool(token.senses) or token.has("stop", "not", "unit", "battery") or not token.tags


def _off_the_map(site: Site) -> dict[str, tuple[str, ...]]:
    """What skills name besides places, such as the things in a workspace."""
    robots = [robot for robot in site.robots.values() if robot.zone.layout]
    arguments = [(robot, a) for robot in robots for skill in robot.skills.values() for a in skill.arguments]
    return {n: aliases for robot, a in arguments if isinstance(a, PlaceName) for n, aliases in a.names(robot).items()}


def _names_of(site: Site) -> Iterator[str]:
    yield from _off_the_map(site)
    yield from site.robots
    yield from (robot.kind.nouns[0] for robot in site.robots.values())
    yield from (place for zone in site.zones.values() for place in zone.places)
