"""Turns an operator's sentence into standing preferences, which every later recovery plan obeys."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from agents.incidents.phrases import Phrases, Vocabulary, folded, sentence
from agents.incidents.translatable import (
    joined,
)
from agents.incidents.wording import all_of, any_of
from memory.cases import new_id
from memory.preferences import Preference, Preferences
from robots.core.message import Message, msg
from robots.core.text import nearest_name
from robots.site.model import Site

NOTHING_LIFTED = msg("Nothing was lifted.")
_MOST_PLACES = 20
_NEVER_BANNED = {"land", "move", "escalate"}
_ELSEWHERE = re.compile(r"\b(?:in|inside|at|near|around|na|em) (?:the )?(?P<name>[a-z][\w -]{1,40})$", re.IGNORECASE)


@dataclass(frozen=True)
class Scope:
    """Where, and for which robots, a preference holds. An empty field means any."""

    zone: str = ""
    place: str = ""
    robot: str = ""
    kind: str = ""


@dataclass(frozen=True)
class PreferenceRequest:
    """An operator's sentence that bans skills, asks for them first, or lifts an earlier preference."""

    text: str
    stance: Literal["ban", "wish", "lift"]
    skills: tuple[str, ...]
    scopes: tuple[Scope, ...]
    lasting: bool
    """The words reach beyond one incident: they name a place, or say "never" or the like."""
    problem: Message | None = None
    """Why the preference cannot be kept."""


class PreferenceReader:
    """Recognises standing preferences in the words of one site."""

    def __init__(self, site: Site, phrases: Phrases) -> None:
        self._site, self._phrases = site, phrases
        self._scopes = Vocabulary(_scope_words(site))

    def read(self, text: str) -> PreferenceRequest | None:
        """Return the request, or None unless every word is accounted for, so that no order is taken for one."""
        said, phrases = sentence(text), self._phrases
        if "?" in text or phrases.take("stop", said)[0]:
            return None
        skills, rest = phrases.skills.take(said)
        if not skills or not set(skills) <= phrases.recovery_skills - _NEVER_BANNED:
            return None
        scopes, rest = self._scopes.take(rest)
        lasting = phrases.take("standing", rest)[0] or any(scope.zone for scope in scopes)
        stance, rest = self._stance(said, rest)
        if stance is None or (stance == "ban" and not lasting and not self._bans_a_noun(said)):
            return None
        request = PreferenceRequest(said, stance, skills, _combined(scopes), lasting or stance != "ban")
        if not (strange := phrases.unexplained(phrases.take("standing", rest)[1])):
            return request
        if (where := _ELSEWHERE.search(folded(said))) and set(strange) <= set(where["name"].split()):
            places = [name for zone in self._site.zones.values() for name in (zone.name, *zone.places)]
            return replace(request, lasting=True, problem=_no_such_place(where["name"], places))
        return None

    def _stance(self, said: str, rest: str) -> tuple[Literal["ban", "wish", "lift"] | None, str]:
        banned, without = self._phrases.take("ban", rest)
        # "não, reinicie" is a no and then an order.
        if banned and not re.match(r"\w+[,.!;:]", folded(said)):
            return "ban", without
        if self._bans_a_noun(said):
            return "ban", self._phrases.take("ban_noun", rest)[1]
        for stance in ("wish", "lift"):
            found, without = self._phrases.take(stance, rest)
            if found:
                return stance, without
        return None, rest

    def _bans_a_noun(self, said: str) -> bool:
        """Recognise a ban such as "no announcements". "no reset the sensors" may be a no and an order."""
        words = folded(said).split()
        for place in range(1, len(words)):
            lead, tail = " ".join(words[:place]), " ".join(words[place:])
            before = self._phrases.take("ban_noun", lead)[1]
            if lead[-1].isalpha() and before.endswith(" "):
                named, after = self._phrases.nouns.take(tail)
                if named and after.startswith(" ") and after == self._phrases.skills.take(tail)[1]:
                    return True
        return False


def _no_such_place(name: str, places: Sequence[str]) -> Message:
    problem, names = msg("the site has no place “{name}”.", name=name), sorted(places)
    if close := nearest_name(name, names):
        return joined([problem, msg("Did you mean `{name}`?", name=close)])
    shown = [*names[:_MOST_PLACES], *["…"] * (len(names) > _MOST_PLACES)]
    return joined([problem, msg("Choose from: {names}.", names=shown)])


def save_preference(request: PreferenceRequest, preferences: Preferences, operator: str, now_s: float) -> list[Message]:
    """Store the request in place of earlier ones on the same skills and scope, and return the reply's sentences."""
    if request.problem:
        return [msg("Not kept: {problem}", problem=request.problem)]
    scopes, skills = {tuple(vars(scope).values()) for scope in request.scopes}, set(request.skills)
    touched = [kept for kept in preferences.all() if not kept.retired and skills & set(kept.skills)]
    everywhere = request.stance == "lift" and request.scopes == (Scope(),)
    earlier = [kept for kept in touched if everywhere or kept.scope in scopes]
    for kept in earlier:
        left = tuple(skill for skill in kept.skills if skill not in skills)
        preferences.put(replace(kept, skills=left) if left else replace(kept, retired=True))
    if request.stance == "lift":
        texts = "; ".join(f"“{kept.text}”" for kept in earlier)
        lifted = msg("Lifted: {texts}.", texts=texts) if earlier else NOTHING_LIFTED
        return [lifted, *(msg("“{text}” still holds.", text=kept.text) for kept in touched if kept not in earlier)]
    wanted = request.stance == "wish"
    rules = [
        Preference(new_id(), now_s, operator, request.text, request.skills, wanted, **vars(s)) for s in request.scopes
    ]
    for rule in rules:
        preferences.put(rule)
    return [msg("Kept: {rules}.", rules=joined(map(described, rules), "; "))]


def described(rule: Preference) -> Message:
    """Say in words what a stored preference does."""
    if rule.wanted:
        parts = [msg("recovery plans try {skills} first", skills=all_of(rule.skills))]
    else:
        parts = [msg("recovery plans never propose {skills}", skills=any_of(rule.skills))]
    if rule.robot or rule.kind:
        parts.append(msg("for {robot}", robot=rule.robot) if rule.robot else msg("for {kind} robots", kind=rule.kind))
    if rule.place or rule.zone:
        parts.append(msg("near {place}", place=rule.place) if rule.place else msg("in {zone}", zone=rule.zone))
    return joined(parts)


def _scope_words(site: Site) -> Iterator[tuple[Scope, str]]:
    def spelt(name: str) -> str:
        return "[ _-]?".join(map(re.escape, re.split(r"[ _-]", folded(name))))

    for zone in site.zones.values():
        yield from ((Scope(zone.name), spelt(name)) for name in (zone.name, *zone.aliases))
        for place in zone.places.values():
            # A checkpoint called A is not the article.
            names = [
                spelt(name) if len(name) > 1 else f"checkpoint {spelt(name)}" for name in (place.name, *place.aliases)
            ]
            yield from ((Scope(zone.name, place.name), name) for name in names)
    for robot in site.robots.values():
        yield from ((Scope(robot=robot.id), spelt(name)) for name in (robot.id, *robot.aliases))
    for kind in {robot.kind.name: robot.kind for robot in site.robots.values()}.values():
        yield from ((Scope(kind=kind.name), spelt(noun) + "s?") for noun in kind.nouns)


def _combined(named: tuple[Scope, ...]) -> tuple[Scope, ...]:
    """Pair each robot or kind with each place. A zone named beside one of its places only says where that is."""
    narrowed = {scope.zone for scope in named if scope.place}
    wheres = [scope for scope in named if scope.place or (scope.zone and scope.zone not in narrowed)] or [Scope()]
    whos = [scope for scope in named if not scope.zone] or [Scope()]
    return tuple(Scope(where.zone, where.place, who.robot, who.kind) for where, who in product(wheres, whos))
