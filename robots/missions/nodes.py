"""The values of a mission's YAML, each with its line. No tag is ever constructed, and no alias is followed."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from backends.errors import InputError
from backends.files import read_text
from robots.core.text import did_you_mean

MAX_BYTES = 2**16
MAX_NESTING = 24
MAX_TEXT = 200
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_YAML_REMEDY = 'Indent with spaces, and put text that holds a colon or begins with a brace in "quotes".'


@dataclass(frozen=True)
class Value:
    path: Path
    node: yaml.Node

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    def error(self, cause: str, remedy: str = "") -> InputError:
        return InputError(self.path, f"line {self.line}", cause, remedy)

    def table(self, known: Collection[str] | None = None, needed: Iterable[str] = ()) -> dict[str, "Value"]:
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("keys with values are expected here", "Write each as `key: value`.")
        table: dict[str, Value] = {}
        for key_node, node in self.node.value:
            key = Value(self.path, key_node)
            name = identifier(key.text())
            if known is not None and name not in known:
                raise key.error(f"`{name}` is no key of this part", did_you_mean(name, known))
            if name in table:
                raise key.error(f"`{name}` is given twice", "Remove one, or begin a new step with `-`.")
            table[name] = Value(self.path, node)
        for name in needed:
            if name not in table:
                raise self.error(f"`{name}` is missing", f"Add `{name}:`.")
        return table

    def items(self, most: int) -> list["Value"]:
        """One value alone counts as a list of one."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        if not 0 < len(nodes) <= most:
            raise self.error(f"this list has {len(nodes)} entries", f"Give 1 to {most}.")
        return [Value(self.path, node) for node in nodes]

    def text(self) -> str:
        node = self.node
        # To YAML a bare {pile} is a table with one key and no value.
        if isinstance(node, yaml.MappingNode) and node.flow_style and [v.value for _, v in node.value] == [""]:
            return f"{{{Value(self.path, node.value[0][0]).text()}}}"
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
        """As a skill's argument. What stands in quotes is text."""
        if isinstance(self.node, yaml.SequenceNode):
            return [Value(self.path, node).plain() for node in self.node.value]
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


def read_yaml(path: Path) -> Value:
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
    return Value(path, node)
