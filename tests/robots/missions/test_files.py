import re
from pathlib import Path

import pytest

from agents.language.llm import tools
from backends.errors import InputError
from robots.missions.reader import read_mission

DOCK = "steps:\n  - do: dock\n"
MANUAL = Path(__file__).parents[3] / "docs/reference/missions.md"


@pytest.mark.parametrize(
    ("body", "line", "told"),
    [
        ("steps:\n  - do: dock\n  - do: gotoo\n", 7, "Did you mean `goto`?"),
        ("steps:\n  - do: goto\n    with:\n      place: moon\n", 8, "has no place “moon”"),
        ("steps:\n  - do: goto\n    with:\n      plase: truck\n", 8, "Did you mean `place`?"),
        ("steps:\n  - do: goto\n", 6, "`goto` needs `place`"),
        ("steps:\n  - do: goto\n    with:\n      place: {where}\n", 8, "no parameter `where`"),
        ("parameters: {n: aisle}\nsteps:\n  - do: goto\n    with:\n      place: {n}\n", 9, "cannot stand for"),
        ("steps:\n  - do: move\n    with: {direction: forward, meters: 99}\n", 7, "over the limit"),
        (DOCK + "    while: carrying\n", 7, "needs a bound"),
        (DOCK + "    repeat: 101\n", 7, "from 1 to 100"),
        (DOCK + "    if: __import__('os')\n", 7, "is no condition"),
        (DOCK + "    if: at the moon\n", 7, "has no place “moon”"),
        (DOCK + "    on_failure: {retry: 6}\n", 7, "from 0 to 5"),
        (DOCK + "    do: dock\n", 7, "given twice"),
        (DOCK + "    lable: x\n", 7, "Did you mean `label`?"),
        (DOCK + "  - announce: a {0.__class__}\n", 7, "a brace"),
        (DOCK + "  - announce: note: this\n", 7, "not valid YAML"),
        ("steps:\n  - &a {do: dock}\n  - *a\n", 7, "alias"),
        ("steps:\n  - do: set_mode\n", 6, "cannot be a step"),
        ("steps:\n  - do: move_pile_to_truck\n", 6, "cannot be a step"),
        ("steps:\n  - repeat: 100\n    steps:\n      - {do: dock, repeat: 11}\n", 6, "1100 steps"),
        ("steps: " + "[" * 5000, 5, "nested too deeply"),
        ("parameters: {n: aisle}\ntitle: an errand\n" + DOCK, 6, "must show `n`"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else None,
)
def test_a_mistake_is_named_by_its_line(with_mission, body, line, told):
    with pytest.raises(InputError) as raised:
        with_mission(body)
    assert (Path(raised.value.file).name, raised.value.place) == ("errand.yaml", f"line {line}")
    assert told in str(raised.value)


@pytest.mark.parametrize(
    ("head", "told"),
    [
        ("version: 2\nnovelty: 1\n", "version 1 only"),
        ("name: x\n", "`version` is missing"),
        ("version: 1\nname: dock\nsummary: s\nphrases: p\n", "already names a skill"),
        ("version: 1\nname: x\nsummary: s\nphrases: closing round\n", "already asks for `closing_round`"),
        ("#" * 70_000 + "\n", "larger than the limit"),
    ],
    ids=range(5),
)
def test_a_bad_head_is_refused(with_mission, head, told):
    with pytest.raises(InputError, match=re.escape(told)):
        with_mission(DOCK, head=head)


def test_a_file_from_windows_in_another_case_reads_the_same(site, tmp_path):
    (original,) = site.missions
    text = re.sub(r"\w+:", lambda key: key[0].upper(), original.path.read_text()).replace("\n", " \r\n")
    (path := tmp_path / "copy.yaml").write_text(text, encoding="utf-16")
    assert read_mission(path).steps == original.steps


def test_only_the_robots_that_can_do_every_step_have_it(with_mission):
    site = with_mission("steps:\n  - do: goto\n    with: {place: A}\n  - do: sit\n")
    assert [robot.id for robot in site.robots.values() if "errand" in robot.skills] == ["spot-1"]
    site = with_mission("steps:\n  - do: park\n", ("start = [10, 15]", 'start = [10, 15]\nskills = ["goto"]'))
    assert not any("errand" in robot.skills for robot in site.robots.values())


def test_the_manual_s_example_is_asked_for_in_words_and_runs(with_mission, start_shift):
    example = re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    shift = start_shift(with_mission(example, head=""), understanding=None)
    assert shift.say("courier 2, don't make the lost child call at the pharmacy").kind != "proposal"
    assert shift.say("please make the lost child call at the pharmacy").kind == "clarify"
    assert shift.say("courier 2").kind == "proposal"
    work = shift.say("yes").work
    shift.settle()
    assert work.progress == "succeeded"
    assert [name for _, name in shift.commands()] == ["follow", *["play_audio"] * 3]
    assert shift.twin("courier-2").body.cell == (2, 19)


def test_a_model_gets_a_mission_s_parameters_and_none_of_its_steps(site):
    forklift = site.robots["forklift-1"]
    assert list(forklift.skills["move_pile_to_truck"].schema(forklift)["properties"]) == ["aisle", "pile"]
    offered = repr(tools.skill_tools(site.robots.values()))
    assert "closing_round" in offered and "take_bale" not in offered and "from_step" not in offered


def test_doctor_checks_each_mission(cli, with_mission):
    site = with_mission("steps:\n  - do: flip\n    with: {direction: left}\n")
    told = " ".join(cli("doctor", "--site", site.path).out.split())
    assert "a mission of courier-1" in told and "tello-1 could not do it now" in told
    (site.path.parent / "missions" / "errand.yaml").write_text("version: 1\nnam: x\n")
    ran = cli("doctor", "--site", site.path)
    assert ran.status == 2 and "errand.yaml: line 2" in ran.err
