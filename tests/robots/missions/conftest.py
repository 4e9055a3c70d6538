from functools import partial
from textwrap import dedent

import pytest

from agents.language.parser.builtin import Understanding
from robots.loader.site import load_site

HEAD = "version: 1\nname: errand\nsummary: An errand\nphrases: run the errand\n"


@pytest.fixture(scope="session")
def demo_parser(site):
    return Understanding(site)


@pytest.fixture
def start_shift(start_shift, demo_parser):
    """Building a site's vocabulary takes longer than most of these tests, and few need one of their own."""
    return partial(start_shift, understanding=demo_parser)


@pytest.fixture
def with_mission(site_file):
    """The demo with one more mission, whose own lines begin at 5 unless it has another head."""

    def load(body, *changes, head=HEAD):
        path = site_file(*changes)
        (path.parent / "missions" / "errand.yaml").write_text(head + dedent(body).lstrip("\n"))
        return load_site(path)

    return load
