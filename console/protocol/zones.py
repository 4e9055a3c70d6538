"""A zone as consoles are sent it: everything on its map that changes only with the site file."""

import zlib
from base64 import b64decode, b64encode
from dataclasses import KW_ONLY, dataclass, field
from typing import Self

from grids.frame import Frame, Pose, Position
from grids.grid import Cell


@dataclass(frozen=True)
class Raster:
    """A byte for each cell of a grid, row by row, compressed for the socket."""

    rows: int
    cols: int
    packed: str = field(repr=False)

    @classmethod
    def pack(cls, rows: int, cols: int, values: bytes | bytearray) -> Self:
        return cls(rows, cols, b64encode(zlib.compress(values)).decode())

    def unpack(self) -> bytes:
        return zlib.decompress(b64decode(self.packed))


@dataclass(frozen=True)
class LaneView:
    """A lane of a site's own layout."""

    points: tuple[Position, ...]
    one_way: bool
    """Whether it runs only from its first point to its last."""
    speed_m_s: float | None = None


@dataclass(frozen=True)
class ZoneView:
    """A zone's map, its named places, and the rules of its floor."""

    name: str
    rows: tuple[str, ...]
    """A character a cell: `#` is an obstacle, `.` is free."""
    cell_m: float
    places: dict[str, Cell]
    stacks: dict[str, Cell]
    _: KW_ONLY
    origin: Pose = field(default_factory=Pose)
    chargers: tuple[str, ...] = ()
    parking: tuple[str, ...] = ()
    headings_deg: dict[str, float] = field(default_factory=dict)
    """The heading of each place that has one."""
    outline: Raster | None = None
    """The obstacles at the map's own resolution, with the same bottom left corner as `rows`."""
    outline_m: float = 0.0
    masked: Raster | None = None
    """For each cell 1 if only a keep-out mask blocks it."""
    lanes: tuple[LaneView, ...] = ()
    nodes: dict[str, Position] = field(default_factory=dict)
    walls: tuple[tuple[Position, Position], ...] = ()
    """The walls that a layout draws."""
    one_way: Raster | None = None
    """For each cell 0, or its direction's place in `one_way_steps`, counted from 1."""
    one_way_steps: tuple[Cell, ...] = ()
    slow: Raster | None = None
    """For each cell 0, or its limit's place in `slow_m_s`, counted from 1."""
    slow_m_s: tuple[float, ...] = ()

    @property
    def frame(self) -> Frame:
        return Frame(len(self.rows), self.cell_m, self.origin)
