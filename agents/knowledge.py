"""Loads the agents' knowledge in layers: the files that ship, and over them those in a site's `knowledge` folder.

Each kind of knowledge says for itself how its layers merge.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, Field

from robots.site.tomlfile import read_toml, validated

# Where each kind of knowledge lies in a site's folder, as a glob pattern.
SIGNATURES = "analyst*.toml"
PLAYBOOKS = "playbooks.toml"
INCIDENT_PHRASES = "incident-phrases.toml"
INCIDENT_QUESTIONS = "incident-questions.toml"
LANGUAGES = "languages/*.toml"
TRIALS = "trials.toml"
PROMPT_NOTES = "prompts/{name}.md"
INCIDENT_PROMPTS = "prompts/incidents/{name}.md"

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class KnowledgeLayer(Generic[T]):
    """The content of one knowledge file, with the path to name if it holds a mistake."""

    path: Path
    content: T


def load_layers(
    shipped: Iterable[Path], folder: Path | None, pattern: str, read: Callable[[Path], T]
) -> list[KnowledgeLayer[T]]:
    """Read the shipped files, then the site's files that match the pattern, by name. Raises `InputError`."""
    own = sorted(folder.glob(pattern)) if folder else []
    return [KnowledgeLayer(path, read(path)) for path in (*shipped, *own)]


def toml_reader(model: type[M]) -> Callable[[Path], M]:
    """Return a function that reads a TOML file into the model, or raises `InputError` with the file and the key."""
    return lambda path: validated(path, read_toml(path), model)


def _compilable(pattern: str) -> str:
    try:
        re.compile(pattern, re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"it is not a regular expression ({error})") from None
    return pattern


Regex = Annotated[str, Field(max_length=1000), AfterValidator(_compilable)]
"""A regular expression in a knowledge file, checked as the file is read."""
