"""Maps the severity levels of ROS, syslog, Foxglove and plain words to ours."""

import re
from functools import lru_cache

from robots.core.recording import Level

_WORDS = {
    Level.DEBUG: "debug dbg trace verbose finer finest d t v",
    Level.INFO: "info inf information notice config i",
    Level.WARN: "warn warning wrn w",
    Level.ERROR: "error err severe e",
    Level.FATAL: "fatal ftl critical crit alert emerg panic f",
}
NAMED = {
    spelling: level
    for level, words in _WORDS.items()
    for word in words.split()
    for spelling in (word, word.upper(), word.title())
}
ROS1 = {1: Level.DEBUG, 2: Level.INFO, 4: Level.WARN, 8: Level.ERROR, 16: Level.FATAL}
FOXGLOVE = {1: Level.DEBUG, 2: Level.INFO, 3: Level.WARN, 4: Level.ERROR, 5: Level.FATAL}
DIAGNOSTIC = {0: Level.INFO, 1: Level.WARN, 2: Level.ERROR, 3: Level.WARN}
"""The levels of a diagnostic status. 3 is STALE: the part has stopped reporting, which says less than an error."""
SYSLOG = (Level.FATAL,) * 3 + (Level.ERROR, Level.WARN, Level.INFO, Level.INFO, Level.DEBUG)

# No word boundaries or letter case in these: `re` then skips quickly to the places where a word can start.
_TROUBLE = re.compile(
    r"err(?:or|no)|exception|fa(?:il|tal|ult)|di(?:ed|sconnect)|a(?:bort|bove thresh|ssert)|warn|timed? ?out"
    r"|un(?:able|der-?volt|reachable)|c(?:an(?:not|'t)|ould(?: not|n't)|ore dump|ritical)|kill|panic|o(?:ut of mem|ver"
    r"(?:heat|-?current))|terminate called|what\(\)|refused|denied|lost|invalid|no such|not found|throttled"
)
_SEVERE = re.compile(
    r"has died|segfault|segmentation fault|core dump|terminate called|what\(\)|out of memory|oom-kill|kernel panic"
    r"|assertion .{0,200}failed|critical|fatal|exception|error(?::| no |$)|i/o error|failed with result|^killed|^error"
)
_HARMLESS = re.compile(r"default|\b(?:no|0|without) (?:error|fault|failure|warning)s?|errors?[=:] ?(?:0|none)\b")


def ros2(number: int) -> Level:
    """Convert a ROS 2 log level."""
    return Level(min(max(number // 10, 1), 5) * 10)


def from_words(message: str) -> Level:
    """Judge the level of a message that names none, from its words."""
    return _from_words(message[:400].lower())


@lru_cache(maxsize=4096)
def _from_words(words: str) -> Level:
    if not _TROUBLE.search(words) or not _TROUBLE.search(words := _HARMLESS.sub("", words)):
        return Level.INFO
    return Level.ERROR if _SEVERE.search(words) and not words.startswith("warn") else Level.WARN
