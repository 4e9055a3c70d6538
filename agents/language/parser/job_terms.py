"""Reads an order's priority, start and repeats, and whether any robot may do it. Other stages read the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agents.jobs import PRIORITIES
from agents.language import meaning as meant
from agents.language.meaning import DialogueContext, Order, ParseResult, Unclear
from agents.language.parser.addressees import fittest
from agents.language.parser.dialogue_state import Unassigned
from agents.language.parser.job_grammar import JobGrammar, Slots
from agents.language.parser.normalise import Word
from agents.language.parser.tagging import tag
from agents.language.parser.tokens import any_has, of_kind
from agents.safety.envelope import Goal, JobTerms
from robots.core.message import Message, msg

_CLASSES = (*(f"{priority}_term" for priority in PRIORITIES), "in_term", "at_term", "every_term")
_UNITS_S = {"seconds": 1, "minutes": 60, "half_hour": 1800, "hours": 3600, "days": 86_400}
_DONE_AT_ONCE = meant.ResumeOrder | meant.KeepOut | meant.Mark | meant.Recount
Reader = Callable[[str, DialogueContext], ParseResult]


@dataclass(frozen=True)
class Term:
    """The words of one term, by their place in the text."""

    start: int
    end: int
    values: dict[str, Any]
    may_be_a_duration: bool
    """"In 5 seconds" may be how long a move is to take."""


def find_terms(text: str, grammar: JobGrammar, situation: DialogueContext) -> list[Term]:
    """Find the terms of a sentence. "Now" is one only while the order that is being made is for later."""
    words, at, found = grammar.words(text), 0, []
    earlier = _open_order(situation)
    names = (*_CLASSES, *["now_term"] * bool(earlier and earlier.terms.is_timed))
    while at < len(words):
        matches = (match for name in names for match in grammar.matches(name, words, at))
        end, slots = max(matches, key=lambda match: match[0], default=(at, {}))
        if end > at:
            found.append(
                Term(words[at].start, words[end - 1].end, _values(slots), slots.keys() >= {"in_term", "seconds"})
            )
        at = max(end, at + 1)
    return found


def with_terms(text: str, grammar: JobGrammar, situation: DialogueContext, read: Reader) -> ParseResult:
    """Read a sentence with `read`, and give its order the terms that it names or that were named for it before."""
    whole, earlier = read(text, situation), _open_order(situation)
    found = [term for term in find_terms(text, grammar, situation) if not _is_used(term, text, whole)]
    rest = _without(text, found)
    words = grammar.words(rest)
    if found and earlier and grammar.skipping(words, 0, "amend", "polite") == len(words):
        parsed, before = replace(earlier, notices=()), earlier.terms
    else:
        parsed, before = read(rest, situation) if found else whole, JobTerms()
        if earlier and earlier.terms != before and _builds_on_the_last(rest, parsed, situation, read):
            before = earlier.terms
    terms = replace(before, **{name: value for term in found for name, value in term.values.items()})
    if _is_an_order(parsed):
        fault = _fault(text, found, parsed, grammar)
        if fault:
            return ParseResult(Unclear(fault), parsed.language)
        if isinstance(parsed.meaning, Order) and len(parsed.meaning.actions) == 1 and _ends_with_queue(words, grammar):
            parsed = replace(parsed, meaning=replace(parsed.meaning, queue=True))
        return _for_any_robot(rest, replace(parsed, terms=terms), grammar, situation, read)
    if isinstance(parsed.meaning, _DONE_AT_ONCE) and terms.is_timed:
        return ParseResult(Unclear(msg("That cannot be set for later. Say it when it is time.")), parsed.language)
    return (
        whole if isinstance(parsed.meaning, meant.Answer) and not _is_an_order(whole) else replace(parsed, terms=terms)
    )


def _for_any_robot(
    text: str, parsed: ParseResult, grammar: JobGrammar, situation: DialogueContext, read: Reader
) -> ParseResult:
    """Make a delivery whose words neither name a robot nor point to one a job for any that could do it."""
    asked = parsed.meaning.note if isinstance(parsed.meaning, Unclear) else parsed.meaning
    actions = asked.actions if isinstance(asked, Order | Unassigned) else ()
    for_one = replace(parsed, terms=replace(parsed.terms, any_of=()))
    if len(actions) != 1 or not {"pickup", "dropoff"} <= actions[0].args.keys():
        return for_one
    tokens = tag(text, grammar.lexicon)
    if any(len(token.value) == 1 for token in of_kind(tokens, "robot")):
        return for_one
    if parsed.terms.any_of:
        return parsed
    if isinstance(asked, Order) and not any_has(tokens, "it", "then", "this", "same", "queue"):
        alone = read(text, _without_conversation(situation)).meaning
        asked = alone.note if isinstance(alone, Unclear) else None
    if not isinstance(asked, Unassigned) or [action.args for action in asked.actions] != [actions[0].args]:
        return for_one
    if len({situation.scenes[robot].zone.name for robot in asked.candidates}) > 1:
        return for_one
    expected = replace(actions[0], robot=fittest(actions, asked.candidates, situation))
    return replace(parsed, meaning=Order((expected,)), terms=replace(parsed.terms, any_of=asked.candidates))


def _ends_with_queue(words: Sequence[Word], grammar: JobGrammar) -> bool:
    return any(end == len(words) for at in range(len(words)) for end, _ in grammar.matches("queue_term", words, at))


def _without_conversation(situation: DialogueContext) -> DialogueContext:
    return replace(situation, history=(), card=None, goal=None)


def _values(slots: Slots) -> dict[str, Any]:
    numbers = {name: value for name, value in slots.items() if isinstance(value, float)}
    span_s = numbers.get("number", 1) * next((unit_s for unit, unit_s in _UNITS_S.items() if unit in slots), 0)
    if "at_term" in slots:
        hour = int(numbers.get("hour", 0))
        hour = hour % 12 + 12 * ("pm" in slots) if "half" in slots and hour <= 12 else hour
        return {"at": f"{hour:02}:{int(numbers.get('minute', 0)):02}", "in_s": None}
    if "in_term" in slots or "now_term" in slots:
        return {"in_s": span_s or None, "at": None}
    if "every_term" in slots:
        return {"every_s": span_s}
    return {"priority": next(priority for priority in PRIORITIES if f"{priority}_term" in slots)}


def _open_order(situation: DialogueContext) -> ParseResult | None:
    """Return the order that is being made: the one on the card, or one that got a question or a refusal."""
    last = next((exchange for exchange in reversed(situation.history) if exchange.kind != "answer"), None)
    is_open = last and (last.kind in ("clarify", "refusal") or (last.kind == "proposal" and situation.card))
    return last.understood if last and is_open and _is_an_order(last.understood) else None


def _is_an_order(parsed: ParseResult) -> bool:
    return isinstance(parsed.meaning, Order | Goal) or (isinstance(parsed.meaning, Unclear) and not parsed.lost)


def _builds_on_the_last(text: str, parsed: ParseResult, situation: DialogueContext, read: Reader) -> bool:
    """Decide whether a sentence answers or corrects, which shows in that it would mean something else by itself."""
    return read(text, _without_conversation(situation)).meaning != parsed.meaning


def _is_used(term: Term, text: str, whole: ParseResult) -> bool:
    """Decide whether a term's words belong to an argument, such as what a robot is to say or the name of a place."""
    actions = whole.meaning.actions if isinstance(whole.meaning, Order) else ()
    values = (value for action in actions for value in action.args.values())
    texts = (str(each) for value in values for each in (value if isinstance(value, list | tuple) else [value]))
    words = text[term.start : term.end].casefold()
    return (bool(actions) and term.may_be_a_duration) or any(words in each.casefold() for each in texts)


def _without(text: str, terms: Sequence[Term]) -> str:
    def pieces() -> Iterator[str]:
        at = 0
        for term in terms:
            yield text[at : term.start].rstrip(" ,;:")
            at = term.end
        yield text[at:]

    return re.sub(r"^[\s,;:!.]+", "", " ".join(pieces())).strip() if terms else text


def _fault(text: str, terms: Sequence[Term], parsed: ParseResult, grammar: JobGrammar) -> Message | None:
    """Say why the terms cannot be taken for the whole order, or return None."""
    names = [name for term in terms for name in term.values]
    if len(names) != len(set(names)):
        return msg("An order has one priority, one start and one time between repeats.")
    has_steps = isinstance(parsed.meaning, Order) and len(parsed.meaning.actions) > 1
    for term in (term for term in terms if "priority" not in term.values):
        before = tag(
            _without(text[: term.start], [other for other in terms if other.end <= term.start]), grammar.lexicon
        )
        if any(token.is_value or token.is_verb for token in before) and (has_steps or any_has(before, "then")):
            return msg("A time holds for the whole order. Begin with it, or give each part as an order of its own.")
    return None
