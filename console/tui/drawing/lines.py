"""Lines of styled text. All text passes through `safe_text` or `strip_of`, so that none is read as markup."""

import re
import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from robots.core.text import plain, without_accents

Span = tuple[str, str]
"""Text and its style."""

# The terminal's own 16 colours, kept for what needs the supervisor.
QUIET, STRONG = "dim", "bold"
ALARM, CAUTION, GOOD, PROPOSED = "bold red", "yellow", "green", "cyan"
URGENT = "bold reverse red"
MAX_DRAWN_CHARACTERS = 2000
_CONSOLE = Console(color_system=None)


def safe_text(*spans: Span | str) -> Text:
    """Make outside text safe to draw."""
    text = Text(end="")
    for content, style in (span if isinstance(span, tuple) else (span, "") for span in spans):
        text.append(plain(content[:MAX_DRAWN_CHARACTERS]), style)
    return text


@dataclass(frozen=True)
class Line:
    """A line of spans, which may wrap."""

    body: tuple[Span, ...]
    lead: tuple[Span, ...] = ()
    """What stands before the body; wrapped lines hang clear of it."""
    wrap: bool = True


@dataclass(frozen=True)
class Row:
    """The lines of one item in a list. The cursor stops only on a row with a key."""

    key: Hashable
    lines: tuple[Line, ...]
    hidden: str = ""
    """More words by which a filter finds it."""

    def mentions(self, text_filter: str) -> bool:
        """Tell whether it has every word of a filter, which is in lower case."""
        texts = (text for line in self.lines for text, _ in (*line.lead, *line.body))
        whole = without_accents(f"{''.join(texts)} {self.hidden}").casefold()
        return all(word in whole for word in without_accents(text_filter).split())


def line(text: str, style: str = "", lead: str = "", lead_style: str = QUIET, *, wrap: bool = True) -> Line:
    """Make a line of one style, with an optional lead."""
    return Line(((text, style),), ((lead, lead_style),), wrap)


@lru_cache(maxsize=8192)
def layout_line(line: Line, width: int) -> tuple[Strip, ...]:
    """Wrap or cut a line to a width."""
    if not line.wrap:
        return (strip_of((*line.lead, *line.body), width),)
    lead, body = safe_text(*line.lead), safe_text(*line.body)
    pieces = list(body.wrap(_CONSOLE, max(1, width - lead.cell_len), overflow="fold"))
    leads = [lead] + [Text(" " * lead.cell_len)] * (len(pieces) - 1)
    joined = (Text.assemble(start, piece) for start, piece in zip(leads, pieces, strict=True))
    return tuple(Strip(text.render(_CONSOLE)).adjust_cell_length(width) for text in joined)


def strip_of(spans: Iterable[Span], width: int) -> Strip:
    """Cut spans to one line, with an ellipsis. Rich's `Text` is too slow when a stop changes every robot's line."""
    texts = ((plain(text[:MAX_DRAWN_CHARACTERS]).replace("\n", " "), style) for text, style in spans)
    strip = Strip([Segment(text, Style.parse(style)) for text, style in texts if text])
    if strip.cell_length > width > 0:
        return Strip([*strip.crop(0, width - 1), Segment("…", [*strip.crop(0, width)][-1].style)])
    return strip.adjust_cell_length(width)


def column(text: str, width: int) -> str:
    """Pad text to a width, or cut it with an ellipsis."""
    text = plain(text[:MAX_DRAWN_CHARACTERS]).replace("\n", " ")
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, max(0, width - 1)) + "…"


def name_column(name: str, width: int) -> str:
    """Pad a place's name to a width, or cut it before the number that tells it from its neighbours."""
    number = re.search(r"\d{1,3}[A-Za-z]?$", name[-4:])
    if number is None or cell_len(name) <= width or width < len(number[0]) + 3:
        return column(name, width)
    return column(name, width - len(number[0])) + number[0]


def clock_time(at_s: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at_s))


def elapsed(seconds: float) -> str:
    """Word a duration as 4:05, or from an hour up as 1h20."""
    seconds = max(0, int(seconds))
    return f"{seconds // 60}:{seconds % 60:02}" if seconds < 3600 else f"{seconds // 3600}h{seconds // 60 % 60:02}"
