import json
import re

import pytest

from agents.language.llm.figure_tool import FIGURE
from agents.language.llm.interpreter import ModelInterpreter
from agents.language.parser.builtin import Understanding
from backends.chat.context import estimated_tokens
from backends.chat.protocol import ChatRequest
from memory.figures.catalogue import FIGURES
from tests.support.scripted_chat import ScriptedModel, ScriptedModels, use, uses

ODD = "who pulled their weight today?"


@pytest.fixture(scope="module")
def builtin(site):
    return Understanding(site)


@pytest.fixture
def talk(site, builtin, start_shift):
    def start(*lines):
        model = ScriptedModel(*lines)
        return start_shift(understanding=ModelInterpreter(site, builtin, ScriptedModels(site, model))), model

    return start


def test_a_model_answers_from_a_figure_and_the_console_names_the_scope(talk):
    shift, model = talk(uses(use("read_figure", figure="jobs", by="robot", period="today", zone="MALL")), "courier-3.")
    shift.say("courier 3 go to the pharmacy")
    shift.say("yes")
    shift.settle()
    heading, words = shift.say(ODD).text.splitlines()
    assert heading.startswith("For all robots, in mall, today (") and "courier-3." in words
    answering = model.requests[1]
    (figure,) = json.loads(re.search("<records>(.*)</records>", answering.messages[0].text)[1])["figures"]
    assert (figure["columns"][:2], figure["rows"][0][:2]) == (["Robot", "Done"], ["courier-3", "1"])
    assert not answering.tools


@pytest.mark.parametrize(
    ("call", "told"),
    [({"figure": "job"}, "no figure `job`"), ({"figure": "jobs", "robot": 7}, "each as text")],
)
def test_a_bad_call_is_repaired_once_and_then_the_console_says_that_it_does_not_know(talk, call, told):
    shift, model = talk(*[uses(use("read_figure", **call))] * 2)
    assert shift.say(ODD).text.startswith("I cannot answer that")
    assert told in model.requests[1].messages[-1].text


def test_a_question_that_the_parser_knows_needs_no_model(talk):
    shift, model = talk()
    assert (shift.say("what happened?").text[:14], model.requests) == ("For all robots", [])


def test_the_tool_names_every_figure_in_few_tokens():
    for figure, _, key in (name.partition("_by_") for name in FIGURES):
        assert re.search(rf"\b{figure} \([a-z|]*{key}" if key else rf"\b{figure}\b", FIGURE.description)
    assert estimated_tokens(ChatRequest("", (), (FIGURE,))) - estimated_tokens(ChatRequest("", ())) < 450
