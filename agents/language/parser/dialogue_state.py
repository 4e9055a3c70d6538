"""Tracks what earlier turns have left open, such as an unfinished order, and which robots they were about."""

from dataclasses import dataclass

from agents.language.meaning import (
    Answer,
    DialogueContext,
    Exchange,
    Order,
    ResumeOrder,
    StopOrder,
    Unclear,
    Unsupported,
)
from agents.safety.envelope import Goal
from robots.core.action import Action

NOBODY = ""
"""The robot of an action for which none has been chosen yet."""


@dataclass(frozen=True)
class Unassigned:
    """An order that waits to be told which robot."""

    actions: tuple[Action, ...]
    candidates: tuple[str, ...]


@dataclass(frozen=True)
class Undecided:
    """A sentence that fits two skills. It is read again with the answer added."""

    text: str


@dataclass(frozen=True)
class Asked:
    topics: tuple[str, ...]
    robots: tuple[str, ...]
    actions: tuple[Action, ...] = ()
    """What a question asked whether a robot could do."""


@dataclass(frozen=True)
class Looked(Asked):
    """A question for what the robots see. With none, it waits to be told whose camera."""


@dataclass(frozen=True)
class PendingOrder:
    """The order that the next turn may complete or correct."""

    actions: tuple[Action, ...]
    lacking: tuple[int, str] | None = None
    candidates: tuple[str, ...] = ()
    open: bool = True
    """False once it has been carried out or declined: it then serves only "again" and "the same for"."""


def note_of(exchange: Exchange | None) -> object:
    meaning = exchange.understood.meaning if exchange else None
    return meaning.note if isinstance(meaning, Answer | Unclear | Unsupported) else None


def last_note(situation: DialogueContext) -> object:
    return note_of(situation.history[-1] if situation.history else None)


def just_sent(situation: DialogueContext) -> bool:
    """The last thing that happened, answers aside, was a yes."""
    return [exchange.kind for exchange in situation.history[-3:] if exchange.kind != "answer"][-1:] == ["executed"]


def pending(situation: DialogueContext) -> PendingOrder | None:
    if situation.card:
        return PendingOrder(situation.card)
    still_open = True
    for exchange in reversed(situation.history[-4:]):
        meaning, note = exchange.understood.meaning, note_of(exchange)
        if isinstance(note, PendingOrder):
            return note if still_open else None
        if isinstance(note, Unassigned):
            return PendingOrder(note.actions, candidates=note.candidates) if still_open else None
        if isinstance(meaning, Order):
            lacking = (exchange.lacking.index, exchange.lacking.argument) if exchange.lacking else None
            return PendingOrder(meaning.actions, lacking if still_open else None, open=still_open)
        if exchange.kind == "stopped" or isinstance(meaning, Unsupported | Unclear | Goal):
            return None
        still_open &= exchange.kind == "answer"
    return None


def spoken_of(situation: DialogueContext) -> tuple[str, ...]:
    """The robots of the latest turn that had any."""
    for exchange in reversed(situation.history[-6:]):
        meaning, note = exchange.understood.meaning, note_of(exchange)
        robots: tuple[str, ...] = ()
        if isinstance(meaning, Order):
            robots = tuple(action.robot for action in meaning.actions)
        elif isinstance(meaning, StopOrder | ResumeOrder):
            robots = meaning.robots if len(meaning.robots) == 1 else ()
        elif isinstance(note, Asked):
            robots = note.robots
        elif isinstance(note, PendingOrder):
            robots = tuple(action.robot for action in note.actions)
        if known := tuple(dict.fromkeys(robot for robot in robots if robot in situation.scenes)):
            return known
    return tuple(dict.fromkeys(action.robot for action in situation.card or ()))
