"""Parses the YAML of maps and layouts into dicts, lists and text."""

from pathlib import Path
from typing import Any

import yaml

from backends.errors import InputError
from backends.files import repeated_key

MAX_DEPTH = 32
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse_yaml(text: str, path: Path) -> Any:
    """Parse a document. Every scalar stays text, so that no tag, date or octal number is read into something else.

    It is built from the parser's events, since PyYAML's own composer drops a repeated key, takes several times as long,
    and overflows the C stack on deep nesting.
    """
    value: Any
    anchors: dict[str, Any] = {}
    opened: list[tuple[Any, list[Any]]] = [(None, [])]
    try:
        for event in yaml.parse(text.replace("\xa0", " ").expandtabs(2), _LOADER):
            if isinstance(event, yaml.CollectionStartEvent):
                if len(opened) > MAX_DEPTH:
                    raise InputError(path, "", "is nested too deeply to be a map")
                opened.append((event, []))
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                event, items = opened.pop()
                value = (
                    _mapping(path, items) if isinstance(event, yaml.MappingStartEvent) else [item for item, _ in items]
                )
            elif isinstance(event, yaml.ScalarEvent):
                value = event.value
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise InputError(path, _line(event), "is not YAML (an alias comes before its anchor has ended)")
                value = anchors[event.anchor]
            else:
                continue
            if event.anchor:
                anchors[event.anchor] = value
            opened[-1][1].append((value, event))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"is not YAML ({getattr(error, 'problem', 'it holds a control character')})"
        raise InputError(path, f"line {mark.line + 1}" if mark else "", cause) from None
    documents = [(value, event) for value, event in opened[0][1] if value != ""]
    if len(documents) > 1:
        raise InputError(path, _line(documents[1][1]), "a second YAML document begins here", "Keep one.")
    return documents[0][0] if documents else None


def _mapping(path: Path, items: list[tuple[Any, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    folded = set()
    for (key, event), (value, _) in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise InputError(path, _line(event), "a key must be a single value")
        if key.lower() in folded:
            raise repeated_key(path, _line(event), key.lower())
        folded.add(key.lower())
        if key != "<<":
            values[key] = value
        elif isinstance(value, dict) and len(value) <= 100:
            merged = value
        else:
            raise InputError(path, _line(event), "`<<` must name one mapping, of at most 100 keys")
    return merged | values


def _line(event: Any) -> str:
    return f"line {event.start_mark.line + 1}"
