"""A zone of the site, as the value that consoles are sent."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TypeVar
from weakref import finalize

from agents.execution.keep_outs import ClosedArea
from console.protocol.site_edits import ClosedAreaView
from console.protocol.zones import LaneView, Raster, ZoneView
from grids.frame import Point, Position
from grids.grid import Cell, Grid
from grids.route_graph import RouteGraph
from robots.site.zone import Zone

_MARKS = bytes.maketrans(b"\0\1", b".#")
_MOST_VALUES = 255
V = TypeVar("V", float, Cell)
_views: dict[int, ZoneView] = {}


def zone_view(zone: Zone) -> ZoneView:
    """Make a zone's view once, and keep it for as long as that zone exists."""
    if id(zone) not in _views:
        _views[id(zone)] = _view(zone)
        finalize(zone, _views.pop, id(zone), None)
    return _views[id(zone)]


def _view(zone: Zone) -> ZoneView:
    grid, marks = zone.grid, zone.grid.blocked.translate(_MARKS).decode()
    graph, outline = zone.graph or RouteGraph({}, ()), zone.outline
    one_way, steps = _indexed(grid, zone.one_way)
    slow, speeds = _indexed(grid, zone.speed_limits_m_s)
    return ZoneView(
        zone.name,
        tuple(marks[row * grid.cols : (row + 1) * grid.cols] for row in range(grid.rows)),
        zone.cell_m,
        {name: place.cell for name, place in zone.places.items()},
        {name: stack.cell for name, stack in zone.stacks.items()},
        origin=zone.origin,
        chargers=zone.chargers,
        parking=zone.parking,
        headings_deg={name: p.heading_deg for name, p in zone.places.items() if p.heading_deg is not None},
        outline=Raster.pack(outline.rows, outline.cols, outline.blocked) if outline else None,
        outline_m=zone.outline_m,
        masked=_masked(zone),
        lanes=tuple(_lanes(zone, graph)),
        nodes={name: _position(zone, node.point) for name, node in graph.nodes.items()},
        walls=tuple((_position(zone, start), _position(zone, end)) for start, end in graph.walls),
        one_way=one_way,
        one_way_steps=steps,
        slow=slow,
        slow_m_s=speeds,
    )


def _masked(zone: Zone) -> Raster | None:
    if zone.unmasked is None:
        return None
    grid = zone.grid
    added = int.from_bytes(grid.blocked) & ~int.from_bytes(zone.unmasked.blocked)
    return Raster.pack(grid.rows, grid.cols, added.to_bytes(len(grid.blocked)))


def _position(zone: Zone, point: Point) -> Position:
    row, col = zone.frame.to_position(point)
    return round(row, 2), round(col, 2)


def _lanes(zone: Zone, graph: RouteGraph) -> Iterator[LaneView]:
    """Yield a lane for each edge, and one for both edges of a pair that runs both ways."""
    joined = {(edge.start, edge.end) for edge in graph.edges}
    for edge in graph.edges:
        one_way = (edge.end, edge.start) not in joined
        if one_way or edge.start < edge.end:
            points = graph.nodes[edge.start].point, *edge.via, graph.nodes[edge.end].point
            speed_m_s = edge.max_speed_m_s if math.isfinite(edge.max_speed_m_s) else None
            yield LaneView(tuple(_position(zone, point) for point in points), one_way, speed_m_s)


def _indexed(grid: Grid, values: Mapping[Cell, V]) -> tuple[Raster | None, tuple[V, ...]]:
    """Pack the values of some cells as their places in a sorted table. Past its 255th, a value is sent as that one."""
    if not values:
        return None, ()
    table = sorted(set(values.values()))
    codes = {value: min(code, _MOST_VALUES) for code, value in enumerate(table, 1)}
    cells = bytearray(grid.rows * grid.cols)
    for (row, col), value in values.items():
        if grid.holds((row, col)):
            cells[row * grid.cols + col] = codes[value]
    return Raster.pack(grid.rows, grid.cols, cells), tuple(table[:_MOST_VALUES])


@lru_cache(maxsize=1024)
def area_view(area: ClosedArea) -> ClosedAreaView:
    return ClosedAreaView(area.id, area.zone, tuple(sorted(area.cells)), area.reason, area.by, area.until_s)
