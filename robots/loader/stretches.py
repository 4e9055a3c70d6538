"""Turns a zone's one-way and slow stretches into the cells that they cover."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import TypeVar

from backends.errors import InputError
from grids.frame import Position, heading_between, nearest_cell
from grids.grid import Cell, Grid
from robots.loader.lenient import numbered
from robots.loader.locations import cell_of
from robots.loader.mistakes import Mistakes
from robots.loader.schema import LocationTable, OneWayTable, StretchTable, ZoneTable
from robots.site.zone import Zone

MAX_STRETCH_CELLS = 1_000_000
"""The most cells that a zone's stretches of one kind may cover together."""
_TOLERANCE = 1e-6
S = TypeVar("S", bound=StretchTable)


def with_stretches(mistakes: Mistakes, zone: Zone, table: ZoneTable) -> Zone:
    """Give a zone, which has its places, the stretches of its table."""
    steps: dict[Cell, dict[Cell, str]] = {}
    for key, _, cells, ends in _covered(mistakes, f"zones.{zone.name}.one_way", table.one_way, zone):
        step, opposed = _step(*ends), dict[str, Cell]()
        for cell in cells:
            earlier = steps.setdefault(cell, {})
            opposed |= {name: cell for other, name in earlier.items() if step[0] * other[0] + step[1] * other[1] < 0}
            earlier.setdefault(step, key)
        for name, (row, col) in opposed.items():
            mistakes.add(key, f"it runs against {name} at ({row},{col})", "Move them apart, or narrow `width_m`.")
    limits = dict(zone.speed_limits_m_s)
    for _, slow, cells, _ in _covered(mistakes, f"zones.{zone.name}.slow", table.slow, zone):
        limits |= {cell: min(slow.speed_m_s, limits.get(cell, math.inf)) for cell in cells}
    return replace(zone, one_way={cell: _joined(own) for cell, own in steps.items()}, speed_limits_m_s=limits)


def stretch_cells(path: Path, key: str, stretch: StretchTable, zone: Zone) -> Iterator[Cell]:
    """Yield the cells that a stretch covers. Raises `InputError`."""
    start, end = (_position(path, f"{key}.{name}", location, zone) for name, location in stretch.ends.items())
    (top, bottom), (left, right) = (sorted(pair) for pair in zip(nearest_cell(start), nearest_cell(end), strict=True))
    if not isinstance(stretch, OneWayTable):
        return product(range(top, bottom + 1), range(left, right + 1))
    if (top, left) == (bottom, right):
        raise InputError(path, key, "it begins and ends in one cell, and so has no direction", "Move its ends apart.")
    return _strip(zone.grid, start, end, (stretch.width_m or 0) / zone.cell_m)


def _covered(
    mistakes: Mistakes, key: str, stretches: tuple[S, ...], zone: Zone
) -> Iterator[tuple[str, S, list[Cell], list[Position]]]:
    """Yield each sound stretch with its key, its cells and its ends."""
    room = MAX_STRETCH_CELLS
    for own_key, stretch in numbered(mistakes, key, stretches):
        ends, cells = [], []
        for name, location in stretch.ends.items():
            with mistakes.noted():
                ends.append(_position(mistakes.path, f"{own_key}.{name}", location, zone))
        named = (f"zones.{zone.name}.places.{location.place}" for location in stretch.ends.values())
        if len(ends) < 2 or any(map(mistakes.is_stand_in, named)):
            continue
        with mistakes.noted():
            cells = list(islice(stretch_cells(mistakes.path, own_key, stretch, zone), room + 1))
        if (room := room - len(cells)) < 0:
            cause = f"the stretches cover more than the limit of {MAX_STRETCH_CELLS:,} cells"
            mistakes.add(own_key, cause, "Give the zone a larger `cell_m`.")
            return
        yield own_key, stretch, cells, ends


def _position(path: Path, key: str, location: LocationTable, zone: Zone) -> Position:
    cell = cell_of(path, key, location, zone)
    return (
        cell if location.x_m is None or location.y_m is None else zone.frame.to_position((location.x_m, location.y_m))
    )


def _strip(grid: Grid, start: Position, end: Position, width: float) -> Iterator[Cell]:
    """Yield the cells of the line between two ends, and those whose centres are within the strip of that width."""
    length = math.dist(start, end)
    down, right = (end[0] - start[0]) / length, (end[1] - start[1]) / length
    # Half of a cell's extent along the line or across it. A strip this wide has no gaps, even on a slant.
    touch = (abs(down) + abs(right)) / 2
    half = max(width / 2, touch)
    rows = range(
        max(0, math.floor(min(start[0], end[0]) - half)), min(grid.rows, math.ceil(max(start[0], end[0]) + half) + 1)
    )
    for row in rows:
        offset = row - start[0]
        along = _solved(offset * down, right, -touch, length + touch)
        across = _solved(offset * right, -down, -half, half)
        first, last = start[1] + max(along[0], across[0]), start[1] + min(along[1], across[1])
        if first <= last:
            yield from ((row, col) for col in range(max(0, math.ceil(first)), min(grid.cols, math.floor(last) + 1)))


def _solved(base: float, slope: float, least: float, most: float) -> tuple[float, float]:
    """Return the range of x in which `base + slope * x` lies from `least` up to, but not including, `most`."""
    least, most = least - _TOLERANCE - base, most - _TOLERANCE - base
    if abs(slope) < _TOLERANCE**2:
        return (-math.inf, math.inf) if least <= 0 <= most else (math.inf, -math.inf)
    return min(least / slope, most / slope), max(least / slope, most / slope)


def _step(start: Position, end: Position) -> Cell:
    """Return the nearest of the eight directions, in rows and columns."""
    bearing = math.radians(round(heading_between(start, end) / 45) * 45)
    return -round(math.sin(bearing)), round(math.cos(bearing))


def _joined(steps: Iterable[Cell]) -> Cell:
    """Return the direction of a cell in which stretches meet: the one that forbids going against any of them."""
    down, right = map(sum, zip(*steps, strict=True))
    return (down > 0) - (down < 0), (right > 0) - (right < 0)
