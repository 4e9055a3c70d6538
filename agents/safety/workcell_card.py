"""Describes each robot's share of a work cell's goal."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agents.safety.envelope import WorkcellEnvelope
from robots.core.message import Message, msg
from robots.core.workspace import WorkTask

MOST_NAMED = 3
MOST_TITLES = 2
MOST_ROBOT_LINES = 6


def in_full(envelope: WorkcellEnvelope) -> list[Message]:
    """List every task and handover of each robot, for the conversation and the journal."""
    lines = []
    for robot, own, passed in _shares(envelope):
        parts = _merged(own)
        for taker in dict.fromkeys(taker for _, taker in passed):
            items = _named([task.item or task.title for task, to in passed if to == taker])
            parts.append(msg("hands {items} to {robot}", items=items, robot=taker))
        lines.append(_line(robot, parts))
    return lines


def in_brief(envelope: WorkcellEnvelope) -> list[Message]:
    """Summarise each robot's tasks and handovers in one line, for the card."""
    lines = []
    for robot, own, passed in _shares(envelope):
        parts = [task.title for task in own] if len(own) <= MOST_TITLES else [msg("{count} tasks", count=len(own))]
        takers = Counter(taker for _, taker in passed)
        parts += [msg("hands {items} to {robot}", items=count, robot=taker) for taker, count in takers.items()]
        lines.append(_line(robot, parts))
    if len(lines) <= MOST_ROBOT_LINES:
        return lines
    return [msg("{count} robots share them. The conversation lists who takes which.", count=len(lines))]


def _shares(envelope: WorkcellEnvelope) -> Iterator[tuple[str, list[WorkTask], list[tuple[WorkTask, str]]]]:
    """Yield each robot, the tasks that it finishes, and those that it hands on, with their takers."""
    chains = [(task, envelope.chains[task.key]) for task in envelope.tasks if task.key in envelope.chains]
    for robot in envelope.robots:
        passed = [(task, chain[chain.index(robot) + 1]) for task, chain in chains if robot in chain[:-1]]
        yield robot, [task for task, chain in chains if chain[-1] == robot], passed


def _merged(tasks: Sequence[WorkTask]) -> list[Message]:
    """Merge titles that differ only in their item, as in "put cube 1, 2, 4 on the stack"."""

    def titled(task: WorkTask, item: object) -> Message:
        values = task.title.values
        return replace(task.title, values={name: item if v == task.item else v for name, v in values.items()})

    runs = (list(run) for _, run in groupby(tasks, key=lambda task: titled(task, None)))
    return [titled(run[0], _named([task.item for task in run])) for run in runs]


def _named(items: Sequence[str | Message]) -> list[str | Message]:
    """Shorten a row of numbered items of one sort, so that only the first keeps its words."""
    words = [re.sub(r"(?<= )\d+$", "", item) if isinstance(item, str) else None for item in items]
    return [
        item.removeprefix(own) if isinstance(item, str) and own and own == before and own != item else item
        for item, own, before in zip(items, words, [None, *words], strict=False)
    ]


def _line(robot: str, parts: list[Message]) -> Message:
    """Join a robot's parts with semicolons, since a part may hold a list."""
    named = {f"part{n}": part for n, part in enumerate(parts or [msg("helps, or makes way")])}
    return msg("{robot}: {title}", robot=robot, title=Message("; ".join(f"{{{name}}}" for name in named), named))
