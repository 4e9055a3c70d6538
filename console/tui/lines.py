"""Lines of styled text. Everything on the screen passes through `safe` or `strip_of`, so no text is read as markup."""

import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from robots.core.text import plain

Span = tuple[str, str]
"""Text and its style."""

# The terminal's own 16 colours, kept for what needs the supervisor.
QUIET, STRONG = "dim", "bold"
ALARM, CAUTION, GOOD, PROPOSED = "bold red", "yellow", "green", "cyan"
SHOUT = "bold reverse red"
MAX_DRAWN_CHARACTERS = 2000
_CONSOLE = Console(color_system=None)


def safe(*spans: Span | str) -> Text:
    """Outside text, made safe to draw."""
    text = Text(end="")
    for content, style in (span if isinstance(span, tuple) else (span, "") for span in spans):
        text.append(plain(content[:MAX_DRAWN_CHARACTERS]), style)
    return text


@dataclass(frozen=True)
class Line:
    body: tuple[Span, ...]
    lead: tuple[Span, ...] = ()
    """What stands before the body; wrapped lines hang clear of it."""
    wrap: bool = True


@dataclass(frozen=True)
class Row:
    key: Hashable
    lines: tuple[Line, ...]

    def mentions(self, needle: str) -> bool:
        return any(needle in text.casefold() for line in self.lines for text, _ in (*line.lead, *line.body))


def line(text: str, style: str = "", lead: str = "", lead_style: str = QUIET, *, wrap: bool = True) -> Line:
    return Line(((text, style),), ((lead, lead_style),), wrap)


@lru_cache(maxsize=8192)
def laid_out(line: Line, width: int) -> tuple[Strip, ...]:
    if not line.wrap:
        return (strip_of((*line.lead, *line.body), width),)
    lead, body = safe(*line.lead), safe(*line.body)
    pieces = list(body.wrap(_CONSOLE, max(1, width - lead.cell_len), overflow="fold"))
    leads = [lead] + [Text(" " * lead.cell_len)] * (len(pieces) - 1)
    joined = (Text.assemble(start, piece) for start, piece in zip(leads, pieces, strict=True))
    return tuple(Strip(text.render(_CONSOLE)).adjust_cell_length(width) for text in joined)


def strip_of(spans: Iterable[Span], width: int) -> Strip:
    """One line, cut short with an ellipsis. It avoids Rich's `Text`, as a stop changes every robot's line at once."""
    texts = ((plain(text[:MAX_DRAWN_CHARACTERS]).replace("\n", " "), style) for text, style in spans)
    strip = Strip([Segment(text, Style.parse(style)) for text, style in texts if text])
    if strip.cell_length > width > 0:
        return Strip([*strip.crop(0, width - 1), Segment("…", [*strip.crop(0, width)][-1].style)])
    return strip.adjust_cell_length(width)


def clock_time(at_s: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at_s))


def elapsed(seconds: float) -> str:
    seconds = max(0, int(seconds))
    return f"{seconds // 60}:{seconds % 60:02}" if seconds < 3600 else f"{seconds // 3600}h{seconds // 60 % 60:02}"
