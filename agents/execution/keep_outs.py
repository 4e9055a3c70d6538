"""Cells that no robot may enter for now. They last until they are lifted, also over a restart."""

from collections.abc import Iterable
from typing import NamedTuple

from agents.journal_writer import JournalWriter
from grids.grid import Cell
from robots.core.message import Message, msg
from robots.site.model import Site

MOST_CELLS = 10_000


class SilentRobot(NamedTuple):
    """The floor that has been closed round a robot which is out of service and not heard."""

    zone: str
    cells: frozenset[Cell]
    added: frozenset[Cell]
    """Those that were open before."""


class KeepOuts:
    """Holds each zone's closed cells, and journals every change."""

    def __init__(self, site: Site, journal_writer: JournalWriter) -> None:
        self._site, self._journal_writer = site, journal_writer
        self.cells: dict[str, frozenset[Cell]] = {zone: frozenset() for zone in site.zones}
        for zone, cells in journal_writer.journal.keep_outs().items():
            if zone in self.cells:
                self.cells[zone] = frozenset(filter(site.zones[zone].grid.holds, cells))
        self.for_hazards: dict[str, frozenset[Cell]] = {zone: frozenset() for zone in site.zones}
        """The cells that are closed for a hazard and for nothing else, and so open again with its release."""
        self.silent: dict[str, SilentRobot] = {}
        for entry in journal_writer.journal.latest("keep_out"):
            if entry.ref in self.cells:
                self.for_hazards[entry.ref] = _cells(entry.detail.get("for_hazards", ()))
                for robot, (cells, added) in entry.detail.get("silent", {}).items():
                    if robot in site.robots:
                        self.silent[robot] = SilentRobot(entry.ref, _cells(cells), _cells(added))

    def add(self, zone: str, cells: Iterable[Cell], who: str, *, for_hazard: bool = False) -> Message:
        cells, grid = sorted(set(cells)), self._site.zones[zone].grid
        if outside := [cell for cell in cells if not grid.holds(cell)]:
            return msg("{cell} is off the map.", cell=outside[0])
        if not 0 < len(self.cells[zone].union(cells)) <= MOST_CELLS:
            return msg("A zone has 1 to {most} keep-out cells.", most=MOST_CELLS)
        for robot, own in self.silent.items():
            self.silent[robot] = own._replace(added=own.added.difference(cells)) if own.zone == zone else own
        marked = self.for_hazards[zone]
        self.for_hazards[zone] = marked | (set(cells) - self.cells[zone]) if for_hazard else marked.difference(cells)
        return self._set(zone, self.cells[zone].union(cells), who)

    def lift(self, zone: str, cells: Iterable[Cell], who: str) -> Message:
        """With no cells, all of the zone's but for those round a silent robot, which must be named."""
        if cells := set(cells):
            return self._set(zone, self.cells[zone] - cells, who)
        kept = {robot: own.cells & self.cells[zone] for robot, own in self.silent.items() if own.zone == zone}
        line = self._set(zone, frozenset[Cell]().union(*kept.values()), who)
        if robots := [robot for robot, own in kept.items() if own]:
            return msg("{line} That is where {robots} stood: lift it by its cells.", line=line, robots=robots)
        return line

    def close_round(self, robot: str, zone: str, cells: frozenset[Cell]) -> None:
        self.silent[robot] = SilentRobot(zone, cells, cells - self.cells[zone])
        self.for_hazards[zone] -= cells
        self._set(zone, self.cells[zone] | cells, robot)

    def open_round(self, robot: str) -> None:
        own = self.silent.pop(robot)
        others = (other.cells for other in self.silent.values() if other.zone == own.zone)
        self._set(own.zone, self.cells[own.zone] - own.added.difference(*others), robot)

    def _set(self, zone: str, cells: frozenset[Cell], who: str) -> Message:
        self.cells[zone], listed = cells, sorted(cells)
        self.for_hazards[zone] &= cells
        shown = listed if len(listed) <= 12 else msg("{count} cells", count=len(listed))
        line = msg("Keep-out in {zone}: {cells}.", zone=zone, cells=shown or msg("none"))
        silent = {name: [sorted(own.cells), sorted(own.added)] for name, own in self.silent.items() if own.zone == zone}
        detail = {"cells": listed, "for_hazards": sorted(self.for_hazards[zone]), "silent": silent}
        self._journal_writer.write("keep_out", who, line, None, zone, **detail)
        return line


def _cells(listed: Iterable[list[int]]) -> frozenset[Cell]:
    return frozenset((row, col) for row, col in listed)
