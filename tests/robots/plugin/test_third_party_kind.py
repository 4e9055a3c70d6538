"""A third party can write what the forklift and gesture mode are, and the core has no word for either."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from backends.errors import InputError
from console.protocol.requests import CorrectStock, Stop
from memory.store import Store
from robots.loader.plugins import load_kind
from robots.loader.site import load_site
from tests.support import trolley_plugin

ROOT = Path(__file__).parents[3]
PORTER = "porter-1"
ROBOT = f'\n[robots.{PORTER}]\nkind = "porter"\ndriver = "sim"\nzone = "mall"\nstart = [8, 1]\n'
TABLES = "\n[zones.mall.bays]\ncells = [[7, 2], [7, 7]]\ntrolleys = 2\n\n[leash]\npace = 0.5\n"
MISSION = """
version: 1
name: empty_bay
summary: Empty a bay
phrases: ["empty {bay}"]
parameters: {bay: bay}
steps:
  - do: clear_trolley
    with: {bay: "{bay}"}
    repeat: 8
    while: trolleys in bay {bay}
"""


@pytest.fixture
def porter_site(tmp_path, monkeypatch, site_file):
    """Install the plugin, and load the demo site with what is appended to it."""
    (info := tmp_path / "trolleys-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: trolleys\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[watchfloor.kinds]\nporter = tests.support.trolley_plugin:KIND\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(trolley_plugin.leash, "hand", "")

    def load(append=ROBOT + TABLES):
        path = site_file(append=append)
        (path.parent / "missions" / "empty_bay.yaml").write_text(MISSION)
        return load_site(path)

    yield load
    load_kind.cache_clear()


def test_its_zone_table_puts_stacks_and_obstacles_on_the_map(porter_site):
    mall = porter_site().zones["mall"]
    assert mall.initial_stock() == {"bay 1": 2, "bay 2": 2} and not mall.grid.is_free((7, 2))


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("trolleys", "troleys", "zones.mall.bays.troleys.*Did you mean `trolleys`"),
        ("mall.bays", "mall.bay", "zones.mall.bay.*Did you mean `bays`"),
        ("[7, 7]", "[70, 7]", r"zones.mall.bays.*\(70,7\) is off the map"),
        ("[7, 7]", "[8, 7]", "zones.mall.bays.approach.*is an obstacle"),
        ("0.5", "2", "leash.pace.*above 1"),
    ],
)
def test_a_mistake_in_its_tables_names_the_key(porter_site, old, new, told):
    with pytest.raises(InputError, match=told):
        porter_site(ROBOT + TABLES.replace(old, new))


def test_a_site_may_keep_its_tables_and_missions_with_no_such_robot(porter_site):
    site = porter_site(TABLES)
    assert "bay 1" in site.zones["mall"].stacks and "empty_bay" in [mission.name for mission in site.missions]


def test_its_stock_is_counted_and_corrected_and_survives_a_restart(porter_site, start_shift):
    first = start_shift(porter_site(), store=(store := Store()))
    assert first.say(f"{PORTER}, clear a trolley from bay 1").kind == "proposal"
    first.confirm()
    first.settle()
    first.send(CorrectStock("mall", "bay 2", 9))
    assert first.said()[-1] == "bay 2 holds 0 to 8 trolleys, so its count was not changed."
    first.send(CorrectStock("mall", "bay 2", 0))
    second = start_shift(porter_site(), store=store)
    assert second.station.fleet.stock["mall"] == second.station.world.stock["mall"] == {"bay 1": 1, "bay 2": 0}
    assert second.order(PORTER, "clear_trolley", bay=2).text == "There is not enough left on bay 2."


def test_a_mission_uses_its_parameter_type_and_its_predicate(porter_site, start_shift):
    shift = start_shift(porter_site())
    assert shift.do(PORTER, "empty_bay", bay=2).progress == "succeeded"
    assert shift.station.fleet.stock["mall"] == {"bay 1": 2, "bay 2": 0}


def test_it_brings_its_own_phrases_and_translations(porter_site, start_shift):
    assert start_shift(porter_site()).say(f"{PORTER}, ajoelhe por favor").text == f"{PORTER}: ajoelhar-se"


@pytest.fixture
def leashed(porter_site, start_shift):
    shift = start_shift(porter_site())
    assert "A press makes it kneel." in shift.say(f"switch {PORTER} to leash mode").text
    shift.confirm()
    shift.settle()
    return shift


def test_its_mode_steers_under_one_yes_and_ends_when_it_says_so(leashed):
    trolley_plugin.leash["hand"] = "pull"
    leashed.run(1)
    assert {command.args["forward"] for _, command in leashed.sent[1:]} == {0.25}
    assert str(leashed.agent(PORTER).control.doing) == "on the leash"
    trolley_plugin.leash["hand"] = "drop"
    leashed.run(0.5)
    assert leashed.said("notice")[-1] == f"{PORTER} has left leash mode. Its leash was dropped."


def test_a_stop_ends_its_mode(leashed):
    leashed.send(Stop())
    trolley_plugin.leash["hand"] = "pull"
    leashed.run(1)
    assert leashed.agent(PORTER).mode == "autonomous" and leashed.commands() == [(PORTER, "set_mode")]


def test_the_yes_to_its_mode_covers_a_rest_that_is_asked_for_through_it(leashed):
    trolley_plugin.leash["hand"] = "press"
    leashed.run(1)
    assert leashed.twin(PORTER).body.posture == "kneeling"
    assert leashed.journal("dispatched")[-1].who == "yes of supervisor to leash mode"


def test_it_gets_gesture_mode_and_no_other_kind_gets_its_mode(porter_site, start_shift):
    shift = start_shift(porter_site())
    assert shift.order(PORTER, "set_mode", mode="gesture").kind == "proposal"
    assert shift.order("spot-1", "set_mode", mode="leash").kind == "refusal"


def test_the_interface_and_the_demos_kinds_import_nothing_slow():
    program = (
        "import sys, pathlib, robots.loader.site as s; s.load_site(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, ROOT / "console/demo/site.toml"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert {"cv2", "mujoco", "numba", "numpy", "onnxruntime", "PIL"}.isdisjoint(loaded.split())


WORDS_OF_KINDS = re.compile(r"(?<![a-z])(bales?|masts?|gestur[a-z]*|arms?)(?![a-z])")
MAY_KNOW_KINDS = (
    "robots/kinds/",
    "agents/language/parser/",
    "agents/incidents/analyst/data/",  # the words that any maker's logs use
    "console/demo/",  # an ordinary site
)
RELEASED_NAMES = {
    "agents/execution/stock.py": ['_COUNT = "bales"'],
    "console/protocol/requests.py": ["bales: int"],
    "robots/site/robot.py": ["mast: bool = False"],
}
"""A key in stores, a field on the socket and a keyword of the plugin interface, none of which may change."""


def test_the_core_has_no_word_for_bales_masts_gestures_or_arms():
    found = {}
    for path in (path for package in ("agents", "console", "memory", "robots") for path in (ROOT / package).rglob("*")):
        name = path.relative_to(ROOT).as_posix()
        if path.suffix in (".py", ".toml", ".md", ".yaml", ".tcss") and not name.startswith(MAY_KNOW_KINDS):
            for line in (name, *path.read_text("utf-8").splitlines()):
                if WORDS_OF_KINDS.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", line).lower()):
                    found.setdefault(name, []).append(line.strip())
    assert found == RELEASED_NAMES
