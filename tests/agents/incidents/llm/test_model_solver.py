from dataclasses import replace

import pytest

from robots.core.action import Action
from robots.core.recording import Level
from tests.support.incident_cases import attempt, brief_of, skills
from tests.support.scripted_agents import filled, solver_model, stages, with_lines
from tests.support.scripted_chat import ScriptedModel


def test_the_four_stages_are_four_calls_and_each_feeds_the_next(site, scripted):
    model = solver_model(filled(["reset_sensors", ("wait", {"seconds": 4})], ["inspect"]))
    _, refined = scripted.refine(brief_of(site, "controller"), solver=model)
    select, adapt, structure, fill = model.requests
    assert len(select.schema["properties"]["modules"]["items"]["enum"]) == 16
    assert list(adapt.schema["properties"]) == ["past_cases", "risk"]
    assert "What of risk?" in structure.messages[0].text and "Establish: the risk" in fill.messages[0].text
    assert scripted.calls("Solver") == ["select", "adapt", "structure", "fill"]
    assert refined.plan.modules == ("risk", "past_cases")
    assert skills(refined.plan) == [
        ["reset_sensors", "wait", "retry_mission"],
        ["inspect", "retry_mission"],
        ["escalate"],
    ]
    assert refined.notices[-2:] == (
        "Solver: the built-in plan would begin with reset controllers, retry mission.",
        "Solver: scripted · 2.0 s · 480 → 120 tokens",
    )


def test_the_schema_holds_that_robots_own_skills_and_limits(site, scripted):
    scripted.refine(brief_of(site, "people", robot="forklift-1"), solver=(model := solver_model(filled(["inspect"]))))
    steps = [
        each["properties"] for each in model.requests[3].schema["properties"]["attempts"]["items"]["items"]["anyOf"]
    ]
    offered, forklift = {step["skill"]["enum"][0]: step["args"] for step in steps}, site.robots["forklift-1"]
    assert set(offered) == {"move", "turn", "teleoperate", "wait", "inspect", "escalate"}
    assert offered["move"] == forklift.skills["move"].schema(forklift)


@pytest.mark.parametrize(
    ("stage", "bad"),
    [
        (0, {"modules": ["magic"]}),
        (1, {"risk": "Only this?"}),
        (2, {"steps": []}),
        (3, filled(["inspect"], findings={})),
    ],
)
def test_each_stage_is_repaired_once_and_else_the_built_in_plan_stands(site, scripted, stage, bad):
    good, brief = [*stages(), filled(["inspect"])], brief_of(site, "controller")
    assert scripted.refine(brief, solver=ScriptedModel(*good[:stage], bad, *good[stage:]))[1].by_model == ("Solver",)
    assert scripted.calls("Solver")[stage] == "repair"
    draft, refined = scripted.refine(brief, solver=(model := ScriptedModel(*good[:stage], bad)))
    assert (refined.plan, refined.by_model, len(model.requests)) == (draft.plan, (), stage + 2)
    assert "The built-in result stands" in refined.notices[-2]


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (filled(["clear_estop"]), "may not be used"),
        (filled([("goto", {"place": "pharmacy"})]), "may not be used"),
        (filled([("set_mode", {"mode": "manual"})]), "may not be used"),
        (filled(["reset_sensors"]), "the operator ruled it out"),
        (filled(["play_audio"]), "no announcements"),
        (filled(["relocalize"]), "already failed"),
        (filled([("move", {"direction": "forward", "meters": 9000})]), "it cannot move"),
        (filled([("move", {"direction": "forward"})]), "lacks `meters`"),
        (filled([("wait", {"robot": "courier-2"})]), "takes no `robot`"),
        (filled([("inspect", {"note": "twist the red emergency stop button"})]), "emergency stop"),
        (filled(["escalate"], ["inspect"]), "as the last attempt"),
        (filled(["retry_mission"]), "besides the retry"),
        (filled(), "attempts"),
    ],
)
def test_a_plan_that_breaks_a_rule_is_refused_with_the_reason(site, scripted, bad, why):
    scripted.supervisor().prefer("no announcements", "ana")
    failed = (attempt("relocalize", recovered=False).actions,)
    brief = replace(brief_of(site, "controller"), without=("reset_sensors",), failed=failed)
    draft, refined = scripted.refine(brief, solver=solver_model(bad))
    assert refined.plan == draft.plan
    assert why in refined.notices[-2]


def test_a_precaution_and_an_operators_fix_go_first_whatever_the_model_says(site, scripted):
    brief = with_lines(brief_of(site), "left motor overcurrent, motor stalled", level=Level.ERROR)
    brief = replace(brief, remedy=(Action("courier-1", "reset_sensors"),))
    _, refined = scripted.refine(brief, solver=solver_model(filled(["reset_controllers"], ["inspect"])))
    assert refined.by_model == ("Solver",)
    assert [each[0] for each in skills(refined.plan)] == ["inspect", "reset_sensors", "reset_controllers", "escalate"]
    assert "jammed" in refined.plan.attempts[0][0].args["note"]


def test_what_the_evidence_rules_out_stays_out(site, scripted):
    brief = with_lines(brief_of(site), "Goal is off the global costmap, no valid plan", level=Level.ERROR)
    _, refined = scripted.refine(brief, solver=solver_model(filled(["clear_costmap"])))
    assert "the evidence rules out clear costmap" in refined.notices[-2]


def test_a_flat_robot_is_not_experimented_on_nor_sent_back_to_work(site, scripted):
    model = solver_model(filled(["reset_sensors"]), filled(["inspect", "retry_mission"]))
    _, refined = scripted.refine(brief_of(site, battery=5.0), solver=model)
    assert (skills(refined.plan), len(model.requests)) == ([["inspect"], ["escalate"]], 5)


def test_no_model_plans_after_an_emergency_stop(site, scripted):
    brief = with_lines(brief_of(site), "Emergency stop pressed", level=Level.ERROR)
    draft, refined = scripted.refine(brief, solver=(model := solver_model(filled(["reset_controllers"]))))
    assert (model.requests, refined.plan) == ([], draft.plan)
    assert "emergency stop" in refined.notices[-1]
