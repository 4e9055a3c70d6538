"""A mission as its file gives it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from robots.core.action import Args
from robots.core.message import Message
from robots.missions.conditions import MissionCondition
from robots.site.model import MissionFile

SLOT = re.compile(r"\{(\w+)\}")
Key = tuple[int, ...]
"""Where a step stands in a run: its number at each depth, with the round after each block's. Keys sort by turn."""


@dataclass(frozen=True)
class Recovery:
    """What a mission does when a step fails: retries, then alternatives, then a call for the supervisor."""

    retries: int = 0
    instead: tuple[SkillCall | Remark, ...] = ()
    call: bool = False


@dataclass(frozen=True)
class SkillCall:
    """A step that runs one skill."""

    line: int
    label: str
    skill: str
    args: Args
    lines: Mapping[str, int]
    """The line of each of its arguments."""
    recovery: Recovery = Recovery()

    def arguments(self, given: Args) -> Args:
        return {name: _filled(value, given) for name, value in self.args.items()}


@dataclass(frozen=True)
class Remark:
    """A step that only tells the operator something."""

    text: str
    warns: bool
    """Whether the remark is a warning on the card, and not an announcement."""


@dataclass(frozen=True)
class Block:
    """A group of steps that run for as long as its condition holds, and for `rounds` at most."""

    label: str
    steps: tuple[Item, ...]
    condition: MissionCondition | None
    rounds: int = 1
    repeats: bool = False


Item = SkillCall | Remark | Block


@dataclass(frozen=True)
class Mission(MissionFile):
    """A whole mission, with its steps."""

    summary: str
    title: str
    requires: tuple[MissionCondition, ...]
    steps: tuple[Item, ...]
    edition: str

    @property
    def calls(self) -> tuple[SkillCall, ...]:
        return calls_in(self.steps)

    @property
    def conditions(self) -> tuple[MissionCondition, ...]:
        blocks = (item for item in walk(self.steps) if isinstance(item, Block))
        return (*self.requires, *(block.condition for block in blocks if block.condition))


def walk(items: Sequence[Item]) -> Iterator[Item]:
    for item in items:
        yield item
        if isinstance(item, Block):
            yield from walk(item.steps)


def calls_in(items: Sequence[Item]) -> tuple[SkillCall, ...]:
    """List every step that runs a skill, with the alternatives that it falls back on."""
    return tuple(each for item in walk(items) if isinstance(item, SkillCall) for each in _with_others(item))


def worded(text: str, args: Args) -> Message:
    """Fill a mission's text with its arguments.

    The reader lets no brace through but those around a parameter's name.
    """
    return Message(text, {name: args.get(name, "…") for name in SLOT.findall(text)})


def is_behind(key: Key, start: Key) -> bool:
    return key < start[: len(key)]


def first_round(key: Key, start: Key) -> tuple[int, bool]:
    """Return the round at which a block goes on in a run taken up at `start`, and whether it has been begun."""
    inside = len(start) > len(key) and start[: len(key)] == key
    return (start[len(key)], True) if inside else (1, False)


def _with_others(task: SkillCall) -> tuple[SkillCall, ...]:
    return (task, *(other for other in task.recovery.instead if isinstance(other, SkillCall)))


def _filled(value: object, given: Args) -> object:
    if isinstance(value, list):
        return [_filled(item, given) for item in value]
    if not isinstance(value, str):
        return value
    if whole := SLOT.fullmatch(value):
        return given[whole[1]]
    return SLOT.sub(lambda slot: str(given[slot[1]]), value)
