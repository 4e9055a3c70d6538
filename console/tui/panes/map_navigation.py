"""Where the person is looking on one zone's map: the view, and the cursor."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from console.protocol.zones import ZoneView
from console.tui.drawing.canvas import Canvas
from console.tui.drawing.glyphs import GlyphSet
from console.tui.drawing.viewport import TALL, Spot, Viewport
from grids.frame import Position, nearest_cell
from grids.grid import Cell

if TYPE_CHECKING:
    from console.tui.drawing.floor import Floor

ZOOM_STEP = 1.5
LARGEST_SCALE, MOST_COLUMNS_A_METRE = 8.0, 20.0
"""Zooming in ends at whichever of these shows more detail."""
_CURSOR_MARGIN, _FOLLOWING_MARGIN = 0.1, 0.2


class MapNavigation:
    """The view of a zone and the cursor on it. The floor is drawn again only when the view or the floor changes."""

    def __init__(self, zone: ZoneView) -> None:
        self.floor = _floor_of(zone)
        self.cursor: Cell | None = None
        self.size = (1, 1)
        self._view: Viewport | None = None
        self._drawn: tuple[object, Canvas] | None = None

    @property
    def zone(self) -> ZoneView:
        return self.floor.zone

    @property
    def shows_all(self) -> bool:
        return self._view is None

    @property
    def view(self) -> Viewport:
        if self._view and (self._view.width, self._view.height) != self.size:
            self._view = self._view.resized(*self.size).within(self.floor.extent)
        return self._view or Viewport.fitted(self.floor.extent, *self.size)

    def change_zone(self, zone: ZoneView) -> None:
        """Take up an edited zone. The view and the cursor stay, unless its cells are others now."""
        if zone != self.zone:
            if (zone.frame, len(zone.rows[0])) != (self.zone.frame, self.floor.cols):
                self._view = self.cursor = None
            self.floor, self._drawn = _floor_of(zone), None

    def canvas(self, glyphs: GlyphSet, closed: Sequence[Cell]) -> Canvas:
        """Return a new canvas with the floor on it."""
        wanted = self.view, glyphs.name, closed
        if self._drawn is None or self._drawn[0] != wanted:
            self._drawn = wanted, self.floor.draw(self.view, glyphs, closed)
        return self._drawn[1].copy()

    def sees(self, position: Position | None) -> bool:
        return position is not None and self.view.holds(self.view.spot(position))

    def fit(self) -> None:
        self._view = None

    def pan(self, down: int, right: int) -> None:
        if self._view:
            self._view = self.view.within(self.floor.extent, down, right)

    def zoom(self, steps: int, fixed: Position | None = None) -> None:
        """Zoom in or out about a position, or about the middle. It never zooms out further than the whole map."""
        view, whole = self.view, Viewport.fitted(self.floor.extent, *self.size).scale
        largest = max(LARGEST_SCALE, MOST_COLUMNS_A_METRE * self.zone.cell_m, whole * ZOOM_STEP)
        scale = min(view.scale * ZOOM_STEP**steps, largest)
        zoomed = view.zoomed(scale, fixed or view.position(view.middle))
        self._view = zoomed.within(self.floor.extent) if scale > whole * 1.01 else None

    def keep_in_view(self, position: Position) -> None:
        """Centre the view on a position that has come near its edge. Following it by steps would redraw every frame."""
        if self._view and self.view.showing(position, _FOLLOWING_MARGIN) != self.view:
            self.pan(*self.view.towards(position))

    def point_at(self, position: Position, *, scroll: bool = True) -> None:
        """Put the cursor on the nearest cell of the floor, and bring that into view."""
        (top, left), (bottom, right) = self.floor.extent
        row, col = nearest_cell((min(max(position[0], top), bottom - 0.01), min(max(position[1], left), right - 0.01)))
        self.cursor = min(max(row, 0), self.floor.rows - 1), min(max(col, 0), self.floor.cols - 1)
        if self._view and scroll:
            self._view = self.view.showing(self.cursor, _CURSOR_MARGIN).within(self.floor.extent)

    def step(self, down: int, right: int) -> None:
        """Move the cursor by cells, or by characters where a character holds several cells."""
        if self.cursor:
            view, (row, col) = self.view, self.cursor
            y, x = view.spot(self.cursor)
            far_row, far_col = view.cell((y + down, x + right))
            row = far_row if down and view.scale < TALL else row + down
            self.point_at((row, far_col if right and view.scale < 1 else col + right))

    def nearest(self, spot: Spot, positions: Sequence[Position], reach: int) -> Position | None:
        """Return the position that is drawn nearest to a character, on its line and within so many columns."""
        view = self.view
        gaps = (
            (abs(x - spot[1]), position) for position in positions for y, x in [view.spot(position)] if y == spot[0]
        )
        gap, position = min(gaps, default=(0, None))
        return position if gap <= reach else None


def _floor_of(zone: ZoneView) -> "Floor":
    from console.tui.drawing.floor import Floor  # It imports numpy, which must not delay the first frame.

    return Floor(zone)
