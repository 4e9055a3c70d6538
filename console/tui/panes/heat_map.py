"""The figures' map: where robots waited, and where incidents were."""

from dataclasses import replace

from console.protocol.comparison import Tables
from console.protocol.figures import Table, duration_text
from console.protocol.zones import ZoneView
from console.tui.drawing.figures import mark_incidents, shade
from console.tui.drawing.glyphs import GlyphSet
from console.tui.drawing.lines import ALARM, QUIET, Span, safe_text
from console.tui.drawing.zone_map import MapContents, draw_contents
from console.tui.panes.map_navigation import MapNavigation
from console.tui.widgets.character_grid import CharacterGrid
from grids.grid import Cell

WAITS, INCIDENTS = ("waits_by_cell", "in_traffic_s"), ("failures_by_cell", "incidents")
"""The figure and the column of each."""


class HeatMap(CharacterGrid):
    """One zone, whole. It is shaded by waits with the incidents marked on it, or else by incidents."""

    ALLOW_SELECT = False

    def __init__(self, glyphs: GlyphSet) -> None:
        super().__init__(id="heat")
        self._glyphs = glyphs
        self._navigation: MapNavigation | None = None
        self._tables: Tables = {}
        self._of_incidents = False

    def show(self, zone: ZoneView, tables: Tables) -> None:
        if self._navigation is None or self._navigation.zone != zone:
            self._navigation = MapNavigation(zone)
        self._tables = tables
        self._draw()

    def toggle(self) -> None:
        self._of_incidents = not self._of_incidents
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        if (navigation := self._navigation) is None or not self.size.area:
            return
        navigation.size, zone = self.size, navigation.zone
        canvas = navigation.canvas(self._glyphs, ())
        waits, incidents = (amounts(self._tables[name], column, zone.name) for name, column in (WAITS, INCIDENTS))
        key: list[Span]
        if self._of_incidents:
            key = shade(canvas, incidents, lambda count: f"{count:.0f}") or [(" none ", QUIET)]
        else:
            key = shade(canvas, waits, duration_text) or [(" none ", QUIET)]
            key += [(" ✗", ALARM), (" incident ", QUIET)] * bool(incidents)
            mark_incidents(canvas, incidents)
        # A place's name must keep clear of the heat, and its mark must not hide it.
        marked = {
            (y, x): cell for y, row in enumerate(canvas.cells) for x, cell in enumerate(row) if canvas.is_taken((y, x))
        }
        draw_contents(canvas, replace(zone, stacks={}), MapContents())
        for spot, (mark, style) in marked.items():
            canvas.write(spot, mark, style)
        self.show_cells(canvas.cells, self._glyphs.stand_ins)
        self.border_title = safe_text(
            f" {'Incidents' if self._of_incidents else 'Waits in traffic'}: {zone.name} ", *key
        )


def amounts(table: Table, column: str, zone: str) -> dict[Cell, float]:
    """Sum a column by the cells of one zone. What has no known cell is left out."""
    found: dict[Cell, float] = {}
    for record in table.records():
        row, col, amount = record["row"], record["col"], record[column]
        if record["zone"] == zone and isinstance(row, int) and isinstance(col, int) and amount:
            found[row, col] = found.get((row, col), 0.0) + float(amount)
    return found
