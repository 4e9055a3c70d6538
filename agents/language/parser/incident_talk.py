"""Says what a sentence would mean if it is about an incident. The incident's agents decide whether it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.incidents.phrases import Heard
from agents.language.parser.arguments import free_text
from agents.language.parser.clauses import Clause
from agents.language.parser.context import ParseContext
from agents.language.parser.labels import INCIDENT_TALK, QUESTIONS
from agents.language.parser.tokens import as_written

_TIMES = ("period", "since", "until", "moment", "ago")
_BAR = 0.5
_SHIFT = frozenset(("shift", "handover", "turno"))


def about_an_incident(clauses: Sequence[Clause], context: ParseContext) -> tuple[Heard, ...]:
    sure = [clause for clause in map(_as_a_follow_up, clauses) if clause.chance(clause.intent) >= _BAR]
    if any(clause.is_an_order or clause.intent == "stop" or clause.tokens[0].text == "say" for clause in sure):
        return ()
    return tuple(heard for clause in sure for heard in _heard(clause, context))


def _as_a_follow_up(clause: Clause) -> Clause:
    """Beside an incident, a question that may as well be about it is about it."""
    for intent, chance in clause.chances[1:2]:
        if clause.intent in QUESTIONS and intent in INCIDENT_TALK and chance > _BAR / 2:
            return replace(clause, intent=intent, chances=((intent, chance + clause.chance(clause.intent)),))
    return clause


def _heard(clause: Clause, context: ParseContext) -> Iterator[Heard]:
    intent, what = clause.intent, next(map(free_text, clause.of("text")), "")
    source = next((_whole_name(item.tokens[0].start, context.text) for item in clause.of("source")), "")
    if intent == "about_without" and clause.tokens[0].text in ("without", "sem") and clause.tokens[1:]:
        what = as_written(clause.tokens[1:], context.text).rstrip(".!")
    if intent == "about_rating" and what:
        what = context.text[clause.of("text")[0].tokens[0].start :].strip()
    if intent == "about_lines" or (intent == "show_log" and not clause.of("robot")):
        level = "error" if clause.of("errors") else "warn" if clause.of("warnings") else "debug"
        yield Heard("lines", {"level": level, "source": source, "text": what})
    elif intent == "about_rating":
        for item in clause.of("amount")[:1]:
            yield Heard("rating", {"what": what, "rating": str(int(context.number(item)))})
    elif intent == "about_cause":
        yield Heard("named_cause", {"what": what})
    elif intent == "about_preference" and what:
        yield Heard("leave_out", {"what": what})
    elif intent.startswith("about_") and intent != "about_preference":
        yield Heard(intent.removeprefix("about_"), {"what": what, "topic": source})
    elif intent == "note" and what and _SHIFT.isdisjoint(token.text for token in clause.tokens):
        yield Heard("remark", {"what": context.text[clause.of("text")[0].tokens[0].start :].strip()})
    elif intent == "ask_why_stopped" and not clause.of("job"):
        yield Heard("why", {})
    elif intent == "ask_events" and not clause.of(*_TIMES):
        yield Heard("timeline", {})
    elif clause.mood == "dont":
        yield Heard("leave_out", {"what": clause.said})


def _whole_name(start: int, text: str) -> str:
    """Return a node's or a topic's name as it was written, with its slashes."""
    return text[text.rfind(" ", 0, start) + 1 :].split()[0].strip(",?!\"'").rstrip(".")
