from dataclasses import replace
from pathlib import Path

import pytest

from agents.language.parser.builtin import Understanding
from robots.core.message import msg
from robots.loader.site import load_site
from robots.site.robot import Skill
from robots.skills.arguments import Choice, Index, Quantity
from robots.skills.single_command import sends

DISINFECT = Skill(
    name="disinfect",
    summary="Disinfect a bed",
    phrases=("disinfect {bed} for {seconds}", "irradiate {bed}"),
    arguments=(
        Index("bed", lambda robot: 20, ask=msg("Which bed?")),
        Choice("strength", ("mild", "harsh"), ask=msg("Mild or harsh?")),
        Quantity("seconds", "s", lambda robot: 600, default=lambda robot: 60),
    ),
    describe=lambda args: msg("disinfect"),
    forecast=sends("disinfect", 1.0),
)


@pytest.fixture(scope="module")
def clinic():
    site = load_site(Path(__file__).parents[3] / "data/second_site/site.toml")
    porter = site.robots["porter-12"]
    porter = replace(porter, skills={**porter.skills, DISINFECT.name: DISINFECT})
    site = replace(site, robots={**site.robots, porter.id: porter})
    return site, Understanding(site)


@pytest.mark.parametrize(
    ("said", "kind", "actions"),
    [
        ("porter seven to radiolgy", "proposal", "porter-7 goto radiology"),
        (
            "porter twelve, run a sample from the bloodbank to x-ray",
            "proposal",
            "porter-12 deliver blood bank radiology",
        ),
        ("send a porter to the east lift | number 7", "proposal", "porter-7 goto east lift"),
        ("porter 7 go to the charging station", "proposal", "porter-7 dock"),
        ("porter 7 take a nap", "proposal", "porter-7 dock"),
        ("Rex, Q then P", "proposal", "rex route ['Q', 'P'] True"),
        ("get the kestral airborne", "proposal", "kestrel takeoff"),
        ("disinfect the third bed, mild, for two minutes", "proposal", "porter-12 disinfect 3 mild 120"),
        ("irradiate bed 4 | harsh", "proposal", "porter-12 disinfect 4 harsh 60"),
        ("porter 7 disinfect bed 4", "refusal", ""),
        ("porter 7 go to the pharmacy", "refusal", ""),
        ("halt the porters", "stopped", "porter-7 stop; porter-12 stop"),
    ],
)
def test_other_names_and_a_plugins_skill(converse, clinic, said, kind, actions):
    assert converse(*said.split(" | "), on=clinic) == (kind, actions)
