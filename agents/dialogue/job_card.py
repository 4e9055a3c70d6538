"""How the shares of a workspace's job read: in full for the conversation and the journal, and in brief for the card."""

from collections import Counter
from collections.abc import Iterator

from agents.fleet.jobs.envelope import JobEnvelope
from robots.message import Message, msg
from robots.workspace import WorkTask

MOST_NAMED = 3
MOST_TITLES = 2
MOST_ROBOT_LINES = 6


def in_full(envelope: JobEnvelope) -> list[Message]:
    lines = []
    for robot, own, passed in _shares(envelope):
        parts = [task.title for task in own]
        for taker in dict.fromkeys(taker for _, taker in passed):
            items = [Message("{item}", {"item": task.item or task.title}) for task, to in passed if to == taker]
            parts.append(msg("hands {items} to {robot}", items=items, robot=taker))
        lines.append(_line(robot, parts))
    return lines


def in_brief(envelope: JobEnvelope) -> list[Message]:
    lines = []
    for robot, own, passed in _shares(envelope):
        parts = [task.title for task in own] if len(own) <= MOST_TITLES else [msg("{count} tasks", count=len(own))]
        takers = Counter(taker for _, taker in passed)
        parts += [msg("hands {items} to {robot}", items=count, robot=taker) for taker, count in takers.items()]
        lines.append(_line(robot, parts))
    if len(lines) <= MOST_ROBOT_LINES:
        return lines
    return [msg("{count} robots share them. The conversation lists who takes which.", count=len(lines))]


def _shares(envelope: JobEnvelope) -> Iterator[tuple[str, list[WorkTask], list[tuple[WorkTask, str]]]]:
    """Each robot, the tasks that it finishes, and those that it hands on, with their takers."""
    ways = [(task, envelope.ways[task.key]) for task in envelope.tasks if task.key in envelope.ways]
    for robot in envelope.robots:
        passed = [(task, way[way.index(robot) + 1]) for task, way in ways if robot in way[:-1]]
        yield robot, [task for task, way in ways if way[-1] == robot], passed


def _line(robot: str, parts: list[Message]) -> Message:
    return msg("{robot}: {title}", robot=robot, title=parts or msg("helps, or makes way"))
