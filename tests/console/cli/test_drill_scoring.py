import json

import pytest

from agents.language.parser.builtin import Understanding
from tests.support.scripted_chat import ScriptedServer, ServerReply


def act(robot, skill, **args):
    return {"robot": robot, "skill": skill, "args": args}


SIT = act("spot-1", "sit")
RIGHT = {"id": "a", "group": "g", "say": ["spot, sit down", "yes"], "expect": {"kind": ["executed"], "executed": [SIT]}}
WRONG = {"id": "b", "group": "h", "say": ["spot, sit down", "yes"], "expect": {"kind": "cancelled"}}


@pytest.fixture(scope="module")
def builtin(site):
    return Understanding(site)


@pytest.fixture
def drill(cli, tmp_path, builtin, monkeypatch):
    monkeypatch.setattr("console.station.understanding.Understanding", lambda site: builtin)

    def play(lines, *flags):
        (path := tmp_path / "drills.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return cli("drill", path, *flags)

    return play


def test_groups_stages_wrong_moves_and_missed_stops(drill):
    missed = {"group": "h", "say": ["stop spot"], "expect": {"executed": [act("*", "stop")]}}
    ran = drill([RIGHT, WRONG, missed, {"say": ["hello"]}], "--score", "--json")
    *played, last = ran.lines
    total, groups = last["score"]["total"], last["score"]["groups"]
    assert (ran.status, [line.get("right") for line in played]) == (1, [True, False, False, None])
    assert [total[key] for key in ("conversations", "right", "wrong_moves", "missed_stops")] == [3, 1, 1, 6]
    stages = [total[stage] for stage in ("understanding", "dispatch", "execution")]
    assert [(stage["succeeded"], stage["tried"]) for stage in stages] == [(1, 3), (1, 1), (2, 2)]
    assert all(stage["median_ms"] > 0 for stage in stages)
    assert (groups["g"]["right"], groups["h"]["right"], total["model"]) == (1, 0, None)


@pytest.mark.parametrize(
    ("say", "expect", "miss"),
    [
        (["courier-2, dock"], {"actions": [act("courier-*", "dock")]}, None),
        (["spot, move forward 5 feet"], {"actions": [act("spot-1", "move", meters=1.52)]}, None),
        (["spot, visit A, B and C in any order"], {"actions": [act("spot-1", "route", visit=list("cab"))]}, None),
        (["stop"], {"kind": ["cancelled", "stopped"]}, None),
        (["spot, go to A then B"], {"actions": [act("spot-1", "route", visit=list("BA"))]}, "it gave"),
        (["load aisle 2 pile 3"], {"actions": [act("forklift-1", "load", aisle=3)]}, "it gave"),
        (["spot, sit down"], {"executed": [SIT]}, "not sent"),
        (["stop"], {"executed": [act("spot-1", "stop")]}, "needless stop"),
        (["what is spot's battery?"], {"mentions": ["80", "banana"]}, "lacks “banana”"),
        (["spot, sit down", "yes", "spot, stand up", "yes"], {"executed": [act("spot-1", "stand"), SIT]}, "order"),
    ],
)
def test_marking(drill, say, expect, miss):
    misses = drill([{"say": say, "expect": expect}], "--score", "--json").lines[0]["misses"]
    assert [miss in line for line in misses] == ([True] if miss else [])


def test_a_person_sees_the_score_unasked_and_plain_json_is_unchanged(drill):
    ran = drill([RIGHT, WRONG])
    assert ran.status == 0 and "MISS wrong move: spot-1 sit" in ran.out and "1 of 2 conversations right" in ran.out
    assert [set(line) for line in drill([RIGHT, WRONG], "--json").lines] == [{"id", "turns", "executed"}] * 2
    assert drill([RIGHT], "--score").status == 0


@pytest.mark.parametrize(
    ("expect", "cause"),
    [
        (None, "no line has `expect`"),
        ({"kind": ["moved"]}, "line 1, expect.kind"),
        ({"exectued": []}, "line 1, expect.exectued"),
        ({"executed": [act("spot-9", "sit")]}, "Did you mean `spot-1`?"),
    ],
)
def test_a_bad_expectation_matters_only_when_scoring(drill, expect, cause):
    lines = [{"say": ["hello"], "expect": expect}]
    ran = drill(lines, "--score")
    assert (ran.status, ran.out) == (2, "") and cause in ran.err
    assert drill(lines, "--json").status == drill(lines).status == 0


def test_tokens_cost_and_fallbacks_are_counted(drill, site_file):
    lines = (
        ServerReply(tools=(("sat", {}),)),
        ServerReply(tools=(("sit", {"robot": "spot-1"}),)),
        ServerReply(end="refusal"),
    )
    with ScriptedServer(*lines) as server:
        table = f'backend = "openai"\nbase_url = "{server.url}/v1"\nsentences = "all"\ntimeout_s = 120'
        site = site_file(append=f"\n[model]\n{table}\ninput_price = 1000\noutput_price = 2000\n")
        out = drill([RIGHT, RIGHT], "--score", "--site", site).out
    assert "2 of 2" in out and "model: 2; repaired: 1; fell back: 1 refusal" in out
    assert "360 → 90 tokens, $0.5400" in out
