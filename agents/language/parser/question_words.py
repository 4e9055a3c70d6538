"""Recognises the questions and requests of `question_forms`. Every word must have a use, so no order passes for one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from agents.dispatch.commands import JobCommand
from agents.language.answers.replies import reply_to, showing
from agents.language.meaning import Answer, DialogueContext
from agents.language.parser.dialogue_state import Asked, spoken_of
from agents.language.parser.job_grammar import JobGrammar, Slots
from agents.language.parser.language import entries
from agents.language.parser.lexicon import Key, Lexicon
from agents.language.parser.normalise import POSSESSIVE, Word
from agents.language.parser.question_forms import FORMS, Form
from agents.language.parser.spelling import one_edit_apart
from agents.language.parser.tagging import tag
from agents.language.parser.tokens import Token, of_kind
from agents.language.question import Question, Show, When
from robots.core.message import msg
from robots.site.model import Site

MOST_CHARACTERS = 160
_AROUND = "around"
_LONGEST_ENTRY = 6
_NAMED_PERIODS = ("today", "yesterday", "this_shift", "last_shift", "this_week", "last_week", "all")
_PARTS_OF_A_DAY = {"morning": ("00:00", "12:00"), "afternoon": ("12:00", "18:00")}
_UNITS = {"seconds": ("s", 1), "minutes": ("min", 60), "hours": ("h", 3600), "days": ("days", 86_400)}
_UNITS |= {"weeks": ("weeks", 7 * 86_400)}
_TIMES = (*_NAMED_PERIODS, *_PARTS_OF_A_DAY, "last", "ago", "at", "since", "until")
_BY = {"who": "robot", "why": "cause", "where": "place"}
_MEASURES = {"late": "late", "cancelled": "cancelled", "fail": "failed", "wait": "wait", "idle": "idle"}
_MEASURES |= {"stuck": "stuck", "rate": "rate", "throughput": "rate"}
_FOLLOW_UP = Form("robot|zone|place|period|moment|fleet|who robot? zone? place? period? moment? mark? also? robots?")
_OF_THE_PRESENT = ("nearest", "present", "attention", "eta")


@dataclass(frozen=True)
class QuestionReading:
    """A sentence as its names, its time, and the classes of its other words."""

    parts: tuple[frozenset[str], ...]
    """For each word or phrase that has a use, its classes."""
    strange: tuple[str, ...]
    """The words that have none."""
    names: tuple[Token, ...]
    when: When

    @property
    def classes(self) -> frozenset[str]:
        return frozenset().union(*self.parts)

    def has_all_of(self, form: Form) -> bool:
        # A word or a phrase that stands alone is a request in itself.
        count = sum(_AROUND not in part for part in self.parts) + len(self.strange)
        classes = self.classes | ({"alone"} if count == 1 else set())
        return all(needed & classes for needed in form.needed)

    def fits(self, form: Form) -> bool:
        allowed = form.allowed | {_AROUND}
        return not self.strange and self.has_all_of(form) and all(part & allowed for part in self.parts)

    @property
    def is_about_the_past(self) -> bool:
        """Whether the robots' present state would be the answer to another question."""
        past = (form for form in FORMS if form.subject and form.subject not in _OF_THE_PRESENT)
        return self.when != When() or any(map(self.has_all_of, past))

    @property
    def may_be_about_an_incident(self) -> bool:
        """Whether it names no time, and asks what happened or about "it"."""
        return self.when == When() and not self.classes.isdisjoint({"happened", "it", "summary"})

    def named(self, kind: str) -> list[Any]:
        values = (token.value if kind == "robot" else [token.value] for token in of_kind(self.names, kind))
        return list(dict.fromkeys(value for each in values for value in each))


class QuestionWords:
    """One language's words, with one site's names. Any thread may call it."""

    def __init__(self, site: Site, lexicon: Lexicon) -> None:
        self._site, self._lexicon = site, lexicon
        self._times = JobGrammar(site, lexicon, lexicon.language.jobs | lexicon.language.periods)
        self._known: dict[Key, set[str]] = defaultdict(set)
        for name, listed in lexicon.language.questions.items():
            for entry in entries(listed):
                self._known[lexicon.key(entry)].add(name)
        self.read = lru_cache(maxsize=8)(self._read)
        """Several stages look at each sentence."""

    def _read(self, text: str) -> QuestionReading | None:
        if len(text) > MOST_CHARACTERS or not self._known:
            return None
        words = [word for word in self._times.words(text) if word.text != POSSESSIVE]
        tokens = of_kind(tag(text, self._lexicon), "robot", "zone", "place")
        tokens = [token for token in tokens if token.value and not token.has("robot")]
        parts, strange, names, when, at = [frozenset({"mark"})] * ("?" in text), [], [], When(), 0
        while at < len(words):
            token = next((token for token in tokens if token.start <= words[at].start < token.end), None)
            name_end = sum(word.start < token.end for word in words) if token else at
            (time_end, timed), (entry_end, classes) = self._time(words, at, when), self._entry(words, at)
            end = max(name_end, time_end, entry_end)
            if token and end == name_end and not (token.has("guessed") and end == entry_end):
                names.append(token)
                parts.append(frozenset({token.kind}))
            elif end == time_end > at:
                parts.append(frozenset({"moment" if timed.is_a_moment and not when.is_a_moment else "period"}))
                when = timed
            elif end == at:
                strange.append(text[words[at].start : words[at].end])
            else:
                parts.append(classes)
            at = max(end, at + 1)
        return QuestionReading(tuple(parts), tuple(strange), tuple(names), when)

    def has_a_form(self, text: str) -> bool:
        return (reading := self.read(text)) is not None and any(map(reading.fits, FORMS))

    def meaning(self, reading: QuestionReading, situation: DialogueContext) -> Answer | JobCommand | None:
        """Answer a sentence that has one of the forms, or that asks the last question again of something else."""
        places, zones = reading.named("place"), reading.named("zone")
        if places[1:] or zones[1:]:
            return None
        place, zone, robots = next(iter(places), None), next(iter(zones), None), self._robots(reading, situation)
        if (form := next(filter(reading.fits, FORMS), None)) is None:
            question = _asked_again(reading, situation, robots, place, zone)
        elif form.view:
            show = Show(form.view, robots[0] if len(robots) == 1 else None, zone)
            if form.view in ("log", "robot") and not show.robot:
                return Answer((msg("Name one robot, such as {robot}.", robot=next(iter(robots or self._site.robots))),))
            return showing(show, reading.when, situation)
        else:
            question = _question(form, reading, robots, place, zone)
        if question is None:
            return None
        reply = reply_to(question, self._site, situation)
        return replace(reply, note=Asked((), question.robots)) if isinstance(reply, Answer) else reply

    def _robots(self, reading: QuestionReading, situation: DialogueContext) -> tuple[str, ...]:
        """Return the robots that are meant, or none for all. A selected robot is meant only by "it"."""
        robots = tuple(reading.named("robot"))
        if not robots and "it" in reading.classes and reading.classes.isdisjoint({"take", "robots", "go"}):
            robots = spoken_of(situation) or tuple(filter(None, [situation.selected]))
        return () if len(robots) == len(self._site.robots) > 1 else robots

    def _entry(self, words: Sequence[Word], at: int) -> tuple[int, frozenset[str]]:
        """Find the longest entry that begins here. Among others, an unknown word may be a slip for a listed one."""
        for end in range(min(len(words), at + _LONGEST_ENTRY), at, -1):
            if (key := tuple(word.text for word in words[at:end])) in self._known:
                return end, frozenset(self._known[key])
        word = words[at].text
        is_unknown = word.isalpha() and word not in self._lexicon.words and not any(self._lexicon.base_forms(word))
        slips = [
            key for key in self._known if is_unknown and words[2:] and not key[1:] and _is_a_slip_for(word, key[0])
        ]
        meant = {frozenset(self._known[key]) for key in slips}
        return (at + 1, meant.pop()) if len(meant) == 1 else (at, frozenset())

    def _time(self, words: Sequence[Word], at: int, when: When) -> tuple[int, When]:
        """Add the longest phrase of time that begins here. One that contradicts an earlier phrase is not read."""
        found = [(end, name, slots) for name in _TIMES for end, slots in self._times.matches(name, words, at)]
        for end, name, slots in sorted(found, key=lambda match: -match[0]):
            told = _told(name, slots)
            if told and all(getattr(when, part) in ("", None) for part in told) and (name != "until" or when.since):
                return end, replace(when, **told)
        return at, when


def _is_a_slip_for(word: str, known: str) -> bool:
    return len(word) > 4 and word[0] == known[0] and one_edit_apart(word, known)


def _told(name: str, slots: Slots) -> dict[str, Any]:
    """Turn a phrase of time into fields of `When`."""
    if name in _NAMED_PERIODS:
        return {"period": name.replace("_", " ")}
    if name in _PARTS_OF_A_DAY:
        since, until = _PARTS_OF_A_DAY[name]
        return {"period": "yesterday" if "yesterday" in slots else "today", "since": since, "until": until}
    numbers = {slot: value for slot, value in slots.items() if isinstance(value, float)}
    if name in ("last", "ago"):
        count = 30.0 if "half_hour" in slots else numbers.get("number", 1.0)
        unit, unit_s = next((unit for slot, unit in _UNITS.items() if slot in slots), _UNITS["minutes"])
        return {"period": f"the last {count:g} {unit}"} if name == "last" else {"ago_s": count * unit_s}
    hour, minute = int(numbers.get("hour", 12 * ("noon" in slots))), int(numbers.get("minute", 0))
    if "half" in slots and 1 <= hour <= 12:
        hour = hour % 12 + 12 * ("pm" in slots)
    return {name: f"{hour:02}:{minute:02}"} if hour < 24 and minute < 60 else {}


def _question(
    form: Form, reading: QuestionReading, robots: tuple[str, ...], place: str | None, zone: str | None
) -> Question:
    assert form.subject is not None
    used = reading.classes & form.allowed
    by: Any = next((by for name, by in _BY.items() if name in used), None)
    measure: Any = next((measure for name, measure in _MEASURES.items() if name in used), None)
    if form.subject == "hotspots" and not by and ("many" in used or "long" in used) and robots:
        by = "robot"
    details = {"by": by, "measure": measure, "deed": form.deed}
    return Question(form.subject, robots, place, zone, reading.when, lowest_first="least" in used, **details)


def _asked_again(
    reading: QuestionReading, situation: DialogueContext, robots: tuple[str, ...], place: str | None, zone: str | None
) -> Question | None:
    """Read "and yesterday?" or "what about Bertha?" as the last question about the record, with that changed."""
    last = situation.history[-1].understood.meaning if situation.history else None
    if situation.card or not isinstance(last, Answer) or not last.question or not reading.fits(_FOLLOW_UP):
        return None
    if reading.classes.isdisjoint({"also", "mark", "period", "moment"}):
        return None
    question, when = last.question, reading.when
    allowed = frozenset().union(*(form.allowed for form in FORMS if form.subject == question.subject))
    if not all(part & {*allowed, "also", _AROUND} for part in reading.parts) or not allowed:
        return None
    if robots or zone or not reading.classes.isdisjoint({"fleet", "who"}):
        ranks_robots = "who" in reading.classes or (question.by == "robot" and len(robots) != 1)
        by = "robot" if ranks_robots else None if question.by == "robot" else question.by
        question = replace(question, robots=robots, zone=zone, by=by)
    if when != When() and question.when.at and not when.is_a_moment and not when.since:
        when = replace(when, at=question.when.at)
    return replace(question, place=place or question.place, when=question.when if when == When() else when)
