"""Who holds which floor. Every release of a robot is checked here, with no code of the planner's."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from grids.frame import Position
from grids.grid import Cell

_AROUND = tuple(product((-1, 0, 1), repeat=2))


def footprint(position: Position, tolerance: float = 0.0) -> tuple[Cell, ...]:
    """List the cells between whose centres a robot's own centre lies, the nearest first."""
    rows, cols = _lines(position[0], tolerance), _lines(position[1], tolerance)
    return tuple((row, col) for row in rows for col in cols)


def _lines(at: float, tolerance: float) -> tuple[int, ...]:
    """List the one or two rows, or columns, that a coordinate lies between. The nearest is first."""
    nearest = math.floor(at + 0.5)
    return (nearest,) if abs(at - nearest) <= tolerance else (nearest, nearest + (1 if at > nearest else -1))


def swept(start: Position, end: Position, tolerance: float = 0.0) -> tuple[Cell, ...]:
    """List the cells of every footprint on the straight way between two positions."""
    count = max(1, math.ceil(4 * math.dist(start, end)))
    points = (
        (start[0] + (end[0] - start[0]) * k / count, start[1] + (end[1] - start[1]) * k / count)
        for k in range(count + 1)
    )
    return tuple(dict.fromkeys(cell for point in points for cell in footprint(point, tolerance)))


class Reservations:
    """A robot's centre stays among the points that it holds, which must be `apart` cells or more from another's."""

    def __init__(self, apart: float) -> None:
        self.apart, self._tile = apart, max(1, math.ceil(apart)) if apart > 0.5 else apart
        self._held: dict[str, frozenset[Position]] = defaultdict(frozenset)
        self._tiles: dict[Position, set[tuple[Position, str]]] = defaultdict(set)

    def held(self, robot: str) -> frozenset[Position]:
        return self._held[robot]

    def held_by_others(self, robot: str) -> list[Position]:
        return [point for other, points in self._held.items() if other != robot for point in points]

    def hold(self, robot: str, points: Iterable[Position]) -> None:
        """Record what a robot holds from now on. Where it already is counts, whoever else is near."""
        before, now, size = self._held[robot], frozenset(points), self._tile
        if now != before:
            self._held[robot] = now
            for point in before - now:
                self._tiles[point[0] // size, point[1] // size].discard((point, robot))
            for point in now - before:
                self._tiles[point[0] // size, point[1] // size].add((point, robot))

    def too_near(self, robot: str, point: Position) -> Iterator[tuple[Position, str]]:
        """Yield other robots' points that are too near to this one, each with its holder."""
        row, col, tiles = point[0] // self._tile, point[1] // self._tile, self._tiles
        for down, right in _AROUND:
            for held in tiles.get((row + down, col + right), ()):
                if held[1] != robot and math.dist(held[0], point) < self.apart - 1e-6:
                    yield held

    def blocker(self, robot: str, start: Position, points: Iterable[Position]) -> str | None:
        """Name a robot that keeps this one from driving from `start` over these points, or return None if it may.

        Robots that are too near each other already may part, and come no nearer.
        """
        for point in points:
            for theirs, other in sorted(self.too_near(robot, point)):
                if math.dist(theirs, point) <= math.dist(theirs, start):
                    return other
        return None
