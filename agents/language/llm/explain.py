"""Has a model explain a failed job in plain words, from the tree node that failed and the logs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from agents.llm.prompting import as_data, clipped, prompt
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest
from robots.core.recording import Level, LogRecord
from robots.core.tree_view import Node
from robots.site.robot import Robot

MAX_LOG_LINES = 12
MAX_DONE_NODES = 6
MAX_CHARS = 700


def explain_failure(
    model: ChatModel,
    robot: Robot | str,
    steps: str,
    reason: str,
    nodes: Sequence[Node],
    recent_logs: Sequence[LogRecord],
    language: str = "en",
    *,
    knowledge: Path | None = None,
    on_text: Callable[[str], None] = lambda piece: None,
    interrupted: Callable[[], bool] = lambda: False,
) -> ChatReply:
    """Return one short line that is safe to draw. It blocks, and raises `ChatError`: then `reason` stands alone."""
    path, done = _failed_path(nodes)
    facts = {
        "robot": robot if isinstance(robot, str) else f"{robot.id} ({robot.kind.name})",
        "job": clipped(steps, 400),
        "reason": clipped(reason, 300),
        "failed_node": {"name": clipped(path[-1].name), "said": clipped(path[-1].feedback)} if path else None,
        "within": [clipped(node.name, 80) for node in path[:-1][-4:]],
        "succeeded_before": [clipped(node.name, 80) for node in done[-MAX_DONE_NODES:]],
        "log": _telling_lines(recent_logs),
    }
    asked = ChatMessage("user", f"<data>{as_data(facts)}</data>")
    request = ChatRequest(prompt("explain", language, knowledge), (asked,), max_tokens=300, temperature=0.0)
    reply = model.reply(request, on_text, interrupted)
    if not (text := clipped(reply.text, MAX_CHARS)):
        raise ChatError("invalid", "its reply was empty")
    return replace(reply, text=text, tool_uses=())


def _failed_path(nodes: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    """Return the last node that failed, after its ancestors, and the nodes that succeeded before it."""
    last = max((at for at, node in enumerate(nodes) if node.status == "failure"), default=-1)
    path: list[Node] = []
    for node in reversed(nodes[: last + 1]):
        if not path or node.depth < path[0].depth:
            path.insert(0, node)
    return path, [node for node in nodes[: last + 1] if node.status == "success"]


def _telling_lines(records: Sequence[LogRecord]) -> list[str]:
    """Pick the newest distinct lines, warnings and errors before the rest, and keep their order."""
    newest = {(record.source, record.message): (at, record) for at, record in enumerate(records)}
    kept = sorted(newest.values(), key=lambda item: (item[1].level >= Level.WARN, item[0]))[-MAX_LOG_LINES:]
    return [clipped(f"{record.level.name} {record.source}: {record.message}") for _, record in sorted(kept)]
