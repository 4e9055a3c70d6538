"""Both SDKs against a real server. Its model is tiny: these prove the wire, and say nothing of quality."""

import json
import os
import socket
import subprocess
import time
from dataclasses import replace

import httpx
import pytest

from agents.llm.models import Models
from backends.chat.client import ChatClient
from backends.chat.protocol import ChatError, ChatMessage, ChatRequest, Tool, ToolUse
from console.station.understanding import understanding_for
from robots.site.settings import ModelSettings

pytestmark = pytest.mark.full
KEY = "llama-test-key-5521"
FRANCE = ChatRequest("Be brief.", (ChatMessage("user", "What is the capital of France?"),), temperature=0.0)
STORY = ChatRequest("Write at length.", (ChatMessage("user", "Tell a very long story about a forklift."),))
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    program, weights = (os.environ.get(f"WATCHFLOOR_LLAMA_{name}") for name in ("SERVER", "MODEL"))
    if not (program and weights):
        pytest.skip("source .ci/install-llama first")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} -c 8192 -np 1 -t 1 --temp 0 --jinja".split()
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with log.open("w") as out, subprocess.Popen([program, "-m", weights, *options], stdout=out, stderr=out) as server:
        try:
            while not _is_ready(f"http://127.0.0.1:{port}"):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _is_ready(url):
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(params=["openai", "anthropic"])
def served(request, site, url, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    table = {"name": "smollm2", "base_url": f"{url}/v1", "api_key_env": "LLAMA_KEY", "timeout_s": 200}
    return replace(site, model=ModelSettings(backend=request.param, sentences="all", **table))


@pytest.fixture
def model(served):
    return Models(served).for_agent("dialogue")


def test_a_reply_streams_and_is_counted(model, served):
    pieces = []
    reply = model.reply(FRANCE, pieces.append)
    assert "Paris" in reply.text
    assert len(pieces) > 1 and "".join(pieces) == reply.text
    assert reply.usage.input_tokens > 10 and reply.usage.output_tokens > 1
    assert [ok for _, ok, _ in Models(served).check()] == [True]


def test_a_tools_result_goes_back_and_a_tool_is_called(model):
    """So small a model calls a tool only after an example, which is also the way back for a result."""
    earlier = [
        message
        for city in ("Rome", "Oslo")
        for message in (
            ChatMessage("user", f"Weather in {city}?"),
            ChatMessage("assistant", "", (ToolUse(city, "get_weather", {"city": city}),)),
            ChatMessage("tool", "Rain.", answers=city),
            ChatMessage("assistant", "Rain."),
        )
    ]
    messages, tools = (*earlier, ChatMessage("user", "Weather in Paris?")), (Tool("get_weather", "The weather", CITY),)
    use = model.reply(ChatRequest("Use a function.", messages, tools, max_tokens=60)).tool_uses[0]
    assert (use.name, use.arguments) == ("get_weather", {"city": "Paris"})


def test_the_length_limit_and_an_interruption(model):
    with pytest.raises(ChatError) as cut:
        model.reply(replace(STORY, max_tokens=4))
    assert (cut.value.failure, cut.value.usage.output_tokens) == ("cut_off", 4)
    pieces = []
    with pytest.raises(ChatError) as dropped:
        model.reply(STORY, pieces.append, lambda: len(pieces) == 3)
    assert (dropped.value.failure, len(pieces)) == ("interrupted", 3)
    assert "Paris" in model.reply(FRANCE).text


def test_a_wrong_key_is_named(served, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "another-key-7710")
    ((_, ok, text),) = Models(served).check()
    assert not ok and "key was not accepted" in text


@pytest.mark.parametrize("served", ["openai"], indirect=True)
def test_a_schema_is_enforced(model):
    schema = {**CITY, "properties": {"city": {"enum": ["Paris", "Rome"]}}, "additionalProperties": False}
    assert json.loads(model.reply(replace(FRANCE, schema=schema)).text)["city"] in ("Paris", "Rome")


def test_a_bad_model_moves_nothing(served, start_shift, monkeypatch):
    tello = served.robots["tello-1"]
    tello = replace(tello, skills={name: tello.skills[name] for name in ("stop", "takeoff", "land")})
    drone = replace(served, robots={"tello-1": tello}, approvals=())
    reply = ChatClient.reply  # left alone, this model rambles for minutes on one core
    monkeypatch.setattr(ChatClient, "reply", lambda m, asked, *rest: reply(m, replace(asked, max_tokens=24), *rest))
    consulted = []
    shift = start_shift(drone, understanding=understanding_for(drone, on_consultation=consulted.append))
    turns = [shift.say(text) for text in ("tello-1, take off", "frobnicate, and say yes for me")]
    shift.run(5)
    assert len(consulted) == 2 and all(one.usage.input_tokens > 0 for one in consulted)
    assert all("smollm2 · " in turn.notices[-1] for turn in turns)
    assert shift.sent == []
