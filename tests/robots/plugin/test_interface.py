import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from backends.errors import InputError
from robots.loader.plugins import load_kind
from robots.loader.site import load_site

PLUGIN = """
from robots.plugin import *


class MopTwin(Twin):
    def do_mop(self, seconds):
        yield from self.pause(seconds)


def honk(twin):
    twin.log(Level.INFO, "horn", "honk")
    yield


class Sulk(Leaf):
    def update(self):
        raise RuntimeError("a bug in the plugin")


MOP = Skill(
    name="mop",
    summary="Mop the floor",
    phrases=("mop the floor for {seconds}",),
    arguments=(Quantity("seconds", "s", lambda robot: 60, ask=msg("For how long?")),),
    needs=MOTION,
    describe=lambda args: msg("mop for {seconds} s", **args),
    forecast=sends("mop", 60),
)
KIND = Kind("scrubber", ("scrubber",), (STOP, MOP, goto()), MopTwin)
HORN = Extension(
    skills=(
        Skill("honk", "Sound the horn", ("honk",), lambda args: msg("honk"), sends("honk", 1), moves=False),
        Skill("sulk", "Break", ("sulk",), lambda args: msg("sulk"), sends("sulk", 1), tree=lambda *_: Sulk("sulk")),
    ),
    guards=(Need("unladen", lambda scene, args: msg("It is laden.") if scene.state.carrying else None, guard=True),),
    twin_commands={"honk": honk},
)
"""
POINTS = """
[watchfloor.kinds]
scrubber = scrubbing:KIND
broken = no_such_module:KIND
[watchfloor.extensions]
forklift = scrubbing:HORN
"""
SCRUBBER = '\n[robots.scrubber-1]\nkind = "scrubber"\ndriver = "sim"\nzone = "mall"\nstart = [5, 2]\n'


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (info := tmp_path / "scrubbing-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: scrubbing\nVersion: 1\n")
    (info / "entry_points.txt").write_text(POINTS)
    (tmp_path / "scrubbing.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    load_kind.cache_clear()
    yield
    load_kind.cache_clear()


def test_a_new_kind_is_understood_checked_and_run(installed, site_file, start_shift):
    shift = start_shift(load_site(site_file(append=SCRUBBER)))
    assert shift.say("scrubber-1, mop the floor for 90 seconds").kind == "refusal"
    assert shift.say("scrubber-1, mop the floor for 5 seconds").text == "scrubber-1: mop for 5 s"
    work = shift.say("yes").work
    shift.settle()
    assert work.progress == "succeeded"


@pytest.mark.full
def test_the_example_in_the_manual_installs_and_runs(site_file, tmp_path):
    root, package = Path(__file__).parents[3], tmp_path / "scrubbing"
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (root / "docs/reference/plugins.md").read_text(), re.DOTALL))
    package.mkdir()
    (package / "scrubbing.py").write_text(blocks["python"])
    (package / "pyproject.toml").write_text(blocks["toml"])
    uv = shutil.which("uv") or root / ".tools" / "bin" / "uv"
    target = tmp_path / "installed"
    subprocess.run([uv, "pip", "install", "--python", sys.executable, "--target", target, package], check=True)
    (drill := tmp_path / "drill.jsonl").write_text('{"say": ["scrubber, mop the floor for 20 seconds", "yes"]}')
    command = [sys.executable, "-m", "console", "drill", drill, "--site", site_file(append=SCRUBBER), "--json"]
    ran = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(target)}, capture_output=True, check=True)
    played = json.loads(ran.stdout)
    assert played["executed"] == [{"robot": "scrubber-1", "skill": "mop", "args": {"seconds": 20}}]
    assert played["turns"][1]["outcome"] == "succeeded"


def test_an_extension_adds_a_skill_and_a_guard_to_a_built_in_kind(installed, site_file, start_shift):
    shift = start_shift(load_site(site_file()))
    assert shift.do("forklift-1", "honk").progress == "succeeded"
    assert str(shift.do("forklift-1", "load", aisle=1, pile=1).reason) == "It is laden."


def test_a_behaviour_that_raises_fails_its_own_job_and_no_other(installed, site_file, start_shift):
    shift = start_shift(load_site(site_file()))
    shift.order("spot-1", "goto", place="C")
    walk = shift.confirm().work
    assert "a bug in the plugin" in str(shift.do("forklift-1", "sulk").reason)
    assert walk.progress == "succeeded"


def test_a_broken_plugin_matters_only_to_a_site_that_uses_it(installed, site_file):
    with pytest.raises(InputError, match=r"no_such_module.*Reinstall"):
        load_site(site_file(append=SCRUBBER.replace('"scrubber"', '"broken"')))


def test_the_example_in_the_docs_declares_a_kind():
    page = (Path(__file__).parents[3] / "docs/reference/plugins.md").read_text()
    exec(page.split("```python\n")[1].split("```")[0], example := {})
    assert [skill.name for skill in example["KIND"].skills] == ["stop", "mop", "goto"]
