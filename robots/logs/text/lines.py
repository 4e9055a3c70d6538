"""Recovers the logged lines from a file's rows: removes colours, joins wrapped rows and splits run-on ones."""

import re
from collections import Counter
from collections.abc import Iterator

from robots.logs import limits
from robots.logs.text.prefixes import ROS_HEAD, LogLine, parse_line

# Terminal recordings, pastes and rsyslog each spell the escape character their own way, and some lose it.
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\([AB0]|[@-_=>])?")
_SPELLED = re.compile(
    r"(?:\^\[|#033|\\033|\\x1[bB]|\\u001[bB]|\\e|␛|\ufffd|←|\?)?\[(?:[01];)?(?:0?[01]|[39][0-9])m(?!\])"
)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff]+")
FRAMING_ROW = re.compile(r"```\w*$|-- (?:Logs begin|Journal begins) at ")
"""Matches a row that surrounds a log and is no part of it, such as a code fence."""
_TERMINAL_WIDTHS = range(60, 321)
_MIN_HANGING_INDENT = 12


def rows_of(text: str, notices: list[str]) -> list[str]:
    """Split text into rows, without colour codes or control characters, and cut those that are too long."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    if "[0m" in text:
        text = _SPELLED.sub("", text)
    rows = text.replace("\xa0", " ").split("\n")
    if (limit := limits.MAX_LINE_CHARACTERS) < max(map(len, rows)):
        rows = [_CONTROL.sub("", row) if len(row) > limit else row for row in rows]
        if long := [number for number, row in enumerate(rows, 1) if len(row) > limit]:
            notices.append(f"{len(long)} line(s) were cut at {limit} characters; the first is line {long[0]}.")
    return [row[:limit] if row.isprintable() else _CONTROL.sub("", row[:limit]) for row in rows]


def lines_of(rows: list[str]) -> list[LogLine]:
    """Parse rows into log lines, whatever a terminal has done to their line breaks."""
    lines: list[LogLine] = []
    heading = None
    for line in _unwrapped(rows):
        # A message that starts with a line break leaves its prefix on a row of its own.
        if heading and not line.marked:
            line.level, line.source, line.stamp, line.marked = heading.level, heading.source, heading.stamp, True
        heading = line if line.level and not line.text else None
        if "] [" in line.text and ROS_HEAD.search(line.text):
            lines += _split_run_on(line)
        elif line.text and not line.text.isspace():
            lines.append(line)
    return lines


def _unwrapped(rows: list[str]) -> Iterator[LogLine]:
    width = _terminal_width(rows)
    last, last_row, joined = LogLine(""), "", ""
    for row in rows:
        line = parse_line(row)
        if not line.marked:
            if FRAMING_ROW.match(row):
                continue
            if last.prefix_width >= _MIN_HANGING_INDENT and _indent(row) == last.prefix_width and last.level:
                if len(last.text) < limits.MAX_LINE_CHARACTERS:
                    last.text += ("" if len(last_row) == width else " ") + row.lstrip()
                    last_row = row
                    continue
            elif len(last_row) == width and row and len(joined) < limits.MAX_LINE_CHARACTERS:
                # The cut may have fallen inside the prefix, so the whole is parsed again.
                joined, last_row = joined + row, row
                last = parse_line(joined)
                continue
        yield last
        last, last_row, joined = line, row, row
    yield last


def _terminal_width(rows: list[str]) -> int | None:
    """Find the width at which a terminal wrapped the rows: none is longer, and most full ones have a fragment next."""
    lengths = Counter(map(len, rows))
    width = max(lengths)
    if width not in _TERMINAL_WIDTHS:
        return None
    full = [number for number, row in enumerate(rows[:-1]) if len(row) == width][:200]
    rests = [rows[number + 1] for number in full if rows[number + 1] and not parse_line(rows[number + 1]).marked]
    # A long message that repeats is also the widest row each time, but then the same whole line follows it.
    fragments = [rest for rest in rests if not rest.startswith(("log file:", "Traceback", "  File "))]
    hanging = any(_indent(rest) >= _MIN_HANGING_INDENT for rest in rests)
    varied = len({re.sub(r"\d", "", rows[number]) for number in full}) > 1
    likely = len(full) > 1 and (varied or hanging or width % 20 == 0)
    return width if likely and len(fragments) >= len(full) * 0.7 else None


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip(" "))


def _split_run_on(line: LogLine) -> Iterator[LogLine]:
    """Split a line that holds several, as when two processes that share a terminal write into each other's."""
    text = line.text
    starts = [match.start() for match in ROS_HEAD.finditer(text)]
    line.text = text[: starts[0]]
    quoted = not line.marked and line.text.endswith(("'", '"'))
    if line.text.strip():
        yield line
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        part = parse_line(text[start:end])
        part.source, part.outer_stamp = part.source or line.source * (start == 0), line.outer_stamp
        part.marked = not quoted
        if part.text.strip():
            yield part
