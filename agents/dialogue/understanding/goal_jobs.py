"""Orders for a workspace as a whole, and questions about them, by the phrases that its kind gives for each job."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from agents.dialogue.meaning import Answer, Meaning, No, Order, Situation, Unclear, Understood, Unsupported
from agents.dialogue.understanding.goal_words import spell
from agents.dialogue.understanding.goals import crew_named, progress_lines
from agents.dialogue.understanding.language import entries
from agents.dialogue.understanding.lexicon import Key, Lexicon
from agents.dialogue.understanding.normalise import Word, normalise
from agents.dialogue.understanding.phrasebook import Phrasebook
from agents.dialogue.understanding.reading import Reader
from agents.dialogue.understanding.spelling import one_edit_apart
from agents.dialogue.understanding.tokens import of_kind
from agents.fleet.goals.goal import Goal
from agents.fleet.jobs.drafting import newest_survey
from robots.message import msg
from robots.site.model import Site
from robots.workspace import WorkJob

MOST_LISTED = 4
_SHORTEST_RESPELT = 5
_PASSED_IN_GRAMMAR = (
    "determiner",
    "please",
    "thanks",
    "now",
    "wish",
    "hesitation",
    "greeting",
    "everyone",
    "correction",
)
_PASSED_IN_GOALS = ("all", "each", "finish", "from", "to", "at", "using", "goal", "around")


@dataclass(frozen=True)
class _Match:
    zone: str
    job: WorkJob
    language: str
    matched: int
    strange: tuple[Word, ...]
    """Words that would change the job, if they meant anything."""
    plain: bool
    """The phrase's words came in its order, and none tells of the past."""
    finishes: bool


def with_jobs(
    site: Site, books: Mapping[str, Phrasebook], text: str, situation: Situation, otherwise: Callable[[], Understood]
) -> Understood:
    """`otherwise` reads every sentence that is not about a job."""
    matches = [m for code, book in books.items() for m in _matches(Reader(site, book, text), code)]
    if not matches:
        return otherwise()
    best = min(matches, key=_doubt)
    reader = Reader(site, books[best.language], text)
    said = spell(text, reader.book.lexicon)
    robots = [robot for token in of_kind(said.tokens, "robot") for robot in token.value]
    if best.strange or len(robots) == 1:
        other = otherwise()
        if isinstance(other.meaning, Order | Goal) or (best.strange and not other.lost and "?" not in said.letters):
            return other
    if "?" in said.letters or (not best.plain and "H" in said.letters):
        return Understood(_how_it_stands(best, situation), best.language)
    if "n" in said.letters.replace("nR", "").replace("n*R", ""):
        nothing = Answer((msg("All right. Nothing will be done."),))
        return Understood(No() if situation.card else nothing, best.language)
    if best.strange or not (best.plain or best.finishes):
        return Understood(_near_miss(best, text), best.language, sure=False)
    zones = list(dict.fromkeys(match.zone for match in matches if _doubt(match) == _doubt(best)))
    named = {t.value for t in of_kind(said.tokens, "zone")} | {site.robots[robot].zone.name for robot in robots}
    if not (zones := [zone for zone in zones if zone in named] if named else _selected(zones, site, situation)):
        elsewhere = msg("That is a job of {zone}: {job}.", zone=best.zone, job=best.job.title)
        return Understood(Unsupported((elsewhere,)), best.language)
    if zones[1:]:
        return Understood(Unclear(msg("Give the order again with its zone: {zones}.", zones=zones)), best.language)
    job = next(match.job for match in matches if match.zone == zones[0] and _doubt(match) == _doubt(best))
    crew = crew_named(said, reader)
    meaning: Meaning = Goal(job.title, zones[0], (), crew, job.name) if isinstance(crew, tuple) else crew
    return Understood(meaning, best.language)


def _doubt(match: _Match) -> tuple[int, int, bool]:
    return len(match.strange), -match.matched, not match.plain


def _selected(zones: list[str], site: Site, situation: Situation) -> list[str]:
    return [zone for zone in zones if situation.selected in site.robots_in(zone)] or zones


def _near_miss(match: _Match, text: str) -> Unclear:
    why = msg("That sounds like a goal, but I could not follow it.")
    if match.strange:
        words = " ".join(text[word.start : word.end] for word in match.strange)
        why = msg("That sounds like a goal, but I have no use for “{words}”.", words=words)
    return Unclear(msg("{why} Say, for example: {example}.", why=why, example=match.job.title))


def _how_it_stands(match: _Match, situation: Situation) -> Answer:
    """By the state of the things, whatever the last goal reported."""
    for goal in situation.goals:
        if (goal.zone, goal.title, goal.outcome) == (match.zone, match.job.title, None):
            return Answer(tuple(progress_lines(goal)))
    scenes = [scene for scene in situation.scenes.values() if scene.zone.name == match.zone and scene.fresh]
    if (survey := newest_survey(scene.state for scene in scenes)) is None:
        return Answer((msg("No robot in {zone} is heard, so I cannot tell.", zone=match.zone),))
    if not (unmet := survey.unmet(match.job.name)):
        return Answer((msg("That is done already: {goal}.", goal=match.job.title),))
    more = [msg("and {count} more", count=len(unmet) - MOST_LISTED)] * (len(unmet) > MOST_LISTED)
    return Answer((msg("That is still to do: {goal}.", goal=match.job.title), *unmet[:MOST_LISTED], *more))


def _matches(reader: Reader, code: str) -> Iterator[_Match]:
    lexicon = reader.book.lexicon
    jobs = [(zone.name, job) for zone in reader.site.zones.values() if zone.layout for job in zone.layout.jobs]
    words = [word for word in normalise(reader.text, lexicon.language.rewrites) if word.text.isalnum()] if jobs else []
    for zone, job in jobs:
        phrases = [_slots(phrase, lexicon) for phrase in job.phrases.get(code, ())]
        for slots in phrases:
            required = [slot for slot, optional in slots if not optional]
            if (places := _places(required, words, lexicon)) is None:
                continue
            said = spell(reader.text, lexicon)
            known = [t for t in said.tokens if t.label in ("R", "Z", "m") or (t.label == "n" and "R" in said.letters)]
            rest = [
                w for n, w in enumerate(words) if n not in places and not any(t.start <= w.start < t.end for t in known)
            ]
            own = frozenset().union(*(slot for phrase in phrases for slot, _ in phrase))
            strange = tuple(word for word in _not_passed(rest, lexicon) if not _is(word.text, own, lexicon, told=True))
            orders = _is(words[places[0]].text, required[0], lexicon, told=False)
            finishes = "F" in said.letters or not {w.text for w in rest}.isdisjoint(_beginnings(lexicon))
            yield _Match(zone, job, code, len(places), strange, orders and places == sorted(places), finishes)


def _slots(phrase: str, lexicon: Lexicon) -> list[tuple[frozenset[str], bool]]:
    """The forms that each word of a phrase may take, and whether it may be left out."""
    small = {
        *_entries(lexicon, lexicon.language.grammar, ("determiner",)),
        *_entries(lexicon, lexicon.language.goals, ("from", "to", "at", "using")),
    }
    slots = []
    for part in phrase.split():
        words = [word for option in part.removesuffix("?").split("|") for word in lexicon.key(option)]
        forms = frozenset(form for word in words for form in _forms(word, lexicon, told=False))
        slots.append((forms, part.endswith("?") or all((word,) in small for word in words)))
    return slots


def _places(required: Sequence[frozenset[str]], words: Sequence[Word], lexicon: Lexicon) -> list[int] | None:
    places: list[int] = []
    for slot in required:
        found = [n for n, word in enumerate(words) if n not in places and _is(word.text, slot, lexicon, told=True)]
        if not found:
            return None
        places.append(next((n for n in found if n > max(places, default=-1)), found[0]))
    return places or None


def _is(word: str, slot: frozenset[str], lexicon: Lexicon, *, told: bool) -> bool:
    if not slot.isdisjoint(_forms(word, lexicon, told=told)):
        return True
    inflected = not slot.isdisjoint(_forms(word, lexicon, told=True))
    mistyped = len(word) >= _SHORTEST_RESPELT and word not in lexicon.words and not inflected
    return mistyped and any(one_edit_apart(word, form) for form in slot)


def _forms(word: str, lexicon: Lexicon, *, told: bool) -> set[str]:
    """`told`: also as a form that tells of something, such as "sorted"."""
    language = lexicon.language
    endings = [(e, bases) for e, bases in language.endings.items() if told or e.endswith("s")]
    forms = {word}
    for ending, bases in (*language.moods.items(), *endings):
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 2:
            forms |= {stem + base.strip() for base in bases.split(",")} | {stem[: -1 if stem[-1] == stem[-2] else None]}
    return forms


def _not_passed(words: Sequence[Word], lexicon: Lexicon) -> Iterator[Word]:
    texts, index = tuple(word.text for word in words), 0
    while index < len(words):
        length = max((len(key) for key in _passed(lexicon) if texts[index : index + len(key)] == key), default=0)
        if not length and not any((form,) in _passed(lexicon) for form in _forms(texts[index], lexicon, told=False)):
            yield words[index]
        index += length or 1


@lru_cache(maxsize=16)
def _passed(lexicon: Lexicon) -> frozenset[Key]:
    language = lexicon.language
    grammar = _entries(lexicon, language.grammar, _PASSED_IN_GRAMMAR)
    return frozenset((*grammar, *_entries(lexicon, language.goals, (*_PASSED_IN_GOALS, "begin"))))


def _beginnings(lexicon: Lexicon) -> set[str]:
    """Words after which "sorted" and "sorting" order it: "get them sorted", "start sorting"."""
    return {key[0] for key in _entries(lexicon, lexicon.language.goals, ("begin",))}


def _entries(lexicon: Lexicon, table: Mapping[str, str], names: Sequence[str]) -> Iterator[Key]:
    return (lexicon.key(entry) for name in names for entry in entries(table.get(name, "")))
