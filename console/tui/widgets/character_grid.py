"""A widget that shows a grid of styled characters, and sends the terminal only those that have changed."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from console.tui.drawing.lines import Span
from robots.core.text import plain

_plain = lru_cache(maxsize=8192)(plain)


@lru_cache(maxsize=256)
def _styled(base: Style, style: str) -> Style:
    return base + Style.parse(style) if style else base


class CharacterGrid(Widget):
    """A picture of a span for each column. `stand_ins` replaces the characters that the terminal lacks."""

    _cells: tuple[list[Span], ...] = ()
    _stand_ins: Mapping[int, int] | None = None
    _grid_style: Style | None = None
    """The style is kept for one frame, because Textual works it out anew each time that it is asked."""

    def show_cells(self, cells: list[list[Span]], stand_ins: Mapping[int, int]) -> None:
        before, self._cells = self._cells, tuple(cells)
        if [*map(len, before)] != [*map(len, cells)] or stand_ins is not self._stand_ins:
            self._stand_ins = stand_ins
            self.refresh()
            return
        # Only what has changed goes to the terminal, which may be at the end of a thin link.
        changed = []
        for y, (old, new) in enumerate(zip(before, cells, strict=True)):
            if old != new:
                columns = [x for x, cell in enumerate(new) if cell != old[x]]
                texts = ("".join([mark for mark, _ in line]) for line in (old, new))
                narrow = all(cell_len(text) == len(text) == len(new) for text in texts)
                left, right = (columns[0], columns[-1] + 1) if narrow else (0, len(new))
                changed.append(Region(left, y, right - left, 1))
        if changed:
            self.refresh(*changed)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._grid_style = None
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        base = self._grid_style = self._grid_style or self.rich_style
        runs = groupby(self._cells[y] if y < len(self._cells) else (), itemgetter(1))
        texts = [(_plain("".join([mark for mark, _ in run])), style) for style, run in runs]
        if self._stand_ins:
            texts = [(text.translate(self._stand_ins), style) for text, style in texts]
        strip = Strip([Segment(text, _styled(base, style)) for text, style in texts])
        return strip.adjust_cell_length(self.size.width, base)
