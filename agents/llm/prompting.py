"""The prompts, which are files, and how outside text is put before a model."""

import json
from pathlib import Path

from backends.files import read_text
from robots.core.text import plain

_SHIPPED = Path(__file__).with_name("prompts")
_LANGUAGES = {"en": "English", "pt": "Brazilian Portuguese"}
MAX_SITE_CHARS = 2000


def prompt(name: str, language: str, knowledge: Path | None = None) -> str:
    """The shipped prompt, and after it the site's own `prompts/NAME.md`. Raises `InputError`."""
    text = read_text(_SHIPPED / f"{name}.md").replace("{language}", _LANGUAGES.get(language, language)).strip()
    if knowledge and (own := knowledge / "prompts" / f"{name}.md").is_file():
        text += f"\n\nNotes on this site:\n{read_text(own).strip()[:MAX_SITE_CHARS]}"
    return text


def as_data(value: object) -> str:
    """JSON in which no text can close the tag around it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def clipped(text: object, most: int = 200) -> str:
    line = " ".join(plain(str(text)[: most * 20]).split())
    return line if len(line) <= most else line[: most - 1] + "…"
