"""Sentences for a workspace's job, by the parser and by a model."""

from agents.language.llm.interpreter import ModelInterpreter
from agents.language.parser.builtin import Understanding
from robots.loader.site import load_site
from tests.support.scripted_chat import ScriptedModel, ScriptedModels, use, uses

ALL = ("crane-1", "crane-2", "crane-3")
CREWS = {
    "Sort the pegs by colour.": ALL,
    "could you arrange all the pegs according to color?": ALL,
    "cranes, start sorting the pegs": ALL,
    "I need those pegs sorted": ALL,
    "srot teh pegs in the rail": ALL,
    "pode separar os pinos pela cor?": ALL,
    "organizem os pinos, por favor": ALL,
    "sort the pegs without crane-3": ALL[:2],
    "sort the pegs, but not with crane 2": ALL[::2],
    "everyone but crane-3, sort the pegs": ALL[:2],
    "sort the pegs using crane-1": ALL[:1],
}
NOT_ORDERS = {
    "sort the pegs by size": "I have no use for “size”",
    "sort only the red pegs": "I have no use for “only red”",
    "separe os pinos por tamanho": "não sei o que fazer com “tamanho”",
    "I have sorted the pegs": "I did not understand",
    "sort the pegs with crane-9": "There is no robot",
    "sort the pegs without the cranes": "That leaves no robot",
    "are the pegs sorted?": "red 1 is not in its hole.",
    "do not sort the pegs": "Nothing",
    "what can you do?": "Together, in rail: sort the pegs by colour.",
}


def test_a_job_is_known_in_many_wordings_and_never_with_words_that_would_change_it(crane_site_file, start_shift):
    shift = start_shift(load_site(crane_site_file({"red 1": 0})))
    for text, crew in CREWS.items():
        assert shift.say(text).kind == "proposal", text
        assert shift.station.proposals.open[shift.card.id].envelope.robots == crew, text
        shift.say("no")
    for text, reply in NOT_ORDERS.items():
        assert reply in shift.say(text).text and shift.card is None, text
    shift.say("separe os pinos")
    assert shift.card.envelope.endswith("pode redistribuir")
    shift.say("sim")
    assert "0 of 1 tasks are done" in shift.say("are the pegs sorted yet?").text
    assert shift.say("stop sorting the pegs").kind == "stopped"


def test_a_model_can_name_a_job_that_exists_and_its_card_waits_for_a_yes(crane_site_file, start_shift):
    site = load_site(crane_site_file())
    model = ScriptedModel(*(uses(use("start_job", zone="rail", job=job)) for job in ("tidy", "peg")))
    shift = start_shift(site, understanding=ModelInterpreter(site, Understanding(site), ScriptedModels(site, model)))
    turn = shift.say("match every dowel with its socket")
    shift.run(1)
    assert (shift.card.workspace, shift.sent) == ("rail", [])
    assert "The model read this order. Check each step." in turn.notices
    assert "there is no job `tidy` in rail" in model.requests[1].messages[-1].text
