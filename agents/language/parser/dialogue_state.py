"""The dialogue's state: the frames that earlier turns left open, and the robots that they were about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agents.language.meaning import DialogueContext, Exchange, Order, ResumeOrder, StopOrder
from agents.language.parser.clauses import Clause, Item, made_item
from agents.language.parser.labels import DIRECTIONS, MODES, ORDERS, SKILLS
from agents.language.parser.tokens import Token
from robots.core.action import Action

_TURNS_BACK = 6
_INTENTS = {"route": "go"} | {skill: intent for intent, skill in SKILLS.items() if intent != "leave_mode"}
_PLACES = {"place": "to", "cell": "to", "visit": "to", "pickup": "from", "dropoff": "to", "avoid": "avoid"}
_UNITS = {"meters": "m", "seconds": "s", "degrees": "degrees", "speed": "m/s"}


@dataclass(frozen=True)
class Frames:
    """What one turn asked for, as far as it was said. The next turn may complete or correct it."""

    clauses: tuple[Clause, ...]
    choices: tuple[str, ...] = ()
    """The robots or places that a question offered."""
    robots: tuple[str, ...] = ()
    readings: tuple[tuple[Clause, ...], ...] = ()
    """What a doubtful sentence may have meant, as offered by number."""


@dataclass(frozen=True)
class Earlier:
    """An earlier turn's frames, and how it stands."""

    frames: Frames
    is_open: bool
    """False once an order was carried out or declined. It then serves only "again" and "the same for"."""
    lacking: str = ""
    """The argument that the check asked for."""
    was_asked: bool = False


def frames_of(exchange: Exchange) -> Frames | None:
    note = exchange.understood.note
    return note if isinstance(note, Frames) else None


def last_request(situation: DialogueContext) -> Earlier | None:
    """Return the question or the command of the turn just before, if it was one."""
    last = situation.history[-1] if situation.history else None
    frames = last and frames_of(last)
    if last is None or not frames or not frames.clauses or frames.clauses[0].is_an_order:
        return None
    return Earlier(frames, is_open=True, was_asked=last.kind == "clarify")


def last_order(situation: DialogueContext) -> Earlier | None:
    """Return the latest order. Questions in between leave it open."""
    is_open = True
    for exchange in reversed(situation.history[-_TURNS_BACK:]):
        frames, meaning = frames_of(exchange), exchange.understood.meaning
        if isinstance(meaning, Order) and not frames:  # A model read it.
            frames = Frames(tuple(map(_clause_of, meaning.actions)))
        if frames and frames.clauses and frames.clauses[0].is_an_order:
            is_open &= exchange.kind != "proposal" or situation.card is not None
            lacking = exchange.lacking.argument if exchange.lacking and is_open else ""
            return Earlier(frames, is_open, lacking, was_asked=is_open and exchange.kind == "clarify")
        if exchange.kind not in ("answer", "executed", "cancelled"):
            break
        is_open &= exchange.kind == "answer"
    if situation.card and not situation.goal:
        return Earlier(Frames(tuple(map(_clause_of, situation.card))), is_open=True)
    return None


def spoken_of(situation: DialogueContext) -> tuple[str, ...]:
    """Return the robots of the latest turn that had any."""
    for exchange in reversed(situation.history[-_TURNS_BACK:]):
        meaning, frames = exchange.understood.meaning, frames_of(exchange)
        robots = frames.robots if frames else ()
        if isinstance(meaning, Order):
            robots = tuple(action.robot for action in meaning.actions)
        elif isinstance(meaning, StopOrder | ResumeOrder):
            robots = meaning.robots if len(meaning.robots) == 1 else ()
        if known := tuple(dict.fromkeys(robot for robot in robots if robot in situation.scenes)):
            return known
    return tuple(dict.fromkeys(action.robot for action in situation.card or ()))


def robot_item(robots: Sequence[str]) -> Item:
    return made_item("robot", Token(", ".join(robots), kind="robot", value=tuple(robots)))


def _clause_of(action: Action) -> Clause:
    """Make the frame of an action that the tagger did not read. One that it has no words for cannot be amended."""
    intent = _INTENTS.get(action.skill, action.skill)
    items = [item for name, value in action.args.items() for item in _items_of(name, value, intent)]
    is_whole = intent in ORDERS and all(items)
    return Clause(
        intent if is_whole else "unsupported", (robot_item([action.robot]), *filter(None, items)), said=action.skill
    )


def _items_of(name: str, value: Any, intent: str) -> Iterator[Item | None]:
    if name in _PLACES:
        for each in value if isinstance(value, list) and name in ("visit", "avoid") else [value]:
            is_a_cell = isinstance(each, list)
            token = (
                Token(str(each), kind="cell", value=tuple(each)) if is_a_cell else Token(each, kind="place", value=each)
            )
            yield made_item(_PLACES[name], token)
    elif name in _UNITS:
        yield made_item(
            "speed" if name == "speed" else "amount", Token("", kind="quantity", value=value, label=_UNITS[name])
        )
    elif name in ("aisle", "pile"):
        yield made_item("to" if intent == "unload" else "from", Token(name, kind="index", value=(value,), label=name))
    elif name in ("ordered", "no_revisit"):
        yield from [made_item(name, Token(name))] * bool(value)
    elif name in ("direction", "mode", "text", "holding"):
        yield made_item(
            str(value) if value in (*DIRECTIONS, *MODES) and name in ("direction", "mode") else "text",
            Token(str(value)),
        )
    else:
        yield None
