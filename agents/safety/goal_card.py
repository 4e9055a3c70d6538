"""Condenses a goal to the few lines that fit its card. The conversation and the journal have it in full."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agents.safety import workcell_card as workcell_card
from agents.safety.card_text import warnings
from agents.safety.envelope import WorkcellEnvelope
from agents.safety.proposal import Proposal
from robots.core.message import Message, msg
from robots.site.robot import Step

MOST_ROBOT_LINES = 6
MOST_NAMED = 4
_Path = tuple[str, ...]
"""The names that lead through a message's nested values to one of them."""


def share_lines(proposal: Proposal) -> list[Message]:
    """Return a line for each robot or, if there are many robots, for each kind of task."""
    if isinstance(proposal.envelope, WorkcellEnvelope):
        return workcell_card.in_brief(proposal.envelope)
    shares = {robot: list(steps) for robot, steps in groupby(proposal.steps, lambda step: step.action.robot)}
    if len(shares) <= MOST_ROBOT_LINES:
        return [_share(robot, steps) for robot, steps in shares.items()]
    loads = sorted(map(len, shares.values()))
    each = str(loads[0]) if loads[0] == loads[-1] else f"{loads[0]}–{loads[-1]}"
    who = msg("{count} robots take {each} each. The conversation lists who takes which.", count=len(shares), each=each)
    return [*_gathered([step.title for step in proposal.steps]), who]


def warning_lines(proposal: Proposal) -> list[Message]:
    """Return the proposal's warnings, with one line for a warning that several robots share."""
    alike: dict[object, list[Message]] = {}
    for number, line in enumerate(warnings(proposal)):
        alike.setdefault(line.template if "robot" in line.values else number, []).append(line)
    lines = []
    for first, *others in alike.values():
        robots = list(dict.fromkeys(line.values["robot"] for line in others))
        whom = robots if len(robots) <= MOST_NAMED else msg("{count} robots", count=len(robots))
        lines.append(msg("{line} Likewise {robots}.", line=first, robots=whom) if others else first)
    return lines


def _share(robot: str, steps: Sequence[Step]) -> Message:
    line = msg("{robot}: {title}", robot=robot, title=_gathered([step.title for step in steps]))
    notes = [msg("{steps} steps", steps=sum(len(step.forecast.path[1:]) for step in steps))]
    return msg("{line} ({notes})", line=line, notes=notes)


def _gathered(titles: Sequence[Message]) -> list[Message]:
    """Merge titles that differ in one value, choosing the value that leaves the fewest titles."""
    paths: list[_Path] = [(), *dict.fromkeys(path for title in titles for path in _paths(title))]
    path, groups = min(((path, _grouped(titles, path)) for path in paths), key=lambda pair: len(pair[1]))
    lines = []
    for group in groups:
        values = Counter(_at(title, path) for title in group) if path in _paths(group[0]) else Counter[object]()
        title = _put(group[0], path, _listed(values)) if len(values) > 1 else group[0]
        lines.append(msg("{title} ×{count}", title=title, count=len(group)) if group[1:] else title)
    return lines


def _grouped(titles: Sequence[Message], path: _Path) -> list[list[Message]]:
    groups: dict[str, list[Message]] = {}
    for title in titles:
        groups.setdefault(str(_put(title, path, "") if path in _paths(title) else title), []).append(title)
    return list(groups.values())


def _paths(message: Message) -> Iterator[_Path]:
    for name, value in message.values.items():
        if isinstance(value, Message):
            yield from ((name, *path) for path in _paths(value))
        elif isinstance(value, int | str) and f"{{{name}:" not in message.template:
            yield (name,)


def _at(message: Message, path: _Path) -> object:
    value = message.values[path[0]]
    return _at(value, path[1:]) if isinstance(value, Message) else value


def _put(message: Message, path: _Path, new: str) -> Message:
    value = message.values[path[0]]
    put = _put(value, path[1:], new) if isinstance(value, Message) else new
    return replace(message, values={**message.values, path[0]: put})


def _listed(values: Counter[object]) -> str:
    """List numbers as ranges, and names in a row, with their counts where those differ."""
    numbers = sorted(value for value in values if isinstance(value, int))
    if len(numbers) < len(values):
        even = len(set(values.values())) == 1
        return " / ".join(f"{value}" + f" ×{count}" * (not even) for value, count in values.items())
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return "/".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
