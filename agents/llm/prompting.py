"""Loads prompts from their files, and makes outside text safe to put before a model."""

import json
from pathlib import Path

from agents.knowledge import PROMPT_NOTES, load_layers
from backends.files import read_text
from robots.core.text import plain

_SHIPPED = Path(__file__).with_name("prompts")
_LANGUAGES = {"en": "English", "pt": "Brazilian Portuguese"}
MAX_SITE_CHARS = 2000


def prompt(name: str, language: str, knowledge: Path | None = None) -> str:
    """Return the shipped prompt, followed by the site's own `prompts/NAME.md`. Raises `InputError`."""
    shipped, *own = load_layers([_SHIPPED / f"{name}.md"], knowledge, PROMPT_NOTES.format(name=name), read_text)
    notes = [f"Notes on this site:\n{layer.content.strip()[:MAX_SITE_CHARS]}" for layer in own]
    return "\n\n".join([shipped.content.replace("{language}", language_name(language)).strip(), *notes])


def language_name(code: str) -> str:
    """Return a language's name for a prompt."""
    return _LANGUAGES.get(code, code)


def as_data(value: object) -> str:
    """Return JSON in which no text can close the tag around it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def clipped(text: object, most: int = 200) -> str:
    """Return the text as one plain line of at most `most` characters."""
    line = " ".join(plain(str(text)[: most * 20]).split())
    return line if len(line) <= most else line[: most - 1] + "…"
