from dataclasses import replace

from backends.chat.protocol import ChatError
from console.protocol.events import CardUpdate
from console.protocol.requests import InjectFault, Interrupt, NextCard, Say, ShowRecovery, SwitchModel
from robots.core.action import Action
from robots.site.model import Approval
from robots.site.settings import ModelSettings
from tests.support.scripted_chat import ScriptedModel, ScriptedModels


def fail_a_walk(shift):
    shift.order("spot-1", "goto", place="B")
    shift.confirm()
    shift.run(1)
    shift.twin("spot-1").set(battery=5)
    shift.run(1)


def resets_the_sensors(brief, draft, interrupted):
    plan = replace(draft.plan, attempts=((Action("courier-1", "reset_sensors"),),))
    return replace(draft, plan=plan, by_model=("Solver",))


def held_back(shift, monkeypatch):
    """Jobs run at once, and their results reach the loop only when the test lets them."""
    results = []
    run = shift.station.worker.run
    monkeypatch.setattr(
        shift.station.worker, "run", lambda job, then: run(job, lambda done: results.append(lambda: then(done)))
    )
    return results


def test_the_model_explains_a_failure_from_the_node_that_failed(start_shift, site):
    model = ScriptedModel("Its battery ran flat on the way.")
    shift = start_shift(models=ScriptedModels(site, dialogue=model))
    fail_a_walk(shift)
    assert '"battery"' in model.requests[0].messages[0].text
    assert "under the critical" in shift.said("failure")[-1]
    assert shift.said("answer")[-1] == "scripted on spot-1: Its battery ran flat on the way."


def test_without_its_explanation_the_nodes_own_words_stand(start_shift, site):
    shift = start_shift(models=ScriptedModels(site, ScriptedModel(ChatError("timeout", "no reply in 30 s"))))
    fail_a_walk(shift)
    assert "under the critical" in shift.said("failure")[-1]
    assert "no reply in 30 s" in shift.said("notice")[-1]


def test_a_reply_streams_to_the_console_and_can_be_interrupted(start_shift, site, monkeypatch):
    shift = start_shift(models=ScriptedModels(site, ScriptedModel("Because of Rayleigh scattering.")))
    results = held_back(shift, monkeypatch)
    shift.send(Say("explain the colour of the sky"))
    assert "Rayleigh" in [event for event in shift.events if isinstance(event, CardUpdate)][-1].streamed
    shift.send(Interrupt())
    results.pop()()
    assert not any("Rayleigh" in text for text in shift.said())


def test_the_console_switches_the_model(start_shift, site):
    settings = ModelSettings(backend="openai", name="local", base_url="http://127.0.0.1:9/v1")
    shift = start_shift(replace(site, model=settings))
    assert shift.station.fleet_update().model == "local"
    shift.send(SwitchModel("builtin"))
    assert shift.station.fleet_update().model == "built in"
    shift.send(SwitchModel("nonsense"))
    assert "no model `nonsense`" in shift.said("refusal")[-1]


def test_a_models_plan_waits_behind_the_draft_and_only_one_of_them_can_run(start_shift, site, monkeypatch):
    shift = start_shift(unasked=True, models=ScriptedModels(site, solver=ScriptedModel("unused")))
    monkeypatch.setattr(shift.station.supervisor, "refine", resets_the_sensors)
    shift.send(InjectFault("courier-1", "controller"))
    shift.run(5)
    assert "reset the controllers" in shift.card.steps[0]
    shift.send(NextCard())
    assert "the model's plan" in shift.card.title
    shift.run(1.1)
    shift.confirm()
    shift.run(0.5)
    assert (shift.commands(), shift.card) == ([("courier-1", "reset_sensors")], None)


def test_a_standing_approval_never_runs_a_models_plan(start_shift, site, monkeypatch):
    approval = Approval("sensors", frozenset({"diagnosis"}), frozenset({"courier-1"}), frozenset({"reset_sensors"}))
    site = replace(site, approvals=(approval,))
    shift = start_shift(site, unasked=True, models=ScriptedModels(site, solver=ScriptedModel("unused")))
    monkeypatch.setattr(shift.station.supervisor, "refine", resets_the_sensors)
    shift.send(InjectFault("courier-1", "controller"))
    shift.run(130)
    shift.send(ShowRecovery("courier-1"))
    shift.run(5)
    assert ("reset the sensors" in shift.card.steps[0], shift.sent) == (True, [])
