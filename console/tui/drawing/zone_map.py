"""A zone's map as characters, at any scale."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from console.protocol.events import RobotView
from console.protocol.zones import ZoneView
from console.tui.drawing.lines import ALARM, CAUTION, PROPOSED, QUIET, STRONG, URGENT, Span
from grids.grid import Cell

SCALES = (6.0, 4.0, 2.0, 1.0, *(1 / n for n in (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512)))
"""Pixels a cell. A character is one pixel wide and two high, so pixels are about square."""
WALL = "bright_black"
_BLOCKS = {(False, False): " ", (True, False): "▀", (False, True): "▄", (True, True): "█"}
_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_JOINTS = " ╵╷│╴╯╮┤╶╰╭├─┴┬┼"
_ARROWS = "→↗↑↖←↙↓↘"
Point = tuple[float, float]
Spot = tuple[int, int]


@dataclass(frozen=True)
class Viewport:
    """The part of a map that is in view, and its size in characters."""

    width: int
    height: int
    scale: float
    centre: Point
    """The (row, column) in the middle of the view."""

    @cached_property
    def origin(self) -> Spot:
        """The map's pixel in the top left corner; its row is even, so that cells keep to whole lines."""
        row, col = ((axis + 0.5) * self.scale for axis in self.centre)
        return math.floor((row - self.height) / 2 + 0.5) * 2, round(col - self.width / 2)

    def spot(self, point: Point) -> Spot:
        """Return the line and the column of the character for a point of the map."""
        top, left = self.origin
        row, col = (point[0] + 0.5) * self.scale, (point[1] + 0.5) * self.scale
        return math.floor((row - top - 0.01) / 2), math.floor(col - left - 0.01)


def free_extent(zone: ZoneView) -> tuple[Cell, Cell]:
    """Return the corners of the box round the free cells. Outer walls and unmapped margins need not be in view."""
    rows = [number for number, row in enumerate(zone.rows) if "." in row]
    left, right = min(zone.rows[row].index(".") for row in rows), max(zone.rows[row].rindex(".") for row in rows)
    return (rows[0], left), (rows[-1], right)


def fit_viewport(extent: tuple[Cell, Cell], width: int, height: int) -> Viewport:
    """Choose the largest scale at which the extent is all in view."""
    (top, left), (bottom, right) = extent
    rows, cols = bottom - top + 1, right - left + 1
    scale = next((scale for scale in SCALES if cols * scale <= width and rows * scale <= height * 2), SCALES[-1])
    return Viewport(width, height, scale, ((top + bottom) / 2, (left + right) / 2))


def draw_walls(zone: ZoneView, view: Viewport) -> list[str]:
    """Draw obstacles as half blocks. A pixel that covers several cells is a wall if a third of them are.

    A map with no wall of its own round it is given one, to show where it ends.
    """
    top, left = view.origin
    rows = [list(row) for row in zone.rows] if zone.stacks else []
    for row, col in zone.stacks.values() if view.scale >= 2 else ():
        rows[row][col] = "."
    marks = ["".join(row) for row in rows] or zone.rows
    span = max(1, round(1 / view.scale))
    bottom, right = len(marks) * view.scale, len(marks[0]) * view.scale
    open_edged = "." in marks[0] + marks[-1]

    def wall(y: int, x: int) -> bool:
        row, col = math.floor((top + y) / view.scale + 1e-6), math.floor((left + x) / view.scale + 1e-6)
        if not (0 <= row < len(marks) and 0 <= col < len(marks[0])):
            return open_edged and -2 <= top + y < bottom + 2 and -2 <= left + x < right + 2
        return 3 * sum(line.count("#", col, col + span) for line in marks[row : row + span]) >= span * span

    return ["".join(_BLOCKS[wall(2 * y, x), wall(2 * y + 1, x)] for x in range(view.width)) for y in range(view.height)]


class Canvas:
    """The walls, on which routes, places and robots are drawn. A later mark covers an earlier one."""

    def __init__(self, floor: Sequence[str], view: Viewport) -> None:
        self._view = view
        self._tagged: dict[int, set[int]] = defaultdict(set)
        self.cells: list[list[Span]] = [[(mark, WALL) for mark in line] for line in floor]

    def route(self, path: Sequence[Cell], style: str) -> None:
        joints: dict[Spot, int] = {}
        for (y, x), (end_y, end_x) in pairwise(map(self._view.spot, path)):
            while (y, x) != (end_y, end_x):
                dy, dx = (0, 1 if end_x > x else -1) if x != end_x else (1 if end_y > y else -1, 0)
                out, back = {(1, 0): (_DOWN, _UP), (-1, 0): (_UP, _DOWN), (0, 1): (_RIGHT, _LEFT)}.get(
                    (dy, dx), (_LEFT, _RIGHT)
                )
                joints[y, x] = joints.get((y, x), 0) | out
                y, x = y + dy, x + dx
                joints[y, x] = joints.get((y, x), 0) | back
        for spot, joint in joints.items():
            self._write(spot, _JOINTS[joint], style)

    def stacks(self, zone: ZoneView, stock: Mapping[str, int]) -> None:
        for name, cell in zone.stacks.items():
            if name not in zone.places and self._view.scale >= 2:
                self.mark(cell, str(stock.get(name) or "_"), "")

    def places(self, zone: ZoneView, stock: Mapping[str, int]) -> None:
        for name, cell in zone.places.items():
            self.mark(cell, name if len(name) == 1 else "◇", STRONG)
        for name, cell in zone.places.items():
            if len(name) > 1:
                self._label(self._view.spot(cell), f"{name} {stock[name]}" if name in stock else name)

    def robot(self, robot: RobotView, *, live: bool, selected: bool, waits: bool = False) -> None:
        if robot.position is None:
            return
        known = live and robot.fresh
        heading = "?" if not known else "‖" if waits else _ARROWS[round(robot.heading_deg / 45) % 8]
        y, x = self._view.spot(robot.position)
        tag = short_name(robot.id)
        x -= self._view.scale > 2
        tagged = self._tagged[y]
        while taken := tagged.intersection(range(x, x + len(tag))):
            x = max(taken) + 1
        tagged.update(range(x, x + len(tag)))
        self._write((y, x), tag, tag_style(robot, live=live, selected=selected))
        nose = (y, x - 1 if heading in "←↖↙" else x + len(tag))
        if (self._view.scale >= 2 or waits or not known) and nose[1] not in tagged:
            self._write(nose, heading, "" if known else ALARM)

    def preview(self, cell: Cell) -> None:
        self.mark(cell, "●", f"bold {PROPOSED}")

    def mark(self, cell: Cell, text: str, style: str) -> None:
        self._write(self._view.spot(cell), text, style)

    def _label(self, spot: Spot, text: str) -> None:
        """Write a name beside its place where the floor is clear, or else its first word, or else nothing."""
        y, x = spot
        lines = {
            row: "".join([mark for mark, _ in self.cells[row]])
            for row in (y - 1, y, y + 1)
            if 0 <= row < len(self.cells)
        }
        for words in (text, text.split()[0], text[:3]):
            size = len(words)
            beside = [(y, x + 2), (y, x - size - 1), (y, x + 1), (y, x - size)]
            over = [(y + dy, x - size // 2 + dx) for dx in (0, 1, -1, 2, -2, 3, -3) for dy in (1, -1)]
            for row, col in beside + over:
                if col >= 0 and lines.get(row, "").startswith(" " * size, col):
                    self._write((row, col), words, QUIET)
                    return

    def _write(self, spot: Spot, text: str, style: str) -> None:
        y, x = spot
        if 0 <= y < self._view.height:
            for col in range(max(0, x), min(self._view.width, x + len(text))):
                self.cells[y][col] = (text[col - x], style)


def tag_style(robot: RobotView, *, live: bool, selected: bool) -> str:
    alarming = robot.state == "HALTED" or not (live and robot.fresh)
    style = URGENT if alarming else f"reverse {CAUTION}" if robot.held else "reverse"
    return f"{style} bold underline" if selected else style


def short_name(robot: str) -> str:
    """Shorten `courier-2` to `c2`."""
    digits = robot[len(robot.rstrip("0123456789")) :]
    return robot[0] + digits if digits else robot[:2]
