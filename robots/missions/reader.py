"""From a mission's file to a `Mission`. Every error names its line."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from backends.files import read_text
from robots.core.message import msg
from robots.core.text import did_you_mean
from robots.missions.conditions import MissionCondition, condition_from, with_common
from robots.missions.model import SLOT, Block, Item, Mission, Recovery, Remark, SkillCall, calls_in, walk
from robots.missions.nodes import Value, identifier, read_yaml
from robots.site.robot import Argument, Predicate
from robots.skills.arguments import MapCell, PlaceName, Words

VERSION = 1
MAX_STEPS, MAX_ROUNDS, MAX_RUN_STEPS, MAX_DEPTH = 100, 100, 1000, 4
MAX_RETRIES, MAX_INSTEAD, MAX_PHRASES, MAX_PARAMETERS = 5, 10, 20, 8
_KEYS = ("version", "name", "summary", "title", "phrases", "parameters", "requires", "on_failure", "steps")
_STEP_KEYS = {
    "do": ("label", "with", "on_failure", "if", "repeat", "while"),
    "steps": ("label", "if", "repeat", "while"),
    "announce": ("if",),
    "warn": ("if",),
}
_COMMON_TYPES: Mapping[str, type[PlaceName | MapCell | Words]] = {"place": PlaceName, "cell": MapCell, "text": Words}


def read_mission(path: Path, types: Sequence[Argument] = (), predicates: Sequence[Predicate] = ()) -> Mission:
    """Read a mission that may use these parameter types and predicates besides the common ones. Raises `InputError`."""
    file = read_yaml(path)
    if (version := file.table(needed=["version"])["version"]).text() not in (f"{VERSION}", f"{VERSION}.0"):
        raise version.error(
            f"this release reads missions of version {VERSION} only", "Check it, or upgrade Watchfloor."
        )
    top = file.table(_KEYS, needed=("name", "summary", "phrases", "steps"))
    name = _name(top["name"], top["name"].text())
    own = {argument.name: argument for argument in types}
    reader = _Reader(_parameters(top["parameters"], own) if "parameters" in top else {}, own, with_common(predicates))
    if "on_failure" in top:
        reader = replace(reader, usual=reader.recovery(top["on_failure"]))
    steps = reader.steps(top["steps"], depth=1)
    _check_size(top["steps"], steps)
    unworded = " ".join([name.replace("_", " "), *(f"{{{parameter}}}" for parameter in reader.parameters)])
    title = reader.words(top["title"]) if "title" in top else unworded
    if hidden := sorted(reader.parameters.keys() - set(SLOT.findall(title))):
        raise top["title"].error(f"the title must show `{hidden[0]}` on the card", f"Put {{{hidden[0]}}} in it.")
    return Mission(
        path=path,
        name=name,
        summary=top["summary"].text(),
        title=title,
        phrases=tuple(map(reader.words, top["phrases"].items(MAX_PHRASES))),
        parameters=tuple(reader.parameters.values()),
        requires=tuple(map(reader.condition, top["requires"].items(MAX_STEPS))) if "requires" in top else (),
        steps=steps,
        skills=tuple(dict.fromkeys(call.skill for call in calls_in(steps))),
        lines={key: value.line for key, value in top.items()},
        edition=hashlib.sha256(read_text(path).encode()).hexdigest()[:12],
    )


def _name(value: Value, text: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9_]{0,39}", name := identifier(text)) or name == "from_step":
        raise value.error(f"`{text}` is not a usable name", "Use up to 40 plain letters, digits and underscores.")
    return name


def _parameters(value: Value, own: Mapping[str, Argument]) -> dict[str, Argument]:
    if len(table := value.table()) > MAX_PARAMETERS:
        raise value.error(f"a mission has at most {MAX_PARAMETERS} parameters")
    parameters = {}
    for name, given in table.items():
        if (kind := given.text().lower()) in own:
            parameter = replace(own[kind], name=name)
        elif kind in _COMMON_TYPES:
            parameter = _COMMON_TYPES[kind](name, ask=msg("Which {name}?", name=name.replace("_", " ")))
        else:
            raise given.error(f"there is no type `{given.text()}`", did_you_mean(kind, [*own, *_COMMON_TYPES]))
        parameters[_name(given, name)] = parameter
    return parameters


def _check_size(value: Value, steps: Sequence[Item]) -> None:
    def in_a_run(items: Sequence[Item]) -> int:
        return sum(item.rounds * in_a_run(item.steps) if isinstance(item, Block) else 1 for item in items)

    written = [item for item in walk(steps) if isinstance(item, SkillCall)]
    if not 0 < len(written) <= MAX_STEPS:
        raise value.error(f"{len(written)} of its steps have a `do`", f"Give 1 to {MAX_STEPS}.")
    if (count := in_a_run(steps)) > MAX_RUN_STEPS:
        raise value.error(f"its repeats come to {count} steps, and the limit is {MAX_RUN_STEPS}", "Lower a `repeat`.")


@dataclass(frozen=True)
class _Reader:
    parameters: Mapping[str, Argument]
    types: Mapping[str, Argument]
    predicates: Sequence[Predicate]
    usual: Recovery = field(default_factory=Recovery)
    """For the steps that name none."""

    def steps(self, value: Value, depth: int) -> tuple[Item, ...]:
        if depth > MAX_DEPTH:
            raise value.error(f"steps are nested more than {MAX_DEPTH} deep")
        return tuple(self._step(each, depth) for each in value.items(MAX_STEPS))

    def recovery(self, value: Value) -> Recovery:
        table = value.table(("retry", "instead", "call_supervisor"))
        instead = []
        for each in table["instead"].items(MAX_INSTEAD) if "instead" in table else ():
            each.table(("do", "label", "with", "announce"))
            step = replace(self, usual=Recovery())._step(each, MAX_DEPTH)
            assert not isinstance(step, Block)
            instead.append(step)
        retries = table["retry"].whole(0, MAX_RETRIES) if "retry" in table else 0
        return Recovery(retries, tuple(instead), "call_supervisor" in table and table["call_supervisor"].truth())

    def condition(self, value: Value) -> MissionCondition:
        text = self.words(value)
        if (condition := condition_from(value.line, text, self.predicates)) is None:
            forms = ", ".join(predicate.form for predicate in self.predicates)
            raise value.error(f"`{text}` is no condition", f"Use `not`, `or` and these: {forms}.")
        for role, name in condition.slots:
            wanted = type(self.types[role]) if role in self.types else _COMMON_TYPES.get(role)
            if type(self.parameters[name]) is not wanted:
                raise value.error(f"`{name}` cannot stand for the {role}", "Check its type under `parameters`.")
        return condition

    def words(self, value: Value) -> str:
        return self._slotted(value, value.text())

    def _slotted(self, value: Value, text: str) -> str:
        text = SLOT.sub(lambda slot: slot[0].lower(), text)
        for name in SLOT.findall(text):
            if name not in self.parameters:
                remedy = did_you_mean(name, self.parameters) or "Declare it under `parameters`."
                raise value.error(f"there is no parameter `{name}`", remedy)
        if re.search("[{}]", SLOT.sub("", text)):
            raise value.error("a brace does not enclose a parameter's name", "Write it as {name}.")
        return text

    def _argument(self, value: Value, plain: object) -> object:
        if isinstance(plain, list):
            return [self._argument(value, item) for item in plain]
        return self._slotted(value, plain) if isinstance(plain, str) else plain

    def _step(self, value: Value, depth: int) -> Item:
        table = value.table({*_STEP_KEYS, *_STEP_KEYS["do"]})
        if len(kinds := [key for key in table if key in _STEP_KEYS]) != 1:
            raise value.error("a step has exactly one of `do`, `steps`, `announce` and `warn`", "Begin each with `-`.")
        value.table((kind := kinds[0], *_STEP_KEYS[kind]))
        if "while" in table and "repeat" not in table:
            raise table["while"].error("a `while` needs a bound", "Add `repeat:` with the most rounds to allow.")
        label = self.words(table["label"]) if "label" in table else ""
        inner: tuple[Item, ...]
        if kind == "steps":
            inner = self.steps(table["steps"], depth + 1)
        elif kind == "do":
            skill = identifier(table["do"].text())
            given = table["with"].table() if "with" in table else {}
            args = {name: self._argument(each, each.plain()) for name, each in given.items()}
            recovery = self.recovery(table["on_failure"]) if "on_failure" in table else self.usual
            label, lines = label or skill.replace("_", " "), {name: each.line for name, each in given.items()}
            inner = (SkillCall(table["do"].line, label, skill, args, lines, recovery),)
        else:
            inner = (Remark(self.words(table[kind]), warns=kind == "warn"),)
        if "repeat" in table:
            condition = self.condition(table["while"]) if "while" in table else None
            inner = (Block(label or "repeat", inner, condition, table["repeat"].whole(1, MAX_ROUNDS), repeats=True),)
        if "if" in table:
            return Block(label or kind, inner, self.condition(table["if"]))
        return Block(label or kind, inner, None) if kind == "steps" and "repeat" not in table else inner[0]
