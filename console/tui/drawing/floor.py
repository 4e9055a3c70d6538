"""What stands still on a zone's map: its walls, its lanes and the rules of its floor."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from console.protocol.zones import Raster, ZoneView
from console.tui.drawing.canvas import SLOW, WALL, Canvas, Ground
from console.tui.drawing.glyphs import GlyphSet, Mosaic
from console.tui.drawing.lines import CAUTION, QUIET, Span
from console.tui.drawing.pixels import Numbers, Pixels, character_codes, coverage, solid, stroked, without_gaps
from console.tui.drawing.viewport import TALL, Extent, Spot, Viewport
from console.tui.drawing.zone_map import CLOSED, MASKED, NODE, arrowhead
from grids.frame import Position, between, nearest_cell
from grids.grid import Cell

CRACK_M = 0.3
"""A gap of this width or less is no aisle."""
_MOST_REACH = 6
_MOST_WALL = 0.3
"""A layout whose walls would fill more of the picture than this has them drawn as thin as its lanes."""
_ON_LANE = 0.65
"""A lane that crosses a cell passes its middle no further off than this, along each axis."""
_LEAST_ARROWED_LANE = 4
_CHARACTERS_A_NODE = 24
_ARROW_SPACING = 4
_CHARACTER = Mosaic(1, 1, "")


class Floor:
    """A zone's map, unpacked once, which draws itself for any view."""

    NO_ROOM = "no room for a robot"

    def __init__(self, zone: ZoneView) -> None:
        self.zone = zone
        self.rows, self.cols = len(zone.rows), len(zone.rows[0])
        grid = np.frombuffer("".join(zone.rows).encode(), np.uint8).reshape(self.rows, self.cols) == ord("#")
        self._masked = _unpacked(zone.masked).view(np.bool_) if zone.masked else np.zeros_like(grid)
        grid &= ~self._masked
        self._blocked = _unpacked(zone.outline).view(np.bool_) if zone.outline else grid
        self._per_cell = zone.cell_m / zone.outline_m if zone.outline else 1.0
        self._corner = self.rows - 0.5 - len(self._blocked) / self._per_cell, -0.5
        self._one_way, self._slow = (_unpacked(raster) if raster else None for raster in (zone.one_way, zone.slow))
        self._lanes = _segments(segment for lane in zone.lanes for segment in pairwise(lane.points))
        self._walls = _segments(zone.walls)
        self._only_lanes = bool(zone.nodes) and not self._blocked.any()
        self._anchors = {nearest_cell(position): position for position in zone.nodes.values()}
        self.extent = self._extent()

    def anchor(self, cell: Cell) -> Position:
        """Return where a place or a route in a cell is drawn: at its node, on its lane, or else in its middle."""
        if not len(self._lanes):
            return self._anchors.get(cell, cell)
        if cell not in self._anchors:
            start, run = self._lanes[:, 0], self._lanes[:, 1] - self._lanes[:, 0]
            along = (((cell - start) * run).sum(axis=1) / (run**2).sum(axis=1).clip(1e-9)).clip(0, 1)
            points = start + run * along[:, None]
            row, col = points[((points - cell) ** 2).sum(axis=1).argmin()].tolist()
            self._anchors[cell] = (row, col) if max(abs(row - cell[0]), abs(col - cell[1])) < _ON_LANE else cell
        return self._anchors[cell]

    def obstacle_at(self, cell: Cell) -> str:
        """Say why no robot can stand on a cell, or nothing if one can."""
        if self.zone.rows[cell[0]][cell[1]] != "#":
            return ""
        if self._masked[cell]:
            return "keep-out mask"
        rows, cols = ((np.array([-0.5, 0.5]) + cell[n] - self._corner[n]) * self._per_cell for n in (0, 1))
        return "obstacle" if coverage(self._blocked, rows, cols).any() else self.NO_ROOM

    def one_way_at(self, cell: Cell) -> Cell | None:
        code = 0 if self._one_way is None else int(self._one_way[cell])
        return self.zone.one_way_steps[code - 1] if code else None

    def speed_limit_at(self, cell: Cell) -> float | None:
        code = 0 if self._slow is None else int(self._slow[cell])
        return self.zone.slow_m_s[code - 1] if code else None

    def draw(self, view: Viewport, glyphs: GlyphSet, closed: Sequence[Cell]) -> Canvas:
        """Draw the floor. A later layer covers an earlier one."""
        palette: list[Span] = [(" ", "")]
        picture = np.zeros((view.height, view.width), np.intp)

        def paint(codes: NDArray[np.intp] | Pixels, characters: str, style: str) -> None:
            np.copyto(picture, codes.astype(np.intp) + len(palette), where=codes.astype(np.bool_))
            palette.extend((character, style) for character in characters)

        if self.zone.masked:
            paint(self._over(self._masked, view), f" {MASKED}", WALL)
        if self._slow is not None:
            lines, columns = np.indices(picture.shape)
            paint(self._over(self._slow > 0, view) & ((lines + columns) % 2 == 0), f" {SLOW}", QUIET)
        area = math.prod(map(len, view.covered(*map(nearest_cell, self.extent))))
        lanes = character_codes(self._stroked(self._lanes, view, glyphs.lanes), glyphs.lanes)
        paint(lanes, glyphs.lanes.characters, QUIET)
        mosaic = glyphs.walls
        walls = character_codes(self._wall_pixels(view, mosaic), mosaic)
        if self._only_lanes and np.count_nonzero(walls) > area * _MOST_WALL:
            mosaic = glyphs.lanes
            walls = character_codes(self._wall_pixels(view, mosaic), mosaic)
        paint(walls, mosaic.characters, WALL)
        if closed:
            paint(self._over(self._cells(closed), view), f" {CLOSED}", CAUTION)
        cells = [[palette[code] for code in line] for line in picture.tolist()]
        canvas = Canvas(view, cells, Ground(_bits(walls > 0), _bits(lanes > 0), area, self.anchor))
        for spot, mark in (*self._nodes(view), *self._lane_arrows(view), *self._stretch_arrows(view)):
            if view.holds(spot) and not walls[spot] and canvas.cells[spot[0]][spot[1]][0] != CLOSED:
                canvas.write(spot, mark, QUIET)
        return canvas

    def _extent(self) -> Extent:
        """Return the box round the free floor and the layout. Outer walls and unmapped margins need not be in view."""
        corners = [*self.zone.nodes.values(), *self._lanes.reshape(-1, 2), *self._walls.reshape(-1, 2)]
        if self._only_lanes:
            low, high = np.min(corners, axis=0), np.max(corners, axis=0)
            margin = max(0.5, float((high - low).max()) * (0.005 if self.zone.walls else 0.04))
            corners = [low - margin, high + margin]
        else:
            rows, cols = (np.flatnonzero(~self._blocked.all(axis=axis)) for axis in (1, 0))
            box = [(rows[0], cols[0]), (rows[-1] + 1, cols[-1] + 1)] if len(rows) else [(0, 0), self._blocked.shape]
            corners += list(np.array(box) / self._per_cell + self._corner)
        (top, left), (bottom, right) = np.min(corners, axis=0).tolist(), np.max(corners, axis=0).tolist()
        return (top, left), (bottom, right)

    def _wall_pixels(self, view: Viewport, mosaic: Mosaic) -> Pixels:
        drawn = self._stroked(self._walls, view, mosaic)
        if self._only_lanes:
            return drawn
        rows, cols = _edges(view, mosaic)
        # The outer wall may be ragged, a whole cell thick or missing. A thin one takes its place.
        inside, framed = self._box(rows, cols, 0), self._box(rows, cols, 1 / view.scale)
        if view.scale >= TALL and not self.zone.outline:
            down, across = _cell_of_each(rows, mosaic.rows, self.rows), _cell_of_each(cols, mosaic.cols, self.cols)
            return drawn | np.where(inside, self._blocked[down][:, across], framed)
        edges = (rows - self._corner[0]) * self._per_cell, (cols - self._corner[1]) * self._per_cell
        share = coverage(self._without_cracks if edges[0][1] - edges[0][0] > 1 else self._blocked, *edges)
        if self.zone.outline and self.zone.stacks:
            share = np.maximum(share, coverage(self._cells(self.zone.stacks.values()), rows + 0.5, cols + 0.5))
        return drawn | np.where(inside, solid(np.where(inside, share, 1.0)), framed)

    @cached_property
    def _without_cracks(self) -> Pixels:
        """The obstacles with their cracks filled. From afar, what a laser saw inside a rack is only noise."""
        reach = int(CRACK_M / 2 / self.zone.outline_m + 1e-6) if self.zone.outline else 0
        return without_gaps(self._blocked, min(reach, _MOST_REACH))

    def _cells(self, cells: Iterable[Cell]) -> Pixels:
        listed = np.zeros((self.rows, self.cols), np.bool_)
        at = np.array(list(cells), np.intp).reshape(-1, 2)
        listed[tuple(at[((at >= 0) & (at < listed.shape)).all(axis=1)].T)] = True
        return listed

    def _box(self, rows: Numbers, cols: Numbers, margin: float) -> Pixels:
        """Return which pixels have their middle within a margin of the extent."""
        (top, left), (bottom, right) = self.extent
        rows, cols = (rows[:-1] + rows[1:]) / 2 + 1e-6, (cols[:-1] + cols[1:]) / 2 + 1e-6
        down, across = (
            (rows >= top - margin) & (rows < bottom + margin),
            (cols >= left - margin) & (cols < right + margin),
        )
        return down[:, None] & across

    @staticmethod
    def _stroked(segments: Numbers, view: Viewport, mosaic: Mosaic) -> Pixels:
        pixels_a_cell = view.scale / TALL * mosaic.rows, view.scale * mosaic.cols
        return stroked((segments - view.corner) * pixels_a_cell, (view.height * mosaic.rows, view.width * mosaic.cols))

    @staticmethod
    def _over(cells: Pixels, view: Viewport) -> Pixels:
        """Return the characters that show any of the cells."""
        rows, cols = _edges(view, _CHARACTER)
        return coverage(cells, rows + 0.5, cols + 0.5) > 0

    def _nodes(self, view: Viewport) -> list[tuple[Spot, str]]:
        spots = [spot for spot in map(view.spot, self.zone.nodes.values()) if view.holds(spot)]
        return [(spot, NODE) for spot in spots] if len(spots) * _CHARACTERS_A_NODE <= view.width * view.height else []

    def _lane_arrows(self, view: Viewport) -> Iterator[tuple[Spot, str]]:
        for lane in self.zone.lanes:
            if lane.one_way and math.dist(lane.points[0], lane.points[-1]) * view.scale >= _LEAST_ARROWED_LANE:
                after = len(lane.points) // 2
                start, end = lane.points[after - 1], lane.points[after]
                yield view.spot(between(start, end, 0.5)), arrowhead((end[0] - start[0], end[1] - start[1]))

    def _stretch_arrows(self, view: Viewport) -> Iterator[tuple[Spot, str]]:
        """Yield evenly spaced arrows along each line that shows the middle of a one-way cell."""
        if self._one_way is None:
            return
        for code, step in enumerate(self.zone.one_way_steps, 1):
            cells = self._one_way == code
            over = self._over(cells, view)
            for y in {view.spot((row, 0))[0] for row in np.flatnonzero(cells.any(axis=1)).tolist()} & {
                *range(view.height)
            }:
                for start, end in np.flatnonzero(np.diff(over[y], prepend=False, append=False)).reshape(-1, 2).tolist():
                    for x in range(start + (end - start - 1) % _ARROW_SPACING // 2, end, _ARROW_SPACING):
                        yield (y, x), arrowhead(step)


def _unpacked(raster: Raster) -> NDArray[np.uint8]:
    return np.frombuffer(raster.unpack(), np.uint8).reshape(raster.rows, raster.cols)


def _segments(pairs: Iterable[tuple[Position, Position]]) -> Numbers:
    return np.array(list(pairs), np.float64).reshape(-1, 2, 2)


def _edges(view: Viewport, mosaic: Mosaic) -> tuple[Numbers, Numbers]:
    """Return the rows and the columns of the map at which the view's pixels begin and end."""
    down, across = np.arange(view.height * mosaic.rows + 1), np.arange(view.width * mosaic.cols + 1)
    return view.corner[0] + down * TALL / view.scale / mosaic.rows, view.corner[1] + across / view.scale / mosaic.cols


def _cell_of_each(edges: Numbers, pixels: int, cells: int) -> NDArray[np.intp]:
    """Return the cell that each pixel shows, along one axis of `pixels` a character.

    The character at a cell's middle shows that cell alone, so that a route or a robot there takes no bite from a wall.
    """
    own = np.floor((edges[:-1] + edges[1:]) / 2 + 0.5 + 1e-6)
    starts, ends = edges[:-1:pixels], edges[pixels::pixels]
    middles = np.floor(ends + 1e-7)
    whole = np.where(np.repeat(middles > starts + 1e-7, pixels), np.repeat(middles, pixels), own)
    return whole.clip(0, cells - 1).astype(np.intp)


def _bits(characters: Pixels) -> list[int]:
    """Return each line as a number, whose bit n is its column n."""
    return [int.from_bytes(line.tobytes(), "little") for line in np.packbits(characters, axis=1, bitorder="little")]
