"""Finds the lines that tell of a hazard, at any level. A hazard closes a floor, so none is ever guessed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from agents.incidents.analyst.gauges import measure
from agents.incidents.analyst.knowledge import GRADES, HAZARD_SIGNS, HazardKnowledge, HazardPhrase, without_articles
from agents.incidents.analyst.line_reader import MAX_LINE_CHARS, gist
from agents.incidents.analyst.phrases import Hit, plain_words, words
from agents.incidents.analyst.templates import Template
from robots.core.recording import Level, LogRecord

_MARK = re.compile(r"([;|!?()\[\]{}:=\n]|[.,](?!\d)|\s[-–—]+\s)")
_TOPIC = re.compile(r"(?<![\w/])[/~][\w/]+(?![\w/]|\s*[:=])")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_BEFORE_A_VALUE = (":", "=")
_RAISED = ("true", "1", "yes")
_SURE = GRADES["strong"]


@dataclass(frozen=True)
class Mention:
    """What one kind of line says of a hazard."""

    template: Template
    phrase: str
    """The phrase or the gauge that found it. Lines with the same one tell of the same hazard."""
    weight: float

    @property
    def is_hazard(self) -> bool:
        """Whether the line surely tells of a hazard.

        Alarming words that may mean something else only call for a look.
        """
        return self.weight >= _SURE


def mentions(templates: Iterable[Template], lines: Sequence[LogRecord], knowledge: HazardKnowledge) -> list[Mention]:
    """Find the mentions of a hazard in every kind of line, however many there are, the strongest first."""
    found = []
    for template in templates:
        record = template.record
        text = " ".join((record.source, record.message[:MAX_LINE_CHARS], *(key for key, _ in record.values)))
        if knowledge.cues.isdisjoint(plain_words(text)):
            continue
        readings = [(_read(lines[places[0]], knowledge), places) for places in _variants(template, lines, knowledge)]
        (weight, phrase), first = max(readings, key=lambda reading: reading[0][0])
        if weight:
            places = sorted(place for reading, own in readings if reading[0] == weight for place in own)
            found.append(Mention(Template(lines[first[0]], places), phrase, weight))
    return sorted(found, key=lambda mention: (-mention.weight, mention.template.places[0]))


def _variants(template: Template, lines: Sequence[LogRecord], knowledge: HazardKnowledge) -> Iterable[list[int]]:
    """Split a template by what its numbers mean: "smoke: 0" and "smoke: 1" fold into one, as do 0.2 g and 6 g."""
    gauges = _Line(template.record, knowledge).gauges if template.count > 1 else ()
    variants: dict[object, list[int]] = {}
    for place in template.places:
        record = lines[place]
        flags = tuple(n if n in ("0", "1") else "" for n in _NUMBER.findall(record.message[:MAX_LINE_CHARS]))
        figures = tuple(_gauged(name, record, knowledge) for name in gauges)
        variants.setdefault((flags, figures, _raised_keys(record)), []).append(place)
    return variants.values()


def _raised_keys(record: LogRecord) -> tuple[str, ...]:
    return tuple(key for key, value in record.values if value.lower() in _RAISED)


def _gauged(name: str, record: LogRecord, knowledge: HazardKnowledge) -> float:
    """Weigh a line by a gauge.

    A fair weight makes a hazard only of a warning, since a wrist or camera may be at any angle.
    """
    gauge = knowledge.gauges[name]
    if gauge.unless and re.search(gauge.unless, record.source[:200], re.I):
        return 0.0
    clue = measure(name, gauge, Template(record, (0,)), (record,))
    if clue is None or clue.weight >= _SURE:
        return clue.weight if clue else 0.0
    return _SURE if clue.weight >= GRADES["fair"] and record.level >= Level.WARN else 0.0


def _read(record: LogRecord, knowledge: HazardKnowledge) -> tuple[float, str]:
    line = _Line(record, knowledge)
    gauged = ((_gauged(name, record, knowledge), name) for name in line.gauges)
    return max((*line.weights(), *gauged), default=(0.0, ""))


class _Line:
    """The words of a record's source and then of its message, with the punctuation between them."""

    def __init__(self, record: LogRecord, knowledge: HazardKnowledge) -> None:
        self._warns = record.level >= Level.WARN
        self._words = words(without_articles(record.source[:200]))
        self._start = len(self._words)
        self._marks = {self._start: ":"}
        """By the position of the word that follows the mark."""
        text = "; ".join((_TOPIC.sub(" ", gist(record.message)), *(f"{key}: true" for key in _raised_keys(record))))
        for number, piece in enumerate(_MARK.split(text)):
            if number % 2:
                self._marks.setdefault(len(self._words), piece)
            else:
                self._words += words(without_articles(piece))
        self._marks[len(self._words)] = "."
        self._hits = knowledge.phrases.find(self._words, knowledge.nouns)

    @cached_property
    def gauges(self) -> tuple[str, ...]:
        cues = (hit for hit in self._of("gauge") if not self._is_supposed(hit.places[0]))
        return tuple(dict.fromkeys(hit.meaning.text for hit in cues))

    def weights(self) -> Iterator[tuple[float, str]]:
        for hit in self._of(*HAZARD_SIGNS):
            if self._is_one_statement(hit) and not self._is_harmless(hit) and self._is_asserted(hit):
                yield self._weight(hit), hit.meaning.text

    def _weight(self, hit: Hit[HazardPhrase]) -> float:
        match hit.meaning.role:
            case "event":
                is_hazard = self._ends_a_statement(hit)
            case "if_warned":
                is_hazard = self._warns and (len(hit.places) > 1 or self._ends_a_statement(hit))
            case "fair":
                is_hazard = self._begins_a_statement(hit) and self._ends_a_statement(hit) and not self._is_listed(hit)
            case grade:
                return GRADES[grade]
        return _SURE if is_hazard else GRADES["weak"] * self._warns

    def _is_one_statement(self, hit: Hit[HazardPhrase]) -> bool:
        """Decide whether the phrase lies within one statement. A source counts only as a raised flag's name.

        For example, `smoke_alarm` says "data: true".
        """
        first, last = hit.places[0], hit.places[-1]
        if last < self._start:
            return last == self._start - 1 and self._value(self._start) == "on" and self._is_terse
        crossed = [self._marks[place] for place in range(first + 1, last + 1) if place in self._marks]
        return all(mark in _BEFORE_A_VALUE for mark in crossed) and (first >= self._start or self._is_terse)

    @property
    def _is_terse(self) -> bool:
        """Whether the message is only a value."""
        return self._places("on", "flag").issuperset(range(self._start, len(self._words)))

    def _is_harmless(self, hit: Hit[HazardPhrase]) -> bool:
        for _, places in self._of("harmless"):
            is_whole = places[-1] - places[0] == len(places) - 1 and self._marks.keys().isdisjoint(places[1:])
            if not set(places).isdisjoint(hit.places) if is_whole else set(places).issuperset(hit.places):
                return True
        return False

    def _is_asserted(self, hit: Hit[HazardPhrase]) -> bool:
        first, after = hit.places[0], hit.places[-1] + 1
        value = self._value(after)
        if value in ("off", "setting", "named") or self._is_supposed(first) or self._ending_at(first, "naming"):
            return False
        return (value == "on" and after in self._marks) or not self._is_denied(first)

    def _value(self, place: int) -> str:
        """Return what the words from here on make of the phrase before them: on, off, named, setting, or ""."""
        value = ""
        while (mark := self._marks.get(place, "")) in ("", *_BEFORE_A_VALUE):
            # "No" is also Portuguese for "in the", and "no injuries" denies something else.
            if any(self._closes_a_value(end, mark) for end in self._ends_from(place, "off")):
                return "off"
            if (ends := self._ends_from(place, "named")) and (not mark or ends[0] in self._marks):
                return "named"
            if self._ends_from(place, "on"):
                value = "on"
            elif mark and self._words[place][0].isdigit() and place + 1 in self._marks and not self._warns:
                return "setting"
            if not self._ends_from(place, "flag"):
                break
            place += 1
        return value

    def _closes_a_value(self, end: int, mark: str) -> bool:
        is_ambiguous = self._words[end - 1] in ("no", "off", "0", "n", "nao", "nenhum", "nenhuma")
        before_a_key = any(self._marks.get(end + n) in _BEFORE_A_VALUE for n in (1, 2, 3))
        return end in self._marks or not is_ambiguous or bool(mark and before_a_key)

    def _is_denied(self, place: int) -> bool:
        """Walk back over a list such as "no smoke, fire or water", in which one word denies every item."""
        listed = self._places(*HAZARD_SIGNS, "bridge")
        is_list = not {"or", "nor", "ou", "nem"}.isdisjoint(self._words)
        while place > self._start and self._marks.get(place, "") in ("", "," * is_list):
            if place not in self._marks and self._ending_at(place, "denial"):
                return True
            if (place := place - 1) not in listed:
                break
        return False

    def _is_supposed(self, place: int) -> bool:
        roles = ("supposed",) if self._warns else ("supposed", "routine")
        began = self._clause_start(place)
        return any(began <= hit.places[0] and hit.places[-1] < place for hit in self._of(*roles))

    def _begins_a_statement(self, hit: Hit[HazardPhrase]) -> bool:
        return self._places("lead", "off", "on").issuperset(range(self._clause_start(hit.places[0]), hit.places[0]))

    def _ends_a_statement(self, hit: Hit[HazardPhrase]) -> bool:
        """Decide whether the phrase ends its statement.

        In "fire alarm relay" it is part of a name, and below a warning "fire alarm: …" is a label.
        """
        after = hit.places[-1] + 1
        if self._value(after) == "on":
            return True
        if (mark := self._marks.get(after)) is None:
            return bool(self._ends_from(after, "place") or self._ends_from(after, "conjunction"))
        return self._warns or mark not in _BEFORE_A_VALUE or bool(self._ends_from(after, "place"))

    def _is_listed(self, hit: Hit[HazardPhrase]) -> bool:
        """Decide whether the phrase is only an item of a list below a warning, as in "sensors: smoke, gas"."""
        is_all = self._places("lead").union(hit.places).issuperset(range(self._start, len(self._words)))
        return not (self._warns or is_all) and self._marks.get(hit.places[-1] + 1, "!") not in "!:="

    def _places(self, *roles: str) -> set[int]:
        return {place for hit in self._of(*roles) for place in hit.places}

    def _clause_start(self, place: int) -> int:
        starts = [*self._marks, *(hit.places[-1] + 1 for hit in self._of("conjunction"))]
        return max((start for start in starts if start <= place), default=0)

    def _of(self, *roles: str) -> list[Hit[HazardPhrase]]:
        return [hit for hit in self._hits if hit.meaning.role in roles]

    def _ends_from(self, place: int, role: str) -> list[int]:
        return [hit.places[-1] + 1 for hit in self._of(role) if hit.places[0] == place]

    def _ending_at(self, place: int, role: str) -> bool:
        return any(hit.places[-1] + 1 == place for hit in self._of(role))
