"""Turns a model's reply into a meaning: an order to check, an answer, a question or a refusal, and nothing else."""

from collections.abc import Mapping
from typing import Any

from agents.language.llm.goal_tools import SHARE, START, goal_of, job_of
from agents.language.llm.tools import ASK, OWN_TOOLS, REFUSE, TIMING, offered, tool_name
from agents.language.meaning import Answer, Order, Unclear, Unsupported
from agents.llm.outputs import UnusableReply, model_says
from agents.llm.prompting import clipped
from agents.safety.envelope import Goal
from backends.chat.protocol import ChatReply, ToolUse
from robots.core.action import Action
from robots.site.model import Site

MAX_ARGUMENT_CHARS = 8000
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
Said = Order | Goal | Answer | Unclear | Unsupported


class ReplyReader:
    """Reads a model's tool calls as orders for one site's robots.

    A value out of range, or a skill that this robot lacks, is let through: the check refuses it with the reason,
    whereas a model that is asked to repair it would choose another.
    """

    def __init__(self, site: Site) -> None:
        self._site = site
        self._skills = {tool_name(s.name): (s, robot) for robot in site.robots.values() for s in offered(robot)}

    def meaning(self, reply: ChatReply) -> Said:
        own = {use.name: use for use in reply.tool_uses if any(use.name == tool.name for tool in OWN_TOOLS)}
        actions = tuple(self._action(use) for use in reply.tool_uses if use.name not in (*own, SHARE, START))
        if REFUSE.name in own:
            return Unsupported((model_says(own[REFUSE.name].arguments.get("reason")),))
        if ASK.name in own:
            return Unclear(model_says(own[ASK.name].arguments.get("question")))
        if goals := [use for use in reply.tool_uses if use.name in (SHARE, START)]:
            if actions or goals[1:]:
                raise UnusableReply(f"`{goals[0].name}` is called once, and beside no skill")
            try:
                call = goals[0].arguments
                return job_of(call, self._site) if goals[0].name == START else goal_of(call, self._site, _given)
            except ValueError as error:
                raise UnusableReply(str(error)) from None
        if not actions:
            return Answer((model_says(reply.text),))
        timing = _given(own[TIMING.name].arguments, TIMING.schema["properties"]) if TIMING.name in own else {}
        return Order(actions, **timing)

    def _action(self, use: ToolUse) -> Action:
        if use.name not in self._skills:
            raise UnusableReply(f"there is no tool `{clipped(use.name, 40)}`")
        skill, owner = self._skills[use.name]
        args = dict(use.arguments)
        name = args.pop("robot", None)
        if not isinstance(name, str):
            raise UnusableReply(f"`{use.name}` names no robot")
        if len(named := [name] if name in self._site.robots else self._site.robots_named(name.strip())) != 1:
            raise UnusableReply(f"there is no robot `{clipped(name, 40)}`")
        robot = self._site.robots[named[0]]
        schema = robot.skills[skill.name].schema(robot) if skill.name in robot.skills else skill.schema(owner)
        return Action(robot.id, skill.name, _given(args, schema["properties"]))


def _given(args: Mapping[str, Any], declared: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in args.items() if value not in (None, "", [])}
    for name, value in given.items():
        if name not in declared:
            raise UnusableReply(f"there is no argument `{clipped(name, 40)}`")
        kind = declared[name].get("type")
        if isinstance(kind, str) and type(value) not in _TYPES.get(kind, (type(value),)):
            raise UnusableReply(f"`{name}` must be of type {kind}")
        if not _is_modest(value) or len(str(value)) > MAX_ARGUMENT_CHARS:
            raise UnusableReply(f"`{name}` has a value that no order has")
    return given


def _is_modest(value: object, depth: int = 4) -> bool:
    if isinstance(value, list | dict):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return depth > 0 and all(_is_modest(item, depth - 1) for item in items)
    if isinstance(value, str):
        return value.isprintable() and len(value) <= 500
    return not isinstance(value, int | float) or abs(value) < 1e12
