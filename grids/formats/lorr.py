"""Reads an instance of the 2023 League of Robot Runners: a JSON file that names a map, the starts and the errands."""

from pathlib import Path

from backends.errors import InputError
from backends.files import parse_json, read_text
from grids.formats.load import load_map
from grids.grid import Cell, Grid
from grids.traffic.lockstep import LifelongInstance

MAX_ROBOTS = 10_000
MAX_DISTANCES = 2**28
"""Robots times free cells."""


def read_instance(path: Path) -> LifelongInstance:
    """Raises `InputError`."""
    spec = parse_json(read_text(path), path)
    for key, kind in (("mapFile", str), ("agentFile", str), ("taskFile", str), ("teamSize", int)):
        if not isinstance(spec, dict) or type(spec.get(key)) is not kind:
            raise InputError(path, key, f"it is missing, or is not {'a path' if kind is str else 'a whole number'}")
    if spec.get("taskAssignmentStrategy", "roundrobin") != "roundrobin":
        raise InputError(path, "taskAssignmentStrategy", "only `roundrobin` is played")
    grid, count, agents = (
        load_map(path.parent / spec["mapFile"]).grid,
        spec["teamSize"],
        path.parent / spec["agentFile"],
    )
    if not 0 < count <= MAX_ROBOTS or count * grid.blocked.count(0) > MAX_DISTANCES:
        cause = f"it must be 1 to {MAX_ROBOTS:,}, and times the free cells at most {MAX_DISTANCES:,}"
        raise InputError(path, "teamSize", cause)
    starts = _cells(agents, grid)[:count]
    if len(set(starts)) < count:
        raise InputError(agents, "", f"it has {len(set(starts))} different starts for {count} robots")
    return LifelongInstance(grid, starts, _cells(path.parent / spec["taskFile"], grid))


def _cells(path: Path, grid: Grid) -> tuple[Cell, ...]:
    """Read a count, and then a cell a line, as its row times the map's width plus its column."""
    lines = [(number, line.strip()) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    cells = []
    for number, line in [(number, line) for number, line in lines if not line.startswith("#")][1:]:
        if not (line.isdecimal() and len(line) < 10 and grid.is_free(cell := divmod(int(line), grid.cols))):
            raise InputError(path, f"line {number}", f"“{line[:20]}” is not the number of a free cell")
        cells.append(cell)
    if not cells:
        raise InputError(path, "", "it lists no cells", "Write their count, and then one a line.")
    return tuple(cells)
