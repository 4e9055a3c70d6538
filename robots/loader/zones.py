"""Builds a zone from its table: its map or its workspace, its places, and the fixtures that kinds add."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from backends.errors import InputError
from grids.formats.model import Map
from grids.grid import Cell, Grid
from robots.core.workspace import Layout
from robots.loader.locations import check_free
from robots.loader.mistakes import Mistakes
from robots.loader.places import with_places
from robots.loader.plugins import kind_names, load_kind
from robots.loader.schema import CheckedFile, LocationTable, RobotTable, ZoneTable
from robots.loader.stretches import with_stretches
from robots.loader.zone_maps import ZoneMap, named_file, read_zone_map
from robots.site.robot import SIMULATED, Kind
from robots.site.settings import Limits
from robots.site.zone import REAL_CLEARANCE_M, USUAL_RADIUS_M, Fixture, Zone

CELLS_ACROSS = 24
_MAP_KEYS = ("map", "layout", "level", "workspace", "cell_m", "places")
"""The keys without which a zone's cells or its places are not known."""


def build_zone(file: CheckedFile, name: str) -> tuple[Zone, ZoneMap] | None:
    """Build a zone, and return it with its map. Mistakes are noted, and without a map there is no zone."""
    mistakes, table, key = file.mistakes, file.tables.zones[name], f"zones.{name}"
    robots = {robot: own for robot, own in file.tables.robots.items() if own.zone.casefold() == name.casefold()}
    kinds = {robot: kind for robot in robots if (kind := kind_of(file, robot))}
    is_complete = len(kinds) == len(robots) and not _has_strays(file)
    if any(mistakes.is_unread(f"{key}.{own}") for own in _MAP_KEYS) or (table.workspace and not is_complete):
        return None
    layout = floor = None
    with mistakes.noted():
        layout = _read_layout(file.path, name, table, kinds)
        if layout and table.workspace:
            floor = ZoneMap(_blank_map(layout), (named_file(file.path, key, table.workspace),))
        else:
            floor = read_zone_map(mistakes, name, table, _top_speed_m_s(file, robots.values()))
    if floor is None:
        return None
    has_real_robot = any(robot.driver != SIMULATED for robot in robots.values())
    drivers = (kind.drivers.get((robots[own].like or robots[own].driver).casefold()) for own, kind in kinds.items())
    bare, uses = floor.zone(name)
    bare = replace(
        bare,
        aliases=table.aliases,
        layout=layout,
        line_guided=bare.graph is not None and any(driver.line_guided for driver in drivers if driver),
        robot_radius_m=table.robot_radius_m or USUAL_RADIUS_M,
        clearance_m=REAL_CLEARANCE_M * has_real_robot if table.clearance_m is None else table.clearance_m,
    )
    zone = with_places(mistakes, bare, table, uses)
    for section, given in file.zone_tables(name):
        with mistakes.noted():
            if not mistakes.has_unread(f"{key}.{section.key}"):
                zone = _with_fixture(file.path, zone, section.key, section.build(file.path, given, zone))
    _check_standing_room(mistakes, zone)
    return with_stretches(mistakes, zone, table), floor


def kind_of(file: CheckedFile, robot: str) -> Kind | None:
    """Load a robot's kind, or note why it cannot be."""
    with file.mistakes.noted():
        name = file.mistakes.name(f"robots.{robot}.kind", file.tables.robots[robot].kind, "robot kind", kind_names())
        return load_kind(name) if name else None
    return None


def _top_speed_m_s(file: CheckedFile, robots: Iterable[RobotTable]) -> float:
    """Return the top speed of the slowest robot, so that a limit in percent holds for every one."""
    shared = file.tables.limits.max_speed_m_s or Limits().max_speed_m_s
    return min((robot.limits.max_speed_m_s or shared for robot in robots), default=shared)


def _has_strays(file: CheckedFile) -> bool:
    """Tell whether a robot was left out or names no zone, so that a zone may have more robots than it seems to."""
    zones = {name.casefold() for name in file.tables.zones}
    left_out = bool(file.mistakes.unread_in("robots", file.tables.robots))
    return left_out or any(robot.zone.casefold() not in zones for robot in file.tables.robots.values())


def _check_standing_room(mistakes: Mistakes, zone: Zone) -> None:
    """Check the map's own places too, and that no fixture has come to stand on a place or before a stack."""
    key = f"zones.{zone.name}"
    for place in zone.places.values():
        if not zone.grid.is_free(place.cell) and not mistakes.is_stand_in(own_key := f"{key}.places.{place.name}"):
            with mistakes.noted():
                check_free(mistakes.path, own_key, LocationTable(cell=place.cell), zone)
    places = {place.cell for place in zone.places.values()}
    for section_key, fixture in zone.fixtures.items():
        with mistakes.noted():
            for cell in (stack.approach for stack in fixture.stacks):
                if cell not in places and not zone.grid.is_free(cell):
                    check_free(mistakes.path, f"{key}.{section_key}.approach", LocationTable(cell=cell), zone)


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
    path = named_file(site, key, table.workspace)
    layout = readers[0](path, tuple(kinds))
    if robot := next((robot for robot in kinds if robot not in layout.bases_m), None):
        raise InputError(path, "", f"it does not say where {robot} stands", "Add that robot.")
    return replace(layout, edition=sha256(path.read_bytes()).hexdigest())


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
