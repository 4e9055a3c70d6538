"""The part of a map that is in view: the conversion between its cells and the pane's characters."""

import math
from dataclasses import dataclass, replace
from typing import Self

from grids.frame import Position, nearest_cell
from grids.grid import Cell

Spot = tuple[int, int]
"""The line and the column of a character."""
Extent = tuple[Position, Position]
"""The top left and the bottom right corner of a part of a map."""
TALL = 2
"""A character is twice as high as it is wide."""
_NUDGE = 1e-6
"""It keeps a point that lies on the border of two characters in the same one while the view pans."""


@dataclass(frozen=True)
class Viewport:
    """A pane's size in characters, and what it shows."""

    width: int
    height: int
    scale: float
    """Columns a cell."""
    corner: Position
    """The position at the top left corner."""

    @classmethod
    def fitted(cls, extent: Extent, width: int, height: int) -> Self:
        """Make the largest view of the whole extent, with room for a wall round it."""
        (top, left), (bottom, right) = extent
        rows, cols = bottom - top, right - left
        scale = min(max(1, width - 2) / cols, max(1, height - 1) * TALL / rows)
        above = math.floor(height - rows * scale / TALL + _NUDGE) / 2
        before = math.floor((width - cols * scale) / 2 + _NUDGE)
        return cls(width, height, scale, (top - above * TALL / scale, left - before / scale))

    @property
    def middle(self) -> Spot:
        return self.height // 2, self.width // 2

    def point(self, position: Position) -> tuple[float, float]:
        """Return where a position lies in the pane, in lines and columns with their fractions."""
        return (position[0] - self.corner[0]) * self.scale / TALL, (position[1] - self.corner[1]) * self.scale

    def spot(self, position: Position) -> Spot:
        y, x = self.point(position)
        return math.floor(y - _NUDGE), math.floor(x - _NUDGE)

    def position(self, spot: Spot) -> Position:
        """Return the position in the middle of a character."""
        return self.corner[0] + (spot[0] + 0.5) * TALL / self.scale, self.corner[1] + (spot[1] + 0.5) / self.scale

    def cell(self, spot: Spot) -> Cell:
        return nearest_cell(self.position(spot))

    def holds(self, spot: Spot) -> bool:
        return 0 <= spot[0] < self.height and 0 <= spot[1] < self.width

    def covered(self, first: Cell, last: Cell) -> tuple[range, range]:
        """Return the lines and the columns in view that show the rectangle between two cells."""
        low, high = (min(first[0], last[0]), min(first[1], last[1])), (max(first[0], last[0]), max(first[1], last[1]))
        starts, ends = self.point((low[0] - 0.5, low[1] - 0.5)), self.point((high[0] + 0.5, high[1] + 0.5))
        lines, columns = (
            range(max(0, min(round(start), inner_start)), min(size, max(round(end), inner_end + 1)))
            for start, end, inner_start, inner_end, size in zip(
                starts, ends, self.spot(low), self.spot(high), (self.height, self.width), strict=True
            )
        )
        return lines, columns

    def panned(self, down: int, right: int) -> Self:
        """Move by whole characters, so that walls keep their shape."""
        return replace(self, corner=(self.corner[0] + down * TALL / self.scale, self.corner[1] + right / self.scale))

    def towards(self, position: Position) -> Spot:
        """Return by how many lines and columns to pan, to have a position in the middle."""
        y, x = self.spot(position)
        return y - self.middle[0], x - self.middle[1]

    def showing(self, position: Position, margin: float = 0.0) -> Self:
        """Pan as little as brings a position into view, clear of the edges by a share of the pane."""
        (y, x), lines, columns = self.spot(position), int(self.height * margin), int(self.width * margin)
        down = min(0, y - lines) + max(0, y - (self.height - 1 - lines))
        return self.panned(down, min(0, x - columns) + max(0, x - (self.width - 1 - columns)))

    def zoomed(self, scale: float, fixed: Position) -> Self:
        """Change the scale about a position, which stays where it is in the pane."""
        share = self.scale / scale
        corner = fixed[0] - (fixed[0] - self.corner[0]) * share, fixed[1] - (fixed[1] - self.corner[1]) * share
        return replace(self, scale=scale, corner=corner)

    def resized(self, width: int, height: int) -> Self:
        return replace(self, width=width, height=height).panned((self.height - height) // 2, (self.width - width) // 2)

    def within(self, extent: Extent, down: int = 0, right: int = 0) -> Self:
        """Pan, but at most a character past the extent's edges. What is smaller than the pane is centred."""
        steps = []
        for step, start, end, size in zip(
            (down, right), self.point(extent[0]), self.point(extent[1]), (self.height, self.width), strict=True
        ):
            least, most = math.floor(start + _NUDGE) - 1, math.ceil(end - _NUDGE) + 1 - size
            steps.append(min(max(step, least), most) if least <= most else (least + most + 1) // 2)
        return self.panned(*steps)
