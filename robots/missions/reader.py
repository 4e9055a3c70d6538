"""Reads a mission's YAML file. No tag is constructed, no alias is followed, and every error names its line."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from backends.errors import InputError
from backends.files import read_text
from robots.core.message import msg
from robots.core.text import did_you_mean
from robots.missions.conditions import MissionCondition, condition_from, with_common
from robots.missions.model import SLOT, Block, Item, Mission, Recovery, Remark, SkillCall, calls_in, walk
from robots.site.robot import Argument, Predicate
from robots.skills.arguments import MapCell, PlaceName, Words

MAX_BYTES = 2**16
MAX_NESTING = 24
MAX_TEXT = 200
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_YAML_REMEDY = 'Indent with spaces, and put text that holds a colon or begins with a brace in "quotes".'


@dataclass(frozen=True)
class YamlValue:
    """One node of a mission's YAML, which knows its line."""

    path: Path
    node: yaml.Node

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    def error(self, cause: str, remedy: str = "") -> InputError:
        return InputError(self.path, f"line {self.line}", cause, remedy)

    def table(self, known: Collection[str] | None = None, needed: Iterable[str] = ()) -> dict[str, "YamlValue"]:
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("keys with values are expected here", "Write each as `key: value`.")
        table: dict[str, YamlValue] = {}
        for key_node, node in self.node.value:
            key = YamlValue(self.path, key_node)
            name = identifier(key.text())
            if known is not None and name not in known:
                raise key.error(f"`{name}` is no key of this part", did_you_mean(name, known))
            if name in table:
                raise key.error(f"`{name}` is given twice", "Remove one, or begin a new step with `-`.")
            table[name] = YamlValue(self.path, node)
        for name in needed:
            if name not in table:
                raise self.error(f"`{name}` is missing", f"Add `{name}:`.")
        return table

    def items(self, most: int) -> list["YamlValue"]:
        """List the value's entries. One value alone counts as a list of one."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        if not 0 < len(nodes) <= most:
            raise self.error(f"this list has {len(nodes)} entries", f"Give 1 to {most}.")
        return [YamlValue(self.path, node) for node in nodes]

    def text(self) -> str:
        node = self.node
        # To YAML a bare {pile} is a table with one key and no value.
        if isinstance(node, yaml.MappingNode) and node.flow_style and [v.value for _, v in node.value] == [""]:
            return f"{{{YamlValue(self.path, node.value[0][0]).text()}}}"
        if not isinstance(node, yaml.ScalarNode):
            raise self.error("one line of text is expected here", _YAML_REMEDY)
        text = " ".join(unicodedata.normalize("NFC", node.value).split())
        if not 0 < len(text) <= MAX_TEXT:
            raise self.error(f"the value is {'too long' if text else 'empty'}", f"Give 1 to {MAX_TEXT} characters.")
        if not text.replace("\N{ZERO WIDTH JOINER}", "").isprintable():  # Emoji are joined with it.
            raise self.error("the value holds an invisible character", "Type it again.")
        return text

    def whole(self, least: int, most: int) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text := self.text()) or not least <= int(text) <= most:
            raise self.error(f"`{text}` is not allowed", f"Give a whole number from {least} to {most}.")
        return int(text)

    def truth(self) -> bool:
        if (text := self.text()).lower() not in _TRUTHS:
            raise self.error(f"`{text}` is not allowed", "Write true or false.")
        return _TRUTHS[text.lower()]

    def plain(self) -> object:
        """Convert the value to a skill's argument. What stands in quotes is text."""
        if isinstance(self.node, yaml.SequenceNode):
            return [YamlValue(self.path, node).plain() for node in self.node.value]
        text = self.text()
        if getattr(self.node, "style", None):
            return text
        if re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]+)?", text):
            return float(text) if "." in text else int(text)
        return _TRUTHS[text.lower()] if text.lower() in ("true", "false") else text


def identifier(text: str) -> str:
    return re.sub("[ -]", "_", text.lower())


def _place(mark: Any) -> str:
    return f"line {mark.line + 1}" if mark else ""


def read_yaml(path: Path) -> YamlValue:
    text = re.sub(r"(?m)[ \t]+$", "", read_text(path, MAX_BYTES).replace("\xa0", " "))
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > MAX_NESTING:
                cause = "it is nested too deeply" if depth > MAX_NESTING else "an alias (*name) is not allowed"
                raise InputError(path, _place(event.start_mark), cause, "Write the steps out.")
        node = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise InputError(
            path, _place(error.problem_mark), f"is not valid YAML ({error.problem})", _YAML_REMEDY
        ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(path, f"line {line}", "it holds a control character", "Remove it.") from None
    if node is None:
        raise InputError(path, "", "is empty", "Write a mission in it, or remove it.")
    return YamlValue(path, node)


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


def _name(value: YamlValue, text: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9_]{0,39}", name := identifier(text)) or name == "from_step":
        raise value.error(f"`{text}` is not a usable name", "Use up to 40 plain letters, digits and underscores.")
    return name


def _parameters(value: YamlValue, own: Mapping[str, Argument]) -> dict[str, Argument]:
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


def _check_size(value: YamlValue, steps: Sequence[Item]) -> None:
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
    """The recovery of the steps that name none."""

    def steps(self, value: YamlValue, depth: int) -> tuple[Item, ...]:
        if depth > MAX_DEPTH:
            raise value.error(f"steps are nested more than {MAX_DEPTH} deep")
        return tuple(self._step(each, depth) for each in value.items(MAX_STEPS))

    def recovery(self, value: YamlValue) -> Recovery:
        table = value.table(("retry", "instead", "call_supervisor"))
        instead = []
        for each in table["instead"].items(MAX_INSTEAD) if "instead" in table else ():
            each.table(("do", "label", "with", "announce"))
            step = replace(self, usual=Recovery())._step(each, MAX_DEPTH)
            assert not isinstance(step, Block)
            instead.append(step)
        retries = table["retry"].whole(0, MAX_RETRIES) if "retry" in table else 0
        return Recovery(retries, tuple(instead), "call_supervisor" in table and table["call_supervisor"].truth())

    def condition(self, value: YamlValue) -> MissionCondition:
        text = self.words(value)
        if (condition := condition_from(value.line, text, self.predicates)) is None:
            forms = ", ".join(predicate.form for predicate in self.predicates)
            raise value.error(f"`{text}` is no condition", f"Use `not`, `or` and these: {forms}.")
        for role, name in condition.slots:
            wanted = type(self.types[role]) if role in self.types else _COMMON_TYPES.get(role)
            if type(self.parameters[name]) is not wanted:
                raise value.error(f"`{name}` cannot stand for the {role}", "Check its type under `parameters`.")
        return condition

    def words(self, value: YamlValue) -> str:
        return self._slotted(value, value.text())

    def _slotted(self, value: YamlValue, text: str) -> str:
        text = SLOT.sub(lambda slot: slot[0].lower(), text)
        for name in SLOT.findall(text):
            if name not in self.parameters:
                remedy = did_you_mean(name, self.parameters) or "Declare it under `parameters`."
                raise value.error(f"there is no parameter `{name}`", remedy)
        if re.search("[{}]", SLOT.sub("", text)):
            raise value.error("a brace does not enclose a parameter's name", "Write it as {name}.")
        return text

    def _argument(self, value: YamlValue, plain: object) -> object:
        if isinstance(plain, list):
            return [self._argument(value, item) for item in plain]
        return self._slotted(value, plain) if isinstance(plain, str) else plain

    def _step(self, value: YamlValue, depth: int) -> Item:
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
