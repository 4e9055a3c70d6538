"""A state lattice planner for a vehicle that cannot turn within a cell: straights and quarter circles, also in reverse.

It searches cell centres and the four headings of the map, so it can miss a way that needs other angles.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, pairwise, product
from typing import NamedTuple

from grids.curves import HALF_WIDTH_CELLS, Waypose
from grids.frame import shortest_turn_deg
from grids.grid import Cell, Grid
from grids.route import NoRoute, OutOfTime

SQUARE_DEG, CENTRED_CELLS = 5.0, 0.15
"""A vehicle this near to a heading of the map and to a cell's centre counts as standing on them."""
REVERSE_COST = 1.5
_SAMPLE_CELLS = 0.25
_WIDE_CELLS = HALF_WIDTH_CELLS + 0.04
_HEADINGS_DEG = (0, 90, 180, 270)
_State = tuple[int, int, int]
"""Row, column and heading."""


class _Move(NamedTuple):
    poses: tuple[Waypose, ...]
    """The poses along the move, without the first."""
    cells: frozenset[Cell]
    cost: float


def plan_curve(
    grid: Grid,
    start: Waypose,
    goal: Cell,
    heading_deg: float | None,
    radius_cells: float,
    out_of_time: OutOfTime,
    barred: frozenset[tuple[Cell, Cell]] = frozenset(),
) -> tuple[Waypose, ...] | NoRoute:
    """Plan a curve to the goal cell, and to a heading there if one is given, for this turning radius."""
    start, order = squared(start), count()
    came: dict[_State, tuple[_State | None, _Move]] = {}
    frontier: list[tuple[float, int, float, _State, _State | None, _Move]] = []

    def reach(before: _State | None, move: _Move, cost: float) -> None:
        row, col = before[:2] if before else (0, 0)
        end = move.poses[-1] if move.poses else start
        state = row + round(end.row), col + round(end.col), round(end.heading_deg) % 360
        if state not in came and all(grid.is_free((row + down, col + right)) for down, right in move.cells):
            if barred:
                poses = [pose._replace(row=pose.row + row, col=pose.col + col) for pose in move.poses]
                if not barred.isdisjoint(pairwise(cells_along([Waypose(row, col, 0) if before else start, *poses]))):
                    return
            cost += move.cost
            heapq.heappush(frontier, (cost + math.dist(state[:2], goal), next(order), cost, state, before, move))

    for move in _openings(start, radius_cells):
        reach(None, move, 0.0)
    while frontier:
        _, _, cost, state, before, move = heapq.heappop(frontier)
        if state in came:
            continue
        came[state] = before, move
        if state[:2] == goal and (heading_deg is None or abs(shortest_turn_deg(state[2] - heading_deg)) <= SQUARE_DEG):
            return (start, *_traced(came, state))
        if len(came) % 1000 == 0 and out_of_time():
            return NoRoute("out_of_time")
        for move in _moves(state[2], math.ceil(radius_cells - 1e-9)):
            reach(state, move, cost)
    return NoRoute("cut_off", goal)


def squared(pose: Waypose) -> Waypose:
    """Snap a pose to a heading of the map and a cell's centre, if it is nearly on them."""
    heading_deg = round(pose.heading_deg / 90) * 90
    if abs(pose.heading_deg - heading_deg) > SQUARE_DEG:
        return pose
    row, col = (round(at) if abs(at - round(at)) <= CENTRED_CELLS else at for at in pose.point)
    return Waypose(row, col, heading_deg % 360)


def cells_along(curve: Sequence[Waypose]) -> tuple[Cell, ...]:
    """List the cells under a curve, so that each shares a side with the one before."""
    path = [_cell(*curve[0].point)]
    for here, there in pairwise(curve):
        cell, last = _cell(*there.point), path[-1]
        if cell[0] != last[0] and cell[1] != last[1]:
            middle = (here.row + there.row) / 2, (here.col + there.col) / 2
            path.append(min((cell[0], last[1]), (last[0], cell[1]), key=lambda corner: math.dist(corner, middle)))
        if cell != last:
            path.append(cell)
    return tuple(path)


def _traced(came: dict[_State, tuple[_State | None, _Move]], state: _State | None) -> list[Waypose]:
    poses: list[Waypose] = []
    while state:
        state, move = came[state]
        row, col = state[:2] if state else (0, 0)
        poses += [pose._replace(row=pose.row + row, col=pose.col + col) for pose in reversed(move.poses)]
    return poses[::-1]


@cache
def _moves(heading_deg: int, radius_cells: int) -> tuple[_Move, ...]:
    start, quarter = Waypose(0, 0, heading_deg), radius_cells * math.pi / 2
    shapes = ((1.0, 0.0), (quarter, 90.0), (quarter, -90.0))
    return tuple(_move(start, [(gear * cells, turn_deg)]) for gear in (1, -1) for cells, turn_deg in shapes)


def _openings(start: Waypose, radius_cells: float) -> Iterator[_Move]:
    """Yield the first moves, from any pose to a cell's centre: an arc onto a middle line, then a straight."""
    for heading_deg, gear in product(_HEADINGS_DEG, (1, -1)):
        turn_deg = shortest_turn_deg(heading_deg - start.heading_deg)
        across = 0 if heading_deg in (0, 180) else 1
        arcs = [0.0] if turn_deg == 0 and start.point[across] == round(start.point[across]) else []
        shift = _driven(start, gear, turn_deg).point[across] - start.point[across]
        if 0 < abs(turn_deg) < 180 and abs(shift) > 1e-3:
            tightest = radius_cells * math.radians(abs(turn_deg))
            nearest = start.point[across] + shift * tightest
            line = math.ceil(nearest - 0.02) if shift > 0 else math.floor(nearest + 0.02)
            length = (line - start.point[across]) / shift
            arcs += [gear * max(length, tightest)] * (length <= 4 * math.ceil(radius_cells))
        for arc in arcs:
            end = _driven(start, arc, turn_deg)
            along, way = end.point[1 - across], 1 if heading_deg in (0, 270) else -1
            for centre in {math.floor(along + 1e-3), math.ceil(along - 1e-3)}:
                yield _move(start, [(arc, turn_deg), ((centre - along) * way, 0.0)])


def _move(start: Waypose, pieces: Sequence[tuple[float, float]]) -> _Move:
    """Build a move from pieces. Each is a length, negative in reverse, and the turn that is made on it."""
    poses: list[Waypose] = []
    cells: set[Cell] = set()
    for length, turn_deg in (piece for piece in pieces if abs(piece[0]) > 1e-3):
        samples = math.ceil(abs(length) / (_SAMPLE_CELLS if turn_deg else 1.0) - 1e-6)
        poses += [_driven(start, length * n / samples, turn_deg * n / samples) for n in range(1, samples + 1)]
        probes = math.ceil(abs(length) / 0.02)
        for pose in (_driven(start, length * n / probes, turn_deg * n / probes) for n in range(1, probes + 1)):
            heading = math.radians(pose.heading_deg)
            for side in (-_WIDE_CELLS, 0.0, _WIDE_CELLS):
                cells.add(_cell(pose.row + side * math.cos(heading), pose.col + side * math.sin(heading)))
        start = poses[-1]
    if poses:
        poses[-1] = Waypose(round(start.row), round(start.col), round(start.heading_deg) % 360, start.backwards)
    cost = sum(abs(length) * (REVERSE_COST if length < 0 else 1) for length, _ in pieces)
    return _Move(tuple(poses), frozenset(cells), cost)


def _driven(start: Waypose, length: float, turn_deg: float) -> Waypose:
    half = math.radians(turn_deg) / 2
    chord, course = length * (math.sin(half) / half if half else 1.0), math.radians(start.heading_deg) + half
    row, col = start.row - chord * math.sin(course), start.col + chord * math.cos(course)
    return Waypose(round(row, 6), round(col, 6), round(start.heading_deg + turn_deg, 6) % 360, length < 0)


def _cell(row: float, col: float) -> Cell:
    return math.floor(row + 0.5), math.floor(col + 0.5)
