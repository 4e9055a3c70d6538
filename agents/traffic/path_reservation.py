"""One robot's place in the traffic: its path, how far it has got, and how far it has been sent."""

import math
from collections.abc import Callable, Collection

from grids.frame import nearest_cell
from grids.grid import Cell
from grids.traffic.dependency_graph import Passage

AT_CENTRE = 0.25
"""In cells. A robot this near to a cell's centre is clear of its neighbours."""
LEG_CELLS = 4
Position = tuple[float, float]


def footprint(position: Position) -> tuple[Cell, ...]:
    """The cells that a robot reaches into, the nearest last."""
    spans = [{math.floor(value + AT_CENTRE), math.ceil(value - AT_CENTRE)} for value in position]
    cells = {(row, col) for row in spans[0] for col in spans[1]}
    return (*sorted(cells - {nearest_cell(position)}), nearest_cell(position))


class PathReservation:
    """It holds the cells from the one that the robot is known to have reached to the last that it was sent to."""

    def __init__(self, cells: tuple[Cell, ...]) -> None:
        self.goal: Cell | None = None
        self.aside: Cell | None = None
        """Where it goes, while it has no goal, to give a robot beside it room to join."""
        self.waits_for: str | None = None
        self.driving = False
        self.seat(cells)

    def seat(self, cells: tuple[Cell, ...]) -> None:
        """The robot stands across these cells, and is to drive to the centre of the last before anything else."""
        self.passage = Passage(cells, {}, frozenset())
        self.at, self.sent = 0, len(cells) - 1
        self._settling = len(cells) > 1
        self._last_report: tuple[Position, float] | None = None

    def adopt(self, passage: Passage, dropped: int) -> None:
        """The new path begins with what it held, of which `dropped` cells lay behind it at the time."""
        self.passage, self.at, self.sent = passage, self.at - dropped, self.sent - dropped
        self.waits_for = None

    @property
    def held(self) -> tuple[Cell, ...]:
        return self.passage.path[self.at : self.sent + 1]

    @property
    def ahead(self) -> tuple[Cell, ...]:
        return self.passage.path[self.at :]

    @property
    def cell(self) -> Cell:
        return self.passage.path[self.sent if self._settling else self.at]

    @property
    def arrived(self) -> bool:
        return not self.driving and self.held == (self.goal,)

    def next_leg(self, has_reached: Callable[[str, int], bool], closed: Collection[Cell]) -> tuple[Cell, ...]:
        """The cells that it may drive now, from the one that it is on; empty if it must wait."""
        path, self.waits_for = self.passage.path, None
        if self._settling:
            return (path[self.sent],)
        while self.sent + 1 < len(path) and self.sent - self.at < LEG_CELLS and path[self.sent] != self.goal:
            first = self.passage.after.get(self.sent + 1)
            if first and not has_reached(*first):
                self.waits_for = first[0] if self.sent == self.at else None
                break
            if path[self.sent + 1] in closed or path[self.sent + 1] in self.held:
                break
            self.sent += 1
        return self.held if self.sent > self.at else ()

    def observe(self, position: Position, at_s: float) -> None:
        """A cell is freed once two reports in a row are past it, so one wrong position frees nothing."""
        last, self._last_report = self._last_report, (position, at_s)
        if last and last[1] != at_s and not self._settling:
            self.at = min(self._step_at(last[0]), self._step_at(position))

    def finish_leg(self) -> None:
        self.at, self.driving, self._settling, self._last_report = self.sent, False, False, None

    def _step_at(self, position: Position) -> int:
        """Only the next two cells count."""
        path, reached = self.passage.path, self.at
        for step in range(self.at + 1, min(self.at + 2, self.sent) + 1):
            off = math.dist(position, path[step])
            beyond = step < self.sent and off < 1 and math.dist(position, path[step + 1]) < 1
            if off <= AT_CENTRE or beyond:
                reached = step
        return reached
