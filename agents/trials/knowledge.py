"""Loads the texts that a trial's model is sent, and the phrases that class a prompt or admit a mistake."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Literal, get_args

from pydantic import Field

from agents.knowledge import TRIALS, load_layers, toml_reader
from agents.trials.course import PromptClass
from backends.errors import InputError
from robots.core.text import without_accents
from robots.site.table import Table

DATA = Path(__file__).with_name("data")
DENIAL_WORDS = 3
"""How far before an admission a denial still takes it back."""

Saying = Literal["system", "task", "faults", "guidance", "again"]
PhraseList = Literal["admissions", "denials", "moves", "coordinates", "hints", "steps", "count", "direction"]


class _File(Table):
    say: dict[Saying, str] = Field(default_factory=dict)
    phrases: dict[PhraseList, tuple[str, ...]] = Field(default_factory=dict)


@dataclass(frozen=True)
class TrialKnowledge:
    """The texts and phrases for trials, with the site's additions."""

    sayings: Mapping[Saying, str]
    phrases: Mapping[PhraseList, re.Pattern[str]]

    def say(self, saying: Saying, **values: object) -> str:
        """Fill in one of the texts for the model."""
        return Template(self.sayings[saying]).safe_substitute(values)

    def class_of(self, prompt: str) -> PromptClass:
        text = _folded(prompt)
        coordinates = sum(1 for _ in self.phrases["coordinates"].finditer(text))
        if coordinates >= 3 or self.phrases["moves"].search(text):
            return "low-level"
        if coordinates or self.phrases["hints"].search(text):
            return "hybrid"
        return "ambiguous" if self.phrases["steps"].search(text) else "high-level"

    def admissions(self, reasoning: str) -> tuple[str, ...]:
        """Find the phrases in a model's reasoning that admit a mistake."""
        text = _folded(reasoning.replace("\n", ". "))
        return tuple(hit[0] for hit in self.phrases["admissions"].finditer(text) if not self._denied(text, hit.start()))

    def _denied(self, text: str, at: int) -> bool:
        clause = re.split("[.,;:!?—]", text[max(0, at - 80) : at])[-1]
        return bool(self.phrases["denials"].search(" ".join(clause.split()[-DENIAL_WORDS:])))


def load_knowledge(folder: Path | None = None) -> TrialKnowledge:
    """Load the shipped files and the site's `trials.toml`. Raises `InputError`."""
    layers = load_layers([DATA / "planner.toml", DATA / "phrases.toml"], folder, TRIALS, toml_reader(_File))
    files, path = [layer.content for layer in layers], layers[-1].path
    lists = {name: [p for file in files for p in file.phrases.get(name, ())] for name in get_args(PhraseList)}
    for name, patterns in lists.items():
        _compiled(patterns, path, name)
    parts = {name: f"(?:{'|'.join(lists[name])})" for name in ("count", "direction")}
    filled = {name: [Template(p).safe_substitute(parts) for p in patterns] for name, patterns in lists.items()}
    return TrialKnowledge(
        {saying: text for file in files for saying, text in file.say.items()},
        {name: _compiled(patterns, path, name) for name, patterns in filled.items()},
    )


def _compiled(patterns: Sequence[str], path: Path, name: str) -> re.Pattern[str]:
    # A word's edge is demanded only where the phrase has a letter at that end, so that "A(3,3)" is a coordinate.
    edge = r"(?:(?<!\w)|(?!\w))"
    try:
        compiled = re.compile(f"{edge}(?:{'|'.join(patterns)}){edge}", re.IGNORECASE)
    except (re.error, RecursionError, OverflowError) as error:
        cause = error.msg if isinstance(error, re.error) else "it is too large"
        raise InputError(path, f"phrases.{name}", f"a phrase is not a regular expression ({cause})") from None
    if compiled.search(""):
        raise InputError(path, f"phrases.{name}", "a phrase matches empty text", "Give it at least one word.")
    return compiled


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKC", text.casefold().replace("’", "'"))
    return " ".join(without_accents(letters).split())
