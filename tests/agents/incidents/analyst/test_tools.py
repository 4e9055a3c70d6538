import json

import pytest

from agents.incidents.analyst.tools import MAX_RESULT_CHARS, TOOLS, call_tool
from robots.core.recording import Series, TopicActivity


@pytest.fixture
def ask(log):
    recording = log(
        "INFO nav Begin navigating",
        "WARN base no reply after 10 ms",
        "WARN base no reply after 20 ms",
        "ERROR nav Goal failed",
        series=[Series("/battery", "battery_percent", [0, 1, 2, 3], [80, 70, float("nan"), 60])],
        activity=[TopicActivity("/scan", "LaserScan", 31, 0, 3, 0.1)],
    )
    return lambda name, **arguments: call_tool(recording, name, arguments).result


def test_records_by_level_source_text_and_time(ask):
    assert ask("find_records", level="error") == "+3.0 s ERROR nav: Goal failed"
    assert ask("find_records", source="BASE") == "+1.0 s WARN base: no reply after 10 ms ×2"
    assert ask("find_records", text="reply", from_s=2) == "+2.0 s WARN base: no reply after 20 ms"
    assert ask("find_records", to_s=0) == "+0.0 s INFO nav: Begin navigating"
    assert ask("find_records", limit=1) == "+3.0 s ERROR nav: Goal failed\n… and 2 more kinds of line"
    assert ask("find_records", text="lidar") == "No line matches."


def test_what_happened_before_a_line(ask):
    assert ask("records_around", text="goal FAILED", before=1).splitlines() == [
        "+2.0 s WARN base: no reply after 20 ms",
        "+3.0 s ERROR nav: Goal failed",
    ]


def test_a_topics_rate_and_values(ask):
    assert "10.0 Hz" in ask("topic_rate", topic="scan")
    assert "3 values, least 60, mean 70, most 80" in ask("topic_values", topic="battery")
    assert "2 values, least 60, mean 65" in ask("topic_values", from_s=1)
    assert "Did you mean `/scan`?" in ask("topic_rate", topic="/scam")


def test_a_wrong_call_is_answered_in_words(ask):
    assert "Did you mean `find_records`?" in ask("find_record")
    assert ask("find_records", limit=10**6).startswith("Wrong argument limit")
    assert ask("records_around").startswith("Wrong argument text")


def test_a_result_is_bounded_plain_text(log):
    recording = log(*(f"ERROR node \x1b[31m{'x' * n} password=hunter22 {'y' * 500}" for n in range(60)))
    result = call_tool(recording, "find_records", {"limit": 40}).result
    assert len(result) == MAX_RESULT_CHARS
    assert "\x1b" not in result
    assert "hunter22" not in result


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_every_tool_describes_itself_to_a_model(tool):
    schema = json.loads(json.dumps(tool.schema))
    assert tool.description
    assert (schema["type"], schema["additionalProperties"]) == ("object", False)
