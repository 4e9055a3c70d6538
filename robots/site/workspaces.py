"""A zone that is a workspace: its kind reads the file, and the zone gets a blank grid in place of a map."""

import math
from collections.abc import Mapping
from pathlib import Path

from backends.errors import InputError
from grids.formats.model import Map
from grids.grid import Cell, Grid
from robots.core.workspace import Layout
from robots.kind import Kind
from robots.site.schema import ZoneTable

CELLS_ACROSS = 24


def read_layout(site: Path, zone: str, table: ZoneTable, kinds: Mapping[str, Kind]) -> Layout | None:
    """`kinds` are those of the zone's robots, by robot."""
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


def blank_map(layout: Layout) -> Map:
    left, bottom, right, top = layout.bounds_m
    cell_m = max(right - left, top - bottom) / CELLS_ACROSS
    rows, cols = (max(1, math.ceil(side_m / cell_m - 1e-6)) for side_m in (top - bottom, right - left))
    return Map(Grid.empty(rows, cols), cell_m=cell_m)


def base_cell(layout: Layout, robot: str) -> Cell:
    (left, bottom, right, top), (x, y), grid = layout.bounds_m, layout.bases_m[robot], blank_map(layout).grid
    row, col = int((top - y) / (top - bottom) * grid.rows), int((x - left) / (right - left) * grid.cols)
    return min(max(row, 0), grid.rows - 1), min(max(col, 0), grid.cols - 1)
