"""The manual's Markdown pages, and their fenced blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md")))
_FENCE = re.compile(r"^```(\w*)(?: (\w+)=(\S+))?\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """A fenced block. One that opens with `toml append=site.toml` has the verb `append` and that path."""

    language: str
    verb: str
    path: str
    text: str


def blocks_of(page):
    return [Block(*groups) for groups in _FENCE.findall(page.read_text("utf-8"))]


def prose_of(page):
    return _FENCE.sub("", page.read_text("utf-8"))
