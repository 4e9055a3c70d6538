"""Reads orders for a work cell as a whole, and questions about them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from agents.dispatch.workcells.drafting import newest_survey
from agents.language.meaning import Answer, DialogueContext, Meaning, No, Order, ParseResult, Unclear, Unsupported
from agents.language.parser.dialogue_state import Asked
from agents.language.parser.goal_words import spell
from agents.language.parser.goals import crew_named, progress_lines
from agents.language.parser.job_phrases import JobPhraseMatch, asks_who, best_match
from agents.language.parser.phrasebook import Phrasebook
from agents.language.parser.reading import ClauseReader
from agents.language.parser.route_words import Spelling
from agents.language.parser.tagging import tag
from agents.language.parser.thing_questions import locate_things, names_a_sort
from agents.language.parser.tokens import of_kind
from agents.safety.envelope import Goal
from robots.core.message import Message, msg
from robots.core.workspace import Survey, WorkJob
from robots.site.model import Site

MOST_LISTED, MOST_THINGS = 4, 8
_OF_PLACE = frozenset({"position", "places", "stock", "status"})


@dataclass(frozen=True)
class _Reading:
    zone: str
    job: WorkJob
    language: str
    match: JobPhraseMatch


def with_jobs(
    site: Site,
    books: Mapping[str, Phrasebook],
    text: str,
    situation: DialogueContext,
    otherwise: Callable[[], ParseResult],
) -> ParseResult:
    """`otherwise` reads every sentence that is not about a job. The letters are those of `goal_words`."""
    readings = [
        _Reading(zone.name, job, language, match)
        for zone in site.zones.values()
        for job in (zone.layout.jobs if zone.layout else ())
        for language, book in books.items()
        if (match := best_match(job, text, book.lexicon, language))
    ]
    if not readings:
        return _about_things(site, books, text, situation, otherwise())
    best = min(readings, key=lambda reading: reading.match.doubt)
    match, reader = best.match, ClauseReader(site, books[best.language], text)
    said = spell(text, reader.book.lexicon)
    asks = ("?" in said.letters and not match.polite) or ("H" in said.letters and not match.orders)
    if match.strange or [len(token.value) for token in of_kind(said.tokens, "robot")] == [1]:
        other = otherwise()
        if isinstance(other.meaning, Order) and _beside_another(best, text, books[best.language]):
            return ParseResult(Unclear(msg("A job is ordered by itself: {job}.", job=best.job.title)), best.language)
        if isinstance(other.meaning, Order | Goal) or (match.strange and not (other.lost or asks)):
            return other
    if asks:
        return ParseResult(_how_it_stands(best.zone, best.job, situation), best.language)
    if re.search(r"n(?!w?\*?R)", said.letters):
        nothing = Answer((msg("All right. Nothing will be done."),))
        return ParseResult(No() if situation.card else nothing, best.language)
    if match.strange or not match.orders:
        return ParseResult(_near_miss(best, text), best.language, sure=False)
    jobs = {reading.zone: reading.job for reading in reversed(readings) if reading.match.doubt == match.doubt}
    return ParseResult(_ordered(jobs, said, reader, situation), best.language)


def _beside_another(reading: _Reading, text: str, book: Phrasebook) -> bool:
    """One clause orders the job and the rest something else, so a reading with no job in it has dropped a part."""
    cuts = [token for token in tag(text, book.lexicon) if token.has("and", "then", "comma", "period")]
    spans = zip((0, *(cut.end for cut in cuts)), (*(cut.start for cut in cuts), len(text)), strict=True)
    parts = (best_match(reading.job, text[start:end], book.lexicon, reading.language) for start, end in spans)
    return bool(reading.match.strange) and any(part and part.orders and not part.strange for part in parts)


def _ordered(jobs: Mapping[str, WorkJob], said: Spelling, reader: ClauseReader, situation: DialogueContext) -> Meaning:
    """`jobs` are by zone."""
    site, crew = reader.site, crew_named(said, reader)
    if not isinstance(crew, tuple):
        return crew
    named = {token.value for token in of_kind(said.tokens, "zone")} or {site.robots[r].zone.name for r in crew}
    zones = [zone for zone in site.zones if zone in jobs and zone in (named or jobs)]
    zones = [zone for zone in zones if not crew or set(crew) & set(site.robots_in(zone))]
    zones = [zone for zone in zones if situation.selected in site.robots_in(zone)] or zones
    if not zones:
        zone, job = next(iter(jobs.items()))
        return Unsupported((msg("That is a job of {zone}: {job}.", zone=zone, job=job.title),))
    if zones[1:]:
        return Unclear(msg("Give the order again with its zone: {zones}.", zones=zones))
    robots = tuple(robot for robot in crew if robot in site.robots_in(zones[0]))
    return Goal(jobs[zones[0]].title, zones[0], (), robots, jobs[zones[0]].name)


def _near_miss(reading: _Reading, text: str) -> Unclear:
    why = msg("That sounds like a goal, but I could not follow it.")
    if strange := reading.match.strange:
        words = " ".join(text[word.start : word.end] for word in strange)
        why = msg("That sounds like a goal, but I have no use for “{words}”.", words=words)
    return Unclear(msg("{why} Say, for example: {example}.", why=why, example=reading.job.title))


def _about_things(
    site: Site, books: Mapping[str, Phrasebook], text: str, situation: DialogueContext, other: ParseResult
) -> ParseResult:
    """A question that names what lies in a workspace is answered from its view."""
    asked = other.meaning.note if isinstance(other.meaning, Answer) else None
    of_place = isinstance(asked, Asked) and _OF_PLACE.intersection(asked.topics)
    unsure = not other.sure and isinstance(other.meaning, Answer)
    if not (of_place or unsure or (other.lost and asks_who(text, books[other.language].lexicon))):
        return other
    for zone in site.zones.values():
        if zone.layout and (survey := _survey(zone.name, situation)):
            if lines := locate_things(text, view := survey.view()):
                return ParseResult(Answer(_some(lines, MOST_THINGS)), other.language)
            if unsure and names_a_sort(text, view):
                answers = (_how_it_stands(zone.name, job, situation) for job in zone.layout.jobs)
                return replace(other, meaning=Answer(tuple(line for answer in answers for line in answer.lines)))
    return other


def _survey(zone: str, situation: DialogueContext) -> Survey | None:
    return newest_survey(scene.state for scene in situation.scenes.values() if scene.zone.name == zone and scene.fresh)


def _how_it_stands(zone: str, job: WorkJob, situation: DialogueContext) -> Answer:
    """By the state of the things, whatever the last goal reported."""
    for goal in situation.goals:
        if (goal.zone, str(goal.title)) == (zone, str(job.title)) and goal.is_under_way:
            return Answer(tuple(progress_lines(goal)))
    if (survey := _survey(zone, situation)) is None:
        return Answer((msg("No robot in {zone} is heard, so I cannot tell.", zone=zone),))
    if not (unmet := survey.unmet(job.name)):
        return Answer((msg("That is done already: {goal}.", goal=job.title),))
    return Answer((msg("That is still to do: {goal}.", goal=job.title), *_some(unmet, MOST_LISTED)))


def _some(lines: tuple[Message, ...], most: int) -> tuple[Message, ...]:
    return (*lines[:most], *[msg("and {count} more", count=len(lines) - most)] * (len(lines) > most))
