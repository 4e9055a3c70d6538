"""Parses the prefixes of a log line: a container's, the journal's, the launcher's, and last the logger's own.

To support a new format, write a function like `_kernel` and add it to `_PREFIX_PARSERS`.
"""

import re
from dataclasses import dataclass

from robots.core.recording import Level
from robots.logs.levels import NAMED, SYSLOG
from robots.logs.text import stamps
from robots.logs.text.stamps import CIVIL, ClockKind, Stamp


@dataclass(slots=True)
class LogLine:
    """One line of a log. Each stage of reading changes it in place, since a log has very many."""

    text: str
    level: Level | None = None
    source: str = ""
    stamp: Stamp | None = None
    outer_stamp: Stamp | None = None
    """The stamp of whatever collected the line, such as the journal."""
    prefix_width: int = 0
    marked: bool = False
    """Whether something in the line's form shows that it is from a log."""
    values: tuple[tuple[str, str], ...] = ()
    at_s: float | None = None


_EPOCH, _UPTIME = ClockKind.EPOCH, ClockKind.UPTIME
_ROS_LEVEL = r"(DEBUG|INFO|WARN|WARNING|ERROR|FATAL)"
_PROCESS = r"\[([A-Za-z_/][\w./-]{0,120})-\d{1,3}\]"
_ROS = re.compile(
    rf"(?:{_PROCESS} )?\[ ?{_ROS_LEVEL} ?\] ?\[(?:WallTime: )?(\d{{1,11}}\.\d+)(?:, ?[\d.]+)?\](?: \[[\d.]+\])?"
    r"(?:(?: ?\[([\w./-]+)\])?:(?: +|$)| (?![\[(]))",
    re.ASCII,
)
ROS_HEAD = re.compile(rf"(?:{_PROCESS} )?\[ ?{_ROS_LEVEL}\] \[(?:WallTime: )?\d{{1,11}}\.\d{{6,9}}[\],]", re.ASCII)
_ROSOUT = re.compile(
    rf"(\d{{1,11}}\.\d{{6,9}}) (?:{_ROS_LEVEL} (?:([/\w]\S*) )?\[([^:\]]*):(?:[^\[]*+(?:\[(?!topics: )[^\[]*+)*+)"
    r"\[topics: [^\]]*\] ?| (?=Node Startup))",
    re.ASCII,
)
_SYSLOG = re.compile(
    rf"(?:<(\d{{1,3}})>)?(?:({CIVIL})(?: [A-Z]{{3,4}}(?<!INFO)(?<!WARN))?"
    rf"|\[ *(\d{{1,9}}\.\d{{6}})\]|(\d{{10}}\.\d{{6}})) "
    r"(?!(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL) )(?:\w[\w.-]* )?(?:[a-z0-9]+\.([a-z]+) )?"
    r"([\w./@()-]+)(\[\d+\])?:(?: |$)",
    re.ASCII,
)
_RFC5424 = re.compile(rf"<(\d{{1,3}})>1 ({CIVIL}) \S+ (\S+) \S+ \S+ (?:-|(?:\[[^\]]*\])+) ?", re.ASCII)
_KERNEL = re.compile(
    rf"(?:<(\d)>|[a-z]+ *:([a-z]+) *: )?\[(?: *(\d{{1,8}}\.\d{{6}})|((?=\w{{3}} \w{{3}} ){CIVIL}))\]"
    r"(?:\[ *[TC]\d+\])? (?!\[ ?(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\])",
    re.ASCII,
)
_JOURNAL = re.compile(r"([A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d) \S++ ([\w.-]++)\[\d++\]: ", re.ASCII)
_DMESG = re.compile(r"\[ *(\d{1,8}\.\d{6})\] (?!\S++ (?:kernel|[^\s\[]++\[\d+\]): )", re.ASCII)
_DATED = re.compile(
    rf"(\d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d),(\d{{3}}) - (?:([a-z_][\w.]*+) - )?{_ROS_LEVEL} - (?![\[(])", re.ASCII
)
_LAUNCHED = re.compile(rf"(?:{_PROCESS}|process\[([\w./-]+)-\d+\]:)(?: |$)", re.ASCII)
_CONTAINER = re.compile(
    r"(?:([A-Za-z][\w.-]*+) ++\||\[pod/[^/\]]+/([^\]]+)\]|\d{1,6}:|>[> ]{0,8}(?<! )|\^C|"
    r"-(?= \[| process\[)|"
    rf"((?=\d{{4}}-\d\d-\d\dT){CIVIL})(?: std(?:out|err) [FP]|(?<=\.\d{{7}}Z)|(?<=\.\d{{9}}Z)))(?: |$|(?<=\^C))",
    re.ASCII,
)
_STAMP_BEFORE = re.compile(rf"\[?({CIVIL}|\d{{10}}\.\d{{3,9}})\]?:? (?={_PROCESS} |{ROS_HEAD.pattern})", re.ASCII)
_GLOG = re.compile(r"([IWEF])((?:\d{4}){1,2} \d\d:\d\d:\d\d\.\d{6}) +\d+ ([\w.-]+):\d+\] ", re.ASCII)
_PYTHON = re.compile(r"(DEBUG|INFO|WARNING|ERROR|CRITICAL):([\w.]+):", re.ASCII)
_DEPTHAI = re.compile(r"\[[0-9A-F]{14,20}\] (?:\[[\d.]+\] )??\[(\d+\.\d{3})\] \[([^\]]+)\] \[([a-z]+)\] ", re.ASCII)
_LIBRARY = re.compile(r"\[([\w,/ -]{1,30}) @ (?:0x)?[0-9a-fA-F]+\] ", re.ASCII)

_LEVELS = "|".join(sorted((word for word in NAMED if len(word) > 1), key=len, reverse=True))
_UPPER_CASE_LEVELS = "|".join(word for word in _LEVELS.split("|") if word.isupper() and word not in ("CONFIG", "ALERT"))
# Loggers put the same few fields in any order, so the rest are read a field at a time.
_FIELD = re.compile(
    rf"""[ \t]*+(?:
        (?P<stamp>(?-x:{CIVIL})|\d{{10}}\.\d{{3,9}})(?![\w,.;])
      | (?P<level>{_UPPER_CASE_LEVELS})(?![\w'.,=-])
      | [\[(<]\ *(?:
            (?P<inner_level>{_LEVELS}|[DIWEF](?=\]))
          | (?:WallTime:\ )?(?P<inner_stamp>(?-x:{CIVIL})|\d{{1,11}}\.\d{{2,9}}|\d{{10}}\.\d|\d{{13}})
            (?:,\ ?\d+\.\d{{6,9}})?
          | (?P<thread>\d+|0x[0-9a-f]+|func:[^\]]*|Thread-\d+|MainThread)
          | (?P<inner_file>[\w./-]+\.(?:py|cpp|cc|c|hpp|h)):\d+
        )\ *[\])>]
      | \[(?:node:)?(?P<name>[A-Za-z_/][\w./:-]{{0,120}})\]
      | (?P<file>[\w./-]{{1,120}}\.(?:py|cpp|cc|c|hpp|h))(?:\ -\ \d+(?=\ -)|:\d+(?:::\w+\(\))?(?![\w,]))
      | (?P<logger>[\w./-]{{1,120}})(?=\ +(?:[-|]\ +)?\[?(?:{_UPPER_CASE_LEVELS})[\]\ :])
      | (?P<quiet_level>{_LEVELS})(?=:\ |\ +[-|]\ )
    )(?P<end>:(?:[ \t]+|$)|[ \t]+[-|:](?:[ \t]+|$)|\|)?""",
    re.ASCII | re.VERBOSE,
)
_MAX_FIELDS = 8
_MAX_CONTAINERS = 4
_REPLICA = re.compile(r"[-_]\d{1,3}$")
_LAUNCH_NUMBER = re.compile(r"-\d{1,3}$")


def parse_line(raw: str) -> LogLine:
    """Split a row into its message and the level, source and stamps that its prefixes give."""
    if line := _in_common_form(raw):
        return line
    line = LogLine(raw)
    for parser in _PREFIX_PARSERS:
        if parser(line):
            break
    line.prefix_width = len(raw) - len(line.text)
    return line


def _in_common_form(raw: str) -> LogLine | None:
    """Parse the commonest forms directly, which is quicker than trying each prefix parser in turn."""
    if raw[:1] == "[":
        if match := _ROS.match(raw):
            process, level, seconds, node = match.groups()
            end = match.end()
            return LogLine(raw[end:], NAMED[level], node or process or "", (_EPOCH, float(seconds)), None, end, True)
        if match := _DMESG.match(raw):
            end = match.end()
            return LogLine(raw[end:], None, "kernel", (_UPTIME, float(match[1])), None, end, True)
    elif raw[:1].isdigit():
        if match := _DATED.match(raw):
            second, fraction, name, level = match.groups()
            end, stamp = match.end(), stamps.civil(second)
            stamp = stamp and (stamp[0], stamp[1] + int(fraction) / 1000)
            return LogLine(raw[end:], NAMED[level], name or "", stamp, None, end, True)
        if match := _ROSOUT.match(raw):
            seconds, level, node, file = match.groups()
            end, source = match.end(), node or (file or "rosout").rpartition("/")[2]
            return LogLine(raw[end:], NAMED[level or "INFO"], source, (_EPOCH, float(seconds)), None, end, True)
    elif (outer := _JOURNAL.match(raw)) and (match := _ROS.match(raw, outer.end())):
        process, level, seconds, node = match.groups()
        end, source = match.end(), node or process or outer[2]
        return LogLine(raw[end:], NAMED[level], source, (_EPOCH, float(seconds)), stamps.civil(outer[1]), end, True)
    return None


# Each prefix parser returns whether it has reached the message.


def _container(line: LogLine) -> bool:
    for _ in range(_MAX_CONTAINERS):
        if not (match := _CONTAINER.match(line.text)):
            break
        line.text, line.source = line.text[match.end() :], _REPLICA.sub("", match[1] or match[2] or line.source)
        if match[3]:
            line.outer_stamp, line.marked = stamps.civil(match[3]), True
    return False


def _journal(line: LogLine) -> bool:
    if match := _SYSLOG.match(line.text):
        priority, civil, uptime, epoch, severity, program, pid = match.groups()
        # Only syslog's own dates are proof enough: `[1.000000] usb 1-1: ...` and `DATE Battery low: 5` look alike.
        if not (pid or severity or program == "kernel" or (civil and (civil[0].isalpha() or civil[-6] in "+-"))):
            return False
        line.outer_stamp = (ClockKind.UPTIME, float(uptime)) if uptime else stamps.parse(civil or epoch)
        line.level = SYSLOG[int(priority) % 8] if priority else NAMED.get(severity)
    elif line.text.startswith("<") and (match := _RFC5424.match(line.text)):
        line.outer_stamp, line.level, program = stamps.civil(match[2]), SYSLOG[int(match[1]) % 8], match[3]
    else:
        return False
    line.text, line.source, line.marked = line.text[match.end() :], program, True
    return _container(line) if "|" in line.text else False


def _ros(line: LogLine) -> bool:
    if not (match := _ROS.match(line.text)):
        return False
    process, level, seconds, node = match.groups()
    line.level, line.source, line.stamp = NAMED[level], node or process or line.source, (_EPOCH, float(seconds))
    line.text, line.marked = line.text[match.end() :], True
    return True


def _kernel(line: LogLine) -> bool:
    if not (match := _KERNEL.match(line.text)):
        return False
    priority, severity, uptime, civil = match.groups()
    line.level = SYSLOG[int(priority) % 8] if priority else NAMED.get(severity, line.level)
    line.source, line.stamp = (
        line.source or "kernel",
        (ClockKind.UPTIME, float(uptime)) if uptime else stamps.civil(civil),
    )
    return _strip_prefix(line, match)


def _rosout(line: LogLine) -> bool:
    if not (match := _ROSOUT.match(line.text)) or not (inner := _in_common_form(line.text)):
        return False
    line.level, line.source, line.stamp = inner.level, inner.source, inner.stamp
    return _strip_prefix(line, match)


def _launcher(line: LogLine) -> bool:
    if match := _LAUNCHED.match(line.text):
        line.text, line.source, line.marked = line.text[match.end() :], match[1] or match[2], True
    return False


def _other_logger(line: LogLine) -> bool:
    text = line.text
    if text.startswith("["):
        if match := _LIBRARY.match(text):
            line.source = match[1]
        elif match := _DEPTHAI.match(text):
            line.stamp, line.level = (ClockKind.UPTIME, float(match[1])), NAMED.get(match[3])
            line.source = line.source or f"depthai.{match[2]}"
    elif match := _GLOG.match(text):
        line.level, line.stamp, line.source = NAMED[match[1]], stamps.civil(match[2]), line.source or match[3]
    elif match := _PYTHON.match(text):
        line.level, line.source = NAMED[match[1]], match[2]
    return _strip_prefix(line, match) if match else False


def _fields(line: LogLine) -> bool:
    """Parse a prefix of stamp, level, name and file in any order, which covers most other loggers."""
    text, end = line.text, 0
    level = stamp = name = file = None
    for _ in range(_MAX_FIELDS):
        if not (match := _FIELD.match(text, end)):
            break
        bare_stamp, bare_level, inner_level, inner_stamp, _, inner_file, named, bare_file, logger, quiet, mark = (
            match.groups()
        )
        if word := bare_level or inner_level or quiet:
            if level:
                break
            level = NAMED[word]
        elif written := bare_stamp or inner_stamp:
            if stamp and level and bare_stamp:
                break
            stamp = stamp or stamps.parse(written)
        elif named or logger:
            if name and level and not mark:
                break
            name = named if named and named[0] == "/" else name or named or logger
        else:
            file = file or inner_file or bare_file
        end = match.end()
        if level and mark and mark[0] == ":" and not (bare_stamp or text[end : end + 1].isdigit()):
            break
    if not (level or stamp or file) or not text[end:].strip():
        return True
    # `Error: no reply` is all message, while `2024-05-10 11:40:08 error: no reply` has a prefix.
    if (
        stamp
        or name
        or file
        or not text.lstrip().startswith(("Error", "error", "Warning", "warning", "Fatal", "fatal"))
    ):
        line.text, line.marked = text[end:].lstrip(), True
    if stamp and line.stamp is None:
        line.stamp = stamp
    line.level = level or line.level
    line.source = _LAUNCH_NUMBER.sub("", name) if name else line.source or (file or "").rpartition("/")[2]
    return True


def _ros_after_stamp(line: LogLine) -> bool:
    """Parse a ROS line that follows another stamp, as `launch.log`, `ts` and test runners write it."""
    if (match := _STAMP_BEFORE.match(line.text)) and not line.outer_stamp:
        line.text, line.outer_stamp, line.marked = line.text[match.end() :], stamps.parse(match[1]), True
        return _ros(line)
    return False


def _strip_prefix(line: LogLine, match: re.Match[str]) -> bool:
    line.text, line.marked = line.text[match.end() :], True
    return True


_PREFIX_PARSERS = (_container, _journal, _ros, _kernel, _rosout, _ros_after_stamp, _launcher, _other_logger, _fields)
