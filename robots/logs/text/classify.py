"""Tells a log from other text: prose, source code, settings, data or a map.

Refusing a real log is far worse than reading an odd file, so what is in doubt is read, with a notice.
"""

import re
from collections.abc import Sequence
from typing import Literal

from robots.core.recording import Level
from robots.logs.levels import from_words
from robots.logs.text.prefixes import LogLine
from robots.logs.text.stamps import ClockKind

DOUBT_NOTICE = "This text may not be a log, so finding no fault in it proves nothing."
_SAMPLE = 2000
_WORD = re.compile(r"[^\W\d_]{2,}")
_PROMPT = re.compile(
    r"(?:\(\w+\) )?(?:\[?[\w.-]+@[\w.-]+[: ][^$#]{0,80}[$#%]|[$➜❯]|[a-z]{2,8}>"
    r"|PS [A-Z]:.*>|[A-Z]:\\.*>|In \[\d+\]:) ?[\w./]"
    r"|started roslaunch server|ROS_MASTER_URI=http|%time,|average rate: "
)
_CODE = re.compile(
    r"""(?:(?:def|class|if|elif|for|while|with|try|except|else|finally)\b.*:$
      | (?:import|from)\ [\w.]+(?:\ import\ |\ as\ |,|;?$) | \#\s*(?:include|define|if|endif|pragma) | \#!/
      | (?:return|raise|assert|export|echo|const|let|var|fn|func|using|package|void|SELECT|RUN|FROM|COPY)[ ]
      | (?:fi|done|esac)$ | .*;\ (?:then|do)$ | [\w.\[\]"']+\s*[-+:]?=\s*\S.*[(\[{,)\]}]$
      | [\w.:>-]+\(.*[(),];?$ | [^;]*[\ )][^;]*;$ | .*\)\s*\{$ | //|/\*|\"\"\"|</?[A-Za-z?!].*>$
    )""",
    re.VERBOSE,
)
_SETTING = re.compile(
    r"""\#|---$|[\[\]{}(),\ ]+$|\[+[\w. "-]+\]+$|["'].*["'],?$|["'][^"']*["']\s*:|[\[{]\s*["{\[]|-\ \S+$|[-\d.]+,$
      | (?:-\ )?[\w./-]+(?::|\ ?=)(?:\ *(?:\S+|["'\[{].*))?(?:\ +\#.*)?$""",
    re.VERBOSE,
)
_SETTINGS_FILE = re.compile(r"ros__parameters:|(?:occupied_thresh|apiVersion|services|jobs):")
_READING = re.compile(
    r"(?:\b|_)(?:bat|battery\w*|pressed|stamp|sec|secs|seq|status|state|faults?|errors?|code|voltage|percentage|temp\w*|data|result"
    r"|success|message|level|estop|e_stop|emergency|stopped)(?:_\w+)?\W?\s*[:=]",
    re.IGNORECASE,
)
_SAID = re.compile(r"[A-Z]{4}|\b(?:ok|error|fail\w*|timeout)\b")
_QUOTED = re.compile(r"""^[#"]|["']\)$""")
_HEADING = re.compile(r"#{1,4} [A-Z]")
_SECTION = re.compile(r"^\[+[A-Za-z][\w. \"-]*\]+\n[\w.-]+ ?=", re.MULTILINE)
_VOICE = re.compile(
    r"\b(?:i|i'm|i've|we|our|my|me|us|you|your|he|she|his|her|they|their|dear|thanks|hello|hi|who|whose|however"
    r"|eu|nós|você|que|não|uma)\b"
)
_WRITER = re.compile(r"\b(?:I [a-z]|I'm|[Ww]e |[Mm]y |[Oo]ur |Dear |Thanks|Hello|Hi\b)")
_GRAMMAR = re.compile(r"\b(?:the|a|an|and|or|of|that|this|these|it|its|as|which|when|but|are|were|then|so)\b")
_MACHINE = re.compile(
    r"\b(?:start(?:ed|ing)|stopp(?:ed|ing)|connect(?:ed|ing|ion)|wait(?:ing)? for|received|sending|send command"
    r"|response|initiali[sz](?:ed|ing)|load(?:ed|ing)|shut(?:ting)? ?down|reached|succe(?:eded|ss)|detected|missed"
    r"|dropp(?:ed|ing)|exceeded|retry(?:ing)?|resett?ing|clearing|publishing|running|exit(?:ed|ing)|killed|stuck"
    r"|costmap|transform|goal|plan|trajectory|odom|pid|tty\w+|usb|cpu\d*|estop|e-stop|emergency|voltage|battery)\b"
    r"|\w::\w|/dev/|\btoo (?:hot|high|low|old|far|close)\b|\bno (?:path|events|data|response|valid)\b|\bfrequency\b"
    r"|\b(?:recovery|plugin|layer|heartbeat|mission|motors?|controller|lidar|laser|imu|fcu|gps|ok)\b"
)


def kind_of_text(lines: Sequence[LogLine]) -> Literal["log", "doubtful", "other"]:
    """Judge from a sample of the lines whether they are a log."""
    if len(lines) > _SAMPLE:
        lines = lines[:: len(lines) // _SAMPLE]
    marked = sum(line.marked and _says_something(line) for line in lines)
    bare = [line.text[:300].strip() for line in lines if not line.marked and line.level is not Level.DEBUG]
    if marked >= len(bare) and marked:
        return "log"
    if bare and _PROMPT.match(bare[0]):
        return "log"
    prompts = sum(bool(_PROMPT.match(text)) for text in bare)
    uncoded = [text for text in bare if not _CODE.match(text)]
    if len(bare) - len(uncoded) > max(len(bare) * 0.25, 2 * (marked + prompts)):
        return "doubtful" if _tells_of_trouble(uncoded, len(bare)) else "other"
    # A report that quotes a log is as good as the log.
    if marked + prompts >= len(lines) * (0.01 if marked >= 3 else 0.04):
        return "log"
    if _is_data(bare):
        return "other"
    if _share(_SETTING, bare) >= 0.8:
        return "other" if _is_settings(bare) else "doubtful"
    if _is_document(bare):
        return "doubtful" if _tells_of_trouble(bare, len(bare)) else "other"
    if _sounds_like_a_machine(bare):
        return "log"
    return "other" if _is_prose(bare) and not _tells_of_trouble(bare, len(bare)) else "doubtful"


def _tells_of_trouble(texts: Sequence[str], among: int) -> bool:
    """Tell whether enough lines report a failure, with no person speaking in any."""
    reports = sum(from_words(text) > Level.INFO and not _QUOTED.search(text) for text in texts)
    return reports >= among * 0.15 and not any(_WRITER.search(text) for text in texts)


def _share(pattern: re.Pattern[str], texts: Sequence[str]) -> float:
    return sum(bool(pattern.match(text)) for text in texts) / max(1, len(texts))


def _says_something(line: LogLine) -> bool:
    """Tell a log line from a table row that also starts with a stamp, but has only numbers after it."""
    return bool(
        line.source
        or _WORD.search(line.text)
        or (line.stamp and line.stamp[0] is ClockKind.EPOCH and line.prefix_width > 24)
    )


def _is_data(texts: Sequence[str]) -> bool:
    """Tell whether the rows have no words, as in a map, or form a table whose cells hold no sentences."""
    if sum(bool(_WORD.search(text.replace("T", ""))) for text in texts) <= len(texts) * 0.2:
        return True
    if texts[0] in ("type octile", "version 1", "P2"):
        return True
    for separator in ",;\t":
        counts = [re.sub(r'"[^"]*"', "", text).replace(", ", "").count(separator) for text in texts]
        if len(counts) > 1 and counts[-1] and counts.count(counts[-1]) >= len(counts) * 0.8:
            cells = (cell for text in texts[1:] for cell in text.split(separator))
            is_keyed = texts[-1].count(":") + texts[-1].count("=") > max(2, counts[-1] * 0.8) and _READING.search(
                texts[-1]
            )
            return not is_keyed and not any(from_words(cell) > Level.INFO for cell in cells)
    return False


def _is_document(texts: Sequence[str]) -> bool:
    """Tell whether the text is Markdown, or settings in sections as in INI and TOML."""
    return bool((_HEADING.match(texts[0]) and len(texts) > 2) or _SECTION.search("\n".join(texts[:12])))


def _is_settings(texts: Sequence[str]) -> bool:
    """Tell settings from a robot's state. Both are keys and values, but in a state some key names a reading."""
    if any(map(_SETTINGS_FILE.match, texts)):
        return True
    values = [text.partition(":")[2] for text in texts if not text.startswith(("#", "{", '"'))]
    telling = sum(bool(_READING.search(text)) for text in texts) + sum(bool(_SAID.search(value)) for value in values)
    return telling < len(texts) * 0.04


def _is_prose(texts: Sequence[str]) -> bool:
    """Tell whether a person wrote the text, from its many pronouns and articles and its few figures."""
    whole = "\n".join(texts).lower()
    words, figures = len(_WORD.findall(whole)), len(re.findall(r"\d+|_|::", whole))
    small_words = len(_VOICE.findall(whole)) + len(_GRAMMAR.findall(whole))
    if sum(bool(_MACHINE.search(text.lower())) for text in texts) > len(texts) * 0.25 and not _VOICE.search(whole):
        return False
    if not any(re.search(r"[\d_:\[=/!]|\w[A-Z]", text) for text in texts):
        return True
    return small_words > words * 0.13 and figures * (1 if any(map(_WRITER.search, texts)) else 4) < small_words


def _sounds_like_a_machine(texts: Sequence[str]) -> bool:
    """Tell whether a program wrote the text, from its clipped lines about what it does and what failed."""
    lowered = [text.lower() for text in texts if _WORD.search(text)]
    words = sum(len(_WORD.findall(text)) for text in lowered)
    if words < 2:
        return False
    telling = sum(from_words(text) > Level.INFO or bool(_MACHINE.search(text)) for text in lowered)
    personal = sum(len(_VOICE.findall(text)) for text in lowered)
    grammar = sum(len(_GRAMMAR.findall(text)) for text in lowered)
    repeats = len({re.sub(r"\d+", "", text) for text in lowered}) <= len(lowered) * 0.8
    clipped = personal <= words * 0.025 and grammar <= words * 0.17 + 1
    return telling >= len(lowered) * 0.4 and (repeats or clipped)
