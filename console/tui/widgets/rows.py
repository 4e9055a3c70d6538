"""The list that most panes and pages are made of."""

from collections.abc import Hashable, Sequence
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from console.tui.drawing.lines import CAUTION, QUIET, Line, Row, Span, layout_line, line, safe_text


class Rows(ScrollView, can_focus=True):
    """A list that draws only its visible lines, and has a cursor and a `/` filter."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", show=False),
        Binding("down,j", "step(1)", show=False),
        Binding("slash", "filter", show=False),
    ]
    TITLE: ClassVar[str] = ""
    KEYS: ClassVar[dict[str, str]] = {}
    """The pane's own keys, for its border and for the help."""
    EMPTY: ClassVar[str] = ""
    HAS_CURSOR: ClassVar[bool] = True
    FOLLOWS: ClassVar[bool] = False
    """Whether it keeps to its newest row, unless the reader has scrolled away."""

    class CursorMoved(Message):
        """The cursor is on another row, or on none."""

    class LengthChanged(Message):
        """The list has more lines than it had, or fewer."""

    def __init__(self, name: str, *, section: bool = False) -> None:
        """Make a list in a box, or a section, which has only a rule with its title above it."""
        super().__init__(id=name, classes="section" * section)
        self._is_section = section
        self.cursor: Hashable | None = None
        self._rows: Sequence[Row] = ()
        self._strips: list[tuple[Hashable | None, Strip]] = []
        self._filter, self._filtering = "", False
        self._at_end, self._pinned = True, 0
        self._titled: tuple[tuple[Span | str, ...], str, bool] | None = None
        self.set_title(self.TITLE)

    def set_title(self, *spans: Span | str) -> None:
        """Set the border's title if it has changed. Setting `border_title` would repaint the whole pane."""
        if (titled := (spans, self._filter, self._filtering)) == self._titled:
            return
        self._titled, title = titled, safe_text(*spans)
        if self._filtering or self._filter:  # It comes first, where no narrow pane cuts it off.
            title = safe_text((f"/{self._filter}" + "▏" * self._filtering, f"reverse {CAUTION}"), " ") + title
        if self._is_section:
            title = Text.assemble(" ", title, " ")
        self._border_title = Content.from_rich_text(title).split()[0]
        if self.is_mounted:
            self.refresh(Region(0, 0, self.outer_size.width, 1).translate(-self.content_offset))

    def show(self, rows: Sequence[Row]) -> None:
        if rows != self._rows:
            self._rows = rows
            self._lay_out()

    @property
    def lines_wanted(self) -> int:
        """How many lines would show all of it, with its title."""
        return 1 + max(1, len(self._strips) if self.size.width else len(self._rows))

    @property
    def filter_text(self) -> str:
        return self._filter

    def filter_changed(self) -> None:
        """Take note of another filter. A list that is filtered elsewhere overrides this."""

    def heading(self) -> Line | None:
        """Return the line that stays above the rows while they scroll."""
        return None

    def listed(self) -> list[Row]:
        """Return the rows that pass the filter."""
        return [row for row in self._rows if row.mentions(self._filter.casefold())] if self._filter else [*self._rows]

    def lines_for(self, width: int) -> list[tuple[Hashable | None, Strip]]:
        """Lay the listed rows out for a width, as strips that each carry their row's key."""
        heading, rows = self.heading(), self.listed()
        lines = [(None, heading)] if heading and rows else []
        self._pinned = len(layout_line(heading, width)) if heading and rows else 0
        lines += [(row.key, each) for row in rows for each in row.lines]  # type: ignore[misc]
        lines = lines or [(None, line("Nothing matches." if self._filter else self.EMPTY, QUIET))]
        return [(key, strip) for key, each in lines for strip in layout_line(each, width)]

    def render_line(self, y: int) -> Strip:
        index = self._index_at(y)
        if index >= len(self._strips):
            return Strip.blank(self.size.width, self.rich_style)
        key, strip = self._strips[index]
        heads_its_row = key is not None and (not index or self._strips[index - 1][0] != key)
        if heads_its_row and key == self.cursor and (self.has_focus or not self.FOLLOWS):
            strip = strip.apply_style(Style(reverse=self.has_focus, underline=not self.has_focus))
        return strip.apply_style(self.rich_style)

    def move_cursor(self, key: Hashable | None) -> None:
        self.cursor = key
        if spots := [index for index, (own, _) in enumerate(self._strips) if own == key and key is not None]:
            top = spots[0] - self._pinned
            height = min(spots[-1] - top + 1, self.size.height)
            self.scroll_to_region(Region(0, top, 1, height), animate=False, immediate=True)
        self.refresh()
        self.post_message(self.CursorMoved())

    def action_step(self, by: int) -> None:
        keys = [row.key for row in self.listed() if row.key is not None]
        if not self.HAS_CURSOR or not keys:
            self.scroll_relative(y=by, animate=False)
        elif self.cursor in keys:
            self.move_cursor(keys[max(0, min(len(keys) - 1, keys.index(self.cursor) + by))])
        else:
            self.move_cursor(keys[-1 if self.FOLLOWS else 0])

    def action_filter(self) -> None:
        self._filtering = True
        self._label()

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape" and (self._filtering or self._filter):
            self._set_filter("", typing=False)
        elif self._filtering and event.key == "enter":
            self._set_filter(self._filter, typing=False)
            if self.HAS_CURSOR and self._filter and (rows := self.listed()) and all(r.key != self.cursor for r in rows):
                self.action_step(0)
        elif self._filtering and event.key == "backspace":
            self._set_filter(self._filter[:-1], typing=True)
        elif self._filtering and event.is_printable:
            self._set_filter(self._filter + (event.character or ""), typing=True)
        else:
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        if self._filtering:
            self._set_filter(self._filter + event.text, typing=True)

    def on_blur(self) -> None:
        """End a section's filter with its focus, since it would go on hiding rows from someone who has forgotten it."""
        if self._is_section and self._filter and self.is_left:
            self._set_filter("", typing=False)

    @property
    def is_in_use(self) -> bool:
        """Whether it has its screen's focus. Unlike `has_focus`, this holds under a question, and is never late."""
        return self.is_mounted and self.screen.focused is self

    @property
    def is_left(self) -> bool:
        """Whether the focus has gone to another pane, and not only to a question above or to another window."""
        return self.screen.focused not in (None, self)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if self.HAS_CURSOR and offset and (index := self._index_at(offset.y)) < len(self._strips):
            self.move_cursor(self._strips[index][0])

    def on_resize(self) -> None:
        self._lay_out()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._filtering, self._at_end = False, self._at_end or not _has_focus
        self._label()
        self.refresh()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._at_end = new_value >= self.max_scroll_y - 0.5

    def _index_at(self, y: int) -> int:
        return y if y < self._pinned else y + self.scroll_offset.y

    def _set_filter(self, text: str, *, typing: bool) -> None:
        self._filter, self._filtering = text, typing
        self.filter_changed()
        self._lay_out()
        self._label()

    def _label(self) -> None:
        self.set_title(*self._titled[0] if self._titled else ())
        if not self._is_section:  # A section's keys are in the status line.
            self.border_subtitle = safe_text(key_hints(self.KEYS)) if self.has_focus else ""

    def _lay_out(self) -> None:
        # One column is always left for the scroll bar, so that text does not reflow when it appears.
        if (width := self.size.width - 1) < 1:
            return
        following = self.FOLLOWS and self._at_end
        before, top, self._strips = self._strips, self.scroll_offset.y, self.lines_for(width)
        self.virtual_size = Size(width, len(self._strips))
        if following:
            self.scroll_end(animate=False, immediate=True, force=True)
            self._at_end = True
        if len(before) != len(self._strips):
            self.post_message(self.LengthChanged())
        if len(before) != len(self._strips) or top != self.scroll_offset.y:
            self.refresh()
            return
        if before[: self._pinned] != self._strips[: self._pinned]:
            self.refresh_lines(top, self._pinned)
        for index in range(top, min(len(before), top + self.size.height)):
            if before[index] != self._strips[index]:
                # Under another key, the next line may have become the head of its row.
                self.refresh_lines(index, 1 if before[index][0] == self._strips[index][0] else 2)


def key_hints(keys: dict[str, str]) -> str:
    """Word a table of keys as one line."""
    return " · ".join(f"{key} {does}" for key, does in keys.items())
