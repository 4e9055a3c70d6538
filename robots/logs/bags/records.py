"""Makes log records from a bag's messages: rosout, diagnostics, and error strings and flags on plain topics."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from robots.core.recording import Level, LogRecord
from robots.logs import levels
from robots.logs.bags.storage import BagChannel

RecordReader = Callable[[BagChannel, float, Any], Iterator[LogRecord]]

_LOG_TYPES = ("rosgraph_msgs/msg/Log", "roslib/msg/Log", "rcl_interfaces/msg/Log")
_FOXGLOVE_TYPES = ("foxglove.Log", "foxglove_msgs/msg/Log", "foxglove::Log")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_ERROR_TOPIC = re.compile(r"err(?:or)?s?(?![a-z])|error|(?<!de)fault|alarm|fail|warn")
_STOP_TOPIC = re.compile(r"(?<![a-z])e_?stop|emergency")
_RELEASED_TOPIC = re.compile(r"release|reset|clear|_ok|ready|enable")
_NO_FAULT = re.compile(r"\W*(?:0|ok|okay|none|null|false|normal|nominal|no[ _]?(?:error|fault|alarm)s?)?\W*", re.I)
_MAX_STRING_CHARACTERS = 2000


def is_log(channel: BagChannel) -> bool:
    """Tell whether a channel carries log messages, as rosout does."""
    return channel.type in _LOG_TYPES or channel.type in _FOXGLOVE_TYPES


def record_reader_for(channel: BagChannel) -> RecordReader | None:
    """Choose the function that makes records from a channel's messages, or None if they give none."""
    if is_log(channel):
        return _foxglove if channel.type in _FOXGLOVE_TYPES else _rosout
    if channel.type in ("diagnostic_msgs/msg/DiagnosticArray", "diagnostic_msgs/msg/DiagnosticStatus"):
        return _diagnostics
    topic = channel.topic.lower()
    if channel.type == "std_msgs/msg/String" and "description" not in topic:
        return _string
    if channel.type == "std_msgs/msg/Bool" and _STOP_TOPIC.search(topic) and not _RELEASED_TOPIC.search(topic):
        return _stop_flag
    return None


def _rosout(channel: BagChannel, at_s: float, log: Any) -> Iterator[LogRecord]:
    level = levels.ros2(log.level) if channel.type.startswith("rcl") else levels.ROS1.get(log.level, Level.INFO)
    yield LogRecord(at_s, level, str(log.name), _uncoloured(log.msg))


def _foxglove(channel: BagChannel, at_s: float, log: Any) -> Iterator[LogRecord]:
    written: Any = getattr(log, "level", 0)
    level = levels.FOXGLOVE.get(written) or levels.NAMED.get(written, Level.INFO)
    yield LogRecord(at_s, level, str(getattr(log, "name", "")), _uncoloured(log.message))


def _diagnostics(channel: BagChannel, at_s: float, message: Any) -> Iterator[LogRecord]:
    for status in getattr(message, "status", (message,)):
        values = tuple([(str(pair.key), str(pair.value)) for pair in status.values])
        level = levels.DIAGNOSTIC.get(status.level, Level.ERROR)
        yield LogRecord(at_s, level, str(status.name), _uncoloured(status.message or status.name), values)


def _string(channel: BagChannel, at_s: float, message: Any) -> Iterator[LogRecord]:
    text = _uncoloured(message.data[:_MAX_STRING_CHARACTERS])
    if _NO_FAULT.fullmatch(text):
        return
    level = levels.from_words(text)
    if named := _ERROR_TOPIC.search(channel.topic.lower()):
        level = max(level, Level.WARN if named[0] == "warn" else Level.ERROR)
    if level > Level.INFO:
        yield LogRecord(at_s, level, channel.topic, text)


def _stop_flag(channel: BagChannel, at_s: float, flag: Any) -> Iterator[LogRecord]:
    if flag.data:
        yield LogRecord(at_s, Level.WARN, channel.topic, f"{channel.topic}: True", (("data", "True"),))


def _uncoloured(text: str) -> str:
    return (_COLOUR.sub("", text) if "\x1b" in text else text).strip()
