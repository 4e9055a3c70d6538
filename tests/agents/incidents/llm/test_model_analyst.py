from dataclasses import replace

import pytest

from agents.incidents.llm.tool_loop import MAX_ROUNDS
from backends.chat.context import estimated_tokens
from robots.core.recording import Level, Recording, TopicActivity
from robots.site.settings import ModelSettings
from tests.support.incident_cases import brief_of, skills
from tests.support.incident_talk import talk_of
from tests.support.scripted_agents import report, with_lines
from tests.support.scripted_chat import ScriptedModel, use, uses

ODD = "zorblat unit 7 went quibbly"
BEGIN = "Begin navigating"


@pytest.fixture
def puzzling(site):
    return with_lines(brief_of(site), ODD, level=Level.ERROR)


def test_it_queries_the_recording_and_is_no_surer_than_the_rules(site, scripted):
    model = ScriptedModel(uses(use("find_records", text="navigating")), report("drive_fault", BEGIN))
    draft, refined = scripted.refine(brief_of(site, "controller"), analyst=model)
    assert BEGIN in model.requests[1].messages[-1].text
    assert scripted.calls("Analyst") == ["find_records"]
    assert (refined.by_model, refined.analysis.confidence) == (("Analyst",), draft.analysis.confidence)
    assert refined.analysis.evidence[:-1] == draft.analysis.evidence
    assert refined.analysis.summary == "Drive fault. The model says: It began there."
    assert refined.notices[-1] == "Analyst: scripted · 1.0 s · 240 → 60 tokens"


def test_it_may_name_a_cause_that_the_rules_could_not_and_the_plan_follows(scripted, puzzling):
    draft, refined = scripted.refine(
        puzzling, analyst=ScriptedModel(report("sensor_fault", f"+1.0 s ERROR kiosk: {ODD}"))
    )
    assert (draft.analysis.cause, refined.analysis.cause, refined.analysis.confidence) == (
        "unknown",
        "sensor_fault",
        0.5,
    )
    assert refined.analysis.evidence[0].message == ODD
    assert skills(refined.plan)[0][:2] == ["inspect", "reset_sensors"], "a model's reading does not spare the look"
    assert any("as sensor fault, and the built-in rules as an unknown cause" in n for n in refined.notices)


@pytest.mark.parametrize("cause", ["none", "obstruction", "power"])
def test_no_model_talks_a_hazard_away_or_plans_after_one(site, scripted, cause):
    brief, solver = with_lines(brief_of(site), "Battery is on fire"), ScriptedModel()
    _, refined = scripted.refine(brief, analyst=ScriptedModel(report(cause, BEGIN)), solver=solver)
    assert (refined.analysis.cause, skills(refined.plan)) == ("hazard", [["inspect"], ["escalate"]])
    assert not solver.requests


@pytest.mark.parametrize("as_second", [False, True])
def test_a_hazard_that_only_the_model_finds_goes_ahead_of_a_sure_cause(site, scripted, as_second):
    brief = with_lines(brief_of(site, "controller"), ODD)
    found = report("drive_fault", BEGIN, ODD, contributing=["hazard"]) if as_second else report("hazard", ODD)
    _, refined = scripted.refine(brief, analyst=ScriptedModel(found))
    assert refined.analysis.causes == ("hazard", "drive_fault")
    assert skills(refined.plan) == [["inspect"], ["escalate"]]


def test_a_measurement_may_be_cited(scripted, puzzling):
    silent = Recording(
        "run", puzzling.recording.records, activity=(TopicActivity("/thing", "Thing", 9, 0.0, 4.0, 0.5),)
    )
    model = ScriptedModel(report("sensor_fault", "/thing: 9 messages"))
    _, refined = scripted.refine(replace(puzzling, recording=silent), analyst=model)
    assert refined.analysis.evidence[0].source == "/thing"


@pytest.mark.parametrize(
    ("fault", "cause", "why"),
    [("controller", "clock", "strong"), ("controller", "none", "does not clear"), ("estop", "clock", "precaution")],
)
def test_a_disagreement_that_cannot_stand_is_said(site, scripted, fault, cause, why):
    brief = (
        brief_of(site, fault)
        if fault != "estop"
        else with_lines(brief_of(site), "Emergency stop pressed", level=Level.ERROR)
    )
    draft, refined = scripted.refine(brief, analyst=ScriptedModel(report(cause, BEGIN)))
    assert replace(refined, notices=draft.notices) == draft
    assert any("the model reads this as" in notice and why in notice for notice in refined.notices)


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (report("sensor_fault", "the lidar caught fire"), "has no line"),
        (report("sensor_fault", "unit"), "has no line"),
        (report("sensor_fault", ODD.replace("7", "8")), "has no line"),
        (report("sensor_fault", ODD, summary="It said “the lidar caught fire”."), "has no line"),
        (report("sensor_fault"), "needs a line"),
        (report("sensor_fault", ODD, contributing=["power"]), "needs a line"),
        (report("gremlins", ODD), "`cause` is wrong"),
        (report("sensor_fault", ODD, confidence=float("nan")), "`confidence` is wrong"),
        (report("sensor_fault", ODD, summary="Release the e-stop."), "emergency stop"),
        ("It is the lidar.", "not the JSON"),
    ],
)
def test_a_bad_report_is_repaired_once_and_else_replaced(scripted, puzzling, bad, why):
    mended = ScriptedModel(bad, report("sensor_fault", ODD))
    assert scripted.refine(puzzling, analyst=mended)[1].analysis.cause == "sensor_fault"
    assert why in mended.requests[1].messages[-1].text
    draft, refined = scripted.refine(puzzling, analyst=(stubborn := ScriptedModel(bad)))
    assert (len(stubborn.requests), refined.analysis, refined.plan) == (2, draft.analysis, draft.plan)
    assert any(why in notice and "The built-in result stands" in notice for notice in refined.notices)


@pytest.mark.parametrize("context_tokens", [3000, 16_000])
def test_the_loop_and_its_context_are_bounded(site, scripted, context_tokens):
    scripted.site = replace(site, model=ModelSettings(context_tokens=context_tokens))
    lines = [f"{chr(97 + n % 26)}{chr(97 + n // 26)} " + "<chatter> " * 30 for n in range(200)]
    greedy = ScriptedModel(uses(*[use("find_records", limit=40)] * 9))
    _, refined = scripted.refine(with_lines(brief_of(site, "controller"), *lines), analyst=greedy)
    assert 2 < len(greedy.requests) <= MAX_ROUNDS + 2
    assert max(map(estimated_tokens, greedy.requests)) <= context_tokens
    assert any("no more queries" in notice for notice in refined.notices)


def test_an_operators_cause_is_not_put_to_a_model(site, scripted):
    model = ScriptedModel(report("clock", BEGIN))
    _, refined = scripted.refine(replace(brief_of(site, "controller"), cause="sensor_fault"), analyst=model)
    assert (model.requests, refined.analysis.cause) == ([], "sensor_fault")
    assert "an operator has named the cause" in refined.notices[-1]


def test_a_new_plan_keeps_the_models_cause_and_does_not_ask_again(scripted, puzzling):
    model = ScriptedModel(report("sensor_fault", ODD))
    _, refined = scripted.refine(puzzling, analyst=model)
    supervisor = scripted.supervisor(analyst=model)
    again = supervisor.follow_up(talk_of("without a reset"), puzzling, refined, "ana")
    last = supervisor.refine(again.brief, again.diagnosis)
    assert (last.analysis.cause, last.by_model, len(model.requests)) == ("sensor_fault", ("Analyst",), 1)
    assert "No language model was used." not in last.notices
