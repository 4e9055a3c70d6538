"""A fleet run in the manner of openTCS's defaults, as a baseline. It shares no code with the station's traffic.

A robot takes the nearest job and its shortest path, whoever else is on it. It locks cells first come, first served,
and a single lane only as a whole, with the cell beyond. Two things are kinder than the original, where a deadlock
waits for a person: robots that wait for each other are found at once, and one of them then drives round or backs off.
"""

import heapq
import math
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random

from grids.grid import Cell, Grid

HANDLING_S = 2.0
TICK_S = 0.1
LOCKED_AHEAD = 2
_SIDES = ((0, 1), (-1, 0), (0, -1), (1, 0))


@dataclass(eq=False)
class _Vehicle:
    cell: Cell
    side: int = 0
    route: deque[Cell] = field(default_factory=deque)
    stops: deque[Cell] = field(default_factory=deque)
    locked: int = 0
    """How many cells of its route it has locked."""
    busy_until_s: float = 0.0
    leaving: Cell | None = None
    waits_for: "_Vehicle | None" = None


class FirstComeFleet:
    """Runs deliveries on a grid of 1 m cells, on which a robot fits a cell."""

    def __init__(self, grid: Grid, starts: Sequence[Cell], speed_m_s: float, turn_deg_s: float, seed: int) -> None:
        self._grid, self._random = grid, Random(seed)
        self._cell_s, self._quarter_s = 1 / speed_m_s, 90 / turn_deg_s
        self._vehicles = [_Vehicle(cell) for cell in starts]
        self._locks: dict[Cell, _Vehicle] = {vehicle.cell: vehicle for vehicle in self._vehicles}
        self._times: dict[Cell, dict[Cell, float]] = {}
        self.deadlocks = 0
        self._lane = cache(self._find_lane)

    def run(self, jobs: Sequence[tuple[Cell, Cell]], seconds: float) -> int:
        """Work on these deliveries for so long, and return how many were done."""
        waiting, done = list(jobs), 0
        for tick in range(round(seconds / TICK_S)):
            now_s = tick * TICK_S
            ready = [vehicle for vehicle in self._vehicles if vehicle.busy_until_s <= now_s + 1e-6]
            for vehicle in ready:
                if vehicle.leaving and vehicle.leaving not in list(vehicle.route)[: vehicle.locked]:
                    del self._locks[vehicle.leaving]
                vehicle.leaving = None
            for vehicle in sorted(ready, key=lambda vehicle: vehicle.busy_until_s):
                if vehicle.stops and vehicle.cell == vehicle.stops[0] and not vehicle.route:
                    vehicle.stops.popleft()
                    vehicle.busy_until_s, done = now_s + HANDLING_S, done + (not vehicle.stops)
                    continue
                if not vehicle.stops:
                    job = min(waiting, key=lambda job: self._times_to(job[0])[vehicle.cell])
                    waiting.remove(job)
                    vehicle.stops += job
                vehicle.route = vehicle.route or self._shortest(vehicle, vehicle.stops[0], ())
                self._drive(vehicle, now_s)
        return done

    def _drive(self, vehicle: _Vehicle, now_s: float) -> None:
        while vehicle.locked < min(LOCKED_AHEAD, len(vehicle.route)) and self._lock_next(vehicle):
            pass
        if not vehicle.locked:
            self._break_deadlock(vehicle)
            return
        cell = vehicle.route.popleft()
        side = _SIDES.index((cell[0] - vehicle.cell[0], cell[1] - vehicle.cell[1]))
        vehicle.busy_until_s = now_s + self._step_s(vehicle.side, side)
        vehicle.leaving, vehicle.cell, vehicle.side, vehicle.locked = vehicle.cell, cell, side, vehicle.locked - 1
        vehicle.waits_for = None

    def _lock_next(self, vehicle: _Vehicle) -> bool:
        """Lock the next cell or, if that is in a single lane, the route up to the first cell beyond the lane."""
        cells = []
        for cell in list(vehicle.route)[vehicle.locked :]:
            cells.append(cell)
            if not self._is_lane(cell):
                break
        others = (self._locks.get(cell, vehicle) for cell in {*cells, *(c for each in cells for c in self._lane(each))})
        vehicle.waits_for = next((other for other in others if other is not vehicle), None)
        if vehicle.waits_for is None:
            self._locks |= dict.fromkeys(cells, vehicle)
            vehicle.locked += len(cells)
        return vehicle.waits_for is None

    def _break_deadlock(self, vehicle: _Vehicle) -> None:
        ring, other = [vehicle], vehicle.waits_for
        while other and other not in ring and not other.locked:
            ring.append(other)
            other = other.waits_for
        if other is not vehicle:
            return
        self.deadlocks += 1
        self._random.shuffle(ring)
        standing = {cell: owner for cell, owner in self._locks.items() if owner.waits_for and not owner.locked}
        for chosen in ring:
            closed = {c for cell, owner in standing.items() if owner is not chosen for c in (cell, *self._lane(cell))}
            if detour := self._shortest(chosen, chosen.stops[0], closed):
                chosen.route, chosen.waits_for = detour, None
                return
        # None has another way. One that can, of the ring or else of those that hem it in, backs off into the open.
        for chosen in ring + sorted(standing.values(), key=lambda other: math.dist(other.cell, vehicle.cell)):
            if aside := self._way_aside(chosen):
                chosen.route, chosen.waits_for = aside, None
                return

    def _way_aside(self, vehicle: _Vehicle) -> deque[Cell]:
        """Find the way to a nearby cell outside the lanes, over floor that it could lock now."""
        for side in self._random.sample(_SIDES, 4):
            way = deque([(vehicle.cell[0] + side[0], vehicle.cell[1] + side[1])])
            while self._is_lane(way[-1]):
                way.append((way[-1][0] + side[0], way[-1][1] + side[1]))
            if all(self._grid.is_free(cell) and self._locks.get(cell, vehicle) is vehicle for cell in way):
                return way
        return deque()

    def _is_lane(self, cell: Cell) -> bool:
        sides = list(self._grid.neighbours(cell))
        is_straight = len(sides) == 2 and (sides[0][0] == sides[1][0] or sides[0][1] == sides[1][1])
        return is_straight and self._grid.is_free(cell)

    def _find_lane(self, cell: Cell) -> list[Cell]:
        cells = [cell] * self._is_lane(cell)
        for each in cells:
            cells += [near for near in self._grid.neighbours(each) if near not in cells and self._is_lane(near)]
        return cells

    def _step_s(self, side: int, then: int) -> float:
        return self._cell_s + self._quarter_s * min((then - side) % 4, (side - then) % 4)

    def _times_to(self, end: Cell) -> dict[Cell, float]:
        if end not in self._times:
            self._times[end], queue = {end: 0.0}, deque([end])
            while queue:
                for near in self._grid.neighbours(cell := queue.popleft()):
                    if near not in self._times[end]:
                        self._times[end][near] = self._times[end][cell] + self._cell_s
                        queue.append(near)
        return self._times[end]

    def _shortest(self, vehicle: _Vehicle, end: Cell, closed: Collection[Cell]) -> deque[Cell]:
        """Find the quickest route, turns included, by A*. It is empty if there is none."""
        left_s, seen = self._times_to(end), set()
        heap: list[tuple[float, float, Cell, int, tuple[Cell, ...]]] = [(0.0, 0.0, vehicle.cell, vehicle.side, ())]
        while heap:
            _, gone_s, cell, side, route = heapq.heappop(heap)
            if cell == end:
                return deque(route)
            if (cell, side) not in seen:
                seen.add((cell, side))
                for then, (down, right) in enumerate(_SIDES):
                    if (near := (cell[0] + down, cell[1] + right)) in left_s and near not in closed:
                        at_s = gone_s + self._step_s(side, then)
                        heapq.heappush(heap, (at_s + left_s[near], at_s, near, then, (*route, near)))
        return deque()
