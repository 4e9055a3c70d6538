"""What the robots report after a round, and which of it the Manager believes. Pure."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from agents.dispatch.pool_entries import RobotFact
from grids.grid import Cell

TOLERANCE_CELLS = 1.5
"""Positions are rounded to cells, at both ends."""


@dataclass(frozen=True)
class NeighbourSighting:
    robot: str
    cell: Cell
    at_s: float


@dataclass(frozen=True)
class RoundReport:
    own: RobotFact
    neighbours: tuple[NeighbourSighting, ...] = ()
    obstacles: frozenset[Cell] = frozenset()


@dataclass
class Sifted:
    accepted: list[RobotFact] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    rejected: dict[str, str] = field(default_factory=dict)
    """By robot, why."""
    obstacles: dict[Cell, str] = field(default_factory=dict)
    """Each once, with the first robot to have seen it."""


def sift(
    reports: Iterable[RoundReport], known: Callable[[str], RobotFact | None], fastest_cells_s: Mapping[str, float]
) -> Sifted:
    newest = {report.own.robot: report for report in sorted(reports, key=lambda report: report.own.at_s)}
    seen: dict[str, list[tuple[str, NeighbourSighting]]] = {robot: [] for robot in newest}
    for witness, report in newest.items():
        for sighting in report.neighbours:
            seen.get(sighting.robot, []).append((witness, sighting))
    sifted = Sifted()
    for robot, report in newest.items():
        own, before = report.own, known(robot)
        accounts = [("the pool", NeighbourSighting(robot, before.cell, before.at_s))] if before else []
        if (before and own.at_s < before.at_s) or own == before:
            sifted.outdated.append(robot)
        elif why := _jump(own, accounts + seen[robot], fastest_cells_s[robot]):
            sifted.rejected[robot] = why
        else:
            sifted.accepted.append(own)
    _refuse_shared_cells(sifted, [fact for robot in fastest_cells_s if (fact := known(robot))])
    standing = {fact.cell for fact in sifted.accepted}
    for robot, report in newest.items():
        for cell in sorted(report.obstacles - standing) if robot not in sifted.rejected else ():
            sifted.obstacles.setdefault(cell, robot)
    return sifted


def _jump(own: RobotFact, accounts: Iterable[tuple[str, NeighbourSighting]], cells_s: float) -> str | None:
    for witness, then in accounts:
        if math.dist(own.cell, then.cell) > cells_s * abs(own.at_s - then.at_s) + TOLERANCE_CELLS:
            return f"it cannot be at {_told(own.cell)}: {witness} had it at {_told(then.cell)} just before"
    return None


def _refuse_shared_cells(sifted: Sifted, earlier: Iterable[RobotFact]) -> None:
    """Two robots cannot stand in one cell, so a newcomer to a cell that another still has is asked again."""
    before = {fact.robot: fact.cell for fact in earlier}
    while True:
        cells = before | {fact.robot: fact.cell for fact in sifted.accepted}
        crowded = {cell for cell, robots in Counter(cells.values()).items() if robots > 1}
        newcomers = [fact for fact in sifted.accepted if fact.cell in crowded and before.get(fact.robot) != fact.cell]
        if not newcomers:
            return
        for fact in newcomers:
            sifted.accepted.remove(fact)
            sifted.rejected[fact.robot] = f"another robot is said to be at {_told(fact.cell)} too"


def _told(cell: Cell) -> str:
    return f"({cell[0]},{cell[1]})"
