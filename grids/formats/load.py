"""Loads a map file of any format, and fits a map to a site's cell size and its robots."""

import re
from dataclasses import replace
from pathlib import Path

from backends.errors import InputError
from backends.files import read_text
from grids.formats.drawing import read_drawing
from grids.formats.gridjson import read_grid_json
from grids.formats.model import Map
from grids.formats.movingai import read_movingai

__all__ = ["DEFAULT_CELL_M", "Map", "fitted", "load_map"]

DEFAULT_CELL_M = 1.0
IMAGE_SUFFIXES = (".pgm", ".png", ".bmp")
_MOVINGAI = re.compile(r"\s*(type[ \t]+\w|(height|width)[ \t]+\d)", re.IGNORECASE)
_ROS = re.compile(r"^(image|resolution) *:", re.IGNORECASE | re.MULTILINE)


def load_map(path: Path) -> Map:
    """Read a map at its own resolution. Raises `InputError`."""
    floor = _read(path)
    if not floor.usable:
        remedy = "Check `free_thresh`, `negate` and `mode`, and that it is not a mask." if floor.cell_m else ""
        raise InputError(path, "", "the map has no free cell" + " that was explored" * bool(floor.unexplored), remedy)
    return floor


def _read(path: Path) -> Map:
    suffix = path.suffix.lower()
    if suffix in IMAGE_SUFFIXES:
        raise InputError(path, "", "is an image, which has no scale or thresholds", "Give the YAML file that names it.")
    text = read_text(path)
    if not text.strip():
        raise InputError(path, "", "is empty")
    if suffix in (".yaml", ".yml") or _ROS.search(text, 0, 4096):
        from grids.formats.ros import read_ros

        return read_ros(path, text)
    if suffix == ".json" or text.lstrip().startswith(("{", "[")):
        return read_grid_json(path, text)
    return read_movingai(path, text) if _MOVINGAI.match(text) else read_drawing(path, text)


def fitted(floor: Map, cell_m: float | None = None, radius_m: float = 0.0) -> Map:
    """Resample a map to cells of `cell_m`, with obstacles grown by `radius_m`. Raises `ValueError` if it cannot be.

    A map that does not know its scale keeps its cells, and `cell_m` says how wide they are.
    """
    own_m = floor.cell_m or cell_m or DEFAULT_CELL_M
    cell_m = cell_m or own_m
    widest_m = min(floor.grid.rows, floor.grid.cols) * own_m
    if not own_m * (1 - 1e-6) <= cell_m <= widest_m:
        raise ValueError(f"this map's cells can be from {own_m:g} to {widest_m:g} m wide, not {cell_m:g}")
    if cell_m <= own_m and radius_m <= cell_m / 2:
        return replace(floor, cell_m=cell_m)
    from grids.formats.coarsen import coarsened

    grid = coarsened(floor.grid, cell_m / own_m, min(radius_m, widest_m) / own_m)
    if all(grid.blocked):
        raise ValueError(f"no free cell is left with cells of {cell_m:g} m and a robot's radius of {radius_m:g} m")
    return replace(floor, grid=grid, cell_m=cell_m, unknown=0, scaled=0, unexplored=0)
