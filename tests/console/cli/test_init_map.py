import json
import math
from itertools import combinations

import numpy as np
import pytest

from console.cli import screen
from console.protocol.home import find_home
from robots.loader.site import load_site
from tests.support.layouts import BUILDING, lif, lif_edge, lif_node, nav2_graph, write_ros_map

ORIGIN = (-4, 10, 0)


@pytest.fixture
def hall(tmp_path):
    """A hall of 14 by 10 m, whose left 3 m are walled off."""
    shades = np.full((100, 140), 254)
    shades[:, 30:32] = 0
    return write_ros_map(tmp_path / "Main hall.yaml", shades, 0.1, ORIGIN)


@pytest.fixture
def ring(tmp_path):
    """A one-way ring of ten nodes in the hall."""
    points = [(x, 12) for x in (0, 2, 4, 6, 8)] + [(x, 18) for x in (8, 6, 4, 2, 0)]
    (path := tmp_path / "ring.geojson").write_text(
        json.dumps(nav2_graph(points, [(n, (n + 1) % 10) for n in range(10)]))
    )
    return path


def deliver(cli, tmp_path, *stops):
    jobs = ({"skill": "deliver", "args": {"pickup": a, "dropoff": b}} for a, b in combinations(stops, 2))
    (path := tmp_path / "jobs.jsonl").write_text("\n".join(map(json.dumps, jobs)))
    return [job["state"] for job in cli("simulate", path, "--json").lines[0]["jobs"]]


@pytest.mark.slow
def test_a_ros_map_becomes_a_fleet_that_delivers(cli, tmp_path, hall):
    assert cli("init", tmp_path, "--map", hall).status == 0
    site = load_site(find_home().site)
    (zone,) = site.zones.values()
    starts = [zone.frame.to_metres(robot.start) for robot in site.robots.values()]
    assert (zone.name, len(starts), zone.chargers) == ("main-hall", 3, ("charger",))
    assert min(math.dist(*pair) for pair in combinations(starts, 2)) >= 1.2
    assert min(x for x, _ in starts + [zone.frame.to_metres(place.cell) for place in zone.places.values()]) > -0.8
    assert [approval.sources for approval in site.approvals] == [{"charging", "parking"}]
    text = site.path.read_text()
    assert 'map = "Main hall.yaml"' in text
    assert (text.count("x_m = "), "start = [" in text) == (8, False)
    assert deliver(cli, tmp_path, "Bay 1", "Bay 2") == ["done"]


def test_a_layout_brings_its_own_places_and_tells_what_is_not_used(cli, tmp_path):
    (path := tmp_path / "works.building.yaml").write_text(BUILDING)
    ran = cli("init", tmp_path, "--map", path)
    assert "Not used: 1 lift (goods)" in ran.out
    site = load_site(tmp_path / "site.toml")
    zone = site.zones["works"]
    assert (zone.chargers, zone.parking, zone.graph.level) == (("dock",), ("bay",), "L1/0")
    assert site.robots["runner-1"].start == zone.places["bay"].cell
    assert 'level = "L1/0"' in site.path.read_text()


def test_a_layout_and_masks_go_over_a_map(cli, tmp_path, hall, ring):
    keepout = write_ros_map(tmp_path / "keepout.yaml", np.zeros((2, 2)), 1, (3, 14, 0))
    speed = write_ros_map(tmp_path / "speed.yaml", np.full((2, 2), 51), 1, (3, 11, 0), "scale", (0, 1))
    ran = cli("init", tmp_path, "--map", hall, "--layout", ring, "--keepout-mask", keepout, "--speed-mask", speed)
    assert (ran.status, "over obstacles" in ran.out) == (0, False)
    (zone,) = load_site(tmp_path / "site.toml").zones.values()
    assert (len(zone.graph.edges), zone.grid.is_free(zone.frame.to_cell((4, 15)))) == (10, False)
    assert zone.speed_limits_m_s[zone.frame.to_cell((4, 12))] == pytest.approx(0.3)


def test_a_layout_that_crosses_walls_is_doubted_and_one_off_the_map_refused(cli, tmp_path, hall):
    for name, far_x in (("through", -3), ("off", -30)):
        (tmp_path / name).write_text(json.dumps(nav2_graph([(5, 15), (far_x, 15)], [(0, 1), (1, 0)])))
    off = cli("init", tmp_path, "--map", hall, "--layout", tmp_path / "off")
    assert (off.status, "1 of the layout's 2 nodes are off the map" in off.err) == (2, True)
    assert not (tmp_path / "site.toml").exists()
    assert "2 edges over obstacles" in cli("init", tmp_path, "--map", hall, "--layout", tmp_path / "through").out


def test_names_from_the_file_cannot_break_out_of_the_site_file(cli, tmp_path):
    odd = 'a"\\\n[limits]\x7f'
    nodes, edges = (
        [lif_node(odd, 0, 0), lif_node("b", 5, 0, actions=[{"actionType": odd}])],
        [lif_edge(odd, "b"), lif_edge("b", odd)],
    )
    (path := tmp_path / "odd.json").write_text(json.dumps(lif(nodes, edges)))
    assert cli("init", tmp_path, "--map", path).status == 0
    assert odd in {place.node for place in load_site(tmp_path / "site.toml").zones["odd"].places.values()}


def test_what_cannot_be_worked_writes_nothing_and_a_site_is_never_overwritten(cli, tmp_path, hall, ring):
    (dead_end := tmp_path / "dead-end.json").write_text(json.dumps(nav2_graph([(0, 0), (5, 0)], [(0, 1)])))
    assert "no vehicle can drive a round trip" in cli("init", tmp_path, "--map", dead_end).err
    assert "room for only 10" in cli("init", tmp_path, "--map", ring, "--robots", "11").err
    assert "--robots needs --map" in cli("init", tmp_path, "--robots", "2").err
    site = tmp_path / "site.toml"
    assert not site.exists()
    site.write_text("mine")
    assert (cli("init", tmp_path, "--map", hall).status, site.read_text()) == (2, "mine")


def test_the_console_opens_only_on_a_terminal(cli, tmp_path, hall, monkeypatch):
    opened = []
    monkeypatch.setattr(screen, "open_console", lambda choices, readonly: opened.append(choices.home().site))
    cli("init", tmp_path / "piped", "--map", hall)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for name, flags in (("declined", ["--no-console"]), ("script", ["--json"]), ("terminal", [])):
        assert cli("init", tmp_path / name, "--map", hall, *flags).status == 0
    assert opened == [tmp_path / "terminal" / "site.toml"]


def test_plan_describes_a_layout_and_plans_no_cells_on_it(cli, tmp_path):
    (path := tmp_path / "works.yaml").write_text(BUILDING)
    (info,) = cli("plan", "--map", path, "--info", "--json").lines
    assert (info["nodes"], info["edges"], info["one_way"], info["chargers"]) == (3, 4, 2, ["dock"])
    assert "1 door (gate)" in info["unused"]
    assert "Level L2: 2 nodes and 2 edges" in cli("plan", "--map", path, "--info", "--level", "L2").out
    assert "is a layout" in cli("plan", "--map", path, "--start", "1,1", "go to 2,2").err


@pytest.mark.full
@pytest.mark.parametrize("name", ["example.lif.json", "depot_graph.geojson", "office.building.yaml", "Demo-01.xml"])
def test_a_fleet_works_a_stream_of_jobs_on_each_public_layout(cli, tmp_path, samples, name):
    (made,) = cli("init", tmp_path, "--map", samples / "layouts" / name, "--json").lines
    stops = [place for place in made["places"] if place not in made["chargers"] + made["parking"]][:4]
    states = deliver(cli, tmp_path, *stops)
    assert len(states) >= 3
    assert set(states) == {"done"}
