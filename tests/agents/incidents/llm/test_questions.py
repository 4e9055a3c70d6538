from dataclasses import replace

import pytest

from backends.chat.protocol import ChatError
from backends.errors import InputError
from tests.agents.incidents.test_followups import FOR_THE_DIALOGUE
from tests.support.incident_cases import brief_of
from tests.support.incident_talk import talk_of
from tests.support.scripted_chat import ScriptedModel, use, uses

OPEN = """did the lidar drop out first?|how many errors were logged?|could the battery be the cause?
was bt_navigator running before?|is there any evidence of a loose cable?|qual foi o primeiro sintoma?"""
NOT_OPEN = """what is the battery?|is the battery low?|where is it?|which robots have the same error?|any alerts?
what happened this shift?|did courier-2 log the same error?|is the fault still there?|is the fleet ok?|where was it?
can you fix the fault?|could you reset the controllers?|how about a reset for the fault?|is the fault bad? stop
what caused the fault, go to the dock?|did the log say stop?|yes?|no?|how many errors were logged|send the logs?
what can it do?|is courier-1 moving?|how many deliveries were done?|did courier-1 reach the pharmacy?"""


def sentences(text):
    return [said for line in text.strip().splitlines() for said in line.split("|")]


@pytest.fixture
def ask(site, scripted):
    def ask(text, model):
        supervisor, brief = scripted.supervisor(supervisor=model), brief_of(site, "controller")
        return supervisor.follow_up(talk_of(text), brief, supervisor.diagnose(brief), "ana")

    return ask


def test_an_open_question_is_answered_from_the_recording_and_changes_nothing(ask, scripted):
    answer = use("answer", text="No, it was navigating.", evidence=["Begin navigating"])
    reply = ask("did the lidar drop out first?", ScriptedModel(uses(use("find_records", text="lidar")), uses(answer)))
    assert tuple(map(str, reply.lines)) == (
        "The model says: No, it was navigating.",
        "From bt_navigator: “Begin navigating”",
        "Supervisor: scripted · 1.0 s · 240 → 60 tokens",
    )
    assert (reply.brief, reply.diagnosis, scripted.calls("Supervisor")) == (None, None, ["find_records"])


def test_only_open_questions_about_the_incident_reach_the_model(site, scripted):
    supervisor, brief = scripted.supervisor(supervisor=(model := ScriptedModel("No."))), brief_of(site, "controller")
    diagnosis, reached = supervisor.diagnose(brief), []
    for text in sentences(f"{OPEN}\n{NOT_OPEN}{FOR_THE_DIALOGUE}why?|what happened before that?"):
        model.requests.clear()
        supervisor.follow_up(talk_of(text), brief, diagnosis, "ana")
        reached += [text] * bool(model.requests)
    assert reached == sentences(OPEN)


def test_with_no_model_the_question_is_left_to_the_dialogue(ask):
    assert ask("did the lidar drop out first?", None) is None


@pytest.mark.parametrize(
    "bad",
    [
        ChatError("timeout", "too slow"),
        uses(use("answer", text="Yes.", evidence=["the lidar caught fire"])),
        "Reset the e-stop.",
    ],
)
def test_a_failure_is_said_and_the_built_in_explanation_given(ask, bad):
    lines = list(map(str, ask("did the lidar drop out first?", ScriptedModel(bad)).lines))
    assert "scripted failed" in lines[0] and lines[2].startswith("Drive fault")


def test_a_site_adds_words_and_hears_of_a_mistake_at_the_start(site, scripted, ask, tmp_path):
    for name, text in (("good", "incident = ['mishap']"), ("bad", "incident = ['(']")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "incident-questions.toml").write_text(text)
    scripted.site = replace(site, knowledge=tmp_path / "good")
    assert str(ask("how long is the mishap?", ScriptedModel("Brief.")).lines[0]) == "The model says: Brief."
    scripted.site = replace(site, knowledge=tmp_path / "bad")
    with pytest.raises(InputError, match="regular expression"):
        scripted.supervisor(ScriptedModel("")).warm()
