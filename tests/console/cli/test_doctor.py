import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from robots.loader.reach import reach_problems, shared_starts
from robots.loader.site import site_from
from tests.support.edited_yard import written_site
from tests.support.layouts import BUILDING, nav2_graph

MISTAKES = {
    "proposal_s": ('name = "demo"', 'name = "demo"\nproposal_s = 1'),
    "zones.mall.charger": ('charger = "charger"', 'charger = "plug"'),
    "zones.warehouse.storage.pile_bales": ("pile_bales = 2", "pile_bales = 5"),
    "zones.lab.map": ('"lab.json"', '"nowhere.json"'),
    "robots.courier-1.knd": ('kind = "delivery"', 'knd = "delivery"'),
    "robots.courier-1.start": ("start = [5, 6]", "start = [0, 0]"),
    "robots.courier-1.limits.speed_m_s": ("speed_m_s = 0.8", "speed_m_s = -1"),
    "robots.tello-1.kind": ('kind = "drone"', 'kind = "dron"'),
    "approvals[1].sources[1]": ('["routine"]', '["prompt"]'),
}


def test_doctor_lists_every_mistake_once_and_other_commands_count_them(cli, site_file):
    path = site_file(*MISTAKES.values())
    mission = path.parent / "missions" / "closing_round.yaml"
    mission.write_text(mission.read_text().replace("do: goto", "do: gotto"))
    floor = path.with_name("mall.txt")
    floor.write_text(floor.read_text().replace("###..###", "########", 1))
    ran = cli("doctor", "--site", path, "--json")
    found = [line["text"].split(": ")[:2] for line in ran.lines if line["subject"] == "site"]
    assert sorted(key for file, key in found if file == str(path)) == sorted(MISTAKES)
    assert [file for file, _ in found if file != str(path)] == [str(mission)] * 2
    assert [line["subject"] for line in ran.lines if "to food court" in line["text"]] == ["courier-2"]
    assert (ran.status, ran.err.count("\n")) == (2, 1)
    other = cli("serve", "--site", path)
    assert (other.status, other.out, other.err.count("\n")) == (2, "", 1)
    assert other.err.endswith("There are 10 more mistakes; `watchfloor doctor` lists them all.\n")


def test_entries_keep_their_numbers_after_one_that_cannot_be_read(cli, site_file):
    slow = 'slow = [7, { from = "pharmacy", to = "nowhere", speed_m_s = 1 }, { from = [1, 1], to = [2, 2] }]'
    ran = cli("doctor", "--json", "--site", site_file(('charger = "charger"', f'charger = "charger"\n{slow}')))
    keys = [line["text"].split(": ")[1].removeprefix("zones.mall.") for line in ran.lines]
    assert sorted(keys) == ["slow[1]", "slow[2].to", "slow[3].speed_m_s"]


def problems(tmp_path, zone, *starts, check=reach_problems):
    (tmp_path / "aisle.txt").write_text("......#.\n")
    (tmp_path / "fork.json").write_text(json.dumps(nav2_graph([(0, 0), (3, 0), (6, 0)], [(0, 1), (2, 0)])))
    robots = {f"r{n}": {"kind": "delivery", "zone": "z", "driver": "sim", "start": at} for n, at in enumerate(starts)}
    site = site_from(tmp_path / "site.toml", {"version": 1, "name": "x", "zones": {"z": zone}, "robots": robots})
    return [f"{robot}: {text}" for robot, text in check(site.robots.values())]


def test_walls_and_one_way_stretches_are_told_apart(tmp_path):
    places = {"near": [0, 2], "beyond": [0, 5], "cupboard": [0, 7]}
    zone = {"map": "aisle.txt", "places": places, "one_way": [{"from": [0, 3], "to": [0, 4]}]}
    trapped, walled = problems(tmp_path, zone, [0, 0], [0, 1])
    assert trapped.startswith("r0: no route leads back from beyond. A one-way stretch") and trapped.endswith("for r1.")
    assert walled.startswith("r0: no route leads from its start to cupboard. Open a way")


def test_a_layouts_directions_count(tmp_path):
    zone = {"map": "fork.json", "places": {"sink": {"node": 1}, "source": {"node": 2}}}
    sink, source = problems(tmp_path, zone, {"node": 0})
    assert "back from sink. No lane" in sink and "from its start to source. No lane" in source


def test_two_twins_may_not_start_in_one_cell(tmp_path):
    (shared,) = problems(tmp_path, {"map": "aisle.txt"}, [0, 0], [0, 1], [0, 0], check=shared_starts)
    assert shared.startswith("r2: it starts where r0 does")


@pytest.mark.full
def test_doctor_names_what_a_layout_leaves_unused_and_a_place_that_cannot_be_said(cli, tmp_path):
    (tmp_path / "works.building.yaml").write_text(BUILDING.replace(", bay,", ", Halt,"))
    (path := tmp_path / "site.toml").write_text(
        'version = 1\nname = "works"\nzones.works.map = "works.building.yaml"\n'
        'robots.r1 = { kind = "delivery", zone = "works", driver = "sim", start = "dock" }\n'
    )
    ran = cli("doctor", "--site", path, "--json")
    assert any(line["subject"] == "works" and "lift" in line["text"] for line in ran.lines)
    (problem,) = (line["text"] for line in ran.lines if line["verdict"] == "problem")
    assert 'renames = "Halt"' in problem


@pytest.mark.full
def test_doctor_says_when_the_running_station_differs_from_the_file(cli, tmp_path):
    path = written_site(tmp_path, "a1..b")

    def station_findings(old, new):
        path.write_text(path.read_text().replace(old, new))
        lines = cli("doctor", "--site", path, "--json").lines
        return [(line["verdict"], line["text"]) for line in lines if line["subject"] == "station"][-1]

    command = [sys.executable, "-m", "console", "serve", "--site", path]
    with ExitStack() as stack:
        station = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(station.terminate)
        assert "is running" in station.stdout.readline()
        assert station_findings("speed_m_s = 1.0", "speed_m_s = 0.4") == ("ok", "it runs the site as the file has it")
        verdict, text = station_findings("speed_m_s = 0.4", "speed_m_s = 1.4")
        assert verdict == "problem" and "speed_m_s 0.4 → 1.4" in text
        verdict, text = station_findings("speed_m_s = 1.4", "speed_m_s = -1")
        assert verdict == "note" and "keeps the site that it has" in text
