import re

import pytest

from tests.support.manual import DOCS, PAGES, ROOT, prose_of

SOURCES = ("agents", "backends", "benchmarks", "console", "examples", "grids", "memory", "robots", "tests", "tools")


def links_of(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in link]


def anchors_of(page):
    """Name each heading as GitHub does."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_anchor_resolves(page):
    assert [link for link in links_of(page) if not resolves(link, page)] == []


def test_every_page_that_the_source_names_exists():
    files = [path for top in SOURCES for end in ("py", "toml", "yaml", "md") for path in (ROOT / top).rglob(f"*.{end}")]
    named = [
        (path, link)
        for path in files
        if not path.is_relative_to(ROOT / "tests" / "data")
        for link in re.findall(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))
    ]
    assert named
    assert [(path, link) for path, link in named if not resolves(link, ROOT / "README.md")] == []


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {DOCS / link for link in links_of(index)} == {index}
