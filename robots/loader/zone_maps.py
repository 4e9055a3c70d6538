"""Reads the files that make up a zone's floor: its map, its layout and its masks."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from backends.errors import InputError
from grids.formats.layout_grid import map_of, with_layout
from grids.formats.load import DEFAULT_CELL_M, fitted, load_layout, load_map
from grids.formats.model import Map
from grids.grid import Cell, Grid
from grids.route_graph import StopUse
from robots.loader.mistakes import Mistakes
from robots.loader.places import layout_places
from robots.loader.schema import ZoneTable
from robots.site.zone import Place, Zone

FILE_KEYS = ("map", "layout", "keepout_mask", "speed_mask", "workspace")
"""The keys of a zone that name a file."""
_SCALE_KEYS = ("speed_mask_base", "speed_mask_multiplier")
_PERCENT_SCALE = (100.0, -1.0)
"""The base and the multiplier of Nav2's own example: the darker, the slower."""


@dataclass(frozen=True)
class ZoneMap:
    """A zone's floor as its files give it."""

    fitted: Map
    """The map in the zone's cells, with its obstacles grown by the robots' radius."""
    files: tuple[Path, ...]
    drawn: Map | None = None
    """The map at its own resolution."""
    speed_limits_m_s: Mapping[Cell, float] = field(default_factory=dict)
    unmasked: Grid | None = None

    def zone(self, name: str) -> tuple[Zone, dict[str, StopUse]]:
        """Make a zone that has nothing from the site file yet, and say what each of its places is for."""
        floor, cell_m = self.fitted, self.fitted.cell_m or DEFAULT_CELL_M
        places = {label: Place(label, cell, checkpoint=True) for label, cell in floor.checkpoints.items()}
        uses: dict[str, StopUse] = {}
        if floor.graph:
            places, uses = layout_places(floor.graph, floor.frame)
        drawn = self.drawn if self.drawn and not self.drawn.blank and self.drawn.grid != floor.grid else None
        checkpoints = (f"the map's {len(floor.checkpoints)} checkpoints",) * bool(floor.checkpoints)
        zone = Zone(
            name,
            floor.grid,
            cell_m,
            places,
            origin=floor.origin,
            graph=floor.graph,
            speed_limits_m_s=self.speed_limits_m_s,
            outline=drawn.grid if drawn else None,
            outline_m=(drawn.cell_m or cell_m) if drawn else 0.0,
            unmasked=self.unmasked,
            is_measured=bool(floor.graph or (self.drawn and self.drawn.cell_m)),
            unused=(*((*floor.graph.unused, *checkpoints) if floor.graph else ()), *floor.unused),
        )
        return zone, uses


def read_zone_map(mistakes: Mistakes, name: str, table: ZoneTable, top_speed_m_s: float) -> ZoneMap | None:
    """Read a zone's files. A limit in percent is one of `top_speed_m_s`. Mistakes are noted, and may leave no floor."""
    key, files = f"zones.{name}", dict[str, Path]()
    for own in FILE_KEYS:
        with mistakes.noted():
            if (given := getattr(table, own)) is not None:
                files[own] = named_file(mistakes.path, f"{key}.{own}", given)
    if table.map is None and table.layout is None:
        mistakes.add(f"{key}.map", "it is missing", "Add `map`, or a `layout`.")
    scale = _speed_scale(mistakes, key, table)
    if not (read := _floor(mistakes, key, table, files)):
        return None
    floor, drawn = read
    limits: dict[Cell, float] = {}
    unmasked = floor.grid if "keepout_mask" in files else None
    if "keepout_mask" in files or "speed_mask" in files:
        from grids.formats.masks import speed_limits, with_keepout

        with mistakes.noted():
            floor = with_keepout(floor, files["keepout_mask"]) if "keepout_mask" in files else floor
        with mistakes.noted():
            if "speed_mask" in files and scale:
                limits = speed_limits(
                    floor,
                    files["speed_mask"],
                    percent=table.speed_mask_type == "percent",
                    base=scale[0],
                    multiplier=scale[1],
                    top_speed_m_s=top_speed_m_s,
                )
    if floor.graph:
        floor = replace(floor, graph=floor.graph.at_top_speed(top_speed_m_s))
    return ZoneMap(floor, (*files.values(), *_images(files, drawn)), drawn, limits, unmasked)


def named_file(site: Path, key: str, name: str) -> Path:
    """Return the file that a key of the site file names. Raises `InputError` if there is none."""
    path = site.parent / name.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113  (`Path.is_file` raises if the name is too long)
        raise InputError(site, key, f"there is no file {path}", "Give its path, relative to the site file.")
    return path


def _floor(mistakes: Mistakes, key: str, table: ZoneTable, files: Mapping[str, Path]) -> tuple[Map, Map] | None:
    """Return the fitted map with its layout, and the map as its file has it."""
    drawn = graph = None
    with mistakes.noted():
        graph = load_layout(files["layout"], table.level) if "layout" in files else None
    with mistakes.noted():
        if "map" in files:
            drawn = load_map(files["map"], table.level if table.layout is None else None)
        elif graph and table.map is None:
            drawn = map_of(graph)
    if drawn is None:
        return None
    if drawn.graph and table.map and table.layout:
        mistakes.add(f"{key}.map", "it is a layout, and the zone has one in `layout`", "Keep one of them.")
        return None
    try:
        floor = fitted(drawn, table.cell_m, table.robot_radius_m)
    except ValueError as error:
        mistakes.add(f"{key}.cell_m", str(error), "Change `cell_m` or `robot_radius_m`.")
        return None
    if table.layout is None or table.map is None:
        return floor, drawn
    try:
        return (with_layout(floor, graph), drawn) if graph else None
    except ValueError as error:
        mistakes.add(f"{key}.layout", str(error), "Give the map that it was drawn on, or leave `map` out.")
        return None


def _speed_scale(mistakes: Mistakes, key: str, table: ZoneTable) -> tuple[float, float] | None:
    """Return the speed mask's base and multiplier, if they are known."""
    if table.speed_mask is None:
        given = sorted(table.model_fields_set & {"speed_mask_type", *_SCALE_KEYS})
        if given and not mistakes.is_unread(f"{key}.speed_mask"):
            mistakes.add(f"{key}.{given[0]}", "the zone has no `speed_mask`", "Add one, or remove the key.")
        return None
    if any(mistakes.is_unread(f"{key}.{own}") for own in ("speed_mask_type", *_SCALE_KEYS)):
        return None
    base, multiplier = table.speed_mask_base, table.speed_mask_multiplier
    if table.speed_mask_type == "percent":
        return _PERCENT_SCALE[0] if base is None else base, _PERCENT_SCALE[1] if multiplier is None else multiplier
    for own in (own for own in _SCALE_KEYS if getattr(table, own) is None):
        mistakes.add(f"{key}.{own}", "it is missing", "Copy it from the parameters of Nav2's filter info server.")
    return None if base is None or multiplier is None else (base, multiplier)


def _images(files: Mapping[str, Path], drawn: Map) -> Iterator[Path]:
    """Yield the images of the ROS maps among a zone's files."""
    for own, path in files.items():
        if own.endswith("_mask") or (own == "map" and drawn.cell_m and not drawn.graph):
            from grids.formats.ros import image_of

            with suppress(InputError):
                yield image_of(path)
