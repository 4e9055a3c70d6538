"""Reads what `rostopic echo` and `ros2 topic echo` print, line by line, since a paste is seldom valid YAML."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from robots.core.recording import Level, Quantity
from robots.logs import levels
from robots.logs.series import SeriesBuilder
from robots.logs.text.prefixes import LogLine
from robots.logs.text.stamps import ClockKind, Stamp, number

_KEY = re.compile(r"( *(?:- +)*)([a-z_][A-Za-z0-9_]*):(?: +(.*)|$)")
_COMMAND = re.compile(r"(?:rostopic|ros2 topic) echo\b.*?(?<= )(/[\w/]+|[a-z][\w/]*\s*$)")
_ESCAPED_BYTE = re.compile(r"\\x([0-9a-fA-F]{2})|\\([0a-z])")
_SHORT_ESCAPES = {"0": 0, "a": 7, "b": 8, "t": 9, "n": 10}
_STATUS_KEYS = ("level", "name", "message", "hardware_id")
_HEADER = ("header.", "stamp.")
_MAX_DOCUMENT_LINES = 20_000
_MAX_VALUES = 64
_QUANTITIES: dict[str, Quantity] = {
    "percentage": "battery_percent",
    "voltage": "battery_volts",
    "temperature": "temperature_c",
    "twist.twist.linear.x": "measured_speed_m_s",
    "linear.x": "commanded_speed_m_s",
    "range": "nearest_range_m",
}


@dataclass(slots=True)
class _Field:
    path: str
    key: str
    value: str
    row: int


def gather_documents(lines: list[LogLine]) -> list[LogLine]:
    """Return the lines, with those of each echoed message gathered into one, or into one for each status."""
    if all(line.stamp or line.level for line in lines):
        return lines
    gathered: list[LogLine] = []
    topic, index, after_dashes = "", 0, False
    while index < len(lines):
        line = lines[index]
        end = index + 1
        if line.level is None and line.stamp is None:
            if _KEY.match(line.text):
                end = _end_of_document(lines, index)
                closed = end < len(lines) and lines[end].text.strip() == "---"
                if document := list(_document(lines[index:end], topic, closed, after_dashes)):
                    gathered += document
                    index, after_dashes = end + closed, closed
                    continue
            elif "echo" in line.text and (command := _COMMAND.search(line.text[:400])):
                topic, line.level = command[1].strip(), Level.DEBUG
        gathered += lines[index:end]
        index, after_dashes = end, False
    return gathered


def add_readings(line: LogLine, at_s: float, series: SeriesBuilder) -> None:
    """Add the measurements among an echoed message's values to the series."""
    series.add_status(line.source, at_s, [pair for pair in line.values if pair[0] not in _QUANTITIES])
    for path, value in line.values:
        if quantity := _QUANTITIES.get(path):
            reading = _number(value)
            speed = quantity.endswith("m_s")
            if speed or reading > 0 or (reading == 0 and quantity == "battery_percent"):
                series.add(line.source, quantity, at_s, abs(reading))


def _end_of_document(lines: list[LogLine], start: int) -> int:
    source = lines[start].source
    last = min(len(lines), start + _MAX_DOCUMENT_LINES)
    depth = 0
    for index in range(start, last):
        line = lines[index]
        opens_another = index > start and line.text.startswith(("---", "header:"))
        if line.stamp or line.level or line.source != source or opens_another:
            return index
        if key := _KEY.match(line.text):
            depth = len(key[1])
        elif not (line.text.startswith(" " * (depth + 1)) or line.text.lstrip().startswith("-")):
            return index
    return last


def _fields(lines: list[LogLine]) -> list[_Field]:
    fields: list[_Field] = []
    parents: list[tuple[int, str]] = []
    depth = 0
    for row, line in enumerate(lines):
        match = _KEY.match(line.text)
        if fields and (not match or (len(match[1]) > depth and _is_open(fields[-1].value))):
            _continue(fields[-1], line.text.strip())
        elif match:
            indent, key, value = match.groups("")
            depth = len(indent)
            while parents and parents[-1][0] >= depth:
                parents.pop()
            path = f"{parents[-1][1][-200:]}.{key}" if parents else key
            fields.append(_Field(path, key, value.rstrip(), row))
            if not value:
                parents.append((depth, path))
    for field in fields:
        field.value = _unquoted(field.value)
    return fields


def _is_open(value: str) -> bool:
    return value.startswith(("'", '"')) and (len(value) == 1 or value[-1] != value[0]) and len(value) < 4000


def _continue(field: _Field, text: str) -> None:
    """Add a line to the field before it, since YAML folds a long value over several lines."""
    if text == "-" or len(field.value) > 4000:
        return
    if field.value.endswith("\\"):
        field.value = field.value[:-1] + text.removeprefix("\\")
    elif text.startswith("- ") and not _is_open(field.value):
        field.value += ", " * bool(field.value) + text[2:]
    else:
        field.value = f"{field.value} {text}".lstrip()


def _unquoted(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    inner = value[1:].removesuffix(value[0])
    return inner.replace("''", "'") if value[0] == "'" else inner.replace('\\"', '"')


def _document(lines: list[LogLine], topic: str, closed: bool, after_dashes: bool) -> Iterator[LogLine]:
    fields = _fields(lines)
    first = {field.key: field.value for field in reversed(fields)}
    stamp = _stamp(first)
    blank = LogLine("", Level.INFO, topic or lines[0].source, stamp, lines[0].outer_stamp, marked=True)
    if "msg" in first and "level" in first:
        level = _level(first["level"])
        named = levels.ROS1.get(level) or levels.ros2(level)
        yield replace(blank, text=first["msg"] or "msg:", level=named, source=first.get("name") or blank.source)
    elif "message" in first and ("level" in first or "hardware_id" in first) and "name" in first:
        yield from _statuses(fields, blank)
    elif stamp or topic or closed or after_dashes or {"voltage", "percentage"} <= first.keys():
        body = [field for field in fields if not field.path.startswith(_HEADER) and field.key != "header"] or fields
        text = "\n".join(line.text for line in lines[body[0].row :])
        values = tuple((field.path, field.value) for field in body if field.value)[:_MAX_VALUES]
        source = blank.source or ("battery_state" if "percentage" in first else "topic echo")
        # Settings files also have `---`, but at their start, and they do not repeat their keys.
        echoed = bool(stamp or topic or (closed and "apiVersion" not in first) or after_dashes or "voltage" in first)
        yield replace(blank, text=text, source=source, values=values, marked=echoed)


def _statuses(fields: list[_Field], blank: LogLine) -> Iterator[LogLine]:
    statuses: list[tuple[dict[str, str], list[tuple[str, str]]]] = [({}, [])]
    key = ""
    for field in fields:
        if field.key in _STATUS_KEYS:
            if field.key in statuses[-1][0] or statuses[-1][1]:
                statuses.append(({}, []))
            statuses[-1][0][field.key] = field.value
        elif field.key == "key":
            key = field.value
        elif field.key == "value":
            statuses[-1][1].append((key, field.value))
        elif field.value and not field.path.startswith(_HEADER) and field.key not in ("values", "status"):
            statuses[-1][1].append((field.key, field.value))
    for status, values in statuses:
        name = status.get("name", "")
        text = status.get("message") or name or (values[0][0] if values else "") or "status:"
        level = levels.DIAGNOSTIC.get(_level(status["level"])) if "level" in status else levels.from_words(text)
        if status.get("hardware_id"):
            values.append(("hardware_id", status["hardware_id"]))
        yield replace(blank, text=text, level=level or Level.ERROR, source=name or blank.source, values=tuple(values))


def _level(written: str) -> int:
    """ROS 2 prints a byte as a character: `"\\x02"`, `"\\0"` or `b'\\x02'`."""
    if escaped := _ESCAPED_BYTE.search(written):
        return int(escaped[1], 16) if escaped[1] else _SHORT_ESCAPES.get(escaped[2], 0)
    if written.isdecimal() and len(written) < 4:
        return int(written)
    return {"WARN": 1, "ERROR": 2, "STALE": 3}.get(written.upper(), 0)


def _stamp(first: dict[str, str]) -> Stamp | None:
    seconds = _number(first.get("sec") or first.get("secs") or "")
    fraction = _number(first.get("nanosec") or first.get("nsecs") or "0")
    if not (stamp := number(str(seconds + fraction / 1e9))) or stamp == (ClockKind.EPOCH, 0):
        return None
    return stamp


def _number(written: str) -> float:
    try:
        return float(written)
    except ValueError:
        return math.nan
