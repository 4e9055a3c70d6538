import json

import pytest

from console.cli.planning import tasks
from console.protocol.home import DEMO_SITE
from tests.support.scripted_chat import ScriptedServer, ServerReply

LAB, MALL = DEMO_SITE.with_name("lab.json"), DEMO_SITE.with_name("mall.txt")


@pytest.fixture
def task_file(tmp_path):
    lab = json.loads(LAB.read_text())
    strict = lab | {"ordered": True, "no_revisit": True}
    rows = [lab, strict, strict | {"checkpoints": lab["checkpoints"] | {"D": [6, 5]}}]
    (tmp_path / "tasks.jsonl").write_text("\n\n".join(map(json.dumps, rows)))
    return tmp_path / "tasks.jsonl"


def test_tasks_get_a_line_each(cli, task_file):
    answers = cli("plan", "--tasks", task_file, "--json").lines
    assert [(a["kind"], a["steps"], a["score"]) for a in answers] == [
        ("proposal", 27, 1000),
        ("proposal", 38, 1000),
        ("refusal", None, 0),
    ]


def test_a_task_that_runs_out_of_time_asks_for_a_waypoint(cli, task_file, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_S", -1)
    answer = cli("plan", "--tasks", task_file, "--json").lines[2]
    assert answer["kind"] == "clarify" and "waypoint" in answer["text"]


def test_a_bad_task_is_found_before_any_is_planned(cli, task_file):
    task_file.write_text(task_file.read_text() + '\n{"rows": 2}')
    ran = cli("plan", "--tasks", task_file, "--json")
    assert (ran.status, ran.out, "line 6, cols" in ran.err) == (2, "", True)


def test_a_sentence_is_planned_from_the_start_that_is_given(cli):
    (answer,) = cli("plan", "--map", LAB, "--start", "0,12", "go to B", "--json").lines
    assert answer.items() >= {"kind": "proposal", "steps": 4, "optimal": True, "score": 1000}.items()
    assert answer["path"] == [[row, 12] for row in range(5)]


def test_without_json_the_route_is_drawn(cli):
    out = cli("plan", "--map", LAB, "--start", "0,12", "go to B").out
    assert ". . # A . . # # # . . # v" in out


def test_info(cli):
    (info,) = cli("plan", "--map", LAB, "--info", "--json").lines
    assert info.items() >= {"rows": 7, "cols": 13, "free": 73, "occupied": 18, "unknown": 0}.items()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--map", MALL, "go to A"], "Add --start"),
        (["--map", MALL, "--start", "0,0", "go to A"], "is an obstacle"),
        (["--map", MALL, "--start", "here", "go to A"], "is not a cell"),
        (["--map", LAB], "exactly one of"),
        (["--info"], "--map"),
    ],
)
def test_bad_usage_is_one_line(cli, arguments, said):
    ran = cli("plan", *arguments)
    assert (ran.status, ran.err.count("\n"), said in ran.err) == (2, 1, True)


def test_a_faulty_spelled_out_route_comes_with_its_repair(cli):
    (answer,) = cli("plan", "--map", LAB, "two down, then four right", "--json").lines
    assert answer["kind"] == "refusal" and "Leg 2 runs into an obstacle" in answer["text"]
    assert answer["repair"]["steps"][-1] == {"to": [5, 4]}


def test_a_model_reads_what_the_built_in_understanding_cannot(cli):
    with ScriptedServer(ServerReply(tools=(("goto", {"robot": "robot-1", "place": "B"}),))) as server:
        flags = "--backend", "openai", "--model", "scripted", "--base-url", server.base_url("openai")
        ran = cli("plan", "--map", LAB, *flags, "betake thyself unto yonder second marker", "--json")
    assert ran.lines[0]["path"][-1] == [4, 12]
    assert "The model read this order" in ran.err
