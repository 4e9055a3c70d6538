import json

import pytest


@pytest.fixture
def drill(cli, tmp_path):
    def play(*lines, encoding="utf-8"):
        text = "\r\n\r\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        (path := tmp_path / "drills.jsonl").write_bytes(text.encode(encoding))
        return cli("drill", path, "--json")

    return play


def test_the_contracts_example(drill):
    state = {"tello-1": {"posture": "flying", "battery": 66}}
    line = {"id": "x1", "selected": "tello-1", "state": state, "say": ["flip to the left", "yes"], "other": 1}
    (played,) = drill(line, encoding="utf-8-sig").lines
    flip = [{"robot": "tello-1", "skill": "flip", "args": {"direction": "left"}}]
    assert (played["id"], played["executed"]) == ("x1", flip)
    assert [(turn["kind"], turn["actions"]) for turn in played["turns"]] == [("proposal", flip), ("executed", flip)]
    assert played["turns"][1]["outcome"] == "succeeded"


def test_the_command_loop(drill):
    sentences = ["spot, visit all checkpoints", "load aisle 2 pile 3", "load aisle 10 pile 3", "tello-1, flip left"]
    route, load, aisle, flip = drill(*({"say": [sentence, "yes"]} for sentence in sentences)).lines
    assert "27 steps" in route["turns"][0]["text"]
    assert route["turns"][1]["outcome"] == load["turns"][1]["outcome"] == "succeeded"
    assert "1 to 5" in aisle["turns"][0]["text"]
    assert "landed" in flip["turns"][0]["text"]
    assert aisle["executed"] == flip["executed"] == []


def test_each_conversation_starts_afresh_and_nothing_happens_unasked(drill):
    flat = {"tello-1": {"posture": "flying", "battery": 3}}
    whole = {"state": flat, "say": ["load all of aisle 1 pile 1", "yes"]}
    for played in drill(whole, whole).lines:
        assert [action["skill"] for action in played["executed"]] == ["move_pile_to_truck"]


def test_a_stop_is_listed_for_each_robot_and_endless_work_is_running(drill):
    (played,) = drill({"say": ["spot, follow the person holding a cup", "yes", "stop"]}).lines
    assert played["turns"][1]["outcome"] == "running"
    assert [action["skill"] for action in played["executed"]] == ["track_person"] + ["stop"] * 7


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{not json", "line 3, column 2: is not JSON"),
        ('{"say": ["stop"], "say": ["yes"]}', "`say` is given twice"),
        ({"id": 1}, "line 3, say"),
        ({"say": ["x"], "selected": "curier-2"}, "Did you mean `courier-2`?"),
        ({"say": ["x"], "state": {"spot-1": {"battery": 101}}}, "state.spot-1.battery"),
        ({"say": ["x"], "state": {"spot-1": {"posture": "flying"}}}, "no posture `flying`"),
        ({"say": ["x"], "state": {"spot-1": {"cell": [3, 2]}}}, "obstacle"),
    ],
)
def test_a_bad_line_is_named_before_anything_is_played(drill, line, cause):
    ran = drill({"say": ["stop"]}, line)
    assert (ran.status, ran.out) == (2, "")
    assert "drills.jsonl" in ran.err
    assert cause in ran.err


def test_jobs_wait_from_the_start_and_a_turn_names_its_command(drill):
    job = {"skill": "deliver", "args": {"pickup": "pharmacy", "dropoff": "bookshop"}, "in_s": 7200}
    (played,) = drill({"jobs": [job, job], "say": ["make job 2 urgent", "cancel job 1", "cancel job 9", "jobs"]}).lines
    assert [turn["command"] for turn in played["turns"]] == [
        {"name": "set_priority", "args": {"job": 2, "priority": "high"}},
        {"name": "cancel_job", "args": {"job": 1}},
        {"name": "cancel_job", "args": {"job": 9}},
        {"name": "show", "args": {"view": "jobs"}},
    ]
    assert played["turns"][-1]["text"].startswith("waiting · Job 2:")
    assert played["executed"] == []


def test_a_job_that_the_site_cannot_take_refuses_the_file(drill):
    ran = drill({"say": ["jobs"]}, {"jobs": [{"skill": "deliver", "args": {"pickup": "moon"}}], "say": ["jobs"]})
    assert (ran.status, ran.out) == (2, "")
    assert "line 3: job 1" in ran.err


def test_actions_have_their_terms_and_a_score_holds_them_to_those(cli, tmp_path):
    trip = {"robot": "courier-1", "skill": "goto", "args": {"place": "pharmacy"}}
    said = ["urgent: courier-1 go to the pharmacy", "yes"]
    lines = [{"say": said, "expect": {"executed": [trip | {"priority": level}]}} for level in ("high", "low")]
    lines += [{"say": ["jobs"], "expect": {"command": {"name": name}}} for name in ("show", "cancel_job")]
    (path := tmp_path / "drills.jsonl").write_text("\n".join(map(json.dumps, lines)))
    *played, _ = cli("drill", path, "--json", "--score").lines
    assert played[0]["executed"] == played[0]["turns"][0]["actions"] == [trip | {"priority": "high"}]
    assert [one["right"] for one in played] == [True, False, True, False]
