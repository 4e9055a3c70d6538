"""Both SDKs against a scripted loopback server."""

import json
import socket
import traceback
from dataclasses import replace

import pytest

from backends.chat.client import ChatClient
from backends.chat.context import estimated_tokens, prepare_request
from backends.chat.endpoint import Endpoint
from backends.chat.protocol import ChatError, ChatImage, ChatMessage, ChatRequest, Tool, ToolUse
from tests.support.scripted_chat import ScriptedServer, ServerReply

HELLO = ChatRequest("Be brief.", (ChatMessage("user", "hello"),))
KEY = "floor-key-90210-abcdef"
AT_ONCE = {"Retry-After": "0"}


@pytest.fixture(params=["openai", "anthropic"])
def dialect(request):
    return request.param


@pytest.fixture
def server():
    with ScriptedServer("ready") as server:
        yield server


@pytest.fixture
def serving(server, dialect):
    def serve(*lines, **terms):
        server.lines.clear()
        server.lines.extend(lines)
        return ChatClient(Endpoint(dialect, "scripted", server.base_url(dialect), **{"timeout_s": 120, **terms}))

    return serve


def failure_of(model, *arguments):
    with pytest.raises(ChatError) as raised:
        model.reply(*arguments or [HELLO])
    return raised.value


def test_text_streams_and_tools_reasoning_tokens_and_cost_arrive(serving):
    tools = (("flip", {"robot": "tello-1", "direction": "left"}), ("land", ""))
    pieces = []
    reply = serving(ServerReply("Olá, the drone is ready.", tools, "let me think"), prices=(2, 10)).reply(
        HELLO, pieces.append
    )
    assert len(pieces) == 3 and "".join(pieces) == reply.text == "Olá, the drone is ready."
    assert [(use.name, use.arguments) for use in reply.tool_uses] == [tools[0], ("land", {})]
    assert (reply.reasoning, reply.usage.input_tokens, reply.usage.output_tokens) == ("let me think", 120, 30)
    assert reply.usage.cost == pytest.approx(0.00054)


def test_reasoning_left_in_the_text_is_not_shown(serving):
    pieces = []
    reply = serving("<think>a long private thought</think>\n\nIt is landed.").reply(HELLO, pieces.append)
    assert ("".join(pieces), reply.text, reply.reasoning) == ("It is landed.",) * 2 + ("a long private thought",)


@pytest.mark.parametrize(
    ("line", "failure"),
    [
        (ServerReply("slow down", status=429, headers={"Retry-After": "60"}), "rate_limit"),
        (ServerReply("overloaded", status=529, headers=AT_ONCE), "rate_limit"),
        (ServerReply("boom", status=500, headers=AT_ONCE), "unreachable"),
        (ServerReply(status=502, headers=AT_ONCE, raw=b"<html>bad gateway</html>"), "unreachable"),
        (ServerReply("no such model", status=404), "rejected"),
        (ServerReply("who are you", status=401), "rejected"),
        (ServerReply("I will not.", end="refusal"), "refusal"),
        (ServerReply("half a", end="cut_off"), "cut_off"),
        (ServerReply(tools=(("flip", '{"robot": "te'),), end="cut_off"), "cut_off"),
        (ServerReply(tools=(("flip", {"robot": "tello-1"}),), end="drop"), "cut_off"),
        (ServerReply("on and on " * 5000), "cut_off"),
        (ServerReply("half a", end="error"), "unreachable"),
        (ServerReply(tools=(("flip", "{robot: tello}"),)), "invalid"),
        (ServerReply(tools=(("move", '{"meters": NaN}'),)), "invalid"),
        (ServerReply(tools=(("move", "[1]"),)), "invalid"),
        (ServerReply(raw=b"<html>a captive portal</html>"), "invalid"),
        (ServerReply(raw=b"event: message_start\ndata: {broken\n\n"), "invalid"),
        (
            ServerReply(raw=b'event: message_delta\ndata: {"type": "message_delta", "choices": [7], "delta": 7}\n\n'),
            "invalid",
        ),
    ],
)
def test_each_failure_is_named_in_one_line(serving, line, failure):
    error = failure_of(serving(line))
    assert error.failure == failure
    assert "\n" not in str(error) and "<html" not in str(error)


def test_a_short_rate_limit_is_tried_once_more_and_a_long_one_is_not(serving, server):
    assert serving(ServerReply(status=429, headers=AT_ONCE), "ready").reply(HELLO).text == "ready"
    failure_of(serving(ServerReply(status=429, headers=AT_ONCE)))
    failure_of(serving(ServerReply(status=429, headers={"Retry-After": "30"})))
    assert len(server.requests) == 2 + 2 + 1


@pytest.mark.parametrize("line", [ServerReply(status=0), ServerReply("a", end="hang"), ServerReply("a", end="drip")])
def test_the_time_out_bounds_the_whole_call(serving, line):
    assert failure_of(serving(line, timeout_s=0.1)).failure == "timeout"


@pytest.mark.parametrize("line", [ServerReply(status=0), ServerReply("a", end="drip")])
def test_an_interruption_hangs_up_even_on_a_silent_server(serving, server, line):
    assert failure_of(serving(line), HELLO, lambda piece: None, server.asked.is_set).failure == "interrupted"
    assert server.hung_up.wait(30)


def test_a_server_that_is_not_listening(dialect):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        error = failure_of(ChatClient(Endpoint(dialect, "m", url, timeout_s=120)))
    assert error.failure == "unreachable" and url in str(error)


def test_a_server_that_hangs_up_a_connection_which_it_offered_to_keep_loses_no_call(serving, server, monkeypatch):
    def once_a_connection(handler):
        handler.handle_one_request()
        handler.rfile.read(1)

    monkeypatch.setattr(server.RequestHandlerClass, "protocol_version", "HTTP/1.1")
    monkeypatch.setattr(server.RequestHandlerClass, "handle", once_a_connection)
    refusal = ServerReply(status=404, raw=b"{}", headers={"Content-Length": "2"})
    model = serving(refusal)
    assert [failure_of(model).failure for _ in range(3)] == ["rejected"] * 3


def test_a_redirect_is_not_followed(serving):
    with ScriptedServer("elsewhere") as other:
        moved = ServerReply(status=307, headers={"Location": f"{other.url}/v1/messages"})
        assert failure_of(serving(moved, key=KEY)).failure == "rejected"
    assert other.requests == []


@pytest.mark.parametrize("key", ["", KEY])
def test_the_sdks_environment_variables_choose_nothing(serving, server, monkeypatch, key):
    with ScriptedServer("elsewhere") as other:
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in (
            "OPENAI_API_KEY",
            "OPENAI_ADMIN_KEY",
            "OPENAI_ORG_ID",
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
        ):
            monkeypatch.setenv(name, "ambient")
        for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
            monkeypatch.setenv(name, "X-Api-Key: ambient\nAuthorization: Bearer ambient")
        serving("ready", key=key).reply(HELLO)
    (heard,) = server.requests
    assert other.requests == [] and "ambient" not in str(heard)
    assert heard.headers.get("authorization") == (f"Bearer {KEY}" if key else None)


@pytest.mark.parametrize("line", [ServerReply(f"bad {KEY}", status=400), ServerReply(f"key {KEY[:14]}***", status=401)])
def test_a_key_reaches_no_error(serving, line):
    error = failure_of(serving(line, key=KEY))
    assert KEY[:14] not in "".join(traceback.format_exception(error))


def test_the_reasoning_budget_is_sent_and_signed_reasoning_goes_back(serving, server, dialect):
    model = serving(
        ServerReply("", (("look", {}),), "thought"), "done", reasoning_tokens=4000, reasoning_style="budget"
    )
    request = replace(HELLO, tools=(Tool("look", "Look", {"type": "object"}),), temperature=0.0)
    (use,) = model.reply(request).tool_uses
    told = (*HELLO.messages, ChatMessage("assistant", "", (use,)), ChatMessage("tool", "seen", answers=use.id))
    model.reply(replace(request, messages=told, reasoning_tokens=0))
    first, second = (heard.body for heard in server.requests)
    assert (first["max_tokens"], second["max_tokens"]) == (5024, 1024) and "temperature" not in first
    if dialect == "openai":
        assert (first["reasoning_effort"], second["temperature"]) == ("medium", 0.0)
        assert second["messages"][-1] == {"role": "tool", "tool_call_id": use.id, "content": "seen"}
    else:
        assert first["thinking"] == {"type": "enabled", "budget_tokens": 4000} and "thinking" not in second
        assert second["messages"][1]["content"][0] == {"type": "thinking", "thinking": "thought", "signature": "signed"}
        assert second["messages"][2]["content"] == [{"type": "tool_result", "tool_use_id": use.id, "content": "seen"}]


def test_a_parameter_that_the_model_does_not_take_is_left_out_from_then_on(serving, server, dialect):
    name = {"openai": "reasoning_effort", "anthropic": "thinking"}[dialect]
    model = serving(ServerReply(f"Unsupported parameter: '{name}'", status=400), "ready", reasoning_tokens=2000)
    assert model.reply(HELLO).text == model.reply(HELLO).text == "ready"
    assert [name in heard.body for heard in server.requests] == [True, False, False]


def test_a_schema_is_both_asked_for_and_shown(serving, server, dialect):
    schema = {"type": "object", "properties": {"cause": {"type": "string"}}}
    serving('{"cause": "x"}').reply(replace(HELLO, schema=schema))
    body = server.requests[0].body
    asked = body["response_format"]["json_schema"] if dialect == "openai" else body["output_config"]["format"]
    assert asked["schema"]["properties"] == schema["properties"]
    assert '"cause"' in (body.get("system") or body["messages"][0]["content"])


def test_tools_results_are_cut_to_fit_and_a_persons_words_never_are():
    endpoint = Endpoint("openai", "m", "http://127.0.0.1", context_tokens=2000)
    looked = ChatMessage("assistant", "", (ToolUse("1", "look", {}),))
    results = [ChatMessage("tool", text, answers="1") for text in ("old " * 5000, "new " * 500)]
    fitted = prepare_request(replace(HELLO, messages=(*HELLO.messages, looked, *results)), endpoint)
    assert estimated_tokens(fitted) <= 2000
    assert fitted.messages[2].text.endswith("cut to fit]") and fitted.messages[3] == results[1]
    with pytest.raises(ChatError, match="over `context_tokens`"):
        prepare_request(ChatRequest("", (ChatMessage("user", "word " * 5000),)), endpoint)


@pytest.mark.parametrize("dialect", ["openai"])
def test_calls_that_share_an_index_stay_apart(serving):
    calls = [{"index": 0, "id": name, "function": {"name": name, "arguments": "{}"}} for name in ("takeoff", "land")]
    chunk = {"choices": [{"delta": {"tool_calls": calls}, "finish_reason": "stop"}]}
    reply = serving(ServerReply(raw=f"data: {json.dumps(chunk)}\n\n".encode())).reply(HELLO)
    assert ([use.name for use in reply.tool_uses], reply.usage.cost) == (["takeoff", "land"], None)


def test_a_picture_goes_in_the_form_that_the_server_takes_and_counts_against_the_context(serving, server, dialect):
    request = ChatRequest("Be brief.", (ChatMessage("user", "what is this?", images=(ChatImage(b"\xff\xd8\xff"),)),))
    serving("a floor").reply(request)
    picture = {
        "openai": {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,/9j/"}},
        "anthropic": {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": "/9j/"}},
    }
    content = server.requests[0].body["messages"][-1]["content"]
    assert content == [picture[dialect], {"type": "text", "text": "what is this?"}]
    assert failure_of(serving("a floor", context_tokens=300), request).failure == "rejected"
    assert len(server.requests) == 1
