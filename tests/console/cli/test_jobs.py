import json

import pytest

from console.protocol.home import find_home
from console.station.live import LiveStation
from console.station.simulated import simulated_copy
from robots.loader.site import load_site

TRIP = {"skill": "deliver", "args": {"pickup": "pharmacy", "dropoff": "bookshop"}, "in_s": 3600}


@pytest.fixture
def jobs(cli, site_file):
    path = site_file(('sources = ["routine"]', 'sources = ["script"]'))
    station = LiveStation(find_home(path), simulated_copy(load_site(path)))
    yield lambda *arguments: cli("jobs", *arguments, "--site", path)
    station.shut_down()


def written(folder, *lines):
    (path := folder / "jobs.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return path


@pytest.mark.full
def test_a_script_adds_lists_changes_and_cancels_jobs(jobs, tmp_path, monkeypatch):
    monkeypatch.setattr("console.protocol.jobs.MOST_ADDED", 1)
    unapproved = {"skill": "goto", "args": {"place": "pharmacy"}}
    added = jobs("add", written(tmp_path, TRIP | {"ref": "w1"}, unapproved, TRIP | {"ref": "w1"}), "--json").lines
    assert [(job["id"], job["ref"], job["state"]) for job in added] == [
        (1, "w1", "waiting"),
        (2, None, "proposed"),
        (1, "w1", "waiting"),
    ]
    refused = jobs("add", written(tmp_path, TRIP, TRIP | {"robot": "nobody"}), "--json")
    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert "jobs.jsonl: line 2" in refused.err

    assert jobs("priority", "w1", "HIGH", "--json").lines[0]["priority"] == "high"
    assert jobs("assign", 1, "courier-2", "--json").lines[0]["robot"] == "courier-2"
    elsewhere = jobs("assign", 1, "spot-1", "--json")
    assert (elsewhere.status, elsewhere.lines[0]["outcome"]) == (0, "refusal")
    assert jobs("why", "w1", "--json").lines[0]["done_in_s"] > 3500
    assert "high priority" in jobs("list").out.splitlines()[0]

    assert [jobs("cancel", "w1", "--json").lines[0]["state"] for _ in range(2)] == ["cancelled"] * 2
    assert jobs("cancel", "w9").status == 2
    assert [job["id"] for job in jobs("list", "--json").lines] == [2]
    assert [job["state"] for job in jobs("list", "--all", "--json").lines] == ["cancelled", "proposed"]


def test_with_no_station_nothing_is_added(cli, tmp_path):
    ran = cli("jobs", "add", written(tmp_path, TRIP), "--json")
    assert (ran.status, ran.out) == (1, "")
