import csv
import math
from itertools import pairwise

import pytest

SITE = """
version = 1
name = "two lanes"
limits = { speed_m_s = 1.0 }
zones.yard = { map = "yard.txt", cell_m = 1.0, places = { a = [0, 2], b = [0, 7], c = [2, 2], d = [2, 7] } }
robots.r1 = { kind = "delivery", driver = "sim", zone = "yard", start = [0, 0] }
robots.r2 = { kind = "delivery", driver = "sim", zone = "yard", start = [2, 0] }
"""
JOBS = "ref,skill,pickup,dropoff,in_s\nfirst,deliver,a,d,\nlater,deliver,c,b,5\n"


@pytest.fixture
def simulate(cli, tmp_path):
    (tmp_path / "yard.txt").write_text("........\n" * 3)
    (tmp_path / "site.toml").write_text(SITE)

    def run(*arguments, jobs=JOBS):
        (tmp_path / "jobs.csv").write_text(jobs)
        return cli("simulate", tmp_path / "jobs.csv", "--site", tmp_path / "site.toml", *arguments)

    return run


def test_the_jobs_are_done_with_no_approval_and_the_trace_shows_how(simulate, tmp_path):
    (shift,) = simulate("--json", "--trace", tmp_path / "trace.csv").lines
    assert [(job["ref"], job["state"]) for job in shift["jobs"]] == [("first", "done"), ("later", "done")]
    assert 5 <= shift["jobs"][1]["started_s"] < shift["jobs"][1]["ended_s"] <= shift["simulated_s"]
    rows = list(csv.DictReader((tmp_path / "trace.csv").read_text().splitlines()))
    assert list(rows[0]) == ["t_s", "robot", "row", "col", "heading_deg", "battery", "carrying"]
    own = [row for row in rows if row["robot"] == shift["jobs"][0]["robot"]]
    assert max(float(b["t_s"]) - float(a["t_s"]) for a, b in pairwise(own)) <= 0.25
    laden = [(float(row["row"]), float(row["col"])) for row in own if row["carrying"] == "1"]
    assert math.dist(laden[0], (0, 2)) < 0.1 and math.dist(laden[-1], (2, 7)) < 0.1


@pytest.mark.full
def test_delays_slow_the_shift(simulate):
    plain, delayed = (simulate("--json", "--delays", share).lines[0] for share in (0, 0.7))
    assert delayed["done"] == 2 and delayed["simulated_s"] > plain["simulated_s"]


def test_a_shift_that_is_cut_short_names_what_is_not_done(simulate):
    ran = simulate("--minutes", 0.05)
    assert ran.status == 0
    assert "Job first is running" in ran.out and "Job later is waiting" in ran.out


def test_a_bad_line_and_a_trace_over_an_input_are_refused(simulate, tmp_path):
    ran = simulate("--json", jobs=JOBS + "lost,deliver,a,moon,\n")
    assert (ran.status, ran.out, "jobs.csv: line 4" in ran.err) == (2, "", True)
    assert simulate("--trace", tmp_path / "jobs.csv").status == 2
    assert (tmp_path / "jobs.csv").read_text() == JOBS


@pytest.mark.parametrize("day", ["", "2019-03-04T"])
def test_the_shift_begins_at_the_earliest_time_in_the_file(simulate, day):
    jobs = f"ref,skill,pickup,dropoff,at\nlater,deliver,c,b,{day}06:00:20\nfirst,deliver,a,d,{day}06:00\n"
    (shift,) = simulate("--json", jobs=jobs).lines
    assert [round(job["started_s"] / 5) * 5 for job in shift["jobs"]] == [20, 0]
