"""The options that choose a map and a start on it, and `plan --info`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from backends.errors import InputError
from console.cli.options import print_json, print_text
from grids.formats.load import Map, fitted, load_map
from grids.grid import Cell
from grids.route_graph import RouteGraph


@dataclass(frozen=True)
class MapChoice:
    """The map and the start that the flags choose."""

    path: Path | None = None
    start: str | None = None
    cell_m: float | None = None
    radius_m: float = 0.0
    level: str | None = None

    def as_saved(self) -> Map:
        """Load the map at its own resolution."""
        if self.path is None:
            raise click.UsageError("Name the map with --map.")
        return load_map(self.path, self.level)

    def fit(self, floor: Map) -> Map:
        """Coarsen a map and grow its obstacles, as the flags ask."""
        if not math.isfinite(self.radius_m):
            raise InputError(self.path, "--radius-m", "it is not a number")
        try:
            return fitted(floor, self.cell_m, self.radius_m)
        except ValueError as error:
            raise InputError(self.path, "--cell-m", str(error)) from None

    def with_start(self) -> tuple[Map, Cell]:
        """Load and fit the map, and return it with a free start."""
        floor = self.fit(self.as_saved())
        if floor.graph:
            remedy = "Run `watchfloor init --map` on it, and give the orders to that site."
            raise InputError(self.path, "", "is a layout, and this command works on the cells of a grid map", remedy)
        start = floor.start
        if self.start is not None:
            if not (given := re.fullmatch(r"[\s(\[]*(\d{1,9})\s*[,; ]\s*(\d{1,9})[\s)\]]*", self.start)):
                raise InputError(self.path, "--start", f"“{self.start[:30]}” is not a cell", "Write ROW,COL.")
            start = int(given[1]), int(given[2])
        if start is None:
            raise InputError(self.path, "start", "the map has none", "Add --start ROW,COL.")
        if not floor.grid.is_free(start):
            cause = f"({start[0]},{start[1]}) is {'an obstacle' if floor.grid.holds(start) else 'off the map'}"
            raise InputError(self.path, "start", cause, "Choose a free cell with --start.")
        return replace(floor, start=start), start


_OPTIONS = (
    click.option(
        "--map", "path", type=click.Path(path_type=Path), help="Grid JSON, a drawing, MovingAI, ROS, a layout."
    ),
    click.option("--level", help="Which floor of a layout, if it has several."),
    click.option("--start", metavar="ROW,COL", help="Where the robot stands, if the map does not say."),
    click.option("--cell-m", type=click.FloatRange(0, min_open=True), help="A cell's width; a ROS map is coarsened."),
    click.option("--radius-m", type=click.FloatRange(0), default=0.0, help="Grow obstacles by the robot's radius."),
)


def map_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the map's flags to a command, which gets them as its `chosen` argument."""

    @wraps(function)
    def command(**arguments: Any) -> Any:
        chosen = MapChoice(**{field.name: arguments.pop(field.name) for field in fields(MapChoice)})
        return function(chosen=chosen, **arguments)

    decorated: Callable[..., Any] = command
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def print_info(chosen: MapChoice, *, as_json: bool) -> None:
    floor = chosen.as_saved()
    if floor.graph:
        _print_layout(chosen.fit(floor), floor.graph, as_json=as_json)
        return
    counts = {"free": floor.free, "occupied": floor.occupied, "unknown": floor.unknown, "scaled": floor.scaled}
    info: dict[str, object] = {"rows": floor.grid.rows, "cols": floor.grid.cols, **counts, "cell_m": floor.cell_m}
    info["unexplored"] = floor.unexplored
    width = f" of {floor.cell_m:g} m" if floor.cell_m else ""
    lines = [f"{floor.grid.rows} rows by {floor.grid.cols} columns{width}"]
    lines.append(", ".join(f"{count:,} {name}" for name, count in counts.items() if count or name != "scaled"))
    if floor.unexplored:
        lines.append(f"{floor.unexplored:,} of the free cells are unexplored grey, which no route uses")
    if chosen.cell_m or chosen.radius_m:
        fit = chosen.fit(floor)
        info["fitted"] = {"rows": fit.grid.rows, "cols": fit.grid.cols, "free": fit.usable, "cell_m": fit.cell_m}
        size = f"{fit.grid.rows} rows by {fit.grid.cols} columns of {fit.cell_m:g} m"
        lines.append(f"Fitted: {size}, {fit.usable:,} free")
    if as_json:
        print_json(info | {"start": floor.start, "checkpoints": floor.checkpoints})
    else:
        print_text("\n".join(lines))


def _print_layout(floor: Map, graph: RouteGraph, *, as_json: bool) -> None:
    uses = ("place", "charger", "parking")
    places, chargers, parking = ([stop.name for stop in graph.stops if stop.use == use] for use in uses)
    ends = {(edge.start, edge.end) for edge in graph.edges}
    one_way, connected = sum((end, start) not in ends for start, end in ends), len(graph.circuit())
    size = {"rows": floor.grid.rows, "cols": floor.grid.cols, "cell_m": floor.cell_m}
    if as_json:
        counts = {"nodes": len(graph.nodes), "edges": len(graph.edges), "one_way": one_way, "connected": connected}
        stops = {"places": places, "chargers": chargers, "parking": parking}
        print_json(counts | stops | size | {"level": graph.level, "levels": graph.levels, "unused": graph.unused})
        return
    level = f"Level {graph.level}: " if graph.level else ""
    lines = [f"{level}{len(graph.nodes):,} nodes and {len(graph.edges):,} edges, {one_way:,} of them with no way back"]
    lines.append(f"Stations: {len(places):,}, chargers: {len(chargers):,}, parking places: {len(parking):,}")
    lines.append(f"{floor.grid.rows} rows by {floor.grid.cols} columns of {floor.frame.cell_m:g} m")
    if connected < len(graph.nodes):
        lines.append(f"A round trip reaches only {connected:,} of the nodes")
    if len(graph.levels) > 1:
        lines.append(f"Levels, for --level: {', '.join(graph.levels)}")
    print_text("\n".join(lines + [f"Not used: {phrase}" for phrase in graph.unused]))
