"""Parses the YAML of maps and layouts into dicts, lists and text."""

from pathlib import Path
from typing import Any

import yaml

from backends.errors import InputError
from backends.files import repeated_key

MAX_DEPTH = 32
MAX_REPEATED_CHARACTERS = 16 * 2**20
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse_yaml(text: str, path: Path) -> Any:
    """Parse a document. Every scalar stays text, so that no tag, date or octal number is read into something else.

    It is built from the parser's events, since PyYAML's own composer drops a repeated key, takes several times as long,
    and overflows the C stack on deep nesting.
    """
    value: Any
    event: Any
    anchors: dict[str, tuple[Any, int]] = {}
    opened: list[tuple[Any, int, list[Any]]] = [(None, 0, [])]
    repeated = 0
    try:
        for event in yaml.parse(text.replace("\xa0", " ").expandtabs(2), _LOADER):
            if isinstance(event, yaml.CollectionStartEvent):
                if len(opened) > MAX_DEPTH:
                    raise InputError(path, "", "is nested too deeply to be a map")
                opened.append((event, repeated, []))
                continue
            last, repeated_before = event, repeated
            if isinstance(event, yaml.CollectionEndEvent):
                event, repeated_before, items = opened.pop()
                value = (
                    _mapping(path, items) if isinstance(event, yaml.MappingStartEvent) else [item for item, _ in items]
                )
            elif isinstance(event, yaml.ScalarEvent):
                value = event.value
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise InputError(path, _line(event), "is not YAML (an alias comes before its anchor has ended)")
                value, characters = anchors[event.anchor]
                if (repeated := repeated + characters) > MAX_REPEATED_CHARACTERS:
                    raise InputError(path, _line(event), "its aliases repeat more than the limit of 16 MiB")
            else:
                continue
            if event.anchor and not isinstance(event, yaml.AliasEvent):
                written = last.end_mark.index - event.start_mark.index
                anchors[event.anchor] = value, written + repeated - repeated_before
            opened[-1][2].append((value, event))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"is not YAML ({getattr(error, 'problem', 'it holds a control character')})"
        raise InputError(path, f"line {mark.line + 1}" if mark else "", cause) from None
    documents = [(value, event) for value, event in opened[0][2] if value != ""]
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
