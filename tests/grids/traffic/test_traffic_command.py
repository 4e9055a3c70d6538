from types import SimpleNamespace
from typing import get_args, get_type_hints

import pytest

from console.cli.planning import traffic
from grids.traffic.oneshot.journeys import NoPlan

MAP = "type octile\nheight 2\nwidth 5\nmap\n.....\n@@.@@\n"
PASSING = "version 1\n0\tt.map\t5\t2\t0\t0\t4\t0\t4.0\n0\tt.map\t5\t2\t4\t0\t0\t0\t4.0\n"


@pytest.fixture
def plan(cli, tmp_path):
    def run(scenario, *options, encoding="utf-8"):
        (tmp_path / "t.map").write_text(MAP)
        (tmp_path / "t.scen").write_bytes(scenario.encode(encoding))
        return cli("plan", "--map", tmp_path / "t.map", "--scen", tmp_path / "t.scen", *options)

    return run


def test_two_robots_pass_at_the_niche(plan):
    (answer,) = plan(PASSING, "--agents", 2, "--json").lines
    assert [(path[0], path[-1]) for path in answer["paths"]] == [([0, 0], [0, 4]), ([0, 4], [0, 0])]
    assert (answer["sum_of_costs"], answer["makespan"], answer["lower_bound"]) == (11, 6, 8)
    assert answer["ms"] > 0


def test_only_the_first_rows_are_planned_and_listed(plan):
    assert plan(PASSING, "--agents", 1).out.splitlines() == [
        "1 robot, done at step 4. Sum of costs 4, the least possible.",
        "robot 0: (0,0) (0,1) (0,2) (0,3) (0,4)",
    ]


def test_no_time_to_improve_still_gives_a_plan(plan):
    assert len(plan(PASSING, "--seconds", 0, "--json").lines[0]["paths"]) == 2


def test_a_row_with_no_goal_is_an_idle_robot(plan):
    (answer,) = plan(PASSING.replace("4\t0\t0\t0", "2\t0\t-1\t-1"), "--json").lines
    assert (answer["paths"][1], answer["moved_aside"]) == ([[0, 2], [1, 2]], [1])


def test_the_impossible_is_an_answer(plan):
    ran = plan(PASSING.replace("4\t0\t0\t0", "3\t0\t4\t0"), "--json")
    (answer,) = ran.lines
    assert (ran.status, answer["kind"], answer["why"], answer["paths"]) == (0, "refusal", "same_goal", [])
    assert answer["text"] == "Impossible: robot 0 and robot 1 both have the goal (0,4)."


def test_out_of_time_is_no_refusal(plan, monkeypatch):
    monkeypatch.setattr(traffic, "deadline", lambda _: lambda: True)
    (answer,) = plan(PASSING, "--json").lines
    assert (answer["kind"], answer["why"]) == ("clarify", "out_of_time")


def test_every_reason_has_its_words():
    assert set(traffic.REASONS) == set(get_args(get_type_hints(NoPlan)["why"]))


@pytest.mark.parametrize(
    ("scenario", "encoding"),
    [
        (PASSING.replace("\n", "\r\n\r\n"), "utf-16"),
        (PASSING.upper(), "utf-8-sig"),
        (PASSING.replace("\t", "  ").replace("t.map", "bay 2 north.map"), "utf-8"),
        (PASSING.replace("\t", ";").replace("4.0", "4,0") + ";;;;;;;;\n", "utf-8"),
        (PASSING.replace("\t", ",").replace("t.map", '"t.map"'), "utf-8"),
        (PASSING.replace("t.map", "").replace("\t5\t", "\t5.0\t"), "utf-8"),
        (PASSING.replace("version 1", "# two robots"), "utf-8"),
    ],
)
def test_a_scenario_reads_the_same_however_it_was_saved(plan, scenario, encoding):
    assert plan(scenario, encoding=encoding).out == plan(PASSING).out != ""


@pytest.mark.parametrize(
    ("scenario", "options", "words"),
    [
        ("", [], "t.scen: has no robots"),
        (PASSING, ["--agents", 3], "only 2 of the 3 robots"),
        (PASSING, ["--agents", 10**30], "only 2 of the"),
        (PASSING + "0\tt.map\t5\t2\t1\n", [], "line 4: it has 5 of 9 fields"),
        (PASSING.replace("\t4\t0\t4.0", "\t4.5\t0\t4.0"), [], "line 2, goal x: “4.5” is not a whole number"),
        (PASSING.replace("5\t2", "2\t5"), [], "line 2: it is for a map 2 wide and 5 high"),
        (PASSING, ["--agents", 0], "--agents"),
        (PASSING, ["--seconds", "nan"], "--seconds"),
        (PASSING, ["--cell-m", 2], "--scen"),
        (PASSING, ["--info"], "exactly one"),
    ],
)
def test_bad_input_is_one_line(plan, scenario, options, words):
    ran = plan(scenario, *options)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert words in ran.err


def test_the_options_of_a_scenario_need_one(cli):
    assert "--scen" in cli("plan", "--info", "--agents", 2).err


@pytest.mark.parametrize(("compile_s", "improve_s"), [(9, 10), (13, 7), (60, 2.5)])
def test_only_a_slow_compile_shortens_the_improvement(plan, monkeypatch, compile_s, improve_s):
    given, clock = [], iter([0, compile_s, compile_s + 1])
    monkeypatch.setattr(traffic, "time", SimpleNamespace(perf_counter=clock.__next__))
    monkeypatch.setattr(traffic, "deadline", lambda seconds: given.append(seconds) or (lambda: False))
    assert plan(PASSING, "--json").lines[0]["ms"] == 1000
    assert given == [traffic.FIRST_PLAN_S, improve_s]
