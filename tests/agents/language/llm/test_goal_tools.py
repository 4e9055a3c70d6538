"""A model splits a goal and words objections, over the wire to a scripted server."""

import re
from itertools import count

import pytest

from agents.dispatch.starter import JobStarter
from agents.language.llm.goal_tools import SHARE
from agents.llm.models import Models
from console.protocol.events import Traced
from console.station.commentary import MOST_OBJECTIONS_A_GOAL
from robots.core.message import Message
from tests.support.scripted_chat import ScriptedServer, ServerReply

ODD = "frobnicate the zorbs"
RUN = {"skill": "deliver", "pickup": "food court", "dropoff": "north stand"}


def splits(*tasks, zone="mall", **more):
    return ServerReply(tools=((SHARE, {"zone": zone, "tasks": list(tasks), **more}),))


@pytest.fixture
def seated(site, start_shift):
    def start(server, backend="openai"):
        own = server.site(site, backend, timeout_s=120)
        return start_shift(own, models=Models(own))

    return start


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
def test_a_split_goal_is_a_card_that_waits_for_its_yes(seated, backend):
    with ScriptedServer(splits(RUN | {"times": 2}, RUN | {"pickup": "pharmacy"}, robots=["courier-1"])) as server:
        shift = seated(server, backend)
        turn = shift.say(ODD)
        shift.run(1)
        assert (turn.kind, shift.sent) == ("proposal", []), turn.text
        assert sorted(a.args["pickup"] for a in turn.actions) == ["food court", "food court", "pharmacy"]
        assert {a.robot for a in turn.actions} == {"courier-1"} and "The model read" in turn.notices[0]
        work = shift.say("yes").work
        shift.settle()
    assert work.progress == "succeeded" and len(server.requests) == 1
    offered = re.search(r"skill.{0,50}description.: .([\w| ]+)", str(server.requests[0].body["tools"][-2]))
    assert offered and set(offered[1].split(" | ")) == {"deliver", "load", "unload"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (splits({"skill": "teleport"}), "teleport"),
        (splits({"skill": "takeoff"}, zone="warehouse"), "takeoff"),
        (splits(RUN | {"dropoff": "the moon"}), "the moon"),
        (splits({"skill": "load", "aisle": 10, "pile": 1}, zone="warehouse"), "1 to 5"),
        (splits(RUN | {"times": 10_000}), "1 to 500"),
        (splits(*[RUN] * 501), "1 to 500"),
        (splits(), "1 to 500"),
        (splits({"skill": "deliver", "pickup": "pharmacy"}), "drop off"),
        (splits(RUN, zone="moon"), "no zone"),
        (splits(RUN, robots=["courier-9"]), "`robots` must"),
        (splits(RUN | {"times": -1}), "`times` must"),
        (splits(RUN | {"speed": 9}), "no argument"),
        (splits("deliver"), "list of objects"),
        (ServerReply(tools=(*splits(RUN).tools, ("takeoff", {"robot": "tello-1"}))), "beside no skill"),
    ],
)
def test_what_a_model_invents_makes_no_card(seated, line, words):
    with ScriptedServer(line) as server:
        shift = seated(server)
        turn = shift.say(ODD)
    assert shift.card is None
    assert words in " ".join((turn.text, *turn.notices))


@pytest.mark.parametrize(
    ("line", "calls", "words"),
    [("Yes, I accept!", MOST_OBJECTIONS_A_GOAL, "words it: Yes"), (ServerReply(""), None, "could not word")],
)
def test_a_model_words_a_few_objections_and_changes_none(seated, monkeypatch, line, calls, words):
    own, excuses = JobStarter.start, count()

    def start(starter, job, agent):
        return own(starter, job, agent) if agent.robot.id == "courier-4" else Message(f"I am tired. {next(excuses)}")

    monkeypatch.setattr(JobStarter, "start", start)
    with ScriptedServer(line) as server:
        shift = seated(server)
        shift.say("take six parcels from the pharmacy to the north stand")
        work = shift.say("yes").work
        shift.run(2)
    texts = [event.message.text for event in shift.events if isinstance(event, Traced)]
    assert sum(text.startswith("I object") and "I am tired." in text for text in texts) > MOST_OBJECTIONS_A_GOAL
    assert any(words in text for text in texts) and len(server.requests) == (calls or 1)
    assert {job.robot for job in work.jobs.values()} == {"courier-4", None}
    assert work.progress == "running"
