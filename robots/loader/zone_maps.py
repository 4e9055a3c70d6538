"""Reads the files that make up a zone's floor."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from backends.errors import InputError
from grids.formats.load import DEFAULT_CELL_M, fitted, load_map
from grids.formats.model import Map
from robots.loader.mistakes import Mistakes
from robots.loader.schema import Use, ZoneTable
from robots.site.zone import Place, Zone


@dataclass(frozen=True)
class ZoneMap:
    """A zone's floor as its files give it."""

    fitted: Map
    """The map in the zone's cells, with its obstacles grown by the robots' radius."""
    files: tuple[Path, ...]
    drawn: Map | None = None
    """The map at its own resolution."""
    uses: Mapping[str, Use] = field(default_factory=dict)
    """What the places that came with it are for."""

    def zone(self, name: str) -> Zone:
        """Make a zone that has nothing from the site file yet."""
        floor, cell_m = self.fitted, self.fitted.cell_m or DEFAULT_CELL_M
        places = {label: Place(label, cell, checkpoint=True) for label, cell in floor.checkpoints.items()}
        drawn = self.drawn if self.drawn and self.drawn.grid != floor.grid else None
        outline, outline_m = (drawn.grid, drawn.cell_m or cell_m) if drawn else (None, 0.0)
        return Zone(name, floor.grid, cell_m, places, origin=floor.origin, outline=outline, outline_m=outline_m)


def read_zone_map(mistakes: Mistakes, name: str, table: ZoneTable) -> ZoneMap | None:
    """Read a zone's map. Raises `InputError`."""
    key = f"zones.{name}"
    if table.map is None:
        raise InputError(mistakes.path, f"{key}.map", "it is missing", "Add `map`.")
    path = named_file(mistakes.path, f"{key}.map", table.map)
    drawn = load_map(path)
    try:
        return ZoneMap(fitted(drawn, table.cell_m, table.robot_radius_m), (path,), drawn)
    except ValueError as error:
        raise InputError(mistakes.path, f"{key}.cell_m", str(error)) from None


def named_file(site: Path, key: str, name: str) -> Path:
    """Return the file that a key of the site file names. Raises `InputError` if there is none."""
    path = site.parent / name.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113  (`Path.is_file` raises if the name is too long)
        raise InputError(site, key, f"there is no file {path}", "Give its path, relative to the site file.")
    return path
