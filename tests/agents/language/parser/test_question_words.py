"""From a sentence to a typed question. The answers themselves are tested in `tests/agents/language/answers`."""

import pytest

from agents.language.meaning import Answer, DialogueContext
from agents.language.question import Question, Show, When

TWO = ("courier-2",)


def asked(understanding, text, **context):
    parsed = understanding.read(text, DialogueContext({}, **context))
    return parsed and isinstance(parsed.meaning, Answer) and (parsed.meaning.question or parsed.meaning.show)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("how many deliveries today?", Question("job_count", when=When("today"))),
        ("quantas entregas o courier 2 fez ontem?", Question("job_count", TWO, when=When("yesterday"))),
        ("how many delivries to the pharmacy", Question("job_count", place="pharmacy")),
        ("which robot did the fewest jobs", Question("job_count", by="robot", lowest_first=True)),
        ("jobs done between 9 and 2:30 pm?", Question("job_count", when=When(since="09:00", until="14:30"))),
        ("how long do jobs wait in the mall", Question("job_time", zone="mall", measure="wait")),
        ("qual o tempo médio de entrega?", Question("job_time")),
        ("utilisation in the last half hour", Question("utilisation", when=When("the last 30 min"))),
        ("how often did courier 2 charge last shift", Question("charging", TWO, when=When("last shift"))),
        ("qual robô falha mais?", Question("failures", by="robot", measure="failed")),
        ("what is the most common cause of incidents", Question("failures", by="cause")),
        ("any trouble near the pharmacy?", Question("failures", place="pharmacy")),
        ("teve algum trabalho atrasado?", Question("job_count", measure="late")),
        ("how quickly did we recover from faults?", Question("recovery")),
        ("mean time to recover", Question("recovery")),
        ("onde os robôs ficam presos?", Question("hotspots", by="place", measure="stuck")),
        ("what was courier 2 doing at 12:05 am", Question("whereabouts", TWO, when=When(at="00:05"))),
        ("o que aconteceu há 2 horas?", Question("events", when=When(ago_s=7200))),
        ("what happened yesterday at noon", Question("events", when=When("yesterday", at="12:00"))),
        ("who closed the bookshop?", Question("author", place="bookshop", deed="closed")),
        ("who is nearest to the pharmacy", Question("nearest", place="pharmacy")),
        ("show me courier-2's log", Show("log", "courier-2")),
        ("mostre o mapa", Show("map")),
    ],
)
def test_a_question_is_read_with_its_scope(understanding, text, question):
    assert asked(understanding, text) == question


def test_a_selected_robot_narrows_a_figure_only_as_it(understanding):
    assert asked(understanding, "how many jobs today", selected="courier-2").robots == ()
    assert asked(understanding, "how many jobs did it do today", selected="courier-2").robots == TWO


@pytest.mark.parametrize(
    "text",
    [
        "charge courier 2 at 14:00",
        "delivery to the pharmacy at 14:00",
        "nearest robot to the pharmacy",
        "anyone to the pharmacy?",
        "resume",
        "the lab",
        "courier 2 is stuck",
        "how many jobs from the pharmacy to the bookshop",
        "how many jobs today and yesterday",
    ],
)
def test_orders_replies_and_other_questions_are_left_alone(understanding, text):
    assert not asked(understanding, text)
