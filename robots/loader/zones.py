"""Builds a zone from its table: its map or its workspace, its places, and the fixtures that kinds add."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from backends.errors import InputError
from grids.formats.load import DEFAULT_CELL_M, fitted, load_map
from grids.formats.model import Map
from grids.grid import Cell, Grid
from robots.core.workspace import Layout
from robots.loader.plugins import kind_names, load_kind
from robots.loader.schema import CheckedFile, ZoneTable
from robots.site.robot import SIMULATED, Kind
from robots.site.tomlfile import known_name
from robots.site.zone import REAL_CLEARANCE_M, USUAL_RADIUS_M, Fixture, Place, Zone

CELLS_ACROSS = 24


def build_zone(file: CheckedFile, name: str) -> tuple[Zone, Map]:
    """Build a zone, and return it with the map that it came from. Raises `InputError`."""
    path, table, key = file.path, file.tables.zones[name], f"zones.{name}"
    kinds = {
        robot: load_kind(known_name(path, f"robots.{robot}.kind", own.kind, "robot kind", kind_names()))
        for robot, own in file.tables.robots.items()
        if own.zone.casefold() == name.casefold()
    }
    layout = _read_layout(path, name, table, kinds)
    floor = _map(path, name, table, layout)
    places = {label: Place(label, cell, checkpoint=True) for label, cell in floor.checkpoints.items()}
    for label, named in table.places.items():
        places[label] = Place(label, named.cell, named.aliases, checkpoint=label in floor.checkpoints)
    check_distinct(path, ((f"{key}.places.{place.name}", (place.name, *place.aliases)) for place in places.values()))
    zone = Zone(name, floor.grid, floor.cell_m or DEFAULT_CELL_M, places, (), table.aliases, floor.origin, layout)
    for section, given in file.zone_tables(name):
        zone = _with_fixture(path, zone, section.key, section.build(path, given, zone))
    for place in places.values():
        check_free(path, f"{key}.places.{place.name}", place.cell, zone.grid)
    for section_key, fixture in zone.fixtures.items():
        for stack in fixture.stacks:
            check_free(path, f"{key}.{section_key}.approach", stack.approach, zone.grid)
    chargers, parking = (
        tuple(dict.fromkeys(known_name(path, f"{key}.{use}", place, "place", places) for place in names))
        for use, names in (("charger", table.charger), ("parking", table.parking))
    )
    has_real_robot = any(file.tables.robots[robot].driver != SIMULATED for robot in kinds)
    clearance_m = REAL_CLEARANCE_M * has_real_robot if table.clearance_m is None else table.clearance_m
    radius_m = table.robot_radius_m or USUAL_RADIUS_M
    return replace(zone, chargers=chargers, parking=parking, robot_radius_m=radius_m, clearance_m=clearance_m), floor


def check_free(path: Path, key: str, cell: Cell, grid: Grid) -> None:
    """Raise `InputError` unless a robot can stand in the cell."""
    where = f"({cell[0]},{cell[1]})"
    if not grid.holds(cell):
        remedy = f"Rows run from 0 to {grid.rows - 1} and columns from 0 to {grid.cols - 1}."
        raise InputError(path, key, f"{where} is off the map", remedy)
    if not grid.is_free(cell):
        raise InputError(path, key, f"{where} is an obstacle", "Choose a free cell.")


def check_distinct(path: Path, named: Iterable[tuple[str, tuple[str, ...]]]) -> None:
    """Raise `InputError` if two keys, each given with its names and aliases, share a name."""
    owners: dict[str, str] = {}
    for key, names in named:
        for name in names:
            if (owner := owners.setdefault(name.casefold(), key)) != key:
                raise InputError(path, key, f"`{name}` already names {owner}", "Choose another name.")


def _with_fixture(path: Path, zone: Zone, key: str, fixture: Fixture) -> Zone:
    table, stacks = f"zones.{zone.name}.{key}", dict(zone.stacks)
    for row, col in (*fixture.obstacles, *(stack.cell for stack in fixture.stacks)):
        if not zone.grid.holds((row, col)):
            raise InputError(path, table, f"({row},{col}) is off the map", "Check its cells.")
    for stack in fixture.stacks:
        if stacks.setdefault(stack.name, stack) is not stack:
            raise InputError(path, table, f"`{stack.name}` already names a stack", "Choose another name.")
    grid = zone.grid.with_obstacles(fixture.obstacles)
    return replace(zone, grid=grid, fixtures={**zone.fixtures, key: fixture}, stacks=stacks)


def _map(path: Path, name: str, table: ZoneTable, layout: Layout | None) -> Map:
    if layout:
        return _blank_map(layout)
    if table.map is None:
        raise InputError(path, f"zones.{name}.map", "it is missing", "Add `map`.")
    own = path.parent / table.map.replace("\\", "/")
    if not own.is_file():
        remedy = "Give the map's path, relative to the site file."
        raise InputError(path, f"zones.{name}.map", f"there is no file {own}", remedy)
    floor = load_map(own)
    try:
        return fitted(floor, table.cell_m, table.robot_radius_m)
    except ValueError as error:
        raise InputError(path, f"zones.{name}.cell_m", str(error)) from None


def _read_layout(site: Path, zone: str, table: ZoneTable, kinds: Mapping[str, Kind]) -> Layout | None:
    """Have the kind of the zone's robots read its workspace, if it is one. `kinds` is by robot."""
    key = f"zones.{zone}.workspace"
    if table.workspace is None:
        if robot := next((robot for robot, kind in kinds.items() if kind.workspace), None):
            remedy = f"Name the file of the workspace that {robot} stands in."
            raise InputError(site, key, "it is missing", remedy)
        return None
    if others := sorted(table.model_fields_set - {"workspace", "aliases"}):
        raise InputError(site, f"zones.{zone}.{others[0]}", "a workspace has none", "Remove the key.")
    readers = [kind.workspace for kind in kinds.values()]
    if len(set(readers)) != 1 or readers[0] is None:
        remedy = "Give the zone robots of one kind, which works in a workspace."
        found = ", ".join(sorted({kind.name for kind in kinds.values()})) or "none"
        raise InputError(site, key, f"its robots cannot share one (kinds here: {found})", remedy)
    if not (path := site.parent / table.workspace.replace("\\", "/")).is_file():
        raise InputError(site, key, f"there is no file {path}", "Give its path, relative to the site file.")
    layout = readers[0](path, tuple(kinds))
    if robot := next((robot for robot in kinds if robot not in layout.bases_m), None):
        raise InputError(path, "", f"it does not say where {robot} stands", "Add that robot.")
    return layout


def _blank_map(layout: Layout) -> Map:
    left, bottom, right, top = layout.bounds_m
    cell_m = max(right - left, top - bottom) / CELLS_ACROSS
    rows, cols = (max(1, math.ceil(side_m / cell_m - 1e-6)) for side_m in (top - bottom, right - left))
    return Map(Grid.empty(rows, cols), cell_m=cell_m)


def base_cell(layout: Layout, robot: str) -> Cell:
    """Return the cell of a workspace's blank grid in which a robot stands."""
    (left, bottom, right, top), (x, y), grid = layout.bounds_m, layout.bases_m[robot], _blank_map(layout).grid
    row, col = int((top - y) / (top - bottom) * grid.rows), int((x - left) / (right - left) * grid.cols)
    return min(max(row, 0), grid.rows - 1), min(max(col, 0), grid.cols - 1)
