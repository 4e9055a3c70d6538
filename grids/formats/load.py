"""Loads a map file of any format, and fits a map to a site's cell size and its robots."""

import re
from dataclasses import replace
from pathlib import Path

from backends.errors import InputError
from backends.files import parse_json, read_text
from grids.formats.drawing import read_drawing
from grids.formats.gridjson import read_grid_json
from grids.formats.layout_grid import map_of
from grids.formats.model import DEFAULT_CELL_M, Map
from grids.formats.movingai import read_movingai
from grids.route_graph import RouteGraph

__all__ = ["DEFAULT_CELL_M", "Map", "fitted", "load_layout", "load_map"]

IMAGE_SUFFIXES = (".pgm", ".png", ".bmp")
_MOVINGAI = re.compile(r"\s*(type[ \t]+\w|(height|width)[ \t]+\d)", re.IGNORECASE)
_ROS = re.compile(r"^(image|resolution) *:", re.IGNORECASE | re.MULTILINE)
_JSON_LAYOUT = re.compile(r'"(layouts|features|levels)"\s*:', re.IGNORECASE)
_RMF = re.compile(r"""^ ?["']?levels["']? *:""", re.IGNORECASE | re.MULTILINE)


def load_map(path: Path, level: str | None = None) -> Map:
    """Read a map at its own resolution, or one level of a layout with an open floor around it. Raises `InputError`."""
    text = _text(path)
    if graph := _read_layout(path, text, level):
        return map_of(graph)
    if level is not None:
        raise InputError(path, "level", "only a layout has levels, and this is a grid map", "Leave the level out.")
    floor = _read_grid(path, text)
    if not floor.usable:
        remedy = "Check `free_thresh`, `negate` and `mode`, and that it is not a mask." if floor.cell_m else ""
        raise InputError(path, "", "the map has no free cell" + " that was explored" * bool(floor.unexplored), remedy)
    return floor


def load_layout(path: Path, level: str | None = None) -> RouteGraph:
    """Read one level of a layout file. Raises `InputError`."""
    if graph := _read_layout(path, _text(path), level):
        return graph
    remedy = "Give a VDMA LIF file, a Nav2 route graph, an Open-RMF building or nav graph, or an openTCS plant model."
    raise InputError(path, "", "is not a layout", remedy)


def _text(path: Path) -> str:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(path, "", "is an image, which has no scale or thresholds", "Give the YAML file that names it.")
    text = read_text(path)
    if not text.strip():
        raise InputError(path, "", "is empty")
    return text


def _read_layout(path: Path, text: str, level: str | None) -> RouteGraph | None:
    from grids.formats.layouts import entries, lif, nav2, opentcs, rmf

    first = text.lstrip()[0]
    if first == "<":
        return opentcs.read_opentcs(path, text, level)
    if first != "{" and _RMF.search(text):
        from grids.formats.yaml_tree import parse_yaml

        return rmf.read_rmf(entries.Entry(path, "", parse_yaml(text, path)), level)
    if not _JSON_LAYOUT.search(text):
        return None
    root = entries.Entry(path, "", parse_json(text, path))
    readers = {"layouts": lif.read_lif, "origins": lif.read_lif, "features": nav2.read_nav2, "levels": rmf.read_rmf}
    return next((read(root, level) for key, read in readers.items() if key in root), None)


def _read_grid(path: Path, text: str) -> Map:
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml") or _ROS.search(text, 0, 4096):
        from grids.formats.ros import read_ros

        return read_ros(path, text)
    if suffix == ".json" or text.lstrip().startswith(("{", "[")):
        return read_grid_json(path, text)
    return read_movingai(path, text) if _MOVINGAI.match(text) else read_drawing(path, text)


def fitted(floor: Map, cell_m: float | None = None, radius_m: float = 0.0) -> Map:
    """Resample a map to cells of `cell_m`, with obstacles grown by `radius_m`. Raises `ValueError` if it cannot be.

    A map that does not know its scale keeps its cells, and `cell_m` says how wide they are.
    A layout alone gets a new open floor, whose origin may differ.
    """
    if floor.graph and floor.blank:
        return floor if cell_m in (None, floor.cell_m) else map_of(floor.graph, cell_m)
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
