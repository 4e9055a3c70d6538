"""Cells that no robot may enter for now. They last until they are lifted, also over a restart."""

from collections.abc import Iterable

from agents.journal_writer import JournalWriter
from grids.grid import Cell
from robots.core.message import Message, msg
from robots.site.model import Site

MOST_CELLS = 10_000


class KeepOuts:
    def __init__(self, site: Site, journal_writer: JournalWriter) -> None:
        self._site, self._journal_writer = site, journal_writer
        self.cells: dict[str, frozenset[Cell]] = {zone: frozenset() for zone in site.zones}
        for zone, cells in journal_writer.journal.keep_outs().items():
            if zone in self.cells:
                self.cells[zone] = frozenset(filter(site.zones[zone].grid.holds, cells))
        self.for_hazards: dict[str, frozenset[Cell]] = {zone: frozenset() for zone in site.zones}
        """The cells that are closed for a hazard and for nothing else, and so open again with its release."""
        for entry in journal_writer.journal.latest("keep_out"):
            if entry.ref in self.cells:
                self.for_hazards[entry.ref] = frozenset((row, col) for row, col in entry.detail.get("for_hazards", ()))

    def add(self, zone: str, cells: Iterable[Cell], who: str, *, for_hazard: bool = False) -> Message:
        cells, grid = sorted(set(cells)), self._site.zones[zone].grid
        if outside := [cell for cell in cells if not grid.holds(cell)]:
            return msg("{cell} is off the map.", cell=outside[0])
        if not 0 < len(self.cells[zone].union(cells)) <= MOST_CELLS:
            return msg("A zone has 1 to {most} keep-out cells.", most=MOST_CELLS)
        marked = self.for_hazards[zone]
        self.for_hazards[zone] = marked | (set(cells) - self.cells[zone]) if for_hazard else marked.difference(cells)
        return self._set(zone, self.cells[zone].union(cells), who)

    def lift(self, zone: str, cells: Iterable[Cell], who: str) -> Message:
        """With no cells, all of the zone's."""
        cells = set(cells) or set(self.cells[zone])
        return self._set(zone, self.cells[zone] - cells, who)

    def _set(self, zone: str, cells: frozenset[Cell], who: str) -> Message:
        self.cells[zone], listed = cells, sorted(cells)
        self.for_hazards[zone] &= cells
        shown = listed if len(listed) <= 12 else msg("{count} cells", count=len(listed))
        line = msg("Keep-out in {zone}: {cells}.", zone=zone, cells=shown or msg("none"))
        self._journal_writer.write(
            "keep_out", who, line, ref=zone, cells=listed, for_hazards=sorted(self.for_hazards[zone])
        )
        return line
