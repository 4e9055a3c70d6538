import subprocess
import sys

import pytest

from agents.trials.course import TrialPrompt
from agents.trials.options import TrialOptions
from agents.trials.trial import ModelPlanner, TrialControl
from backends.chat.protocol import ChatError, ChatReply
from tests.support.scripted_chat import ScriptedModel
from tests.support.trial_plans import DOUBTS, SOUND, THROUGH_THE_WALL, moves

TO_A = TrialPrompt("1", "Go to A.", ("A",))
LOST = ChatReply(THROUGH_THE_WALL, reasoning=DOUBTS)


@pytest.fixture
def tried(lab, knowledge):
    def run(*lines, prompt=TO_A, guide=None, **options):
        model = ScriptedModel(*lines)
        planner = ModelPlanner("scripted", model, lab, knowledge, TrialOptions(**options))
        return planner.trial(prompt, 1, TrialControl(guide)), model.requests

    return run


def test_the_model_is_given_the_cell_the_map_and_the_prompt_and_no_tools(tried):
    trial, (request,) = tried(SOUND, temperature=0.7, reasoning_tokens=900)
    (message,) = request.messages
    for fact in ("robot is at (3,0)", "row 3: . . # . . . # # # . . # .", "B at (4,12)", "Request: Go to A."):
        assert fact in message.text
    assert (request.tools, request.temperature, request.reasoning_tokens) == ((), 0.7, 900)
    assert (trial.last.outcome, trial.last.score) == ("success", 1000)


def test_what_the_score_demands_is_kept_from_the_model(tried):
    assert tried(SOUND)[1][0] == tried(SOUND, prompt=TrialPrompt("2", TO_A.text, ("B", "C"), strict=True))[1][0]


def test_violations_go_back_and_the_first_attempt_is_kept(tried):
    trial, requests = tried(THROUGH_THE_WALL, SOUND)
    assert [(each.outcome, each.score) for each in trial.attempts] == [("violations", 850), ("success", 1000)]
    assert "Move 1, (3,0) to (3,3), runs into an obstacle at (3,2)." in requests[1].messages[-1].text


def test_every_kind_of_violation_is_told(tried):
    prompt = TrialPrompt("1", "A, C, B.", ("A", "C", "B"), strict=True)
    told = tried(moves((2, 5), (3, 5), (3, 3), (3, 4), (9, 4)), prompt=prompt)[1][1].messages[-1].text
    for words in ("diagonal", "obstacle", "before its turn", "again", "leaves the grid", "B at (4,12) is never"):
        assert words in told


@pytest.mark.parametrize("repairs", [0, 1, 3])
def test_repairs_are_bounded(tried, repairs):
    trial, requests = tried(THROUGH_THE_WALL, repairs=repairs)
    assert len(requests) == len(trial.attempts) == repairs + 1


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (f"Here is the plan:\n```\n{SOUND}\n```\nFail-safe, I think.", "success"),
        (f"<think>{THROUGH_THE_WALL}\nno</think>{SOUND}", "success"),
        ("\n".join(f"{n}. **{line}**" for n, line in enumerate(SOUND.split("\n"), 1)), "success"),
        ("FAIL there is a wall", "refusal"),
        (f"{SOUND}\nmove_to_cell row=three", "unreadable"),
        ("I would go up.", "unreadable"),
        ("", "unreadable"),
    ],
)
def test_answers_as_models_write_them(tried, answer, outcome):
    assert tried(answer, repairs=0)[0].first.outcome == outcome


def test_an_unreadable_answer_is_repaired_and_a_refusal_or_an_error_is_not(tried):
    assert tried("", SOUND)[0].last.outcome == "success"
    assert [each.outcome for each in tried("FAIL no", SOUND)[0].attempts] == ["refusal"]
    trial, _ = tried(THROUGH_THE_WALL, ChatError("timeout", "too slow"), SOUND)
    assert (trial.first.score, trial.last.outcome, trial.last.note) == (850, "error", "too slow")


def test_guidance_is_asked_at_two_admissions_and_earns_an_attempt(tried):
    asked = []
    trial, requests = tried(LOST, SOUND, repairs=0, guide=lambda question: asked.append(question) or "Use row 0.\n")
    assert [(question.admissions, question.score) for question in asked] == [(("dead end", "i made a mistake"), 850)]
    assert "Guidance from the supervisor: Use row 0." in requests[1].messages[-1].text
    assert (trial.guidance, trial.guidance_text, trial.last.outcome) == ("given", "Use row 0.", "success")


def test_admissions_add_up_over_attempts_and_guidance_is_asked_once(tried):
    asked = []
    trial, requests = tried(f"Oops.\n{THROUGH_THE_WALL}", repairs=4, guide=lambda question: asked.append(1) or "Up.")
    assert (len(asked), len(trial.attempts)) == (1, 5)
    assert ["Guidance" in request.messages[-1].text for request in requests] == [False, False, True, False, False]


@pytest.mark.parametrize(("guide", "recorded"), [(None, "needed"), (lambda question: " ", "skipped")])
def test_guidance_that_is_not_given_is_recorded_and_earns_nothing(tried, guide, recorded):
    trial, requests = tried(LOST, repairs=0, guide=guide)
    assert (trial.guidance, len(requests)) == (recorded, 1)


def test_trials_load_nothing_that_can_dispatch_to_a_robot():
    code = "import agents.trials.builtin, agents.trials.baseline, console.station.handlers.trials\n"
    code += "import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "agents.trials.trial" in loaded
    assert not {"robots.core.link", "agents.execution.fleet", "agents.safety.gate"} & set(loaded)
