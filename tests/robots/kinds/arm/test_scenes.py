import subprocess
import sys
from itertools import combinations
from math import dist
from pathlib import Path

import pytest

from backends.errors import InputError
from console.cli import site_checks
from robots.kinds.arm import read_layout
from robots.kinds.arm.scatter import scattered

CUBE = "[things]\ncube = { at = [0.4, 0.2] }\n"
TRAY = "[areas]\ntray = { at = [0.8, 0.2], size = [0.2, 0.2] }\n"
STACK = "[areas]\ns = { at = [0.8, 0.2], size = [0.1, 0.1], stack = true }\n[things]\n"
PILE_UP = "[jobs.j]\nsteps = [{ put = 'c', onto = 's' }]"
ARMS = "version = 1\nbench = [1.6, 1.2]\n[arms]\narm-1 = { at = [0.4, 0.6] }\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "[things]\ncube = { at = [0.4, 0.2], colur = 'red' }",
            "things.cube.colur: there is no such key. Did you mean",
        ),
        ("[things]\ncube = { at = [4, 0.2] }", "things.cube.at: it is off the bench"),
        ("[things]\ncube = { at = [nan, 0.2] }", "things.cube.at[1]"),
        ("[things]\ncube = {}", "Give either `at` or `inside`"),
        ("[things]\ncube = { at = [0.4, 0.2], size = [0.1, 0.1, 0.1] }", "things.cube.size: the arms cannot handle it"),
        (CUBE + "pea = { shape = 'bead', inside = 'cube' }", "a bead cannot be inside `cube`"),
        (CUBE + "a = { at = [1, 1], count = 120 }", "there are 121, and the limit is 120"),
        (TRAY + "[things]\ntray = { at = [0.4, 0.2] }", "`tray` names two things"),
        (
            TRAY + CUBE + "[jobs.j]\nsteps = [{ put = 'cube', onto = 'trey' }]",
            "steps[1].onto: `trey` does not fit here",
        ),
        (TRAY + CUBE + "[jobs.j]\nsteps = [{ put = 'cube' }]", "`put` takes `onto`"),
        (TRAY + CUBE + "[jobs.j]\nsteps = [{ open = 'cube' }]", "steps[1].open: `cube` does not fit here"),
        (TRAY + CUBE + "[jobs.j]\nsteps = [{ put = 'cube', open = 'cube' }]", "a step does one thing"),
        (STACK + "c = { at = [1, 1], count = 10 }\n" + PILE_UP, "`s` would be 0.40 m high"),
        (STACK + "c = { at = [1, 1], count = 10, size = [0.02, 0.02, 0.02] }\n" + PILE_UP, "these things up to 0.18 m"),
        (STACK + "c = { at = [1, 1], shape = 'vessel' }\n" + PILE_UP, "Only blocks stack"),
        (
            TRAY + "[things]\njug = { shape = 'vessel', at = [0.4, 0.2] }\ncup = { shape = 'vessel', at = [1, 1] }\n"
            "[jobs.j]\nsteps = [{ pour = 'jug', into = 'cup', over = 'tray' }]",
            "steps[1].pour: `jug` is empty",
        ),
        (CUBE + "Cube = { at = [1, 1] }", "`cube` is given twice"),
        ("[things\n", "is not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(scene, text, said):
    with pytest.raises(InputError) as error:
        scene(text)
    assert "scene.toml" in str(error.value)
    assert said in str(error.value)


@pytest.mark.parametrize(
    ("head", "said"),
    [
        ("version = 2\nnew = true", "version 2 is not known"),
        (ARMS, "the site's arm-2 has no place"),
        (ARMS + "arm-3 = { at = [1.2, 0.6] }", "arms.arm-3: the site has no such arm"),
        (ARMS + "arm-2 = { at = [0.7, 0.6] }", "it is too near arm-1"),
    ],
)
def test_the_version_and_the_arms_are_checked(scene, head, said):
    with pytest.raises(InputError, match=said):
        scene(head=head)


def test_a_file_reads_the_same_however_it_was_saved(scene):
    clean = scene(CUBE, head=ARMS + "arm-2 = { at = [1.2, 0.6] }\n")
    saved = "\ufeff" + (ARMS + "arm-2 = { at = [1.2, 0.6] }\n\n" + CUBE).upper().replace("\n", "\r\n")
    other = scene(head=saved)
    assert (other.arms, other.items, other.areas) == (clean.arms, clean.items, clean.areas)


def test_the_scene_in_the_manual_is_read(scene):
    manual = (Path(__file__).parents[4] / "docs/reference/arms.md").read_text(encoding="utf-8")
    bench = scene(head=manual.split("```toml")[1].split("```")[0])
    assert (list(bench.jobs), len(scattered(bench, 0))) == (["fill the tray"], 3)


def test_a_seed_decides_where_things_lie(example):
    bench = example("sort-cubes")
    poses = scattered(bench, 1)
    assert len(poses) == 30
    assert poses == scattered(bench, 1) != scattered(bench, 2)
    assert min(dist(a.point, b.point) for a, b in combinations(poses.values(), 2)) > 0.08
    assert all(any(arm.reaches(pose.point) for arm in bench.arms.values()) for pose in poses.values())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("c = { at = [0.4, 0.2], count = 9, scatter = [0.1, 0.1] }", "no room for c"),
        ("b = { shape = 'box', at = [0.8, 0.2] }\nc = { inside = 'b', count = 6 }", "c 1 does not fit inside b"),
    ],
)
def test_things_that_find_no_room_are_refused(scene, text, said):
    with pytest.raises(InputError, match=said):
        read_layout(scene("[things]\n" + text).path, ("arm-1", "arm-2"))


def test_cups_that_may_lie_anywhere_still_leave_spots(scene):
    bench = scene("[things]\ncup = { shape = 'vessel', count = 3, at = [0.8, 0.6], scatter = [1.6, 1.2] }")
    assert len(bench.areas) == 3
    assert (
        min(area.outside_m(pose.point) for area in bench.areas.values() for pose in scattered(bench, 0).values()) > 0.06
    )


def test_neighbours_share_spots_and_others_none(example):
    bench = example("sort-cubes")
    spots = [area.at_m for area in bench.areas.values() if area.handover]

    def shared(one, other):
        return sum(bench.arms[one].reaches(spot) and bench.arms[other].reaches(spot) for spot in spots)

    assert [shared("arm-1", other) for other in ("arm-2", "arm-3", "arm-4", "arm-5")] == [3, 0, 0, 3]


def test_a_missing_extra_names_its_install_command(example_site, monkeypatch):
    monkeypatch.setattr("robots.kinds.arm.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install 'watchfloor\[mujoco\]'"):
        example_site("drink").zones["bench"].layout.open(0)
    (finding,) = site_checks._workspaces(example_site("drink"))
    assert finding.verdict == "problem" and "watchfloor[mujoco]" in finding.text


def test_phrases_for_a_region_serve_its_language(scene):
    job = "[jobs.j]\nsteps = [{ put = 'cube', onto = 'tray' }]\nphrases = { pt = ['um'], pt-BR = ['dois'] }"
    assert scene(TRAY + CUBE + job).jobs["j"].phrases == {"en": ("j",), "pt": ("um", "dois")}


@pytest.mark.full
def test_a_site_of_arms_is_read_without_the_extra(example_site):
    code = (
        "import sys, pathlib; sys.modules.update(mujoco=None, mink=None); from robots.loader.site import load_site; "
        "print(len(load_site(pathlib.Path(sys.argv[1])).robots))"
    )
    ran = subprocess.run([sys.executable, "-c", code, example_site("drink").path], capture_output=True, text=True)
    assert ran.stdout == "3\n", ran.stderr
