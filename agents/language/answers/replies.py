"""The reply to a typed question, or to a request for a view."""

from collections.abc import Iterator
from dataclasses import replace

from agents.dispatch.commands import JobCommand
from agents.language.answers import history, shift
from agents.language.answers.figures import FIGURE_ANSWERS, ScopedFigures
from agents.language.answers.state import STATE_ANSWERS, StateQuestion
from agents.language.meaning import Answer, DialogueContext
from agents.language.question import Question, Show, When
from agents.language.records import Records
from backends.errors import InputError
from memory.figures.table import Scope
from memory.store import StoreError
from robots.core.message import Message, msg
from robots.site.model import Site

MOST_SUMMED_UP = 4
_NO_RECORD = msg("There is no record to read here.")
_VIEWS = {
    "map": msg("the map"),
    "log": msg("the log"),
    "robot": msg("the robot's page"),
    "alerts": msg("the alerts"),
    "replay": msg("the replay"),
    "figures": msg("the figures"),
    "handover": msg("the handover"),
}


def reply_to(question: Question, site: Site, situation: DialogueContext) -> Answer | JobCommand:
    """Answer a question. It may read the store, so never call it on the station's loop.

    When a robot will be done is a question about its job, which the dispatcher answers.
    """
    if question.subject == "eta" and len(question.robots) == 1:
        workload = situation.workloads.get(robot := question.robots[0])
        if job := workload and (workload.running or workload.in_hand):
            return JobCommand("eta", job.id, robot=robot)
    return Answer(lines_for(question, site, situation), question=question)


def lines_for(question: Question, site: Site, situation: DialogueContext) -> tuple[Message, ...]:
    if question.subject in STATE_ANSWERS:
        return tuple(STATE_ANSWERS[question.subject](StateQuestion(site, situation, question)))
    if (records := situation.records) is None:
        return (_NO_RECORD,)
    try:
        records.catch_up()
        return tuple(_from_records(question, records))
    except (InputError, StoreError) as error:
        return (_cannot_tell(error),)


def showing(show: Show, when: When, situation: DialogueContext) -> Answer:
    """Give a request for a view the time that was named, and word the reply."""
    if when != When() and (records := situation.records):
        try:
            if show.view == "replay":
                show = replace(show, at_s=records.moment_s(when))
            else:
                records.resolved(Scope(period := records.period(when)))
                show = replace(show, period=period)
        except (InputError, StoreError) as error:
            return Answer((_cannot_tell(error),))
    view, whose = _VIEWS[show.view], show.robot or show.zone
    line = msg("Opening {view}: {name}.", view=view, name=whose) if whose else msg("Opening {view}.", view=view)
    return Answer((line,), show=show)


def _cannot_tell(error: InputError | StoreError) -> Message:
    return msg("I cannot tell: {why}.", why=error.cause if isinstance(error, InputError) else str(error))


def _from_records(question: Question, records: Records) -> Iterator[Message]:
    if question.subject == "whereabouts":
        yield from history.whereabouts(records, question)
        return
    robot = question.robots[0] if len(question.robots) == 1 else None
    scope = Scope(records.period(question.when), robot=robot, place=question.place, zone=question.zone)
    figures, several = ScopedFigures(records, scope), question.robots[1:]
    if question.subject in ("events", "author"):
        yield from (history.events if question.subject == "events" else history.author)(figures, question)
    elif several and question.subject in FIGURE_ANSWERS and question.by in (None, "robot"):
        yield figures.heading(question.robots)
        yield from FIGURE_ANSWERS[question.subject](figures, replace(question, by="robot"))
    elif len(question.robots) > MOST_SUMMED_UP:
        yield msg("Ask that of one robot, of a zone or of the whole fleet.")
    elif several:
        for each in question.robots:
            yield from _from_records(replace(question, robots=(each,)), records)
    elif question.subject in FIGURE_ANSWERS:
        yield from (figures.heading(), *FIGURE_ANSWERS[question.subject](figures, question))
    else:
        yield figures.heading()
        is_summary = question.subject == "summary"
        facts = shift.five_lines(figures) if is_summary else shift.getting_worse(figures)
        yield from (msg("{robot}: {facts}.", robot=subject, facts=text) for subject, text in facts or ())
        if not facts:
            yield shift.TOO_LITTLE if facts is None else shift.NOTHING_WORSE
