import io
import sys

import pytest

from console.protocol.home import DEMO_SITE
from tests.support.scripted_chat import ScriptedServer, ServerReply
from tests.support.trial_plans import DOUBTS, SOUND, THROUGH_THE_WALL

LAB = DEMO_SITE.with_name("lab.json")


@pytest.fixture
def prompts(tmp_path):
    (path := tmp_path / "prompts.txt").write_text("[checkpoints A] Go to A\n")
    return path


def flags(server):
    return "--backend", "openai", "--model", "scripted", "--base-url", server.base_url("openai")


def test_the_baseline_runs_with_no_model_and_says_so(cli):
    ran = cli("batch")
    assert (ran.status, ran.err.splitlines()[-1][-12:]) == (0, "20/20 trials")
    for words in ("No language model was used", "low-level", "ambiguous", "Collisions: none", "admissions"):
        assert words in ran.out


def test_builtin_answers_as_plan_does(cli, tmp_path):
    sentences = ["Visit all checkpoints", "Go to (3,2)", "Visit C, B and A in that order"]
    (path := tmp_path / "p.txt").write_text("\n".join(sentences))
    *trials, summary = cli("batch", path, "--map", LAB, "--json").lines
    assert (len(trials), summary["kind"]) == (3, "summary")
    for trial in trials:
        (planned,) = cli("plan", "--map", LAB, trial["prompt"], "--json").lines
        assert (trial["outcome"] == "success") == (planned["kind"] == "proposal")
        assert all(cell in planned["path"] for cell in trial["attempts"][0]["targets"])
    assert {trial["outcome"] for trial in trials} == {"success", "refusal"}


def test_a_zone_with_no_checkpoints_uses_its_places(cli, tmp_path):
    (path := tmp_path / "p.txt").write_text("[checkpoints food court] Go to the food court")
    trial, summary = cli("batch", path, "--zone", "mall", "--start", "2,3", "--json").lines
    assert (trial["outcome"], trial["attempts"][0]["targets"], summary["course"]) == ("success", [[2, 2]], "mall")


def test_an_unattended_run_repairs_records_and_saves(cli, prompts, tmp_path):
    with ScriptedServer(ServerReply(THROUGH_THE_WALL, reasoning=DOUBTS), SOUND) as server:
        ran = cli("batch", prompts, *flags(server), "--json", "--save", tmp_path / "out.csv")
    trial, summary = ran.lines
    assert (ran.status, trial["first_score"], trial["score"], trial["guidance"]) == (0, 850, 1000, "needed")
    assert summary["notice"] == ""
    assert '"needed"' in (tmp_path / "out.csv").read_text()


def test_models_are_compared(cli, prompts):
    with ScriptedServer(lambda heard: SOUND if heard.body["model"] == "good" else "FAIL no") as server:
        ran = cli("batch", prompts, *flags(server), "--compare", "poor", "--compare", "good", "--compare", "builtin")
    assert [line.split()[0] for line in ran.out.splitlines()[2:5]] == ["good", "builtin", "poor"]


@pytest.mark.parametrize(("typed", "recorded"), [("Use row 0\n", "given"), ("\n", "skipped"), ("", "skipped")])
def test_a_person_at_a_terminal_gives_or_skips_guidance(cli, prompts, monkeypatch, typed, recorded):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    monkeypatch.setattr("console.cli.batch._at_terminal", lambda: True)
    with ScriptedServer(ServerReply(THROUGH_THE_WALL, reasoning=DOUBTS), SOUND) as server:
        ran = cli("batch", prompts, *flags(server), "--json")
    assert (ran.lines[0]["guidance"], "dead end" in ran.err) == (recorded, True)
    assert ("Use row 0" in str(server.requests[1].body)) == (recorded == "given")


def test_one_error_costs_one_trial_and_a_batch_of_errors_fails(cli, prompts):
    refused = ServerReply("no such model", status=400)
    with ScriptedServer(refused, SOUND, refused) as server:
        ran = cli("batch", prompts, *flags(server), "--repeats", 2, "--parallel", 1, "--json")
        assert (ran.status, [trial["outcome"] for trial in ran.lines[:2]]) == (0, ["error", "success"])
        ran = cli("batch", prompts, *flags(server))
        assert (ran.status, "No trial got an answer" in ran.err) == (1, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["missing.txt"],
        ["--zone", "moon"],
        ["--zone", "lab", "--map", LAB],
        ["--start", "3,2"],
        ["--compare", "unheard-of"],
        ["--temperature", "nan"],
        ["--save", "out.xlsx"],
        ["--save", "no/such/folder/out.csv"],
    ],
)
def test_bad_input_is_one_line(cli, arguments):
    ran = cli("batch", *arguments)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
