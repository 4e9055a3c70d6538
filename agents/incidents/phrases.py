"""Finds the remedies and causes that an operator's words name, and the follow-ups that a site has patterns for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import Field

from agents.incidents.analysis import Cause
from agents.incidents.wording import clipped, spoken
from agents.knowledge import INCIDENT_PHRASES, Regex, load_layers, toml_reader
from backends.errors import InputError
from robots.core.action import Action
from robots.core.text import did_you_mean, plain, without_accents
from robots.site.table import Table

MAX_CHARACTERS = 1000
Role = Literal["courtesy", "filler", "faulty", "stop", "standing", "ban", "ban_noun", "wish", "lift"]
INTENTS = (
    *("why", "reasoning", "evidence", "cameras", "sure", "before", "after", "timeline", "history", "plan", "lines"),
    *("rate", "values", "remark", "rating", "fix", "named_cause", "cause", "without", "leave_out"),
)
T = TypeVar("T")


class _SkillWords(Table):
    nouns: tuple[Regex, ...] = ()
    verbs: tuple[Regex, ...] = ()


class _File(Table):
    words: dict[Role, tuple[Regex, ...]] = Field(default_factory=dict)
    intents: dict[str, tuple[Regex, ...]] = Field(default_factory=dict)
    skills: dict[str, _SkillWords] = Field(default_factory=dict)
    causes: dict[Cause, tuple[Regex, ...]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Heard:
    """One thing that an operator said about an incident."""

    intent: str
    """One of `INTENTS`."""
    slots: Mapping[str, str]
    """The words for each slot, as the operator wrote them."""


@dataclass(frozen=True)
class IncidentTalk:
    """A sentence, with what the parser heard in it."""

    text: str
    heard: tuple[Heard, ...] = ()


class Vocabulary(Generic[T]):
    """Finds whole-word patterns in a text, each with its meaning."""

    def __init__(self, entries: Iterable[tuple[T, str]]) -> None:
        self._entries = [(meaning, _bounded(pattern)) for meaning, pattern in entries]

    def take(self, text: str) -> tuple[tuple[T, ...], str]:
        """Return the meanings that the text names, in order, and the text without those words.

        The longest phrase wins.
        """
        text = folded(text)
        hits = [(hit.span(), meaning) for meaning, pattern in self._entries for hit in pattern.finditer(text) if hit[0]]
        spans: list[tuple[int, int]] = []
        for start, end in sorted({span for span, _ in hits}, key=lambda span: (span[0] - span[1], span[0])):
            if all(end <= other_start or start >= other_end for other_start, other_end in spans):
                spans.append((start, end))
                text = text[:start] + " " * (end - start) + text[end:]
        return tuple(dict.fromkeys(meaning for span in sorted(spans) for at, meaning in hits if at == span)), text


class Phrases:
    """The compiled patterns for an operator's words about incidents."""

    def __init__(self, files: Sequence[_File], skills: Iterable[str]) -> None:
        words = [(role, pattern) for file in files for role, patterns in file.words.items() for pattern in patterns]
        self._roles = {role: Vocabulary(pair for pair in words if pair[0] == role) for role, _ in words}
        self._courtesy = re.compile(rf"(?:(?:{'|'.join(p for r, p in words if r == 'courtesy')})[,.!]? )*", re.I)
        self._intents = [
            (intent, re.compile(pattern, re.IGNORECASE))
            for intent in INTENTS
            for file in files
            for pattern in file.intents.get(intent, ())
        ]
        nouns = [(name, noun) for file in files for name, said in file.skills.items() for noun in said.nouns]
        verbs = [(name, verb) for file in files for name, said in file.skills.items() for verb in said.verbs]
        self.recovery_skills = {name for name, _ in nouns + verbs}
        self.nouns = Vocabulary(nouns)
        self.skills = Vocabulary(
            [*nouns, *verbs, *((name, _as_written(name)) for name in {*skills, *self.recovery_skills})]
        )
        causes = [(cause, pattern) for file in files for cause, patterns in file.causes.items() for pattern in patterns]
        self.causes = Vocabulary([*causes, *((cause, _as_written(cause)) for cause, _ in causes if cause != "none")])

    def hear(self, talk: IncidentTalk) -> tuple[Heard, ...]:
        """Return what a pattern of the site's makes of the whole sentence, or else what the parser heard."""
        text = sentence(talk.text)
        courtesy = self._courtesy.match(folded(text))
        for bare in dict.fromkeys((text, text[courtesy.end() if courtesy else 0 :])):
            for intent, pattern in self._intents:
                if hit := pattern.fullmatch(folded(bare)):
                    return (Heard(intent, {k: bare[slice(*hit.span(k))] for k, v in hit.groupdict().items() if v}),)
        return talk.heard

    def take(self, role: Role, text: str) -> tuple[bool, str]:
        """Return whether the text holds words of this role, and the text without them."""
        found, rest = self._roles[role].take(text)
        return bool(found), rest

    def unexplained(self, text: str) -> list[str]:
        """Return the words of the text that are not mere filler."""
        return re.findall(r"\w[\w'-]*", self.take("filler", text)[1])

    def cause_in(self, text: str, *, spare_words: int = 0) -> Cause | None:
        """Return the one cause that the words name, leaving aside a tail such as ", not the motors"."""
        causes, rest = self.causes.take(re.split(r"\b(?:not|nao)\b", folded(text), flags=re.IGNORECASE)[0])
        plain_enough = len(self.unexplained(self.take("faulty", rest)[1])) <= spare_words
        return causes[0] if len(causes) == 1 and plain_enough else None

    def remedy_in(self, text: str, robot: str) -> tuple[Action, ...]:
        """Return the skills that the words name. Any other fix becomes a step for a person, in the operator's words."""
        skills, rest = self.skills.take(text)
        if skills and not self.unexplained(re.sub(r"(?i)\bthen\b", "", rest.replace(robot, ""))):
            return tuple(Action(robot, skill) for skill in skills)
        return (Action(robot, "inspect", {"note": clipped("".join(filter(str.isprintable, sentence(text))), 200)}),)


@cache
def load_phrases(knowledge: Path | None = None, skills: frozenset[str] = frozenset()) -> Phrases:
    """Load the shipped patterns and the site's own, and know `skills` by their names too. Raises `InputError`."""
    layers = load_layers([Path(__file__).with_name("phrases.toml")], knowledge, INCIDENT_PHRASES, toml_reader(_File))
    files, path = [layer.content for layer in layers], layers[-1].path
    for intent in files[-1].intents.keys() - set(INTENTS):
        raise InputError(path, f"intents.{intent}", "there is no such intent", did_you_mean(intent, INTENTS))
    try:
        return Phrases(files, skills)
    except re.error as error:
        raise InputError(path, "", f"a pattern cannot be part of a longer one ({error})", "Drop its flags.") from None


def sentence(text: str) -> str:
    """Return the text as one line, without the punctuation or the "please" at its end."""
    words = unicodedata.normalize("NFC", plain(text[:MAX_CHARACTERS])).replace("’", "'").split()
    return re.sub(r"(?i),? please$", "", " ".join(words).rstrip("?!. "))


def folded(text: str) -> str:
    """Without accents, and letter for letter as long, so that a match can be cut from the original."""
    return text if text.isascii() else "".join(without_accents(letter)[:1] or letter for letter in text)


def _as_written(name: str) -> str:
    return f"{re.escape(name)}|{re.escape(spoken(name))}"


def _bounded(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE)
