"""Where each robot is driving to, and when it should be there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agents.execution.robot_agent import RobotAgent
from agents.traffic.mover import Drive, Mover
from grids.frame import Position, heading_between, nearest_cell, shortest_turn_deg
from grids.grid import Cell
from robots.site.robot import Robot, Step

STEP_S = 5
"""Times are rounded up to this, which is as well as they are known, and keeps the screen still."""


@dataclass(frozen=True)
class Arrival:
    """The end of the drive that a robot is on."""

    place: str = ""
    """Empty if the drive does not end at a named place."""
    in_s: int | None = None


@dataclass
class _Journey:
    drive: Drive
    step: Step | None
    place: str
    left_s: list[float]
    """From each point of the drive's route to its end."""
    cell: Cell | None = None
    passed: int = 0
    """The point of the route to which the robot was nearest when it entered `cell`."""


class Journeys:
    """Follows each robot along the route that its skill planned. Waits in traffic are not foreseen."""

    def __init__(self) -> None:
        self._journeys: dict[str, _Journey] = {}

    def arrival(self, agent: RobotAgent) -> Arrival:
        robot, mover = agent.robot, agent.traffic
        drive = mover.drive if isinstance(mover, Mover) and agent.run else None
        journey = self._journeys.get(robot.id)
        if drive is None or not (route := drive.command.args.get("path")):
            if journey and agent.doing and agent.doing is journey.step:  # It loads or unloads there.
                return Arrival(journey.place)
            self._journeys.pop(robot.id, None)
            return Arrival()
        if journey is None or journey.drive is not drive:
            place = robot.zone.place_at(nearest_cell(route[-1])) or ""
            journey = self._journeys[robot.id] = _Journey(drive, agent.doing, place, _times_left_s(route, robot))
        if (position := agent.link.state().position) is None or (isinstance(mover, Mover) and mover.no_way):
            return Arrival(journey.place)
        if (cell := nearest_cell(position)) != journey.cell:
            ahead = range(journey.passed, len(route))
            journey.cell, journey.passed = cell, min(ahead, key=lambda at: math.dist(route[at], cell))
        aside_s = math.dist(route[journey.passed], cell) * robot.zone.cell_m / robot.limits.speed_m_s
        return Arrival(journey.place, STEP_S * max(1, math.ceil((journey.left_s[journey.passed] + aside_s) / STEP_S)))


def _times_left_s(route: Sequence[Position], robot: Robot) -> list[float]:
    zone, limits = robot.zone, robot.limits
    left_s: list[float] = [0.0]
    later_deg: float | None = None
    for start, end in reversed(list(pairwise(route))):
        speed_m_s = min(limits.speed_m_s, zone.speed_limits_m_s.get(nearest_cell(end), math.inf))
        heading_deg = heading_between(start, end)
        turn_deg = 0.0 if later_deg is None else abs(shortest_turn_deg(later_deg - heading_deg))
        left_s.append(left_s[-1] + math.dist(start, end) * zone.cell_m / speed_m_s + turn_deg / limits.turn_deg_s)
        later_deg = heading_deg
    return left_s[::-1]
