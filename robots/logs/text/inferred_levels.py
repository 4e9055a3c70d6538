"""Infers a level for the lines that name none: tracebacks, crash reports and whatever a program prints."""

import re

from robots.core.recording import Level
from robots.logs.levels import from_words
from robots.logs.text.prefixes import LogLine

_EXCEPTION = re.compile(r"(?:[A-Za-z_]\w*\.)*(?:[A-Z]\w*)?(?:Error|Exception)(?::|$)")
_FRAME = re.compile(r'\s*(?:File "([^"]+)", line \d+|at line \d+ in |#\d+ +(?:0x[0-9a-f]+|Object "|Source "))')
_TRACEBACK = "Traceback (most recent call last)"
_LEAVING = ("KeyboardInterrupt", "SystemExit", "rclpy.executors.ExternalShutdown", "rospy.exceptions.ROSInterrupt")
_LINKS = ("During handling of the above exception", "The above exception was the direct cause", "log file: ")
_INFO = Level.INFO
_TRACE_LEVEL = Level.DEBUG
"""The level of a traceback's frames. They quote source code, whose words are no evidence of what happened."""


def set_levels(lines: list[LogLine]) -> None:
    """Give every line a level, in place."""
    tracebacks: dict[str, str] = {}
    """For each writer that is in the middle of a traceback, the file of its last frame."""
    last = LogLine("", Level.INFO)
    for line in lines:
        if _TRACEBACK in line.text:
            tracebacks[line.source if line.level is None or line.outer_stamp else ""] = ""
            line.level, line.marked = max(line.level or Level.ERROR, Level.ERROR), True
        elif line.level is None or (tracebacks and line.outer_stamp and not line.stamp):
            line.level = _in_traceback(line, tracebacks) or line.level or _on_its_own(line, last)
        last = line


def _in_traceback(line: LogLine, tracebacks: dict[str, str]) -> Level | None:
    text, writer = line.text, line.source
    if text[0] in " \tFa#" and (frame := _FRAME.match(text)):
        if frame[1]:
            tracebacks[writer], line.marked = re.split(r"[/\\]", frame[1])[-1], True
        return _TRACE_LEVEL
    if writer not in tracebacks:
        return None
    if text[0] in " \t":
        return _TRACE_LEVEL
    # A paste may have lost its indents, and another thread may print in between: only a name ends a traceback.
    if not re.match(r"(?:\w+\.)*[A-Z]\w*(?::|\s*$)|(?:\w+\.)+\w+: ", text):
        return _TRACE_LEVEL if text.startswith(("raise ", "return ", "self.")) else None
    line.source, line.marked = writer or tracebacks[writer], True
    del tracebacks[writer]
    return Level.INFO if text.startswith(_LEAVING) else Level.ERROR


def _on_its_own(line: LogLine, last: LogLine) -> Level:
    text = line.text.lstrip()
    if text.startswith(_LINKS):
        return _TRACE_LEVEL
    level = from_words(text)
    if level > _INFO and _EXCEPTION.match(text):
        level, line.marked = Level.ERROR, line.marked or not text.startswith("Error")
    if not line.prefix_width and last.level and last.stamp and last.text.rstrip().endswith(":"):
        line.source = last.source
        return max(level, last.level)
    return level
