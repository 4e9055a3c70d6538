"""`watchfloor report` with figures, exports and the page."""

import csv
from contextlib import closing
from datetime import datetime
from html.parser import HTMLParser
from time import time

import duckdb
import pytest
import tomli_w

from agents.dispatch.requests import JobRequest
from console.protocol.home import find_home
from console.protocol.records import AcceptHandover
from console.station.live import LiveStation
from console.station.simulated import SimulatedStation
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.loader.site import load_site
from robots.sim.faults import known_faults
from tests.support.floors import drawn_tables

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def report(tmp_path, cli):
    """Runs `report` on a site that did two jobs in its last shift, and three and an incident in this one."""
    top = {"timezone": "Asia/Kathmandu", "name": HOSTILE}
    (path := tmp_path / "site.toml").write_text(tomli_w.dumps(drawn_tables(tmp_path, "a1...b", top=top)))
    (home := find_home(path)).create()
    clock = SimulatedClock(time() - 900)
    with (
        closing(Store(home.store)) as store,
        SimulatedStation(load_site(path), unasked=True, store=store, clock=clock) as shift,
    ):
        for refs in (["w1", "w2"], ["=1+1", "w4", "w5"]):
            jobs = [JobRequest("deliver", {"pickup": "a", "dropoff": "b"}, ref=ref) for ref in refs]
            shift.station.dispatcher.submit(jobs, "script", "test")
            assert shift.run_until(lambda: not shift.station.fleet.board.open, 200)
            if "w1" in refs:
                shift.run_until(lambda: False, 1)
                shift.send(AcceptHandover("Night Lead"))
        shift.station.world.inject("r1", known_faults()["sensor"])
        shift.run_until(lambda: False, 20)
        shift.station.history.flush()

    def run(*arguments):
        return cli("report", "--site", path, *arguments)

    run.site = path
    return run


@pytest.mark.slow
def test_the_handover_and_the_figures_are_the_same_with_a_station_and_without(report):
    def read():
        text = report().out
        assert text.index("The shift:") < text.index("3 done (0 late)") < text.index("Getting worse: There is too")
        assert text.index("Getting worse") < text.index("Open alerts") and "+0545" in text.splitlines()[0]
        return report("--figure", "jobs", "--figure", "Jobs_By_Robot", "--period", "last shift", "--json").lines

    without = read()
    assert [table["rows"][0]["done"] for table in without] == [2, 2] and "last shift" in without[0]["scope_text"]
    live = LiveStation(find_home(report.site), load_site(report.site))
    try:
        assert read() == without
    finally:
        live.shut_down()
    assert "r1  " in report("--figure", "incidents").out
    assert sum(row["done"] for row in report("--figure", "jobs", "--minutes", 1, "--json").lines[0]["rows"]) == 3


@pytest.mark.slow
def test_csv_and_parquet_hold_every_row_of_a_list_that_is_too_long_for_one_answer(report, tmp_path, monkeypatch):
    for module in ("memory.figures.query", "console.cli.figure_export"):
        monkeypatch.setattr(f"{module}.MOST_ROWS", 2)
    assert report("--csv", tmp_path / "c", "--period", "all").status == 0
    assert report("--parquet", tmp_path / "p", "--period", "all").status == 0
    with (tmp_path / "c" / "ended_jobs.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.DictReader(file))
    assert [row["ref"] for row in written] == ["w5", "w4", "'=1+1", "w2", "w1"] and written[0]["at"].endswith("+05:45")
    typed = duckdb.execute('SELECT id, ref, epoch("at") FROM read_parquet(?)', [str(tmp_path / "p/ended_jobs.parquet")])
    ends_s = [datetime.fromisoformat(row["at"]).timestamp() for row in written]
    assert typed.fetchall()[2] == (3, "=1+1", pytest.approx(ends_s[2], abs=1))
    assert {file.stem for file in (tmp_path / "c").iterdir()} == {file.stem for file in (tmp_path / "p").iterdir()}
    again = report("--csv", tmp_path / "c")
    assert (again.status, "exists already" in again.err) == (2, True)


def test_the_page_stands_alone_and_outside_text_stays_text(report, tmp_path):
    tags, texts = [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

        def handle_data(self, data):
            texts.append(data.strip())

    assert report("--html", tmp_path / "shift.html").status == 0
    Reader().feed((tmp_path / "shift.html").read_text())
    assert HOSTILE in texts and "script" not in dict(tags)
    links = [value for _, attributes in tags for name, value in attributes.items() if name in ("href", "src")]
    assert links and all(link.startswith("data:") for link in links)
    at = texts.index("Jobs done")
    assert texts[at + 1 : at + 3] == ["3", "was 2"]
    assert {"✗", "Open alerts: 1", "SIMULATED: 1 of 1 robots"} <= {*texts}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--figure", "jbos"], "jobs"),
        (["--figure", "jobs", "--robot", "r9"], "r9"),
        (["--html", "x.html", "--period", "whenever"], "is not a period"),
        (["--period", "today"], "go with --figure"),
        (["--csv", "a", "--html", "b"], "one thing at a time"),
    ],
)
def test_a_bad_request_is_refused_and_writes_nothing(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = cli("report", *arguments)
    assert (result.status, cause in result.err, list(tmp_path.iterdir())) == (2, True, [])


def test_a_place_and_a_robot_that_have_left_the_site_keep_their_figures(report):
    report.site.write_text(report.site.read_text().replace("b = [", "bay = [").replace("robots.r1", "robots.r2"))
    (table,) = report("--figure", "jobs", "--place", "B", "--robot", "r1", "--period", "all", "--json").lines
    assert table["rows"][0]["done"] == 5
