"""Reads logs that were exported as JSON or as a table: `journalctl -o json`, Docker's files, `rostopic echo -p`."""

import csv
import json
import re
from collections.abc import Iterable, Mapping

from backends.files import delimiter_of
from robots.core.recording import Level
from robots.logs import levels
from robots.logs.text import stamps
from robots.logs.text.lines import FRAMING_ROW, rows_of
from robots.logs.text.prefixes import LogLine, parse_line

_MESSAGE = ("message", "msg", "log")
_LEVEL = ("level", "severity", "levelname", "priority")
_TIME = ("__realtime_timestamp", "timestamp", "@timestamp", "time", "%time", "stamp", "ts", "asctime", "datetime")
_SOURCE = ("node", "name", "logger", "source", "syslog_identifier", "_comm")
_SCALES = (levels.ROS1, {level.value: level for level in Level})
_REPEATED = "\0repeated"
"""The key under which an entry names a key that it has twice, with different values."""
_TRAILING_COMMAS = re.compile(r"(?:, ?\},?|\},)\s*$")


class _Pairs(list[tuple[str, object]]):
    """A JSON object's keys and values, with every repeat."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs)


def exported_lines(rows: list[str], notices: list[str]) -> list[LogLine] | None:
    """Read rows as a JSON or CSV export. Return None unless most entries have a message and a log's fields."""
    rows = [row for row in rows if row.strip() and not FRAMING_ROW.match(row)]
    opening = next((row.lstrip() for row in rows if not row.startswith(("#", "//"))), "")
    if opening.startswith("{") or opening.replace(" ", "")[:2] in ("[", "[{"):
        entries = _from_json(rows)
    else:
        entries = _from_table(rows)
    logged = [entry for entry in entries if _is_logged(entry)]
    if not logged or len(logged) * 2 < len(entries):
        return None
    if repeats := [entry[_REPEATED] for entry in entries if _REPEATED in entry]:
        notices.append(f"{len(repeats)} record(s) give a key twice, first `{repeats[0]}`. Its first value was used.")
    times = [_time(entry) for entry in entries]
    stamped = [stamps.parse(time) for time in times]
    if unread := [time for time, stamp in zip(times, stamped, strict=True) if time and not stamp]:
        notices.append(f"{len(unread)} time(s) could not be read, first “{unread[0][:40]}”. Export them as ISO 8601.")
    return [line for entry, stamp in zip(entries, stamped, strict=True) for line in _lines(entry, stamp)]


def _from_json(rows: list[str]) -> list[dict[str, str]]:
    whole = _loaded("\n".join(rows))
    if type(whole) is list:
        return [_entry(item) for item in whole if isinstance(item, _Pairs)]
    loaded = ((row, _loaded(_TRAILING_COMMAS.sub("}", row))) for row in rows)
    return [_entry(item, row) if isinstance(item, _Pairs) else {"": row} for row, item in loaded]


def _loaded(text: str) -> object:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def _from_table(rows: list[str]) -> list[dict[str, str]]:
    for start, row in enumerate(rows[:5]):
        separator = delimiter_of(row, "\t;,")
        names = [name.strip(' "').lower().removeprefix("field.") for name in row.split(separator)]
        if {*names} & {*_MESSAGE} and {*names} & {*_LEVEL}:
            body = (row + "\n" for row in rows[start + 1 :])
            try:
                table = csv.reader(body, delimiter=separator, skipinitialspace=True)
                fitted = [_fitted(cells, names, separator) for cells in table if any(cells)]
                return [_entry(zip(names, cells, strict=False), " ".join(cells)) for cells in fitted]
            except csv.Error:
                return []
    return []


def _fitted(cells: list[str], names: list[str], separator: str) -> list[str]:
    """Give the cells beyond the header back to a last column of messages, which held the separator with no quotes."""
    last = len(names) - 1
    if len(cells) > len(names) and names[last] in _MESSAGE:
        return [*cells[:last], f"{separator} ".join(filter(None, cells[last:]))]
    return cells


def _entry(pairs: Iterable[tuple[str, object]], row: str = "") -> dict[str, str]:
    """Make an entry with lower-case keys. The row itself is kept under the empty key, in case there is no message."""
    entry = {"": row}
    for key, value in pairs:
        # The journal exports a message that has colour codes as a list of bytes.
        if key == "MESSAGE" and isinstance(value, list) and all(type(b) is int and 0 <= b < 256 for b in value):
            value = bytes(value).decode(errors="replace")
        if isinstance(value, str | int | float) and entry.setdefault(key := key.lower(), text := str(value)) != text:
            if key in _MESSAGE:
                entry[key] += f"\n{text}"
            elif key in (*_LEVEL, *_TIME, *_SOURCE):
                entry[_REPEATED] = key
    return entry


def _time(entry: Mapping[str, str]) -> str:
    """Find an entry's time as it is written. A table may give the date a column of its own."""
    time, date = _first(entry, _TIME).strip(), entry.get("date", "").strip()
    return f"{date} {time}".strip() if not time or ":" in time[:3] else time


def _first(entry: Mapping[str, str], keys: Iterable[str]) -> str:
    return next((entry[key] for key in keys if entry.get(key)), "")


def _is_logged(entry: Mapping[str, str]) -> bool:
    return bool(_first(entry, _MESSAGE) and (_level(entry) or "stream" in entry or "__cursor" in entry))


def _level(entry: Mapping[str, str]) -> Level | None:
    written = _first(entry, _LEVEL).strip()
    if not written.isdecimal() or len(written) > 2:
        return levels.NAMED.get(written.lower())
    if "priority" in entry:
        return levels.SYSLOG[int(written) % 8] if "__realtime_timestamp" in entry else None
    return next((scale[int(written)] for scale in _SCALES if int(written) in scale), None)


def _lines(entry: Mapping[str, str], stamp: stamps.Stamp | None) -> Iterable[LogLine]:
    for row in rows_of(_first(entry, _MESSAGE) or entry[""], []):
        line = parse_line(row)
        if line.text.strip():
            line.level, line.source = line.level or _level(entry), line.source or _first(entry, _SOURCE)
            line.outer_stamp, line.marked = stamp, True
            yield line
