"""Seeded shifts on layouts through `watchfloor simulate`, judged by its trace alone."""

import json

import pytest
import tomli_w

from robots.loader.site import load_site
from tests.support.layout_shift import breaches, least_gap_m, random_shift, read_trace, write_lif

HALL = {"a": (0, 0), "b": (5, 0.5), "c": (5.1, 0.55), "d": (11, 0), "e": (10, 6), "f": (4, 7), "g": (0.5, 5)}
SIDINGS = {"h": (13, 8), "i": (-2, 7), "j": (5, -2), "x": (14, 0)}
EDGES = "a>b b>c c>d:0.5 d>e e>f f>g g>a a-e:0.7 d>g e-h g-i b-j d>x"


def work(cli, folder, layout, robots, jobs, **limits):
    tables, deliveries = random_shift(layout, robots, jobs, seed=1)
    tables["limits"] |= limits
    (site := folder / "site.toml").write_text(tomli_w.dumps(tables))
    (folder / "jobs.jsonl").write_text("\n".join(map(json.dumps, deliveries)))
    ran = cli(
        "simulate", folder / "jobs.jsonl", "--site", site, "--delays", 0.03, "--trace", folder / "t.csv", "--json"
    )
    zone = load_site(site).zones["yard"]
    times, points = read_trace(folder / "t.csv", zone.frame)
    assert (json.loads(ran.out)["done"], len(points)) == (jobs, robots)
    assert least_gap_m(points) >= 2 * zone.robot_radius_m
    assert breaches(zone.graph, times, points) == []


def test_a_fleet_works_a_layout_with_crossings_sidings_and_a_dead_end(cli, tmp_path):
    work(cli, tmp_path, write_lif(tmp_path / "hall.json", HALL | SIDINGS, EDGES), 4, 8)


@pytest.mark.full
@pytest.mark.parametrize("name", ["depot_graph.geojson", "office.building.yaml", "Demo-01.xml"])
def test_a_fleet_works_a_public_layout(cli, tmp_path, samples, name):
    work(cli, tmp_path, samples / "layouts" / name, 7, 21)


@pytest.mark.full
def test_a_robot_works_the_public_layout_of_one_long_edge(cli, tmp_path, samples):
    work(cli, tmp_path, samples / "layouts" / "example.lif.json", 1, 1, range_m=100_000)
