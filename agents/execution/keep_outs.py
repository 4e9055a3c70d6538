"""Closed areas: cells that no robot may enter. Each lasts until it is opened or expires, also over a restart."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from itertools import count
from typing import Literal

from agents.journal_writer import STATION, JournalWriter
from agents.safety.card_text import span
from grids.frame import Frame, Pose
from grids.grid import Cell
from memory.journal import Entry
from robots.core.clock import Clock
from robots.core.message import Message, msg
from robots.core.text import plain, redact
from robots.site.model import Site
from robots.site.zone import Zone

MOST_CELLS = 10_000
MOST_AREAS = 200
MOST_OVERLAPPING_CELLS = 4 * MOST_CELLS
"""The sum over a zone's areas, all of which each of its journal entries holds."""
MOST_REASON = 200
LONGEST_DAYS = 30
_REASONS = {"hazard": "a hazard", "blocked": "found blocked", "silent": "a silent robot stood here"}


@dataclass(frozen=True)
class ClosedArea:
    """Cells that were closed together. A cell is open once no area covers it."""

    id: int
    zone: str
    cells: frozenset[Cell]
    by: str
    reason: str = ""
    until_s: float | None = None
    cause: Literal["order", "hazard", "blocked", "silent"] = "order"
    """The area of a silent robot is `by` that robot. It is kept with no cells too, until the robot is heard."""


class KeepOuts:
    """Holds the closed areas, and journals every change. Only the station's loop calls it."""

    def __init__(self, site: Site, journal_writer: JournalWriter, clock: Clock) -> None:
        self._site, self._journal_writer, self._clock, self._ids = site, journal_writer, clock, count(1)
        self.areas: dict[int, ClosedArea] = {}
        self.cells: dict[str, frozenset[Cell]] = {}
        """By zone, the cells of all its areas."""
        self.silent: dict[str, ClosedArea] = {}
        """The area round each robot that is out of service and not heard."""
        self.take_up(site)

    def take_up(self, site: Site) -> None:
        """Follow the site's zones. A zone that is new gets the areas that the journal has for it."""
        before, self._site, new = self._site, site, site.zones.keys() - self.cells.keys()
        kept = (area for area in self.areas.values() if area.zone in site.zones)
        areas = [self._in_place(area, _measures(before.zones[area.zone])) for area in kept]
        for entry in self._journal_writer.journal.latest("keep_out") if new else ():
            restored = self._restored(entry) if entry.ref in new else ()
            areas += (self._in_place(area, entry.detail.get("measures")) for area in restored)
        self.areas = {}
        for area in areas:
            has_left = area.cause == "silent" and area.by not in site.robots_in(area.zone)
            cells = frozenset(filter(site.zones[area.zone].grid.holds, area.cells))
            self._put(replace(area, cells=cells, cause="order" if has_left else area.cause))
        for zone in self.cells.keys() - site.zones.keys():
            del self.cells[zone]
        for zone in site.zones:
            self._index(zone)

    def add(self, zone: str, cells: Iterable[Cell], who: str, reason: str = "", for_s: float | None = None) -> Message:
        """Close an area, and return the reply, which may be a refusal."""
        cells, reason = frozenset(cells), " ".join(plain(redact(reason)).split()).rstrip(". ")
        if refusal := self._refusal(zone, cells, reason, for_s):
            return refusal
        until_s = None if for_s is None else self._clock.now() + for_s
        self._put(ClosedArea(next(self._ids), zone, cells, who, reason, until_s))
        terms = [msg("Reason: {reason}.", reason=reason)] * bool(reason)
        terms += [msg("It opens again in {time}.", time=span(for_s))] if for_s else []
        return self._write(zone, who, *terms)

    def lift(self, zone: str, cells: Iterable[Cell], who: str) -> Message:
        """Open these cells in every area. With none, open all areas but those of silent robots, which must be named."""
        if cells := frozenset(cells):
            self._take_from(self._of(zone), cells)
            return self._write(zone, who)
        self._take_from([area for area in self._of(zone) if area.cause != "silent"], self.cells[zone])
        line = self._write(zone, who)
        if robots := [area.by for area in self._of(zone) if area.cells]:
            return msg("{line} That is where {robots} stood: lift it by its cells.", line=line, robots=robots)
        return line

    def lift_area(self, zone: str, number: int, who: str) -> Message:
        if (area := self.areas.get(number)) is None or area.zone != zone:
            return msg("That area is no longer closed.")
        self._take_from([area], area.cells)
        return self._write(zone, who)

    def expire(self) -> list[Message]:
        """Open the areas whose time is up, and return a line for each."""
        now_s, lines = self._clock.now(), []
        for area in [area for area in self.areas.values() if area.until_s is not None and now_s >= area.until_s]:
            del self.areas[area.id]
            what = area.reason or _named(area.cells)
            expired = msg("The time is up for the area that {who} closed ({what}).", who=area.by, what=what)
            lines.append(self._write(area.zone, STATION, expired))
        return lines

    def close_for(self, cause: Literal["hazard", "blocked"], zone: str, cells: Iterable[Cell], who: str) -> None:
        """Add cells to the one area that a zone has for its hazards, or for what a robot has found blocked."""
        same = (area for area in self._of(zone) if (area.cause, area.by) == (cause, who))
        area = next(same, None) or ClosedArea(next(self._ids), zone, frozenset(), who, _REASONS[cause], cause=cause)
        self._put(replace(area, cells=area.cells.union(filter(self._site.zones[zone].grid.holds, cells))))
        self._write(zone, who)

    def lift_for_hazard(self, zone: str, cells: Iterable[Cell], who: str) -> int:
        """End a hazard's claim on these cells, and return how many are open by that."""
        before, cells = self.cells[zone], frozenset(cells)
        if areas := [area for area in self._of(zone) if area.cause == "hazard" and area.cells & cells]:
            self._take_from(areas, cells)
            self._write(zone, who)
        return len(before - self.cells[zone])

    def close_round(self, robot: str, zone: str, cells: frozenset[Cell]) -> None:
        self._put(ClosedArea(next(self._ids), zone, cells, robot, _REASONS["silent"], cause="silent"))
        self._write(zone, robot)

    def open_round(self, robot: str) -> None:
        area = self.areas.pop(self.silent[robot].id)
        self._write(area.zone, robot)

    def _refusal(self, zone: str, cells: frozenset[Cell], reason: str, for_s: float | None) -> Message | None:
        others = self._of(zone)
        if outside := [cell for cell in cells if not self._site.zones[zone].grid.holds(cell)]:
            return msg("{cell} is off the map.", cell=min(outside))
        if not cells or len(self.cells[zone] | cells) > MOST_CELLS:
            return msg("A zone has 1 to {most} keep-out cells.", most=MOST_CELLS)
        if len(others) >= MOST_AREAS or len(cells) + sum(len(area.cells) for area in others) > MOST_OVERLAPPING_CELLS:
            return msg("{zone} has too many closed areas. Open some first.", zone=zone)
        if len(reason) > MOST_REASON:
            return msg("A reason has at most {most} characters.", most=MOST_REASON)
        if for_s is not None and not 1 <= for_s <= LONGEST_DAYS * 86_400:
            return msg("An area is closed for 1 s to {days} days, or until it is opened.", days=LONGEST_DAYS)
        return None

    def _in_place(self, area: ClosedArea, measures: list[float] | None) -> ClosedArea:
        """Keep an area on its piece of floor, if it was closed on a measured map with other cells."""
        zone = self._site.zones[area.zone]
        if not (measures and zone.is_measured) or measures == _measures(zone):
            return area
        rows, cell_m, *origin = measures
        frame = Frame(int(rows), cell_m, Pose(*origin))
        return replace(
            area, cells=frozenset(over for cell in area.cells for over in zone.frame.cells_over(frame, cell))
        )

    def _of(self, zone: str) -> list[ClosedArea]:
        return [area for area in self.areas.values() if area.zone == zone]

    def _put(self, area: ClosedArea) -> None:
        if area.cells or area.cause == "silent":
            self.areas[area.id] = area
        else:
            self.areas.pop(area.id, None)

    def _take_from(self, areas: Iterable[ClosedArea], cells: frozenset[Cell]) -> None:
        for area in areas:
            self._put(replace(area, cells=area.cells - cells))

    def _index(self, zone: str) -> None:
        # Others tell a change by the set's identity.
        if (cells := frozenset[Cell]().union(*(area.cells for area in self._of(zone)))) != self.cells.get(zone):
            self.cells[zone] = cells
        self.silent = {area.by: area for area in self.areas.values() if area.cause == "silent"}

    def _write(self, zone: str, who: str, *remarks: Message) -> Message:
        """Journal all of a zone's areas, so that its newest entry restores them. Return the entry's text."""
        self._index(zone)
        line = msg("Keep-out in {zone}: {cells}.", zone=zone, cells=_named(self.cells[zone]))
        for remark in remarks:
            line = msg("{why} {what}", why=line, what=remark)
        correction_s = self._clock.correction_s()
        areas = [
            {"cells": sorted(a.cells), "by": a.by, "reason": a.reason, "cause": a.cause}
            | {"until_s": a.until_s and a.until_s + correction_s}
            for a in self._of(zone)
        ]
        cells, measures = sorted(self.cells[zone]), _measures(self._site.zones[zone])
        self._journal_writer.write("keep_out", who, line, None, zone, cells=cells, areas=areas, measures=measures)
        return line

    def _restored(self, entry: Entry) -> Iterator[ClosedArea]:
        zone, detail = str(entry.ref), entry.detail
        for area in detail.get("areas", ()):
            until_s = area["until_s"] and area["until_s"] - self._clock.correction_s()
            yield ClosedArea(
                next(self._ids), zone, _cells(area["cells"]), area["by"], area["reason"], until_s, area["cause"]
            )
        if "areas" not in detail:  # Stores of schema 3 and 4 list a zone's cells, and which of them have a cause.
            for_hazards, rest = _cells(detail.get("for_hazards", ())), _cells(detail["cells"])
            yield ClosedArea(next(self._ids), zone, for_hazards, STATION, _REASONS["hazard"], cause="hazard")
            for robot, (cells, added) in detail.get("silent", {}).items():
                own, rest = _cells(cells) & _cells(detail["cells"]), rest - _cells(added)
                yield ClosedArea(next(self._ids), zone, own, robot, _REASONS["silent"], cause="silent")
            yield ClosedArea(next(self._ids), zone, rest - for_hazards, entry.who)


def _measures(zone: Zone) -> list[float] | None:
    return [zone.grid.rows, zone.cell_m, *astuple(zone.origin)] if zone.is_measured else None


def _named(cells: frozenset[Cell]) -> object:
    return msg("{count} cells", count=len(cells)) if len(cells) > 12 else sorted(cells) or msg("none")


def _cells(listed: Iterable[list[int]]) -> frozenset[Cell]:
    return frozenset((row, col) for row, col in listed)
