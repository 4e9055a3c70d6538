"""The panes of replay: the main screen's own without the keys that act, and the timeline."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import ClassVar

from textual import events
from textual.actions import SkipAction
from textual.binding import BindingType
from textual.message import Message

from console.protocol.events import FleetUpdate, Said
from console.protocol.replay import Timeline
from console.tui.drawing.glyphs import GlyphSet
from console.tui.drawing.lines import Row
from console.tui.drawing.timeline import time_of, timeline_cells
from console.tui.panes.alerts import AlertsPane
from console.tui.panes.conversation import ConversationPane
from console.tui.panes.fleet import FleetPane
from console.tui.panes.jobs import JobsPane
from console.tui.panes.map import MapPane
from console.tui.state import StationState
from console.tui.widgets.character_grid import CharacterGrid
from console.tui.widgets.messages import ShowHint
from console.tui.widgets.rows import Rows

NO_EDITS = "This is a replay: nothing is changed from here."
_READING: list[BindingType] = Rows.BINDINGS


class PastState(StationState):
    """What the panes take for the station's state. Its time stands still, and it never grows old."""

    @property
    def lost(self) -> str:
        return ""

    @property
    def now_s(self) -> float:
        return self.fleet.at_s if self.fleet else 0.0


class PastFleet(FleetPane, inherit_bindings=False):
    """The robots that are on record."""

    BINDINGS: ClassVar[list[BindingType]] = _READING
    EMPTY = "No robot is on record."

    def _draw(self) -> None:
        if not self._robots:
            self.set_title(self.SPEC.title)
            self.show([])
        super()._draw()


class PastAlerts(AlertsPane, inherit_bindings=False):
    """The alerts as they stood. Only live ones ring."""

    BINDINGS: ClassVar[list[BindingType]] = [*_READING, ("e,enter", "expand")]

    def _ring(self, fleet: FleetUpdate) -> None:
        pass


class PastJobs(JobsPane, inherit_bindings=False):
    """The jobs that were open. Its filter stays in the console."""

    BINDINGS: ClassVar[list[BindingType]] = _READING
    EMPTY = "No job was open."

    def filter_changed(self) -> None:
        pass

    def listed(self) -> list[Row]:
        return Rows.listed(self)


class PastConversation(ConversationPane):
    """The last lines that had been said."""

    EMPTY = "Nothing said is on record."

    def show_lines(self, lines: Sequence[Said]) -> None:
        if [*lines] != [*self._entries]:
            self._entries.clear()
            self._entries.extend(lines)
            self.redraw()


class PastMap(MapPane):
    """The map as it was. It can be looked at, and not edited."""

    def action_edit(self, key: str) -> None:
        self.post_message(ShowHint(NO_EDITS))

    def action_play(self) -> None:
        raise SkipAction


class TimelineBar(CharacterGrid, can_focus=True):
    """The timeline. A click on it goes to that time."""

    ALLOW_SELECT = False

    class Picked(Message):
        def __init__(self, at_s: float) -> None:
            super().__init__()
            self.at_s = at_s

    def __init__(self, glyphs: GlyphSet) -> None:
        super().__init__(id="timeline")
        self._glyphs = glyphs
        self._shown: tuple[Timeline, float, tzinfo | None] | None = None

    def show(self, timeline: Timeline, at_s: float, timezone: tzinfo | None) -> None:
        self._shown = timeline, at_s, timezone
        if self.size.area:
            self.show_cells(timeline_cells(timeline, at_s, self.size, timezone), self._glyphs.stand_ins)

    def on_resize(self) -> None:
        if self._shown:
            self.show(*self._shown)

    def on_click(self, event: events.Click) -> None:
        if self._shown and (offset := event.get_content_offset(self)) is not None:
            self.post_message(self.Picked(time_of(self._shown[0], offset.x, self.size.width)))
