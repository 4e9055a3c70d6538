"""A model's tools, derived from the skills. None of them confirms, stops, resumes or marks anything."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from agents.language.llm.figure_tool import FIGURE
from agents.language.llm.goal_tools import SHARE, START
from agents.llm.outputs import Schema
from backends.chat.protocol import Tool
from robots.site.robot import Robot, Skill

MAX_OPTIONS = 24
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


def _tool(name: str, description: str, properties: Schema, required: Iterable[str] = ()) -> Tool:
    schema = {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
    return Tool(name, description, schema)


ASK = _tool("ask_supervisor", "Ask what was meant", {"question": {"type": "string"}}, ["question"])
REFUSE = _tool("refuse_order", "Say that no skill does this", {"reason": {"type": "string"}}, ["reason"])
RECORDS = _tool("read_records", "Read the robots' reports, the alerts and this shift's journal, to answer", {})
TIMING = _tool(
    "set_timing",
    "Beside skills: `together` starts different robots at once; `queue` waits for their present work",
    {"together": {"type": "boolean"}, "queue": {"type": "boolean"}},
)
OWN_TOOLS = (ASK, REFUSE, RECORDS, TIMING)


def offered(robot: Robot) -> list[Skill]:
    """Return the robot's skills that a model may call."""
    return [skill for skill in robot.skills.values() if not skill.by_person and skill.name != "stop"]


def tool_name(skill: str) -> str:
    """Turn a skill's name, which a plugin chooses freely, into one that the models' APIs accept."""
    name = _NOT_IN_A_NAME.sub("_", skill)[:60]
    return name + "_" * (name in (SHARE, START, FIGURE.name, *(tool.name for tool in OWN_TOOLS)))


def skill_tools(robots: Iterable[Robot]) -> tuple[Tool, ...]:
    """Return a tool for each skill, wide enough for any of these robots."""
    having: dict[str, list[Robot]] = {}
    for robot in robots:
        for skill in offered(robot):
            having.setdefault(skill.name, []).append(robot)
    return tuple(_skill_tool(name, able) for name, able in having.items())


def _skill_tool(name: str, robots: list[Robot]) -> Tool:
    properties: Schema = {}
    for robot in robots:
        properties = _widened(properties, robot.skills[name].schema(robot)["properties"])
    skill, kinds = robots[0].skills[name], dict.fromkeys(robot.kind.name for robot in robots)
    description = f"{skill.summary}. For: {', '.join(kinds)}"
    if skill.one_of:
        description += f". Give one of: {', '.join(skill.one_of)}"
    # Only the robot is required, and is no enum: a server that enforces the schema would make up the rest.
    return _tool(tool_name(name), description, {"robot": {"type": "string"}, **_as_advice(properties)}, ["robot"])


def _widened(one: Any, other: Any, key: str = "") -> Any:
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return {**other, **{name: _widened(value, other.get(name, value), name) for name, value in one.items()}}
    if key == "enum":
        return one + [option for option in other if option not in one]
    if key == "anyOf" and len(one) == len(other):
        return [_widened(*pair) for pair in zip(one, other, strict=True)]
    return max(one, other) if key == "maximum" else one


def _as_advice(schema: Any) -> Any:
    """Turn a schema's limits and options into words. Enforced, they would turn "aisle 10" into an aisle that exists."""
    if isinstance(schema, list):
        return [_as_advice(item) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    if not isinstance(schema.get("type"), str):
        return {key: _as_advice(value) for key, value in schema.items()}
    advice = [schema.get("description")]
    if "maximum" in schema:
        advice.append(f"at most {schema['maximum']:g}")
    if 0 < len(schema.get("enum", ())) <= MAX_OPTIONS:
        advice.append(" | ".join(map(str, schema["enum"])))
    hidden = ("enum", "minimum", "exclusiveMinimum", "maximum", "maxLength", "description")
    kept = {key: _as_advice(value) for key, value in schema.items() if key not in hidden}
    return kept | ({"description": ", ".join(filter(None, advice))} if any(advice) else {})
