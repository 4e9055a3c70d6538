"""Reads each line, at any level, as a hazard, as doubtful or as harmless.

A hazard closes a floor, so it takes a plain statement. Alarming words that make none are doubtful, and get a person's
look before any motion. They are harmless only where they are denied, or are part of a known name or idiom.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from agents.incidents.analyst.gauges import measure
from agents.incidents.analyst.knowledge import GRADES, HAZARD_SIGNS, HazardKnowledge, HazardPhrase, without_articles
from agents.incidents.analyst.line_reader import MAX_LINE_CHARS, gist
from agents.incidents.analyst.phrases import Hit, longest, plain_words, words
from agents.incidents.analyst.templates import Template
from robots.core.recording import Level, LogRecord

_BREAK = re.compile(r"[;|!?()\[\]{}\n]|[.,](?!\d)|\s[-–—]+\s")
_COLON = re.compile(r"[:=]")
_TOPIC = re.compile(r"(?<![\w/])[/~][\w/]+(?![\w/]|\s*[:=])")
_COMMA_IN_A_LIST = re.compile(r",(?=(?: \w+,){0,8} \w+,? (?:or|nor|ou|nem) )", re.I)
_FLAG_BEFORE_A_KEY = re.compile(r"(?:=\w+|[:=] ?(?:true|false|yes|no|none|ok|sim|n[aã]o|[\d.]+))(?= +\w+ ?[:=])", re.I)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_RAISED = ("true", "1", "yes")
_TERSE_WORDS = 2


class Danger(IntEnum):
    """The three outcomes of reading a line."""

    HARMLESS = 0
    DOUBTFUL = 1
    HAZARD = 2


@dataclass(frozen=True)
class Mention:
    """One kind of line that is a hazard or is doubtful."""

    template: Template
    phrase: str
    """The phrase or the gauge that found it. Lines with the same one tell of the same hazard."""
    is_hazard: bool


def mentions(templates: Iterable[Template], lines: Sequence[LogRecord], knowledge: HazardKnowledge) -> list[Mention]:
    """Find the hazards, and then the doubtful lines, among all kinds of line, however many there are."""
    found = []
    for template in templates:
        record = template.record
        text = " ".join((record.source, record.message[:MAX_LINE_CHARS], *(key for key, _ in record.values)))
        if knowledge.cues.isdisjoint(plain_words(text)):
            continue
        readings = [(_read(lines[places[0]], knowledge), places) for places in _variants(template, lines, knowledge)]
        (danger, phrase), first = max(readings, key=lambda reading: reading[0][0])
        if danger:
            places = sorted(place for reading, own in readings if reading[0] == danger for place in own)
            found.append(Mention(Template(lines[first[0]], places), phrase, danger is Danger.HAZARD))
    return sorted(found, key=lambda mention: (not mention.is_hazard, mention.template.places[0]))


def _variants(template: Template, lines: Sequence[LogRecord], knowledge: HazardKnowledge) -> Iterable[list[int]]:
    """Split a template by what its numbers mean: "smoke: 0" and "smoke: 1" fold into one, as do 0.2 g and 6 g."""
    gauges = [hit.meaning.text for clause in _clauses(template.record, knowledge) for hit in clause.hits("gauge")]
    variants: dict[object, list[int]] = {}
    for place in template.places:
        record = lines[place]
        flags = tuple(n if n in ("0", "1") else "" for n in _NUMBER.findall(record.message[:MAX_LINE_CHARS]))
        figures = tuple(_gauged(name, record, knowledge) for name in gauges)
        variants.setdefault((flags, figures, _raised_keys(record)), []).append(place)
    return variants.values()


def _raised_keys(record: LogRecord) -> tuple[str, ...]:
    return tuple(key for key, value in record.values if value.lower() in _RAISED)


def _gauged(name: str, record: LogRecord, knowledge: HazardKnowledge) -> Danger:
    """Judge a line's figures. A fair weight takes a warning, since a wrist or a camera may stand at any angle."""
    gauge = knowledge.gauges[name]
    is_exempt = gauge.unless and re.search(gauge.unless, record.source[:200], re.I)
    if is_exempt or not (clue := measure(name, gauge, Template(record, (0,)), (record,))) or not clue.weight:
        return Danger.HARMLESS
    is_enough = clue.weight >= GRADES["fair" if record.level >= Level.WARN else "strong"]
    return Danger.HAZARD if is_enough else Danger.DOUBTFUL


def _read(record: LogRecord, knowledge: HazardKnowledge) -> tuple[Danger, str]:
    """Give the gravest outcome of any phrase in the line, with that phrase."""
    outcomes = [(Danger.HARMLESS, "")]
    for clause in _clauses(record, knowledge):
        outcomes += [(clause.judge(hit), hit.meaning.text) for hit in clause.hits(*HAZARD_SIGNS)]
        for hit in clause.hits("gauge"):
            most = Danger.DOUBTFUL if clause.is_hedged(hit) else Danger.HAZARD
            outcomes.append((min(most, _gauged(hit.meaning.text, record, knowledge)), hit.meaning.text))
    return max(outcomes)


def _clauses(record: LogRecord, knowledge: HazardKnowledge) -> Iterator["_Clause"]:
    text = _TOPIC.sub(" ", gist(record.message))
    text = _FLAG_BEFORE_A_KEY.sub(r"\g<0>;", _COMMA_IN_A_LIST.sub(" or", text))
    pieces = [piece for piece in _BREAK.split(text) if piece.strip()]
    # A terse message may be only the value of its source: `smoke_alarm` says "data: true".
    is_terse = len(pieces) == 1 and len(words(text)) <= _TERSE_WORDS
    for piece in (*pieces, *(f"{key}: true" for key in _raised_keys(record))):
        subject = record.source[:200] if is_terse and piece in pieces else ""
        yield _Clause(subject, piece, knowledge, warns=record.level >= Level.WARN, is_whole_line=len(pieces) == 1)


class _Clause:
    """The words between two punctuation marks, with the phrases that they hold. The lists are in `hazards.toml`."""

    def __init__(self, source: str, text: str, knowledge: HazardKnowledge, *, warns: bool, is_whole_line: bool) -> None:
        self._warns, self._is_whole_line = warns, is_whole_line
        self._words = words(without_articles(source))
        self._start, self._after_colon = len(self._words), set[int]()
        for piece in _COLON.split(text):
            self._after_colon.add(len(self._words))
            self._words += words(without_articles(piece))
        self._hits = knowledge.phrases.find(self._words, knowledge.nouns)

    def hits(self, *roles: str) -> list[Hit[HazardPhrase]]:
        return [hit for hit in self._hits if hit.meaning.role in roles]

    def judge(self, hit: Hit[HazardPhrase]) -> Danger:
        """Judge one phrase. That it is harmless or a hazard must be shown, and all else is doubtful."""
        places, value = set(hit.places), self._value(hit)
        idioms = [set(idiom.places) for idiom in self.hits("harmless")]
        is_denied = value == "off" or (not value and self._follows(hit, "denial"))
        if is_denied or any(places <= idiom for idiom in idioms):
            return Danger.HARMLESS
        is_plain = not self.is_hedged(hit) and all(map(places.isdisjoint, idioms))
        return Danger.HAZARD if is_plain and self._is_a_statement(hit, value) else Danger.DOUBTFUL

    def is_hedged(self, hit: Hit[HazardPhrase]) -> bool:
        """Tell whether the words around a phrase suppose it, or make it the name of something else."""
        is_conditional = any(each.places[-1] < hit.places[0] for each in self.hits("condition"))
        return is_conditional or self._follows(hit, "supposed") or self._begins_at(hit.places[-1] + 1, "named")

    def _is_a_statement(self, hit: Hit[HazardPhrase], value: str) -> bool:
        role = hit.meaning.role
        if role == "weak" or (hit.places[0] < self._start and len(self._words) - 1 not in self._places("on")):
            return False
        if role in ("decisive", "strong"):
            return True
        after = hit.places[-1] + 1
        is_asserted = self._begins_at(after, "on")
        is_heading = self._warns and role != "if_warned" and after in self._after_colon
        if not (value == "on" or is_heading or self._is_an_ending(after + is_asserted)):
            return False
        # Below a warning, one word may be an item or a title: "sensors: smoke, gas".
        is_enough = len(hit.places) > 1 or is_asserted or value == "on" or self._is_all_that_is_said(hit)
        return role == "event" or (self._has_own_subject(hit) and (self._warns or (role == "fair" and is_enough)))

    def _has_own_subject(self, hit: Hit[HazardPhrase]) -> bool:
        """Tell whether the phrase holds its statement's whole subject, unlike in "a conexão do robô caiu"."""
        opening = self._skip_back(hit.places[0], self._places("lead"))
        return opening in self._after_colon or opening == 0 or opening - 1 in self._places("joint")

    def _is_an_ending(self, place: int) -> bool:
        """Tell whether a statement can end here. In "the robot fell behind" the next word changes its sense."""
        return place == len(self._words) or self._begins_at(place, "joint") or self._begins_at(place, "place")

    def _is_all_that_is_said(self, hit: Hit[HazardPhrase]) -> bool:
        return self._is_whole_line and self._skip_back(hit.places[0], self._places("lead")) <= self._start

    def _value(self, hit: Hit[HazardPhrase]) -> str:
        """Give "on" or "off" if the phrase is a flag and the rest of the clause is its value, as in "smoke: 0"."""
        place, flags = hit.places[-1] + 1, self._places("flag")
        while place < len(self._words):
            is_announced = place in self._after_colon or place - 1 in flags
            for value in self.hits("off", "on"):
                is_last = value.places[0] == place and value.places[-1] == len(self._words) - 1
                # The "off" of "the pallet fell off" is no value.
                if is_last and (is_announced or value.meaning.role == "on" or len(value.places) > 1):
                    return value.meaning.role
            if place not in flags:
                break
            place += 1
        return ""

    def _follows(self, hit: Hit[HazardPhrase], role: str) -> bool:
        """Look just before the phrase, and over a list: in "no sign of smoke or fire" one word denies both."""
        listed = {each.places[0] for each in self.hits("weak") if len(each.places) == 1} | self._places("bridge")
        opening = self._skip_back(hit.places[0], listed)
        ends = (each.places[-1] + 1 for each in longest(self._hits) if each.meaning.role == role)
        return any(opening <= end <= hit.places[0] and end not in self._after_colon for end in ends)

    def _skip_back(self, place: int, over: set[int]) -> int:
        while place - 1 in over:
            place -= 1
        return place

    def _places(self, role: str) -> set[int]:
        return {place for hit in self.hits(role) for place in hit.places}

    def _begins_at(self, place: int, role: str) -> bool:
        return any(hit.places[0] == place for hit in self.hits(role))
