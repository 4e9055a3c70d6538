import csv
import json
import threading
from dataclasses import replace

import pytest

from agents.trials import tables
from agents.trials.batch import GuidanceRequest
from agents.trials.batch_setup import batch_of
from agents.trials.course import Course, TrialPrompt
from agents.trials.export import save_trials
from agents.trials.options import TrialOptions
from agents.trials.standings import standings_of
from backends.chat.protocol import ChatError, ChatReply
from backends.errors import InputError
from grids.grid import Grid
from tests.support.scripted_chat import ScriptedModel
from tests.support.trial_plans import DOUBTS, SOUND, THROUGH_THE_WALL, moves


@pytest.fixture
def batch(site, lab):
    def make(texts, models, course=lab, **options):
        prompts = [TrialPrompt(str(number), text, ("A",)) for number, text in enumerate(texts, 1)]
        return batch_of(site, course, prompts, models, TrialOptions(**options))

    return make


def standings(batch):
    list(batch.run())
    return standings_of(batch.trials, batch.course, batch.total)


def test_trials_run_at_the_same_time(batch):
    together = threading.Barrier(3, timeout=20)
    model = ScriptedModel(lambda request: (together.wait(), SOUND)[1])
    assert standings(batch(["A", "Go", "Now"], {"m": model}, parallel=3, repeats=2)).trials == 6


def test_the_figures_of_a_batch_with_an_error_in_it(batch):
    lost = ChatReply(THROUGH_THE_WALL, reasoning=DOUBTS)
    mixed = ScriptedModel(SOUND, ChatError("timeout", "too slow"), lost, SOUND, "FAIL no", moves((0, 0)))
    texts = ["Go to A", "Visit A", "Go to (3,3)", "two up", "three up"]
    found = standings(batch(texts, {"mixed": mixed, "good": ScriptedModel(SOUND)}, parallel=1, repairs=1))
    good, model = found.models
    assert (good.overall.name, good.overall.first.score, found.notice) == ("good", 1000, "")
    assert (model.overall.first.score, model.overall.final.score) == (545, 575)
    hybrid, ambiguous, high = model.by_class
    assert (hybrid.first.shares["collision"], hybrid.final.shares["success"]) == (1, 1)
    assert (ambiguous.first.shares["refusal"], ambiguous.final.shares["missed_checkpoint"]) == (0.5, 0.5)
    assert (high.first.shares["success"], high.first.shares["error"]) == (0.5, 0.5)
    assert [(g.name, g.trials, g.first.shares["success"]) for g in model.by_admissions] == [
        ("0", 3, 0.33333),
        ("2", 1, 0),
    ]
    assert (model.guidance, model.errors) == ({"needed": 1}, {"too slow": 1})
    assert (model.heatmaps["collisions"], model.heatmaps["missed_checkpoints"]) == (((3, 2, 1),), ((3, 3, 1),))
    assert {(0, 0, 2), (0, 4, 1), (3, 3, 2)} <= set(model.heatmaps["visited"])
    assert [group.name for group in found.prompts[:3]] == ["1", "5", "3"]
    assert "3 @ 1 1 2 1 . # # # . . # .     3 @ . 1 A . . # # # . . # ." in tables.heatmaps(found, 76)[1].lines


def test_a_large_map_is_drawn_within_the_width(batch):
    hall = Course("hall", Grid.empty(200, 250), (0, 0), {"A": (199, 249)})
    found = standings(batch(["Go"], {"m": ScriptedModel(moves((199, 0)))}, hall, repeats=12, repairs=0))
    (table,) = tables.heatmaps(found, 76)
    assert max(map(len, table.lines)) <= 76
    assert {"Visited cells: 9 is 12 trials", "A mark is 4 by 4 cells", "196 9" + "." * 61 + "A"} <= set(table.lines)


def test_other_trials_go_on_while_one_waits_for_guidance_and_a_cancel_ends_the_wait(batch):
    model = ScriptedModel(lambda request: f"{DOUBTS * ('Hard' in request.messages[0].text)}\n{SOUND}")
    running = batch(["Hard", "Easy", "Simple"], {"m": model}, parallel=2)
    news = running.run(attended=True)
    assert sum(isinstance(next(news), GuidanceRequest) for _ in range(3)) == 1
    running.cancel()
    assert (list(news), [trial.prompt.text for trial in running.trials]) == ([], ["Easy", "Simple"])


@pytest.mark.parametrize("options", [{"parallel": 0}, {"temperature": float("nan")}, {"repeats": 100}])
def test_limits(batch, options):
    with pytest.raises(InputError):
        batch(["Go"] * 201, {"m": ScriptedModel(SOUND)}, **options)


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t=", "\r=", " =", "\x1b[0m=", "＝"])
def test_no_cell_of_the_csv_can_become_a_formula(batch, tmp_path, start):
    formula = f"{start}SUM(1,2)"
    standings(ran := batch([formula], {formula: ScriptedModel(f"{formula}\n{moves(*[(9, 9), (0, 0)] * 4)}")}))
    trial = replace(ran.trials[0], prompt=replace(ran.trials[0].prompt, id=formula), guidance_text=formula)
    save_trials([trial], path := tmp_path / "out.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert [name for name, cell in row.items() if cell[:1] == "'"] == [
        "model",
        "id",
        "prompt",
        "guidance_text",
        "reply",
    ]
    assert int(row["score"]) == trial.last.score < 0


def test_jsonl_holds_every_attempt_and_no_key_and_overwrites_nothing(batch, tmp_path):
    standings(ran := batch(["Go, password=hunter22"], {"m": ScriptedModel(THROUGH_THE_WALL, SOUND)}))
    save_trials(ran.trials, path := tmp_path / "out.jsonl")
    with pytest.raises(InputError, match="exists already"):
        save_trials([], path)
    record = json.loads(path.read_text())
    assert [attempt["reply"] for attempt in record["attempts"]] == [THROUGH_THE_WALL, SOUND]
    assert (record["first_score"], record["score"], record["prompt"]) == (850, 1000, "Go, password=[hidden]")
