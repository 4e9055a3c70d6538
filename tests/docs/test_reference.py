import re

import pytest

from console.cli.main import COMMANDS
from robots.loader.site import load_site
from tests.support.manual import DOCS, blocks_of, prose_of

REFERENCE = DOCS / "reference"


def toml_of(page):
    return [block.text for block in blocks_of(REFERENCE / page) if block.language == "toml"]


def test_every_command_is_listed():
    assert set(COMMANDS) <= set(re.findall(r"`(?:watchfloor )?(\w+)", prose_of(REFERENCE / "station.md")))


def test_the_examples_of_knowledge_files_load(cli, site_file):
    path = site_file(('name = "demo"', 'name = "demo"\nknowledge = "knowledge"'))
    (path.parent / "knowledge" / "languages").mkdir(parents=True)
    examples = {"languages/en.toml": "orders.md", "analyst.toml": "diagnosis.md", "playbooks.toml": "incidents.md"}
    for file, page in examples.items():
        (path.parent / "knowledge" / file).write_text(*toml_of(page))
    ran = cli("doctor", "--site", path)
    assert ran.status == 0, ran.out + ran.err


@pytest.mark.parametrize("example", [text for text in toml_of("drivers.md") if text.startswith("[robots.")])
def test_the_example_of_each_driver_loads(site_file, example):
    name = re.match(r"\[robots\.(\w+)-1", example)[1]
    site = load_site(site_file((f"[robots.{name}-1]", f"[robots.{name}-9]"), append=f"\n{example}"))
    assert not site.robots[f"{name}-1"].simulated
