"""Reads orders for a work cell's jobs, and answers questions about them and about the things that lie there."""

from collections.abc import Sequence

from agents.dispatch.workcells.drafting import newest_survey
from agents.language.meaning import Answer, DialogueContext, Unclear
from agents.language.parser.clauses import Clause
from agents.language.parser.context import ParseContext, Unsettled, asking
from agents.language.parser.goals import at_most, crew_of, progress_lines, zone_for
from agents.language.parser.steps import use_of
from agents.language.parser.thing_questions import locate_things
from agents.safety.envelope import Goal
from robots.core.message import msg
from robots.core.workspace import Survey, WorkJob
from robots.site.zone import Zone

MOST_LISTED, MOST_THINGS = 4, 8
_OF_THE_ORDER = ("robot", "without", "every", "any", "it", "now", "high", "low", "normal", "start", "repeat", "all")


def _jobs(clause: Clause, context: ParseContext) -> list[tuple[Zone, WorkJob]]:
    """List the zones that have the job which a clause names."""
    use = use_of(clause)
    zones = context.site.zones.values() if use and use.declaration.zone else ()
    jobs = ((zone, job) for zone in zones for job in (zone.layout.jobs if zone.layout else ()))
    return [(zone, job) for zone, job in jobs if use and job.name == use.declaration.name]


def goal_of(frames: Sequence[Clause], context: ParseContext) -> Goal | None:
    """Return the goal, if a frame orders a job. A word with no use might change the job, so it is asked about."""
    if not (found := next(filter(None, (_jobs(frame, context) for frame in frames)), None)):
        return None
    frame, (_, job) = frames[0], found[0]
    if frames[1:]:
        raise asking(msg("A job is ordered by itself: {job}.", job=job.title))
    if strange := _strange_words(frame, job, context):
        why = msg("That sounds like a goal, but I have no use for “{words}”.", words=" ".join(strange))
        raise Unsettled(Unclear(msg("{why} Say, for example: {example}.", why=why, example=job.title)), sure=False)
    crew = crew_of(frames, context)
    zone = zone_for([zone for zone, _ in found], set(), crew, frame, context)
    return Goal(job.title, zone.name, (), tuple(r for r in crew if r in context.site.robots_in(zone.name)), job.name)


def _strange_words(frame: Clause, job: WorkJob, context: ParseContext) -> list[str]:
    lexicon, own = context.lexicon, _words_of(job, context)
    used = {token for item in frame.of(*_OF_THE_ORDER) for token in item.tokens}
    spare = (t for t in frame.tokens if t not in used and t.kind not in ("phrase", "zone", "robot", "robots"))
    odd = (token for token in spare if not (lexicon.is_small(token) or lexicon.is_courteous(token)))
    return [context.text[token.start : token.end] for token in odd if own.isdisjoint(lexicon.forms(token.text))]


def _jobs_with_things_left(clause: Clause, context: ParseContext) -> list[tuple[Zone, WorkJob]]:
    """List the jobs that "how many pegs are left?" may be about."""
    said = {token.text for token in clause.tokens if not context.lexicon.is_small(token)}
    zones = context.site.zones.values() if said & {"left", "remain", "remaining", "faltam", "restam"} else ()
    jobs = ((zone, job) for zone in zones for job in (zone.layout.jobs if zone.layout else ()))
    return [(zone, job) for zone, job in jobs if said & _words_of(job, context)]


def _words_of(job: WorkJob, context: ParseContext) -> set[str]:
    written = " ".join(phrase for phrases in job.phrases.values() for phrase in phrases).replace("|", " ")
    return set(context.lexicon.key(written))


def how_it_stands(clause: Clause, context: ParseContext) -> Answer | None:
    """Answer for a job by the state of its things, whatever the last goal reported."""
    situation = context.situation
    for zone, job in (_jobs(clause, context) or _jobs_with_things_left(clause, context))[:1]:
        for goal in situation.goals:
            if (goal.zone, str(goal.title)) == (zone.name, str(job.title)) and goal.is_under_way:
                return Answer(tuple(progress_lines(goal)))
        if (survey := _survey(zone.name, situation)) is None:
            return Answer((msg("No robot in {zone} is heard, so I cannot tell.", zone=zone.name),))
        if not (unmet := survey.unmet(job.name)):
            return Answer((msg("That is done already: {goal}.", goal=job.title),))
        return Answer((msg("That is still to do: {goal}.", goal=job.title), *at_most(unmet, MOST_LISTED)))
    return None


def where_things_are(clause: Clause, context: ParseContext) -> Answer | None:
    """Answer a question that names what lies in a workspace, from its view."""
    for zone in context.site.zones.values():
        survey = _survey(zone.name, context.situation) if zone.layout else None
        if survey and (lines := locate_things(clause.said, survey.view())):
            return Answer(at_most(lines, MOST_THINGS))
    return None


def _survey(zone: str, situation: DialogueContext) -> Survey | None:
    return newest_survey(scene.state for scene in situation.scenes.values() if scene.zone.name == zone and scene.fresh)
